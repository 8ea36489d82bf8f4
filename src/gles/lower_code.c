/* lower_code.c: single instructions that GLSL ES 3.1 lacks, or that SPIRV-Cross would write wrongly for it. */
#include "gles/translate.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

static void lower_fma(editor *edit, const spirv_instruction *call)
{
    const uint32_t *words = call->words;
    uint32_t product = builder_value(edit->out, SpvOpFMul, call->type, WORDS(words[5], words[6]));
    builder_emit(edit->out, SpvOpFAdd, WORDS(call->type, call->result, product, words[7]));
}

/* GLSL ES gives some results a low precision, which then spreads through the expression. A variable stops that. Counts
 * of bits are signed there, and must be widened before they are taken as unsigned. */
static void raise_precision(editor *edit, const spirv_instruction *instruction, bool is_count)
{
    const spirv_instruction *old = spirv_definition(&edit->module, instruction->type);
    uint32_t type = is_count ? builder_type(edit->out, SpvOpTypeInt, WORDS(32, 1)) : old->result;
    if (is_count && old->opcode == SpvOpTypeVector)
        type = builder_type(edit->out, SpvOpTypeVector, WORDS(type, spirv_word(old, 3)));
    uint32_t pointer = builder_type(edit->out, SpvOpTypePointer, WORDS(SpvStorageClassPrivate, type));
    uint32_t variable = builder_value(edit->out, SpvOpVariable, pointer, WORDS(SpvStorageClassPrivate));
    uint32_t low = builder_value(edit->out, instruction->opcode, type, builder_operands(instruction, 3));
    builder_emit(edit->out, SpvOpStore, WORDS(variable, low));
    uint32_t high = builder_value(edit->out, SpvOpLoad, type, WORDS(variable));
    builder_emit(edit->out, type == old->result ? SpvOpCopyObject : SpvOpBitcast,
                 WORDS(old->result, instruction->result, high));
}

static bool lower_function(editor *edit, const spirv_instruction *call)
{
    if (strcmp(spirv_string(&edit->module, call->words[3]), "GLSL.std.450") != 0)
        return false;
    switch (call->words[4]) {
    case GLSLstd450Fma: lower_fma(edit, call); return true;
    case GLSLstd450FindILsb:
    case GLSLstd450FindSMsb:
    case GLSLstd450FindUMsb: raise_precision(edit, call, true); return true;
    case GLSLstd450UnpackHalf2x16:
    case GLSLstd450UnpackSnorm4x8:
    case GLSLstd450UnpackUnorm4x8: raise_precision(edit, call, false); return true;
    default: return false;
    }
}

/* SPIRV-Cross takes barrier() to order shared memory too, and Mesa's OpenGL ES does not. */
static void split_barrier(editor *edit, const spirv_instruction *barrier)
{
    const uint32_t *words = barrier->words;
    uint32_t no_memory = builder_word(edit->out, editor_type_of(edit, words[3])->result, SpvMemorySemanticsMaskNone);
    builder_emit(edit->out, SpvOpMemoryBarrier, WORDS(words[2], words[3]));
    builder_copy_with(edit->out, barrier, 3, no_memory);
}

/* Where a case falls through, SPIRV-Cross compares the selector with an int, whatever its type. */
static void lower_selection(editor *edit, const spirv_instruction *merge)
{
    const spirv_instruction *branch = merge + 1;
    uint32_t selector = spirv_word(branch, 1);
    if (branch->opcode == SpvOpSwitch && !spirv_word(editor_type_of(edit, selector), 3))
        selector = builder_value(edit->out, SpvOpBitcast, builder_type(edit->out, SpvOpTypeInt, WORDS(32, 1)),
                                 WORDS(selector));
    builder_emit(edit->out, SpvOpSelectionMerge, WORDS(merge->words[1], SpvSelectionControlMaskNone));
    if (branch->opcode == SpvOpSwitch)
        builder_copy_with(edit->out, branch, 1, selector);
}

bool gles_lower_code(editor *edit, const spirv_instruction *instruction)
{
    const uint32_t *words = instruction->words;
    SpvOp opcode = instruction->opcode;
    if (opcode >= SpvOpDPdxFine && opcode <= SpvOpFwidthCoarse) {
        builder_emit(edit->out, (SpvOp)(SpvOpDPdx + (opcode - SpvOpDPdxFine) % 3),
                     (builder_words){words + 1, instruction->word_count - 1});
        return true;
    }
    switch (opcode) {
    case SpvOpName: return !strcmp(spirv_literal_string(instruction, 2), "main"); /* the entry point alone gets that */
    case SpvOpExtInst: return lower_function(edit, instruction);
    case SpvOpBitCount: raise_precision(edit, instruction, true); return true;
    case SpvOpControlBarrier: split_barrier(edit, instruction); return true;
    /* Hints such as [unroll] and [branch] would need an extension. */
    case SpvOpLoopMerge:
        builder_emit(edit->out, opcode, WORDS(words[1], words[2], SpvLoopControlMaskNone));
        return true;
    case SpvOpSelectionMerge: lower_selection(edit, instruction); return true;
    case SpvOpSwitch: return instruction[-1].opcode == SpvOpSelectionMerge;
    default: return false;
    }
}
