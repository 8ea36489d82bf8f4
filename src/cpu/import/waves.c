/* waves.c: subgroup operations, in terms of the IR's ballot, read, reduce and prefix. */
#include <math.h>

#include "cpu/import/importer.h"
#include "spirv/opcodes.h"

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

/* With no lane, from the first active one. */
static ir_node *read_scalar(importer *im, const import_type *type, ir_node *lane, ir_node *x)
{
    if (!is_long(type))
        return lane ? binary(im, IR_WAVE_READ, lane, x) : unary(im, IR_WAVE_FIRST, x);
    const import_type word_type = {.bits = 32};
    ir_node *low = read_scalar(im, &word_type, lane, long_low(im, x));
    return long_join(im, low, read_scalar(im, &word_type, lane, long_high(im, x)));
}

/* An inactive lane reads as zero. */
static ir_node *is_active(importer *im, ir_node *lane)
{
    return with_integer(im, IR_NE, binary(im, IR_WAVE_READ, lane, integer(im, 1)), 0);
}

static ir_node *differs_from(importer *im, const import_value *value, ir_node *lane)
{
    ir_node *differs = ir_bool(&im->b, false);
    for (uint32_t i = 0; i < value->type->scalar_count; i++) {
        ir_node *x = value->scalars[i];
        ir_op op = x->type == IR_BOOL ? IR_XOR : value->type->is_real ? IR_FNE : IR_NE;
        differs = binary(im, IR_OR, differs, binary(im, op, x, read_scalar(im, value->type, lane, x)));
    }
    return differs;
}

/* Each trip, the lanes that match the first of those left take their mask and leave. A NaN matches only its own lane.
 */
static void partition(importer *im, const import_value *value, ir_node **out)
{
    ir_variable *mask[MASK_WORDS];
    ir_node *loop = import_begin(im, IR_LOOP, NULL), *lane = own_lane(im);
    ir_node *matches = invert(im, differs_from(im, value, NULL));
    matches = binary(im, IR_OR, matches, binary(im, IR_EQ, lane, unary(im, IR_WAVE_FIRST, lane)));
    for (uint32_t i = 0; i < MASK_WORDS; i++) {
        mask[i] = ir_variable_create(im->b.kernel, IR_I32);
        set_variable(im, mask[i], ballot(im, matches, i));
    }
    import_end_loop(im, loop, matches);
    for (uint32_t i = 0; i < MASK_WORDS; i++)
        out[i] = ir_get(&im->b, mask[i]);
}

static ir_node *any_in_quad(importer *im, ir_node *vote)
{
    ir_node *first = with_integer(im, IR_AND, own_lane(im), ~3u), *votes = ballot(im, vote, 0);
    for (uint32_t i = 1; 32 * i < import_wave_size(im); i++)
        votes = choose(im, with_integer(im, IR_ULT, first, 32 * i), votes, ballot(im, vote, i));
    return with_integer(im, IR_NE, with_integer(im, IR_AND, binary(im, IR_USHR, votes, first), 15), 0);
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
    case SpvOpGroupNonUniformRotateKHR: {
        uint32_t size = im->now->word_count > 6 ? (uint32_t)word_operand(im, 6)->bits : import_wave_size(im);
        ir_node *within = with_integer(im, IR_AND, binary(im, IR_ADD, own_lane(im), given), size - 1);
        return binary(im, IR_OR, with_integer(im, IR_AND, own_lane(im), 0 - size), within);
    }
    default: return given;
    }
}

static void read_lane(importer *im, const import_value *value, ir_node *lane, ir_node **out)
{
    for (uint32_t i = 0; i < value->type->scalar_count; i++)
        out[i] = read_scalar(im, value->type, lane, value->scalars[i]);
}

/* ---- Sums, products and the like ---- */

/* In the order of the opcodes, from OpGroupNonUniformIAdd. */
static const ir_op combiners[] = {IR_ADD,  IR_FADD, IR_MUL, IR_FMUL, IR_SMIN, IR_UMIN, IR_FMIN, IR_SMAX,
                                  IR_UMAX, IR_FMAX, IR_AND, IR_OR,   IR_XOR,  IR_AND,  IR_OR,   IR_XOR};

static ir_node *identity_of(importer *im, ir_op op, const import_type *type)
{
    if (type->is_real)
        return ir_real(&im->b, type->scalar,
                       op == IR_FMIN   ? INFINITY
                       : op == IR_FMAX ? -INFINITY
                       : op == IR_FMUL ? 1.0
                                       : 0.0);
    uint64_t ones = UINT64_MAX >> (64 - type->bits);
    uint64_t bits = op == IR_AND || op == IR_UMIN ? ones
                    : op == IR_SMIN               ? ones / 2
                    : op == IR_SMAX               ? ones / 2 + 1
                                                  : op == IR_MUL;
    return import_extend(im, type, ir_constant(im->b.kernel, type->scalar, bits), ir_op_has(op, IR_TRAIT_SIGNED));
}

/* What the IR has no operation for: reads the lanes of a cluster one by one, and takes those that `mask`, if any, has.
 */
static ir_node *combine_in_turn(importer *im, ir_op op, const import_type *type, ir_node *x, uint32_t size,
                                SpvGroupOperation scan, ir_node *const *mask)
{
    ir_node *own = own_lane(im), *result = identity_of(im, op, type);
    ir_node *first = size < import_wave_size(im) ? with_integer(im, IR_AND, own, 0 - size) : integer(im, 0);
    for (uint32_t i = 0; i < size; i++) {
        ir_node *lane = with_integer(im, IR_ADD, first, i), *counts = is_active(im, lane);
        if (scan != SpvGroupOperationReduce)
            counts = binary(im, IR_AND, counts,
                            binary(im, scan == SpvGroupOperationInclusiveScan ? IR_ULE : IR_ULT, lane, own));
        if (mask)
            counts = binary(im, IR_AND, counts, mask_bit(im, mask, lane));
        ir_node *other = import_choose(im, type, counts, read_scalar(im, type, lane, x), identity_of(im, op, type));
        result = binary(im, op, result, other);
    }
    return result;
}

static ir_node *combine_numbers(importer *im, ir_op op, const import_type *type, ir_node *x)
{
    SpvGroupOperation how = (SpvGroupOperation)word(im, 4);
    uint32_t size = import_wave_size(im);
    if (how >= SpvGroupOperationPartitionedReduceNV) {
        if (operand(im, 6)->type->scalar_count != MASK_WORDS || operand(im, 6)->type->scalar != IR_I32)
            import_refuse(im, KIND_SPIRV, "this is not valid SPIR-V: a partition is not four words");
        return combine_in_turn(im, op, type, x, size, how - SpvGroupOperationPartitionedReduceNV,
                               operand(im, 6)->scalars);
    }
    if (how == SpvGroupOperationClusteredReduce) {
        size = (uint32_t)MIN(size, word_operand(im, 6)->bits);
        how = SpvGroupOperationReduce;
    }
    if (size < import_wave_size(im) || is_long(type))
        return combine_in_turn(im, op, type, x, size, how, NULL);
    ir_node *result =
        binary(im, how == SpvGroupOperationReduce ? IR_WAVE_REDUCE : IR_WAVE_PREFIX, identity_of(im, op, type), x);
    result->bits = op;
    return how == SpvGroupOperationInclusiveScan ? binary(im, op, result, x) : result;
}

static ir_node *combine_lanes(importer *im, ir_op op, const import_type *type, ir_node *x)
{
    if (x->type != IR_BOOL)
        return import_fit(im, type,
                          combine_numbers(im, op, type, import_extend(im, type, x, ir_op_has(op, IR_TRAIT_SIGNED))));
    import_to_words(im, x, &x);
    return with_integer(im, IR_NE, combine_numbers(im, op, &(import_type){.scalar = IR_I32, .bits = 32}, x), 0);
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
    case SpvOpGroupNonUniformAllEqual: *out = invert(im, any(im, differs_from(im, operand(im, at), NULL))); break;
    case SpvOpGroupNonUniformPartitionNV: partition(im, operand(im, at), out); break;
    case SpvOpSubgroupFirstInvocationKHR:
    case SpvOpGroupNonUniformBroadcastFirst: read_lane(im, operand(im, at), NULL, out); break;
    case SpvOpSubgroupBallotKHR:
    case SpvOpGroupNonUniformBallot:
        for (uint32_t i = 0; i < MASK_WORDS; i++)
            out[i] = ballot(im, scalar_operand(im, at), i);
        break;
    case SpvOpGroupNonUniformInverseBallot: *out = mask_bit(im, operand(im, at)->scalars, own_lane(im)); break;
    case SpvOpGroupNonUniformBallotBitExtract:
        *out = mask_bit(im, operand(im, at)->scalars, word_operand(im, at + 1));
        break;
    case SpvOpGroupNonUniformBallotBitCount:
        *out = count_mask(im, (SpvGroupOperation)word(im, at), operand(im, at + 1)->scalars);
        break;
    case SpvOpGroupNonUniformBallotFindLSB: *out = find_in_mask(im, operand(im, at)->scalars, false); break;
    case SpvOpGroupNonUniformBallotFindMSB: *out = find_in_mask(im, operand(im, at)->scalars, true); break;
    default: read_lane(im, operand(im, at), source_lane(im, word_operand(im, at + 1)), out);
    }
}

bool import_wave(importer *im)
{
    SpvOp opcode = im->now->opcode;
    if (!spirv_is_wave_operation(opcode))
        return false;
    bool has_scope = (opcode >= SpvOpGroupNonUniformElect && opcode <= SpvOpGroupNonUniformQuadSwap) ||
                     opcode == SpvOpGroupNonUniformRotateKHR;
    if (has_scope && scalar_operand(im, 3)->bits != SpvScopeSubgroup)
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device supports group operations only within a subgroup");
    const import_type *type = result_type(im);
    bool is_vote = (int)opcode == SPIRV_OP_QUAD_ALL || (int)opcode == SPIRV_OP_QUAD_ANY;
    /* Some versions of the validator do not know these instructions' rules. */
    if ((opcode == SpvOpGroupNonUniformPartitionNV &&
         (type->scalar != IR_I32 || type->scalar_count != MASK_WORDS || !operand(im, 3)->type->scalar)) ||
        (is_vote && (type->kind != SpvOpTypeBool || operand(im, 3)->type != type)))
        import_refuse(im, KIND_SPIRV, "this is not valid SPIR-V: a subgroup operation has the wrong types");

    import_wave_size(im);
    ir_node **out = import_result(im);
    if ((int)opcode == SPIRV_OP_QUAD_ANY)
        *out = any_in_quad(im, scalar_operand(im, 3));
    else if (is_vote)
        *out = invert(im, any_in_quad(im, invert(im, scalar_operand(im, 3))));
    else if (opcode < SpvOpGroupNonUniformIAdd || opcode > SpvOpGroupNonUniformLogicalXor)
        import_exchange(im, has_scope ? 4 : 3, out);
    else
        for (uint32_t i = 0; i < type->scalar_count; i++)
            out[i] = combine_lanes(im, combiners[opcode - SpvOpGroupNonUniformIAdd], type, operand(im, 5)->scalars[i]);
    return true;
}
