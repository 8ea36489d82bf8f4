/* functions.c: calls, and the functions that they reach. Arguments are copied in and out, as HLSL says, except where
 * using the caller's own variable cannot be told apart, and for groupshared ones, which compilers never copy. */
#include <stdlib.h>

#include "hlsl/bounds.h"
#include "hlsl/check/typing.h"
#include "hlsl/emit/emitter.h"

const hlsl_variable *emitter_resolve_alias(const emitter *e, const hlsl_variable *variable)
{
    const hlsl_function *function = e->current->function;
    bool is_parameter = variable->is_input || variable->is_output;
    for (uint32_t i = 0; is_parameter && function && i < function->parameters.count; i++) {
        if (function->parameters.items[i] == variable && e->current->arguments[i].alias)
            return e->current->arguments[i].alias;
    }
    return variable;
}

static void schedule(emitter *e, instance *callee)
{
    if (callee->round == e->known->round)
        return;
    *callee = (instance){callee->function, callee->initialised, callee->arguments, e->known->round,
                         .id = builder_id(&e->builder)};
    ARRAY_PUSH(e->memory, e->instances, callee);
}

/* The key's last entry stands for the function or variable itself. */
static instance *find_instance(emitter *e, specialisation *key, uint32_t count, const void *subject)
{
    key[count].alias = subject;
    instance *found = map_ensure(e->memory, &e->known->instances, key, (count + 1) * sizeof *key, sizeof *found);
    found->arguments = key;
    return found;
}

void emit_initialiser_later(emitter *e, const hlsl_variable *variable)
{
    instance *initialiser = find_instance(e, ARENA_NEW(e->memory, specialisation), 0, variable);
    initialiser->initialised = variable;
    schedule(e, initialiser);
}

static bool can_run(emitter *e, const hlsl_function *function)
{
    if (function->unsupported)
        hlsl_note(
            hlsl_error(e->unit->messages, KIND_UNSUPPORTED, function->unsupported_token, "%s", function->unsupported),
            e->token, arena_format(e->memory, "'%s' is reached from here", function->full_name));
    else if (!function->body)
        hlsl_note(emitter_error(e, KIND_NAME, "'%s' is declared, but never defined", function->full_name),
                  function->name, "the declaration is here");
    return !emitter_has_failed(e);
}

/* A whole local that no other argument writes to. */
static bool can_lend(const hlsl_function *function, const call_argument *arguments, uint32_t index)
{
    const place *at = &arguments[index].output;
    const hlsl_variable *parameter = function->parameters.items[index];
    if (at->kind != PLACE_VARIABLE || at->storage != SpvStorageClassFunction || at->path.count || at->picked_count ||
        at->cast || at->type != parameter->type->plain || at->type->holds_resource || !parameter->is_input ||
        (parameter->is_written && !arguments[index].is_stored))
        return false;
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        if (i != index && arguments[i].output.base.id == at->base.id)
            return false;
    }
    return true;
}

value emit_call(emitter *e, const hlsl_function *function, const call_argument *arguments)
{
    const hlsl_type *result_type = function->result.type->plain;
    if (!can_run(e, function))
        return value_zero(e, result_type);
    const hlsl_token *token = e->token;
    uint32_t count = function->parameters.count, word_count = 1;
    specialisation *key = ARENA_ARRAY(e->memory, specialisation, count + 1);
    uint32_t *words = ARENA_ARRAY(e->memory, uint32_t, count + 1), *copies = ARENA_ARRAY(e->memory, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const hlsl_variable *parameter = function->parameters.items[i];
        value input = arguments[i].input;
        key[i].alias = arguments[i].alias;
        if (key[i].alias)
            continue;
        if (parameter->is_output && can_lend(function, arguments, i)) {
            input.id = arguments[i].output.base.id;
        } else if (parameter->is_output) {
            e->token = parameter->name;
            copies[i] = emit_local(e, parameter->type, parameter->name->text);
            if (parameter->is_input) {
                input = value_convert(e, place_load(e, &arguments[i].output), parameter->type);
                emit_void(e, SpvOpStore, WORDS(copies[i], input.id));
            } else {
                emit_forget(e, copies[i], parameter->type);
            }
            input.id = copies[i];
        }
        key[i].resources = input.resources;
        words[word_count++] = input.id;
    }
    instance *callee = find_instance(e, key, count, function);
    callee->function = function;
    schedule(e, callee);
    ARRAY_PUSH(e->memory, e->current->callees, callee);
    words[0] = callee->id;
    e->token = token;
    value result = emit_op(e, SpvOpFunctionCall, result_type, (builder_words){words, word_count});
    result.resources = result_type->holds_resource ? resources_held(e, callee, callee) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        const hlsl_variable *parameter = function->parameters.items[i];
        if (!copies[i] || !arguments[i].is_stored || (parameter->is_input && !parameter->is_written))
            continue;
        place copy = place_of_local(copies[i], parameter->type, arguments[i].output.token);
        copy.owner = callee;
        copy.holder = parameter;
        place_store(e, &arguments[i].output, place_load(e, &copy));
    }
    return result;
}

static const hlsl_variable *find_alias(const emitter *e, const hlsl_variable *parameter, const hlsl_expr *argument)
{
    if (argument->kind != EXPR_VARIABLE || argument->type != parameter->type->plain || argument->type->holds_resource)
        return NULL;
    const hlsl_variable *variable = emitter_resolve_alias(e, argument->variable);
    bool is_only_read = !parameter->is_written && argument->type->kind == TYPE_ARRAY;
    if (variable->storage == STORAGE_SHARED)
        return parameter->is_output || is_only_read ? variable : NULL;
    return variable->storage == STORAGE_UNIFORM && is_only_read ? variable : NULL;
}

value emit_call_expression(emitter *e, const hlsl_expr *expr)
{
    call_argument *arguments = ARENA_ARRAY(e->memory, call_argument, expr->count);
    e->token = expr->token;
    for (uint32_t i = 0; i < expr->count && can_run(e, expr->function); i++) {
        const hlsl_variable *parameter = expr->function->parameters.items[i];
        arguments[i].alias = find_alias(e, parameter, expr->operands[i]);
        if (arguments[i].alias)
            continue;
        if (parameter->is_output)
            emit_target(e, expr->operands[i], &arguments[i].output);
        else
            arguments[i].input = emit_expression(e, expr->operands[i]);
        arguments[i].is_stored = parameter->is_output && expr_is_assignable(expr->operands[i]);
    }
    e->token = expr->token;
    return emit_call(e, expr->function, arguments);
}

static uint32_t parameter_type(emitter *e, const hlsl_variable *parameter)
{
    uint32_t type = emit_type(e, parameter->type);
    return parameter->is_output ? emit_pointer_type(e, SpvStorageClassFunction, type) : type;
}

static void begin_function(emitter *e, instance *self, const char *name)
{
    const hlsl_function *function = self->function;
    uint32_t count = function ? function->parameters.count : 0;
    builder_stream types = {0};
    e->current = self;
    e->head.count = e->body.count = 0;
    e->is_reachable = true;
    e->marked_token = NULL;
    ARRAY_PUSH(e->memory, types, emit_type(e, function ? function->result.type : &hlsl_void_type));
    for (uint32_t i = 0; i < count; i++) {
        if (!self->arguments[i].alias)
            ARRAY_PUSH(e->memory, types, parameter_type(e, function->parameters.items[i]));
    }
    uint32_t type = builder_type(&e->builder, SpvOpTypeFunction, (builder_words){types.items, types.count});
    builder_write(&e->builder, &e->head, SpvOpFunction,
                  WORDS(types.items[0], self->id, SpvFunctionControlMaskNone, type));
    builder_name(&e->builder, self->id, name);
    uint32_t first_id = e->builder.last_id + 1;
    for (uint32_t i = 1; i < types.count; i++)
        builder_write(&e->builder, &e->head, SpvOpFunctionParameter, WORDS(types.items[i], builder_id(&e->builder)));
    builder_write(&e->builder, &e->head, SpvOpLabel, WORDS(builder_id(&e->builder)));
    for (uint32_t i = 0, id = first_id; i < count; i++) {
        const hlsl_variable *parameter = function->parameters.items[i];
        if (self->arguments[i].alias)
            continue;
        e->token = parameter->name;
        resources_hold(e, self, parameter, self->arguments[i].resources);
        if (parameter->is_output) {
            builder_name(&e->builder, id, parameter->name->text);
            *emitter_id(e, self, (uintptr_t)parameter) = id++;
        } else {
            emit_void(e, SpvOpStore, WORDS(place_of_variable(e, parameter, parameter->name).base.id, id));
            id++;
        }
    }
}

static void write_function(emitter *e, const builder_stream *head, const builder_stream *body)
{
    builder_stream *out = &e->builder.sections[SECTION_FUNCTIONS];
    builder_append(&e->builder, out, head);
    builder_append(&e->builder, out, body);
    builder_write(&e->builder, out, SpvOpFunctionEnd, BUILDER_NO_WORDS);
}

static void emit_instance(emitter *e, instance *self)
{
    const hlsl_function *function = self->function;
    e->token = function ? function->name : self->initialised->name;
    begin_function(e, self, function ? function->full_name : arena_format(e->memory, "%s_initialiser", e->token->text));
    if (function) {
        if (function->result.is_precise)
            emitter_learn(e, &e->known->is_precise);
        emit_statement(e, function->body);
    } else {
        value content = emit_expression(e, self->initialised->initializer);
        place at = place_of_variable(e, self->initialised, self->initialised->name);
        place_store(e, &at, content);
    }
    if (e->is_reachable)
        emit_return(e, value_zero(e, function ? function->result.type->plain : &hlsl_void_type));
    write_function(e, &e->head, &e->body);
}

/* Adds up what inlining every call would make, since every device does that. */
static void measure(emitter *e, instance *self, uint32_t depth)
{
    if (self->is_measured || emitter_has_failed(e))
        return;
    self->is_on_path = true;
    for (uint32_t i = 0; i < self->callees.count; i++) {
        instance *callee = self->callees.items[i];
        e->token = callee->function ? callee->function->name : e->token;
        if (callee->is_on_path)
            diagnostic_help(emitter_error(e, KIND_COMPILE,
                                          "'%s' calls itself, directly or through other functions, "
                                          "and HLSL has no recursion",
                                          e->token->text),
                            "use a loop, with an array for a stack if it needs one");
        else if (depth + callee->call_depth >= HLSL_CALL_DEPTH_LIMIT)
            emitter_error(e, KIND_TOO_LARGE, "calls are nested deeper than the limit of %d", HLSL_CALL_DEPTH_LIMIT);
        measure(e, callee, depth + 1);
        self->call_depth = MAX(self->call_depth, callee->call_depth + 1);
        self->instruction_count += callee->instruction_count;
    }
    e->token = self->function ? self->function->name : e->token;
    if (self->instruction_count > HLSL_INLINED_INSTRUCTION_LIMIT && !emitter_has_failed(e))
        emitter_error(e, KIND_TOO_LARGE, "with its calls inlined, '%s' has more instructions than the limit of %d",
                      e->token->text, HLSL_INLINED_INSTRUCTION_LIMIT);
    self->is_on_path = false;
    self->is_measured = true;
}

void emit_begin_entry(emitter *e, instance *entry, const char *name)
{
    entry->id = builder_id(&e->builder);
    begin_function(e, entry, name);
}

static int compare_declarations(const void *first, const void *second)
{
    uint32_t a = (*(instance *const *)first)->initialised->order, b = (*(instance *const *)second)->initialised->order;
    return (a > b) - (a < b);
}

void emit_end_entry(emitter *e)
{
    instance *entry = e->current;
    emit_return(e, value_zero(e, &hlsl_void_type));
    builder_stream head = e->head, body = e->body;
    e->head = e->body = (builder_stream){0};
    ARRAY(instance *) initialisers = {0};
    for (uint32_t i = 0; i < e->instances.count && !emitter_has_failed(e); i++) {
        emit_instance(e, e->instances.items[i]);
        if (e->instances.items[i]->initialised)
            ARRAY_PUSH(e->memory, initialisers, e->instances.items[i]);
    }
    /* Only now is it known which static globals the kernel uses. They start in the order of their declarations. */
    if (initialisers.count)
        qsort((void *)initialisers.items, initialisers.count, sizeof(instance *), compare_declarations);
    for (uint32_t i = 0; i < initialisers.count; i++) {
        builder_write(&e->builder, &head, SpvOpFunctionCall,
                      WORDS(emit_type(e, &hlsl_void_type), builder_id(&e->builder), initialisers.items[i]->id));
        ARRAY_PUSH(e->memory, entry->callees, initialisers.items[i]);
    }
    write_function(e, &head, &body);
    measure(e, entry, 0);
}
