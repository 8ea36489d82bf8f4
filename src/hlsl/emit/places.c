/* places.c: what an expression designates, narrowed by each member, swizzle and subscript before it is touched. */
#include "hlsl/emit/emitter.h"
#include "hlsl/layout.h"

place place_of_value(value content, const hlsl_token *token)
{
    return (place){PLACE_VALUE, token, content, .type = content.type};
}

place place_of_local(uint32_t variable, const hlsl_type *type, const hlsl_token *token)
{
    return (place){PLACE_VARIABLE, token, {.id = variable}, type->plain, .storage = SpvStorageClassFunction};
}

place place_of_element(emitter *e, value resource, const hlsl_type *type, uint32_t index, const hlsl_token *token)
{
    place at = {PLACE_BUFFER, token, resource, type, .index = index};
    const treadle_resource_info *info =
        resource.resources ? e->unit->resources.items[resource.resources->items[0]].info : NULL;
    treadle_resource_kind kind = info ? info->kind : resource.type->object->kind;
    if (kind == TREADLE_RESOURCE_TEXTURE || kind == TREADLE_RESOURCE_TYPED_BUFFER)
        at.kind = PLACE_TEXEL;
    else
        at.layout =
            info && kind != TREADLE_RESOURCE_RAW_BUFFER ? info->element : hlsl_layout(e->unit, type, PACKING_TIGHT);
    return at;
}

/* Only integers can be compared and exchanged, so a groupshared variable whose floats are keeps them as their bits. */
static bool *holds_bits(emitter *e, const hlsl_variable *shared)
{
    return map_ensure(e->memory, &e->known->held_as_bits, (const void *)&shared, sizeof shared, sizeof(bool));
}

static const hlsl_type *held_type(emitter *e, const place *at, const hlsl_type *type)
{
    return at->holds_bits ? type_with_floats_as_bits(e->types, type) : type;
}

static uint32_t declare_global(emitter *e, const hlsl_variable *variable)
{
    const hlsl_type *type = variable->type->plain;
    const hlsl_expr *initializer = variable->initializer;
    const hlsl_token *token = e->token;
    bool is_constant = initializer && initializer->kind == EXPR_CONSTANT,
         is_shared = variable->storage == STORAGE_SHARED;
    uint32_t first =
        is_shared ? 0 : (is_constant ? value_constant(e, type, initializer->numbers) : value_zero(e, type)).id;
    e->token = variable->name;
    const hlsl_type *stored = is_shared && *holds_bits(e, variable) ? type_with_floats_as_bits(e->types, type) : type;
    uint32_t id = emit_global(e, is_shared ? SpvStorageClassWorkgroup : SpvStorageClassPrivate, emit_type(e, stored),
                              variable->full_name, first);
    e->token = token;
    if (is_shared)
        e->shared_bytes += hlsl_layout(e->unit, type, PACKING_TIGHT)->size_bytes;
    else if (initializer && !is_constant && !variable->is_in_function)
        emit_initialiser_later(e, variable);
    return id;
}

static place place_of_uniform(emitter *e, const hlsl_variable *variable, const hlsl_token *token)
{
    if (!variable->block->is_used)
        hlsl_refuse_overlaps(e->unit, &variable->block->members,
                             e->unit->resources.items[variable->block->index].info->element);
    variable->block->is_used = true;
    place at = place_of_element(e, resources_value(e, e->word, variable->block->index), NULL, 0, token);
    place_member(e, &at, variable->member, variable->type->plain);
    uint32_t next_resource = variable->index;
    return variable->type->holds_resource ? place_of_value(buffer_load(e, &at, &next_resource), token) : at;
}

static value load_built_in(emitter *e, const hlsl_variable *variable)
{
    if (e->stage != STAGE_COMPUTE)
        emitter_error(e, KIND_COMPILE, "'%s' is a kernel's input, so only a kernel can use it", variable->full_name);
    const hlsl_type *type = type_row(e->types, SCALAR_UINT, variable->type->columns);
    return value_convert(e, emit_system_value(e, (SpvBuiltIn)variable->built_in, type), variable->type);
}

place place_of_variable(emitter *e, const hlsl_variable *variable, const hlsl_token *token)
{
    variable = emitter_resolve_alias(e, variable);
    const hlsl_type *type = variable->type->plain;
    if (variable->is_precise)
        emitter_learn(e, &e->known->is_precise);
    if (variable->built_in)
        return place_of_value(load_built_in(e, variable), token);
    if (variable->storage == STORAGE_RESOURCE)
        return place_of_value(resources_value(e, type, variable->index), token);
    if (variable->storage == STORAGE_UNIFORM)
        return place_of_uniform(e, variable, token);
    if (variable->storage == STORAGE_SHARED && e->stage != STAGE_COMPUTE)
        emitter_error(e, KIND_COMPILE, "'%s' is groupshared, so only a kernel can use it", variable->full_name);
    const void *owner = variable->storage == STORAGE_LOCAL ? e->current : NULL;
    uint32_t *id = emitter_id(e, owner, (uintptr_t)variable);
    if (!*id)
        *id = owner ? emit_local(e, type, variable->name->text) : declare_global(e, variable);
    place at = place_of_local(*id, type, token);
    if (!owner)
        at.storage = variable->storage == STORAGE_SHARED ? SpvStorageClassWorkgroup : SpvStorageClassPrivate;
    at.shared = variable->storage == STORAGE_SHARED ? variable : NULL;
    at.holds_bits = at.shared && *holds_bits(e, variable);
    at.owner = owner;
    at.holder = variable;
    return at;
}

static void extend_path(emitter *e, place *at, uint32_t index)
{
    at->path = builder_join(e->memory, at->path, WORDS(index));
}

/* Parts of a texel that is a struct or a matrix can be read, but not written. */
static void load_if_indivisible(emitter *e, place *at)
{
    if (at->kind == PLACE_TEXEL && at->type->kind > TYPE_VECTOR)
        *at = place_of_value(place_load(e, at), at->token);
}

void place_member(emitter *e, place *at, uint32_t index, const hlsl_type *type)
{
    load_if_indivisible(e, at);
    if (at->kind == PLACE_VALUE) {
        at->base = value_part(e, at->base, index);
    } else if (at->kind == PLACE_VARIABLE) {
        extend_path(e, at, value_word(e, index).id);
        at->owner = NULL;
        at->holder = &at->type->members.items[index];
    } else {
        at->member = at->member ? at->member : index + 1;
        extend_path(e, at, value_word(e, block_member_index(e, at->layout, index)).id);
        at->offset_bytes += at->layout->members[index]->offset_bytes;
        at->layout = at->layout->members[index]->type;
    }
    at->type = type;
}

void place_swizzle(emitter *e, place *at, const uint8_t *components, uint32_t count)
{
    load_if_indivisible(e, at);
    if (at->kind == PLACE_VALUE) {
        *at = place_of_value(value_swizzle(e, at->base, components, count), at->token);
        return;
    }
    uint8_t picked[4] = {0};
    for (uint32_t i = 0; i < count; i++)
        picked[i] = at->picked_count ? at->picked[components[i]] : components[i];
    at->whole = at->picked_count ? at->whole : at->type;
    memcpy(at->picked, picked, sizeof picked);
    at->picked_count = (uint8_t)count;
    at->type = type_row(e->types, at->type->scalar, count);
}

static const treadle_resource_info *buffer_of(const emitter *e, const place *at)
{
    return at->base.resources ? e->unit->resources.items[at->base.resources->items[0]].info : NULL;
}

static bool holds_constants(const emitter *e, const place *at)
{
    return buffer_of(e, at) && buffer_of(e, at)->kind == TREADLE_RESOURCE_CONSTANTS;
}

void place_step(emitter *e, place *at, value index, uint32_t stride_bytes)
{
    const treadle_resource_info *info = buffer_of(e, at);
    bool is_guarded = holds_constants(e, at) && e->guards.arithmetic;
    extend_path(e, at, index.id);
    if (index.numbers) {
        at->offset_bytes += (uint32_t)index.numbers[0].natural * stride_bytes;
    } else if (is_guarded || at->is_device_address || (info && info->kind == TREADLE_RESOURCE_RAW_BUFFER)) {
        if (is_guarded)
            index = value_minimum(e, index, value_word(e, info->stride_bytes / MAX(stride_bytes, 1) + 1));
        value bytes = value_with_number(e, TOKEN_STAR, index, stride_bytes);
        at->more_bytes = at->more_bytes.id ? value_binary(e, TOKEN_PLUS, at->more_bytes, bytes) : bytes;
    }
}

/* Each of the four-bit fields of a word, lowest first, is an entry. */
static value look_up(emitter *e, uint32_t table, uint32_t count, value index)
{
    uint32_t mask = (1U << 4 * count) - 1;
    if (table == (0x3210 & mask))
        return index;
    if (table == ((table & 15) * 0x1111 & mask))
        return value_word(e, table & 15);
    value entries =
        value_binary(e, TOKEN_SHIFT_RIGHT, value_word(e, table), value_with_number(e, TOKEN_STAR, index, 4));
    return value_with_number(e, TOKEN_AMPERSAND, entries, 15);
}

/* One component of a vector or swizzle, chosen at run time. */
static void pick_component(emitter *e, place *at, value index)
{
    const hlsl_type *whole = at->picked_count ? at->whole : at->type;
    uint32_t count = at->type->columns, rows = 0, columns = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t component = at->picked_count ? at->picked[i] : i;
        rows |= component / whole->columns << 4 * i;
        columns |= component % whole->columns << 4 * i;
    }
    value row = look_up(e, rows, count, index), column = look_up(e, columns, count, index);
    at->type = type_scalar(e->types, whole->scalar);
    at->whole = whole;
    at->picked_count = at->kind == PLACE_BUFFER;
    at->picked[0] = 0;
    if (at->kind != PLACE_VARIABLE) {
        at->row = at->row ? at->row : row.id;
        at->column = column.id;
        return;
    }
    if (whole->kind == TYPE_MATRIX)
        extend_path(e, at, row.id);
    if (whole->columns > 1)
        extend_path(e, at, column.id);
}

/* Only memory can be indexed at run time. A constant table is made once. */
static void move_to_memory(emitter *e, place *at)
{
    value content = at->base;
    const char *name = at->name;
    if (content.numbers) {
        uint32_t *table = emitter_id(e, &e->builder, content.id);
        if (!*table)
            *table = emit_global(e, SpvStorageClassPrivate, emit_type(e, content.type), name, content.id);
        *at = place_of_local(*table, content.type, at->token);
        at->storage = SpvStorageClassPrivate;
        return;
    }
    *at = place_of_local(emit_local(e, content.type, NULL), content.type, at->token);
    emit_void(e, SpvOpStore, WORDS(at->base.id, content.id));
    at->base.resources = content.resources;
}

static void index_value(emitter *e, place *at, value index)
{
    value whole = at->base;
    const hlsl_type *part = type_part(e->types, whole.type, 0);
    if (whole.type->kind == TYPE_VECTOR) {
        *at = place_of_value(emit_op(e, SpvOpVectorExtractDynamic, part, WORDS(whole.id, index.id)), at->token);
        return;
    }
    move_to_memory(e, at);
    extend_path(e, at, index.id);
    at->type = part;
}

void place_check_index(emitter *e, const hlsl_type *type, value *index)
{
    if (!index->numbers || index->numbers[0].natural < type_length(type))
        return;
    emitter_error(e, KIND_TYPE, "the index %d is outside this %s, whose last is %u",
                  (int32_t)(uint32_t)index->numbers[0].natural, type->name, type_length(type) - 1);
    *index = value_word(e, 0);
}

void place_index(emitter *e, place *at, value index)
{
    static const uint8_t in_order[] = {0, 1, 2, 3};
    const hlsl_type *type = at->type;
    uint32_t length = type_length(type);
    load_if_indivisible(e, at);
    place_check_index(e, type, &index);
    if (type->kind == TYPE_VECTOR && length == 1)
        index = value_word(e, 0);
    bool may_run_over = at->kind == PLACE_BUFFER && holds_constants(e, at) && type->kind == TYPE_ARRAY;
    if (!index.numbers && e->guards.buffer_bounds && !may_run_over)
        index = value_minimum(e, index, value_word(e, length - 1));
    if (at->kind == PLACE_VALUE && index.numbers) {
        at->base = value_part(e, at->base, (uint32_t)index.numbers[0].natural);
        at->type = at->base.type;
    } else if (at->kind == PLACE_VALUE) {
        index_value(e, at, index);
    } else if (type->kind == TYPE_VECTOR && index.numbers) {
        place_swizzle(e, at, &in_order[index.numbers[0].natural], 1);
    } else if (type->kind == TYPE_VECTOR) {
        pick_component(e, at, index);
    } else if (at->kind == PLACE_VARIABLE) {
        extend_path(e, at, index.id);
        at->type = type_part(e->types, type, 0);
    } else if (type->kind == TYPE_ARRAY) {
        place_step(e, at, index, at->layout->stride_bytes);
        at->layout = at->layout->element;
        at->type = type->element->plain;
    } else {
        at->row = index.numbers ? 0 : index.id;
        uint8_t first = index.numbers ? (uint8_t)(index.numbers[0].natural * type->columns) : 0;
        place_swizzle(e, at, (uint8_t[]){first, first + 1, first + 2, first + 3}, type->columns);
        at->type = type_part(e->types, type, 0);
    }
}

/* To all of the place's `whole`, or with a `component` to that scalar of it. */
static uint32_t pointer_to(emitter *e, const place *at, const uint8_t *component)
{
    const hlsl_type *type = at->picked_count ? at->whole : at->type;
    place inner = *at;
    if (component && type->kind == TYPE_MATRIX)
        extend_path(e, &inner, value_word(e, *component / type->columns).id);
    if (component && type->columns > 1)
        extend_path(e, &inner, value_word(e, *component % type->columns).id);
    if (!inner.path.count)
        return at->base.id;
    type = held_type(e, at, component ? type_scalar(e->types, type->scalar) : type);
    return emit_chain(e, at->storage, type, builder_join(e->memory, WORDS(at->base.id), inner.path));
}

static value load_pointer(emitter *e, const place *at, const hlsl_type *type, const uint8_t *component)
{
    uint32_t pointer = pointer_to(e, at, component);
    return value_reinterpret(e, emit_op(e, SpvOpLoad, held_type(e, at, type), WORDS(pointer)), type);
}

static value load_variable(emitter *e, const place *at)
{
    if (!at->picked_count) {
        value content = load_pointer(e, at, at->type, NULL);
        if (type_innermost(at->type)->kind == TYPE_RESOURCE)
            content.resources = at->holder ? resources_held(e, at->owner, at->holder) : at->base.resources;
        return content;
    }
    value parts[4];
    for (uint32_t i = 0; i < at->picked_count; i++)
        parts[i] = load_pointer(e, at, type_scalar(e->types, at->type->scalar), &at->picked[i]);
    return value_compose(e, at->type, parts);
}

static place without_cast(const place *at)
{
    place plain = *at;
    plain.cast = NULL;
    return plain;
}

/* A cast to a smaller type writes a matrix's top left, or else the first scalars. */
static void store_through_cast(emitter *e, const place *at, value content)
{
    place plain = without_cast(at);
    content = value_convert(e, content, at->cast);
    if (at->cast->scalar_count == at->type->scalar_count) {
        place_store(e, &plain, content);
        return;
    }
    bool has_rows = at->cast->kind == TYPE_MATRIX && at->type->kind == TYPE_MATRIX;
    for (uint8_t i = 0; i < at->cast->scalar_count; i++) {
        uint8_t component = (uint8_t)(has_rows ? i / at->cast->columns * at->type->columns + i % at->cast->columns : i);
        place scalar = plain;
        place_swizzle(e, &scalar, &component, 1);
        place_store(e, &scalar, value_swizzle(e, content, &i, 1));
    }
}

static value load_bits(emitter *e, const place *at)
{
    place holder = *at;
    holder.bits = NULL;
    uint32_t spare = type_bits(at->type) - at->bits->count;
    value top = value_with_number(e, TOKEN_SHIFT_LEFT, place_load(e, &holder), spare - at->bits->first);
    if (type_is_signed(at->bits->type))
        top = value_convert(e, top, at->bits->type);
    return value_convert(e, value_with_number(e, TOKEN_SHIFT_RIGHT, top, spare), at->bits->type);
}

static void store_bits(emitter *e, const place *at, value content)
{
    place holder = *at;
    holder.bits = NULL;
    value ones = value_with_number(e, TOKEN_SHIFT_RIGHT, value_unary(e, TOKEN_TILDE, value_zero(e, at->type)),
                                   type_bits(at->type) - at->bits->count);
    value mask = value_with_number(e, TOKEN_SHIFT_LEFT, ones, at->bits->first);
    content = value_convert(e, value_convert(e, content, at->bits->type), at->type);
    content = value_binary(e, TOKEN_AMPERSAND, value_with_number(e, TOKEN_SHIFT_LEFT, content, at->bits->first), mask);
    value others = value_binary(e, TOKEN_AMPERSAND, place_load(e, &holder), value_unary(e, TOKEN_TILDE, mask));
    place_store(e, &holder, value_binary(e, TOKEN_PIPE, others, content));
}

value place_load(emitter *e, const place *at)
{
    if (at->cast) {
        place plain = without_cast(at);
        return value_convert(e, place_load(e, &plain), at->cast);
    }
    if (at->bits)
        return load_bits(e, at);
    if (at->kind == PLACE_VALUE)
        return at->base;
    e->token = at->token;
    return at->kind == PLACE_VARIABLE ? load_variable(e, at)
           : at->kind == PLACE_BUFFER ? buffer_load(e, at, NULL)
                                      : texel_load(e, at);
}

void place_store(emitter *e, const place *at, value content)
{
    if (at->cast || at->bits) {
        (at->cast ? store_through_cast : store_bits)(e, at, content);
        return;
    }
    content = value_reinterpret(e, value_convert(e, content, at->type), held_type(e, at, at->type->plain));
    e->token = at->token;
    if (at->kind == PLACE_BUFFER) {
        buffer_store(e, at, content);
    } else if (at->kind == PLACE_TEXEL) {
        texel_store(e, at, content);
    } else if (at->kind == PLACE_VALUE) {
        emitter_error(e, KIND_TYPE, "this part of '%s' cannot be written by itself", at->token->text);
    } else if (at->kind == PLACE_VARIABLE && !at->picked_count) {
        emit_void(e, SpvOpStore, WORDS(pointer_to(e, at, NULL), content.id));
        resources_hold(e, at->owner, at->holder, content.resources);
    }
    for (uint32_t i = 0; at->kind == PLACE_VARIABLE && i < at->picked_count; i++) {
        value part = value_part(e, content, i);
        emit_void(e, SpvOpStore, WORDS(pointer_to(e, at, &at->picked[i]), part.id));
    }
}

value place_atomic_at(emitter *e, uint32_t pointer, SpvScope scope, SpvOp opcode, value operand, value comparand)
{
    uint32_t reach = value_word(e, scope).id, relaxed = value_word(e, SpvMemorySemanticsMaskNone).id;
    if (type_bits(operand.type) == 64)
        builder_capability(&e->builder, SpvCapabilityInt64Atomics);
    if (opcode == SpvOpAtomicCompareExchange)
        return emit_op(e, opcode, operand.type, WORDS(pointer, reach, relaxed, relaxed, operand.id, comparand.id));
    return emit_op(e, opcode, operand.type, WORDS(pointer, reach, relaxed, operand.id));
}

static value shared_atomic(emitter *e, const place *at, SpvOp opcode, value operand, value comparand)
{
    uint32_t pointer = pointer_to(e, at, at->picked_count ? at->picked : NULL);
    if (comparand.id && type_is_real(operand.type))
        emitter_learn(e, holds_bits(e, at->shared));
    const hlsl_type *stored = held_type(e, at, operand.type);
    value bits = value_reinterpret(e, operand, stored);
    value expected = comparand.id ? value_reinterpret(e, comparand, stored) : comparand;
    return value_reinterpret(e, place_atomic_at(e, pointer, SpvScopeWorkgroup, opcode, bits, expected), operand.type);
}

value place_atomic(emitter *e, const place *at, SpvOp opcode, value operand, value comparand)
{
    e->token = at->token;
    if (at->kind == PLACE_BUFFER)
        return buffer_atomic(e, at, opcode, operand, comparand);
    if (at->kind == PLACE_TEXEL)
        return texel_atomic(e, at, opcode, operand, comparand);
    if (at->storage == SpvStorageClassWorkgroup)
        return shared_atomic(e, at, opcode, operand, comparand);
    diagnostic_help(emitter_error(e, KIND_TYPE,
                                  "an interlocked operation needs memory that threads share, but '%s' is "
                                  "each thread's own",
                                  at->token->text),
                    "apply it to a groupshared variable, or to an element of a writable buffer or texture");
    return operand;
}
