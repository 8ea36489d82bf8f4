/* describe.c: names places, threads and elements, by walking the reflection's types down to one byte. */
#include "cpu/check/describe.h"

enum { MAX_CALLS_SHOWN = 8 };

treadle_location describe_place(checker *watcher, const ir_location *location)
{
    const program_kernel *source = watcher->now.kernel->source;
    if (!location || !location->path)
        return source->info.location;
    return program_locate(source->program, &watcher->now.memory, location->path, location->line, location->column);
}

void describe_calls(checker *watcher, diagnostic *finding, const ir_location *location)
{
    for (uint32_t i = 0; location && location->caller && i < MAX_CALLS_SHOWN; location = location->caller, i++) {
        /* The HLSL front end calls the kernel from an entry point of its own. */
        if (!location->caller->path || (!location->caller->caller && kernel_is_hlsl(watcher->now.kernel)))
            continue;
        treadle_location place = describe_place(watcher, location->caller);
        diagnostic_note(finding, &place, "line %u is in %s, which is called here", location->line,
                        location->function ? location->function : "a function");
    }
}

const char *describe_triple(checker *watcher, const uint32_t values[3])
{
    return arena_format(&watcher->now.memory, "(%u,%u,%u)", values[0], values[1], values[2]);
}

const char *describe_thread(checker *watcher, check_thread thread)
{
    uint32_t id[3];
    dispatch_id(watcher, thread, id);
    return arena_format(&watcher->now.memory, "thread %s", describe_triple(watcher, id));
}

const char *describe_memory(const checker *watcher, const ir_memory *memory)
{
    const program_binding *binding = memory_binding(watcher->now.kernel, memory);
    if (binding)
        return binding->resource->name;
    return memory->name && memory->name[0] ? memory->name : "an array";
}

const char *describe_array(checker *watcher, const ir_memory *memory)
{
    const program_binding *binding = memory_binding(watcher->now.kernel, memory);
    if (!binding || !memory->name || memory->name == binding->resource->name)
        return describe_memory(watcher, memory);
    const char *instance = binding->resource->other_name;
    return instance ? arena_format(&watcher->now.memory, "%s.%s", instance, memory->name) : memory->name;
}

static const treadle_member *member_at(const treadle_type *type, size_t byte)
{
    for (uint32_t i = 0; i < type->member_count; i++) {
        const treadle_member *member = type->members[i];
        if (byte >= member->offset_bytes && byte - member->offset_bytes < member->type->size_bytes)
            return member;
    }
    return NULL;
}

static const char *describe_field(arena *memory, const char *path, const treadle_type *type, size_t byte, size_t span)
{
    if (!type || (byte == 0 && type->scalar_count <= span))
        return path;
    size_t scalar_bytes = type->scalar == TREADLE_SCALAR_DOUBLE ? 8 : 4, stride = MAX(type->stride_bytes, 1);
    switch (type->shape) {
    case TREADLE_SHAPE_SCALAR: break;
    case TREADLE_SHAPE_VECTOR:
        return byte / scalar_bytes < 4 ? arena_format(memory, "%s.%c", path, "xyzw"[byte / scalar_bytes]) : path;
    case TREADLE_SHAPE_MATRIX: {
        size_t major = byte / stride, minor = byte % stride / scalar_bytes;
        return arena_format(memory, "%s._m%zu%zu", path, type->row_major ? major : minor,
                            type->row_major ? minor : major);
    }
    case TREADLE_SHAPE_ARRAY:
        return describe_field(memory, arena_format(memory, "%s[%zu]", path, byte / stride), type->element,
                              byte % stride, span);
    case TREADLE_SHAPE_STRUCT: {
        const treadle_member *member = member_at(type, byte);
        if (!member)
            break;
        path = arena_format(memory, "%s.%s", path, member->name);
        return describe_field(memory, path, member->type, byte - member->offset_bytes, span);
    }
    }
    return path;
}

uint32_t describe_axis_count(const checker *watcher, const ir_memory *texture)
{
    treadle_dimension dimension = memory_binding(watcher->now.kernel, texture)->resource->dimension;
    if (dimension == TREADLE_DIMENSION_1D)
        return 1;
    return dimension == TREADLE_DIMENSION_2D || dimension == TREADLE_DIMENSION_1D_ARRAY ? 2 : 3;
}

static const char *describe_texel(checker *watcher, const ir_memory *memory, uint32_t index)
{
    arena *scratch = &watcher->now.memory;
    const watched_memory *watched = &watcher->now.memories[memory->id];
    const treadle_resource_info *resource = memory_binding(watcher->now.kernel, memory)->resource;
    uint32_t mip = 0;
    for (; mip + 1 < watched->level_count; mip++) {
        uint32_t texel_count = watched->levels[mip + 1].first_texel - watched->levels[mip].first_texel;
        if (index < texel_count)
            break;
        index -= texel_count;
    }
    const cpu_level *level = &watched->levels[mip];
    uint32_t x = index % level->width, y = index / level->width % level->height,
             z = index / level->width / level->height;
    const char *name = mip ? arena_format(scratch, "%s.mips[%u]", resource->name, mip) : resource->name;
    if (describe_axis_count(watcher, memory) == 1)
        return arena_format(scratch, "%s[%u]", name, x);
    if (describe_axis_count(watcher, memory) == 2)
        return arena_format(scratch, "%s[%u,%u]", name, x, y);
    return arena_format(scratch, "%s[%u,%u,%u]", name, x, y, z);
}

const char *describe_element(checker *watcher, const ir_memory *memory, uint32_t index, uint32_t offset_bytes,
                             size_t span)
{
    arena *scratch = &watcher->now.memory;
    const program_binding *binding = memory_binding(watcher->now.kernel, memory);
    const char *name = describe_memory(watcher, memory);
    size_t byte = memory->start_bytes + (size_t)index * memory->stride_bytes + offset_bytes;
    if (!binding && !memory->type && memory->count > 1)
        return arena_format(scratch, "%s[%u]", name, index);
    if (!binding)
        return describe_field(scratch, name, memory->type, byte, span);

    const treadle_resource_info *resource = binding->resource;
    switch (resource->kind) {
    case TREADLE_RESOURCE_TEXTURE: return describe_texel(watcher, memory, index);
    case TREADLE_RESOURCE_TYPED_BUFFER: return arena_format(scratch, "%s[%u]", name, index);
    case TREADLE_RESOURCE_RAW_BUFFER: return arena_format(scratch, "%s at byte %zu", name, byte);
    case TREADLE_RESOURCE_STRUCTURED_BUFFER: break;
    default: return describe_field(scratch, name, resource->element, byte, span);
    }
    if (byte < resource->header_bytes)
        return describe_field(scratch, resource->other_name ? resource->other_name : name, resource->header, byte,
                              span);
    name = describe_array(watcher, memory);
    byte -= resource->header_bytes;
    size_t stride = MAX(resource->stride_bytes, 1);
    return describe_field(scratch, arena_format(scratch, "%s[%zu]", name, byte / stride), resource->element,
                          byte % stride, span);
}
