/* waves.c: wave and quad intrinsics, as subgroup instructions. */
#include "hlsl/emit/emitter.h"
#include "hlsl/intrinsics.h"

static SpvCapability capability_for(SpvOp opcode)
{
    return opcode == SpvOpGroupNonUniformElect           ? SpvCapabilityGroupNonUniform
           : opcode <= SpvOpGroupNonUniformAllEqual      ? SpvCapabilityGroupNonUniformVote
           : opcode <= SpvOpGroupNonUniformBallotFindMSB ? SpvCapabilityGroupNonUniformBallot
           : opcode <= SpvOpGroupNonUniformShuffleXor    ? SpvCapabilityGroupNonUniformShuffle
           : opcode >= SpvOpGroupNonUniformQuadBroadcast ? SpvCapabilityGroupNonUniformQuad
                                                         : SpvCapabilityGroupNonUniformArithmetic;
}

static value across(emitter *e, SpvOp opcode, const hlsl_type *type, builder_words operands)
{
    uint32_t words[4] = {value_word(e, SpvScopeSubgroup).id};
    for (uint32_t i = 0; i < operands.count; i++)
        words[1 + i] = operands.items[i];
    builder_capability(&e->builder, capability_for(opcode));
    return emit_op(e, opcode, type, (builder_words){words, 1 + operands.count});
}

static value lane_index(emitter *e)
{
    return emit_built_in(e, SpvBuiltInSubgroupLocalInvocationId, e->word);
}

static value ballot(emitter *e, value condition)
{
    return across(e, SpvOpGroupNonUniformBallot, type_vector(e->types, SCALAR_UINT, 4), WORDS(condition.id));
}

static value all_equal(emitter *e, const hlsl_type *type, value operand)
{
    value parts[4];
    for (uint32_t i = 0; i < type->columns; i++)
        parts[i] = across(e, SpvOpGroupNonUniformAllEqual, e->boolean, WORDS(value_part(e, operand, i).id));
    return value_compose(e, type, parts);
}

/* Takes the lanes a set at a time: those whose key equals that of the first lane that is left. With an opcode, each
 * set scans `operand`; otherwise it gives its own mask. */
static value partition(emitter *e, const hlsl_type *type, value key, SpvOp opcode, value operand)
{
    uint32_t result = emit_local(e, type, NULL), body = builder_id(&e->builder);
    jump_target header = {builder_id(&e->builder), true}, next = {builder_id(&e->builder), true};
    jump_target merge = {builder_id(&e->builder), true};
    if (key.type->machine == TREADLE_SCALAR_FLOAT)
        key = value_bitcast(e, key, SCALAR_UINT);
    emit_jump(e, &header);
    emit_label(e, header.label);
    emit_void(e, SpvOpLoopMerge, WORDS(merge.label, next.label, SpvLoopControlMaskNone));
    emit_terminator(e, SpvOpBranch, WORDS(body));
    emit_label(e, body);
    value first = across(e, SpvOpGroupNonUniformBroadcastFirst, key.type, WORDS(key.id));
    value is_member = value_reduce(e, SpvOpAll, value_binary(e, TOKEN_EQUAL_EQUAL, first, key));
    is_member =
        value_binary(e, TOKEN_OR_OR, is_member, across(e, SpvOpGroupNonUniformElect, e->boolean, BUILDER_NO_WORDS));
    conditional region = emit_only_if(e, is_member, &hlsl_void_type);
    value found =
        opcode ? across(e, opcode, type, WORDS(SpvGroupOperationExclusiveScan, operand.id)) : ballot(e, is_member);
    emit_void(e, SpvOpStore, WORDS(result, found.id));
    emit_end_if(e, &region, found);
    emit_jump(e, &next);
    emit_label(e, next.label);
    emit_terminator(e, SpvOpBranchConditional, WORDS(is_member.id, merge.label, header.label));
    emit_merge(e, &merge);
    return emit_op(e, SpvOpLoad, type, WORDS(result));
}

static value quad_swap(emitter *e, value operand, uint32_t direction)
{
    return across(e, SpvOpGroupNonUniformQuadSwap, operand.type, WORDS(operand.id, value_word(e, direction).id));
}

value emit_wave_intrinsic(emitter *e, const hlsl_intrinsic *row, uint32_t code, const hlsl_type *type,
                          const value *operands, uint32_t count)
{
    value x = operands[0], y = operands[1];
    uint32_t detail = row->codes[1];
    e->uses_waves = true;
    builder_capability(&e->builder, SpvCapabilityGroupNonUniform);
    if (row->lowering == LOWER_PARTITION) {
        y = value_binary(e, TOKEN_AMPERSAND, y, ballot(e, value_number(e, e->boolean, 1)));
        return partition(e, type, y, (SpvOp)code, value_convert(e, x, type));
    }
    if (row->lowering != LOWER_WAVE)
        return across(
            e, (SpvOp)code, type,
            WORDS(row->lowering == LOWER_REDUCE ? SpvGroupOperationReduce : SpvGroupOperationExclusiveScan, x.id));
    switch (row->codes[0]) {
    case WAVE_BUILT_IN: return emit_built_in(e, (SpvBuiltIn)detail, type);
    case WAVE_QUAD_SWAP: return quad_swap(e, x, detail);
    case WAVE_COUNT_BITS: return across(e, SpvOpGroupNonUniformBallotBitCount, type, WORDS(detail, ballot(e, x).id));
    case WAVE_ALL_EQUAL: return all_equal(e, type, x);
    case WAVE_MATCH: return partition(e, type, x, SpvOpNop, x);
    case WAVE_QUAD_VOTE:
        x = value_binary(e, (hlsl_token_kind)detail, x, quad_swap(e, x, 0));
        return value_binary(e, (hlsl_token_kind)detail, x, quad_swap(e, x, 1));
    default: break;
    }
    /* Before SPIR-V 1.5, a quad's broadcast takes only a constant. */
    if (detail == SpvOpGroupNonUniformQuadBroadcast && !y.numbers) {
        y = value_binary(e, TOKEN_PLUS, y, value_with_number(e, TOKEN_AMPERSAND, lane_index(e), ~3U));
        detail = SpvOpGroupNonUniformShuffle;
    }
    return across(e, (SpvOp)detail, type, (builder_words){(uint32_t[]){x.id, y.id}, count});
}
