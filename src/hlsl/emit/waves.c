/* waves.c: wave and quad intrinsics, as subgroup instructions, and derivatives. Few GPUs take those in a kernel,
 * so in portable code they are spelled out across quads. */
#include "hlsl/dialect.h"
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
    builder_words scope = WORDS(value_word(e, SpvScopeSubgroup).id);
    builder_capability(&e->builder, capability_for(opcode));
    return emit_op(e, opcode, type, builder_join(e->memory, scope, operands));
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
    if (type_is_real(key.type))
        key = value_as_bits(e, key);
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

static bool has_square_quads(const uint32_t *size)
{
    return size && size[0] % 2 == 0 && size[1] % 2 == 0;
}

/* Since Shader Model 6.6 a quad is 2 by 2 threads of a group that has rows. A kernel that uses quads with nothing but
 * SV_GroupIndex to place its threads was written for earlier models, where a quad is four threads in a row. */
static bool orders_by_quads(const emitter *e)
{
    const knowledge *known = e->known;
    return has_square_quads(e->group_size) &&
           (known->takes_derivatives || (known->uses_quads && known->reads_position));
}

bool emitter_has_derivatives(const emitter *e)
{
    return e->stage == STAGE_PIXEL || !e->guards.portable;
}

void emit_group_modes(emitter *e, uint32_t entry, const uint32_t *size)
{
    /* Only in a group of one row are a GPU's lanes sure to follow the threads' order. */
    bool is_one_row = orders_by_quads(e) && !emitter_has_derivatives(e);
    builder_emit(&e->builder, SpvOpExecutionMode,
                 is_one_row ? WORDS(entry, SpvExecutionModeLocalSize, size[0] * size[1] * size[2], 1, 1)
                            : WORDS(entry, SpvExecutionModeLocalSize, size[0], size[1], size[2]));
    if (!emitter_has_derivatives(e) || !(e->known->takes_derivatives || orders_by_quads(e)))
        return;
    bool is_square = has_square_quads(e->group_size);
    builder_extension(&e->builder, "SPV_NV_compute_shader_derivatives");
    builder_capability(&e->builder, is_square ? SpvCapabilityComputeDerivativeGroupQuadsNV
                                              : SpvCapabilityComputeDerivativeGroupLinearNV);
    builder_emit(
        &e->builder, SpvOpExecutionMode,
        WORDS(entry, is_square ? SpvExecutionModeDerivativeGroupQuadsNV : SpvExecutionModeDerivativeGroupLinearNV));
}

/* A quad is always four lanes in a row, so it is the threads that are numbered to suit. */
static value position_in_quad_order(emitter *e, const hlsl_type *type)
{
    const uint32_t *size = e->group_size, quads_across = size[0] / 2;
    value index = emit_built_in(e, SpvBuiltInLocalInvocationIndex, e->word);
    value quad = value_with_number(e, TOKEN_SHIFT_RIGHT, index, 2), parts[3];
    for (uint32_t axis = 0; axis < 2; axis++) {
        value corner = value_with_number(e, axis ? TOKEN_SLASH : TOKEN_PERCENT, quad, quads_across);
        value side = value_with_number(e, TOKEN_AMPERSAND, value_with_number(e, TOKEN_SHIFT_RIGHT, index, axis), 1);
        parts[axis] = value_binary(e, TOKEN_PLUS, value_with_number(e, TOKEN_STAR, corner, 2), side);
    }
    parts[2] = value_with_number(e, TOKEN_SLASH, parts[1], size[1]);
    parts[1] = value_with_number(e, TOKEN_PERCENT, parts[1], size[1]);
    return value_compose(e, type, parts);
}

static void use_waves(emitter *e)
{
    e->uses_waves = true;
    builder_capability(&e->builder, SpvCapabilityGroupNonUniform);
}

value emit_system_value(emitter *e, SpvBuiltIn built_in, const hlsl_type *type)
{
    bool is_position = built_in == SpvBuiltInGlobalInvocationId || built_in == SpvBuiltInLocalInvocationId;
    e->known->is_stale |= is_position && !e->known->reads_position && e->known->uses_quads;
    e->known->reads_position |= is_position;
    if (built_in >= SpvBuiltInSubgroupSize && built_in <= SpvBuiltInSubgroupLocalInvocationId)
        use_waves(e);
    if (emitter_has_derivatives(e) || !orders_by_quads(e) ||
        (!is_position && built_in != SpvBuiltInLocalInvocationIndex))
        return emit_built_in(e, built_in, type);
    const uint32_t *size = e->group_size;
    const hlsl_type *triple = type_vector(e->types, SCALAR_UINT, 3);
    value position = position_in_quad_order(e, triple);
    if (!is_position) {
        value steps = value_of_list(e, triple, (double[]){1, size[0], (double)size[0] * size[1]});
        return emit_whole_formula(e, FORMULA_DOT, type, (value[3]){position, steps});
    }
    if (built_in == SpvBuiltInLocalInvocationId)
        return position;
    value group = emit_built_in(e, SpvBuiltInWorkgroupId, triple);
    value sizes = value_of_list(e, triple, (double[]){size[0], size[1], size[2]});
    return value_binary(e, TOKEN_PLUS, value_binary(e, TOKEN_STAR, group, sizes), position);
}

bool emitter_require_quads(emitter *e, const char *help)
{
    const uint32_t *size = e->group_size;
    treadle_language language = e->unit->target->desc.language;
    if (!size || !(language == TREADLE_LANGUAGE_HLSL || e->unit->needs_dxc))
        return emitter_require_pixel_stage(e, e->token->text, help);
    if (!has_square_quads(size) && !(size[0] % 4 == 0 && size[1] == 1 && size[2] == 1)) {
        diagnostic_help(emitter_error(e, KIND_COMPILE,
                                      "'%s' needs quads, so the group must be one row of a multiple of 4 threads, or "
                                      "have an even width and height; it is %u x %u x %u",
                                      e->token->text, size[0], size[1], size[2]),
                        "%s", help);
        return false;
    }
    hlsl_remark(e->unit, CONCERN_NEWER_MODEL, e->token, "'%s' in a kernel needs Shader Model 6.6", e->token->text);
    emitter_learn(e, &e->known->takes_derivatives);
    use_waves(e);
    return true;
}

static value quad_difference(emitter *e, value x, uint32_t axis, bool is_fine)
{
    value first, second;
    if (is_fine) {
        value other = quad_swap(e, x, axis);
        value is_second = value_as(e, value_with_number(e, TOKEN_AMPERSAND, lane_index(e), 1 + axis), SCALAR_BOOL);
        first = value_select(e, is_second, other, x);
        second = value_select(e, is_second, x, other);
    } else {
        first = across(e, SpvOpGroupNonUniformQuadBroadcast, x.type, WORDS(x.id, value_word(e, 0).id));
        second = across(e, SpvOpGroupNonUniformQuadBroadcast, x.type, WORDS(x.id, value_word(e, 1 + axis).id));
    }
    return value_binary(e, TOKEN_MINUS, second, first);
}

value emit_derivative(emitter *e, SpvOp opcode, value x, const char *help)
{
    bool is_fine = opcode == SpvOpDPdxFine || opcode == SpvOpDPdyFine;
    if (emitter_has_failed(e) || !emitter_require_quads(e, help))
        return x;
    if (emitter_has_derivatives(e)) {
        if (is_fine)
            builder_capability(&e->builder, SpvCapabilityDerivativeControl);
        value single = value_as(e, x, SCALAR_FLOAT);
        return value_convert(e, emit_op(e, opcode, single.type, WORDS(single.id)), x.type);
    }
    if (opcode != SpvOpFwidth)
        return quad_difference(e, x, opcode == SpvOpDPdy || opcode == SpvOpDPdyFine, is_fine);
    value widths[2];
    for (uint32_t axis = 0; axis < 2; axis++)
        widths[axis] = emit_math(e, GLSLstd450FAbs, x.type, WORDS(quad_difference(e, x, axis, false).id));
    return value_binary(e, TOKEN_PLUS, widths[0], widths[1]);
}

value emit_wave_intrinsic(emitter *e, const hlsl_intrinsic *row, uint32_t code, const hlsl_type *type,
                          const value *operands, uint32_t count)
{
    value x = operands[0], y = operands[1];
    uint32_t detail = row->codes[1];
    use_waves(e);
    if (text_starts_with(row->name, "Quad") && has_square_quads(e->group_size))
        emitter_learn(e, &e->known->uses_quads);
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
