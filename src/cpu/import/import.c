/* import.c: finds the entry point, and hands each instruction to the file that knows it. */
#include <string.h>

#include "cpu/import/importer.h"

static void import_instruction_of_set(importer *im)
{
    const char *set = spirv_string(&im->module, word(im, 3));
    if (strcmp(set, "GLSL.std.450") == 0)
        import_extended(im);
    else if (text_starts_with(set, "NonSemantic."))
        import_non_semantic(im, set);
    else if (!strstr(set, "DebugInfo"))
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device does not support the instruction set '%s'", set);
}

/* Where there is no file, the column holds the instruction's id, or that of the pointer that it stores to. */
static void locate_by_id(importer *im)
{
    ir_location *location = arena_copy(im->memory, im->b.location, sizeof *location);
    location->column = im->now->result ? im->now->result : word(im, 1);
    im->b.location = location;
}

static void import_by_opcode(importer *im)
{
    switch (im->now->opcode) {
    case SpvOpNop:
    case SpvOpNoLine: return;
    case SpvOpLine: import_line(im, word(im, 1), word(im, 2), word(im, 3)); return;
    case SpvOpVariable: import_variable(im, im->now); return;
    case SpvOpFunctionCall: import_call(im, word(im, 3), im->now); return;
    case SpvOpExtInst: import_instruction_of_set(im); return;
    default: break;
    }
    if (import_access(im) || import_composite(im) || import_arithmetic(im) || import_synchronization(im) ||
        import_image(im) || import_wave(im) || import_derivative(im))
        return;
    import_refuse_opcode(im, im->now->opcode);
}

void import_instruction(importer *im)
{
    const spirv_instruction *instruction = im->now;
    if (!im->b.location->path)
        locate_by_id(im);
    import_swap swap = import_swap_operand(im);
    import_by_opcode(im);
    import_finish_swap(im, instruction, swap);
}

static uint32_t find_entry_point(importer *im)
{
    SPIRV_FOR_EACH_GLOBAL (each, &im->module) {
        if (each->opcode == SpvOpEntryPoint && spirv_word(each, 1) == SpvExecutionModelGLCompute &&
            strcmp(spirv_literal_string(each, 3), im->source->entry_name) == 0)
            return spirv_word(each, 2);
    }
    import_refuse(im, KIND_UNSUPPORTED, "'%s' is not a compute shader, which is all that the CPU device runs",
                  im->source->entry_name);
}

static bool import_entry_point(importer *im)
{
    if (setjmp(im->on_refusal))
        return false;
    uint32_t entry = find_entry_point(im);
    import_survey_writes(im, entry, 0);
    import_enter(im, im->b.kernel->body);
    import_call(im, entry, NULL);
    im->b.kernel->body->is_open = false;
    return true;
}

ir_kernel *import_kernel(arena *memory, const program_kernel *source, const import_options *options,
                         treadle_error *error)
{
    const treadle_shader_desc *desc = &source->program->desc;
    importer *im = ARENA_MAKE(memory, importer, .memory = memory, .source = source, .options = options, .error = error);
    if (!spirv_module_read(&im->module, memory, source->words, source->word_count, desc->path, error))
        return NULL;

    im->is_glsl = desc->language == TREADLE_LANGUAGE_GLSL;
    SPIRV_FOR_EACH_GLOBAL (each, &im->module) {
        im->is_glsl |= each->opcode == SpvOpSource &&
                       (spirv_word(each, 1) == SpvSourceLanguageGLSL || spirv_word(each, 1) == SpvSourceLanguageESSL);
        if (each->opcode == SpvOpExecutionMode && (spirv_word(each, 2) == SpvExecutionModeDerivativeGroupQuadsNV ||
                                                   spirv_word(each, 2) == SpvExecutionModeDerivativeGroupLinearNV))
            im->derivatives = (SpvExecutionMode)spirv_word(each, 2);
        if (each->opcode == SpvOpExecutionMode || each->opcode == SpvOpExecutionModeId)
            import_float_mode(im, each);
    }
    im->b.kernel = ir_kernel_create(memory, source->info.group_size);
    im->b.kernel->most_groups = source->most_groups;
    im->ids = ARENA_ARRAY(memory, import_id, im->module.id_bound);
    im->resources = ARENA_ARRAY(memory, import_resource, source->binding_count);
    for (uint32_t i = 0; i < source->binding_count; i++)
        im->resources[i] = (import_resource){.index = i, &source->bindings[i], &options->bindings[i]};
    return import_entry_point(im) ? im->b.kernel : NULL;
}
