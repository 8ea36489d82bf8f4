/* preprocessor.c: fuzzes the HLSL preprocessor and the reading of Unity's pragmas. */
#include "fuzz.h"

#include "base/report.h"
#include "hlsl/preprocess.h"
#include "hlsl/unity.h"

static void check_tokens(hlsl_tokens tokens, const treadle_error *error)
{
    fuzz_require(tokens.items[tokens.count - 1].kind == TOKEN_END, "the tokens end", error);
    for (const hlsl_token *token = tokens.items; token < tokens.items + tokens.count - 1; token++) {
        fuzz_require(token->kind != TOKEN_END && token->kind != TOKEN_OTHER, "no stray token is passed on", error);
        fuzz_require(hlsl_token_location(token).file != NULL, "a token has a place", error);
    }
}

static void preprocess(void *context)
{
    program *target = context;
    treadle_error *error = target->front_end;
    ARRAY_PUSH(&target->memory, target->sources,
               (program_source){target->desc.path, target->desc.source, target->desc.source_size});
    unity_file file = {0};
    if (target->desc.language == TREADLE_LANGUAGE_UNITY)
        file = unity_scan(target, error);
    for (uint32_t i = 0; i <= file.kernel_count && !failed(error); i++)
        check_tokens(hlsl_preprocess(target, i ? file.kernels[i - 1].defines : file.defines, error), error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    treadle_error error = {0};
    program target = {.desc = fuzz_describe_text(data, size), .front_end = &error};
    arena_protect(&target.memory, preprocess, &target);
    fuzz_require(!failed(&error) || *treadle_error_message(&error), "a failure has a message", &error);
    treadle_error_clear(&error);
    arena_release(&target.memory);
    fuzz_release(&target.desc);
    return 0;
}
