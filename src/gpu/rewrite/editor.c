/* editor.c: the walk over a kernel's module, and which resource each of its values comes from. */
#include "gpu/rewrite/editor.h"

uint32_t editor_add_uniform(editor *edit, uint32_t type, const char *name)
{
    uint32_t pointer = builder_type(edit->out, SpvOpTypePointer, WORDS(SpvStorageClassUniformConstant, type));
    uint32_t variable = builder_value(edit->out, SpvOpVariable, pointer, WORDS(SpvStorageClassUniformConstant));
    builder_name(edit->out, variable, name);
    return variable;
}

uint32_t editor_math(editor *edit, uint32_t function, uint32_t type, builder_words operands)
{
    builder_words first = WORDS(builder_import(edit->out, "GLSL.std.450"), function);
    return builder_value(edit->out, SpvOpExtInst, type, builder_join(edit->memory, first, operands));
}

const spirv_instruction *editor_type_of(const editor *edit, uint32_t id)
{
    return spirv_definition(&edit->module, spirv_definition(&edit->module, id)->type);
}

const spirv_instruction *editor_pointee(const editor *edit, uint32_t id)
{
    return spirv_operand(&edit->module, editor_type_of(edit, id), 3);
}

editor_resource *editor_resource_of(const editor *edit, uint32_t id)
{
    return id < edit->module.id_bound ? edit->resource_of[id] : NULL;
}

void editor_refuse(editor *edit, const editor_resource *resource, const char *why)
{
    const treadle_resource_info *info = resource ? edit->kernel->bindings[resource->index].resource : NULL;
    if (!failed(edit->error))
        report_error(edit->error, KIND_UNSUPPORTED, info ? &info->location : &edit->kernel->info.location, "'%s' %s",
                     info ? info->name : edit->kernel->info.name, why);
}

static editor_resource *find_binding(const editor *edit, const spirv_instruction *variable)
{
    bool is_push = spirv_word(variable, 3) == SpvStorageClassPushConstant;
    uint32_t set = 0, binding = 0;
    spirv_decoration(&edit->module, variable->result, SpvDecorationDescriptorSet, &set);
    if (!spirv_decoration(&edit->module, variable->result, SpvDecorationBinding, &binding) && !is_push)
        return NULL;
    for (uint32_t i = 0; i < edit->kernel->binding_count; i++) {
        const program_binding *candidate = &edit->kernel->bindings[i];
        if (candidate->role == BINDING_ADDRESSES)
            continue;
        if (candidate->role == BINDING_PUSH_CONSTANTS
                ? is_push
                : !is_push && candidate->set == set && candidate->binding == binding)
            return &edit->resources[i];
    }
    return NULL;
}

static void trace_resource(editor *edit, const spirv_instruction *instruction)
{
    switch (instruction->opcode) {
    case SpvOpEntryPoint: edit->entry = spirv_word(instruction, 2); break;
    case SpvOpVariable:
        if ((edit->resource_of[instruction->result] = find_binding(edit, instruction)) != NULL)
            edit->resource_of[instruction->result]->variable = instruction->result;
        break;
    case SpvOpLoad:
    case SpvOpCopyObject:
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpSampledImage:
    case SpvOpImage:
        edit->resource_of[instruction->result] = editor_resource_of(edit, spirv_word(instruction, 3));
        break;
    default: break;
    }
}

bool editor_open(editor *edit)
{
    const program_kernel *kernel = edit->kernel;
    if (!spirv_module_read(&edit->module, edit->memory, kernel->words, kernel->word_count, kernel->info.name,
                           edit->error))
        return false;

    edit->out = builder_start_copy(edit->memory, &edit->module);
    edit->resources = ARENA_ARRAY(edit->memory, editor_resource, kernel->binding_count);
    edit->resource_of = ARENA_ARRAY(edit->memory, editor_resource *, edit->module.id_bound);
    edit->linked_types = ARENA_ARRAY(edit->memory, uint32_t, edit->module.id_bound);
    for (uint32_t i = 0; i < kernel->binding_count; i++)
        edit->resources[i].index = i;

    SPIRV_FOR_EACH (each, &edit->module)
        trace_resource(edit, each);
    return true;
}

void editor_walk(editor *edit, const editor_part *parts, size_t part_count)
{
    for (uint32_t i = 0; i < edit->module.instruction_count && !failed(edit->error); i++) {
        bool is_done = false;
        for (size_t part = 0; part < part_count && !is_done; part++)
            is_done = parts[part](edit, &edit->module.instructions[i]);
        if (!is_done)
            builder_copy(edit->out, &edit->module.instructions[i]);
    }
}

bool editor_close(editor *edit, spirv_module *result)
{
    return !failed(edit->error) && builder_finish_into(edit->out, result, edit->kernel->info.name, edit->error);
}
