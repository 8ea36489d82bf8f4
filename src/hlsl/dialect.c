/* dialect.c: tells from its tokens whether a file needs DXC, and keeps the remarks on what the two compilers make of
 * it. */
#include "hlsl/dialect.h"

#include <ctype.h>

#include "hlsl/bounds.h"
#include "hlsl/intrinsics.h"
#include "spirv/defines.h"

static bool starts_with_any(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++) {
        if (**prefixes == *name && text_starts_with(name, *prefixes))
            return true;
    }
    return false;
}

static bool is_newer_function(const char *name)
{
    static const char *const prefixes[] = {
        "Wave",  "Quad",    "dot4add",   "dot2add", "select",   "and",     "or",           "isnormal",     "AddUint64",
        "pack_", "unpack_", "asfloat16", "asint16", "asuint16", "Barrier", "IsHelperLane", "GetGroupWave", NULL};
    return (starts_with_any(name, prefixes) || strstr(name, "FloatBitwise")) && hlsl_intrinsic_find(name);
}

static bool is_newer_name(const char *name)
{
    static const char *const prefixes[] = {"int16_t",
                                           "uint16_t",
                                           "float16_t",
                                           "int32_t",
                                           "uint32_t",
                                           "float32_t",
                                           "int64_t",
                                           "uint64_t",
                                           "float64_t",
                                           "int8_t4_packed",
                                           "uint8_t4_packed",
                                           "ResourceDescriptorHeap",
                                           "SamplerDescriptorHeap",
                                           "RaytracingAccelerationStructure",
                                           "RayDesc",
                                           "RayQuery",
                                           "BuiltInTriangleIntersectionAttributes",
                                           "__decltype",
                                           "DispatchMesh",
                                           "SetMeshOutputCounts",
                                           "DispatchRaysIndex",
                                           "RWTexture2DMS",
                                           NULL};
    for (const char *const *each = prefixes; *each; each++) {
        size_t length = **each == *name ? strlen(*each) : 0;
        if (length && !strncmp(name, *each, length) && !name[length + strspn(name + length, "1234x")])
            return true;
    }
    return false;
}

static bool is_newer_construct(const hlsl_token *at)
{
    if (at->kind == TOKEN_NUMBER)
        return strstr(at->text, "ll") || strstr(at->text, "LL") || text_starts_with(at->text, "0b") ||
               (text_starts_with(at->text, "0x") && strpbrk(at->text, "pP"));
    if (at->kind == TOKEN_LEFT_BRACKET)
        return at[1].kind == TOKEN_LEFT_BRACKET || hlsl_token_is(at + 1, "WaveSize") ||
               (at[1].kind == TOKEN_IDENTIFIER && text_equal_ignoring_case(at[1].text, "shader") &&
                at[2].kind == TOKEN_LEFT_PAREN && at[3].kind == TOKEN_STRING);
    if (at->kind == TOKEN_COLON_COLON)
        return text_starts_with(at[1].text, "RawBuffer") || hlsl_token_is(at + 1, "BufferPointer") ||
               text_starts_with(at[1].text, "SampledTexture");
    if (at->kind == TOKEN_DOT)
        return (hlsl_token_is(at + 1, "Load") || hlsl_token_is(at + 1, "Store")) && at[2].kind == TOKEN_LESS &&
               at[3].kind == TOKEN_IDENTIFIER;
    if (at->kind != TOKEN_IDENTIFIER)
        return false;
    bool goes_on = at[1].kind != TOKEN_SEMICOLON && at[1].kind != TOKEN_END;
    bool is_bit_field = at[1].kind == TOKEN_IDENTIFIER && at[2].kind == TOKEN_COLON && at[3].kind == TOKEN_NUMBER &&
                        !hlsl_token_is(at, "case") && !hlsl_token_is(at, "return");
    if (at[1].kind == TOKEN_LEFT_BRACE) /* a method that is const, or a namespace with no name */
        return hlsl_token_is(at, "const") || hlsl_token_is(at, "namespace") || hlsl_token_is(at, "enum");
    return is_bit_field || (goes_on && (hlsl_token_is(at, "template") || hlsl_token_is(at, "operator") ||
                                        hlsl_token_is(at, "enum") || hlsl_token_is(at, "using") ||
                                        hlsl_token_is(at, "sizeof") || hlsl_token_is(at, "_Static_assert")));
}

/* Shaders for FXC often declare `select` or `uint32_t` themselves. */
static bool is_declared_here(const hlsl_token *at, bool is_function)
{
    if (!is_function)
        return at[1].kind == TOKEN_SEMICOLON || at[1].kind == TOKEN_LEFT_BRACE;
    return at[-1].kind == TOKEN_IDENTIFIER && !hlsl_token_is(at - 1, "return") && !hlsl_token_is(at - 1, "else");
}

/* Unity turns to DXC for `#pragma require WaveBasic` and its kin. */
static bool requires_dxc(const hlsl_token *name)
{
    static const char *const features[] = {"Wave",     "wave",     "Quad",      "quad",      "Int64", "int64",
                                           "Native16", "native16", "InlineRay", "inlineray", NULL};
    for (const hlsl_token *at = name + 1; hlsl_token_is(name, "require") && at->kind == TOKEN_IDENTIFIER; at++) {
        if (starts_with_any(at->text, features))
            return true;
    }
    return false;
}

const hlsl_token *hlsl_find_dxc_syntax(hlsl_tokens tokens)
{
    enum { MOST_DECLARED = 128 };
    const char *declared[MOST_DECLARED];
    size_t declared_count = 0;
    bool is_in_pragma = false;
    for (const hlsl_token *at = tokens.items; at->kind != TOKEN_END; at++) {
        if (at->kind == TOKEN_PRAGMA && (hlsl_token_is(at + 1, "use_dxc") || requires_dxc(at + 1)))
            return at + 1;
        is_in_pragma = at->kind == TOKEN_PRAGMA || (is_in_pragma && at->kind != TOKEN_PRAGMA_END);
        if (is_in_pragma || (at->kind != TOKEN_IDENTIFIER && !is_newer_construct(at)))
            continue;
        if (is_newer_construct(at))
            return at + (at->kind == TOKEN_DOT);
        bool is_function = at > tokens.items && at[1].kind == TOKEN_LEFT_PAREN && is_newer_function(at->text);
        if (!is_function && !is_newer_name(at->text))
            continue;
        size_t known = 0;
        while (known < declared_count && strcmp(declared[known], at->text) != 0)
            known++;
        if (known < declared_count)
            continue;
        if (!is_declared_here(at, is_function) || declared_count == MOST_DECLARED)
            return at;
        declared[declared_count++] = at->text;
    }
    return NULL;
}

/* A file may stop FXC's preprocessor with #error, or by including what is not there. */
static bool is_for_dxc(hlsl_tokens tokens, const treadle_error *outcome)
{
    if (!failed(outcome))
        return hlsl_find_dxc_syntax(tokens);
    const treadle_diagnostic *last = treadle_report_get(outcome->report, treadle_report_count(outcome->report) - 1);
    return last && strcmp(last->kind, diagnostic_kind_name(KIND_TOO_LARGE)) != 0;
}

static void pass_on(treadle_error *error, const treadle_error *outcome)
{
    for (size_t i = 0; i < treadle_report_count(outcome->report); i++)
        report_add_copy(&error->report, treadle_report_get(outcome->report, i));
    error->status = failed(error) ? error->status : outcome->status;
}

static hlsl_tokens preprocess_for_compiler(program *target, const char *const *extra_defines, treadle_error *error)
{
    /* Unity's DXC reads HLSL 2018, which has FXC's rules of evaluation. */
    if (target->is_hlsl_2021 || target->desc.language != TREADLE_LANGUAGE_HLSL)
        return hlsl_preprocess(target, extra_defines, error);
    treadle_error first = {0}, second = {0};
    hlsl_tokens tokens = hlsl_preprocess(target, extra_defines, &first);
    target->is_hlsl_2021 = target->desc.types_16bit || is_for_dxc(tokens, &first);
    if (target->is_hlsl_2021) {
        hlsl_tokens others = hlsl_preprocess(target, extra_defines, &second);
        target->is_hlsl_2021 = !failed(&first) || !failed(&second);
        tokens = target->is_hlsl_2021 ? others : tokens;
        target->remarks.count = target->is_hlsl_2021 ? 0 : target->remarks.count;
    }
    pass_on(error, target->is_hlsl_2021 ? &second : &first);
    treadle_error_clear(&first);
    treadle_error_clear(&second);
    return tokens;
}

/* Shaders for FXC may give these names to other types. */
static bool uses_16bit_types(hlsl_tokens tokens)
{
    static const char *const prefixes[] = {"float16_t", "int16_t",  "uint16_t", "asfloat16",
                                           "asint16",   "asuint16", NULL};
    for (const hlsl_token *at = tokens.items; at->kind != TOKEN_END; at++) {
        if (at->kind == TOKEN_IDENTIFIER && starts_with_any(at->text, prefixes) &&
            strspn(strstr(at->text, "16") + 2, "_t1234x") == strlen(strstr(at->text, "16") + 2))
            return !is_declared_here(at, at->text[0] == 'a') || at == tokens.items;
    }
    return false;
}

/* What the source has before the `=` of the declaration at `at`, even where a macro has replaced it. */
static const char *declared_spelling(arena *memory, const hlsl_token *at)
{
    while (at[1].kind != TOKEN_ASSIGN && at[1].kind != TOKEN_SEMICOLON && at[1].kind != TOKEN_END)
        at++;
    treadle_location place = hlsl_token_location(at);
    bool is_there = place.source_line && place.column && strlen(place.source_line) >= place.column - 1 + place.length;
    return is_there ? arena_substring(memory, place.source_line + place.column - 1, place.length) : "";
}

/* A define that sets a specialisation constant is no macro. Gives the extra defines with those undefined, or NULL. */
static const char *const *spare_constants(program *target, hlsl_tokens tokens, const char *const *extra_defines,
                                          treadle_error *error)
{
    ARRAY(const char *) list = {0};
    bool has_constants = false;
    for (const hlsl_token *at = tokens.items; target->desc.defines && at->kind != TOKEN_END; at++) {
        if (at->kind != TOKEN_COLON_COLON || !hlsl_token_is(at + 1, "constant_id"))
            continue;
        const char *name = declared_spelling(&target->memory, at);
        has_constants = true;
        if (*name && program_is_defined(target, name))
            ARRAY_PUSH(&target->memory, list, arena_format(&target->memory, HLSL_UNDEFINE "%s", name));
    }
    for (const char *const *define = target->desc.defines; !has_constants && !failed(error) && define && *define;
         define++) {
        if (isdigit((unsigned char)**define))
            report_error(error, KIND_USAGE, NULL, "the define '%s' is not of the form NAME or NAME=VALUE", *define);
    }
    if (!list.count)
        return NULL;
    for (; extra_defines && *extra_defines; extra_defines++)
        ARRAY_PUSH(&target->memory, list, *extra_defines);
    ARRAY_PUSH(&target->memory, list, NULL);
    return list.items;
}

hlsl_tokens hlsl_preprocess_in_dialect(program *target, const char *const *extra_defines, treadle_error *error)
{
    hlsl_tokens tokens = preprocess_for_compiler(target, extra_defines, error);
    const char *const *spared = spare_constants(target, tokens, extra_defines, error);
    bool turns_narrow = !target->desc.types_16bit && uses_16bit_types(tokens);
    target->desc.types_16bit |= turns_narrow;
    if (failed(error) || !(spared || turns_narrow))
        return tokens;
    /* The warnings were given the first time. */
    treadle_error again = {0};
    tokens = hlsl_preprocess(target, spared ? spared : extra_defines, &again);
    if (failed(&again))
        pass_on(error, &again);
    treadle_error_clear(&again);
    return tokens;
}

void hlsl_remark(const hlsl_unit *unit, program_concern concern, const hlsl_token *at, const char *format, ...)
{
    program *target = unit->target;
    uint32_t alike = 0;
    for (uint32_t i = 0; i < target->remarks.count; i++) {
        const program_remark *each = &target->remarks.items[i];
        if (each->concern != concern)
            continue;
        if (each->location.line == at->line && !strcmp(each->location.file, at->source->path))
            return;
        alike++;
    }
    if (alike == HLSL_MESSAGE_LIMIT || unit->needs_dxc)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(&target->memory, format, arguments);
    va_end(arguments);
    ARRAY_PUSH(&target->memory, target->remarks, (program_remark){concern, hlsl_token_location(at), message});
}
