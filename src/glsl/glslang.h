/* glslang.h: the one call into glslang, whose C interface takes no include callback. */
#ifndef TREADLE_GLSL_GLSLANG_H
#define TREADLE_GLSL_GLSLANG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GLSL_GLOBALS_NAME "$Globals"
#define GLSL_COUNTER_BLOCK_NAME "$Counters" /* glslang adds "_" and the binding */

typedef struct glslang_file {
    const char *path, *text;
    size_t size_bytes;
} glslang_file;

typedef struct glslang_request {
    glslang_file shader;
    const char *preamble;
    int version; /* in place of the source's, unless 0 */
    /* For Vulkan, plain uniforms and atomic counters are gathered into blocks. For OpenGL they stay as they are. */
    bool is_for_opengl;
    bool is_for_vulkan_1_2; /* and not 1.1, which more devices have */
    /* `depth` is 1 for an #include in the shader itself. False where there is no such file. It must return. */
    bool (*include)(void *context, const char *name, bool is_angled, size_t depth, glslang_file *found);
    void *context;
    bool keeps_uncalled; /* functions */
} glslang_request;

/* Both pointers are the caller's to free. */
typedef struct glslang_result {
    uint32_t *words; /* NULL on failure */
    size_t word_count;
    char *log; /* NULL where memory ran out */
} glslang_result;

glslang_result glslang_run(const glslang_request *request);

#ifdef __cplusplus
}
#endif

#endif
