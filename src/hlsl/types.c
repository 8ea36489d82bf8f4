/* types.c: makes each type once, and lists the families of resources. */
#include "hlsl/types.h"

#include "hlsl/bounds.h"

static const struct {
    const char *name;
    treadle_scalar machine;
} scalars[] = {
#define X(id, name, machine) {name, TREADLE_SCALAR_##machine},
    HLSL_SCALARS(X)
#undef X
};

#define BUFFER(name, kind, traits) name, TREADLE_RESOURCE_##kind, TREADLE_DIMENSION_2D, traits
#define TEXTURE(name, dimension, traits) name, TREADLE_RESOURCE_TEXTURE, TREADLE_DIMENSION_##dimension, traits
const hlsl_object hlsl_objects[] = {
    {BUFFER("StructuredBuffer", STRUCTURED_BUFFER, 0)},
    {BUFFER("RWStructuredBuffer", STRUCTURED_BUFFER, OBJECT_WRITABLE)},
    {BUFFER("AppendStructuredBuffer", STRUCTURED_BUFFER, OBJECT_WRITABLE | OBJECT_APPEND)},
    {BUFFER("ConsumeStructuredBuffer", STRUCTURED_BUFFER, OBJECT_WRITABLE | OBJECT_CONSUME)},
    {BUFFER("ByteAddressBuffer", RAW_BUFFER, 0)},
    {BUFFER("RWByteAddressBuffer", RAW_BUFFER, OBJECT_WRITABLE)},
    {BUFFER("Buffer", TYPED_BUFFER, 0)},
    {BUFFER("RWBuffer", TYPED_BUFFER, OBJECT_WRITABLE)},
    {BUFFER("ConstantBuffer", CONSTANTS, 0)},
    {BUFFER("TextureBuffer", CONSTANTS, 0)},
    {BUFFER("SamplerState", SAMPLER, 0)},
    {BUFFER("SamplerComparisonState", SAMPLER, OBJECT_COMPARISON)},
    {TEXTURE("Texture1D", 1D, 0)},
    {TEXTURE("Texture1DArray", 1D_ARRAY, 0)},
    {TEXTURE("Texture2D", 2D, 0)},
    {TEXTURE("Texture2DArray", 2D_ARRAY, 0)},
    {TEXTURE("Texture2DMS", 2D, OBJECT_MULTISAMPLED)},
    {TEXTURE("Texture2DMSArray", 2D_ARRAY, OBJECT_MULTISAMPLED)},
    {TEXTURE("Texture3D", 3D, 0)},
    {TEXTURE("TextureCube", CUBE, 0)},
    {TEXTURE("TextureCubeArray", CUBE_ARRAY, 0)},
    {TEXTURE("RWTexture1D", 1D, OBJECT_WRITABLE)},
    {TEXTURE("RWTexture1DArray", 1D_ARRAY, OBJECT_WRITABLE)},
    {TEXTURE("RWTexture2D", 2D, OBJECT_WRITABLE)},
    {TEXTURE("RWTexture2DArray", 2D_ARRAY, OBJECT_WRITABLE)},
    {TEXTURE("RWTexture2DMS", 2D, OBJECT_WRITABLE | OBJECT_MULTISAMPLED)},
    {TEXTURE("RWTexture2DMSArray", 2D_ARRAY, OBJECT_WRITABLE | OBJECT_MULTISAMPLED)},
    {TEXTURE("RWTexture3D", 3D, OBJECT_WRITABLE)},
    {TEXTURE("sampler1D", 1D, OBJECT_HAS_SAMPLER | OBJECT_LEGACY)},
    {TEXTURE("sampler2D", 2D, OBJECT_HAS_SAMPLER | OBJECT_LEGACY)},
    {TEXTURE("sampler3D", 3D, OBJECT_HAS_SAMPLER | OBJECT_LEGACY)},
    {TEXTURE("samplerCUBE", CUBE, OBJECT_HAS_SAMPLER | OBJECT_LEGACY)},
    {TEXTURE("vk::SampledTexture1D", 1D, OBJECT_HAS_SAMPLER)},
    {TEXTURE("vk::SampledTexture1DArray", 1D_ARRAY, OBJECT_HAS_SAMPLER)},
    {TEXTURE("vk::SampledTexture2D", 2D, OBJECT_HAS_SAMPLER)},
    {TEXTURE("vk::SampledTexture2DArray", 2D_ARRAY, OBJECT_HAS_SAMPLER)},
    {TEXTURE("vk::SampledTexture3D", 3D, OBJECT_HAS_SAMPLER)},
    {TEXTURE("vk::SampledTextureCUBE", CUBE, OBJECT_HAS_SAMPLER)},
    {TEXTURE("vk::SampledTextureCUBEArray", CUBE_ARRAY, OBJECT_HAS_SAMPLER)},
    {0},
};

const hlsl_type hlsl_void_type = {.kind = TYPE_VOID, .name = "void", .plain = &hlsl_void_type};
const hlsl_type hlsl_string_type = {.kind = TYPE_STRING, .name = "string", .plain = &hlsl_string_type};
const hlsl_type hlsl_unknown_type = {.kind = TYPE_UNKNOWN, .name = "unknown", .plain = &hlsl_unknown_type};

uint32_t object_coordinate_count(const hlsl_object *object)
{
    static const uint8_t counts[] = {
        [TREADLE_DIMENSION_1D] = 1,         [TREADLE_DIMENSION_2D] = 2,       [TREADLE_DIMENSION_3D] = 3,
        [TREADLE_DIMENSION_1D_ARRAY] = 2,   [TREADLE_DIMENSION_2D_ARRAY] = 3, [TREADLE_DIMENSION_CUBE] = 3,
        [TREADLE_DIMENSION_CUBE_ARRAY] = 4,
    };
    return object->kind == TREADLE_RESOURCE_TEXTURE ? counts[object->dimension] : 1;
}

bool object_is_arrayed(const hlsl_object *object)
{
    return object->dimension == TREADLE_DIMENSION_1D_ARRAY || object->dimension == TREADLE_DIMENSION_2D_ARRAY ||
           object->dimension == TREADLE_DIMENSION_CUBE_ARRAY;
}

bool object_is_cube(const hlsl_object *object)
{
    return object->dimension == TREADLE_DIMENSION_CUBE || object->dimension == TREADLE_DIMENSION_CUBE_ARRAY;
}

hlsl_scalar hlsl_scalar_for(treadle_scalar machine)
{
    hlsl_scalar scalar = SCALAR_COUNT - 1;
    while (scalar > 0 && scalars[scalar].machine != machine)
        scalar--;
    return scalar;
}

hlsl_scalar hlsl_integer_scalar(uint32_t size_bytes, bool is_signed)
{
    treadle_scalar machine;
    scalar_find(is_signed ? TREADLE_NUMBER_SIGNED : TREADLE_NUMBER_UNSIGNED, size_bytes, &machine);
    return hlsl_scalar_for(machine);
}

treadle_value type_hold(const hlsl_type *type, treadle_value number)
{
    return treadle_value_convert(number, type->scalar == SCALAR_LITERAL ? TREADLE_SCALAR_DOUBLE : type->machine);
}

treadle_value type_hold_double(const hlsl_type *type, double number)
{
    treadle_value real = value_of_double(number);
    bool wraps = !type_is_real(type) && type->scalar != SCALAR_BOOL;
    return type_hold(type, wraps ? treadle_value_convert(real, TREADLE_SCALAR_INT64) : real);
}

const hlsl_type *type_first_leaf(const hlsl_type *type)
{
    type = type_innermost(type);
    for (uint32_t i = 0; i < type->members.count; i++) {
        if (type->members.items[i].type->scalar_count)
            return type_first_leaf(type->members.items[i].type);
    }
    return type;
}

hlsl_scalar type_channel_scalar(const hlsl_type *element)
{
    const hlsl_type *leaf = type_first_leaf(element);
    return type_bits(leaf) == 64 ? SCALAR_UINT
           : type_is_real(leaf)  ? SCALAR_FLOAT
                                 : hlsl_integer_scalar(4, type_is_signed(leaf));
}

uint32_t type_channel_count(const hlsl_type *element)
{
    return element->scalar_count * (type_bits(type_first_leaf(element)) == 64 ? 2 : 1);
}

const char *hlsl_scalar_name(hlsl_scalar scalar)
{
    return scalars[scalar].name;
}

#define SCALAR_HASH_BASE 0x9E3779B97F4A7C15U

static scalar_run joined(scalar_run first, scalar_run second)
{
    return (scalar_run){first.hash * second.scale + second.hash, first.scale * second.scale};
}

static scalar_run repeated(scalar_run run, uint32_t count)
{
    scalar_run all = {0, 1};
    for (; count; count >>= 1, run = joined(run, run))
        all = count & 1 ? joined(all, run) : all;
    return all;
}

static hlsl_type *make(hlsl_types *types, hlsl_type_kind kind, const char *name)
{
    hlsl_type *type = ARENA_MAKE(types->memory, hlsl_type, kind, name, .part_count = 1, .scalars.scale = 1);
    type->plain = type;
    return type;
}

const hlsl_type *type_matrix(hlsl_types *types, hlsl_scalar scalar, uint32_t rows, uint32_t columns)
{
    const hlsl_type **known = &types->numeric[scalar][rows][columns];
    if (*known)
        return *known;
    const char *name = scalars[scalar].name;
    hlsl_type *type = rows      ? make(types, TYPE_MATRIX, arena_format(types->memory, "%s%ux%u", name, rows, columns))
                      : columns ? make(types, TYPE_VECTOR, arena_format(types->memory, "%s%u", name, columns))
                                : make(types, TYPE_SCALAR, name);
    type->scalar = scalar;
    type->machine = scalars[scalar].machine;
    type->rows = MAX(rows, 1);
    type->columns = MAX(columns, 1);
    type->part_count = type->scalar_count = type->rows * type->columns;
    type->scalars = repeated((scalar_run){scalar, SCALAR_HASH_BASE}, type->scalar_count);
    return *known = type;
}

const hlsl_type *type_scalar(hlsl_types *types, hlsl_scalar scalar)
{
    return type_matrix(types, scalar, 0, 0);
}

const hlsl_type *type_vector(hlsl_types *types, hlsl_scalar scalar, uint32_t size)
{
    return type_matrix(types, scalar, 0, size);
}

const hlsl_type *type_row(hlsl_types *types, hlsl_scalar scalar, uint32_t size)
{
    return type_matrix(types, scalar, 0, size == 1 ? 0 : size);
}

const hlsl_type *type_with_scalar(hlsl_types *types, const hlsl_type *shape, hlsl_scalar scalar)
{
    return type_matrix(types, scalar, shape->kind == TYPE_MATRIX ? shape->rows : 0,
                       shape->kind == TYPE_SCALAR ? 0 : shape->columns);
}

/* The slot for the type that is made from `base` in the way that the other two say. */
static const hlsl_type **derived(hlsl_types *types, const hlsl_type *base, hlsl_type_kind kind, uintptr_t detail)
{
    const uintptr_t key[] = {(uintptr_t)base, kind, detail};
    return (const hlsl_type **)map_ensure(types->memory, &types->derived, key, sizeof key, sizeof(void *));
}

/* Counts stop just past the limit, which the parser then reports. */
static uint32_t capped(uint64_t count)
{
    return (uint32_t)MIN(count, (uint64_t)HLSL_TYPE_PART_LIMIT + 1);
}

static void inherit(hlsl_type *whole, const hlsl_type *part)
{
    whole->depth = MAX(whole->depth, part->depth + 1);
    whole->holds_resource |= part->holds_resource;
    whole->unsupported = whole->unsupported ? whole->unsupported : part->unsupported;
}

const hlsl_type *type_array(hlsl_types *types, const hlsl_type *element, uint32_t length)
{
    if (element->kind == TYPE_UNKNOWN)
        return element;
    const hlsl_type **known = derived(types, element, TYPE_ARRAY, length);
    if (*known)
        return *known;
    const char *base = type_innermost(element)->name, *inner = element->name + strlen(base);
    hlsl_type *type = make(types, TYPE_ARRAY,
                           length ? arena_format(types->memory, "%s[%u]%s", base, length, inner)
                                  : arena_format(types->memory, "%s[]%s", base, inner));
    type->element = element;
    type->length = length;
    type->scalar_count = capped((uint64_t)element->scalar_count * length);
    type->resource_count = capped((uint64_t)element->resource_count * length);
    type->part_count = capped((uint64_t)element->part_count * length);
    type->scalars = repeated(element->scalars, length);
    inherit(type, element);
    if (element != element->plain)
        type->plain = type_array(types, element->plain, length);
    return *known = type;
}

const hlsl_type *type_resource(hlsl_types *types, const hlsl_object *object, const hlsl_type *element)
{
    const hlsl_type **known = derived(types, element, TYPE_RESOURCE, (uintptr_t)object);
    if (*known)
        return *known;
    bool shows_element = element && object->kind != TREADLE_RESOURCE_RAW_BUFFER && !(object->traits & OBJECT_LEGACY);
    const char *prefix = !element                         ? ""
                         : element->stored & STORED_UNORM ? "unorm "
                         : element->stored & STORED_SNORM ? "snorm "
                                                          : "";
    hlsl_type *type = make(types, TYPE_RESOURCE,
                           shows_element ? arena_format(types->memory, "%s<%s%s>", object->name, prefix, element->name)
                                         : object->name);
    type->object = object;
    type->element = element;
    type->scalar_count = type->resource_count = 1;
    type->holds_resource = true;
    type->scalars = (scalar_run){(uintptr_t)object + (element ? element->scalars.hash : 0), SCALAR_HASH_BASE};
    if (element)
        inherit(type, element);
    if (element && element != element->plain)
        type->plain = type_resource(types, object, element->plain);
    return *known = type;
}

const hlsl_type *type_unsupported(hlsl_types *types, const char *name, const char *message)
{
    hlsl_type *type = make(types, TYPE_UNKNOWN, name);
    type->unsupported = message;
    return type;
}

const hlsl_type *type_stored_as(hlsl_types *types, const hlsl_type *type, unsigned stored)
{
    if (stored && type->kind == TYPE_ARRAY)
        return type_array(types, type_stored_as(types, type->element, stored), type->length);
    const unsigned majorness = STORED_ROW_MAJOR | STORED_COLUMN_MAJOR;
    if (type->kind != TYPE_MATRIX || (type->stored & majorness))
        stored &= ~majorness;
    if (!stored || !type_is_numeric(type))
        return type;
    const hlsl_type **known = derived(types, type->plain, type->kind, type->stored | stored);
    if (!*known) {
        hlsl_type *copy = arena_copy(types->memory, type, sizeof *type);
        copy->stored |= stored;
        *known = copy;
    }
    return *known;
}

hlsl_type *type_begin_struct(hlsl_types *types, const char *name)
{
    return make(types, TYPE_STRUCT, name);
}

void type_add_member(hlsl_types *types, hlsl_type *structure, hlsl_member member)
{
    ARRAY_PUSH(types->memory, structure->members, member);
    structure->scalar_count = capped((uint64_t)structure->scalar_count + member.type->scalar_count);
    structure->resource_count = capped((uint64_t)structure->resource_count + member.type->resource_count);
    structure->part_count = capped((uint64_t)structure->part_count + member.type->part_count);
    structure->scalars = joined(structure->scalars, member.type->scalars);
    inherit(structure, member.type);
}

hlsl_type *type_pointer(hlsl_types *types, const hlsl_type *pointee, const hlsl_token *at)
{
    const hlsl_type **known = derived(types, pointee, TYPE_STRUCT, 1);
    if (*known)
        return (hlsl_type *)*known;
    hlsl_type *type = type_begin_struct(types, arena_format(types->memory, HLSL_POINTER_NAME "<%s>", pointee->name));
    hlsl_token *name = arena_copy(types->memory, at, sizeof *at);
    name->text = "address";
    type_add_member(types, type, (hlsl_member){name, .type = type_scalar(types, SCALAR_UINT64)});
    type->pointee = pointee;
    type->is_complete = true;
    *known = type;
    return type;
}

const hlsl_type *type_with_floats_as_bits(hlsl_types *types, const hlsl_type *type)
{
    if (type->kind == TYPE_ARRAY)
        return type_array(types, type_with_floats_as_bits(types, type->element), type->length);
    if (type->kind != TYPE_STRUCT)
        return type->machine == TREADLE_SCALAR_FLOAT ? type_with_scalar(types, type, SCALAR_UINT) : type;
    const hlsl_type **known = derived(types, type, TYPE_STRUCT, 0);
    if (*known)
        return *known;
    hlsl_type *copy = type_begin_struct(types, type->name);
    for (uint32_t i = 0; i < type->members.count; i++) {
        hlsl_member member = type->members.items[i];
        member.type = type_with_floats_as_bits(types, member.type);
        type_add_member(types, copy, member);
    }
    return *known = copy;
}

uint32_t type_length(const hlsl_type *type)
{
    switch (type->kind) {
    case TYPE_VECTOR: return type->columns;
    case TYPE_MATRIX: return type->rows;
    case TYPE_ARRAY: return type->length;
    case TYPE_STRUCT: return type->members.count;
    default: return 1;
    }
}

const hlsl_type *type_part(hlsl_types *types, const hlsl_type *type, uint32_t index)
{
    switch (type->kind) {
    case TYPE_VECTOR: return type_scalar(types, type->scalar);
    case TYPE_MATRIX: return type_vector(types, type->scalar, type->columns);
    case TYPE_ARRAY: return type->element->plain;
    case TYPE_STRUCT: return type->members.items[index].type->plain;
    default: return type;
    }
}

const hlsl_type *type_innermost(const hlsl_type *type)
{
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    return type;
}
