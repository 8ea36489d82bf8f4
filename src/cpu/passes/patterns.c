/* patterns.c: how a value changes from lane to lane: by a fixed step, within runs of some length.
 * A step of 1 makes an access contiguous and a step of 0 makes it scalar, so most of the speed starts here. */
#include "cpu/abi.h"
#include "cpu/passes/facts.h"

enum { SMOOTH_FACTOR = 4 };

uint32_t facts_zero_bits(const ir_facts *facts, uint32_t run)
{
    return run >= facts->run ? facts->zero_bits : MIN(facts->zero_bits, ir_trailing_zeros(facts->step * run));
}

void facts_settle(ir_facts *facts, ir_spread least, uint32_t width)
{
    if (facts->run == 1)
        facts->step = 0;
    facts->spread = facts->run < width ? IR_VARYING : facts->step ? IR_AFFINE : MIN(least, IR_SAME_IN_BATCH);
    facts->is_smooth |= facts->run > 1;
    if (facts->spread <= IR_SAME_IN_BATCH) /* in a loop with wider batches too */
        facts->run = CPU_MAX_LANES;
}

static uint32_t run_of_bits(uint32_t bits, uint32_t run)
{
    return bits < 8 ? MIN(run, 1U << bits) : run;
}

/* The longest run in which x counts up by one from a multiple of the run's length. */
static uint32_t aligned_run(const ir_facts *x, uint32_t run)
{
    return x->step == 1 ? run_of_bits(x->zero_bits, run) : 1;
}

static void set_pattern(ir_facts *result, uint32_t run, uint32_t step)
{
    result->run = run;
    result->step = step;
}

/* For a count that is combined with a value that is the same throughout the run. */
static void find_bitwise_pattern(ir_node *node, const ir_node *count, const ir_node *other, uint32_t run)
{
    run = other->facts.step ? 1 : aligned_run(&count->facts, run);
    uint32_t low_ones = other->op == IR_CONSTANT ? ir_trailing_zeros(~(uint32_t)other->bits) : 0;
    if (node->op == IR_AND && low_ones)
        set_pattern(&node->facts, run_of_bits(low_ones, run), 1);
    else
        set_pattern(&node->facts, run_of_bits(other->facts.zero_bits, run), node->op != IR_AND);
}

/* A comparison keeps its result through a run that cannot straddle the bound. */
static uint32_t comparison_run(const ir_node *node, uint32_t run)
{
    const ir_facts *x = &node->args[0]->facts, *y = &node->args[1]->facts;
    bool orders = ir_op_has(node->op, IR_TRAIT_ORDER);
    if (x->step == y->step)
        return orders ? MIN(aligned_run(x, run), aligned_run(y, run)) : run;
    if (!orders || (x->step && y->step))
        return 1;

    const ir_node *bound = node->args[x->step != 0];
    bool splits_at_bound = ir_op_has(node->op, IR_TRAIT_STRICT) == (x->step != 0); /* else just above it */
    uint32_t bits = splits_at_bound            ? bound->facts.zero_bits
                    : bound->op == IR_CONSTANT ? ir_trailing_zeros((uint32_t)bound->bits + 1)
                                               : 0;
    return run_of_bits(bits, aligned_run(x->step ? x : y, run));
}

/* For an operation of which some argument has a step. */
static void find_stepped_pattern(ir_node *node, uint32_t run)
{
    ir_facts *result = &node->facts;
    set_pattern(result, 1, 0);
    if (node->op == IR_SELECT && !node->args[0]->facts.step && node->args[1]->facts.step == node->args[2]->facts.step)
        set_pattern(result, run, node->args[1]->facts.step);
    if (node->arg_count != 2)
        return;

    const ir_node *x = node->args[0], *y = node->args[1];
    uint32_t step = x->facts.step, c = y->op == IR_CONSTANT ? (uint32_t)y->bits : 0;
    switch (node->op) {
    case IR_ADD: set_pattern(result, run, step + y->facts.step); break;
    case IR_SUB: set_pattern(result, run, step - y->facts.step); break;
    case IR_MUL: set_pattern(result, c ? run : 1, step * c); break;
    case IR_USHR:
    case IR_SSHR:
        /* Exact where the bits that drop out never change and nothing wraps: a byte address made a word index. */
        if (c && step % (1U << c) == 0 && (int32_t)step > 0 && x->facts.high <= INT32_MAX)
            set_pattern(result, run, step >> c);
        else
            set_pattern(result, run_of_bits(c, aligned_run(&x->facts, run)), 0);
        break;
    case IR_UDIV:
    case IR_UREM:
        if (c)
            set_pattern(result, run_of_bits(y->facts.zero_bits, aligned_run(&x->facts, run)), node->op == IR_UREM);
        break;
    case IR_AND:
    case IR_OR:
    case IR_XOR: find_bitwise_pattern(node, step ? x : y, step ? y : x, run); break;
    default:
        if (ir_op_has(node->op, IR_TRAIT_COMPARE))
            set_pattern(result, comparison_run(node, run), 0);
    }
}

static uint32_t find_zero_bits(const ir_node *node)
{
    if (node->type != IR_I32 || (node->arg_count < 2 && node->op != IR_FIRST_LANE))
        return 0;
    uint32_t run = node->facts.run;
    const ir_node *last = node->args[node->arg_count - 1];
    uint32_t x = facts_zero_bits(&node->args[node->op == IR_SELECT]->facts, run),
             y = facts_zero_bits(&last->facts, run);
    switch (node->op) {
    case IR_MUL: return MIN(32, x + y);
    case IR_AND: return MAX(x, y);
    case IR_SHL: return x;
    case IR_USHR:
    case IR_SSHR: return last->op == IR_CONSTANT && x > last->bits ? x - (uint32_t)last->bits : 0;
    case IR_UREM: return last->facts.low ? MIN(x, y) : 0;
    case IR_ADD:
    case IR_SUB:
    case IR_OR:
    case IR_XOR:
    case IR_SELECT:
    case IR_FIRST_LANE: return MIN(x, y);
    default: return ir_op_has(node->op, IR_TRAIT_PICK) ? MIN(x, y) : 0;
    }
}

/* The most that an argument may step. A bit's position steps far, but the word that holds it does not. */
static uint64_t smooth_step(const ir_node *node)
{
    bool divides = node->op == IR_UDIV || node->op == IR_SDIV, shifts = node->op == IR_USHR || node->op == IR_SSHR;
    if (!(divides || shifts) || node->args[1]->op != IR_CONSTANT)
        return SMOOTH_FACTOR;
    return MAX(SMOOTH_FACTOR, divides ? node->args[1]->bits : 1ULL << node->args[1]->bits % 32);
}

static bool guess_smooth(const ir_node *node)
{
    for (uint32_t i = 0; i < node->arg_count; i++) {
        const ir_facts *arg = &node->args[i]->facts;
        if (!arg->is_smooth || MIN(arg->step, 0 - arg->step) > smooth_step(node))
            return false;
    }
    /* A thread's id times a width. */
    if (node->op == IR_MUL && node->args[1]->op != IR_CONSTANT &&
        (node->args[0]->facts.step || node->args[1]->facts.step))
        return false;
    return node->op != IR_REVERSE_BITS && node->op != IR_BITCAST;
}

void facts_find_pattern(ir_node *node, uint32_t width)
{
    uint32_t run = width;
    bool has_step = false;
    ir_spread least = IR_SAME_IN_DISPATCH;
    for (uint32_t i = 0; i < node->arg_count; i++) {
        const ir_facts *arg = &node->args[i]->facts;
        run = MIN(run, arg->run);
        has_step |= arg->step != 0;
        least = MAX(least, arg->spread);
    }
    if (node->op == IR_FIRST_LANE)
        set_pattern(&node->facts, width, 0);
    else if (has_step && run > 1)
        find_stepped_pattern(node, run);
    else
        set_pattern(&node->facts, run, 0);
    node->facts.zero_bits = find_zero_bits(node);
    node->facts.is_smooth = guess_smooth(node);
    facts_settle(&node->facts, least, width);
}
