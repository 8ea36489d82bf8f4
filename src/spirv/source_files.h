/* source_files.h: a program's text files, for the front ends of both HLSL and GLSL: decoding them, and finding the one
 * that an #include means. Call these under arena_protect on the program's memory. */
#ifndef TREADLE_SPIRV_SOURCE_FILES_H
#define TREADLE_SPIRV_SOURCE_FILES_H

#include "spirv/program.h"

enum {
    SOURCE_FILE_LIMIT_BYTES = 16 << 20,
    SOURCE_TOTAL_LIMIT_BYTES = 32 << 20,
    SOURCE_INCLUDE_DEPTH_LIMIT = 64,
    SOURCE_NONE = -1,
};

typedef struct source_include {
    const char *name; /* as written, without its quotes or angle brackets */
    bool is_angled;
    const int32_t *includers; /* indices into the program's sources, the shader first and the includer last */
    uint32_t depth;
    /* Tried last, if set. Returns a source's index or SOURCE_NONE. `name` has forward slashes. */
    int32_t (*fallback)(program *target, const char *name, const char *includer, treadle_error *error);
} source_include;

/* Brings the program's first source to the form of every other: 8-bit text that ends in NUL, with "\n" line ends. */
bool source_prepare_shader(program *target, treadle_error *error);

/* These three return an index into the program's sources, which gain each file once. They return SOURCE_NONE with
 * no error where there is no such file. */
int32_t source_find_include(program *target, const source_include *include, treadle_error *error);
/* `name` may differ in letter case from the path on disk. */
int32_t source_add_file(program *target, const char *folder, const char *name, treadle_error *error);
int32_t source_add_text(program *target, const char *path, const char *contents, treadle_error *error);

/* Drops "." and each "folder/.." without looking at the disk. */
char *source_tidy_path(arena *memory, const char *path);

#endif
