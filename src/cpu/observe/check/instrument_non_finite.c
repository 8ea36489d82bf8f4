/* instrument_non_finite.c: carries a blame beside each float, which names the operation that first made it a NaN or
 * an infinity, and reports it where the float is stored. What came in that way, or is a constant, is nobody's fault. */
#include <float.h>

#include "cpu/observe/check/instrument.h"

static bool is_real(const ir_node *node)
{
    return node->type == IR_F32 || node->type == IR_F64;
}

static ir_node *unless_finite(instrumenter *in, ir_node *value, ir_node *blame)
{
    ir_builder *b = &in->b;
    ir_node *largest = ir_real(b, value->type, value->type == IR_F32 ? FLT_MAX : DBL_MAX);
    return ir_ternary(b, IR_SELECT, ir_binary(b, IR_FLE, ir_unary(b, IR_FABS, value), largest), ir_int(b, 0), blame);
}

/* For a value that is not finite: the blame that it inherits, or else its own. */
static ir_node *settle_blame(instrumenter *in, ir_node *value, ir_node *inherited, uint32_t own)
{
    ir_node *blame = ir_int(&in->b, own);
    if (inherited)
        blame = ir_ternary(&in->b, IR_SELECT, is_zero(in, inherited), blame, inherited);
    return unless_finite(in, value, blame);
}

static bool is_finite_constant(const ir_node *node)
{
    uint64_t exponent = node->type == IR_F32 ? 0x7f800000u : 0x7ffull << 52;
    return node->op == IR_CONSTANT && (node->bits & exponent) != exponent;
}

/* NULL where the value is sure to be finite. */
static ir_node *blame_of(instrumenter *in, ir_node *value)
{
    if (!is_real(value) || is_finite_constant(value) || value->op == IR_S_TO_F || value->op == IR_U_TO_F ||
        value->op == IR_UNDEFINED)
        return NULL;
    ir_node *blame = in->values[value->id].blame;
    return blame ? blame : settle_blame(in, value, NULL, BLAME_INPUT);
}

static ir_node *any_blame(instrumenter *in, ir_node *const *args, uint32_t count)
{
    ir_node *blame = NULL;
    for (uint32_t i = 0; i < count; i++)
        blame = greater(in, blame, blame_of(in, args[i]));
    return blame;
}

/* The components of a vector share a site, so that one store of them counts once. */
static ir_node *blame_operation(instrumenter *in, ir_node *result, ir_node *inherited, const char *name)
{
    const struct {
        const ir_location *location;
        const char *name;
    } key = {in->b.location, name};
    uint32_t *site = map_ensure(in->b.kernel->memory, &in->operations, &key, sizeof key, sizeof *site);
    if (!*site)
        *site = add_site(in, &(check_site){.kind = SITE_OPERATION, .text = name});
    return settle_blame(in, result, inherited, *site);
}

/* Sums and products keep a NaN or an infinity, so one test at the end serves all those of a line. */
static ir_node *follow_plain(instrumenter *in, ir_node *node)
{
    value_shadow *shadow = &in->values[node->id];
    for (uint32_t i = 0; i < node->arg_count; i++) {
        const value_shadow *operand = &in->values[node->args[i]->id];
        bool is_shared = operand->is_plain && on_same_line(node, node->args[i]);
        shadow->inherited =
            greater(in, shadow->inherited, is_shared ? operand->inherited : blame_of(in, node->args[i]));
    }
    shadow->is_plain = true;
    return blame_operation(in, node, shadow->inherited, NULL);
}

static ir_node *follow_wave(instrumenter *in, ir_node *node)
{
    ir_node *blame = or_zero(in, blame_of(in, node->args[node->arg_count - 1]));
    if (node->op == IR_WAVE_READ)
        return ir_binary(&in->b, IR_WAVE_READ, node->args[0], blame);
    blame = across_wave(in, node, blame);
    return node->op == IR_WAVE_FIRST ? blame : settle_blame(in, node, blame, BLAME_INPUT);
}

/* NULL for a variable that only ever holds copies. */
static ir_variable *blame_variable(instrumenter *in, const ir_variable *variable)
{
    uint32_t wanted = FLOW_COMPUTED | FLOW_LIVE;
    if ((variable->type != IR_F32 && variable->type != IR_F64) ||
        (in->facts.variables[variable->id].flags & wanted) != wanted)
        return NULL;
    variable_shadow *shadow = &in->variables[variable->id];
    if (!shadow->blame)
        shadow->blame = ir_variable_create(in->b.kernel, IR_I32);
    return shadow->blame;
}

static ir_node *find_blame(instrumenter *in, ir_node *node)
{
    ir_node *const *args = node->args;
    switch (node->op) {
    case IR_FADD:
    case IR_FSUB:
    case IR_FMUL:
    case IR_FMA: return follow_plain(in, node);
    case IR_FDIV: return blame_operation(in, node, any_blame(in, args, 2), "division");
    case IR_SQRT: return blame_operation(in, node, blame_of(in, args[0]), "sqrt");
    case IR_F_TO_F: return blame_operation(in, node, blame_of(in, args[0]), NULL);
    case IR_HALF_TO_F: return in->values[args[0]->id].blame;
    case IR_FMIN:
    case IR_FMAX: return unless_finite(in, node, or_zero(in, any_blame(in, args, 2)));
    case IR_FNEG:
    case IR_FABS:
    case IR_FLOOR:
    case IR_CEIL:
    case IR_TRUNC:
    case IR_ROUND_EVEN: return in->values[args[0]->id].blame;
    case IR_SELECT: {
        ir_node *if_true = or_zero(in, blame_of(in, args[1]));
        return ir_ternary(&in->b, IR_SELECT, args[0], if_true, or_zero(in, blame_of(in, args[2])));
    }
    case IR_BITCAST:
    case IR_MAKE_DOUBLE: {
        ir_node *stored = in->values[args[node->arg_count - 1]->id].blame;
        return stored ? settle_blame(in, node, stored, BLAME_INPUT) : NULL;
    }
    case IR_GET: {
        ir_variable *variable = blame_variable(in, node->variable);
        return variable ? ir_get(&in->b, variable) : NULL;
    }
    case IR_WAVE_FIRST:
    case IR_WAVE_READ:
    case IR_WAVE_REDUCE:
    case IR_WAVE_PREFIX: return follow_wave(in, node);
    default: return NULL;
    }
}

static void blame_function(instrumenter *in, const ir_node *mark, ir_node *value, ir_node *inherited)
{
    for (uint32_t i = 1; i < mark->arg_count; i++) {
        if (value == mark->args[i])
            return;
    }
    if (!is_real(value) || value->list != mark->list)
        return;
    in->values[value->id].blame = blame_operation(in, value, inherited, mark->mark->text);
    in->values[value->id].is_plain = false;
}

/* Later code may go round the function's last step: a sum fuses with its product, and a store undoes its cast. */
static void follow_function(instrumenter *in, const ir_node *mark)
{
    ir_node *result = mark->args[0], *inherited = any_blame(in, mark->args + 1, mark->arg_count - 1);
    blame_function(in, mark, result, inherited);
    for (uint32_t i = 0; result->op == IR_FMUL && i < 2; i++)
        blame_function(in, mark, result->args[i], inherited);
    if (result->op == IR_BITCAST && result->args[0]->op != IR_CONSTANT && result->args[0]->list == mark->list)
        in->values[result->args[0]->id].blame = in->values[result->id].blame;
}

void follow_non_finite(instrumenter *in, ir_node *node)
{
    if (node->op == IR_SET) {
        ir_variable *variable = blame_variable(in, node->variable);
        if (variable)
            ir_set(&in->b, variable, or_zero(in, blame_of(in, node->args[0])));
    } else if (node->op == IR_MARK) {
        if (node->mark->kind == IR_MARK_MATH)
            follow_function(in, node);
    } else if (is_real(node) && flow_has(&in->facts, node, FLOW_LIVE)) {
        in->values[node->id].blame = find_blame(in, node);
    } else if (node->op == IR_BITCAST || node->op == IR_DOUBLE_HIGH) {
        in->values[node->id].blame = in->values[node->args[0]->id].blame;
    } else if (node->op == IR_F_TO_HALF && flow_has(&in->facts, node, FLOW_LIVE)) {
        ir_node *rounded = ir_unary(&in->b, IR_HALF_TO_F, node);
        in->values[node->id].blame = blame_operation(in, rounded, blame_of(in, node->args[0]), NULL);
    }
}

void report_non_finite(instrumenter *in, const access_run *stores, ir_node *inside)
{
    ir_builder *b = &in->b;
    const ir_node *first = stores->words[0];
    uint32_t count = in->texel ? MIN(in->texel->arg_count, SITE_MAX_WORDS) : stores->count;
    ir_node *args[2 + 2 * SITE_MAX_WORDS] = {first->args[IR_INDEX], first->args[IR_OFFSET]};
    ir_node *is_blamed = NULL;
    for (uint32_t i = 0; i < count; i++) {
        ir_node *value = in->texel ? in->texel->args[i] : stores->words[i]->args[IR_VALUE];
        ir_node *blame = in->values[value->id].blame;
        args[2 + 2 * i] = or_zero(in, blame);
        args[3 + 2 * i] = value->op == IR_DOUBLE_HIGH ? ir_convert(b, IR_F_TO_F, IR_F32, value->args[0])
                          : value->op == IR_F_TO_HALF ? ir_unary(b, IR_HALF_TO_F, value)
                                                      : value;
        if (!blame)
            continue;
        ir_node *is_site = ir_binary(b, IR_ULT, ir_binary(b, IR_SUB, blame, ir_int(b, 1)), ir_int(b, BLAME_INPUT - 1));
        is_blamed = is_blamed ? ir_binary(b, IR_OR, is_blamed, is_site) : is_site;
    }
    in->texel = NULL;
    if (!is_blamed)
        return;
    uint32_t site = add_site(
        in, &(check_site){
                .kind = SITE_NON_FINITE, .memory = first->memory, .choice = ir_choice(first), .word_count = count});
    add_hook(in, ir_binary(b, IR_AND, is_blamed, inside), site, args, 2 + 2 * count);
}
