/* statements.c: structured control flow. Code that cannot be reached is not emitted, so it needs nothing bound. */
#include "hlsl/emit/emitter.h"

static jump_target new_target(emitter *e)
{
    return (jump_target){builder_id(&e->builder), false};
}

void emit_forget(emitter *e, uint32_t variable, const hlsl_type *type)
{
    if (e->on_continue && !e->guards.portable)
        emit_void(e, SpvOpStore, WORDS(variable, emit_op(e, SpvOpUndef, type, BUILDER_NO_WORDS).id));
}

static void emit_declaration(emitter *e, const hlsl_variable *variable)
{
    const hlsl_expr *initializer = variable->initializer;
    bool is_static = variable->storage == STORAGE_STATIC;
    bool is_constant = initializer && initializer->kind == EXPR_CONSTANT;
    if (is_static ? !initializer || is_constant
                  : is_constant && variable->is_const && type_is_aggregate(variable->type))
        return;
    place at = place_of_variable(e, variable, variable->name);
    if (!initializer) {
        emit_forget(e, at.base.id, at.type);
        return;
    }
    conditional once = {0};
    if (is_static) {
        uint32_t *is_new = emitter_id(e, initializer, 0);
        if (!*is_new)
            *is_new = emit_global(e, SpvStorageClassPrivate, emit_type(e, e->boolean), NULL,
                                  value_number(e, e->boolean, 1).id);
        once = emit_only_if(e, emit_op(e, SpvOpLoad, e->boolean, WORDS(*is_new)), &hlsl_void_type);
        emit_void(e, SpvOpStore, WORDS(*is_new, value_zero(e, e->boolean).id));
    }
    place_store(e, &at, emit_expression(e, initializer));
    emit_end_if(e, &once, (value){0});
}

static SpvSelectionControlMask selection_control(hlsl_hint hint)
{
    return hint == HINT_FLATTEN  ? SpvSelectionControlFlattenMask
           : hint == HINT_BRANCH ? SpvSelectionControlDontFlattenMask
                                 : SpvSelectionControlMaskNone;
}

static void emit_if(emitter *e, const hlsl_statement *statement)
{
    value condition = emit_expression(e, statement->expression);
    if (condition.numbers) {
        emit_statement(e, condition.numbers[0].natural ? statement->body : statement->otherwise);
        return;
    }
    uint32_t then = builder_id(&e->builder);
    jump_target merge = {builder_id(&e->builder), !statement->otherwise};
    uint32_t otherwise = statement->otherwise ? builder_id(&e->builder) : merge.label;
    e->token = statement->token;
    emit_void(e, SpvOpSelectionMerge, WORDS(merge.label, selection_control(statement->hint)));
    emit_terminator(e, SpvOpBranchConditional, WORDS(condition.id, then, otherwise));
    emit_label(e, then);
    e->if_depth++;
    emit_statement(e, statement->body);
    emit_jump(e, &merge);
    if (statement->otherwise) {
        emit_label(e, otherwise);
        emit_statement(e, statement->otherwise);
        emit_jump(e, &merge);
    }
    e->if_depth--;
    emit_merge(e, &merge);
}

static void emit_loop_test(emitter *e, const hlsl_statement *loop, uint32_t again, jump_target *merge)
{
    value condition = loop->expression ? emit_expression(e, loop->expression) : (value){0};
    e->token = loop->token;
    if (!condition.id || (condition.numbers && condition.numbers[0].natural)) {
        emit_terminator(e, SpvOpBranch, WORDS(again));
        return;
    }
    merge->is_reached = true;
    emit_terminator(e, SpvOpBranchConditional, WORDS(condition.id, again, merge->label));
}

static void emit_trip_test(emitter *e, const hlsl_statement *loop, const place *trips, jump_target *merge)
{
    value count = place_load(e, trips);
    place_store(e, trips, value_with_number(e, TOKEN_PLUS, count, 1));
    uint32_t again = builder_id(&e->builder);
    merge->is_reached = true;
    emit_terminator(e, SpvOpBranchConditional,
                    WORDS(value_with_number(e, TOKEN_LESS, count, loop->trip_limit).id, again, merge->label));
    emit_label(e, again);
}

static void emit_loop(emitter *e, const hlsl_statement *loop)
{
    jump_target header = new_target(e), first = new_target(e), next = new_target(e), merge = new_target(e);
    jump_target *outer_break = e->on_break, *outer_continue = e->on_continue;
    SpvLoopControlMask control = loop->hint == HINT_UNROLL ? SpvLoopControlUnrollMask
                                 : loop->hint == HINT_LOOP ? SpvLoopControlDontUnrollMask
                                                           : SpvLoopControlMaskNone;
    place trips = place_of_local(loop->trip_limit ? emit_local(e, e->word, NULL) : 0, e->word, loop->token);
    if (loop->trip_limit)
        place_store(e, &trips, value_word(e, 0));
    emit_jump(e, &header);
    emit_label(e, header.label);
    emit_void(e, SpvOpLoopMerge, WORDS(merge.label, next.label, control));
    emit_jump(e, &first);
    emit_label(e, first.label);
    if (loop->kind == STATEMENT_WHILE) {
        uint32_t body = builder_id(&e->builder);
        emit_loop_test(e, loop, body, &merge);
        emit_label(e, body);
    }
    if (loop->trip_limit)
        emit_trip_test(e, loop, &trips, &merge);
    e->on_break = &merge;
    e->on_continue = &next;
    emit_statement(e, loop->body);
    e->on_break = outer_break;
    e->on_continue = outer_continue;
    emit_jump(e, &next);
    emit_label(e, next.label);
    if (next.is_reached && loop->step)
        emit_expression(e, loop->step);
    e->token = loop->token;
    if (next.is_reached && loop->kind == STATEMENT_DO)
        emit_loop_test(e, loop, header.label, &merge);
    emit_jump(e, &header);
    emit_merge(e, &merge);
}

static void emit_switch(emitter *e, const hlsl_statement *statement)
{
    value selector = emit_expression(e, statement->expression);
    jump_target merge = new_target(e), *outer_break = e->on_break;
    builder_stream words = {0}, labels = {0};
    ARRAY_PUSH(e->memory, words, selector.id);
    ARRAY_PUSH(e->memory, words, merge.label);
    /* Labels in a row share a block. */
    bool follows_label = false;
    for (const hlsl_statement *each = statement->body->body; each; each = each->next) {
        bool is_label = each->kind == STATEMENT_CASE;
        if (is_label && !follows_label)
            ARRAY_PUSH(e->memory, labels, builder_id(&e->builder));
        if (is_label && each->expression) {
            uint64_t bits = treadle_value_convert(each->expression->numbers[0], selector.type->machine).natural;
            ARRAY_PUSH(e->memory, words, (uint32_t)bits);
            if (type_bits(selector.type) == 64)
                ARRAY_PUSH(e->memory, words, (uint32_t)(bits >> 32));
            ARRAY_PUSH(e->memory, words, e->builder.last_id);
        } else if (is_label) {
            words.items[1] = e->builder.last_id;
        }
        follows_label = is_label;
    }
    merge.is_reached = words.items[1] == merge.label;
    e->token = statement->token;
    emit_void(e, SpvOpSelectionMerge, WORDS(merge.label, selection_control(statement->hint)));
    emit_terminator(e, SpvOpSwitch, (builder_words){words.items, words.count});
    e->on_break = &merge;
    follows_label = false;
    const uint32_t *label = labels.items;
    for (const hlsl_statement *each = statement->body->body; each; each = each->next) {
        if (each->kind == STATEMENT_CASE && !follows_label) {
            emit_jump(e, &(jump_target){*label, true});
            emit_label(e, *label++);
        }
        follows_label = each->kind == STATEMENT_CASE;
        emit_statement(e, each);
    }
    e->on_break = outer_break;
    emit_jump(e, &merge);
    emit_merge(e, &merge);
}

void emit_discard(emitter *e)
{
    if (emitter_require_pixel_stage(e, e->token->text, "use `return` to end a thread"))
        emit_terminator(e, SpvOpKill, BUILDER_NO_WORDS);
}

void emit_return(emitter *e, value result)
{
    resources_hold(e, e->current, e->current, result.resources);
    if (result.type->kind == TYPE_VOID)
        emit_terminator(e, SpvOpReturn, BUILDER_NO_WORDS);
    else
        emit_terminator(e, SpvOpReturnValue, WORDS(result.id));
}

void emit_statement(emitter *e, const hlsl_statement *statement)
{
    if (!statement || !e->is_reachable || emitter_has_failed(e))
        return;
    e->token = statement->token;
    switch (statement->kind) {
    case STATEMENT_BLOCK:
        for (const hlsl_statement *each = statement->body; each; each = each->next)
            emit_statement(e, each);
        break;
    case STATEMENT_EXPRESSION: emit_expression(e, statement->expression); break;
    case STATEMENT_DECLARE: emit_declaration(e, statement->variable); break;
    case STATEMENT_IF: emit_if(e, statement); break;
    case STATEMENT_WHILE:
    case STATEMENT_DO: emit_loop(e, statement); break;
    case STATEMENT_SWITCH: emit_switch(e, statement); break;
    case STATEMENT_CASE: break;
    case STATEMENT_BREAK: emit_jump(e, e->on_break); break;
    case STATEMENT_CONTINUE: emit_jump(e, e->on_continue); break;
    case STATEMENT_DISCARD: emit_discard(e); break;
    case STATEMENT_RETURN: {
        value result =
            statement->expression ? emit_expression(e, statement->expression) : value_zero(e, &hlsl_void_type);
        e->token = statement->token;
        emit_return(e, result);
    }
    }
}
