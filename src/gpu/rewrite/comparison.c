/* comparison.c: SampleCmp and GatherCmp. GPUs compare only in depth formats, and treadle's textures are colour,
 * so the code compares by itself: one texel under a point filter, or the four of a gather, then weighted. */
#include "gpu/rewrite/editor.h"

#include <spirv/unified1/GLSL.std.450.h>

enum { SAMPLED_WORD = 3, COORDINATE_WORD = 4, REFERENCE_WORD = 5, OPERANDS_WORD = 6 };
enum { ZERO_BITS = 0, HALF_BITS = 0x3F000000, ONE_BITS = 0x3F800000 };

typedef struct comparison {
    editor *edit;
    const spirv_instruction *instruction;
    const rewrite_binding *sampler;
    uint32_t scalar, four; /* float and float4 */
} comparison;

static uint32_t constant(const comparison *job, uint32_t bits)
{
    return builder_word(job->edit->out, job->scalar, bits);
}

static uint32_t component(const comparison *job, uint32_t vector, uint32_t index)
{
    return builder_value(job->edit->out, SpvOpCompositeExtract, job->scalar, WORDS(vector, index));
}

/* 1 or 0. */
static uint32_t compare(const comparison *job, uint32_t texels, uint32_t index)
{
    static const SpvOp tests[] = {
        [TREADLE_COMPARE_LESS] = SpvOpFOrdLessThan,
        [TREADLE_COMPARE_EQUAL] = SpvOpFOrdEqual,
        [TREADLE_COMPARE_LESS_EQUAL] = SpvOpFOrdLessThanEqual,
        [TREADLE_COMPARE_GREATER] = SpvOpFOrdGreaterThan,
        [TREADLE_COMPARE_NOT_EQUAL] = SpvOpFUnordNotEqual,
        [TREADLE_COMPARE_GREATER_EQUAL] = SpvOpFOrdGreaterThanEqual,
    };
    treadle_compare test = job->sampler->compare;
    if (test == TREADLE_COMPARE_NEVER || test == TREADLE_COMPARE_ALWAYS)
        return constant(job, test == TREADLE_COMPARE_NEVER ? ZERO_BITS : ONE_BITS);
    uint32_t texel = component(job, texels, index);
    uint32_t passes =
        builder_value(job->edit->out, tests[test], builder_type(job->edit->out, SpvOpTypeBool, BUILDER_NO_WORDS),
                      WORDS(spirv_word(job->instruction, REFERENCE_WORD), texel));
    uint32_t one = constant(job, ONE_BITS), zero = constant(job, ZERO_BITS);
    return builder_value(job->edit->out, SpvOpSelect, job->scalar, WORDS(passes, one, zero));
}

/* The same lookup with no reference. Of a sample's operands, a gather keeps only the offset. */
static uint32_t look_up(const comparison *job, SpvOp opcode)
{
    const spirv_instruction *old = job->instruction;
    uint32_t *words = ARENA_ARRAY(job->edit->memory, uint32_t, old->word_count);
    uint32_t count = 0, mask = spirv_word(old, OPERANDS_WORD);
    words[count++] = old->words[SAMPLED_WORD];
    words[count++] = old->words[COORDINATE_WORD];
    if (opcode == SpvOpImageGather)
        words[count++] = builder_word(job->edit->out, builder_type(job->edit->out, SpvOpTypeInt, WORDS(32, 1)),
                                      spirv_compared_channel(&job->edit->module, old));
    if (opcode != SpvOpImageGather || old->opcode == SpvOpImageDrefGather) {
        for (uint32_t i = OPERANDS_WORD; i < old->word_count; i++)
            words[count++] = old->words[i];
    } else if (mask & SpvImageOperandsConstOffsetMask) {
        words[count++] = SpvImageOperandsConstOffsetMask;
        words[count++] = old->words[old->word_count - 1];
    }
    return builder_value(job->edit->out, opcode, job->four, (builder_words){words, count});
}

static uint32_t mix(const comparison *job, uint32_t a, uint32_t b, uint32_t weight)
{
    return editor_math(job->edit, GLSLstd450FMix, job->scalar, WORDS(a, b, weight));
}

/* The bilinear weights of the top mip, which is the one that a gather reads. */
static void find_weights(const comparison *job, const spirv_instruction *image_type, uint32_t weights[2])
{
    editor *edit = job->edit;
    builder_capability(edit->out, SpvCapabilityImageQuery);
    uint32_t integer = builder_type(edit->out, SpvOpTypeInt, WORDS(32, 1));
    uint32_t size_type = builder_type(edit->out, SpvOpTypeVector, WORDS(integer, 2 + spirv_word(image_type, 5)));
    uint32_t image =
        builder_value(edit->out, SpvOpImage, image_type->result, WORDS(job->instruction->words[SAMPLED_WORD]));
    uint32_t size =
        builder_value(edit->out, SpvOpImageQuerySizeLod, size_type, WORDS(image, builder_word(edit->out, integer, 0)));
    for (uint32_t axis = 0; axis < 2; axis++) {
        uint32_t length = builder_value(edit->out, SpvOpCompositeExtract, integer, WORDS(size, axis));
        length = builder_value(edit->out, SpvOpConvertSToF, job->scalar, WORDS(length));
        uint32_t at = component(job, job->instruction->words[COORDINATE_WORD], axis);
        at = builder_value(edit->out, SpvOpFMul, job->scalar, WORDS(at, length));
        at = builder_value(edit->out, SpvOpFSub, job->scalar, WORDS(at, constant(job, HALF_BITS)));
        weights[axis] = editor_math(edit, GLSLstd450Fract, job->scalar, WORDS(at));
    }
}

static uint32_t gather(const comparison *job, const spirv_instruction *image_type)
{
    uint32_t texels = look_up(job, SpvOpImageGather), passed[4], weights[2];
    for (uint32_t i = 0; i < 4; i++)
        passed[i] = compare(job, texels, i);
    if (job->instruction->opcode == SpvOpImageDrefGather)
        return builder_value(job->edit->out, SpvOpCompositeConstruct, job->four, (builder_words){passed, 4});
    find_weights(job, image_type, weights);
    uint32_t top = mix(job, passed[3], passed[2], weights[0]);
    uint32_t bottom = mix(job, passed[0], passed[1], weights[0]);
    return mix(job, top, bottom, weights[1]);
}

bool rewrite_comparison(editor *edit, const spirv_instruction *instruction)
{
    SpvOp opcode = instruction->opcode;
    if (opcode != SpvOpImageSampleDrefImplicitLod && opcode != SpvOpImageSampleDrefExplicitLod &&
        opcode != SpvOpImageDrefGather)
        return false;

    const spirv_instruction *pair = spirv_operand(&edit->module, instruction, SAMPLED_WORD);
    const spirv_instruction *image_type = spirv_operand(&edit->module, editor_type_of(edit, pair->result), 2);
    const editor_resource *sampler =
        editor_resource_of(edit, pair->opcode == SpvOpSampledImage ? spirv_word(pair, 4) : pair->result);
    if (!sampler) {
        editor_refuse(edit, NULL, "compares through a sampler that is passed as a value, which needs the cpu device");
        return true;
    }
    if (edit->options->bindings[sampler->index].comparisons_differ) {
        editor_refuse(edit, sampler, "holds samplers that compare in different ways, which needs the cpu device");
        return true;
    }
    comparison job = {edit, instruction, &edit->options->bindings[sampler->index], spirv_word(image_type, 2), 0};
    job.four = builder_type(edit->out, SpvOpTypeVector, WORDS(job.scalar, 4));

    uint32_t result;
    if (opcode != SpvOpImageDrefGather && !job.sampler->is_linear) {
        bool is_explicit = opcode == SpvOpImageSampleDrefExplicitLod;
        result =
            compare(&job, look_up(&job, is_explicit ? SpvOpImageSampleExplicitLod : SpvOpImageSampleImplicitLod), 0);
    } else if (opcode == SpvOpImageDrefGather || spirv_word(image_type, 3) == SpvDim2D) {
        result = gather(&job, image_type);
    } else {
        editor_refuse(edit, sampler, "filters comparisons, which a GPU device does only in 2-D textures");
        return true;
    }
    builder_emit(edit->out, SpvOpCopyObject, WORDS(instruction->type, instruction->result, result));
    return true;
}
