/* names.c: one list of words for each public enum, which job files, the command line and the bindings share. */
#include "base/names.h"

#include <string.h>

enum { MOST_NAMES_LISTED = 24 };

const char *const address_names[] = {"clamp", "wrap", "mirror", "border", "mirror-once", NULL};
const char *const blend_names[] = {"none", "add", "alpha", NULL};
const char *const compare_names[] = {"never",     "less",          "equal",  "less-equal", "greater",
                                     "not-equal", "greater-equal", "always", NULL};
#define X(name, has_variants, abilities) #name,
const char *const device_names[] = {DEVICE_KINDS(X) NULL};
#undef X
const char *const dimension_names[] = {"2d", "1d", "3d", "1d-array", "2d-array", "cube", "cube-array", NULL};
const char *const filter_names[] = {"linear", "point", NULL};
const char *const language_names[] = {"auto", "hlsl", "fx", "unity", "glsl", "spirv", "bundle", NULL};
const char *const profile_names[] = {"none", "d3d11", "gles31", "vulkan", NULL};
const char *const topology_names[] = {"points", "lines", "line-strip", "triangles", "triangle-strip", NULL};
static const char *const encoding_names[] = {"unorm", "snorm", "uint", "sint", "float", "srgb", NULL};
static const char *const kind_names[] = {"constants", "structured-buffer", "raw-buffer", "typed-buffer",
                                         "texture",   "sampler",           NULL};
static const char *const shape_names[] = {"scalar", "vector", "matrix", "array", "struct", NULL};

static const struct {
    const char *title;
    const char *const *names;
} enums[] = {
    [TREADLE_ENUM_ADDRESS] = {"address mode", address_names},
    [TREADLE_ENUM_BLEND] = {"blend mode", blend_names},
    [TREADLE_ENUM_COMPARE] = {"comparison", compare_names},
    [TREADLE_ENUM_DIMENSION] = {"dimension", dimension_names},
    [TREADLE_ENUM_ENCODING] = {"encoding", encoding_names},
    [TREADLE_ENUM_FILTER] = {"filter", filter_names},
    [TREADLE_ENUM_LANGUAGE] = {"language", language_names},
    [TREADLE_ENUM_PROFILE] = {"profile", profile_names},
    [TREADLE_ENUM_RESOURCE_KIND] = {"kind of resource", kind_names},
    [TREADLE_ENUM_SHAPE] = {"shape", shape_names},
    [TREADLE_ENUM_TOPOLOGY] = {"topology", topology_names},
};

int names_find(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (text_equal_ignoring_case(names[i], name))
            return i;
    return -1;
}

int device_kind_of(const char *name)
{
    size_t length = name ? strcspn(name, ":") : 0;
    for (int i = 0; device_names[i]; i++)
        if (!name || (strlen(device_names[i]) == length && !memcmp(device_names[i], name, length)))
            return i;
    return -1;
}

const char *treadle_enum_name(treadle_enum which, int value)
{
    for (int i = 0; (size_t)which < COUNT_OF(enums) && enums[which].names[i]; i++)
        if (i == value)
            return enums[which].names[i];
    return NULL;
}

int treadle_enum_find(treadle_enum which, const char *name, treadle_error *error)
{
    if (!error || failed(error))
        return 0;
    bool is_valid = name && (size_t)which < COUNT_OF(enums);
    int value = is_valid ? names_find(enums[which].names, name) : -1;
    if (!is_valid)
        report_error(error, KIND_USAGE, NULL, "the name is NULL, or there is no enum %d", (int)which);
    else if (value < 0)
        names_suggest(report_error(error, KIND_USAGE, NULL, "there is no %s '%s'", enums[which].title, name), name,
                      enums[which].names);
    return MAX(value, 0);
}

const char *treadle_suggest_name(const char *wanted, const char *const *names)
{
    suggestion search = {.wanted = wanted};
    for (; wanted && names && *names; names++)
        suggestion_offer(&search, *names);
    return search.best;
}

void name_search_offer(name_search *search, const char *candidate)
{
    if (!candidate)
        return;
    suggestion_offer(&search->nearest, candidate);
    if (search->count < MOST_NAMES_LISTED)
        text_format(&search->listed, "%s%s", search->count ? ", " : "", candidate);
    else if (search->count == MOST_NAMES_LISTED)
        text_format(&search->listed, ", ...");
    search->count++;
}

void name_search_finish(name_search *search, const char *plural, diagnostic *subject)
{
    if (search->nearest.best)
        diagnostic_help(subject, "did you mean '%s'?", search->nearest.best);
    else if (search->count)
        diagnostic_help(subject, "the %s are: %s", plural, text_string(&search->listed));
    text_release(&search->listed);
}

void names_suggest(diagnostic *subject, const char *wanted, const char *const *names)
{
    name_search search = {.nearest.wanted = wanted};
    for (; *names; names++)
        name_search_offer(&search, *names);
    name_search_finish(&search, "choices", subject);
}

void finding_kinds_suggest(diagnostic *subject, const char *wanted)
{
    name_search search = {.nearest.wanted = wanted};
#define X(id, name, status, is_finding) name_search_offer(&search, is_finding ? name : NULL);
    DIAGNOSTIC_KINDS(X)
#undef X
    name_search_finish(&search, "kinds", subject);
}
