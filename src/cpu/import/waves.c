/* waves.c: subgroup operations, in terms of the IR's ballot, read, reduce and prefix. */
#include <math.h>

#include "cpu/import/importer.h"

enum { DEFAULT_WAVE_SIZE = 32, MASK_WORDS = 4 };

uint32_t import_wave_size(importer *im)
{
    uint32_t size = im->source->wave_size ? im->source->wave_size : im->options->wave_size;
    return im->b.kernel->wave_size = size ? size : DEFAULT_WAVE_SIZE;
}

static ir_node *own_lane(importer *im)
{
    return with_integer(im, IR_AND, ir_read_input(&im->b, IR_INPUT_LOCAL_INDEX), import_wave_size(im) - 1);
}

/* One word of the mask of the lanes below `end`. */
static ir_node *lanes_below(importer *im, ir_node *end, uint32_t index)
{
    ir_node *count = with_integer(im, IR_SMAX, with_integer(im, IR_SUB, end, 32 * index), 0);
    ir_node *mask = with_integer(im, IR_SUB, binary(im, IR_SHL, integer(im, 1), count), 1);
    return choose(im, with_integer(im, IR_ULT, count, 32), mask, integer(im, UINT32_MAX));
}

static void lane_mask(importer *im, SpvBuiltIn input, ir_node *words[MASK_WORDS])
{
    ir_node *lane = own_lane(im), *next = with_integer(im, IR_ADD, lane, 1), *size = integer(im, import_wave_size(im));
    bool is_above = input == SpvBuiltInSubgroupGeMask || input == SpvBuiltInSubgroupGtMask;
    bool is_below = input == SpvBuiltInSubgroupLeMask || input == SpvBuiltInSubgroupLtMask;
    ir_node *start = is_below ? integer(im, 0) : input == SpvBuiltInSubgroupGtMask ? next : lane;
    ir_node *end = is_above ? size : input == SpvBuiltInSubgroupLtMask ? lane : next;
    for (uint32_t i = 0; i < MASK_WORDS; i++)
        words[i] = binary(im, IR_XOR, lanes_below(im, end, i), lanes_below(im, start, i));
}

bool import_wave_input(importer *im, SpvBuiltIn input, ir_node *scalars[4])
{
    uint32_t size = import_wave_size(im);
    switch (input) {
    case SpvBuiltInSubgroupSize: *scalars = integer(im, size); break;
    case SpvBuiltInSubgroupLocalInvocationId: *scalars = own_lane(im); break;
    case SpvBuiltInNumSubgroups: *scalars = integer(im, (ir_thread_count(im->b.kernel) + size - 1) / size); break;
    case SpvBuiltInSubgroupId:
        *scalars = with_integer(im, IR_UDIV, ir_read_input(&im->b, IR_INPUT_LOCAL_INDEX), size);
        break;
    default:
        if (input < SpvBuiltInSubgroupEqMask || input > SpvBuiltInSubgroupLtMask)
            return false;
        lane_mask(im, input, scalars);
    }
    return true;
}

/* ---- Votes and masks ---- */

static ir_node *ballot(importer *im, ir_node *vote, uint32_t index)
{
    if (32 * index >= import_wave_size(im))
        return integer(im, 0);
    ir_node *mask = unary(im, IR_WAVE_BALLOT, vote);
    mask->bits = index;
    return mask;
}

static ir_node *any(importer *im, ir_node *vote)
{
    ir_node *mask = ballot(im, vote, 0);
    for (uint32_t i = 1; i < MASK_WORDS; i++)
        mask = binary(im, IR_OR, mask, ballot(im, vote, i));
    return with_integer(im, IR_NE, mask, 0);
}

static ir_node *all_equal(importer *im, const import_value *value)
{
    ir_node *differs = ir_bool(&im->b, false);
    for (uint32_t i = 0; i < value->type->scalar_count; i++) {
        ir_node *x = value->scalars[i];
        ir_op op = x->type == IR_BOOL ? IR_XOR : x->type == IR_I32 ? IR_NE : IR_FNE;
        differs = binary(im, IR_OR, differs, binary(im, op, x, unary(im, IR_WAVE_FIRST, x)));
    }
    return invert(im, any(im, differs));
}

static ir_node *mask_bit(importer *im, ir_node *const *mask, ir_node *lane)
{
    ir_node *found = mask[0];
    for (uint32_t i = 1; 32 * i < import_wave_size(im); i++)
        found = choose(im, with_integer(im, IR_ULT, lane, 32 * i), found, mask[i]);
    return with_integer(im, IR_NE, with_integer(im, IR_AND, binary(im, IR_USHR, found, lane), 1), 0);
}

static ir_node *count_mask(importer *im, SpvGroupOperation operation, ir_node *const *mask)
{
    ir_node *count = integer(im, 0), *end = integer(im, import_wave_size(im));
    if (operation != SpvGroupOperationReduce)
        end = with_integer(im, IR_ADD, own_lane(im), operation == SpvGroupOperationInclusiveScan);
    for (uint32_t i = 0; 32 * i < import_wave_size(im); i++)
        count =
            binary(im, IR_ADD, count, unary(im, IR_COUNT_BITS, binary(im, IR_AND, mask[i], lanes_below(im, end, i))));
    return count;
}

static ir_node *find_in_mask(importer *im, ir_node *const *mask, bool wants_highest)
{
    uint32_t size = import_wave_size(im), word_count = (size + 31) / 32;
    ir_node *found = integer(im, UINT32_MAX);
    for (uint32_t n = 0; n < word_count; n++) {
        uint32_t i = wants_highest ? n : word_count - 1 - n;
        ir_node *bits = binary(im, IR_AND, mask[i], lanes_below(im, integer(im, size), i));
        ir_node *lane = wants_highest ? binary(im, IR_SUB, integer(im, 32 * i + 31), unary(im, IR_LEADING_ZEROS, bits))
                                      : with_integer(im, IR_ADD, unary(im, IR_TRAILING_ZEROS, bits), 32 * i);
        found = choose(im, with_integer(im, IR_NE, bits, 0), lane, found);
    }
    return found;
}

/* ---- Values from other lanes ---- */

static ir_node *source_lane(importer *im, ir_node *given)
{
    switch (im->now->opcode) {
    case SpvOpGroupNonUniformShuffleXor: return binary(im, IR_XOR, own_lane(im), given);
    case SpvOpGroupNonUniformShuffleUp: return binary(im, IR_SUB, own_lane(im), given);
    case SpvOpGroupNonUniformShuffleDown: return binary(im, IR_ADD, own_lane(im), given);
    case SpvOpGroupNonUniformQuadBroadcast:
        return binary(im, IR_OR, with_integer(im, IR_AND, own_lane(im), ~3u), with_integer(im, IR_AND, given, 3));
    case SpvOpGroupNonUniformQuadSwap: return binary(im, IR_XOR, own_lane(im), with_integer(im, IR_ADD, given, 1));
    default: return given;
    }
}

/* With no lane, from the first active one. */
static void read_lane(importer *im, const import_value *value, ir_node *lane, ir_node **out)
{
    for (uint32_t i = 0; i < value->type->scalar_count; i++)
        out[i] = lane ? binary(im, IR_WAVE_READ, lane, value->scalars[i]) : unary(im, IR_WAVE_FIRST, value->scalars[i]);
}

/* ---- Sums, products and the like ---- */

typedef struct combiner {
    ir_op op;
    double identity;
} combiner;

/* In the order of the opcodes, from OpGroupNonUniformIAdd. */
static const combiner combiners[] = {
    {IR_ADD, 0},          {IR_FADD, 0},          {IR_MUL, 1},          {IR_FMUL, 1},
    {IR_SMIN, INT32_MAX}, {IR_UMIN, UINT32_MAX}, {IR_FMIN, INFINITY},  {IR_SMAX, 0x80000000},
    {IR_UMAX, 0},         {IR_FMAX, -INFINITY},  {IR_AND, UINT32_MAX}, {IR_OR, 0},
    {IR_XOR, 0},          {IR_AND, 1},           {IR_OR, 0},           {IR_XOR, 0},
};

static ir_node *combine(importer *im, ir_op kind, const combiner *with, ir_node *identity, ir_node *x)
{
    ir_node *result = binary(im, kind, identity, x);
    result->bits = with->op;
    return result;
}

/* An inactive lane reads as zero, so each lane also asks whether the other is there. */
static ir_node *combine_cluster(importer *im, const combiner *with, ir_node *identity, ir_node *x, uint32_t size)
{
    ir_node *first = with_integer(im, IR_AND, own_lane(im), 0 - size), *result = identity;
    for (uint32_t i = 0; i < size; i++) {
        ir_node *lane = with_integer(im, IR_ADD, first, i);
        ir_node *is_active = with_integer(im, IR_NE, binary(im, IR_WAVE_READ, lane, integer(im, 1)), 0);
        result = binary(im, with->op, result, choose(im, is_active, binary(im, IR_WAVE_READ, lane, x), identity));
    }
    return result;
}

static ir_node *combine_lanes(importer *im, const combiner *with, ir_node *x)
{
    if (x->type == IR_BOOL) {
        ir_node *bits;
        import_to_words(im, x, &bits);
        return with_integer(im, IR_NE, combine_lanes(im, with, bits), 0);
    }
    ir_node *identity = x->type == IR_I32 ? integer(im, (uint32_t)with->identity) : real_like(im, x, with->identity);
    switch (word(im, 4)) {
    case SpvGroupOperationReduce: return combine(im, IR_WAVE_REDUCE, with, identity, x);
    case SpvGroupOperationExclusiveScan: return combine(im, IR_WAVE_PREFIX, with, identity, x);
    case SpvGroupOperationInclusiveScan: return binary(im, with->op, combine(im, IR_WAVE_PREFIX, with, identity, x), x);
    case SpvGroupOperationClusteredReduce: {
        uint32_t size = (uint32_t)scalar_operand(im, 6)->bits;
        return size >= import_wave_size(im) ? combine(im, IR_WAVE_REDUCE, with, identity, x)
                                            : combine_cluster(im, with, identity, x, size);
    }
    default: import_refuse(im, KIND_UNSUPPORTED, "the CPU device does not support partitioned subgroup operations");
    }
}

/* `at` is the word of the first operand, since the older extensions' instructions have no scope. */
static void import_exchange(importer *im, uint32_t at, ir_node **out)
{
    switch (im->now->opcode) {
    case SpvOpGroupNonUniformElect:
        *out = binary(im, IR_EQ, own_lane(im), unary(im, IR_WAVE_FIRST, own_lane(im)));
        break;
    case SpvOpSubgroupAllKHR:
    case SpvOpGroupNonUniformAll: *out = invert(im, any(im, invert(im, scalar_operand(im, at)))); break;
    case SpvOpSubgroupAnyKHR:
    case SpvOpGroupNonUniformAny: *out = any(im, scalar_operand(im, at)); break;
    case SpvOpSubgroupAllEqualKHR:
    case SpvOpGroupNonUniformAllEqual: *out = all_equal(im, operand(im, at)); break;
    case SpvOpSubgroupFirstInvocationKHR:
    case SpvOpGroupNonUniformBroadcastFirst: read_lane(im, operand(im, at), NULL, out); break;
    case SpvOpSubgroupBallotKHR:
    case SpvOpGroupNonUniformBallot:
        for (uint32_t i = 0; i < MASK_WORDS; i++)
            out[i] = ballot(im, scalar_operand(im, at), i);
        break;
    case SpvOpGroupNonUniformInverseBallot: *out = mask_bit(im, operand(im, at)->scalars, own_lane(im)); break;
    case SpvOpGroupNonUniformBallotBitExtract:
        *out = mask_bit(im, operand(im, at)->scalars, scalar_operand(im, at + 1));
        break;
    case SpvOpGroupNonUniformBallotBitCount:
        *out = count_mask(im, (SpvGroupOperation)word(im, at), operand(im, at + 1)->scalars);
        break;
    case SpvOpGroupNonUniformBallotFindLSB: *out = find_in_mask(im, operand(im, at)->scalars, false); break;
    case SpvOpGroupNonUniformBallotFindMSB: *out = find_in_mask(im, operand(im, at)->scalars, true); break;
    default: read_lane(im, operand(im, at), source_lane(im, scalar_operand(im, at + 1)), out);
    }
}

bool import_wave(importer *im)
{
    SpvOp opcode = im->now->opcode;
    bool is_older = opcode == SpvOpSubgroupBallotKHR || opcode == SpvOpSubgroupFirstInvocationKHR ||
                    opcode == SpvOpSubgroupReadInvocationKHR ||
                    (opcode >= SpvOpSubgroupAllKHR && opcode <= SpvOpSubgroupAllEqualKHR);
    if (!is_older && (opcode < SpvOpGroupNonUniformElect || opcode > SpvOpGroupNonUniformQuadSwap))
        return false;
    if (!is_older && scalar_operand(im, 3)->bits != SpvScopeSubgroup)
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device supports group operations only within a subgroup");

    import_wave_size(im);
    ir_node **out = import_result(im);
    if (opcode < SpvOpGroupNonUniformIAdd || opcode > SpvOpGroupNonUniformLogicalXor)
        import_exchange(im, is_older ? 3 : 4, out);
    else
        for (uint32_t i = 0; i < result_type(im)->scalar_count; i++)
            out[i] = combine_lanes(im, &combiners[opcode - SpvOpGroupNonUniformIAdd], operand(im, 5)->scalars[i]);
    return true;
}
