/* bundle.h: a shader compiled ahead of time: its reflection, and the CPU device's code for each instruction set.
 * The file holds the library's own structs, so only the version that wrote it can read it. */
#ifndef TREADLE_BUNDLE_BUNDLE_H
#define TREADLE_BUNDLE_BUNDLE_H

#include "cpu/bundled.h"
#include "cpu/cache.h"

#define BUNDLE_MAGIC "\x89treadle"

/* Every version starts its files with the first two fields. */
typedef struct bundle_header {
    char magic[8];
    char version[24];
    cache_key checksum; /* of all that follows it */
    uint64_t layout;    /* tells two builds of one version apart, should their structs differ */
    uint64_t size_bytes;
    /* Each pointer is stored as its target's offset in the file. A table at the end says where they are. */
    uint64_t pointer_count;
    treadle_shader_info info;
    program_rules rules;
    program_kernel **kernels;
} bundle_header;

uint64_t bundle_layout(void);
cache_key bundle_checksum(const bundle_header *header, size_t size_bytes);

/* The front end for TREADLE_LANGUAGE_BUNDLE. */
void bundle_read(program *target, treadle_error *error);
/* Under arena_protect. `codes` has a list for each of the program's kernels. */
const void *bundle_write(arena *memory, const program *source, const cpu_bundled *const *codes, size_t *size_bytes);

#endif
