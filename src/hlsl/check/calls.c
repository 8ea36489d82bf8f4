/* calls.c: chooses among a function's overloads: the one whose conversions cost least in all. */
#include "hlsl/check/typing.h"
#include "hlsl/reflect.h"

enum { CANDIDATES_SHOWN = 6 };
#define COST_OF_UNKNOWN (INT64_C(1) << 40)

static int argument_cost(const hlsl_parser *p, const hlsl_variable *parameter, const hlsl_expr *argument)
{
    int in = parameter->is_input ? conversion_cost_of(p, argument, parameter->type) : 0;
    int out = parameter->is_output ? conversion_cost(p, parameter->type, argument->type) : 0;
    if (in < 0 || out < 0)
        return CONVERSION_IMPOSSIBLE;
    /* An output keeps its size, though DXC lets a scalar take the first of several numbers. */
    bool resizes = parameter->type->scalar_count != argument->type->scalar_count && type_is_numeric(parameter->type);
    return parameter->is_output && resizes && argument->type->scalar_count > 1 ? CONVERSION_IMPOSSIBLE : in + out;
}

static bool takes_count(const hlsl_function *function, uint32_t count)
{
    count += function->is_method;
    for (uint32_t i = count; i < function->parameters.count; i++) {
        if (!function->parameters.items[i]->initializer && !function->parameters.items[i]->pending_initializer)
            return false;
    }
    return count <= function->parameters.count;
}

static int64_t call_cost(const hlsl_parser *p, const hlsl_function *function, hlsl_exprs arguments)
{
    if (!takes_count(function, arguments.count))
        return CONVERSION_IMPOSSIBLE;
    int64_t total = 0;
    for (uint32_t i = 0; i < arguments.count; i++) {
        const hlsl_variable *parameter = function->parameters.items[i + function->is_method];
        int cost = argument_cost(p, parameter, arguments.items[i]);
        if (cost < 0)
            return cost;
        /* An overload for a type that treadle lacks is the last resort. */
        total += parameter->type->kind == TYPE_UNKNOWN ? COST_OF_UNKNOWN : cost;
    }
    return total;
}

static void note_candidate(hlsl_parser *p, diagnostic *subject, const hlsl_function *function)
{
    hlsl_note(subject, function->name, arena_format(p->memory, "there is %s", hlsl_signature(p->memory, function)));
}

static void report_mismatch(hlsl_parser *p, const hlsl_token *name, const hlsl_function *function, hlsl_exprs arguments)
{
    diagnostic *subject = NULL;
    uint32_t wanted = function->parameters.count - function->is_method;
    if (function->next_overload) {
        subject =
            parser_error(p, KIND_TYPE, name, "no overload of '%s' takes %s", name->text, expr_list_types(p, arguments));
    } else if (!takes_count(function, arguments.count)) {
        subject = parser_error(p, KIND_TYPE, name, "'%s' takes %u argument%s, but is given %u", name->text, wanted,
                               wanted == 1 ? "" : "s", arguments.count);
    } else {
        hlsl_variable *const *parameters = function->parameters.items + function->is_method;
        uint32_t i = 0;
        while (argument_cost(p, parameters[i], arguments.items[i]) >= 0)
            i++;
        subject =
            parser_error(p, KIND_TYPE, arguments.items[i]->token, "argument %u of '%s' must be %s, but this is %s",
                         i + 1, name->text, parameters[i]->type->name, arguments.items[i]->type->name);
    }
    for (int shown = 0; function && shown < CANDIDATES_SHOWN; function = function->next_overload, shown++)
        note_candidate(p, subject, function);
}

static hlsl_expr *find_object(hlsl_parser *p, const hlsl_token *name, const hlsl_function *method, hlsl_expr *object)
{
    const hlsl_variable *self = method->parameters.items[0];
    if (!object && p->function && p->function->is_method)
        object = expr_variable(p, p->function->parameters.items[0], name);
    object = object ? expr_base(p, object, self->type) : NULL;
    if (!object)
        return expr_error(p, name, "'%s' is a method of %s, so it needs an object", name->text, self->type->name);
    const hlsl_expr *root = expr_root(object);
    bool is_uniform = root->kind == EXPR_VARIABLE && root->variable->storage == STORAGE_UNIFORM && !p->unit->needs_dxc;
    if ((self->is_written && is_uniform) || ((self->is_written || !method->body) && expr_is_assignable(object)))
        expr_mark_written(p, object);
    return object;
}

static hlsl_expr *make_call(hlsl_parser *p, const hlsl_token *name, hlsl_function *function, hlsl_expr *object,
                            hlsl_exprs arguments)
{
    template_require_body(p, function);
    uint32_t count = function->parameters.count;
    hlsl_expr **operands = ARENA_ARRAY(p->memory, hlsl_expr *, count);
    if (object && !function->is_method)
        parser_fxc_refuses(p, name, "a call of a static method on an object");
    if (function->is_method)
        operands[0] = find_object(p, name, function, object);
    for (uint32_t i = function->is_method; i < count; i++) {
        hlsl_variable *parameter = function->parameters.items[i];
        uint32_t index = i - function->is_method;
        if (index >= arguments.count)
            template_require_default(p, function, parameter);
        operands[i] = index < arguments.count ? arguments.items[index] : parameter->initializer;
        if (parameter->is_output && type_is_numeric(parameter->type) &&
            operands[i]->type->scalar_count < parameter->type->scalar_count)
            parser_fxc_refuses(p, operands[i]->token, "an output that is cut short");
        if (parameter->is_output && parameter->is_input && operands[i]->kind == EXPR_INDEX &&
            operands[i]->operands[1]->has_effects && operands[i]->operands[1]->kind != EXPR_CALL)
            hlsl_remark(p->unit, CONCERN_COMPILERS_DIFFER, operands[i]->token,
                        "DXC and treadle compute this index once, but FXC computes it again after the call");
        /* FXC lets a global resource be passed as `inout`, where the function only uses it. */
        if (!parameter->is_output)
            operands[i] = expr_convert(p, operands[i], parameter->type);
        else if (expr_is_assignable(operands[i]) || !parameter->is_input || !parameter->type->holds_resource)
            expr_mark_written(p, operands[i]);
    }
    hlsl_expr *call = expr_new(p, EXPR_CALL, function->result.type, name, operands, count);
    call->function = function;
    return call;
}

/* Under FXC a function that fits hides the intrinsic of its name. Under DXC only a method or a qualified name does,
 * and a function that would call itself was written for DXC. */
static bool hides_intrinsic(hlsl_parser *p, const hlsl_token *name, const hlsl_function *best)
{
    if (best && (best->is_member || (name > p->first && name[-1].kind == TOKEN_COLON_COLON)))
        return true;
    if (!best || p->unit->needs_dxc || best == p->function)
        return false;
    hlsl_remark(p->unit, CONCERN_COMPILERS_DIFFER, best->name,
                "FXC and treadle call this '%s', but DXC calls the intrinsic of that name", name->text);
    return true;
}

/* The best of a call's candidates so far. */
typedef struct contest {
    hlsl_candidate best;
    hlsl_function *rival;
    int64_t least_cost;
} contest;

static void enter_contest(hlsl_parser *p, contest *state, hlsl_candidate each, hlsl_exprs arguments)
{
    const hlsl_function *function = each.function;
    for (uint32_t i = 0; function->instance && i <= function->parameters.count; i++)
        parser_complete_type(p, i ? function->parameters.items[i - 1]->type : function->result.type);
    p->match_count += 1 + function->parameters.count;
    int64_t cost = call_cost(p, function, arguments);
    if (cost < 0 || cost > state->least_cost || (cost == state->least_cost && each.rank < state->best.rank))
        return;
    if (cost < state->least_cost || each.rank > state->best.rank)
        *state = (contest){each, NULL, cost};
    else if (!parser_are_same_function(function, state->best.function)) /* as a template and its prototype are */
        state->rival = each.function;
}

hlsl_expr *expr_template_call(hlsl_parser *p, const hlsl_token *name, const hlsl_symbol *symbol, hlsl_expr *object,
                              const template_arguments *given, hlsl_exprs arguments)
{
    if (expr_any_unknown(arguments.items, arguments.count) || p->is_lost)
        return expr_unknown(p, name);
    contest found = {.least_cost = INT64_MAX};
    const hlsl_function *nearest = NULL; /* for the message, where none fits */
    int hidden = 0;
    for (const hlsl_symbol *set = symbol; set && hidden < HLSL_TYPE_DEPTH_LIMIT; set = set->used, hidden++) {
        for (hlsl_function *each = given ? NULL : set->function; each; each = each->next_overload)
            enter_contest(p, &found, (hlsl_candidate){each, INT32_MAX - hidden}, arguments);
        hlsl_candidates instances = template_list_candidates(p, set, name, given, arguments);
        for (uint32_t i = 0; i < instances.count; i++)
            enter_contest(p, &found, instances.items[i], arguments);
        nearest = nearest ? nearest : instances.count ? instances.items[0].function : given ? NULL : set->function;
    }
    if (p->match_count > HLSL_MATCH_LIMIT)
        parser_give_up(p, name, "choosing overloads for this file's calls takes more steps than", HLSL_MATCH_LIMIT);
    hlsl_function *best = found.best.function;
    const hlsl_intrinsic *intrinsic = object || given ? NULL : hlsl_intrinsic_find(name->text);
    if (!symbol || (intrinsic && expr_intrinsic_accepts(p, intrinsic, arguments) &&
                    !hides_intrinsic(p, name, found.rival ? NULL : best)))
        return expr_intrinsic(p, name, intrinsic, arguments);
    if (best && (!found.rival || found.least_cost >= COST_OF_UNKNOWN))
        return make_call(p, name, best, object, arguments);
    if (best) {
        diagnostic *subject = parser_error(p, KIND_TYPE, name, "more than one overload of '%s' fits %s equally well",
                                           name->text, expr_list_types(p, arguments));
        note_candidate(p, subject, best);
        note_candidate(p, subject, found.rival);
        diagnostic_help(subject, "cast the arguments to the types of the one that is meant");
    } else if (nearest) {
        report_mismatch(p, name, nearest, arguments);
    } else {
        diagnostic *subject = parser_error(p, KIND_TYPE, name, "no instance of the template '%s' takes %s", name->text,
                                           expr_list_types(p, arguments));
        hlsl_note(subject, symbol->token, "it is declared here");
        diagnostic_help(subject,
                        "give the arguments types that agree, or spell out the template's, as in %s<float>(...)",
                        name->text);
    }
    return expr_unknown(p, name);
}

hlsl_expr *expr_call(hlsl_parser *p, const hlsl_token *name, const hlsl_symbol *symbol, hlsl_expr *object,
                     hlsl_exprs arguments)
{
    return expr_template_call(p, name, symbol, object, NULL, arguments);
}
