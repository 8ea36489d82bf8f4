/* unity.c: reads a Unity file's kernels and keywords from its pragmas, and a sampler's state from its name. */
#include "hlsl/unity.h"

#include <ctype.h>

#include "base/map.h"
#include "base/report.h"
#include "hlsl/preprocess.h"
#include "spirv/defines.h"

enum { KERNEL_LIMIT = 1024, KEYWORD_SET_LIMIT = 256 };

typedef ARRAY(const char *) string_list;

typedef struct pragma_scan {
    program *target;
    arena *memory;
    treadle_error *error;
    ARRAY(unity_kernel) kernels;
    ARRAY(const hlsl_token *) kernel_defines; /* where each kernel's defines start */
    ARRAY(const treadle_keyword_set *) keyword_sets;
    string_list keyword_defines;
} pragma_scan;

static bool ends_pragma(const hlsl_token *token)
{
    return token->kind == TOKEN_PRAGMA_END || token->kind == TOKEN_SEMICOLON || token->kind == TOKEN_END;
}

/* Pragmas are split at spaces, so "SIZE=1.5" is one word. */
static const char *read_word(arena *memory, const hlsl_token **at)
{
    const hlsl_token *first = *at;
    size_t length = 0;
    do
        length += (*at)++->length;
    while (!ends_pragma(*at) &&
           (!(*at)->follows_space || (*at)->kind == TOKEN_ASSIGN || (*at)[-1].kind == TOKEN_ASSIGN));
    char *word = arena_allocate(memory, length + 1, 1), *out = word;
    for (; first < *at; out += first++->length)
        memcpy(out, first->text, first->length);
    return word;
}

static void read_kernel(pragma_scan *scan, const hlsl_token *name)
{
    treadle_location where = hlsl_token_location(name);
    if (name->kind != TOKEN_IDENTIFIER) {
        report_error(scan->error, KIND_SYNTAX, &where, "#pragma kernel needs the name of a function");
    } else if (scan->kernels.count == KERNEL_LIMIT) {
        report_error(scan->error, KIND_TOO_LARGE, &where, "the file has more than the limit of %d kernels",
                     KERNEL_LIMIT);
    } else {
        ARRAY_PUSH(scan->memory, scan->kernels, (unity_kernel){name->text, where, NULL});
        ARRAY_PUSH(scan->memory, scan->kernel_defines, name + 1);
    }
}

typedef enum keyword_kind { KEYWORD_COMPILED, KEYWORD_FEATURE, KEYWORD_DYNAMIC } keyword_kind;

static void read_keywords(pragma_scan *scan, const hlsl_token *at, keyword_kind kind)
{
    if (scan->keyword_sets.count == KEYWORD_SET_LIMIT) {
        treadle_location where = hlsl_token_location(at);
        report_error(scan->error, KIND_TOO_LARGE, &where, "the file has more than the limit of %d sets of keywords",
                     KEYWORD_SET_LIMIT);
        return;
    }
    string_list keywords = {0};
    bool has_choice = false;
    if (kind != KEYWORD_COMPILED && at->kind == TOKEN_IDENTIFIER &&
        ends_pragma(at + 1)) /* a lone feature may also be off */
        ARRAY_PUSH(scan->memory, keywords, "");
    for (; at->kind == TOKEN_IDENTIFIER; at++) {
        ARRAY_PUSH(scan->memory, keywords, at->text[strspn(at->text, "_")] ? at->text : "");
        has_choice = has_choice || program_is_defined(scan->target, at->text);
        if (*keywords.items[keywords.count - 1])
            ARRAY_PUSH(scan->memory, scan->keyword_defines,
                       arena_format(scan->memory, "%s_KEYWORD_DECLARED", at->text));
        if (kind == KEYWORD_DYNAMIC)
            ARRAY_PUSH(scan->memory, scan->keyword_defines, arena_format(scan->memory, HLSL_UNDEFINE "%s", at->text));
    }
    if (!keywords.count)
        return;
    if (!has_choice && *keywords.items[0] && kind != KEYWORD_DYNAMIC)
        ARRAY_PUSH(scan->memory, scan->keyword_defines, keywords.items[0]);
    treadle_keyword_set *set = ARENA_MAKE(scan->memory, treadle_keyword_set, keywords.items, keywords.count);
    ARRAY_PUSH(scan->memory, scan->keyword_sets, set);
}

static void read_pragma(pragma_scan *scan, const hlsl_token *name)
{
    if (hlsl_token_is(name, "kernel"))
        read_kernel(scan, name + 1);
    else if (hlsl_token_is(name, "multi_compile") || hlsl_token_is(name, "multi_compile_local"))
        read_keywords(scan, name + 1, KEYWORD_COMPILED);
    else if (hlsl_token_is(name, "shader_feature") || hlsl_token_is(name, "shader_feature_local"))
        read_keywords(scan, name + 1, KEYWORD_FEATURE);
    else if (hlsl_token_is(name, "dynamic_branch") || hlsl_token_is(name, "dynamic_branch_local"))
        read_keywords(scan, name + 1, KEYWORD_DYNAMIC);
}

/* Equal lists come out as one pointer. */
static const char *const *collect_defines(pragma_scan *scan, map *lists, const hlsl_token *at)
{
    string_list defines = {0};
    ARRAY(char) key = {0};
    ARRAY_PUSH(scan->memory, key, ' ');
    for (uint32_t i = 0; i < scan->keyword_defines.count; i++)
        ARRAY_PUSH(scan->memory, defines, scan->keyword_defines.items[i]);
    while (at && !ends_pragma(at)) {
        const char *word = read_word(scan->memory, &at);
        ARRAY_PUSH(scan->memory, defines, word);
        do
            ARRAY_PUSH(scan->memory, key, *word);
        while (*word++);
    }
    ARRAY_PUSH(scan->memory, defines, NULL);
    if (!map_get(lists, key.items, key.count))
        map_put(scan->memory, lists, key.items, key.count, (void *)defines.items);
    return (const char *const *)map_get(lists, key.items, key.count);
}

unity_file unity_scan(program *target, treadle_error *error)
{
    pragma_scan scan = {.target = target, .memory = &target->memory, .error = error};
    hlsl_tokens pragmas = hlsl_preprocess_pragmas(target);
    for (uint32_t i = 0; i < pragmas.count && !failed(error); i++)
        if (pragmas.items[i].kind == TOKEN_PRAGMA)
            read_pragma(&scan, &pragmas.items[i + 1]);

    map lists = {0};
    for (uint32_t i = 0; i < scan.kernels.count; i++)
        scan.kernels.items[i].defines = collect_defines(&scan, &lists, scan.kernel_defines.items[i]);
    target->info.keyword_sets = scan.keyword_sets.items;
    target->info.keyword_set_count = scan.keyword_sets.count;
    return (unity_file){scan.kernels.items, scan.kernels.count, collect_defines(&scan, &lists, NULL)};
}

bool unity_find_keyword(const program *target, const char *name, bool *is_on)
{
    for (uint32_t i = 0; i < target->info.keyword_set_count; i++) {
        const treadle_keyword_set *set = target->info.keyword_sets[i];
        bool has_name = false, has_choice = false;
        for (uint32_t k = 0; k < set->keyword_count; k++) {
            has_name |= !strcmp(set->keywords[k], name);
            has_choice |= program_is_defined(target, set->keywords[k]);
        }
        *is_on = has_choice ? program_is_defined(target, name) : !strcmp(set->keywords[0], name);
        if (has_name)
            return true;
    }
    return false;
}

/* ---- Samplers ---- */

/* Steps over the word, which is in lower case, if the name goes on with it in any case. */
static bool take_word(const char **at, const char *word)
{
    size_t length = 0;
    for (; word[length]; length++)
        if (tolower((unsigned char)(*at)[length]) != word[length])
            return false;
    *at += length;
    return true;
}

static bool take_filter(const char **at, treadle_sampler *state)
{
    bool blends_mips = take_word(at, "trilinear");
    bool is_linear = blends_mips || take_word(at, "linear");
    if (!is_linear && !take_word(at, "point"))
        return false;
    state->min_filter = state->mag_filter = is_linear ? TREADLE_FILTER_LINEAR : TREADLE_FILTER_POINT;
    state->mip_filter = blends_mips ? TREADLE_FILTER_LINEAR : TREADLE_FILTER_POINT;
    return true;
}

/* "Clamp" sets each axis that no word such as "RepeatV" names. */
static bool take_address(const char **at, treadle_sampler *state, bool is_named[3])
{
    static const struct {
        const char *word;
        treadle_address address;
    } modes[] = {{"clamp", TREADLE_ADDRESS_CLAMP},
                 {"repeat", TREADLE_ADDRESS_WRAP},
                 {"mirroronce", TREADLE_ADDRESS_MIRROR_ONCE},
                 {"mirror", TREADLE_ADDRESS_MIRROR}};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (!take_word(at, modes[i].word))
            continue;
        int named = take_word(at, "u") ? 0 : take_word(at, "v") ? 1 : take_word(at, "w") ? 2 : -1;
        for (int axis = 0; axis < 3; axis++) {
            if (axis == named || (named < 0 && !is_named[axis]))
                state->address[axis] = modes[i].address;
            is_named[axis] = is_named[axis] || axis == named;
        }
        return true;
    }
    return false;
}

bool unity_sampler_state(const char *name, treadle_sampler *state)
{
    treadle_sampler spelt = {.address = {TREADLE_ADDRESS_WRAP, TREADLE_ADDRESS_WRAP, TREADLE_ADDRESS_WRAP}};
    bool has_filter = false, has_address = false, is_named[3] = {false};
    while (*name) {
        if (take_filter(&name, &spelt))
            has_filter = true;
        else if (take_address(&name, &spelt, is_named))
            has_address = true;
        else if (take_word(&name, "compare"))
            spelt.compare = TREADLE_COMPARE_GREATER_EQUAL; /* Unity reverses depth on Direct3D 11 */
        else
            name++;
    }
    if (has_filter && has_address)
        *state = spelt;
    return has_filter && has_address;
}

const char *unity_sampler_texture(const char *name)
{
    size_t length = strlen("sampler");
    return strncmp(name, "sampler", length) == 0 && name[length] ? name + length : NULL;
}
