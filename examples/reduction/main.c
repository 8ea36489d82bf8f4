/* Averages one tile with a GLSL ES shader. The first argument may name the device; by default it is OpenGL ES. */
#include <stdio.h>
#include <treadle.h>

enum { TILE = 8 };

int main(int count, char **arguments)
{
    uint8_t pixels[TILE * TILE][4] = {{0}};
    for (int i = 0; i < TILE * TILE; i++)
        pixels[i][0] = (uint8_t)(2 * i);

    treadle_error error = {0};
    treadle_device *device = treadle_device_open(count > 1 ? arguments[1] : "gles", &error);
    treadle_shader *shader = treadle_shader_create(device, &(treadle_shader_desc){.path = "mosaic.comp"}, &error);
    treadle_texture_desc desc = {.width = TILE, .height = TILE, .format = TREADLE_FORMAT_RGBA8, .data = pixels};
    treadle_bind_texture(shader, "Source", treadle_texture_create(device, &desc, &error), &error);
    treadle_texture *mosaic = treadle_texture_create(device, &desc, &error);
    treadle_bind_texture(shader, "Mosaic", mosaic, &error);
    treadle_dispatch(shader, NULL, 1, 1, 1, &error);
    treadle_texture_read(mosaic, 0, pixels, sizeof pixels, &error);

    bool succeeded = error.status == TREADLE_OK;
    if (succeeded)
        printf("the mean of 0, 2, ... 126 is %d\n", pixels[0][0]);
    fputs(treadle_error_message(&error), stderr);
    treadle_error_clear(&error);
    treadle_device_destroy(device);
    return succeeded ? 0 : 1;
}
