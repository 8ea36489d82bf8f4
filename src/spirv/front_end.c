/* front_end.c: takes another compiler's SPIR-V through validation, specialisation, reflection and the split into
 * kernels. Whatever changes the module has it validated again, so no later step meets one that is malformed. The
 * validator takes longer than all the rest, so it first sees a module once that is specialised. */
#include "spirv/front_end.h"

#include <string.h>

#include "spirv/stages.h"
#include "spirv/tools.h"
#include "spirv/validate.h"

enum { MODULE_LIMIT_BYTES = 16 << 20, SOURCE_LANGUAGE_SLANG = 11 };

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
    return spirv_validate(state->module.words, state->module.word_count, state->target->desc.path, state->error);
}

static bool parse(spirv_reflection *state)
{
    if (!spirv_check_limits(state))
        return false;
    state->is_id = ARENA_ARRAY(state->memory, bool, state->module.word_count);
    if (!spirv_tools_find_ids(state->module.words, state->module.word_count, state->is_id) && validate(state))
        report_out_of_memory(state->error);
    return !failed(state->error);
}

bool spirv_adopt(spirv_reflection *state, spirv_builder *changed)
{
    return builder_finish_into(changed, &state->module, state->target->desc.path, state->error) && parse(state) &&
           validate(state);
}

uint32_t spirv_id_operand(const spirv_reflection *state, const spirv_instruction *instruction, uint32_t index)
{
    bool is_id = index < instruction->word_count && state->is_id[instruction->words - state->module.words + index];
    return is_id && instruction->words[index] < state->module.id_bound ? instruction->words[index] : 0;
}

bool spirv_is_debug_information(const spirv_module *module, const spirv_instruction *instruction)
{
    const char *set = instruction->opcode == SpvOpExtInst ? spirv_string(module, spirv_word(instruction, 3)) : NULL;
    return set && strstr(set, "DebugInfo");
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
    SPIRV_FOR_EACH_GLOBAL (each, &state->module) {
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

static void compile(program *target, uint32_t *words, size_t word_count, treadle_error *error)
{
    spirv_reflection state = {.target = target, .memory = &target->memory, .error = error};
    if (!spirv_module_read(&state.module, state.memory, words, word_count, target->desc.path, error))
        return;
    read_origin(&state, words);
    if (!parse(&state))
        return;
    spirv_builder *specialized = spirv_specialize(&state);
    if (!failed(error) && (specialized ? spirv_adopt(&state, specialized) : validate(&state)) &&
        spirv_split_resource_arrays(&state) && spirv_reflect_resources(&state))
        spirv_extract_kernels(&state);
}

void spirv_compile_words(program *target, const uint32_t *words, size_t word_count, treadle_error *error)
{
    compile(target, arena_copy(&target->memory, words, word_count * sizeof *words), word_count, error);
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
    if (word_count && words[0] == __builtin_bswap32(SpvMagicNumber))
        for (size_t i = 0; i < word_count; i++)
            words[i] = __builtin_bswap32(words[i]);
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
