/* lower_images.c: OpenGL ES has no 1-D textures, so they become 2-D ones of one row, and its samplers have no bias, so
 * the code adds that. */
#include "gles/translate.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

enum { DIMENSION_WORD = 3, DEPTH_WORD = 4, ARRAYED_WORD = 5, HALF_BITS = 0x3F000000 };

/* Where an instruction keeps its image, its coordinate and the mask of its further operands. */
typedef struct lookup_form {
    uint32_t image, coordinate, mask;
} lookup_form;

static lookup_form form_of(SpvOp opcode)
{
    switch (opcode) {
    case SpvOpImageWrite: return (lookup_form){1, 2, 4};
    case SpvOpImageTexelPointer:
    case SpvOpImageSampleDrefImplicitLod:
    case SpvOpImageSampleDrefExplicitLod: return (lookup_form){3, 4, 6};
    case SpvOpImageSampleImplicitLod:
    case SpvOpImageSampleExplicitLod:
    case SpvOpImageFetch:
    case SpvOpImageRead:
    case SpvOpImageQueryLod: return (lookup_form){3, 4, 5};
    default: return (lookup_form){0};
    }
}

/* The image type behind a value, if it is 1-D. */
static const spirv_instruction *line_type(const editor *edit, uint32_t value)
{
    const spirv_instruction *type = editor_type_of(edit, value);
    if (type->opcode == SpvOpTypePointer)
        type = editor_pointee(edit, value);
    if (type->opcode == SpvOpTypeSampledImage)
        type = spirv_operand(&edit->module, type, 2);
    return type->opcode == SpvOpTypeImage && spirv_word(type, DIMENSION_WORD) == SpvDim1D ? type : NULL;
}

static uint32_t scalar_of(const spirv_instruction *type)
{
    return type->opcode == SpvOpTypeVector ? spirv_word(type, 2) : type->result;
}

/* Puts a y after the x. A sampler's is the middle of the row, so that no border shows. */
static uint32_t widen(editor *edit, uint32_t value, bool has_slice, bool is_position)
{
    const spirv_instruction *type = editor_type_of(edit, value);
    uint32_t scalar = scalar_of(type);
    bool is_float = spirv_definition(&edit->module, scalar)->opcode == SpvOpTypeFloat;
    uint32_t parts[3] = {value, builder_word(edit->out, scalar, is_float && is_position ? HALF_BITS : 0)};
    if (type->opcode == SpvOpTypeVector)
        parts[0] = builder_value(edit->out, SpvOpCompositeExtract, scalar, WORDS(value, 0));
    if (has_slice)
        parts[2] = builder_value(edit->out, SpvOpCompositeExtract, scalar, WORDS(value, 1));
    uint32_t count = has_slice ? 3 : 2;
    return builder_value(edit->out, SpvOpCompositeConstruct,
                         builder_type(edit->out, SpvOpTypeVector, WORDS(scalar, count)), (builder_words){parts, count});
}

static void widen_lookup(editor *edit, uint32_t *words, uint32_t count, lookup_form form, bool is_array)
{
    uint32_t mask = form.mask < count ? words[form.mask] : 0;
    uint32_t first = form.mask + 1 + (mask & (SpvImageOperandsBiasMask | SpvImageOperandsLodMask) ? 1 : 0);
    uint32_t end = first + (mask & SpvImageOperandsGradMask ? 2 : 0) +
                   (mask & (SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask) ? 1 : 0);
    words[form.coordinate] = widen(edit, words[form.coordinate], is_array, true);
    for (uint32_t i = first; i < end; i++)
        words[i] = widen(edit, words[i], false, false);
}

static void narrow_size(editor *edit, const spirv_instruction *query, bool is_array)
{
    uint32_t scalar = scalar_of(editor_type_of(edit, query->result));
    uint32_t wide = builder_type(edit->out, SpvOpTypeVector, WORDS(scalar, is_array ? 3 : 2));
    uint32_t size = builder_value(edit->out, query->opcode, wide, builder_operands(query, 3));
    if (is_array)
        builder_emit(edit->out, SpvOpVectorShuffle, WORDS(query->type, query->result, size, size, 0, 2));
    else
        builder_emit(edit->out, SpvOpCompositeExtract, WORDS(query->type, query->result, size, 0));
}

static uint32_t bias_of(const editor *edit, const spirv_instruction *lookup)
{
    if (lookup->opcode < SpvOpImageSampleImplicitLod || lookup->opcode > SpvOpImageSampleDrefExplicitLod)
        return 0;
    const spirv_instruction *pair = spirv_operand(&edit->module, lookup, 3);
    const editor_resource *sampler =
        editor_resource_of(edit, pair->opcode == SpvOpSampledImage ? spirv_word(pair, 4) : pair->result);
    return sampler ? edit->options->bindings[sampler->index].lod_bias_bits : 0;
}

/* Returns the new count of words, for which there must be room for two more. */
static uint32_t add_bias(editor *edit, const spirv_instruction *lookup, uint32_t *words, uint32_t at,
                         uint32_t bias_bits)
{
    uint32_t real = builder_type(edit->out, SpvOpTypeFloat, WORDS(32)), bias = builder_word(edit->out, real, bias_bits);
    uint32_t count = lookup->word_count;
    if (words[at] & (SpvImageOperandsBiasMask | SpvImageOperandsLodMask)) {
        words[at + 1] = builder_value(edit->out, SpvOpFAdd, real, WORDS(words[at + 1], bias));
    } else if (words[at] & SpvImageOperandsGradMask) {
        uint32_t scale = editor_math(edit, GLSLstd450Exp2, real, WORDS(bias));
        uint32_t type = editor_type_of(edit, lookup->words[at + 1])->result;
        type = type == real ? builder_type(edit->out, SpvOpTypeVector, WORDS(real, 2)) : type; /* it was widened */
        for (uint32_t i = at + 1; i <= at + 2; i++)
            words[i] = builder_value(edit->out, SpvOpVectorTimesScalar, type, WORDS(words[i], scale));
    } else {
        count = MAX(count, at + 1) + 1;
        memmove(words + at + 2, words + at + 1, (count - at - 2) * sizeof *words);
        words[at] |= SpvImageOperandsBiasMask;
        words[at + 1] = bias;
    }
    return count;
}

bool gles_lower_image(editor *edit, const spirv_instruction *instruction)
{
    const spirv_instruction *line;
    if (instruction->opcode == SpvOpTypeImage) {
        uint32_t *words = arena_copy(edit->memory, instruction->words, instruction->word_count * sizeof *words);
        words[DIMENSION_WORD] = words[DIMENSION_WORD] == SpvDim1D ? SpvDim2D : words[DIMENSION_WORD];
        words[DEPTH_WORD] = 0; /* or it would be a shadow sampler */
        builder_emit(edit->out, SpvOpTypeImage, (builder_words){words + 1, instruction->word_count - 1});
        return true;
    }
    if (instruction->opcode == SpvOpImageQuerySize || instruction->opcode == SpvOpImageQuerySizeLod) {
        if ((line = line_type(edit, spirv_word(instruction, 3))) != NULL)
            narrow_size(edit, instruction, spirv_word(line, ARRAYED_WORD));
        return line != NULL;
    }
    lookup_form form = form_of(instruction->opcode);
    if (!form.image)
        return false;
    uint32_t count = instruction->word_count, *words = ARENA_ARRAY(edit->memory, uint32_t, count + 2);
    memcpy(words, instruction->words, count * sizeof *words);
    if ((line = line_type(edit, words[form.image])) != NULL)
        widen_lookup(edit, words, count, form,
                     spirv_word(line, ARRAYED_WORD) && instruction->opcode != SpvOpImageQueryLod);
    if (bias_of(edit, instruction))
        count = add_bias(edit, instruction, words, form.mask, bias_of(edit, instruction));
    builder_emit(edit->out, instruction->opcode, (builder_words){words + 1, count - 1});
    return true;
}
