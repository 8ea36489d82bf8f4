/* buffers.c: structured, raw and constant buffers, a word at a time. The CPU device reads the element and the offset
 * back out of `element * stride + offset` and `(address >> 2) + word`, so those two forms must be kept. */
#include "hlsl/emit/emitter.h"
#include "hlsl/layout.h"

/* One place in one buffer. */
typedef struct access {
    const place *at;
    binding *bound;
    treadle_resource_kind kind;
    uint32_t start;  /* the id of the first word of the element or address */
    value is_inside; /* for all of a structured element, under guards */
    value length;    /* in words, under guards */
    uint32_t *next_resource;
} access;

value buffer_length_words(emitter *e, uint32_t resource)
{
    return emit_op(e, SpvOpArrayLength, e->word, WORDS(resources_bind(e, resource, BINDING_RESOURCE)->variable, 0));
}

static access begin_access(emitter *e, const place *at, uint32_t resource, bool writes)
{
    access way = {.at = at, .bound = resources_bind(e, resource, BINDING_RESOURCE)};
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
    if (e->guards.buffer_bounds)
        way.length = buffer_length_words(e, resource);
    if (way.kind == TREADLE_RESOURCE_RAW_BUFFER) {
        way.start = value_with_number(e, TOKEN_SHIFT_RIGHT, index, 2).id;
        return way;
    }
    uint32_t stride_words = info->stride_bytes / 4;
    if (e->guards.buffer_bounds) {
        way.is_inside = value_binary(e, TOKEN_LESS, index, value_with_number(e, TOKEN_SLASH, way.length, stride_words));
        index = writes ? index : value_select(e, way.is_inside, index, value_word(e, 0));
    } else if (e->guards.arithmetic && stride_words > 1) {
        /* A robust driver sees only the product, which must not wrap around into the buffer. */
        index = value_minimum(e, index, value_word(e, (1U << 30) / stride_words));
    }
    way.start = value_with_number(e, TOKEN_STAR, index, stride_words).id;
    return way;
}

static value add_number(emitter *e, uint32_t id, uint32_t number)
{
    return id ? value_with_number(e, TOKEN_PLUS, (value){id, .type = e->word}, number) : value_word(e, number);
}

static uint32_t constant_pointer(emitter *e, const access *way, uint32_t word, value *is_inside)
{
    const place *at = way->at;
    value row = add_number(e, at->index, at->dynamic ? 0 : word / 4), component = value_word(e, word % 4);
    if (at->dynamic) {
        value offset = add_number(e, at->dynamic, word);
        row = value_binary(e, TOKEN_PLUS, row, value_with_number(e, TOKEN_SHIFT_RIGHT, offset, 2));
        component = value_with_number(e, TOKEN_AMPERSAND, offset, 3);
    }
    /* Robust drivers round a uniform buffer's size up, so this is needed there too. */
    if (!row.numbers && e->guards.arithmetic) {
        uint32_t row_count = way->bound->info.resource->stride_bytes / 16;
        *is_inside = value_with_number(e, TOKEN_LESS, row, row_count);
        row = value_minimum(e, row, value_word(e, row_count - 1));
    }
    return emit_id(e, SpvOpAccessChain, emit_pointer_type(e, SpvStorageClassUniform, emit_type(e, e->word)),
                   WORDS(way->bound->variable, value_word(e, 0).id, row.id, component.id));
}

/* Sets `is_inside` where this word has a test of its own. */
static uint32_t word_pointer(emitter *e, const access *way, uint32_t word, value *is_inside)
{
    if (way->kind == TREADLE_RESOURCE_CONSTANTS)
        return constant_pointer(e, way, word, is_inside);
    value index = emit_op(e, SpvOpIAdd, e->word, WORDS(way->start, add_number(e, way->at->dynamic, word).id));
    if (way->kind == TREADLE_RESOURCE_RAW_BUFFER && e->guards.buffer_bounds) {
        *is_inside = value_binary(e, TOKEN_LESS, index, way->length);
        index = value_select(e, *is_inside, index, value_word(e, 0));
    }
    return emit_id(e, SpvOpAccessChain, emit_pointer_type(e, SpvStorageClassStorageBuffer, emit_type(e, e->word)),
                   WORDS(way->bound->variable, value_word(e, 0).id, index.id));
}

static value load_word(emitter *e, const access *way, uint32_t word)
{
    value is_inside = way->is_inside;
    value content = emit_op(e, SpvOpLoad, e->word, WORDS(word_pointer(e, way, word, &is_inside)));
    return is_inside.id ? value_select(e, is_inside, content, value_word(e, 0)) : content;
}

static void store_word(emitter *e, const access *way, uint32_t word, value content)
{
    value is_inside = {0};
    uint32_t pointer = word_pointer(e, way, word, &is_inside);
    conditional region = emit_only_if(e, is_inside, &hlsl_void_type);
    emit_void(e, SpvOpStore, WORDS(pointer, content.id));
    emit_end_if(e, &region, content);
}

static value load_scalar(emitter *e, const access *way, hlsl_scalar scalar, uint32_t word)
{
    value words[2] = {load_word(e, way, word)};
    if (scalar != SCALAR_DOUBLE)
        return (scalar == SCALAR_BOOL ? value_as : value_bitcast)(e, words[0], scalar);
    words[1] = load_word(e, way, word + 1);
    return emit_math(e, GLSLstd450PackDouble2x32, type_scalar(e->types, scalar),
                     WORDS(value_compose(e, type_vector(e->types, SCALAR_UINT, 2), words).id));
}

static void store_scalar(emitter *e, const access *way, uint32_t word, value content)
{
    if (content.type->scalar != SCALAR_DOUBLE) {
        store_word(e, way, word,
                   (content.type->scalar == SCALAR_BOOL ? value_as : value_bitcast)(e, content, SCALAR_UINT));
        return;
    }
    value words = emit_math(e, GLSLstd450UnpackDouble2x32, type_vector(e->types, SCALAR_UINT, 2), WORDS(content.id));
    for (uint32_t i = 0; i < 2; i++)
        store_word(e, way, word + i, value_part(e, words, i));
}

static const treadle_type *part_layout(const treadle_type *layout, uint32_t index, uint32_t *word)
{
    *word += layout->element ? index * (layout->stride_bytes / 4) : layout->members[index]->offset_bytes / 4;
    return layout->element ? layout->element : layout->members[index]->type;
}

/* The place's scalars in the order of their addresses. */
typedef struct scalar_order {
    uint32_t words[16];
    uint8_t indices[16];
} scalar_order;

static scalar_order order_scalars(const place *at, const treadle_type *layout, uint32_t count, uint32_t word)
{
    scalar_order order = {{0}, {0}};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t address = word + hlsl_component_offset(layout, at->picked_count ? at->picked[i] : i) / 4, slot = i;
        for (; slot > 0 && order.words[slot - 1] > address; slot--) {
            order.words[slot] = order.words[slot - 1];
            order.indices[slot] = order.indices[slot - 1];
        }
        order.words[slot] = address;
        order.indices[slot] = (uint8_t)i;
    }
    return order;
}

static value load(emitter *e, const access *way, const hlsl_type *type, const treadle_type *layout, uint32_t word)
{
    if (emitter_has_failed(e))
        return value_zero(e, type);
    if (type->kind == TYPE_RESOURCE)
        return resources_value(e, type, (*way->next_resource)++);
    value *parts = ARENA_ARRAY(e->memory, value, type_is_numeric(type) ? type->scalar_count : type_length(type));
    if (type_is_numeric(type)) {
        scalar_order order = order_scalars(way->at, layout, type->scalar_count, word);
        for (uint32_t i = 0; i < type->scalar_count; i++)
            parts[order.indices[i]] = load_scalar(e, way, type->scalar, order.words[i]);
        return value_construct(e, type, parts, type->scalar_count);
    }
    for (uint32_t i = 0; i < type_length(type); i++) {
        uint32_t part_word = word;
        const treadle_type *part = part_layout(layout, i, &part_word);
        parts[i] = load(e, way, type_part(e->types, type, i), part, part_word);
    }
    return value_compose(e, type, parts);
}

static void store(emitter *e, const access *way, value content, const treadle_type *layout, uint32_t word)
{
    const hlsl_type *type = content.type;
    if (type_is_numeric(type)) {
        scalar_order order = order_scalars(way->at, layout, type->scalar_count, word);
        for (uint32_t i = 0; i < type->scalar_count; i++)
            store_scalar(e, way, order.words[i], value_swizzle(e, content, &order.indices[i], 1));
        return;
    }
    for (uint32_t i = 0; i < type_length(type) && !emitter_has_failed(e); i++) {
        uint32_t part_word = word;
        const treadle_type *part = part_layout(layout, i, &part_word);
        store(e, way, value_part(e, content, i), part, part_word);
    }
}

value buffer_load(emitter *e, const place *at, uint32_t *next_resource)
{
    choice each = {at->base, .type = at->type};
    while (choice_next(e, &each)) {
        access way = begin_access(e, at, each.resource, false);
        way.next_resource = next_resource;
        each.result = load(e, &way, at->type, at->layout, at->offset_words);
    }
    return each.result;
}

void buffer_store(emitter *e, const place *at, value content)
{
    choice each = {at->base, .type = &hlsl_void_type};
    while (choice_next(e, &each)) {
        access way = begin_access(e, at, each.resource, true);
        conditional region = emit_only_if(e, way.is_inside, &hlsl_void_type);
        store(e, &way, content, at->layout, at->offset_words);
        emit_end_if(e, &region, content);
    }
}

value buffer_atomic(emitter *e, const place *at, SpvOp opcode, value operand, value comparand)
{
    uint32_t word = order_scalars(at, at->layout, 1, at->offset_words).words[0];
    value bits = value_bitcast(e, operand, SCALAR_UINT);
    comparand = comparand.id ? value_bitcast(e, comparand, SCALAR_UINT) : comparand;
    choice each = {at->base, .type = bits.type};
    while (choice_next(e, &each)) {
        access way = begin_access(e, at, each.resource, true);
        uint32_t pointer = word_pointer(e, &way, word, &way.is_inside);
        conditional region = emit_only_if(e, way.is_inside, bits.type);
        each.result = emit_end_if(e, &region, place_atomic_at(e, pointer, SpvScopeDevice, opcode, bits, comparand));
    }
    return value_bitcast(e, each.result, operand.type->scalar);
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
