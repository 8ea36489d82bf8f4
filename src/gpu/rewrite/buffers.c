/* buffers.c: indices into buffers. Robust drivers check a byte offset, which is computed in 32 bits, so a huge index
 * can land inside the buffer; each is first limited to the largest that cannot wrap around. */
#include "gpu/rewrite/editor.h"

#include <spirv/unified1/GLSL.std.450.h>

/* An operand of the instruction with this result must not pass `most`. */
typedef struct index_limit {
    uint32_t word, most;
} index_limit;

static void limit_chain(editor *edit, const spirv_instruction *chain)
{
    const spirv_instruction *type = editor_pointee(edit, spirv_word(chain, 3));
    uint32_t at = 4, member = 0, offset = 0, stride = 0;
    if (type->opcode == SpvOpTypeStruct && spirv_constant(&edit->module, spirv_word(chain, at), &member)) {
        spirv_member_decoration(&edit->module, type->result, member, SpvDecorationOffset, &offset);
        type = spirv_operand(&edit->module, type, 2 + member);
        at++;
    }
    uint32_t index = spirv_word(chain, at);
    spirv_decoration(&edit->module, type->result, SpvDecorationArrayStride, &stride);
    if (type->opcode == SpvOpTypeRuntimeArray && stride && spirv_word(editor_type_of(edit, index), 2) == 32)
        edit->index_limits[chain->result] = (index_limit){at, (UINT32_MAX - offset) / stride - 1};
}

void rewrite_buffers_begin(editor *edit)
{
    edit->index_limits = ARENA_ARRAY(edit->memory, index_limit, edit->module.id_bound);
    /* A language that defines bounds has limited its own indices, as one of its guards. */
    if (edit->options->for_gles ? edit->options->for_export
                                : !edit->options->limit_indices || edit->kernel->program->rules.defines_bounds)
        return;
    SPIRV_FOR_EACH_IN_CODE (chain, &edit->module) {
        if (chain->opcode == SpvOpAccessChain || chain->opcode == SpvOpInBoundsAccessChain)
            limit_chain(edit, chain);
    }
}

/* NVIDIA's GLSL compiler rejects an index that it works out to be a constant out of range, even behind a check, and can
 * misjudge the range once the code asks for the length. It cannot see through a uniform that is always 0. */
static uint32_t hide(editor *edit, uint32_t type, uint32_t index)
{
    uint32_t word = builder_type(edit->out, SpvOpTypeInt, WORDS(32, 0));
    if (!edit->zero_uniform)
        edit->zero_uniform = editor_add_uniform(edit, word, "treadle_zero");
    return builder_value(edit->out, SpvOpIAdd, type,
                         WORDS(index, builder_value(edit->out, SpvOpLoad, word, WORDS(edit->zero_uniform))));
}

bool rewrite_buffer(editor *edit, const spirv_instruction *instruction)
{
    index_limit limit = edit->index_limits[instruction->result];
    if (!limit.word)
        return false;
    uint32_t index = instruction->words[limit.word], type = editor_type_of(edit, index)->result;
    if (edit->options->for_gles) {
        index = hide(edit, type, index);
    } else {
        uint32_t most = builder_word(edit->out, type, limit.most);
        index = editor_math(edit, GLSLstd450UMin, type, WORDS(index, most));
    }
    builder_copy_with(edit->out, instruction, limit.word, index);
    return true;
}
