/* blocks.c: the SPIR-V types of buffers. They are the source's types, with its offsets and strides as decorations.
 * A bool is a uint there, and what takes no room is left out. */
#include "hlsl/emit/emitter.h"

static uint32_t stored_length(const treadle_type *layout)
{
    return layout->row_major ? layout->columns : layout->rows;
}

/* The validator counts the padding after a last row as the matrix's own, and Direct3D packs members there. */
bool block_has_matrix_type(const treadle_type *layout, unsigned form)
{
    bool is_padded = layout->row_major && layout->size_bytes != layout->rows * layout->stride_bytes;
    return layout->shape == TREADLE_SHAPE_MATRIX && scalar_is_real(layout->scalar) && layout->rows > 1 &&
           layout->columns > 1 && (form == BLOCK_FOR_REFLECTION || (!form && !is_padded));
}

hlsl_scalar block_scalar(treadle_scalar scalar, unsigned form)
{
    bool is_word = scalar == TREADLE_SCALAR_BOOL || (scalar == TREADLE_SCALAR_FLOAT && form & BLOCK_FLOATS_AS_BITS);
    return is_word ? SCALAR_UINT : hlsl_scalar_for(scalar);
}

uint32_t block_member_index(emitter *e, const treadle_type *layout, uint32_t member)
{
    uint32_t *plus_one = emitter_id(e, &layout->members[member], 0);
    for (uint32_t i = 0, kept = 0; !*plus_one; kept += layout->members[i++]->type->size_bytes != 0)
        *emitter_id(e, &layout->members[i], 0) = kept + 1;
    return *plus_one - 1;
}

/* 0 where std430 would need padding that the layout lacks. */
static uint32_t standard_alignment(const treadle_type *layout)
{
    uint32_t length = layout->shape == TREADLE_SHAPE_MATRIX ? stored_length(layout) : layout->columns;
    uint32_t alignment = layout->element ? standard_alignment(layout->element)
                         : length        ? scalar_size(layout->scalar) * (length + (length == 3))
                                         : 1;
    for (uint32_t i = 0; i < layout->member_count; i++) {
        uint32_t inner = standard_alignment(layout->members[i]->type);
        if (!inner || layout->members[i]->offset_bytes % inner)
            return 0;
        alignment = MAX(alignment, inner);
    }
    return alignment && (layout->member_count ? layout->size_bytes : layout->stride_bytes) % alignment ? 0 : alignment;
}

unsigned block_form(emitter *e, const treadle_resource_info *info)
{
    if (info->kind != TREADLE_RESOURCE_STRUCTURED_BUFFER)
        return 0;
    uint32_t alignment = e->guards.standard_layout ? standard_alignment(info->element) : 1;
    return (alignment && info->stride_bytes % alignment == 0 ? 0 : BLOCK_VECTORS_AS_ARRAYS) |
           (resources_held(e, NULL, info) ? BLOCK_FLOATS_AS_BITS : 0);
}

/* A length of 0 is the bound buffer's. */
static uint32_t describe_array(emitter *e, uint32_t element, uint32_t length, uint32_t stride_bytes)
{
    uint32_t id = length ? builder_distinct_type(&e->builder, SpvOpTypeArray, WORDS(element, value_word(e, length).id))
                         : builder_distinct_type(&e->builder, SpvOpTypeRuntimeArray, WORDS(element));
    builder_decorate(&e->builder, id, WORDS(SpvDecorationArrayStride, stride_bytes));
    return id;
}

static uint32_t describe_row(emitter *e, treadle_scalar scalar, uint32_t length, unsigned form)
{
    bool is_array = length > 1 && form & BLOCK_VECTORS_AS_ARRAYS;
    uint32_t id = emit_type(e, type_row(e->types, block_scalar(scalar, form), is_array ? 1 : length));
    return is_array ? describe_array(e, id, length, scalar_size(scalar)) : id;
}

static void decorate_member(emitter *e, uint32_t owner, uint32_t index, const treadle_member *member, unsigned form)
{
    builder_member_name(&e->builder, owner, index, member->name);
    builder_decorate_member(&e->builder, owner, index, WORDS(SpvDecorationOffset, member->offset_bytes));
    const treadle_type *type = member->type;
    while (type && type->element)
        type = type->element;
    if (!type || !block_has_matrix_type(type, form))
        return;
    /* As with DXC, SPIR-V's columns are the source's rows. */
    builder_decorate_member(&e->builder, owner, index,
                            WORDS(type->row_major ? SpvDecorationColMajor : SpvDecorationRowMajor));
    builder_decorate_member(&e->builder, owner, index, WORDS(SpvDecorationMatrixStride, type->stride_bytes));
}

static uint32_t describe(emitter *e, const treadle_type *layout, unsigned form);

static uint32_t describe_struct(emitter *e, const treadle_type *layout, unsigned form)
{
    builder_stream parts = {0};
    for (uint32_t i = 0; i < layout->member_count; i++) {
        uint32_t part = layout->members[i]->type->size_bytes ? describe(e, layout->members[i]->type, form) : 0;
        if (part)
            ARRAY_PUSH(e->memory, parts, part);
    }
    uint32_t id = builder_distinct_type(&e->builder, SpvOpTypeStruct, (builder_words){parts.items, parts.count});
    builder_name(&e->builder, id, layout->name);
    for (uint32_t i = 0, index = 0; i < layout->member_count; i++) {
        if (layout->members[i]->type->size_bytes)
            decorate_member(e, id, index++, layout->members[i], form);
    }
    return id;
}

/* Row by row, as text lists them. */
static uint32_t describe_scalars(emitter *e, const treadle_type *matrix)
{
    uint32_t parts[16];
    for (uint32_t i = 0; i < matrix->scalar_count; i++)
        parts[i] = describe_row(e, matrix->scalar, 1, 0);
    uint32_t id = builder_distinct_type(&e->builder, SpvOpTypeStruct, (builder_words){parts, matrix->scalar_count});
    builder_name(&e->builder, id, matrix->name);
    for (uint32_t i = 0; i < matrix->scalar_count; i++) {
        const char *name = arena_format(e->memory, "_m%u%u", i / matrix->columns, i % matrix->columns);
        decorate_member(e, id, i, &(treadle_member){.name = name, .offset_bytes = component_offset(matrix, i)}, 0);
    }
    return id;
}

static uint32_t describe(emitter *e, const treadle_type *layout, unsigned form)
{
    uint32_t *id = emitter_id(e, layout, form);
    if (*id)
        return *id;
    if (layout->shape == TREADLE_SHAPE_STRUCT)
        return *id = describe_struct(e, layout, form);
    if (layout->shape == TREADLE_SHAPE_ARRAY)
        return *id = describe_array(e, describe(e, layout->element, form), layout->element_count, layout->stride_bytes);
    if (layout->shape != TREADLE_SHAPE_MATRIX)
        return *id = describe_row(e, layout->scalar, layout->columns, form);
    if (block_has_matrix_type(layout, form))
        return *id = builder_type(&e->builder, SpvOpTypeMatrix,
                                  WORDS(describe_row(e, layout->scalar, layout->columns, form), layout->rows));
    if (form == BLOCK_FOR_REFLECTION)
        return *id = describe_scalars(e, layout);
    return *id = describe_array(e, describe_row(e, layout->scalar, stored_length(layout), form),
                                layout->scalar_count / stored_length(layout), layout->stride_bytes);
}

uint32_t block_around(emitter *e, uint32_t content, const treadle_type *layout, unsigned form, const char *name)
{
    uint32_t block = builder_distinct_type(&e->builder, SpvOpTypeStruct, WORDS(content));
    builder_name(&e->builder, block, name);
    builder_decorate(&e->builder, block, WORDS(SpvDecorationBlock));
    decorate_member(e, block, 0, &(treadle_member){.name = "data", .type = layout}, form);
    return block;
}

uint32_t block_of_units(emitter *e, const treadle_resource_info *info, const hlsl_type *unit)
{
    uint32_t unit_bytes = scalar_size(unit->machine);
    /* Readers of SPIR-V know a raw buffer by DXC's name for its type. */
    uint32_t block = block_around(e, describe_array(e, emit_type(e, unit), 0, unit_bytes), NULL, 0, info->declaration);
    if (unit_bytes == 2)
        builder_capability(&e->builder, SpvCapabilityStorageBuffer16BitAccess);
    if (!info->writable)
        builder_decorate_member(&e->builder, block, 0, WORDS(SpvDecorationNonWritable));
    return block;
}

static bool holds_16_bits(const treadle_type *layout)
{
    bool does = layout->element ? holds_16_bits(layout->element) : layout->columns && scalar_size(layout->scalar) == 2;
    for (uint32_t i = 0; !does && i < layout->member_count; i++)
        does = holds_16_bits(layout->members[i]->type);
    return does;
}

static uint32_t describe_block(emitter *e, const treadle_resource_info *info, unsigned form)
{
    if (info->kind == TREADLE_RESOURCE_RAW_BUFFER)
        return block_of_units(e, info, e->word);
    const treadle_type *layout = info->element->size_bytes ? info->element : NULL;
    uint32_t word = emit_type(e, e->word), block;
    if (layout && holds_16_bits(layout))
        builder_capability(&e->builder, info->kind == TREADLE_RESOURCE_CONSTANTS
                                            ? SpvCapabilityUniformAndStorageBuffer16BitAccess
                                            : SpvCapabilityStorageBuffer16BitAccess);
    if (info->kind == TREADLE_RESOURCE_CONSTANTS && !layout)
        return block_around(e, word, NULL, form, info->name);
    if (info->kind == TREADLE_RESOURCE_CONSTANTS) {
        block = describe_struct(e, layout, form);
        builder_decorate(&e->builder, block, WORDS(SpvDecorationBlock));
        return block;
    }
    block = block_around(
        e, describe_array(e, layout ? describe(e, layout, form) : word, 0, layout ? info->stride_bytes : 4), layout,
        form, arena_format(e->memory, "%s_block", info->name));
    if (!info->writable)
        builder_decorate_member(&e->builder, block, 0, WORDS(SpvDecorationNonWritable));
    return block;
}

uint32_t block_type(emitter *e, const treadle_resource_info *info, unsigned form)
{
    if (e->unit->target->is_exported && info->kind != TREADLE_RESOURCE_RAW_BUFFER && info->element->size_bytes) {
        treadle_type source = *info->element;
        treadle_type *elements =
            ARENA_MAKE(e->memory, treadle_type, .shape = TREADLE_SHAPE_ARRAY, .size_bytes = info->stride_bytes,
                       .element = info->element, .element_count = 1, .stride_bytes = info->stride_bytes);
        const treadle_member *only = &(treadle_member){.name = "data", .type = elements};
        if (info->kind != TREADLE_RESOURCE_CONSTANTS)
            source = (treadle_type){.members = &only, .member_count = 1};
        source.name = arena_format(e->memory, PROGRAM_LAYOUT_PREFIX "%s", info->name);
        describe_struct(e, &source, BLOCK_FOR_REFLECTION);
    }
    return describe_block(e, info, form);
}
