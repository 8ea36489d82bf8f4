/* report_json.c: diagnostics for other programs, as plain JSON and as SARIF 2.1.0. */
#include <string.h>

#include "base/json.h"
#include "base/report_private.h"

#define SARIF_OPENING                                                                                                  \
    "{\"$schema\":\"https://json.schemastore.org/sarif-2.1.0.json\",\"version\":\"2.1.0\",\"runs\":[{\"tool\":"        \
    "{\"driver\":{\"name\":\"treadle\",\"version\":\"" TREADLE_VERSION "\"}},\"columnKind\":\"unicodeCodePoints\","    \
    "\"results\":"
#define SARIF_CLOSING "}]}"

const char report_empty_sarif[] = SARIF_OPENING "[]" SARIF_CLOSING;

static void add_text(cJSON *object, const char *key, const char *value)
{
    if (value)
        cJSON_AddStringToObject(object, key, value);
    else
        cJSON_AddNullToObject(object, key);
}

static const char *severity_name(const treadle_diagnostic *subject)
{
    return subject->severity == TREADLE_SEVERITY_ERROR ? "error" : "warning";
}

static void add_location(cJSON *object, const treadle_location *where)
{
    add_text(object, "file", where->file);
    cJSON_AddNumberToObject(object, "line", where->line);
    cJSON_AddNumberToObject(object, "column", where->column);
    cJSON_AddNumberToObject(object, "length", where->length);
    add_text(object, "source_line", where->source_line);
}

static void add_diagnostic(cJSON *object, const treadle_diagnostic *subject)
{
    add_text(object, "severity", severity_name(subject));
    add_text(object, "kind", subject->kind);
    add_text(object, "message", subject->message);
    add_location(object, &subject->location);
    cJSON *notes = cJSON_AddArrayToObject(object, "notes");
    for (size_t i = 0; i < subject->note_count; i++) {
        cJSON *note = json_append_object(notes);
        add_text(note, "message", subject->notes[i]->message);
        add_location(note, &subject->notes[i]->location);
    }
    add_text(object, "help", subject->help);
    add_text(object, "resource", subject->resource);
    cJSON_AddNumberToObject(object, "count", (double)subject->count);
    cJSON *threads = cJSON_AddArrayToObject(object, "threads");
    for (uint32_t i = 0; i < subject->thread_count; i++) {
        cJSON *thread = json_append_object(threads);
        json_add_counts(thread, "group", subject->threads[i].group);
        json_add_counts(thread, "thread", subject->threads[i].thread);
    }
}

void report_write_json(text *out, const treadle_report *report)
{
    cJSON *root = cJSON_CreateArray();
    for (size_t i = 0; i < treadle_report_count(report); i++)
        add_diagnostic(json_append_object(root), treadle_report_get(report, i));
    json_finish(out, root);
}

static void add_sarif_uri(cJSON *object, const char *path)
{
    static const char unreserved[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
    text uri = {0};
    if (path[0] == '/')
        text_format(&uri, "file://");
    for (; *path; path++)
        text_format(&uri, strchr(unreserved, *path) ? "%c" : "%%%02X", (unsigned char)*path);
    add_text(object, "uri", text_string(&uri));
    text_release(&uri);
}

/* SARIF's columns count characters where ours count bytes. */
static double sarif_column(const char *line, size_t offset_bytes)
{
    size_t length = line ? strlen(line) : 0, column = 1;
    for (size_t at = 0; at < offset_bytes; column++) {
        size_t size = at < length ? text_character_size(line + at, length - at) : 1;
        at += MAX(size, 1);
    }
    return (double)column;
}

/* GitHub refuses a result with no file and line, so the folder and the first line stand in. */
static void add_sarif_location(cJSON *object, const treadle_location *where)
{
    cJSON *physical = cJSON_AddObjectToObject(object, "physicalLocation");
    add_sarif_uri(cJSON_AddObjectToObject(physical, "artifactLocation"), where->file ? where->file : ".");
    cJSON *region = cJSON_AddObjectToObject(physical, "region");
    cJSON_AddNumberToObject(region, "startLine", MAX(where->line, 1));
    if (where->column)
        cJSON_AddNumberToObject(region, "startColumn", sarif_column(where->source_line, where->column - 1));
    if (where->column && where->length)
        cJSON_AddNumberToObject(region, "endColumn",
                                sarif_column(where->source_line, (size_t)where->column - 1 + where->length));
}

/* Braces are doubled, since SARIF reads "{0}" as a placeholder. */
static void add_sarif_message(cJSON *object, const char *message)
{
    text escaped = {0};
    for (; *message; message++) {
        text_append(&escaped, message, 1);
        if (*message == '{' || *message == '}')
            text_append(&escaped, message, 1);
    }
    add_text(cJSON_AddObjectToObject(object, "message"), "text", text_string(&escaped));
    text_release(&escaped);
}

static void add_sarif_result(cJSON *result, const treadle_diagnostic *subject)
{
    add_text(result, "ruleId", subject->kind);
    add_text(result, "level", severity_name(subject));
    cJSON_AddNumberToObject(result, "occurrenceCount", (double)subject->count);
    add_sarif_location(json_append_object(cJSON_AddArrayToObject(result, "locations")), &subject->location);
    text message = {0};
    text_format(&message, "%s", subject->message);
    cJSON *related = cJSON_AddArrayToObject(result, "relatedLocations");
    for (size_t i = 0; i < subject->note_count; i++) {
        const treadle_note *note = subject->notes[i];
        if (!note->location.file) {
            text_format(&message, "\nnote: %s", note->message);
            continue;
        }
        cJSON *location = json_append_object(related);
        cJSON_AddNumberToObject(location, "id", (double)i);
        add_sarif_location(location, &note->location);
        add_sarif_message(location, note->message);
    }
    if (subject->help)
        text_format(&message, "\nhelp: %s", subject->help);
    add_sarif_message(result, text_string(&message));
    text_release(&message);
}

void report_write_sarif(text *out, const treadle_report *report)
{
    cJSON *results = cJSON_CreateArray();
    for (size_t i = 0; i < treadle_report_count(report); i++)
        add_sarif_result(json_append_object(results), treadle_report_get(report, i));
    text_format(out, "%s", SARIF_OPENING);
    json_finish(out, results);
    text_format(out, "%s", SARIF_CLOSING);
}
