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
    uint32_t id = emit_global(e, is_shared ? SpvStorageClassWorkgroup : SpvStorageClassPrivate, emit_type(e, type),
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
    place at = place_of_element(e, resources_value(e, e->word, variable->block->index), NULL, 0, token);
    place_member(e, &at, variable->member, variable->type->plain);
    uint32_t next_resource = variable->index;
    return variable->type->holds_resource ? place_of_value(buffer_load(e, &at, &next_resource), token) : at;
}

place place_of_variable(emitter *e, const hlsl_variable *variable, const hlsl_token *token)
{
    variable = emitter_resolve_alias(e, variable);
    const hlsl_type *type = variable->type->plain;
    if (variable->is_precise && !e->known->is_precise)
        e->known->is_precise = e->known->is_stale = true;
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
    at.owner = owner;
    at.holder = variable;
    return at;
}

static void extend_path(emitter *e, place *at, uint32_t index)
{
    uint32_t *path = ARENA_ARRAY(e->memory, uint32_t, at->path.count + 1);
    for (uint32_t i = 0; i < at->path.count; i++)
        path[i] = at->path.items[i];
    path[at->path.count] = index;
    at->path = (builder_words){path, at->path.count + 1};
}

void place_member(emitter *e, place *at, uint32_t index, const hlsl_type *type)
{
    if (at->kind == PLACE_VALUE) {
        at->base = value_part(e, at->base, index);
    } else if (at->kind == PLACE_VARIABLE) {
        extend_path(e, at, value_word(e, index).id);
        at->owner = NULL;
        at->holder = &at->type->members.items[index];
    } else {
        at->member = at->member ? at->member : index + 1;
        at->offset_words += at->layout->members[index]->offset_bytes / 4;
        at->layout = at->layout->members[index]->type;
    }
    at->type = type;
}

void place_swizzle(emitter *e, place *at, const uint8_t *components, uint32_t count)
{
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

static value add_ids(emitter *e, uint32_t sum, value more)
{
    return sum ? emit_op(e, SpvOpIAdd, e->word, WORDS(sum, more.id)) : more;
}

/* A constant buffer counts whole rows apart, so that the component stays a constant. */
static void skip_words(emitter *e, place *at, value index, uint32_t step_words)
{
    const resource_set *set = at->base.resources;
    bool counts_rows =
        set && e->unit->resources.items[set->items[0]].info->kind == TREADLE_RESOURCE_CONSTANTS && step_words % 4 == 0;
    uint32_t step = counts_rows ? step_words / 4 : step_words, *sum = counts_rows ? &at->index : &at->dynamic;
    if (index.numbers)
        at->offset_words += (uint32_t)index.numbers[0] * step_words;
    else
        *sum = add_ids(e, *sum, step == 1 ? index : value_with_number(e, TOKEN_STAR, index, step)).id;
}

static value look_up(emitter *e, const double *table, uint32_t count, value index)
{
    value numbers = value_constant(e, type_vector(e->types, SCALAR_UINT, count), table);
    return emit_op(e, SpvOpVectorExtractDynamic, e->word, WORDS(numbers.id, index.id));
}

/* One component of a vector or swizzle, chosen at run time. */
static void pick_component(emitter *e, place *at, value index)
{
    const hlsl_type *whole = at->picked_count ? at->whole : at->type;
    uint32_t count = at->type->columns;
    double table[4];
    bool is_even = true;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t component = at->picked_count ? at->picked[i] : i;
        uint32_t entry = at->kind == PLACE_BUFFER ? hlsl_component_offset(at->layout, component) / 4 : component;
        table[i] = entry;
        is_even &= table[i] == i * table[MIN(i, 1)];
    }
    uint32_t step = is_even ? (uint32_t)table[1] : 1;
    index = is_even ? index : look_up(e, table, count, index);
    at->type = type_scalar(e->types, whole->scalar);
    at->whole = whole;
    at->picked_count = at->kind == PLACE_BUFFER;
    at->picked[0] = 0;
    if (at->kind == PLACE_BUFFER) {
        skip_words(e, at, index, step);
        return;
    }
    index = step == 1 ? index : value_with_number(e, TOKEN_STAR, index, step);
    if (at->kind == PLACE_TEXEL) {
        at->dynamic = index.id;
        return;
    }
    if (whole->kind == TYPE_MATRIX) {
        extend_path(e, at, value_with_number(e, TOKEN_SLASH, index, whole->columns).id);
        index = value_with_number(e, TOKEN_PERCENT, index, whole->columns);
    }
    if (whole->columns > 1)
        extend_path(e, at, index.id);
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

void place_index(emitter *e, place *at, value index)
{
    static const uint8_t in_order[] = {0, 1, 2, 3};
    const hlsl_type *type = at->type;
    uint32_t length = type_length(type);
    if (index.numbers && index.numbers[0] >= length) {
        emitter_error(e, KIND_TYPE, "the index %d is outside this %s, whose last is %u",
                      (int32_t)(uint32_t)index.numbers[0], type->name, length - 1);
        index = value_word(e, 0);
    }
    if (type->kind == TYPE_VECTOR && length == 1)
        index = value_word(e, 0);
    bool is_constants = at->kind == PLACE_BUFFER && at->base.type == e->word;
    if (!index.numbers && e->guards.buffer_bounds && !is_constants)
        index = value_minimum(e, index, value_word(e, length - 1));
    if (at->kind == PLACE_VALUE && index.numbers) {
        at->base = value_part(e, at->base, (uint32_t)index.numbers[0]);
        at->type = at->base.type;
    } else if (at->kind == PLACE_VALUE) {
        index_value(e, at, index);
    } else if (type->kind == TYPE_VECTOR && index.numbers) {
        place_swizzle(e, at, &in_order[(size_t)index.numbers[0]], 1);
    } else if (type->kind == TYPE_VECTOR) {
        pick_component(e, at, index);
    } else if (at->kind == PLACE_VARIABLE) {
        extend_path(e, at, index.id);
        at->type = type_part(e->types, type, 0);
    } else if (type->kind == TYPE_ARRAY) {
        skip_words(e, at, index, at->layout->stride_bytes / 4);
        at->layout = at->layout->element;
        at->type = type->element->plain;
    } else {
        skip_words(e, at, index, hlsl_component_offset(at->layout, type->columns) / 4);
        place_swizzle(e, at, in_order, type->columns);
        at->type = type_part(e->types, type, 0);
    }
}

/* To all of the place's `whole`, or with a `component` to that scalar of it. */
static uint32_t pointer_to(emitter *e, const place *at, const uint8_t *component)
{
    const hlsl_type *type = at->picked_count ? at->whole : at->type;
    uint32_t *words = ARENA_ARRAY(e->memory, uint32_t, at->path.count + 3), count = 1;
    words[0] = at->base.id;
    for (uint32_t i = 0; i < at->path.count; i++)
        words[count++] = at->path.items[i];
    if (component && type->kind == TYPE_MATRIX)
        words[count++] = value_word(e, *component / type->columns).id;
    if (component && type->columns > 1)
        words[count++] = value_word(e, *component % type->columns).id;
    if (count == 1)
        return at->base.id;
    uint32_t pointee = emit_type(e, component ? type_scalar(e->types, type->scalar) : type);
    return emit_id(e, SpvOpAccessChain, emit_pointer_type(e, at->storage, pointee), (builder_words){words, count});
}

static value load_variable(emitter *e, const place *at)
{
    if (!at->picked_count) {
        value content = emit_op(e, SpvOpLoad, at->type, WORDS(pointer_to(e, at, NULL)));
        if (type_innermost(at->type)->kind == TYPE_RESOURCE)
            content.resources = at->holder ? resources_held(e, at->owner, at->holder) : at->base.resources;
        return content;
    }
    value parts[4];
    for (uint32_t i = 0; i < at->picked_count; i++)
        parts[i] =
            emit_op(e, SpvOpLoad, type_scalar(e->types, at->type->scalar), WORDS(pointer_to(e, at, &at->picked[i])));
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

value place_load(emitter *e, const place *at)
{
    if (at->cast) {
        place plain = without_cast(at);
        return value_convert(e, place_load(e, &plain), at->cast);
    }
    if (at->kind == PLACE_VALUE)
        return at->base;
    e->token = at->token;
    return at->kind == PLACE_VARIABLE ? load_variable(e, at)
           : at->kind == PLACE_BUFFER ? buffer_load(e, at, NULL)
                                      : texel_load(e, at);
}

void place_store(emitter *e, const place *at, value content)
{
    if (at->cast) {
        store_through_cast(e, at, content);
        return;
    }
    content = value_convert(e, content, at->type);
    e->token = at->token;
    if (at->kind == PLACE_BUFFER) {
        buffer_store(e, at, content);
    } else if (at->kind == PLACE_TEXEL) {
        texel_store(e, at, content);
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
    if (opcode == SpvOpAtomicCompareExchange)
        return emit_op(e, opcode, operand.type, WORDS(pointer, reach, relaxed, relaxed, operand.id, comparand.id));
    return emit_op(e, opcode, operand.type, WORDS(pointer, reach, relaxed, operand.id));
}

value place_atomic(emitter *e, const place *at, SpvOp opcode, value operand, value comparand)
{
    e->token = at->token;
    if (at->kind == PLACE_BUFFER)
        return buffer_atomic(e, at, opcode, operand, comparand);
    if (at->kind == PLACE_TEXEL)
        return texel_atomic(e, at, opcode, operand, comparand);
    if (at->storage == SpvStorageClassWorkgroup)
        return place_atomic_at(e, pointer_to(e, at, at->picked_count ? at->picked : NULL), SpvScopeWorkgroup, opcode,
                               operand, comparand);
    diagnostic_help(emitter_error(e, KIND_TYPE,
                                  "an interlocked operation needs memory that threads share, but '%s' is "
                                  "each thread's own",
                                  at->token->text),
                    "apply it to a groupshared variable, or to an element of a writable buffer or texture");
    return operand;
}
