/* resources.c: which resources a value might be, and the SPIR-V variable of each that the code uses. */
#include "hlsl/emit/emitter.h"

static resource_set *new_set(emitter *e, uint32_t capacity)
{
    return arena_allocate(e->memory, 1, sizeof(resource_set) + capacity * sizeof(uint32_t));
}

static const resource_set *intern(emitter *e, resource_set *set)
{
    size_t size_bytes = set->count * sizeof(uint32_t);
    const resource_set *known = map_get(&e->known->sets, set->items, size_bytes);
    if (!known)
        map_put(e->memory, &e->known->sets, set->items, size_bytes, set);
    return known ? known : set;
}

static const resource_set *resources_range(emitter *e, uint32_t first, uint32_t count)
{
    resource_set *set = new_set(e, count);
    for (; set->count < count; set->count++)
        set->items[set->count] = first + set->count;
    return intern(e, set);
}

const resource_set *resources_unite(emitter *e, const resource_set *a, const resource_set *b)
{
    if (!a || !b || a == b)
        return a ? a : b;
    resource_set *set = new_set(e, a->count + b->count);
    for (uint32_t i = 0, j = 0; i < a->count || j < b->count;) {
        uint32_t x = i < a->count ? a->items[i] : UINT32_MAX, y = j < b->count ? b->items[j] : UINT32_MAX;
        set->items[set->count++] = MIN(x, y);
        i += x <= y;
        j += y <= x;
    }
    return intern(e, set);
}

typedef struct holding {
    const resource_set *set;
    uint32_t round_read;
} holding;

static holding *find_holding(emitter *e, const void *owner, const void *holder)
{
    const void *key[] = {owner, holder};
    return map_ensure(e->memory, &e->known->holders, (const void *)key, sizeof key, sizeof(holding));
}

const resource_set *resources_held(emitter *e, const void *owner, const void *holder)
{
    holding *found = find_holding(e, owner, holder);
    found->round_read = e->known->round;
    return found->set;
}

void resources_hold(emitter *e, const void *owner, const void *holder, const resource_set *more)
{
    if (!more)
        return;
    holding *found = find_holding(e, owner, holder);
    const resource_set *united = resources_unite(e, found->set, more);
    e->known->is_stale |= united != found->set && found->round_read == e->known->round;
    found->set = united;
}

/* The resources of a bindless array from `offset` elements past `start` on, as a value of that type. */
static value spread(emitter *e, value start, uint32_t offset, const hlsl_type *type)
{
    if (type->kind == TYPE_ARRAY && type->length) {
        value *parts = ARENA_ARRAY(e->memory, value, type->length);
        for (uint32_t i = 0; i < type->length; i++)
            parts[i] = spread(e, start, offset + i * type->element->scalar_count, type->element);
        return value_compose(e, type->plain, parts);
    }
    value pair = {start.id, .type = e->handle};
    if (offset)
        pair = value_binary(e, TOKEN_PLUS, pair, value_of_list(e, e->handle, (double[]){0, offset}));
    return (value){pair.id, type->plain, NULL, start.resources};
}

value resources_element(emitter *e, value start, value index, const hlsl_type *type)
{
    if (type->scalar_count > 1)
        index = value_with_number(e, TOKEN_STAR, index, type->scalar_count);
    value step = value_compose(e, e->handle, (value[]){value_word(e, 0), index});
    start.id = value_binary(e, TOKEN_PLUS, (value){start.id, .type = e->handle}, step).id;
    return spread(e, start, 0, type);
}

value resources_value(emitter *e, const hlsl_type *type, uint32_t first)
{
    uint32_t id = value_of_list(e, e->handle, (double[]){first, 0}).id;
    if (e->unit->resources.items[first].info->is_array)
        return spread(e, (value){id, .resources = resources_range(e, first, 1)}, 0, type);
    if (type->kind == TYPE_ARRAY) {
        uint32_t *parts = ARENA_ARRAY(e->memory, uint32_t, type->length);
        for (uint32_t i = 0; i < type->length; i++)
            parts[i] = resources_value(e, type->element, first + i * type->element->scalar_count).id;
        id = builder_constant(&e->builder, SpvOpConstantComposite, emit_type(e, type),
                              (builder_words){parts, type->length});
    }
    return (value){id, type->plain, NULL, resources_range(e, first, type->scalar_count)};
}

static value handle_part(emitter *e, const choice *each, uint32_t index)
{
    return value_part(e, (value){each->handle.id, .type = e->handle}, index);
}

static bool advance(emitter *e, choice *each)
{
    const resource_set *set = each->handle.resources;
    if (!set) {
        if (!e->unassigned_resource || (e->unassigned_is_avoidable && !e->if_depth)) {
            e->unassigned_resource = e->token;
            e->unassigned_is_avoidable = e->if_depth;
        }
        each->result = value_zero(e, each->type);
        return false;
    }
    if (set->count == 1) {
        each->resource = set->items[0];
        return each->next++ == 0;
    }
    if (each->next == 0) {
        each->variable = each->type->kind == TYPE_VOID ? 0 : emit_local(e, each->type, NULL);
        uint32_t selector = handle_part(e, each, 0).id;
        each->merge.label = builder_id(&e->builder);
        each->first_label = e->builder.last_id + 1;
        uint32_t *words = ARENA_ARRAY(e->memory, uint32_t, 2 * set->count);
        for (uint32_t i = 0; i < set->count; i++) {
            words[2 * i] = i ? set->items[i] : selector;
            words[2 * i + 1] = builder_id(&e->builder);
        }
        emit_void(e, SpvOpSelectionMerge, WORDS(each->merge.label, SpvSelectionControlMaskNone));
        emit_terminator(e, SpvOpSwitch, (builder_words){words, 2 * set->count});
    } else {
        if (each->variable)
            emit_void(e, SpvOpStore, WORDS(each->variable, each->result.id));
        emit_jump(e, &each->merge);
    }
    if (each->next < set->count) {
        emit_label(e, each->first_label + each->next);
        each->resource = set->items[each->next++];
        return true;
    }
    emit_merge(e, &each->merge);
    if (each->variable)
        each->result = emit_op(e, SpvOpLoad, each->type, WORDS(each->variable));
    return false;
}

bool choice_next(emitter *e, choice *each)
{
    e->open_arrays -= each->is_in_array;
    bool has_more = advance(e, each);
    each->is_in_array = has_more && e->unit->resources.items[each->resource].info->is_array;
    e->open_arrays += each->is_in_array;
    return has_more;
}

static uint32_t pointer_into(emitter *e, const choice *each, const binding *bound, uint32_t variable, uint32_t pointee)
{
    return !bound->info.resource->is_array ? variable
                                           : emit_id(e, SpvOpAccessChain, emit_pointer_type(e, bound->storage, pointee),
                                                     WORDS(variable, handle_part(e, each, 1).id));
}

uint32_t choice_pointer(emitter *e, const choice *each, const binding *bound)
{
    return pointer_into(e, each, bound, bound->variable, bound->pointee);
}

/* A back end puts in the format that is bound, so this only has to suit the declaration. */
static SpvImageFormat storage_format(emitter *e, const hlsl_type *element)
{
    static const SpvImageFormat formats[][3] = {
        {SpvImageFormatR32f, SpvImageFormatRg32f, SpvImageFormatRgba32f},
        {SpvImageFormatR32i, SpvImageFormatRg32i, SpvImageFormatRgba32i},
        {SpvImageFormatR32ui, SpvImageFormatRg32ui, SpvImageFormatRgba32ui},
        {SpvImageFormatR8, SpvImageFormatRg8, SpvImageFormatRgba8},
        {SpvImageFormatR8Snorm, SpvImageFormatRg8Snorm, SpvImageFormatRgba8Snorm},
    };
    hlsl_scalar channel = type_channel_scalar(element);
    unsigned stored = type_first_leaf(element)->stored;
    uint32_t count = type_channel_count(element);
    size_t row = channel != SCALAR_FLOAT ? (channel == SCALAR_INT ? 1 : 2)
                 : stored & STORED_UNORM ? 3
                 : stored & STORED_SNORM ? 4
                                         : 0;
    if (count == 2 || (count == 1 && row > 2))
        builder_capability(&e->builder, SpvCapabilityStorageImageExtendedFormats);
    return formats[row][MIN(count, 3) - 1];
}

static uint32_t image_type(emitter *e, uint32_t resource)
{
    const hlsl_type *type = e->unit->resources.items[resource].type;
    bool is_wide = image_is_wide(e, resource), has_samples = e->unit->resources.items[resource].info->is_multisampled;
    const hlsl_object *object = type->object;
    bool is_storage = object->traits & OBJECT_WRITABLE, is_arrayed = object_is_arrayed(object);
    SpvDim dimension = object->kind == TREADLE_RESOURCE_TYPED_BUFFER ? SpvDimBuffer
                       : object_is_cube(object)                      ? SpvDimCube
                                                : (SpvDim)(SpvDim1D + object_coordinate_count(object) - is_arrayed - 1);
    if (dimension == SpvDimBuffer)
        builder_capability(&e->builder, is_storage ? SpvCapabilityImageBuffer : SpvCapabilitySampledBuffer);
    else if (dimension == SpvDim1D)
        builder_capability(&e->builder, is_storage ? SpvCapabilityImage1D : SpvCapabilitySampled1D);
    else if (dimension == SpvDimCube && is_arrayed)
        builder_capability(&e->builder, SpvCapabilitySampledCubeArray);
    hlsl_scalar scalar = is_wide ? type->element->scalar : type_channel_scalar(type->element);
    SpvImageFormat format = !is_storage              ? SpvImageFormatUnknown
                            : !is_wide               ? storage_format(e, type->element)
                            : scalar == SCALAR_INT64 ? SpvImageFormatR64i
                                                     : SpvImageFormatR64ui;
    if (has_samples && is_storage)
        builder_capability(&e->builder, SpvCapabilityStorageImageMultisample);
    if (has_samples && is_storage && is_arrayed)
        builder_capability(&e->builder, SpvCapabilityImageMSArray);
    if (is_wide) {
        builder_extension(&e->builder, "SPV_EXT_shader_image_int64");
        builder_capability(&e->builder, SpvCapabilityInt64ImageEXT);
    }
    return builder_type(&e->builder, SpvOpTypeImage,
                        WORDS(emit_type(e, type_scalar(e->types, scalar)), dimension, 0, is_arrayed, has_samples,
                              is_storage ? 2 : 1, format));
}

static SpvCapability indexing_capability(const binding *bound)
{
    const treadle_resource_info *info = bound->info.resource;
    if (bound->storage != SpvStorageClassUniformConstant)
        return bound->info.is_storage ? SpvCapabilityStorageBufferArrayNonUniformIndexing
                                      : SpvCapabilityUniformBufferArrayNonUniformIndexing;
    if (info->kind == TREADLE_RESOURCE_TYPED_BUFFER)
        return info->writable ? SpvCapabilityStorageTexelBufferArrayNonUniformIndexing
                              : SpvCapabilityUniformTexelBufferArrayNonUniformIndexing;
    return info->writable ? SpvCapabilityStorageImageArrayNonUniformIndexing
                          : SpvCapabilitySampledImageArrayNonUniformIndexing;
}

static uint32_t declare_variable(emitter *e, const binding *bound, uint32_t resource, uint32_t type, const char *name)
{
    if (bound->info.resource->is_array) {
        builder_extension(&e->builder, "SPV_EXT_descriptor_indexing");
        builder_capability(&e->builder, SpvCapabilityRuntimeDescriptorArray);
        builder_capability(&e->builder, SpvCapabilityShaderNonUniform);
        builder_capability(&e->builder, indexing_capability(bound));
        type = builder_type(&e->builder, SpvOpTypeRuntimeArray, WORDS(type));
    }
    uint32_t variable = emit_global(e, bound->storage, type, name, 0);
    if (e->unit->resources.items[resource].is_coherent && bound->info.resource->writable)
        builder_decorate(&e->builder, variable, WORDS(SpvDecorationCoherent));
    return variable;
}

uint32_t choice_view(emitter *e, const choice *each, binding *bound, const hlsl_type *unit)
{
    size_t i = unit->machine;
    if (!bound->views[i]) {
        const char *name = arena_format(e->memory, "%s_%s", bound->info.resource->name, unit->name);
        bound->view_pointees[i] = block_of_units(e, bound->info.resource, unit);
        bound->views[i] = declare_variable(e, bound, each->resource, bound->view_pointees[i], name);
    }
    return pointer_into(e, each, bound, bound->views[i], bound->view_pointees[i]);
}

static void declare(emitter *e, binding *bound, uint32_t index)
{
    const hlsl_resource *resource = &e->unit->resources.items[index];
    const treadle_resource_info *info = resource->info;
    const char *name = info->name;
    SpvStorageClass storage = SpvStorageClassUniformConstant;
    uint32_t type;
    if (bound->info.role == BINDING_COUNTER) {
        name = arena_format(e->memory, e->unit->target->is_exported ? "counter.var.%s" : "%s_counter", name);
        storage = SpvStorageClassStorageBuffer;
        type = block_around(e, emit_type(e, e->word), NULL, 0, arena_format(e->memory, "%s_block", name));
        resource->info->has_counter = true;
    } else if (info->kind == TREADLE_RESOURCE_SAMPLER) {
        type = bound->type = builder_type(&e->builder, SpvOpTypeSampler, BUILDER_NO_WORDS);
    } else if (info->kind == TREADLE_RESOURCE_TEXTURE || info->kind == TREADLE_RESOURCE_TYPED_BUFFER) {
        type = bound->type = image_type(e, index);
        if (type_has_trait(resource->type, OBJECT_HAS_SAMPLER)) {
            type = builder_type(&e->builder, SpvOpTypeSampledImage, WORDS(type));
            bound->info.role = BINDING_TEXTURE_SAMPLER;
        }
    } else {
        storage = info->kind == TREADLE_RESOURCE_CONSTANTS ? SpvStorageClassUniform : SpvStorageClassStorageBuffer;
        bound->form = block_form(e, info);
        type = block_type(e, info, bound->form);
    }
    if (info->kind == TREADLE_RESOURCE_CONSTANTS)
        bound->info.member_is_used = bound->member_is_used =
            ARENA_ARRAY(e->memory, bool, info->element->member_count + 1);
    bound->info.is_storage = info->writable || storage == SpvStorageClassStorageBuffer;
    bound->storage = storage;
    bound->pointee = type;
    bound->variable = declare_variable(e, bound, index, type, name);
}

binding *resources_bind(emitter *e, uint32_t resource, binding_role role)
{
    const hlsl_resource *source = &e->unit->resources.items[resource];
    uint32_t *number = emitter_id(e, source->info, role);
    if (!*number) {
        uint32_t index = e->bindings.count;
        binding *bound = ARENA_MAKE(e->memory, binding, .info = {source->info, role, .binding = index}, .index = index);
        ARRAY_PUSH(e->memory, e->bindings, bound);
        *number = e->bindings.count;
        declare(e, bound, resource);
    }
    return e->bindings.items[*number - 1];
}
