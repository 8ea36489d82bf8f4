/* loops.c: Mesa's software devices count the trips of all of a shader's loops, and once there have been 65,535 they end
 * each loop after one, with no error. So the shader ends with a loop that should make two, and reports if it did not.
 * The count comes from memory, or the compiler would work out the answer. */
#include "gpu/rewrite/editor.h"

#include <string.h>

const char *gpu_watch_loops_in_glsl(arena *memory, const char *source, uint32_t binding)
{
    int head = (int)strcspn(source, "\n");
    return arena_format(memory,
                        "%.*s\n#define main treadle_main\n#line 2%s\n#undef main\n"
                        "layout(std430, binding = %u) buffer TreadleLoops { highp uint treadle_loops[2]; };\n"
                        "void main() {\n"
                        "    treadle_main();\n"
                        "    highp uint treadle_trips = 0u, treadle_wanted = treadle_loops[0];\n"
                        "    while (treadle_trips < treadle_wanted) treadle_trips++;\n"
                        "    if (treadle_trips != treadle_wanted) treadle_loops[1] = 1u;\n"
                        "}\n",
                        head, source, source + head, binding);
}

static uint32_t declare_report(editor *edit, uint32_t word)
{
    spirv_builder *out = edit->out;
    uint32_t block = builder_distinct_type(out, SpvOpTypeStruct, WORDS(word, word));
    uint32_t pointer = builder_type(out, SpvOpTypePointer, WORDS(SpvStorageClassStorageBuffer, block));
    uint32_t variable = builder_value(out, SpvOpVariable, pointer, WORDS(SpvStorageClassStorageBuffer));
    builder_extension(out, "SPV_KHR_storage_buffer_storage_class");
    builder_decorate(out, block, WORDS(SpvDecorationBlock));
    for (uint32_t i = 0; i < 2; i++)
        builder_decorate_member(out, block, i, WORDS(SpvDecorationOffset, 4 * i));
    builder_decorate(out, variable, WORDS(SpvDecorationDescriptorSet, 0));
    builder_decorate(out, variable, WORDS(SpvDecorationBinding, edit->options->loop_slot));
    return variable;
}

/* The entry point and its modes now name the function that rewrite_loops_end writes. */
bool rewrite_loops(editor *edit, const spirv_instruction *instruction)
{
    SpvOp opcode = instruction->opcode;
    if (!edit->options->watches_loops)
        return false;
    if (opcode == SpvOpExecutionMode || opcode == SpvOpExecutionModeId)
        builder_copy_with(edit->out, instruction, 1, edit->entry);
    if (opcode != SpvOpEntryPoint)
        return opcode == SpvOpExecutionMode || opcode == SpvOpExecutionModeId;
    uint32_t count = instruction->word_count, *words = ARENA_ARRAY(edit->memory, uint32_t, count);
    memcpy(words, instruction->words + 1, (count - 1) * sizeof *words);
    edit->watched_entry = edit->entry;
    words[1] = edit->entry = builder_id(edit->out);
    words[count - 1] = edit->loop_report = declare_report(edit, builder_type(edit->out, SpvOpTypeInt, WORDS(32, 0)));
    bool lists_buffers = edit->module.version >= 0x10400;
    builder_emit(edit->out, opcode, (builder_words){words, count - !lists_buffers});
    return true;
}

void rewrite_loops_end(editor *edit)
{
    if (!edit->options->watches_loops)
        return;
    spirv_builder *out = edit->out;
    const spirv_instruction *watched = spirv_definition(&edit->module, edit->watched_entry);
    uint32_t word = builder_type(out, SpvOpTypeInt, WORDS(32, 0));
    uint32_t truth = builder_type(out, SpvOpTypeBool, BUILDER_NO_WORDS);
    uint32_t pointer = builder_type(out, SpvOpTypePointer, WORDS(SpvStorageClassStorageBuffer, word));
    uint32_t zero = builder_word(out, word, 0), one = builder_word(out, word, 1);
    uint32_t start = builder_id(out), head = builder_id(out), step = builder_id(out), done = builder_id(out);
    uint32_t cut = builder_id(out), end = builder_id(out), next = builder_id(out);
    builder_copy_with(out, watched, 2, edit->entry);
    builder_emit(out, SpvOpLabel, WORDS(start));
    builder_value(out, SpvOpFunctionCall, watched->type, WORDS(watched->result));
    uint32_t place = builder_value(out, SpvOpAccessChain, pointer, WORDS(edit->loop_report, zero));
    uint32_t wanted = builder_value(out, SpvOpLoad, word, WORDS(place));
    builder_emit(out, SpvOpBranch, WORDS(head));
    builder_emit(out, SpvOpLabel, WORDS(head));
    uint32_t trips = builder_value(out, SpvOpPhi, word, WORDS(zero, start, next, step));
    uint32_t goes_on = builder_value(out, SpvOpULessThan, truth, WORDS(trips, wanted));
    builder_emit(out, SpvOpLoopMerge, WORDS(done, step, SpvLoopControlMaskNone));
    builder_emit(out, SpvOpBranchConditional, WORDS(goes_on, step, done));
    builder_emit(out, SpvOpLabel, WORDS(step));
    builder_emit(out, SpvOpIAdd, WORDS(word, next, trips, one));
    builder_emit(out, SpvOpBranch, WORDS(head));
    builder_emit(out, SpvOpLabel, WORDS(done));
    uint32_t was_cut = builder_value(out, SpvOpINotEqual, truth, WORDS(trips, wanted));
    builder_emit(out, SpvOpSelectionMerge, WORDS(end, SpvSelectionControlMaskNone));
    builder_emit(out, SpvOpBranchConditional, WORDS(was_cut, cut, end));
    builder_emit(out, SpvOpLabel, WORDS(cut));
    builder_emit(out, SpvOpStore,
                 WORDS(builder_value(out, SpvOpAccessChain, pointer, WORDS(edit->loop_report, one)), one));
    builder_emit(out, SpvOpBranch, WORDS(end));
    builder_emit(out, SpvOpLabel, WORDS(end));
    builder_emit(out, SpvOpReturn, BUILDER_NO_WORDS);
    builder_emit(out, SpvOpFunctionEnd, BUILDER_NO_WORDS);
}
