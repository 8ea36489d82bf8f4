/* layout.c: Direct3D's two packings. In a constant buffer, a struct, each element of an array and each stored vector
 * of a matrix start a row, nothing else may straddle one, and what follows may use the rest of the last row.
 * Push constants follow std430, except that a vector is aligned as its scalars are unless it would straddle a row. */
#include "hlsl/layout.h"

#include <stdlib.h>

enum { ROW_BYTES = 16 };

/* A layout, with what its neighbours need to know. */
typedef struct placed_type {
    treadle_type type;
    uint32_t alignment;
} placed_type;

static const placed_type *place(hlsl_unit *unit, const hlsl_type *type, hlsl_packing packing);

static uint32_t next_offset(uint32_t end, const placed_type *next, hlsl_packing packing)
{
    bool is_relaxed = packing == PACKING_PUSHED && next->type.shape == TREADLE_SHAPE_VECTOR;
    uint32_t offset = ROUND_UP(end, is_relaxed ? scalar_size(next->type.scalar) : next->alignment);
    bool straddles = offset % ROW_BYTES + next->type.size_bytes > ROW_BYTES;
    return (packing == PACKING_CONSTANT || is_relaxed) && straddles ? ROUND_UP(offset, ROW_BYTES) : offset;
}

static uint32_t member_offset(hlsl_unit *unit, const hlsl_member *member, uint32_t end, const placed_type *type,
                              hlsl_packing packing)
{
    uint32_t given = member->offset_plus_one - 1;
    if (!member->offset_plus_one)
        return next_offset(end, type, packing);
    if (given < end || given % scalar_size(type_first_leaf(member->type)->machine))
        hlsl_error(unit->messages, KIND_TYPE, member->name, "'%s' cannot start at byte %u, which is %s",
                   member->name->text, given, given < end ? "before the end of the member before it" : "not aligned");
    return given;
}

static void place_numbers(placed_type *out, const hlsl_type *type, hlsl_packing packing)
{
    treadle_type *layout = &out->type;
    layout->shape = type->kind == TYPE_SCALAR   ? TREADLE_SHAPE_SCALAR
                    : type->kind == TYPE_VECTOR ? TREADLE_SHAPE_VECTOR
                                                : TREADLE_SHAPE_MATRIX;
    layout->scalar = type->machine;
    layout->rows = type->rows;
    layout->columns = type->columns;
    out->alignment = scalar_size(type->machine);
    layout->size_bytes = type->scalar_count * out->alignment;
    layout->row_major = type->stored & STORED_ROW_MAJOR;
    uint32_t length = type->kind == TYPE_MATRIX && !layout->row_major ? type->rows : type->columns;
    if (packing == PACKING_PUSHED)
        out->alignment *= length + (length == 3);
    if (type->kind != TYPE_MATRIX)
        return;
    uint32_t vector_count = layout->row_major ? type->rows : type->columns;
    uint32_t vector_bytes = layout->size_bytes / vector_count;
    layout->stride_bytes = ROUND_UP(vector_bytes, packing == PACKING_CONSTANT ? ROW_BYTES : out->alignment);
    layout->size_bytes =
        (vector_count - 1) * layout->stride_bytes + (packing == PACKING_PUSHED ? layout->stride_bytes : vector_bytes);
    /* DXC leaves a word for each number of the last vector. */
    if (packing == PACKING_CONSTANT && type_bits(type) == 16)
        layout->size_bytes += vector_bytes;
}

static void place_array(hlsl_unit *unit, placed_type *out, const hlsl_type *type, hlsl_packing packing)
{
    const placed_type *element = place(unit, type->element, packing);
    treadle_type *layout = &out->type;
    out->alignment = packing == PACKING_CONSTANT ? ROW_BYTES : element->alignment;
    layout->shape = TREADLE_SHAPE_ARRAY;
    layout->element = &element->type;
    layout->element_count = type->length;
    layout->scalar_count = type->length * element->type.scalar_count;
    layout->stride_bytes = ROUND_UP(element->type.size_bytes, out->alignment);
    layout->size_bytes = type->length ? (type->length - 1) * layout->stride_bytes + element->type.size_bytes : 0;
    if (packing == PACKING_PUSHED)
        layout->size_bytes = type->length * layout->stride_bytes;
}

static treadle_member **begin_struct(arena *memory, placed_type *out, uint32_t member_count, hlsl_packing packing)
{
    treadle_member **members = ARENA_ARRAY(memory, treadle_member *, member_count);
    for (uint32_t i = 0; i < member_count; i++)
        members[i] = ARENA_NEW(memory, treadle_member);
    out->type.shape = TREADLE_SHAPE_STRUCT;
    out->type.members = (const treadle_member *const *)members;
    out->type.member_count = member_count;
    out->type.scalar_count = 0;
    out->alignment = packing == PACKING_CONSTANT ? ROW_BYTES : 1;
    return members;
}

static void add_member(placed_type *out, treadle_member *member, const hlsl_token *name, const placed_type *type,
                       uint32_t offset_bytes)
{
    *member = (treadle_member){name->text, &type->type, offset_bytes, .location = hlsl_token_location(name)};
    /* A sum that is past every limit need not be exact, only past them. */
    out->type.size_bytes = MIN(MAX(out->type.size_bytes, offset_bytes + type->type.size_bytes), 1U << 30);
    out->type.scalar_count += type->type.scalar_count;
    out->alignment = MAX(out->alignment, type->alignment);
}

static void end_struct(placed_type *out, hlsl_packing packing)
{
    if (packing != PACKING_CONSTANT)
        out->type.size_bytes = ROUND_UP(out->type.size_bytes, out->alignment);
}

static const placed_type *place(hlsl_unit *unit, const hlsl_type *type, hlsl_packing packing)
{
    arena *memory = &unit->target->memory;
    const uintptr_t key[] = {(uintptr_t)type, packing};
    placed_type *out = map_get(&unit->layouts, key, sizeof key);
    if (out)
        return out;
    out = ARENA_NEW(memory, placed_type);
    out->type = (treadle_type){.name = type->name, .scalar_count = type->scalar_count};
    if (type_is_numeric(type)) {
        place_numbers(out, type, packing);
    } else if (type->kind == TYPE_ARRAY) {
        place_array(unit, out, type, packing);
    } else {
        /* A resource inside a struct takes no room, and unlike a struct with no members it starts no row. */
        treadle_member **members = begin_struct(memory, out, type->members.count, packing);
        for (uint32_t i = 0; i < type->members.count; i++) {
            const placed_type *member = place(unit, type->members.items[i].type, packing);
            add_member(out, members[i], type->members.items[i].name, member,
                       member_offset(unit, &type->members.items[i], out->type.size_bytes, member, packing));
        }
        end_struct(out, packing);
        out->alignment = type->pointee ? sizeof(uint64_t) : type->kind == TYPE_RESOURCE ? 1 : out->alignment;
    }
    map_put(memory, &unit->layouts, key, sizeof key, out);
    return out;
}

const treadle_type *hlsl_layout(hlsl_unit *unit, const hlsl_type *type, hlsl_packing packing)
{
    return &place(unit, type, packing)->type;
}

static int compare_offsets(const void *first, const void *second)
{
    const treadle_member *a = *(treadle_member *const *)first, *b = *(treadle_member *const *)second;
    return a->offset_bytes != b->offset_bytes ? (a->offset_bytes < b->offset_bytes ? -1 : 1) : strcmp(a->name, b->name);
}

void hlsl_refuse_overlaps(hlsl_unit *unit, const hlsl_variables *variables, const treadle_type *layout)
{
    const treadle_member *const *members = layout->members;
    size_t count = variables->count;
    treadle_member **sorted =
        (treadle_member **)arena_copy(&unit->target->memory, (const void *)members, count * sizeof *members);
    qsort((void *)sorted, count, sizeof *sorted, compare_offsets);
    for (size_t i = 1; i < count; i++) {
        const treadle_member *before = sorted[i - 1], *after = sorted[i];
        if (before->offset_bytes + before->type->size_bytes <= after->offset_bytes || !after->type->size_bytes)
            continue;
        size_t index = 0;
        while (members[index] != after)
            index++;
        hlsl_error(unit->messages, KIND_TYPE, variables->items[index]->name,
                   "'%s' is placed at byte %u, which is inside '%s' (bytes %u to %u)", after->name, after->offset_bytes,
                   before->name, before->offset_bytes, before->offset_bytes + before->type->size_bytes - 1);
        return;
    }
}

const treadle_type *hlsl_layout_variables(hlsl_unit *unit, const char *name, const hlsl_variables *variables,
                                          hlsl_packing packing)
{
    arena *memory = &unit->target->memory;
    placed_type *out = ARENA_NEW(memory, placed_type);
    out->type.name = name;
    treadle_member **members = begin_struct(memory, out, variables->count, packing);
    /* Those with no offset of their own follow all those that have one. */
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 0; i < variables->count; i++) {
            const hlsl_variable *variable = variables->items[i];
            bool is_given = packing == PACKING_CONSTANT && variable->given.offset_bytes >= 0;
            if (is_given != (round == 0))
                continue;
            const placed_type *type =
                place(unit, variable->type, variable->is_push_constant ? PACKING_PUSHED : packing);
            uint32_t wanted = is_given ? (uint32_t)variable->given.offset_bytes : out->type.size_bytes;
            uint32_t offset = type->type.size_bytes || !unit->needs_dxc ? next_offset(wanted, type, packing) : wanted;
            if (is_given && offset != wanted)
                hlsl_error(unit->messages, KIND_TYPE, variable->name,
                           "a %s cannot start at byte %u of a constant buffer; the next place for it is byte %u",
                           variable->type->name, wanted, offset);
            add_member(out, members[i], variable->name, type, offset);
            members[i]->name = variable->full_name;
            members[i]->is_input = variable->is_input;
            members[i]->is_output = variable->is_output;
            members[i]->has_initializer = variable->initializer != NULL;
        }
    }
    end_struct(out, packing);
    return &out->type;
}
