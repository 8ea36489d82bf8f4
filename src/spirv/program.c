/* program.c: what every front end's programs share, and the text of a place that SPIR-V or a message names. */
#include "spirv/program.h"

#include <string.h>

program_binding program_address_binding(void)
{
    static const treadle_type word = {"uint", TREADLE_SHAPE_SCALAR, 4, 1, TREADLE_SCALAR_UINT, .rows = 1, .columns = 1};
    static const treadle_resource_info buffers = {.name = "$Addresses",
                                                  .declaration = "buffer reference",
                                                  .kind = TREADLE_RESOURCE_RAW_BUFFER,
                                                  .writable = true,
                                                  .element = &word,
                                                  .stride_bytes = 4,
                                                  .slot = -1,
                                                  .space = -1,
                                                  .is_array = true};
    return (program_binding){&buffers, BINDING_ADDRESSES, .is_storage = true, .is_written = true};
}

static const char *find_line(const program_source *source, arena *memory, uint32_t line)
{
    const char *at = source->text, *end = at + source->size_bytes;
    for (; at && line > 1; line--) {
        at = memchr(at, '\n', (size_t)(end - at));
        at = at ? at + 1 : NULL;
    }
    if (!at)
        return NULL;
    const char *stop = memchr(at, '\n', (size_t)(end - at));
    stop = stop ? stop : end;
    return arena_substring(memory, at, (size_t)(stop - at) - (stop > at && stop[-1] == '\r'));
}

treadle_location program_locate(const program *owner, arena *memory, const char *path, uint32_t line, uint32_t column)
{
    treadle_location where = {.file = path, .line = line, .column = column};
    for (uint32_t i = 0; path && line && i < owner->sources.count && !where.source_line; i++) {
        const program_source *source = &owner->sources.items[i];
        if (source->text && strcmp(source->path, path) == 0)
            where.source_line = find_line(source, memory, line);
    }
    return where;
}
