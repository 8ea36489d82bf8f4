/* front_end.c: takes another compiler's SPIR-V through validation, specialisation, reflection and the split into
 * kernels. Whatever changes the module has it validated again, so no later step meets one that is malformed. */
#include "spirv/front_end.h"

#include <string.h>

#include "spirv/stages.h"
#include "spirv/tools.h"
#include "spirv/validate.h"

enum { MODULE_LIMIT_BYTES = 16 << 20, RESOURCE_ARRAY_LIMIT = 128, SOURCE_LANGUAGE_SLANG = 11 };

diagnostic *spirv_refuse(spirv_reflection *state, diagnostic_kind kind, const char *format, ...)
{
    if (failed(state->error))
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(state->memory, format, arguments);
    va_end(arguments);
    return report_error(state->error, kind, &(treadle_location){.file = state->target->desc.path}, "%s", message);
}

static bool validate(spirv_reflection *state)
{
    return spirv_check_limits(state) &&
           spirv_validate(state->module.words, state->module.word_count, state->target->desc.path, state->error);
}

/* Text that the module carries lets findings show their lines. */
static void add_embedded_source(spirv_reflection *state, const spirv_instruction *instruction)
{
    const char *path = spirv_string(&state->module, spirv_word(instruction, 3));
    const char *contents = spirv_literal_string(instruction, 4);
    if (path && *contents)
        ARRAY_PUSH(state->memory, state->target->sources, (program_source){path, contents, strlen(contents)});
}

static void read_origin(spirv_reflection *state, uint32_t *words)
{
    enum { GENERATOR_WORD = 2, DXC = 14, SLANG = 40 };
    uint32_t generator = words[GENERATOR_WORD] >> 16;
    state->is_from_hlsl = generator == DXC || generator == SLANG;
    for (uint32_t i = 0; i < state->module.first_function; i++) {
        const spirv_instruction *each = &state->module.instructions[i];
        if (each->opcode != SpvOpSource)
            continue;
        uint32_t language = spirv_word(each, 1);
        state->is_glsl = language == SpvSourceLanguageGLSL || language == SpvSourceLanguageESSL;
        state->is_from_hlsl |= language == SpvSourceLanguageHLSL || language == SOURCE_LANGUAGE_SLANG;
        if (language > SpvSourceLanguageHLSL) /* a validator refuses a language that is newer than itself */
            words[each->words - state->module.words + 1] = SpvSourceLanguageUnknown;
        if (state->target->desc.language == TREADLE_LANGUAGE_SPIRV)
            add_embedded_source(state, each);
    }
}

/* How many resources the module's arrays of them hold, or more than the limit. */
static uint64_t count_arrayed_resources(spirv_reflection *state)
{
    const spirv_module *module = &state->module;
    uint64_t total = 0;
    for (uint32_t i = 0; i < module->first_function && total <= RESOURCE_ARRAY_LIMIT; i++) {
        const spirv_instruction *each = &module->instructions[i];
        if (each->opcode != SpvOpVariable || !spirv_decoration(module, each->result, SpvDecorationBinding, NULL))
            continue;
        const spirv_instruction *type = spirv_definition(module, spirv_word(spirv_definition(module, each->type), 3));
        uint32_t length = 0;
        if (type->opcode == SpvOpTypeArray && spirv_constant(module, spirv_word(type, 3), &length) &&
            spirv_definition(module, spirv_word(type, 2))->opcode == SpvOpTypeArray)
            spirv_refuse(state, KIND_UNSUPPORTED, "arrays of arrays of resources are not supported");
        total += length;
    }
    return total;
}

static bool split_resource_arrays(spirv_reflection *state)
{
    uint64_t count = count_arrayed_resources(state);
    if (count > RESOURCE_ARRAY_LIMIT)
        spirv_refuse(state, KIND_TOO_LARGE, "arrays of resources hold more than the limit of %d", RESOURCE_ARRAY_LIMIT);
    if (count == 0 || failed(state->error))
        return !failed(state->error);

    const spirv_module *module = &state->module;
    size_t capacity = 0, word_count = 2 * module->word_count;
    uint32_t *words = NULL;
    while (word_count > capacity) {
        capacity = word_count;
        words = ARENA_ARRAY(state->memory, uint32_t, capacity);
        word_count = spirv_tools_split_resource_arrays(module->words, module->word_count, words, capacity);
    }
    if (!word_count)
        spirv_refuse(state, KIND_UNSUPPORTED, "an array of resources is used other than by indexing it");
    return word_count &&
           spirv_module_read(&state->module, state->memory, words, word_count, state->target->desc.path,
                             state->error) &&
           validate(state);
}

static void compile(program *target, uint32_t *words, size_t word_count, treadle_error *error)
{
    spirv_reflection state = {.target = target, .memory = &target->memory, .error = error};
    if (!spirv_module_read(&state.module, state.memory, words, word_count, target->desc.path, error))
        return;
    read_origin(&state, words);
    if (validate(&state) && spirv_specialize(&state) && split_resource_arrays(&state) &&
        spirv_reflect_resources(&state))
        spirv_extract_kernels(&state);
}

void spirv_compile_words(program *target, const uint32_t *words, size_t word_count, treadle_error *error)
{
    compile(target, arena_copy(&target->memory, words, word_count * sizeof *words), word_count, error);
}

static uint32_t swap_bytes(uint32_t word)
{
    return word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
}

void spirv_compile(program *target, treadle_error *error)
{
    treadle_location where = {.file = target->desc.path};
    size_t size_bytes = target->desc.source_size, word_count = size_bytes / sizeof(uint32_t);
    if (size_bytes > MODULE_LIMIT_BYTES) {
        report_error(error, KIND_TOO_LARGE, &where, "the file is over the limit of %d MiB for SPIR-V",
                     MODULE_LIMIT_BYTES >> 20);
        return;
    }
    uint32_t *words = arena_copy(&target->memory, target->desc.source, size_bytes);
    if (word_count && words[0] == swap_bytes(SpvMagicNumber))
        for (size_t i = 0; i < word_count; i++)
            words[i] = swap_bytes(words[i]);
    target->sources.items[0].text = NULL; /* it has no lines to show */
    target->sources.items[0].size_bytes = 0;

    if (!word_count || words[0] != SpvMagicNumber)
        diagnostic_help(report_error(error, KIND_SPIRV, &where, "this is not SPIR-V: it lacks the magic number"),
                        "DXC writes SPIR-V when given -spirv, and spirv-as makes it from assembly text");
    else if (size_bytes % sizeof(uint32_t))
        report_error(error, KIND_SPIRV, &where, "this is not valid SPIR-V: its %zu bytes are not whole words",
                     size_bytes);
    else
        compile(target, words, word_count, error);
}
