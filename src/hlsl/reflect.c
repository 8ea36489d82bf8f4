/* reflect.c: lists resources, structs and functions. The units of a Unity file share those that they agree on. */
#include "hlsl/reflect.h"

#include "hlsl/bounds.h"
#include "hlsl/layout.h"
#include "hlsl/unity.h"

typedef struct namesake {
    treadle_resource_info info;
    struct namesake *next;
} namesake;

static bool layouts_agree(const treadle_type *a, const treadle_type *b)
{
    if (!a || !b || a == b)
        return a == b;
    if (strcmp(a->name, b->name) != 0 || a->size_bytes != b->size_bytes || a->row_major != b->row_major ||
        a->member_count != b->member_count)
        return false;
    for (uint32_t i = 0; i < a->member_count; i++) {
        const treadle_member *first = a->members[i], *second = b->members[i];
        if (strcmp(first->name, second->name) != 0 || first->offset_bytes != second->offset_bytes ||
            !layouts_agree(first->type, second->type))
            return false;
    }
    return layouts_agree(a->element, b->element);
}

static bool bytes_agree(const void *a, const void *b, size_t size_bytes)
{
    return a && b ? !memcmp(a, b, size_bytes) : a == b;
}

static bool resources_agree(const treadle_resource_info *a, const treadle_resource_info *b)
{
    return !strcmp(a->declaration, b->declaration) && layouts_agree(a->element, b->element) && a->format == b->format &&
           bytes_agree(a->defaults, b->defaults, a->stride_bytes) &&
           bytes_agree(a->sampler, b->sampler, sizeof *a->sampler);
}

static void add_resource(hlsl_unit *unit, hlsl_reflection *reflection, const treadle_resource_info *info,
                         hlsl_resource resource)
{
    arena *memory = &unit->target->memory;
    namesake *first = map_find(&reflection->resources_by_name, info->name), *same = first;
    while (same && !resources_agree(&same->info, info))
        same = same->next;
    if (!same) {
        same = ARENA_MAKE(memory, namesake, *info, first);
        map_set(memory, &reflection->resources_by_name, info->name, same);
        ARRAY_PUSH(memory, reflection->resources, &same->info);
    }
    resource.info = &same->info;
    ARRAY_PUSH(memory, unit->resources, resource);
}

static void check_constants_size(hlsl_unit *unit, treadle_resource_info *info, const hlsl_token *at)
{
    info->stride_bytes = ROUND_UP(MAX(info->element->size_bytes, 1), 16);
    if (info->stride_bytes > HLSL_CONSTANT_BUFFER_BYTE_LIMIT)
        diagnostic_help(
            hlsl_error(unit->messages, KIND_TOO_LARGE, at,
                       "the constant buffer '%s' takes %u bytes, but the limit is %d", info->name, info->stride_bytes,
                       HLSL_CONSTANT_BUFFER_BYTE_LIMIT),
            "each element of an array takes at least 16 bytes there; use a StructuredBuffer for large data");
}

static const treadle_value *write_numbers(const treadle_type *layout, const treadle_value *numbers, uint8_t *out)
{
    for (uint32_t i = 0; i < layout->member_count; i++)
        numbers = write_numbers(layout->members[i]->type, numbers, out + layout->members[i]->offset_bytes);
    for (uint32_t i = 0; i < layout->element_count; i++)
        numbers = write_numbers(layout->element, numbers, out + (size_t)i * layout->stride_bytes);
    for (uint32_t i = 0; i < layout->rows * layout->columns; i++)
        treadle_value_store(treadle_value_convert(*numbers++, layout->scalar), out + component_offset(layout, i));
    return numbers;
}

static void add_block(hlsl_unit *unit, hlsl_reflection *reflection, hlsl_block *block)
{
    treadle_resource_info info = {.name = block->name,
                                  .declaration = "cbuffer",
                                  .location = hlsl_token_location(block->token),
                                  .kind = TREADLE_RESOURCE_CONSTANTS,
                                  .element =
                                      hlsl_layout_variables(unit, block->name, &block->members, PACKING_CONSTANT),
                                  .slot = block->given.slot,
                                  .space = block->given.space};
    check_constants_size(unit, &info, block->token);
    uint8_t *defaults = NULL;
    for (uint32_t i = 0; i < block->members.count && info.stride_bytes <= HLSL_CONSTANT_BUFFER_BYTE_LIMIT; i++) {
        const hlsl_expr *initializer = block->members.items[i]->initializer;
        if (!initializer || !initializer->numbers)
            continue;
        defaults = defaults ? defaults : arena_allocate(&unit->target->memory, info.stride_bytes, 1);
        write_numbers(info.element->members[i]->type, initializer->numbers,
                      defaults + info.element->members[i]->offset_bytes);
    }
    info.defaults = defaults;
    block->index = unit->resources.count;
    add_resource(unit, reflection, &info, (hlsl_resource){0});
}

static treadle_format declared_format(const hlsl_type *resource)
{
    const hlsl_type *leaf = type_first_leaf(resource->element);
    hlsl_scalar channel = type_channel_scalar(leaf);
    treadle_encoding encoding = leaf->stored & STORED_UNORM   ? TREADLE_ENCODING_UNORM
                                : leaf->stored & STORED_SNORM ? TREADLE_ENCODING_SNORM
                                : channel == SCALAR_FLOAT     ? TREADLE_ENCODING_FLOAT
                                : channel == SCALAR_INT       ? TREADLE_ENCODING_SINT
                                                              : TREADLE_ENCODING_UINT;
    bool is_normalised = encoding == TREADLE_ENCODING_UNORM || encoding == TREADLE_ENCODING_SNORM;
    uint32_t bits = is_normalised ? 8 : MIN(type_bits(leaf), 32), count = type_channel_count(resource->element);
    /* Only a buffer of words can have three channels. */
    count += count == 3 && (bits < 32 || resource->object->kind == TREADLE_RESOURCE_TEXTURE);
    const treadle_format_info *info;
    for (int format = 1; (info = treadle_format_get_info((treadle_format)format)); format++) {
        if (info->encoding == encoding && info->bits[0] == bits && info->channel_count == count)
            return (treadle_format)format;
    }
    return TREADLE_FORMAT_NONE;
}

/* One global, on its way to becoming a resource for each that it holds. */
typedef struct declaration {
    hlsl_unit *unit;
    hlsl_reflection *reflection;
    const hlsl_variable *variable;
    const map *texture_names;
    uint32_t *counts; /* of its resources so far, by register class */
} declaration;

static void take_unity_sampler(const declaration *job, treadle_resource_info *info)
{
    const char *texture = unity_sampler_texture(info->name);
    treadle_sampler state = {0};
    if (texture && map_find(job->texture_names, texture))
        info->sampler_texture = texture;
    else if (unity_sampler_state(info->name, &state))
        info->sampler = arena_copy(&job->unit->target->memory, &state, sizeof state);
}

static int32_t next_slot(const declaration *job, const hlsl_object *object)
{
    const char *class = object->kind == TREADLE_RESOURCE_CONSTANTS ? "b"
                        : object->kind == TREADLE_RESOURCE_SAMPLER ? "s"
                        : object->traits & OBJECT_WRITABLE         ? "u"
                                                                   : "t";
    size_t index = strcspn(HLSL_REGISTER_CLASSES, class);
    const hlsl_register *given = &job->variable->given;
    bool is_struct = type_innermost(job->variable->type)->kind == TYPE_STRUCT;
    int64_t first = is_struct ? (int64_t)given->slots_plus_one[index] - 1 : given->slot;
    int64_t slot = first + job->counts[index]++;
    return first < 0 ? -1 : (int32_t)MIN(slot, INT32_MAX);
}

static void add_object(const declaration *job, const char *name, const hlsl_type *type, bool is_array)
{
    hlsl_unit *unit = job->unit;
    const hlsl_variable *variable = job->variable;
    const hlsl_object *object = type->object;
    uint32_t number = unit->resources.count - variable->index;
    treadle_resource_info info = {.name = name,
                                  .declaration = type->name,
                                  .location = hlsl_token_location(variable->name),
                                  .kind = object->kind,
                                  .writable = object->traits & OBJECT_WRITABLE,
                                  .dimension = object->dimension,
                                  .sampler = variable->samplers ? &variable->samplers[number] : NULL,
                                  .slot = next_slot(job, object),
                                  .space = variable->given.space,
                                  .is_array = is_array,
                                  .array_length = is_array ? variable->type->resource_count : 0,
                                  .is_multisampled =
                                      type_has_trait(type, OBJECT_MULTISAMPLED) && !unit->target->guards.single_sample};
    bool is_constants = object->kind == TREADLE_RESOURCE_CONSTANTS;
    if (type->element) {
        info.element = hlsl_layout(unit, type->element,
                                   !is_constants                ? PACKING_TIGHT
                                   : variable->is_push_constant ? PACKING_PUSHED
                                                                : PACKING_CONSTANT);
        info.stride_bytes = info.element->size_bytes ? info.element->size_bytes : 4;
    }
    if (is_constants)
        check_constants_size(unit, &info, variable->name);
    if (object->kind == TREADLE_RESOURCE_TEXTURE || object->kind == TREADLE_RESOURCE_TYPED_BUFFER)
        info.format = variable->format ? variable->format : declared_format(type);
    if (object->kind == TREADLE_RESOURCE_SAMPLER && !info.sampler &&
        unit->target->desc.language == TREADLE_LANGUAGE_UNITY)
        take_unity_sampler(job, &info);
    add_resource(unit, job->reflection, &info, (hlsl_resource){.type = type, .is_coherent = variable->is_coherent});
    unit->has_resource_arrays |= is_array;
}

static void add_objects(const declaration *job, const char *name, const hlsl_type *type)
{
    arena *memory = &job->unit->target->memory;
    if (!type->holds_resource || failed(job->unit->messages->error))
        return;
    if (job->unit->resources.count >= HLSL_RESOURCE_LIMIT)
        hlsl_error(job->unit->messages, KIND_TOO_LARGE, job->variable->name,
                   "the file declares more resources than the limit of %d", HLSL_RESOURCE_LIMIT);
    else if (type->kind == TYPE_RESOURCE)
        add_object(job, name, type, false);
    for (uint32_t i = 0; i < type->length; i++)
        add_objects(job, arena_format(memory, "%s[%u]", name, i), type->element);
    for (uint32_t i = 0; i < type->members.count; i++)
        add_objects(job, arena_format(memory, "%s.%s", name, type->members.items[i].name->text),
                    type->members.items[i].type);
}

/* Such an array is one resource, of which only the elements that a dispatch uses need be bound. */
static bool is_bindless(const hlsl_variable *variable)
{
    return variable->storage == STORAGE_RESOURCE && !variable->samplers &&
           (type_is_unbounded(variable->type) || variable->type->scalar_count > HLSL_LISTED_ELEMENT_LIMIT);
}

static void add_resources(hlsl_unit *unit, hlsl_reflection *reflection)
{
    for (uint32_t i = 0; i < unit->blocks.count; i++)
        add_block(unit, reflection, unit->blocks.items[i]);
    map texture_names = {0};
    for (uint32_t i = 0; i < unit->resource_variables.count; i++) {
        hlsl_variable *variable = unit->resource_variables.items[i];
        if (variable->type->object && variable->type->object->kind == TREADLE_RESOURCE_TEXTURE)
            map_set(&unit->target->memory, &texture_names, variable->full_name, variable);
    }
    for (uint32_t i = 0; i < unit->resource_variables.count; i++) {
        hlsl_variable *variable = unit->resource_variables.items[i];
        variable->index = unit->resources.count;
        declaration job = {unit, reflection, variable, &texture_names, (uint32_t[sizeof HLSL_REGISTER_CLASSES]){0}};
        if (variable->type->unsupported)
            continue;
        if (is_bindless(variable))
            add_object(&job, variable->full_name, type_innermost(variable->type), true);
        else
            add_objects(&job, variable->full_name, variable->type);
    }
}

const char *hlsl_signature(arena *memory, const hlsl_function *function)
{
    ARRAY(const char *) pieces = {0};
    ARRAY_PUSH(memory, pieces, arena_format(memory, "%s %s(", function->result.type->name, function->full_name));
    for (uint32_t i = function->is_method; i < function->parameters.count; i++) {
        const hlsl_variable *parameter = function->parameters.items[i];
        const char *base = type_innermost(parameter->type)->name;
        ARRAY_PUSH(memory, pieces,
                   arena_format(memory, "%s%s%s %s%s", i > function->is_method ? ", " : "",
                                !parameter->is_output ? ""
                                : parameter->is_input ? "inout "
                                                      : "out ",
                                base, parameter->name->text, parameter->type->name + strlen(base)));
    }
    ARRAY_PUSH(memory, pieces, ")");
    size_t length = 0;
    for (uint32_t i = 0; i < pieces.count; i++)
        length += strlen(pieces.items[i]);
    char *signature = arena_allocate(memory, length + 1, 1), *end = signature;
    for (uint32_t i = 0; i < pieces.count; i++)
        end += strlen(memcpy(end, pieces.items[i], strlen(pieces.items[i]) + 1));
    return signature;
}

static void add_function(hlsl_unit *unit, hlsl_reflection *reflection, hlsl_function *function)
{
    arena *memory = &unit->target->memory;
    hlsl_variables row = {0};
    for (uint32_t i = 0; i < function->parameters.count; i++)
        ARRAY_PUSH(memory, row, function->parameters.items[i]);
    if (function->result.type->kind != TYPE_VOID)
        ARRAY_PUSH(memory, row, &function->result);
    uint64_t part_count = 0;
    for (uint32_t i = 0; i < row.count; i++)
        part_count += type_is_data(row.items[i]->type) ? row.items[i]->type->part_count : UINT32_MAX;
    if (part_count > HLSL_TYPE_PART_LIMIT)
        return;
    const char *signature = hlsl_signature(memory, function);
    if (!map_claim(memory, &reflection->names_listed, signature, unit))
        return;
    hlsl_callable *callable = ARENA_MAKE(memory, hlsl_callable,
                                         {function->full_name, signature, hlsl_token_location(function->name),
                                          hlsl_layout_variables(unit, function->full_name, &row, PACKING_TIGHT)},
                                         unit, function);
    ARRAY_PUSH(memory, reflection->functions, &callable->info);
}

void hlsl_reflect(hlsl_unit *unit, hlsl_reflection *reflection)
{
    add_resources(unit, reflection);
    for (uint32_t i = 0; i < unit->functions.count; i++) {
        if (unit->functions.items[i]->body && !unit->functions.items[i]->is_method)
            add_function(unit, reflection, unit->functions.items[i]);
    }
    for (uint32_t i = 0; i < unit->structs.count; i++) {
        const hlsl_type *type = unit->structs.items[i];
        if (type_is_data(type) && map_claim(&unit->target->memory, &reflection->names_listed, type->name, unit))
            ARRAY_PUSH(&unit->target->memory, reflection->structs, hlsl_layout(unit, type, PACKING_TIGHT));
    }
    treadle_shader_info *info = &unit->target->info;
    info->resources = reflection->resources.items;
    info->resource_count = reflection->resources.count;
    info->functions = reflection->functions.items;
    info->function_count = reflection->functions.count;
    info->structs = reflection->structs.items;
    info->struct_count = reflection->structs.count;
}
