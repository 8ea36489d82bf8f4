/* buffers.c: loads, stores and atomics in structured, raw and constant buffers. A value moves a vector or a scalar at a
 * time, since its type in a buffer is not its type elsewhere. A raw buffer is an array of words, with a
 * view of its own for 16-bit numbers and for 64-bit atomics. What lies at a device address is packed as in one. */
#include "hlsl/emit/emitter.h"

enum { LARGEST_RAW_ACCESS_BYTES = 4096 };

/* One element or address of one buffer. */
typedef struct access {
    const choice *chosen;
    binding *bound; /* NULL at a device address */
    treadle_resource_kind kind;
    uint32_t block;  /* the id of a pointer to it */
    uint32_t start;  /* the id of the element's index, or of the address's word */
    value address;   /* in bytes */
    value is_inside; /* for all of a structured element, where bounds are checked */
    value length;    /* where bounds are checked */
    uint32_t *next_resource;
} access;

value buffer_length(emitter *e, const choice *each)
{
    uint32_t block = choice_pointer(e, each, resources_bind(e, each->resource, BINDING_RESOURCE));
    return emit_op(e, SpvOpArrayLength, e->word, WORDS(block, 0));
}

static access begin_access(emitter *e, const place *at, const choice *each, bool writes)
{
    access way = {each, .bound = resources_bind(e, each->resource, BINDING_RESOURCE)};
    way.block = choice_pointer(e, each, way.bound);
    const treadle_resource_info *info = way.bound->info.resource;
    value index = {at->index, .type = e->word};
    way.kind = info->kind;
    way.bound->info.is_written |= writes;
    if (way.kind == TREADLE_RESOURCE_CONSTANTS) {
        for (uint32_t i = at->member ? at->member - 1 : 0; i < (at->member ? at->member : info->element->member_count);
             i++)
            way.bound->member_is_used[i] = true;
        return way;
    }
    /* A robust driver may still hand a load the value of a store that it dropped. */
    if (e->guards.buffer_bounds || (e->guards.arithmetic && info->writable && !writes))
        way.length = buffer_length(e, each);
    /* And it sees only the offset in bytes, which must not wrap around into the buffer. */
    if (way.kind == TREADLE_RESOURCE_RAW_BUFFER) {
        if (e->guards.arithmetic && !way.length.id)
            index = value_minimum(e, index, value_word(e, UINT32_MAX - LARGEST_RAW_ACCESS_BYTES));
        way.address = index;
        index = value_with_number(e, TOKEN_SHIFT_RIGHT, index, 2);
    } else if (way.length.id) {
        way.is_inside = value_binary(e, TOKEN_LESS, index, way.length);
        index = writes ? index : value_select(e, way.is_inside, index, value_word(e, 0));
    } else if (e->guards.arithmetic) {
        index = value_minimum(e, index, value_word(e, UINT32_MAX / info->stride_bytes - 1));
    }
    way.start = index.id;
    return way;
}

/* `type` is what the place holds in the buffer. */
static uint32_t typed_pointer(emitter *e, const access *way, const place *at, const hlsl_type *type)
{
    builder_words first = WORDS(way->block, value_word(e, 0).id, way->start);
    first.count = way->kind == TREADLE_RESOURCE_CONSTANTS ? 1 : first.count;
    return emit_chain(e, way->bound->storage, type, builder_join(e->memory, first, at->path));
}

static const hlsl_type *unit_type(emitter *e, uint32_t unit_bytes)
{
    return type_scalar(e->types, hlsl_integer_scalar(unit_bytes, false));
}

static uint32_t device_pointer(emitter *e, const access *way, const place *at, const hlsl_type *unit, uint32_t skipped)
{
    uint32_t offset_bytes = at->offset_bytes + skipped * type_bits(unit) / 8;
    value address = value_with_number(e, TOKEN_PLUS, way->address, offset_bytes);
    if (at->more_bytes.id)
        address = value_binary(e, TOKEN_PLUS, address, value_as(e, at->more_bytes, SCALAR_UINT64));
    e->uses_addresses = true;
    builder_extension(&e->builder, "SPV_KHR_physical_storage_buffer");
    builder_capability(&e->builder, SpvCapabilityPhysicalStorageBufferAddresses);
    if (type_bits(unit) == 16)
        builder_capability(&e->builder, SpvCapabilityStorageBuffer16BitAccess);
    return emit_id(e, SpvOpConvertUToPtr,
                   emit_pointer_type(e, SpvStorageClassPhysicalStorageBuffer, emit_type(e, unit)), WORDS(address.id));
}

/* To a unit of a raw buffer, `skipped` after the place's first. Sets `is_inside` where it has a test of its own. */
static uint32_t unit_pointer(emitter *e, const access *way, const place *at, const hlsl_type *unit, uint32_t skipped,
                             value *is_inside)
{
    if (!way->bound)
        return device_pointer(e, way, at, unit, skipped);
    uint32_t size_bytes = scalar_size(unit->machine), shift = size_bytes == 2 ? 1 : size_bytes == 4 ? 2 : 3;
    value index = {way->start, .type = e->word}, length = way->length;
    if (size_bytes != 4) {
        index = value_with_number(e, TOKEN_SHIFT_RIGHT, way->address, shift);
        if (length.id)
            length = value_with_number(e, size_bytes == 2 ? TOKEN_SHIFT_LEFT : TOKEN_SHIFT_RIGHT, length, 1);
    }
    index = value_with_number(e, TOKEN_PLUS, index, (at->offset_bytes >> shift) + skipped);
    if (at->more_bytes.id)
        index = value_binary(e, TOKEN_PLUS, index, value_with_number(e, TOKEN_SHIFT_RIGHT, at->more_bytes, shift));
    if (length.id) {
        *is_inside = value_binary(e, TOKEN_LESS, index, length);
        index = value_select(e, *is_inside, index, value_word(e, 0));
    }
    uint32_t block = unit == e->word ? way->block : choice_view(e, way->chosen, way->bound, unit);
    return emit_chain(e, way->bound->storage, unit, WORDS(block, value_word(e, 0).id, index.id));
}

static unsigned form_of(const access *way)
{
    return way->bound ? way->bound->form : 0;
}

static const hlsl_type *stored_type(emitter *e, const access *way, const hlsl_type *type)
{
    return type_with_scalar(e->types, type, block_scalar(type->machine, form_of(way)));
}

static value reinterpret(emitter *e, value from, const hlsl_type *type)
{
    bool has_bool = from.type->scalar == SCALAR_BOOL || type->scalar == SCALAR_BOOL;
    return (has_bool ? value_as : value_bitcast)(e, from, type->scalar);
}

static value zero_unless(emitter *e, value is_inside, value content)
{
    return is_inside.id ? value_select(e, is_inside, content, value_zero(e, content.type)) : content;
}

/* A 64-bit number need be aligned only as a word is. */
static value load_raw(emitter *e, const access *way, const place *at)
{
    uint32_t size_bytes = scalar_size(at->type->machine), unit_bytes = MIN(size_bytes, 4);
    const hlsl_type *unit = unit_type(e, unit_bytes);
    value units[2] = {{0}};
    for (uint32_t i = 0; i < size_bytes / unit_bytes; i++) {
        value is_inside = {0};
        const uint32_t words[] = {unit_pointer(e, way, at, unit, i, &is_inside), SpvMemoryAccessAlignedMask,
                                  unit_bytes};
        units[i] = zero_unless(e, is_inside, emit_op(e, SpvOpLoad, unit, (builder_words){words, way->bound ? 1 : 3}));
    }
    return size_bytes == 8 ? value_from_words(e, units[0], units[1], at->type->scalar)
                           : reinterpret(e, units[0], at->type);
}

static void store_raw(emitter *e, const access *way, const place *at, value content)
{
    uint32_t size_bytes = scalar_size(at->type->machine), unit_bytes = MIN(size_bytes, 4);
    /* On the CPU device a store keeps its type, for a trace to show. */
    bool keeps_type = !e->guards.portable && size_bytes < 8 && at->type->scalar != SCALAR_BOOL;
    const hlsl_type *unit =
        keeps_type ? type_scalar(e->types, hlsl_scalar_for(at->type->machine)) : unit_type(e, unit_bytes);
    value units = size_bytes == 8 ? value_to_words(e, content) : reinterpret(e, content, unit);
    for (uint32_t i = 0; i < size_bytes / unit_bytes; i++) {
        value is_inside = {0};
        uint32_t pointer = unit_pointer(e, way, at, unit, i, &is_inside);
        conditional region = emit_only_if(e, is_inside, &hlsl_void_type);
        const uint32_t words[] = {pointer, value_part(e, units, i).id, SpvMemoryAccessAlignedMask, unit_bytes};
        emit_void(e, SpvOpStore, (builder_words){words, way->bound ? 2 : 4});
        emit_end_if(e, &region, content);
    }
}

/* A scalar or a whole vector. An index may run over an array of constants into its neighbours, but no further. */
static value load_leaf(emitter *e, const access *way, const place *at)
{
    if (way->kind == TREADLE_RESOURCE_RAW_BUFFER)
        return load_raw(e, way, at);
    const hlsl_type *stored = stored_type(e, way, at->type);
    value is_in_block = {0};
    if (at->more_bytes.id)
        is_in_block = value_with_number(e, TOKEN_LESS, at->more_bytes,
                                        way->bound->info.resource->stride_bytes - at->offset_bytes);
    conditional region = emit_only_if(e, is_in_block, stored);
    value content =
        zero_unless(e, way->is_inside, emit_op(e, SpvOpLoad, stored, WORDS(typed_pointer(e, way, at, stored))));
    return reinterpret(e, emit_end_if(e, &region, content), at->type);
}

static void store_leaf(emitter *e, const access *way, const place *at, value content)
{
    if (way->kind == TREADLE_RESOURCE_RAW_BUFFER) {
        store_raw(e, way, at, content);
        return;
    }
    content = reinterpret(e, content, stored_type(e, way, at->type));
    emit_void(e, SpvOpStore, WORDS(typed_pointer(e, way, at, content.type), content.id));
}

static bool is_whole_vector(const access *way, const place *at)
{
    return at->type->kind == TYPE_VECTOR && !at->picked_count && way->kind != TREADLE_RESOURCE_RAW_BUFFER &&
           !(way->bound->form & BLOCK_VECTORS_AS_ARRAYS);
}

/* Narrows a place of numbers to one of its scalars. */
static place scalar_at(emitter *e, const access *way, place at, uint32_t index)
{
    const treadle_type *layout = at.layout;
    uint32_t component = at.picked_count ? at.picked[index] : index, size_bytes = scalar_size(layout->scalar);
    value row = at.row ? (value){at.row, .type = e->word} : value_word(e, component / layout->columns);
    value column = at.column ? (value){at.column, .type = e->word} : value_word(e, component % layout->columns);
    bool is_matrix = layout->shape == TREADLE_SHAPE_MATRIX, by_columns = is_matrix && !layout->row_major;
    bool column_is_first = by_columns && !block_has_matrix_type(layout, form_of(way));
    if (column_is_first)
        place_step(e, &at, column, layout->stride_bytes);
    if (is_matrix && (!column_is_first || layout->rows > 1))
        place_step(e, &at, row, by_columns ? size_bytes : layout->stride_bytes);
    if (!column_is_first && layout->columns > 1)
        place_step(e, &at, column, by_columns ? layout->stride_bytes : size_bytes);
    at.type = type_scalar(e->types, at.type->scalar);
    return at;
}

/* Which of the place's scalars comes at this rank in the order of their addresses. */
static uint8_t scalar_of_rank(const place *at, uint32_t rank)
{
    uint32_t offsets[16], count = at->type->scalar_count;
    for (uint32_t i = 0; i < count; i++)
        offsets[i] = component_offset(at->layout, at->picked_count ? at->picked[i] : i);
    for (uint8_t i = 0;; i++) {
        uint32_t before = 0;
        for (uint32_t j = 0; j < count; j++)
            before += offsets[j] < offsets[i] || (offsets[j] == offsets[i] && j < i);
        if (before == rank)
            return i;
    }
}

static place part_at(emitter *e, place at, uint32_t index)
{
    if (at.type->kind == TYPE_STRUCT)
        place_member(e, &at, index, type_part(e->types, at.type, index));
    else
        place_index(e, &at, value_word(e, index));
    return at;
}

static value load(emitter *e, const access *way, place at)
{
    const hlsl_type *type = at.type;
    if (emitter_has_failed(e))
        return value_zero(e, type);
    if (type->kind == TYPE_RESOURCE)
        return resources_value(e, type, (*way->next_resource)++);
    if (is_whole_vector(way, &at))
        return load_leaf(e, way, &at);
    value *parts = ARENA_ARRAY(e->memory, value, type_is_numeric(type) ? type->scalar_count : type_length(type));
    if (type_is_numeric(type)) {
        for (uint32_t rank = 0; rank < type->scalar_count; rank++) {
            uint8_t index = scalar_of_rank(&at, rank);
            place scalar = scalar_at(e, way, at, index);
            parts[index] = load_leaf(e, way, &scalar);
        }
        return value_construct(e, type, parts, type->scalar_count);
    }
    for (uint32_t i = 0; i < type_length(type); i++)
        parts[i] = load(e, way, part_at(e, at, i));
    return value_compose(e, type, parts);
}

static void store(emitter *e, const access *way, place at, value content)
{
    if (is_whole_vector(way, &at)) {
        store_leaf(e, way, &at, content);
    } else if (type_is_numeric(at.type)) {
        for (uint32_t rank = 0; rank < at.type->scalar_count; rank++) {
            uint8_t index = scalar_of_rank(&at, rank);
            place scalar = scalar_at(e, way, at, index);
            store_leaf(e, way, &scalar, value_swizzle(e, content, &index, 1));
        }
    } else {
        for (uint32_t i = 0; i < type_length(at.type) && !emitter_has_failed(e); i++)
            store(e, way, part_at(e, at, i), value_part(e, content, i));
    }
}

value buffer_load(emitter *e, const place *at, uint32_t *next_resource)
{
    if (at->is_device_address)
        return load(e, &(access){.kind = TREADLE_RESOURCE_RAW_BUFFER, .address = at->base}, *at);
    choice each = {at->base, .type = at->type};
    while (choice_next(e, &each)) {
        access way = begin_access(e, at, &each, false);
        way.next_resource = next_resource;
        each.result = load(e, &way, *at);
    }
    return each.result;
}

void buffer_store(emitter *e, const place *at, value content)
{
    if (at->is_device_address) {
        store(e, &(access){.kind = TREADLE_RESOURCE_RAW_BUFFER, .address = at->base}, *at, content);
        return;
    }
    choice each = {at->base, .type = &hlsl_void_type};
    while (choice_next(e, &each)) {
        access way = begin_access(e, at, &each, true);
        conditional region = emit_only_if(e, way.is_inside, &hlsl_void_type);
        store(e, &way, *at, content);
        emit_end_if(e, &region, content);
    }
}

static value update(emitter *e, access *way, const place *at, SpvOp opcode, value operand, value comparand)
{
    bool is_raw = way->kind == TREADLE_RESOURCE_RAW_BUFFER;
    if (!is_raw && type_is_real(operand.type))
        resources_hold(e, NULL, way->bound->info.resource, at->base.resources);
    const hlsl_type *stored =
        is_raw ? unit_type(e, scalar_size(operand.type->machine)) : stored_type(e, way, operand.type);
    place scalar = scalar_at(e, way, *at, 0);
    uint32_t pointer =
        is_raw ? unit_pointer(e, way, &scalar, stored, 0, &way->is_inside) : typed_pointer(e, way, &scalar, stored);
    value bits = reinterpret(e, operand, stored),
          expected = comparand.id ? reinterpret(e, comparand, stored) : comparand;
    conditional region = emit_only_if(e, way->is_inside, bits.type);
    value old = place_atomic_at(e, pointer, SpvScopeDevice, opcode, bits, expected);
    return reinterpret(e, emit_end_if(e, &region, old), operand.type);
}

value buffer_atomic(emitter *e, const place *at, SpvOp opcode, value operand, value comparand)
{
    if (at->is_device_address)
        return update(e, &(access){.kind = TREADLE_RESOURCE_RAW_BUFFER, .address = at->base}, at, opcode, operand,
                      comparand);
    choice each = {at->base, .type = operand.type};
    while (choice_next(e, &each)) {
        access way = begin_access(e, at, &each, true);
        each.result = update(e, &way, at, opcode, operand, comparand);
    }
    return each.result;
}

value buffer_count(emitter *e, value resource, int step)
{
    choice each = {resource, .type = e->word};
    while (choice_next(e, &each)) {
        binding *counter = resources_bind(e, each.resource, BINDING_COUNTER);
        counter->info.is_written = true;
        uint32_t block = choice_pointer(e, &each, counter);
        uint32_t pointer = emit_chain(e, SpvStorageClassStorageBuffer, e->word, WORDS(block, value_word(e, 0).id));
        each.result = place_atomic_at(e, pointer, SpvScopeDevice, step > 0 ? SpvOpAtomicIAdd : SpvOpAtomicISub,
                                      value_word(e, 1), (value){0});
    }
    return step > 0 ? each.result : value_with_number(e, TOKEN_MINUS, each.result, 1);
}
