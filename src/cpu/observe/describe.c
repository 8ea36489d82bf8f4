/* describe.c: names places, threads and elements, by walking the reflection's types down to one byte. */
#include "cpu/observe/describe.h"

#include "base/scalar.h"

enum { MAX_CALLS_SHOWN = 8 };

static void unflatten(uint64_t number, const uint32_t size[3], uint32_t id[3])
{
    for (uint32_t axis = 0; axis < 3; number /= size[axis++])
        id[axis] = (uint32_t)(number % size[axis]);
}

treadle_thread_id thread_id(const observation *seen, observed_thread thread)
{
    treadle_thread_id id;
    unflatten(thread.group, seen->group_count, id.group);
    unflatten(thread.index, seen->code->group_size, id.thread);
    return id;
}

void dispatch_id(const observation *seen, observed_thread thread, uint32_t id[3])
{
    treadle_thread_id parts = thread_id(seen, thread);
    for (uint32_t axis = 0; axis < 3; axis++)
        id[axis] = parts.group[axis] * seen->code->group_size[axis] + parts.thread[axis];
}

void describe_add_thread(const observation *seen, diagnostic *finding, observed_thread thread)
{
    treadle_thread_id id = thread_id(seen, thread);
    diagnostic_add_thread(finding, &id);
}

static const program_binding *binding_of(const observation *seen, const ir_memory *memory)
{
    return memory->space == IR_SPACE_DEVICE ? &seen->stage->kernel->bindings[memory->binding] : NULL;
}

treadle_location describe_place(observation *seen, const ir_location *location)
{
    const program_kernel *source = seen->stage->kernel;
    if (!location || !location->path)
        return source->info.location;
    return program_locate(source->program, &seen->memory, location->path, location->line, location->column);
}

const char *describe_instruction(observation *seen, const ir_location *location)
{
    if (!location || location->path || !location->column)
        return NULL;
    return arena_format(&seen->memory, "%%%u%s%s", location->column, location->function ? " in " : "",
                        location->function ? location->function : "");
}

void describe_calls(observation *seen, diagnostic *finding, const ir_location *location)
{
    for (uint32_t i = 0; location && location->caller && i < MAX_CALLS_SHOWN; location = location->caller, i++) {
        /* The HLSL front end calls the kernel from an entry point of its own. */
        if (!location->caller->path || (!location->caller->caller && source_is_hlsl(seen->stage->kernel)))
            continue;
        treadle_location place = describe_place(seen, location->caller);
        diagnostic_note(finding, &place, "line %u is in %s, which is called here", location->line,
                        location->function ? location->function : "a function");
    }
}

const char *describe_triple(observation *seen, const uint32_t values[3])
{
    return arena_format(&seen->memory, "(%u,%u,%u)", values[0], values[1], values[2]);
}

const char *describe_thread(observation *seen, observed_thread thread)
{
    uint32_t id[3];
    dispatch_id(seen, thread, id);
    return arena_format(&seen->memory, "thread %s", describe_triple(seen, id));
}

const char *describe_memory(const observation *seen, const ir_memory *memory)
{
    const program_binding *binding = binding_of(seen, memory);
    if (binding)
        return binding->resource->name;
    return memory->name && memory->name[0] ? memory->name : "an array";
}

const char *describe_array(observation *seen, const ir_memory *memory)
{
    const program_binding *binding = binding_of(seen, memory);
    if (!binding || !memory->name || memory->name == binding->resource->name)
        return describe_memory(seen, memory);
    const char *instance = binding->resource->other_name;
    return instance ? arena_format(&seen->memory, "%s.%s", instance, memory->name) : memory->name;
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
    size_t scalar_bytes = scalar_size(type->scalar), stride = MAX(type->stride_bytes, 1);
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

uint32_t describe_axis_count(const observation *seen, const ir_memory *texture)
{
    return dimension_axis_count(binding_of(seen, texture)->resource->dimension);
}

static const char *describe_texel(observation *seen, const ir_memory *memory, uint32_t index)
{
    arena *scratch = &seen->memory;
    const device_binding *bound = &seen->stage->bindings[memory->binding];
    const cpu_level *levels = storage_of(bound)->levels + bound->first_mip;
    const treadle_resource_info *resource = binding_of(seen, memory)->resource;
    uint32_t mip = 0;
    for (; mip + 1 < bound->mip_count; mip++) {
        uint32_t texel_count = levels[mip + 1].first_texel - levels[mip].first_texel;
        if (index < texel_count)
            break;
        index -= texel_count;
    }
    const cpu_level *level = &levels[mip];
    uint32_t x = index % level->width, y = index / level->width % level->height,
             z = index / level->width / level->height;
    const char *name = mip ? arena_format(scratch, "%s.mips[%u]", resource->name, mip) : resource->name;
    if (describe_axis_count(seen, memory) == 1)
        return arena_format(scratch, "%s[%u]", name, x);
    if (describe_axis_count(seen, memory) == 2)
        return arena_format(scratch, "%s[%u,%u]", name, x, y);
    return arena_format(scratch, "%s[%u,%u,%u]", name, x, y, z);
}

const char *describe_element(observation *seen, const ir_memory *memory, uint32_t index, uint32_t offset_bytes,
                             size_t span)
{
    arena *scratch = &seen->memory;
    const program_binding *binding = binding_of(seen, memory);
    const char *name = describe_memory(seen, memory);
    size_t byte = memory->start_bytes + (size_t)index * memory->stride_bytes + offset_bytes;
    if (!binding && !memory->type && memory->count > 1)
        return arena_format(scratch, "%s[%u]", name, index);
    if (!binding)
        return describe_field(scratch, name, memory->type, byte, span);

    const treadle_resource_info *resource = binding->resource;
    if (binding->role == BINDING_COUNTER)
        return arena_format(scratch, "the counter of %s", name);
    switch (resource->kind) {
    case TREADLE_RESOURCE_TEXTURE: return describe_texel(seen, memory, index);
    case TREADLE_RESOURCE_TYPED_BUFFER: return arena_format(scratch, "%s[%u]", name, index);
    case TREADLE_RESOURCE_RAW_BUFFER: return arena_format(scratch, "%s at byte %zu", name, byte);
    case TREADLE_RESOURCE_STRUCTURED_BUFFER: break;
    default: return describe_field(scratch, name, resource->element, byte, span);
    }
    if (byte < resource->header_bytes)
        return describe_field(scratch, resource->other_name ? resource->other_name : name, resource->header, byte,
                              span);
    name = describe_array(seen, memory);
    byte -= resource->header_bytes;
    size_t stride = MAX(resource->stride_bytes, 1);
    return describe_field(scratch, arena_format(scratch, "%s[%zu]", name, byte / stride), resource->element,
                          byte % stride, span);
}

bool describe_scalar(const observation *seen, const ir_memory *memory, uint32_t index, uint32_t offset_bytes,
                     treadle_scalar *scalar)
{
    const program_binding *binding = binding_of(seen, memory);
    const treadle_resource_info *resource = binding->resource;
    size_t byte = memory->start_bytes + (size_t)index * memory->stride_bytes + offset_bytes;
    const treadle_type *type = byte < resource->header_bytes ? resource->header : resource->element;
    if (type != resource->header)
        byte = (byte - resource->header_bytes) % MAX(resource->stride_bytes, 1);
    while (type && (type->shape == TREADLE_SHAPE_STRUCT || type->shape == TREADLE_SHAPE_ARRAY)) {
        const treadle_member *member = member_at(type, byte);
        byte = member ? byte - member->offset_bytes : byte % MAX(type->stride_bytes, 1);
        type = member ? member->type : type->element;
    }
    *scalar = type && binding->role != BINDING_COUNTER ? type->scalar : TREADLE_SCALAR_UINT;
    return type && byte % scalar_size(*scalar) == 0 && offset_bytes + scalar_size(*scalar) <= memory->stride_bytes;
}
