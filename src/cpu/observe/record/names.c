/* names.c: a recording's frames, sites and variables, from the kernel's marks and from what is bound. */
#include <string.h>

#include "base/scalar.h"
#include "cpu/observe/record/record.h"

typedef struct naming {
    recorder *self;
    observation *seen;
    arena *memory;
    map frames, sites, variables;
    ARRAY(const treadle_site *) site_list;
} naming;

static const treadle_type word_type = {
    .name = "uint", .size_bytes = 4, .scalar_count = 1, .scalar = TREADLE_SCALAR_UINT, .rows = 1, .columns = 1};

/* NULL for the entry point from which the HLSL front end calls the kernel. */
static const treadle_frame *find_frame(naming *n, const ir_location *location)
{
    if (!location || (!location->caller && source_is_hlsl(n->seen->stage->kernel)))
        return NULL;
    const void *key[] = {location->function, location->caller};
    treadle_frame *frame = map_get(&n->frames, (const void *)key, sizeof key);
    if (frame)
        return frame;
    frame = ARENA_NEW(n->memory, treadle_frame);
    frame->function = location->function ? location->function : "a function";
    frame->caller = find_frame(n, location->caller);
    frame->call = describe_place(n->seen, location->caller);
    frame->depth = frame->caller ? frame->caller->depth + 1 : 0;
    map_put(n->memory, &n->frames, (const void *)key, sizeof key, frame);
    return frame;
}

static const treadle_site *find_site(naming *n, const ir_location *location)
{
    treadle_site *site = map_get(&n->sites, (const void *)&location, sizeof(void *));
    if (site)
        return site;
    site = ARENA_MAKE(n->memory, treadle_site, describe_place(n->seen, location), find_frame(n, location));
    if (site->frame)
        ARRAY_PUSH(n->memory, n->site_list, site);
    else
        site->frame = ARENA_MAKE(n->memory, treadle_frame, .function = n->seen->stage->kernel->info.name);
    map_put(n->memory, &n->sites, (const void *)&location, sizeof(void *), site);
    return site;
}

static record_variable *add_variable(naming *n, treadle_variable shown, size_t size_bytes)
{
    record_variable *variable = ARENA_MAKE(n->memory, record_variable, shown, .size_bytes = size_bytes);
    variable->storage = variable;
    ARRAY_PUSH(n->memory, n->self->variables, variable);
    return variable;
}

static record_variable *find_own(naming *n, const ir_named *named)
{
    record_variable *variable = map_get(&n->variables, (const void *)&named, sizeof(void *));
    if (variable)
        return variable;
    treadle_variable shown = {.name = named->name,
                              .type = named->type,
                              .scope = named->location ? TREADLE_SCOPE_LOCAL : TREADLE_SCOPE_STATIC,
                              .frame = find_frame(n, named->location)};
    variable = add_variable(n, shown, named->type->size_bytes);
    map_put(n->memory, &n->variables, (const void *)&named, sizeof(void *), variable);
    return variable;
}

static const treadle_type *array_of(naming *n, const treadle_type *element, uint32_t stride_bytes, size_t size_bytes)
{
    uint32_t count = (uint32_t)MIN((size_bytes + stride_bytes - element->size_bytes) / stride_bytes, UINT32_MAX);
    return ARENA_MAKE(n->memory, treadle_type, .name = "", .shape = TREADLE_SHAPE_ARRAY,
                      .size_bytes = (uint32_t)MIN(size_bytes, UINT32_MAX), .stride_bytes = stride_bytes,
                      .element = element, .element_count = count);
}

static const treadle_type *texel_type(naming *n, const treadle_format_info *format)
{
    treadle_type texel = numbers_type("", channel_scalar(format), format->channel_count);
    texel.size_bytes = format->size_bytes;
    return arena_copy(n->memory, &texel, sizeof texel);
}

static void measure_texture(const naming *n, record_variable *variable, const ir_memory *memory, size_t texel_bytes)
{
    const device_binding *bound = &n->seen->stage->bindings[memory->binding];
    const cpu_level *first = storage_of(bound)->levels + bound->first_mip, *last = first + bound->mip_count - 1;
    const uint32_t size[3] = {first->width, first->height, first->depth};
    memcpy(variable->shown.size, size, describe_axis_count(n->seen, memory) * sizeof(uint32_t));
    variable->shown.start_bytes = first->first_texel * texel_bytes;
    variable->size_bytes =
        (last->first_texel - first->first_texel + (size_t)last->width * last->height * last->depth) * texel_bytes;
}

static void split_header(naming *n, record_variable *array, const treadle_resource_info *resource)
{
    array->header = add_variable(n, array->shown, resource->header_bytes);
    array->header->data = array->data;
    array->header->shown.name = resource->other_name ? resource->other_name : resource->name;
    array->header->shown.type = resource->header;
    array->header->shown.is_block = true;
    array->data += resource->header_bytes;
    array->shown.start_bytes += resource->header_bytes;
    array->size_bytes -= MIN(array->size_bytes, resource->header_bytes);
}

static record_variable *describe_binding(naming *n, const ir_memory *memory)
{
    const program_binding *binding = &n->seen->stage->kernel->bindings[memory->binding];
    const treadle_resource_info *resource = binding->resource;
    const device_binding *bound = &n->seen->stage->bindings[memory->binding];
    const treadle_format_info *format = treadle_format_get_info(bound->format);
    if (!storage_of(bound) && !bound->constants)
        return NULL;
    treadle_variable whole = {describe_memory(n->seen, memory), .scope = TREADLE_SCOPE_RESOURCE,
                              .buffer = bound->buffer, .texture = bound->texture, .start_bytes = bound->offset_bytes};
    record_variable *variable = add_variable(n, whole, bound->size_bytes);
    treadle_variable *shown = &variable->shown;
    if (bound->texture)
        measure_texture(n, variable, memory, format->size_bytes);
    variable->data = storage_of(bound) ? storage_of(bound)->data + shown->start_bytes : bound->constants;

    if (binding->role == BINDING_COUNTER) {
        shown->name = arena_format(n->memory, "%s.counter", resource->name);
        shown->type = &word_type;
    } else if (resource->kind == TREADLE_RESOURCE_CONSTANTS) {
        shown->name = resource->other_name ? resource->other_name : resource->name;
        shown->scope = TREADLE_SCOPE_CONSTANTS;
        shown->type = resource->element;
        shown->is_block = true;
    } else if (resource->kind == TREADLE_RESOURCE_STRUCTURED_BUFFER && resource->stride_bytes) {
        if (resource->header)
            split_header(n, variable, resource);
        shown->type = array_of(n, resource->element, resource->stride_bytes, variable->size_bytes);
    } else if (format && resource->kind != TREADLE_RESOURCE_RAW_BUFFER) {
        shown->format = bound->format;
        shown->type = array_of(n, texel_type(n, format), format->size_bytes, variable->size_bytes);
    } else {
        shown->type = array_of(n, &word_type, 4, variable->size_bytes);
    }
    return variable;
}

static void describe_memories(naming *n)
{
    const ir_kernel *code = n->seen->code;
    record_variable **by_binding = ARENA_ARRAY(n->memory, record_variable *, n->seen->stage->kernel->binding_count + 1);
    n->self->by_memory = ARENA_ARRAY(n->memory, record_variable *, code->memories.count + 1);
    for (uint32_t id = 0; id < code->memories.count; id++) {
        const ir_memory *memory = code->memories.items[id];
        if (memory->space == IR_SPACE_SHARED) {
            size_t size_bytes = (size_t)memory->count * memory->stride_bytes;
            treadle_variable shown = {.name = describe_memory(n->seen, memory),
                                      .type = memory->type ? memory->type : array_of(n, &word_type, 4, size_bytes),
                                      .scope = TREADLE_SCOPE_SHARED};
            n->self->by_memory[id] = add_variable(n, shown, size_bytes);
        } else if (memory->space == IR_SPACE_DEVICE && !memory->is_chosen) {
            record_variable **bound = &by_binding[memory->binding];
            n->self->by_memory[id] = *bound = *bound ? *bound : describe_binding(n, memory);
            /* Only the memory of a GLSL block's array knows the name that the code gives it. */
            if (*bound && describe_array(n->seen, memory) != describe_memory(n->seen, memory))
                (*bound)->shown.name = describe_array(n->seen, memory);
        }
    }
}

void record_describe(void *context)
{
    recorder *self = context;
    naming n = {.self = self, .seen = self->seen, .memory = &self->seen->memory};
    uint32_t count = self->points->list.count;
    self->sites = ARENA_ARRAY(n.memory, const treadle_site *, count + 1);
    self->by_point = ARENA_ARRAY(n.memory, record_variable *, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        const record_point *point = &self->points->list.items[i];
        self->sites[i] = find_site(&n, point->location);
        if (point->mark && point->mark->named)
            self->by_point[i] = find_own(&n, point->mark->named);
        if (point->mark && point->mark->kind == IR_MARK_ALIAS) {
            treadle_variable parameter = {
                .name = point->mark->text, .type = point->mark->named->type, .frame = self->sites[i]->frame};
            add_variable(&n, parameter, 0)->storage = self->by_point[i];
        }
    }
    describe_memories(&n);
    self->shown = (treadle_recording){.kernel = &self->seen->dispatched->kernel->info,
                                      .variables = (const treadle_variable *const *)self->variables.items,
                                      .variable_count = self->variables.count,
                                      .sites = n.site_list.items,
                                      .site_count = n.site_list.count};
}
