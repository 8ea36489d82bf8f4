/* reflect.c: describes each global variable that the host binds, and names it as its author did. That takes knowing
 * how compilers name things: GLSL's blocks by their type, and raw buffers and hidden counters by each one's convention.
 */
#include "spirv/stages.h"

#include <string.h>

#include "base/scalar.h"
#include "base/text.h"

enum { RESOURCE_LIMIT = 1024 };

/* X(SPIR-V's name, ours) */
/* clang-format off */
#define IMAGE_FORMATS(X)                                                                                               \
    X(Rgba32f, RGBA32F) X(Rg32f, RG32F) X(R32f, R32F) X(Rgba16f, RGBA16F) X(Rg16f, RG16F) X(R16f, R16F)                \
    X(Rgba8, RGBA8) X(Rg8, RG8) X(R8, R8) X(Rgba16, RGBA16) X(Rg16, RG16) X(R16, R16)                                  \
    X(Rgba8Snorm, RGBA8_SNORM) X(Rg8Snorm, RG8_SNORM) X(R8Snorm, R8_SNORM)                                             \
    X(Rgba16Snorm, RGBA16_SNORM) X(Rg16Snorm, RG16_SNORM) X(R16Snorm, R16_SNORM)                                       \
    X(Rgba32i, RGBA32I) X(Rg32i, RG32I) X(R32i, R32I) X(Rgba16i, RGBA16I) X(Rg16i, RG16I) X(R16i, R16I)                \
    X(Rgba8i, RGBA8I) X(Rg8i, RG8I) X(R8i, R8I) X(Rgba8ui, RGBA8UI) X(Rg8ui, RG8UI) X(R8ui, R8UI)                      \
    X(Rgba32ui, RGBA32UI) X(Rg32ui, RG32UI) X(R32ui, R32UI) X(Rgba16ui, RGBA16UI) X(Rg16ui, RG16UI) X(R16ui, R16UI)    \
    X(R11fG11fB10f, RG11B10F) X(Rgb10A2, RGB10A2) X(Rgb10a2ui, RGB10A2UI) X(R64ui, RG32UI) X(R64i, RG32I)

static const treadle_format formats[] = {
#define X(spirv, ours) [SpvImageFormat##spirv] = TREADLE_FORMAT_##ours,
    IMAGE_FORMATS(X)
#undef X
};
/* clang-format on */

static const struct {
    SpvDim dim;
    bool is_array;
    treadle_dimension dimension;
    const char *name;
} shapes[] = {
    {SpvDim2D, false, TREADLE_DIMENSION_2D, "2D"},       {SpvDim2D, true, TREADLE_DIMENSION_2D_ARRAY, "2DArray"},
    {SpvDim1D, false, TREADLE_DIMENSION_1D, "1D"},       {SpvDim1D, true, TREADLE_DIMENSION_1D_ARRAY, "1DArray"},
    {SpvDimCube, false, TREADLE_DIMENSION_CUBE, "Cube"}, {SpvDimCube, true, TREADLE_DIMENSION_CUBE_ARRAY, "CubeArray"},
    {SpvDim3D, false, TREADLE_DIMENSION_3D, "3D"},       {SpvDimBuffer, false, TREADLE_DIMENSION_2D, "Buffer"},
};

static const treadle_type *texel_type(spirv_reflection *state, const treadle_type *scalar, uint32_t channel_count)
{
    if (channel_count == 1)
        return scalar;
    treadle_type *texel = arena_copy(state->memory, scalar, sizeof *scalar);
    texel->shape = TREADLE_SHAPE_VECTOR;
    texel->columns = texel->scalar_count = channel_count;
    texel->size_bytes *= channel_count;
    texel->name = spirv_numeric_name(state, texel);
    return texel;
}

static const char *image_declaration(spirv_reflection *state, const reflected_variable *out, const char *shape)
{
    const treadle_resource_info *resource = out->resource;
    if (!state->is_glsl)
        return arena_format(state->memory, "%s%s%s<%s>", out->is_storage ? "RW" : "",
                            resource->kind == TREADLE_RESOURCE_TEXTURE ? "Texture" : "", shape,
                            resource->element->name);
    return arena_format(state->memory, "%s%s%s", spirv_glsl_prefix(resource->element->scalar),
                        out->is_storage                        ? "image"
                        : out->role == BINDING_TEXTURE_SAMPLER ? "sampler"
                                                               : "texture",
                        shape);
}

static void reflect_image(spirv_reflection *state, reflected_variable *out, const spirv_instruction *image)
{
    enum { SCALAR = 2, DIM, DEPTH, ARRAYED, MULTISAMPLED, SAMPLED, FORMAT };
    treadle_resource_info *resource = out->resource;
    size_t row = 0;
    while (row < COUNT_OF(shapes) &&
           (shapes[row].dim != spirv_word(image, DIM) || shapes[row].is_array != spirv_word(image, ARRAYED)))
        row++;
    const treadle_type *scalar = spirv_reflect_type(state, spirv_word(image, SCALAR));
    uint32_t declared = spirv_word(image, FORMAT);
    resource->is_multisampled = spirv_word(image, MULTISAMPLED);
    if (row == COUNT_OF(shapes) || declared >= COUNT_OF(formats) ||
        (resource->is_multisampled && shapes[row].dim != SpvDim2D))
        spirv_refuse(state, KIND_UNSUPPORTED, "'%s' is a kind of image that is not supported, such as a subpass input",
                     resource->name);
    if (failed(state->error))
        return;

    bool is_long = scalar->size_bytes == 8; /* it lies in two channels, as in Direct3D */
    out->is_storage = spirv_word(image, SAMPLED) == 2;
    resource->kind = shapes[row].dim == SpvDimBuffer ? TREADLE_RESOURCE_TYPED_BUFFER : TREADLE_RESOURCE_TEXTURE;
    resource->writable = resource->writable && out->is_storage;
    resource->dimension = shapes[row].dimension;
    /* HLSL cannot name a format, so its compilers guess one from the element type. */
    resource->format_is_required = declared != SpvImageFormatUnknown && !state->is_from_hlsl;
    resource->format = declared != SpvImageFormatUnknown  ? formats[declared]
                       : is_long                          ? TREADLE_FORMAT_RG32UI
                       : scalar_is_signed(scalar->scalar) ? TREADLE_FORMAT_RGBA32I
                       : !scalar_is_real(scalar->scalar)  ? TREADLE_FORMAT_RGBA32UI
                       : spirv_word(image, DEPTH) == 1    ? TREADLE_FORMAT_R32F
                                                          : TREADLE_FORMAT_RGBA32F;
    const treadle_format_info *format = treadle_format_get_info(resource->format);
    resource->element = texel_type(state, scalar, is_long ? 1 : format->channel_count);
    resource->stride_bytes = format->size_bytes;
    resource->declaration = image_declaration(state, out,
                                              !resource->is_multisampled ? shapes[row].name
                                              : shapes[row].is_array     ? "2DMSArray"
                                                                         : "2DMS");
}

static void reflect_constants(spirv_reflection *state, treadle_resource_info *resource, const spirv_instruction *block)
{
    resource->kind = TREADLE_RESOURCE_CONSTANTS;
    resource->writable = false;
    resource->element = spirv_reflect_type(state, block->result);
    resource->stride_bytes = resource->element ? ROUND_UP(MAX(resource->element->size_bytes, 1), 16) : 0;
    resource->declaration = state->is_glsl ? "uniform" : "cbuffer";
}

static bool is_read_only(const spirv_module *module, const spirv_instruction *block)
{
    for (uint32_t i = 0; i + 2 < block->word_count; i++)
        if (!spirv_member_decoration(module, block->result, i, SpvDecorationNonWritable, NULL))
            return false;
    return true;
}

static bool has_long_scalar(const treadle_type *type)
{
    for (uint32_t i = 0; i < type->member_count; i++)
        if (has_long_scalar(type->members[i]->type))
            return true;
    return type->shape == TREADLE_SHAPE_ARRAY ? has_long_scalar(type->element) : scalar_size(type->scalar) == 8;
}

/* A block's elements are those of its final array, if that has no length or is all it holds; else it is one element. */
static void reflect_storage(spirv_reflection *state, treadle_resource_info *resource, const spirv_instruction *block)
{
    const spirv_module *module = &state->module;
    const treadle_type *fixed = spirv_reflect_type(state, block->result);
    uint32_t last = block->word_count - 3;
    const spirv_instruction *tail = spirv_definition(module, block->words[block->word_count - 1]);
    if (!fixed)
        return;
    if (tail->opcode == SpvOpTypeRuntimeArray || (tail->opcode == SpvOpTypeArray && last == 0)) {
        resource->element = spirv_reflect_element(state, block->result, last);
        resource->header = last ? fixed : NULL;
        spirv_member_decoration(module, block->result, last, SpvDecorationOffset, &resource->header_bytes);
        spirv_decoration(module, tail->result, SpvDecorationArrayStride, &resource->stride_bytes);
    } else {
        resource->element = fixed;
        resource->stride_bytes = fixed->size_bytes;
        /* A host's struct, and the size that OpenGL reports, end on the alignment of the widest vector. */
        uint32_t alignment = has_long_scalar(fixed) ? 32 : 16;
        resource->padded_bytes = ROUND_UP(fixed->size_bytes, alignment);
    }
    if (!resource->element)
        return;
    if (resource->stride_bytes < MAX(resource->element->size_bytes, 1))
        spirv_refuse(state, KIND_SPIRV, "this is not valid SPIR-V: the elements of '%s' have no size or overlap",
                     resource->name);
    bool is_raw = !state->is_glsl && strstr(fixed->name, "ByteAddressBuffer") && resource->stride_bytes == 4;
    resource->kind = is_raw ? TREADLE_RESOURCE_RAW_BUFFER : TREADLE_RESOURCE_STRUCTURED_BUFFER;
    resource->writable = resource->writable && !is_read_only(module, block);
    const char *access = resource->writable ? "RW" : "", *element = resource->element->name;
    if (state->is_glsl)
        resource->declaration = arena_format(state->memory, "%sbuffer of %s", *access ? "" : "readonly ", element);
    else
        resource->declaration = is_raw ? arena_format(state->memory, "%sByteAddressBuffer", access)
                                       : arena_format(state->memory, "%sStructuredBuffer<%s>", access, element);
}

/* Gives a block of words the types that PROGRAM_LAYOUT_PREFIX's struct has for it. */
static void apply_layout(spirv_reflection *state, const char *name, uint32_t id, const map *by_name)
{
    const spirv_instruction *layout = spirv_definition(&state->module, id);
    treadle_resource_info *resource = map_find(by_name, name);
    if (!resource || !resource->element || layout->word_count < 3)
        return;
    if (resource->kind == TREADLE_RESOURCE_STRUCTURED_BUFFER && !resource->header && layout->word_count == 3) {
        reflect_storage(state, resource, layout);
    } else if (resource->kind == TREADLE_RESOURCE_CONSTANTS) {
        const treadle_type *members = spirv_reflect_type(state, id);
        if (members && members->size_bytes <= resource->stride_bytes)
            resource->element = members;
    }
}

static void choose_names(spirv_reflection *state, treadle_resource_info *resource, uint32_t variable,
                         const spirv_instruction *type, const map *taken)
{
    const char *own = spirv_name(&state->module, variable);
    const char *block = type->opcode == SpvOpTypeStruct ? spirv_name(&state->module, type->result) : NULL;
    if (block && own && state->is_glsl && strcmp(block, own) != 0) {
        resource->name = arena_format(state->memory, "%s%s", block, own + strcspn(own, "["));
        resource->other_name = own;
    } else {
        resource->name = own ? own : block;
    }
    const treadle_resource_info *rival = resource->name ? map_find(taken, resource->name) : NULL;
    if (rival && rival->is_array && resource->is_array) /* a heap has a variable for each type that it is read as */
        return;
    if (!resource->name || rival)
        resource->name = resource->slot < 0 ? "push_constants"
                         : resource->space > 0
                             ? arena_format(state->memory, "set%d_binding%d", (int)resource->space, (int)resource->slot)
                             : arena_format(state->memory, "binding%d", (int)resource->slot);
    if (map_find(taken, resource->name)) /* two views of one binding */
        resource->name = arena_format(state->memory, "%s_%u", resource->name, variable);
}

static int32_t decoration_or_none(const spirv_module *module, uint32_t id, SpvDecoration decoration)
{
    uint32_t value = 0;
    return spirv_decoration(module, id, decoration, &value) ? (int32_t)MIN(value, INT32_MAX) : -1;
}

static void reflect_variable(spirv_reflection *state, const spirv_instruction *variable, map *by_name)
{
    const spirv_module *module = &state->module;
    const spirv_instruction *type = spirv_pointee(module, variable);
    SpvStorageClass storage = (SpvStorageClass)spirv_word(variable, 3);
    reflected_variable *out = &state->variables[variable->result];
    treadle_resource_info *resource = out->resource = ARENA_NEW(state->memory, treadle_resource_info);
    resource->location.file = state->target->desc.path;
    resource->slot = decoration_or_none(module, variable->result, SpvDecorationBinding);
    resource->space = decoration_or_none(module, variable->result, SpvDecorationDescriptorSet);
    resource->writable = !spirv_decoration(module, variable->result, SpvDecorationNonWritable, NULL);
    if ((resource->is_array = type->opcode == SpvOpTypeArray || type->opcode == SpvOpTypeRuntimeArray)) {
        spirv_constant(module, spirv_word(type, 3), &resource->array_length);
        type = spirv_operand(module, type, 2);
    }
    if ((int)type->opcode == SpvOpTypeAccelerationStructureKHR) { /* refused only in a kernel that uses it */
        out->resource = NULL;
        return;
    }
    choose_names(state, resource, variable->result, type, by_name);
    map_set(state->memory, by_name, resource->name, resource);

    if (type->opcode == SpvOpTypeStruct && storage != SpvStorageClassUniformConstant) {
        out->is_storage = storage == SpvStorageClassStorageBuffer ||
                          spirv_decoration(module, type->result, SpvDecorationBufferBlock, NULL);
        out->role = storage == SpvStorageClassPushConstant ? BINDING_PUSH_CONSTANTS : BINDING_RESOURCE;
        (out->is_storage ? reflect_storage : reflect_constants)(state, resource, type);
    } else if (type->opcode == SpvOpTypeSampledImage) {
        const spirv_instruction *image = spirv_operand(module, type, 2);
        out->role = spirv_word(image, 3) == SpvDimBuffer ? BINDING_RESOURCE : BINDING_TEXTURE_SAMPLER;
        reflect_image(state, out, image);
    } else if (type->opcode == SpvOpTypeImage) {
        reflect_image(state, out, type);
    } else if (type->opcode == SpvOpTypeSampler) {
        resource->kind = TREADLE_RESOURCE_SAMPLER;
        resource->writable = false;
        resource->declaration = state->is_glsl ? "sampler" : "SamplerState";
    } else {
        spirv_refuse(state, KIND_UNSUPPORTED, "'%s' is neither a buffer, an image nor a sampler", resource->name);
    }
}

static bool is_resource(const spirv_instruction *instruction)
{
    uint32_t storage = spirv_word(instruction, 3);
    return instruction->opcode == SpvOpVariable &&
           (storage == SpvStorageClassUniform || storage == SpvStorageClassUniformConstant ||
            storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassPushConstant);
}

static void attach_counter(reflected_variable *counter, treadle_resource_info *owner)
{
    if (!owner || !counter->resource || counter->resource == owner || counter->resource->has_counter ||
        counter->resource->kind != TREADLE_RESOURCE_STRUCTURED_BUFFER || counter->resource->stride_bytes != 4 ||
        owner->kind != TREADLE_RESOURCE_STRUCTURED_BUFFER)
        return;
    counter->resource->name = NULL; /* no longer a resource of its own */
    counter->resource = owner;
    counter->role = BINDING_COUNTER;
    owner->has_counter = true;
}

static bool has_suffix(const char *name, const char *suffix)
{
    return strlen(name) > strlen(suffix) && !strcmp(name + strlen(name) - strlen(suffix), suffix);
}

/* Slang splits an append or consume buffer into "X.elements" and "X.counter". */
static void join_slang_counter(spirv_reflection *state, reflected_variable *counter, const map *by_name)
{
    const char *name = counter->resource->name;
    const char *stem = arena_substring(state->memory, name, strlen(name) - strlen(".counter"));
    const char *elements = arena_format(state->memory, "%s.elements", stem);
    treadle_resource_info *owner = map_find(by_name, elements);
    if (!owner || !owner->name || map_find(by_name, stem))
        return;
    attach_counter(counter, owner);
    if (counter->resource == owner)
        owner->name = stem;
}

/* DXC decorates a buffer with its counter if asked to, and always names it "counter.var.X". glslang names it "X@count".
 */
static void find_counter(spirv_reflection *state, uint32_t id, const map *by_name)
{
    static const char prefix[] = "counter.var.", suffix[] = "@count";
    reflected_variable *variable = &state->variables[id];
    const char *name = variable->resource->name;
    uint32_t counter = 0;
    treadle_resource_info *owner = NULL;
    if (!name)
        return;
    if (spirv_decoration(&state->module, id, SpvDecorationCounterBuffer, &counter) && counter < state->module.id_bound)
        attach_counter(&state->variables[counter], variable->resource);
    else if (text_starts_with(name, prefix))
        owner = map_get(by_name, name + strlen(prefix), strlen(name) - strlen(prefix));
    else if (strcmp(name + strcspn(name, "@"), suffix) == 0)
        owner = map_get(by_name, name, strcspn(name, "@"));
    else if (has_suffix(name, ".counter"))
        join_slang_counter(state, variable, by_name);
    if (owner && owner->name)
        attach_counter(variable, owner);
}

static bool is_plain_array(const treadle_resource_info *resource)
{
    return !resource->has_counter && !resource->header && !resource->is_array &&
           (resource->kind == TREADLE_RESOURCE_STRUCTURED_BUFFER || resource->kind == TREADLE_RESOURCE_RAW_BUFFER);
}

/* Slang reaches a raw buffer through a variable for each type that it loads or stores, all of one name and binding. */
static void join_view(spirv_reflection *state, uint32_t id, const map *by_name)
{
    reflected_variable *view = &state->variables[id];
    const char *name = spirv_name(&state->module, id);
    treadle_resource_info *owner = name ? map_find(by_name, name) : NULL, *own = view->resource;
    if (!owner || owner == own || !owner->name || !is_plain_array(owner) || !is_plain_array(own) ||
        owner->stride_bytes != 4 || owner->slot != own->slot || owner->space != own->space ||
        (own->writable && !owner->writable))
        return;
    owner->kind = TREADLE_RESOURCE_RAW_BUFFER;
    owner->declaration = owner->writable ? "RWByteAddressBuffer" : "ByteAddressBuffer";
    view->resource = owner;
    view->is_view = true;
}

/* Compilers of HLSL may give t0 and u0 one binding, though they are different registers. */
static bool share_descriptor(const spirv_reflection *state, const treadle_resource_info *a,
                             const treadle_resource_info *b)
{
    if (a->slot < 0 || a->slot != b->slot || a->space != b->space || a->is_array != b->is_array)
        return false;
    if (a->is_array)
        return (a->kind == TREADLE_RESOURCE_SAMPLER) == (b->kind == TREADLE_RESOURCE_SAMPLER);
    return a->kind == b->kind &&
           (a->writable == b->writable || (a->kind == TREADLE_RESOURCE_STRUCTURED_BUFFER && state->is_glsl)) &&
           strcmp(a->name + strcspn(a->name, "["), b->name + strcspn(b->name, "[")) == 0;
}

static void find_aliases(const spirv_reflection *state, treadle_resource_info *const *resources, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t k = 0; k < i && !resources[i]->alias_of; k++)
            resources[i]->alias_of =
                share_descriptor(state, resources[k], resources[i]) ? program_descriptor_of(resources[k]) : NULL;
    }
}

bool spirv_reflect_resources(spirv_reflection *state)
{
    const spirv_module *module = &state->module;
    ARRAY(uint32_t) ids = {0};
    map by_name = {0};
    state->variables = ARENA_ARRAY(state->memory, reflected_variable, module->id_bound);
    for (uint32_t i = 0; i < module->first_function && !failed(state->error); i++) {
        if (!is_resource(&module->instructions[i]))
            continue;
        if (ids.count == RESOURCE_LIMIT)
            spirv_refuse(state, KIND_TOO_LARGE, "the module has more than the limit of %d resources", RESOURCE_LIMIT);
        reflect_variable(state, &module->instructions[i], &by_name);
        if (state->variables[module->instructions[i].result].resource)
            ARRAY_PUSH(state->memory, ids, module->instructions[i].result);
    }
    for (uint32_t i = 0; i < module->first_function && !failed(state->error); i++) {
        const spirv_instruction *type = &module->instructions[i];
        const char *name = type->opcode == SpvOpTypeStruct ? spirv_name(module, type->result) : NULL;
        if (name && text_starts_with(name, PROGRAM_LAYOUT_PREFIX))
            apply_layout(state, name + strlen(PROGRAM_LAYOUT_PREFIX), type->result, &by_name);
    }
    if (failed(state->error))
        return false;

    for (uint32_t i = 0; i < ids.count; i++)
        find_counter(state, ids.items[i], &by_name);
    for (uint32_t i = 0; i < ids.count && !state->is_glsl; i++)
        join_view(state, ids.items[i], &by_name);
    ARRAY(treadle_resource_info *) resources = {0};
    for (uint32_t i = 0; i < ids.count; i++)
        if (state->variables[ids.items[i]].role != BINDING_COUNTER && !state->variables[ids.items[i]].is_view)
            ARRAY_PUSH(state->memory, resources, state->variables[ids.items[i]].resource);
    treadle_shader_info *info = &state->target->info;
    find_aliases(state, resources.items, resources.count);
    info->resources = (const treadle_resource_info *const *)resources.items;
    info->resource_count = resources.count;
    info->structs = state->structs.items;
    info->struct_count = state->structs.count;
    return true;
}
