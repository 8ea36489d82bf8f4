/* rewrite.c: the rewriter's one walk over a module, and its smaller jobs: dropping what drivers need not see,
 * renumbering bindings, and the parts of Direct3D's rules that depend on the device. */
#include "gpu/rewrite/editor.h"

#include "base/text.h"

bool gpu_module_declares(const spirv_module *module, SpvOp opcode, uint32_t operand)
{
    SPIRV_FOR_EACH_GLOBAL (each, module)
        if (each->opcode == opcode && spirv_word(each, 1) == operand)
            return true;
    return false;
}

static bool is_non_semantic(editor *edit, const spirv_instruction *instruction)
{
    switch (instruction->opcode) {
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpString:
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpSourceExtension:
    case SpvOpModuleProcessed:
    case SpvOpDecorateId:
    case SpvOpDecorateString:
    case SpvOpMemberDecorateString: return true;
    case SpvOpExtension:
        return text_starts_with(spirv_literal_string(instruction, 1), "SPV_KHR_non_semantic_info") ||
               text_starts_with(spirv_literal_string(instruction, 1), "SPV_GOOGLE_");
    case SpvOpExtInstImport: return text_starts_with(spirv_literal_string(instruction, 2), "NonSemantic.");
    case SpvOpExtInst: return text_starts_with(spirv_string(&edit->module, spirv_word(instruction, 3)), "NonSemantic.");
    case SpvOpName: return is_non_semantic(edit, spirv_operand(&edit->module, instruction, 1));
    default: return false;
    }
}

static bool renumber(editor *edit, const spirv_instruction *instruction)
{
    if (instruction->opcode != SpvOpDecorate)
        return false;
    const editor_resource *resource = editor_resource_of(edit, spirv_word(instruction, 1));
    switch (spirv_word(instruction, 2)) {
    case SpvDecorationDescriptorSet: builder_copy_with(edit->out, instruction, 3, 0); return true;
    case SpvDecorationBinding:
        builder_copy_with(edit->out, instruction, 3, edit->options->first_slot + (resource ? resource->index : 0));
        return true;
    default: return false;
    }
}

/* The only specialisation constants left are those by which the HLSL front end asks for an image's default alpha. */
static bool fix_alpha(editor *edit, const spirv_instruction *instruction)
{
    uint32_t binding;
    if (instruction->opcode == SpvOpDecorate && spirv_word(instruction, 2) == SpvDecorationSpecId)
        return true;
    if (instruction->opcode != SpvOpSpecConstant ||
        !spirv_decoration(&edit->module, instruction->result, SpvDecorationSpecId, &binding) ||
        binding >= edit->kernel->binding_count)
        return false;
    builder_emit(edit->out, SpvOpConstant,
                 WORDS(instruction->type, instruction->result, edit->options->bindings[binding].lacks_alpha));
    return true;
}

static bool has_device_barrier(const spirv_module *module)
{
    SPIRV_FOR_EACH_IN_CODE (barrier, module) {
        uint32_t semantics;
        if ((barrier->opcode == SpvOpControlBarrier || barrier->opcode == SpvOpMemoryBarrier) &&
            spirv_constant(module, spirv_word(barrier, barrier->word_count - 1), &semantics) &&
            semantics & (SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask))
            return true;
    }
    return false;
}

/* In Direct3D a device barrier shows a group's writes to that group. Elsewhere it does so only for coherent variables,
 * which an image and its twin must be too, so that a thread reads what it wrote. */
static void make_coherent(editor *edit)
{
    bool has_barrier = edit->kernel->program->rules.barriers_make_coherent && has_device_barrier(&edit->module);
    SPIRV_FOR_EACH_GLOBAL (each, &edit->module) {
        uint32_t variable = each->result;
        const editor_resource *resource = editor_resource_of(edit, variable);
        if (resource && ((has_barrier && edit->kernel->bindings[resource->index].is_written) || resource->twin) &&
            !spirv_decoration(&edit->module, variable, SpvDecorationCoherent, NULL))
            builder_decorate(edit->out, variable, WORDS(SpvDecorationCoherent));
    }
}

static void preserve_nan(editor *edit)
{
    if (gpu_module_declares(&edit->module, SpvOpCapability, SpvCapabilitySignedZeroInfNanPreserve))
        return;
    builder_capability(edit->out, SpvCapabilitySignedZeroInfNanPreserve);
    builder_extension(edit->out, "SPV_KHR_float_controls");
    builder_emit(edit->out, SpvOpExecutionMode, WORDS(edit->entry, SpvExecutionModeSignedZeroInfNanPreserve, 32));
}

bool gpu_rewrite(spirv_module *result, arena *memory, const program_kernel *kernel, const rewrite_options *options,
                 treadle_error *error)
{
    static const editor_part parts[] = {
        is_non_semantic, rewrite_array, rewrite_image,  rewrite_comparison, rewrite_varying,
        renumber,        fix_alpha,     rewrite_buffer, rewrite_arithmetic, rewrite_loops,
    };
    editor edit = {
        .memory = memory, .error = error, .kernel = gpu_flatten(memory, kernel, options, error), .options = options};
    if (!edit.kernel || !editor_open(&edit))
        return false;
    rewrite_images_begin(&edit);
    rewrite_buffers_begin(&edit);
    editor_walk(&edit, parts, COUNT_OF(parts));
    rewrite_loops_end(&edit);
    make_coherent(&edit);
    if (options->preserve_nan)
        preserve_nan(&edit);
    return editor_close(&edit, result);
}
