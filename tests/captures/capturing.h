/* capturing.h: what both of the captured programs do with RenderDoc, which is loaded before they start. */
#ifndef CAPTURING_H
#define CAPTURING_H

#include <dlfcn.h>
#include <renderdoc_app.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { VALUE_COUNT = 64, WIDTH = 4, HEIGHT = 2 };

/* Two levels of rgba8. */
static const uint32_t photo[WIDTH * HEIGHT + 2] = {0xFF000010, 0xFF002000, 0xFF300000, 0xFF404040, 0xFF805020,
                                                   0xFF106090, 0xFF7000A0, 0xFF00B0B0, 0xFF0000FC, 0xFFFC0000};
static const float look[4] = {1, 0.5F, 0.25F, 0.25F};

static inline RENDERDOC_API_1_1_2 *start_capture(const char *path)
{
    RENDERDOC_API_1_1_2 *renderdoc = NULL;
    pRENDERDOC_GetAPI get_api = NULL;
    void *symbol = dlsym(dlopen("librenderdoc.so", RTLD_NOW), "RENDERDOC_GetAPI");
    memcpy((void *)&get_api, (const void *)&symbol, sizeof symbol);
    if (!get_api || !get_api(eRENDERDOC_API_Version_1_1_2, (void **)&renderdoc))
        exit(EXIT_FAILURE);
    renderdoc->SetCaptureFilePathTemplate(path);
    renderdoc->StartFrameCapture(NULL, NULL);
    return renderdoc;
}

#endif
