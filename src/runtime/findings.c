/* findings.c: a device's list of findings: one for each place in the source, less those that the user allows. */
#include <string.h>

#include "runtime/runtime.h"

/* Whether the line has a comment such as "// treadle: allow race, nan" that names the kind. */
static bool comment_allows(const treadle_location *where, const char *kind)
{
    const char *line = where ? where->source_line : NULL;
    const char *at = line ? strstr(line, "treadle:") : NULL;
    if (!at || !memchr(line, '/', (size_t)(at - line)))
        return false;
    at += strlen("treadle:");
    if (!text_take(&at, "allow"))
        return false;
    /* The list ends at the first word that is no kind, so that a reason can follow it. */
    for (;;) {
        at += strspn(at, " \t,");
        char word[32] = {0};
        size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyz-");
        memcpy(word, at, MIN(length, sizeof word - 1));
        if (strcmp(word, diagnostic_kind_name(diagnostic_kind_named(word))) != 0)
            return false;
        if (!strcmp(word, kind))
            return true;
        at += length;
    }
}

/* "Maps" also stands for "Maps[1]", and a GLSL block's instance for the block. */
static bool names_resource(const treadle_device *device, const char *allowed, const char *resource)
{
    size_t length = strlen(allowed);
    if (!strncmp(allowed, resource, length) && (!resource[length] || resource[length] == '['))
        return true;
    for (const treadle_shader *shader = device->private_state->shaders; shader; shader = shader->next) {
        const slot *found = shader_find_slot(shader, allowed, NULL);
        if (found && found == shader_find_slot(shader, resource, NULL))
            return true;
    }
    return false;
}

bool finding_is_allowed(const treadle_device *device, diagnostic_kind kind, const treadle_location *where,
                        const treadle_location *other, const char *resource)
{
    for (const allowance *rule = device->private_state->allowances; rule; rule = rule->next) {
        if (rule->kind == kind && (!rule->resource || (resource && names_resource(device, rule->resource, resource))))
            return true;
    }
    return comment_allows(where, diagnostic_kind_name(kind)) || comment_allows(other, diagnostic_kind_name(kind));
}

/* A rule that has been cleared gets a kind that no finding has, and can be used again. */
#define SPARE_RULE KIND_USAGE

enum { MAX_OTHER_LINES = 4 };

/* What has been said about one line, or about one pair of them. */
typedef struct occurrence {
    diagnostic *finding;
    uint32_t other_count;
} occurrence;

typedef struct occurrence_search {
    device_private *owner;
    text key;
    occurrence *result;
} occurrence_search;

static void add_occurrence(void *context)
{
    occurrence_search *search = context;
    search->result = map_ensure(&search->owner->findings_memory, &search->owner->findings_by_place, search->key.data,
                                search->key.length, sizeof(occurrence));
}

static void describe_place(text *out, const treadle_location *where)
{
    if (where && where->file)
        text_format(out, "\n%s:%u", where->file, where->line);
}

/* NULL where memory ran out. */
static occurrence *find_occurrence(treadle_device *device, treadle_severity severity, diagnostic_kind kind,
                                   const treadle_location *where, const treadle_location *other, const char *resource,
                                   bool *is_new)
{
    occurrence_search search = {.owner = device->private_state};
    /* An array's elements share one finding. */
    text_format(&search.key, "%d %d %.*s", (int)severity, (int)kind, resource ? (int)strcspn(resource, "[") : 0,
                resource ? resource : "");
    describe_place(&search.key, where);
    describe_place(&search.key, other);
    search.result = map_get(&search.owner->findings_by_place, search.key.data, search.key.length);
    *is_new = !search.result;
    if (*is_new)
        arena_protect(&search.owner->findings_memory, add_occurrence, &search);
    text_release(&search.key);
    return search.result;
}

PRINTF_LIKE(8, 0)
static diagnostic *add_finding(treadle_device *device, treadle_severity severity, diagnostic_kind kind,
                               const treadle_location *where, const treadle_location *other, const char *resource,
                               uint64_t count, const char *format, va_list arguments)
{
    if (finding_is_allowed(device, kind, where, other, resource))
        return NULL;
    bool is_new, other_is_new = false;
    occurrence *seen = find_occurrence(device, severity, kind, where, NULL, resource, &is_new);
    if (other && other->file)
        find_occurrence(device, severity, kind, where, other, resource, &other_is_new);
    if (!is_new) {
        diagnostic_add_count(seen->finding, count);
        if (other_is_new && ++seen->other_count < MAX_OTHER_LINES)
            diagnostic_note(seen->finding, other, "the same happens with this line");
        return NULL;
    }
    diagnostic *added = report_vadd(&device->private_state->findings, severity, kind, where, format, arguments);
    diagnostic_set_resource(added, resource);
    diagnostic_add_count(added, MAX(count, 1) - 1);
    if (seen)
        seen->finding = added;
    return added;
}

diagnostic *device_add_finding(treadle_device *device, treadle_severity severity, diagnostic_kind kind,
                               const treadle_location *where, const treadle_location *other, const char *resource,
                               uint64_t count, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diagnostic *added = add_finding(device, severity, kind, where, other, resource, count, format, arguments);
    va_end(arguments);
    return added;
}

diagnostic *finding_or_warning(treadle_device *device, treadle_severity severity, diagnostic_kind kind,
                               const treadle_location *where, const char *resource, treadle_error *error,
                               const char *format, ...)
{
    bool is_new = false;
    if (!device->desc.check && !finding_is_allowed(device, kind, where, NULL, resource))
        find_occurrence(device, severity, kind, where, NULL, resource, &is_new);
    va_list arguments;
    va_start(arguments, format);
    diagnostic *added =
        is_new ? report_vadd(&error->report, TREADLE_SEVERITY_WARNING, kind, where, format, arguments) : NULL;
    if (device->desc.check)
        added = add_finding(device, severity, kind, where, NULL, resource, 0, format, arguments);
    va_end(arguments);
    diagnostic_set_resource(added, resource);
    return added;
}

treadle_report *treadle_device_findings(treadle_device *device)
{
    return device ? device->private_state->findings : NULL;
}

void judge_bindings_again(const treadle_device *device)
{
    for (treadle_shader *shader = device->private_state->shaders; shader; shader = shader->next)
        shader->generation++;
}

void treadle_device_clear_findings(treadle_device *device)
{
    if (!device)
        return;
    device_private *owner = device->private_state;
    report_destroy(owner->findings);
    arena_release(&owner->findings_memory);
    owner->findings = NULL;
    owner->findings_by_place = (map){0};
    judge_bindings_again(device);
}

void treadle_device_clear_allowances(treadle_device *device)
{
    if (!device)
        return;
    for (allowance *rule = device->private_state->allowances; rule; rule = rule->next)
        rule->kind = SPARE_RULE;
    judge_bindings_again(device);
}

void treadle_device_allow(treadle_device *device, const char *kind, const char *resource, treadle_error *error)
{
    if (!given(device, "device", error) || !given(kind, "kind", error))
        return;
    diagnostic_kind found = diagnostic_kind_named(kind);
    if (!diagnostic_kind_is_finding(found)) {
        finding_kinds_suggest(report_error(error, KIND_USAGE, NULL, "'%s' is not a kind of finding", kind), kind);
        return;
    }
    device_private *owner = device->private_state;
    for (allowance *old = owner->allowances; old; old = old->next) {
        if (old->kind == SPARE_RULE && text_equal(old->resource, resource)) {
            old->kind = found;
            return;
        }
    }
    allowance *added =
        ARENA_MAKE(&owner->memory, allowance, found, arena_string(&owner->memory, resource), owner->allowances);
    if (!added || (resource && !added->resource))
        report_out_of_memory(error);
    else
        owner->allowances = added;
}
