/* buffers.c: loads, stores and atomics in structured, raw and constant buffers. A value moves a vector or a scalar at a
 * time, since its type in a buffer is not its type elsewhere. A raw buffer is an array of words. */
#include "hlsl/emit/emitter.h"
#include "hlsl/layout.h"

enum { LARGEST_RAW_ACCESS_BYTES = 4096 };

/* One element or address of one buffer. */
typedef struct access {
    binding *bound;
    treadle_resource_kind kind;
    uint32_t start;  /* the id of the element's index, or of the address's word */
    value is_inside; /* for all of a structured element, where bounds are checked */
    value length;    /* where bounds are checked */
    uint32_t *next_resource;
} access;

value buffer_length(emitter *e, uint32_t resource)
{
    return emit_op(e, SpvOpArrayLength, e->word, WORDS(resources_bind(e, resource, BINDING_RESOURCE)->variable, 0));
}

static access begin_access(emitter *e, const place *at, uint32_t resource, bool writes)
{
    access way = {.bound = resources_bind(e, resource, BINDING_RESOURCE)};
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
        way.length = buffer_length(e, resource);
    /* And it sees only the offset in bytes, which must not wrap around into the buffer. */
    if (way.kind == TREADLE_RESOURCE_RAW_BUFFER) {
        if (e->guards.arithmetic && !way.length.id)
            index = value_minimum(e, index, value_word(e, UINT32_MAX - LARGEST_RAW_ACCESS_BYTES));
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
    bool is_constants = way->kind == TREADLE_RESOURCE_CONSTANTS;
    builder_stream words = {0};
    builder_words first = WORDS(way->bound->variable, value_word(e, 0).id, way->start);
    for (uint32_t i = 0; i < (is_constants ? 1 : first.count); i++)
        ARRAY_PUSH(e->memory, words, first.items[i]);
    for (uint32_t i = 0; i < at->path.count; i++)
        ARRAY_PUSH(e->memory, words, at->path.items[i]);
    return emit_id(e, SpvOpAccessChain, emit_pointer_type(e, way->bound->storage, emit_type(e, type)),
                   (builder_words){words.items, words.count});
}

/* Sets `is_inside` where this word has a test of its own. */
static uint32_t word_pointer(emitter *e, const access *way, const place *at, uint32_t word, value *is_inside)
{
    value index = value_with_number(e, TOKEN_PLUS, (value){way->start, .type = e->word}, at->offset_bytes / 4 + word);
    if (at->more_bytes.id)
        index = value_binary(e, TOKEN_PLUS, index, value_with_number(e, TOKEN_SHIFT_RIGHT, at->more_bytes, 2));
    if (way->length.id) {
        *is_inside = value_binary(e, TOKEN_LESS, index, way->length);
        index = value_select(e, *is_inside, index, value_word(e, 0));
    }
    return emit_id(e, SpvOpAccessChain, emit_pointer_type(e, way->bound->storage, emit_type(e, e->word)),
                   WORDS(way->bound->variable, value_word(e, 0).id, index.id));
}

static const hlsl_type *stored_type(emitter *e, const access *way, const hlsl_type *type)
{
    return type_with_scalar(e->types, type, block_scalar(type->machine, way->bound->form));
}

static value reinterpret(emitter *e, value from, const hlsl_type *type)
{
    bool has_bool = from.type->scalar == SCALAR_BOOL || type->scalar == SCALAR_BOOL;
    return (has_bool ? value_as : value_bitcast)(e, from, type->scalar);
}

static value load_if(emitter *e, value is_inside, const hlsl_type *type, uint32_t pointer)
{
    value content = emit_op(e, SpvOpLoad, type, WORDS(pointer));
    return is_inside.id ? value_select(e, is_inside, content, value_zero(e, type)) : content;
}

static value load_raw(emitter *e, const access *way, const place *at)
{
    value words[2] = {{0}};
    uint32_t count = scalar_size(at->type->machine) / 4;
    for (uint32_t i = 0; i < count; i++) {
        value is_inside = {0};
        uint32_t pointer = word_pointer(e, way, at, i, &is_inside);
        words[i] = load_if(e, is_inside, e->word, pointer);
    }
    if (count == 1)
        return reinterpret(e, words[0], at->type);
    return emit_math(e, GLSLstd450PackDouble2x32, at->type,
                     WORDS(value_compose(e, type_vector(e->types, SCALAR_UINT, 2), words).id));
}

static void store_raw(emitter *e, const access *way, const place *at, value content)
{
    uint32_t count = scalar_size(at->type->machine) / 4;
    value words =
        count == 1 ? reinterpret(e, content, e->word)
                   : emit_math(e, GLSLstd450UnpackDouble2x32, type_vector(e->types, SCALAR_UINT, 2), WORDS(content.id));
    for (uint32_t i = 0; i < count; i++) {
        value is_inside = {0};
        uint32_t pointer = word_pointer(e, way, at, i, &is_inside);
        conditional region = emit_only_if(e, is_inside, &hlsl_void_type);
        emit_void(e, SpvOpStore, WORDS(pointer, value_part(e, words, i).id));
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
    value content = load_if(e, way->is_inside, stored, typed_pointer(e, way, at, stored));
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
    bool column_is_first = by_columns && !block_has_matrix_type(layout, way->bound->form);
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
        offsets[i] = hlsl_component_offset(at->layout, at->picked_count ? at->picked[i] : i);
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
    choice each = {at->base, .type = at->type};
    while (choice_next(e, &each)) {
        access way = begin_access(e, at, each.resource, false);
        way.next_resource = next_resource;
        each.result = load(e, &way, *at);
    }
    return each.result;
}

void buffer_store(emitter *e, const place *at, value content)
{
    choice each = {at->base, .type = &hlsl_void_type};
    while (choice_next(e, &each)) {
        access way = begin_access(e, at, each.resource, true);
        conditional region = emit_only_if(e, way.is_inside, &hlsl_void_type);
        store(e, &way, *at, content);
        emit_end_if(e, &region, content);
    }
}

value buffer_atomic(emitter *e, const place *at, SpvOp opcode, value operand, value comparand)
{
    choice each = {at->base, .type = operand.type};
    while (choice_next(e, &each)) {
        access way = begin_access(e, at, each.resource, true);
        bool is_raw = way.kind == TREADLE_RESOURCE_RAW_BUFFER;
        if (!is_raw && type_is_real(operand.type))
            resources_hold(e, NULL, way.bound->info.resource, at->base.resources);
        const hlsl_type *stored = is_raw ? e->word : stored_type(e, &way, operand.type);
        place scalar = scalar_at(e, &way, *at, 0);
        uint32_t pointer =
            is_raw ? word_pointer(e, &way, &scalar, 0, &way.is_inside) : typed_pointer(e, &way, &scalar, stored);
        value bits = reinterpret(e, operand, stored),
              expected = comparand.id ? reinterpret(e, comparand, stored) : comparand;
        conditional region = emit_only_if(e, way.is_inside, bits.type);
        value old = place_atomic_at(e, pointer, SpvScopeDevice, opcode, bits, expected);
        each.result = reinterpret(e, emit_end_if(e, &region, old), operand.type);
    }
    return each.result;
}

value buffer_count(emitter *e, value resource, int step)
{
    choice each = {resource, .type = e->word};
    while (choice_next(e, &each)) {
        binding *counter = resources_bind(e, each.resource, BINDING_COUNTER);
        counter->info.is_written = true;
        uint32_t pointer =
            emit_id(e, SpvOpAccessChain, emit_pointer_type(e, SpvStorageClassStorageBuffer, emit_type(e, e->word)),
                    WORDS(counter->variable, value_word(e, 0).id));
        each.result = place_atomic_at(e, pointer, SpvScopeDevice, step > 0 ? SpvOpAtomicIAdd : SpvOpAtomicISub,
                                      value_word(e, 1), (value){0});
    }
    return step > 0 ? each.result : value_with_number(e, TOKEN_MINUS, each.result, 1);
}
