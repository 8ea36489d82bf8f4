/* extract.c: cuts each compute entry point out into a module of its own. It marks every id that the entry point
 * reaches, and copies only what is marked, with the bindings numbered afresh so that no two clash. */
#include "spirv/stages.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "spirv/opcodes.h"

enum { KERNEL_LIMIT = 256, TOTAL_WORD_LIMIT = 1 << 26 };

/* What one kernel makes of an id. */
typedef struct id_use {
    bool is_live;
    uint32_t binding; /* of a resource, or of the resource that a pointer or image comes from: its index plus 1 */
} id_use;

typedef struct extractor {
    spirv_reflection *state;
    const spirv_module *module;
    id_use *uses; /* by id */
    ARRAY(uint32_t) pending;
    const spirv_instruction *entry;
} extractor;

/* ---- Marking ---- */

static void mark(extractor *pass, uint32_t id)
{
    if (id && !pass->uses[id].is_live) {
        pass->uses[id].is_live = true;
        ARRAY_PUSH(pass->state->memory, pass->pending, id);
    }
}

static void mark_operands(extractor *pass, const spirv_instruction *instruction)
{
    for (uint32_t i = 1; i < instruction->word_count; i++)
        mark(pass, spirv_id_operand(pass->state, instruction, i));
}

static void mark_reachable(extractor *pass)
{
    while (pass->pending.count) {
        const spirv_instruction *each = spirv_definition(pass->module, pass->pending.items[--pass->pending.count]);
        if (each->opcode != SpvOpFunction) {
            mark_operands(pass, each);
            continue;
        }
        for (; each->opcode != SpvOpFunctionEnd && each->word_count; each++) {
            if (spirv_is_debug_information(pass->module, each))
                continue;
            pass->uses[each->result].is_live = each->result != 0;
            mark_operands(pass, each);
        }
    }
}

/* ---- The kernel's description ---- */

static bool is_mode_of_entry(const extractor *pass, const spirv_instruction *instruction)
{
    return (instruction->opcode == SpvOpExecutionMode || instruction->opcode == SpvOpExecutionModeId) &&
           spirv_word(instruction, 1) == spirv_word(pass->entry, 2);
}

/* A constant that is decorated as the size takes the place of the execution mode. */
static void find_group_size(extractor *pass, uint32_t size[3])
{
    const spirv_module *module = pass->module;
    SPIRV_FOR_EACH_GLOBAL (each, module) {
        uint32_t mode = is_mode_of_entry(pass, each) ? spirv_word(each, 2) : 0, built_in = 0;
        spirv_decoration(module, each->result, SpvDecorationBuiltIn, &built_in);
        bool has_ids = mode == SpvExecutionModeLocalSizeId ||
                       (built_in == SpvBuiltInWorkgroupSize && each->opcode == SpvOpConstantComposite);
        for (uint32_t axis = 0; axis < 3; axis++) {
            if (mode == SpvExecutionModeLocalSize)
                size[axis] = spirv_word(each, 3 + axis);
            else if (has_ids)
                spirv_constant(module, spirv_word(each, 3 + axis), &size[axis]);
        }
    }
    if (!size[0] || !size[1] || !size[2])
        spirv_refuse(pass->state, KIND_SPIRV, "the group size of '%s' is %u x %u x %u, and none may be 0",
                     spirv_literal_string(pass->entry, 3), size[0], size[1], size[2]);
}

/* Blocks have a layout of their own, and lie over one another. */
static uint64_t add_shared_bytes(extractor *pass, uint64_t total, uint32_t type)
{
    if (!spirv_decoration(pass->module, type, SpvDecorationBlock, NULL))
        return total + pass->state->packed_bytes[type];
    const treadle_type *block = spirv_reflect_type(pass->state, type);
    return block ? MAX(total, block->size_bytes) : total;
}

static void read_descriptor(const spirv_reflection *state, uint32_t variable, program_binding *binding)
{
    const spirv_module *module = &state->module;
    const char *subscript = variable >= state->first_split_id ? strrchr(spirv_name(module, variable), '[') : NULL;
    spirv_decoration(module, variable, SpvDecorationDescriptorSet, &binding->declared.set);
    spirv_decoration(module, variable, SpvDecorationBinding, &binding->declared.binding);
    binding->declared.element = subscript ? (uint32_t)strtoul(subscript + 1, NULL, 10) : 0;
}

/* Whether the kernel's code computes a pointer to follow. A block that only holds addresses does not count. */
static bool has_addresses(const extractor *pass)
{
    SPIRV_FOR_EACH_IN_CODE (each, pass->module) {
        const spirv_instruction *type = spirv_definition(pass->module, each->type);
        if (pass->uses[each->result].is_live && type->opcode == SpvOpTypePointer &&
            spirv_word(type, 2) == SpvStorageClassPhysicalStorageBuffer)
            return true;
    }
    return false;
}

static void find_bindings(extractor *pass, program_kernel *kernel)
{
    arena *memory = pass->state->memory;
    ARRAY(program_binding) bindings = {0};
    ARRAY(const treadle_resource_info *) resources = {0};
    uint64_t shared_bytes = 0;
    SPIRV_FOR_EACH_GLOBAL (each, pass->module) {
        const reflected_variable *variable = &pass->state->variables[each->result];
        if (each->opcode != SpvOpVariable || !pass->uses[each->result].is_live)
            continue;
        if (spirv_word(each, 3) == SpvStorageClassWorkgroup)
            shared_bytes =
                add_shared_bytes(pass, shared_bytes, spirv_word(spirv_definition(pass->module, each->type), 3));
        if (!variable->resource)
            continue;
        program_binding binding = {variable->resource, variable->role, .binding = bindings.count,
                                   .is_storage = variable->is_storage};
        read_descriptor(pass->state, each->result, &binding);
        if (variable->resource->kind == TREADLE_RESOURCE_CONSTANTS && !variable->resource->is_array)
            binding.member_is_used = ARENA_ARRAY(memory, bool, variable->resource->element->member_count);
        ARRAY_PUSH(memory, bindings, binding);
        pass->uses[each->result].binding = bindings.count;
        uint32_t listed = 0;
        while (listed < resources.count && resources.items[listed] != variable->resource)
            listed++;
        if (listed == resources.count)
            ARRAY_PUSH(memory, resources, variable->resource);
    }
    if (has_addresses(pass))
        ARRAY_PUSH(memory, bindings, program_address_binding());
    kernel->bindings = bindings.items;
    kernel->binding_count = bindings.count;
    kernel->info.resources = resources.items;
    kernel->info.resource_count = resources.count;
    kernel->info.shared_bytes = (uint32_t)MIN(shared_bytes, UINT32_MAX);
}

/* Any use but these may write, as passing a pointer to a function may. */
static void note_use(extractor *pass, const spirv_instruction *user, uint32_t word, program_binding *binding)
{
    const spirv_instruction *used = spirv_definition(pass->module, user->words[word]);
    bool is_chain = user->opcode == SpvOpAccessChain || user->opcode == SpvOpInBoundsAccessChain;
    bool is_image =
        binding->resource->kind == TREADLE_RESOURCE_TEXTURE || binding->resource->kind == TREADLE_RESOURCE_TYPED_BUFFER;
    if (is_chain || user->opcode == SpvOpCopyObject || user->opcode == SpvOpImageTexelPointer ||
        (user->opcode == SpvOpLoad && is_image))
        pass->uses[user->result].binding = pass->uses[used->result].binding;
    else if (user->opcode != SpvOpLoad && user->opcode != SpvOpAtomicLoad && user->opcode != SpvOpArrayLength &&
             user->opcode != SpvOpImageRead && user->opcode != SpvOpImageQuerySize)
        binding->is_written = binding->is_storage && binding->resource->writable;

    uint32_t member;
    if (!binding->member_is_used || used->opcode != SpvOpVariable)
        return;
    if (is_chain && spirv_constant(pass->module, spirv_word(user, 4), &member) &&
        member < binding->resource->element->member_count)
        ((bool *)binding->member_is_used)[member] = true;
    else
        binding->member_is_used = NULL;
}

static void note_instruction(extractor *pass, const spirv_instruction *instruction, program_kernel *kernel)
{
    kernel->uses_waves |= spirv_is_wave_operation(instruction->opcode);
    for (uint32_t word = 1; word < instruction->word_count; word++) {
        uint32_t index = pass->uses[spirv_id_operand(pass->state, instruction, word)].binding;
        if (index)
            note_use(pass, instruction, word, (program_binding *)&kernel->bindings[index - 1]);
    }
}

/* ---- Copying ---- */

static void copy_entry(extractor *pass, spirv_builder *out, const uint32_t size[3])
{
    const spirv_instruction *entry = pass->entry;
    ARRAY(uint32_t) operands = {0};
    for (uint32_t i = 1; i < entry->word_count; i++)
        if (!spirv_id_operand(pass->state, entry, i) || pass->uses[entry->words[i]].is_live)
            ARRAY_PUSH(out->memory, operands, entry->words[i]);
    builder_emit(out, SpvOpEntryPoint, (builder_words){operands.items, operands.count});
    builder_emit(out, SpvOpExecutionMode, WORDS(entry->words[2], SpvExecutionModeLocalSize, size[0], size[1], size[2]));
}

static void copy_decoration(extractor *pass, spirv_builder *out, const spirv_instruction *instruction,
                            program_kernel *kernel)
{
    const id_use *use = &pass->uses[spirv_id_operand(pass->state, instruction, 1)];
    uint32_t decoration = spirv_word(instruction, 2), value = spirv_word(instruction, 3);
    if (!use->is_live || (decoration == SpvDecorationBuiltIn && value == SpvBuiltInWorkgroupSize))
        return;
    kernel->uses_waves |= decoration == SpvDecorationBuiltIn &&
                          ((value >= SpvBuiltInSubgroupSize && value <= SpvBuiltInSubgroupLocalInvocationId) ||
                           (value >= SpvBuiltInSubgroupEqMask && value <= SpvBuiltInSubgroupLtMask));
    uint32_t *copy = builder_copy(out, instruction);
    if (use->binding && (decoration == SpvDecorationBinding || decoration == SpvDecorationDescriptorSet))
        copy[3] = decoration == SpvDecorationBinding ? use->binding - 1 : 0;
}

static bool keeps_global(extractor *pass, const spirv_instruction *instruction)
{
    const char *extension = spirv_literal_string(instruction, 1);
    switch (instruction->opcode) {
    case SpvOpCapability:
    case SpvOpMemoryModel: return true;
    case SpvOpExtension: /* drivers refuse those that only carry reflection, whose decorations are left out too */
        return !text_starts_with(extension, "SPV_GOOGLE_");
    case SpvOpExecutionMode:
        return is_mode_of_entry(pass, instruction) && spirv_word(instruction, 2) != SpvExecutionModeLocalSize;
    case SpvOpExecutionModeId:
        return is_mode_of_entry(pass, instruction) && spirv_word(instruction, 2) != SpvExecutionModeLocalSizeId;
    case SpvOpName:
    case SpvOpMemberName:
    case SpvOpMemberDecorate:
    case SpvOpTypeForwardPointer: return pass->uses[spirv_id_operand(pass->state, instruction, 1)].is_live;
    default: return pass->uses[instruction->result].is_live;
    }
}

static void copy_module(extractor *pass, program_kernel *kernel)
{
    const spirv_module *module = pass->module;
    spirv_builder *out = builder_start_copy(pass->state->memory, module);
    bool is_in_live_function = false;
    for (uint32_t i = 0; i < module->instruction_count; i++) {
        const spirv_instruction *each = &module->instructions[i], *next = each + 1;
        if (each->opcode == SpvOpFunction)
            is_in_live_function = pass->uses[each->result].is_live;
        bool is_function_line = each->opcode == SpvOpLine && next->opcode == SpvOpFunction &&
                                pass->uses[next->result].is_live &&
                                pass->uses[spirv_id_operand(pass->state, each, 1)].is_live;
        if (each == pass->entry) {
            copy_entry(pass, out, kernel->info.group_size);
        } else if (each->opcode == SpvOpDecorate) {
            copy_decoration(pass, out, each, kernel);
        } else if (is_in_live_function && !spirv_is_debug_information(pass->module, each)) {
            note_instruction(pass, each, kernel);
            builder_copy(out, each);
        } else if (is_function_line || (i < module->first_function && keeps_global(pass, each))) {
            builder_copy(out, each);
        }
        is_in_live_function = is_in_live_function && each->opcode != SpvOpFunctionEnd;
    }
    kernel->words = builder_finish(out, &kernel->word_count);
}

static treadle_location locate_entry(extractor *pass)
{
    const spirv_instruction *line = spirv_operand(pass->module, pass->entry, 2) - 1;
    const char *path = line->opcode == SpvOpLine ? spirv_string(pass->module, spirv_word(line, 1)) : NULL;
    if (!path)
        return (treadle_location){.file = pass->state->target->desc.path};
    return program_locate(pass->state->target, pass->state->memory, path, spirv_word(line, 2), 0);
}

static void extract_kernel(extractor *pass)
{
    program *target = pass->state->target;
    program_kernel *kernel = ARENA_NEW(&target->memory, program_kernel);
    kernel->program = target;
    kernel->entry_name = kernel->info.name = spirv_literal_string(pass->entry, 3);
    kernel->info.location = locate_entry(pass);
    memset(pass->uses, 0, pass->module->id_bound * sizeof *pass->uses);
    mark(pass, spirv_id_operand(pass->state, pass->entry, 2));
    for (const spirv_instruction *mode = pass->entry; mode < pass->module->instructions + pass->module->first_function;
         mode++)
        if (mode->opcode == SpvOpExecutionModeId && keeps_global(pass, mode))
            mark_operands(pass, mode);
    mark_reachable(pass);
    find_group_size(pass, kernel->info.group_size);
    find_bindings(pass, kernel);
    copy_module(pass, kernel);
    ARRAY_PUSH(&target->memory, target->kernels, kernel);
}

void spirv_extract_kernels(spirv_reflection *state)
{
    const spirv_module *module = &state->module;
    extractor pass = {.state = state, .module = module, .uses = ARENA_ARRAY(state->memory, id_use, module->id_bound)};
    for (uint32_t i = 0; i < module->first_function && !failed(state->error); i++) {
        pass.entry = &module->instructions[i];
        if (pass.entry->opcode != SpvOpEntryPoint || spirv_word(pass.entry, 1) != SpvExecutionModelGLCompute)
            continue;
        uint32_t count = state->target->kernels.count;
        if (count == KERNEL_LIMIT || count * module->word_count > TOTAL_WORD_LIMIT)
            spirv_refuse(state, KIND_TOO_LARGE, "the module has more than %u kernels, the limit for its size", count);
        else
            extract_kernel(&pass);
    }
    if (!state->target->kernels.count)
        spirv_refuse(state, KIND_UNSUPPORTED, "the module has no compute entry point");
}
