/* editor.c: the rewriter's output, kept as one list of words for each section of a module. Variables have a
 * section of their own after the types, so that any of them can take a type that is added later. */
#include "gpu/rewrite/editor.h"

#include <string.h>

enum { DECLARATION_WORD_LIMIT = 12 };

static editor_section section_of(const editor *edit, SpvOp opcode)
{
    switch (opcode) {
    case SpvOpCapability: return SECTION_CAPABILITIES;
    case SpvOpExtension: return SECTION_EXTENSIONS;
    case SpvOpExtInstImport: return SECTION_IMPORTS;
    case SpvOpMemoryModel:
    case SpvOpEntryPoint: return SECTION_ENTRY;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId: return SECTION_MODES;
    case SpvOpName:
    case SpvOpMemberName: return SECTION_NAMES;
    case SpvOpDecorate:
    case SpvOpMemberDecorate:
    case SpvOpDecorationGroup:
    case SpvOpGroupDecorate:
    case SpvOpGroupMemberDecorate: return SECTION_DECORATIONS;
    default: return edit->in_code ? SECTION_CODE : SECTION_TYPES;
    }
}

static void append(editor *edit, editor_section section, SpvOp opcode, const uint32_t *operands, uint32_t count)
{
    ARRAY_PUSH(edit->memory, edit->sections[section], (count + 1) << SpvWordCountShift | (uint32_t)opcode);
    for (uint32_t i = 0; i < count; i++)
        ARRAY_PUSH(edit->memory, edit->sections[section], operands[i]);
}

void editor_emit(editor *edit, SpvOp opcode, const uint32_t *operands, uint32_t count)
{
    bool is_global = opcode == SpvOpVariable && operands[2] != SpvStorageClassFunction;
    append(edit, is_global ? SECTION_VARIABLES : section_of(edit, opcode), opcode, operands, count);
}

void editor_emit_string(editor *edit, SpvOp opcode, uint32_t leading, const char *string)
{
    uint32_t count = (uint32_t)strlen(string) / 4 + 1;
    uint32_t *words = ARENA_ARRAY(edit->memory, uint32_t, count + 1);
    words[0] = leading;
    memcpy(words + 1, string, strlen(string) + 1);
    editor_emit(edit, opcode, leading ? words : words + 1, leading ? count + 1 : count);
}

void editor_copy(editor *edit, const spirv_instruction *instruction)
{
    editor_emit(edit, instruction->opcode, instruction->words + 1, instruction->word_count - 1);
}

void editor_copy_with(editor *edit, const spirv_instruction *instruction, uint32_t index, uint32_t word)
{
    uint32_t *words = arena_copy(edit->memory, instruction->words, instruction->word_count * sizeof *words);
    words[index] = word;
    editor_emit(edit, instruction->opcode, words + 1, instruction->word_count - 1);
}

uint32_t editor_value(editor *edit, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count)
{
    uint32_t *words = ARENA_ARRAY(edit->memory, uint32_t, count + 2);
    words[0] = type;
    words[1] = edit->id_bound++;
    memcpy(words + 2, operands, count * sizeof *words);
    editor_emit(edit, opcode, words, count + 2);
    return words[1];
}

/* The place that holds the id of this type or constant, which is 0 until it is declared. */
static uint32_t *declaration(editor *edit, SpvOp opcode, const uint32_t *operands, uint32_t count)
{
    uint32_t key[DECLARATION_WORD_LIMIT + 1] = {opcode};
    memcpy(key + 1, operands, count * sizeof *key);
    uint32_t *id = map_get(&edit->declarations, key, (count + 1) * sizeof *key);
    if (!id) {
        id = ARENA_NEW(edit->memory, uint32_t);
        map_put(edit->memory, &edit->declarations, key, (count + 1) * sizeof *key, id);
    }
    return id;
}

uint32_t editor_type(editor *edit, SpvOp opcode, const uint32_t *operands, uint32_t count)
{
    uint32_t *id = declaration(edit, opcode, operands, count);
    if (!*id) {
        uint32_t words[DECLARATION_WORD_LIMIT + 1] = { *id = edit->id_bound++};
        memcpy(words + 1, operands, count * sizeof *words);
        append(edit, SECTION_TYPES, opcode, words, count + 1);
    }
    return *id;
}

uint32_t editor_constant(editor *edit, uint32_t type, uint32_t bits)
{
    uint32_t *id = declaration(edit, SpvOpConstant, WORDS(type, bits));
    if (!*id) {
        *id = edit->id_bound++;
        append(edit, SECTION_TYPES, SpvOpConstant, WORDS(type, *id, bits));
    }
    return *id;
}

uint32_t editor_add_uniform(editor *edit, uint32_t type, const char *name)
{
    uint32_t pointer = editor_type(edit, SpvOpTypePointer, WORDS(SpvStorageClassUniformConstant, type));
    uint32_t variable = editor_value(edit, SpvOpVariable, pointer, WORDS(SpvStorageClassUniformConstant));
    editor_emit_string(edit, SpvOpName, variable, name);
    return variable;
}

uint32_t editor_math_set(editor *edit)
{
    if (!edit->math_set) {
        edit->math_set = edit->id_bound++;
        editor_emit_string(edit, SpvOpExtInstImport, edit->math_set, "GLSL.std.450");
    }
    return edit->math_set;
}

void editor_require(editor *edit, SpvCapability capability)
{
    for (uint32_t i = 1; i < edit->sections[SECTION_CAPABILITIES].count; i += 2)
        if (edit->sections[SECTION_CAPABILITIES].items[i] == (uint32_t)capability)
            return;
    editor_emit(edit, SpvOpCapability, WORDS(capability));
}

const spirv_instruction *editor_type_of(const editor *edit, uint32_t id)
{
    return spirv_definition(&edit->module, spirv_definition(&edit->module, id)->type);
}

const spirv_instruction *editor_pointee(const editor *edit, uint32_t id)
{
    return spirv_definition(&edit->module, spirv_word(editor_type_of(edit, id), 3));
}

editor_resource *editor_resource_of(const editor *edit, uint32_t id)
{
    return id < edit->module.id_bound ? edit->resource_of[id] : NULL;
}

bool editor_is_from_hlsl(const program_kernel *kernel)
{
    treadle_language language = kernel->program->desc.language;
    return language != TREADLE_LANGUAGE_GLSL && language != TREADLE_LANGUAGE_SPIRV;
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

static bool is_shareable_type(SpvOp opcode)
{
    return opcode == SpvOpTypeBool || opcode == SpvOpTypeInt || opcode == SpvOpTypeFloat || opcode == SpvOpTypeVector ||
           opcode == SpvOpTypeImage || opcode == SpvOpTypePointer;
}

bool editor_open(editor *edit)
{
    const program_kernel *kernel = edit->kernel;
    if (!spirv_module_read(&edit->module, edit->memory, kernel->words, kernel->word_count, kernel->info.name,
                           edit->error))
        return false;

    edit->id_bound = edit->module.id_bound;
    edit->resources = ARENA_ARRAY(edit->memory, editor_resource, kernel->binding_count);
    edit->resource_of = ARENA_ARRAY(edit->memory, editor_resource *, edit->id_bound);
    edit->linked_types = ARENA_ARRAY(edit->memory, uint32_t, edit->id_bound);
    for (uint32_t i = 0; i < kernel->binding_count; i++)
        edit->resources[i].index = i;

    for (uint32_t i = 0; i < edit->module.instruction_count; i++) {
        const spirv_instruction *instruction = &edit->module.instructions[i];
        trace_resource(edit, instruction);
        if (is_shareable_type(instruction->opcode) && instruction->word_count <= DECLARATION_WORD_LIMIT)
            *declaration(edit, instruction->opcode, instruction->words + 2, instruction->word_count - 2) =
                instruction->result;
        if (instruction->opcode == SpvOpExtInstImport && !strcmp(spirv_literal_string(instruction, 2), "GLSL.std.450"))
            edit->math_set = instruction->result;
    }
    return true;
}

void editor_walk(editor *edit, const editor_part *parts, size_t part_count)
{
    for (uint32_t i = 0; i < edit->module.instruction_count && !failed(edit->error); i++) {
        edit->in_code = i >= edit->module.first_function;
        bool is_done = false;
        for (size_t part = 0; part < part_count && !is_done; part++)
            is_done = parts[part](edit, &edit->module.instructions[i]);
        if (!is_done)
            editor_copy(edit, &edit->module.instructions[i]);
    }
}

bool editor_close(editor *edit, spirv_module *result)
{
    size_t count = SPIRV_HEADER_WORDS;
    for (int i = 0; i < SECTION_COUNT; i++)
        count += edit->sections[i].count;
    uint32_t *words = ARENA_ARRAY(edit->memory, uint32_t, count);
    memcpy(words, edit->module.words, SPIRV_HEADER_WORDS * sizeof *words);
    words[3] = edit->id_bound;

    uint32_t *next = words + SPIRV_HEADER_WORDS;
    for (int i = 0; i < SECTION_COUNT; i++)
        for (uint32_t j = 0; j < edit->sections[i].count; j++)
            *next++ = edit->sections[i].items[j];
    return !failed(edit->error) &&
           spirv_module_read(result, edit->memory, words, count, edit->kernel->info.name, edit->error);
}
