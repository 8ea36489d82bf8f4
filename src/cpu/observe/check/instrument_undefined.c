/* instrument_undefined.c: carries a token beside each value that may be undefined, and reports it only where it
 * decides something, because loading a value and then discarding it is common and correct. */
#include "cpu/observe/check/instrument.h"

static ir_node *token_of(const instrumenter *in, const ir_node *node)
{
    return in->values[node->id].token;
}

static ir_node *any_token(instrumenter *in, ir_node *const *args, uint32_t count)
{
    ir_node *token = NULL;
    for (uint32_t i = 0; i < count; i++)
        token = greater(in, token, token_of(in, args[i]));
    return token;
}

static ir_variable *token_variable(instrumenter *in, const ir_variable *variable)
{
    variable_shadow *shadow = &in->variables[variable->id];
    if (!shadow->token)
        shadow->token = ir_variable_create(in->b.kernel, IR_I32);
    return shadow->token;
}

/* One defined operand can settle the result, as the first does in `i < n && values[i] > 0`. */
static ir_node *follow_absorbing(instrumenter *in, const ir_node *node)
{
    ir_builder *b = &in->b;
    ir_node *token = any_token(in, node->args, 2);
    for (uint32_t i = 0; i < 2; i++) {
        ir_node *operand = node->args[i], *settles = operand;
        if (!token_of(in, node->args[1 - i]))
            continue;
        if (operand->type == IR_I32)
            settles = ir_binary(b, IR_EQ, operand, ir_int(b, node->op == IR_OR ? UINT32_MAX : 0));
        else if (node->op == IR_AND)
            settles = ir_not(b, operand);
        token = ir_ternary(b, IR_SELECT, settles, or_zero(in, token_of(in, operand)), token);
    }
    return token;
}

static ir_node *follow_select(instrumenter *in, const ir_node *node)
{
    ir_node *if_true = token_of(in, node->args[1]), *if_false = token_of(in, node->args[2]), *chosen = if_true;
    if (if_true != if_false)
        chosen = ir_ternary(&in->b, IR_SELECT, node->args[0], or_zero(in, if_true), or_zero(in, if_false));
    return greater(in, token_of(in, node->args[0]), chosen);
}

static ir_node *origin_token(instrumenter *in, uint32_t site)
{
    return ir_int(&in->b, TOKEN_ERROR | site << TOKEN_WORD_BITS);
}

/* A value keeps the first token of its rank, since later hazards only follow from that. */
static void follow_hazard(instrumenter *in, const ir_node *mark)
{
    ir_builder *b = &in->b;
    const ir_node *copy = mark->args[0];
    if (!flow_has(&in->facts, copy, FLOW_LIVE))
        return;
    uint32_t rank = hazard_get_info((ir_hazard)mark->bits)->rank;
    uint32_t site = add_site(
        in, &(check_site){.kind = SITE_HAZARD, .hazard = (ir_hazard)mark->bits, .scalars = mark->mark->scalars + 1});
    ir_node *old = or_zero(in, token_of(in, copy)), *own = ir_int(b, rank | site << TOKEN_WORD_BITS);
    ir_node *is_first = ir_binary(b, IR_AND, copy->args[0], ir_binary(b, IR_ULT, old, ir_int(b, rank)));
    if (mark->arg_count > 1 && !in->kernel->screen)
        own = add_hook(in, is_first, site, mark->args + 1, mark->arg_count - 1);
    in->values[copy->id].token = ir_ternary(b, IR_SELECT, is_first, own, old);
}

/* Drops a token whose rank is from `first` up to `end`. */
static ir_node *drop_weak(instrumenter *in, const ir_node *node, uint32_t first, uint32_t end)
{
    ir_builder *b = &in->b;
    ir_node *token = any_token(in, node->args, node->arg_count);
    if (!token || !in->has_weak_tokens || first == end)
        return token;
    ir_node *is_weak = ir_binary(b, IR_ULT, ir_binary(b, IR_SUB, token, ir_int(b, first)), ir_int(b, end - first));
    return ir_ternary(b, IR_SELECT, is_weak, ir_int(b, 0), token);
}

/* An idle lane reads as zero. The importer reads a constant to ask whether a lane is active, which is no mistake. */
static ir_node *follow_lane_read(instrumenter *in, const ir_node *node)
{
    ir_builder *b = &in->b;
    if (node->args[1]->op == IR_CONSTANT)
        return NULL;
    ir_node *marked = ir_binary(b, IR_ADD, or_zero(in, token_of(in, node->args[1])), ir_int(b, 1));
    ir_node *read = ir_binary(b, IR_WAVE_READ, node->args[0], marked);
    return ir_ternary(b, IR_SELECT, is_zero(in, read),
                      origin_token(in, add_site(in, &(check_site){.kind = SITE_IDLE_LANE})),
                      ir_binary(b, IR_SUB, read, ir_int(b, 1)));
}

static ir_node *find_token(instrumenter *in, const ir_node *node)
{
    switch (node->op) {
    case IR_UNDEFINED: {
        uint32_t site =
            add_site(in, &(check_site){.kind = SITE_VARIABLE, .text = node->mark ? node->mark->text : NULL});
        in->values[node->id].site = site;
        return origin_token(in, site);
    }
    case IR_GET: return ir_get(&in->b, token_variable(in, node->variable));
    case IR_AND:
    case IR_OR:
    case IR_MUL: return follow_absorbing(in, node);
    case IR_SELECT: return ir_is_copy(node) ? token_of(in, node->args[1]) : follow_select(in, node);
    case IR_FMIN:
    case IR_FMAX: return drop_weak(in, node, TOKEN_NAN, TOKEN_HARMLESS);
    case IR_WAVE_BALLOT: return NULL; /* the undefined lanes' bits may yet be masked away */
    case IR_WAVE_READ: return follow_lane_read(in, node);
    case IR_WAVE_FIRST:
    case IR_WAVE_REDUCE:
    case IR_WAVE_PREFIX: return across_wave(in, node, token_of(in, node->args[node->arg_count - 1]));
    default: return drop_weak(in, node, 0, node->type == IR_BOOL ? TOKEN_HARMLESS : 0);
    }
}

/* Other compilers give a variable's declaration no line, so its first use stands in. */
static void place_variable(instrumenter *in, const ir_node *node)
{
    uint32_t *site = &in->variables[node->variable->id].unplaced_site;
    if (node->op == IR_SET && node->args[0]->op == IR_UNDEFINED) {
        *site = in->values[node->args[0]->id].site;
    } else if (node->op == IR_GET && *site) {
        in->kernel->sites.items[*site].location = node->location;
        *site = 0;
    }
}

void follow_undefined(instrumenter *in, ir_node *node)
{
    if ((node->op == IR_SET || node->op == IR_GET) && !kernel_is_hlsl(in->kernel))
        place_variable(in, node);
    if (node->op == IR_SET) {
        if (in->facts.variables[node->variable->id].flags & FLOW_LIVE)
            ir_set(&in->b, token_variable(in, node->variable), or_zero(in, token_of(in, node->args[0])));
    } else if (node->op == IR_MARK && node->mark->kind == IR_MARK_HAZARD) {
        follow_hazard(in, node);
    } else if (node->op == IR_MARK) {
        /* Going by a function's inputs leaves the tokens of its workings unused. */
        const ir_node *result = node->mark->kind == IR_MARK_MATH ? node->args[0] : NULL;
        if (result && result->list == node->list)
            in->values[result->id].token = any_token(in, node->args + 1, node->arg_count - 1);
    } else if (flow_has(&in->facts, node, FLOW_LIVE)) {
        in->values[node->id].token = find_token(in, node);
    }
}

void report_undefined(instrumenter *in, ir_node *token, const char *use, const ir_memory *memory, bool is_index)
{
    if (!token)
        return;
    uint32_t site = add_site(in, &(check_site){.kind = SITE_USE, .text = use, .memory = memory, .is_index = is_index});
    add_hook(in, ir_binary(&in->b, IR_NE, token, ir_int(&in->b, 0)), site, &token, 1);
}
