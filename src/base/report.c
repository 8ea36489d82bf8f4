/* report.c: lists of diagnostics. A report keeps all of its strings in its own arena. */
#include <stdlib.h>
#include <string.h>

#include "base/report_private.h"

struct diagnostic {
    treadle_diagnostic record;
    arena *memory;
    const treadle_note **notes;
    uint32_t note_capacity;
};

static const struct {
    const char *name;
    treadle_status status;
    bool is_finding;
} kinds[] = {
#define X(id, name, status, is_finding) {name, status, is_finding},
    DIAGNOSTIC_KINDS(X)
#undef X
};

diagnostic_kind diagnostic_kind_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (!strcmp(kinds[i].name, name))
            return (diagnostic_kind)i;
    return KIND_USAGE;
}

const char *diagnostic_kind_name(diagnostic_kind kind)
{
    return kinds[kind].name;
}

bool diagnostic_kind_is_finding(diagnostic_kind kind)
{
    return kinds[kind].is_finding;
}

treadle_location location_copy(arena *memory, const treadle_location *where)
{
    if (!where)
        return (treadle_location){0};
    treadle_location copy = *where;
    copy.file = arena_string(memory, where->file);
    copy.source_line = arena_string(memory, where->source_line);
    return copy;
}

diagnostic *report_vadd(treadle_report **report, treadle_severity severity, diagnostic_kind kind,
                        const treadle_location *where, const char *format, va_list arguments)
{
    if (!*report)
        *report = calloc(1, sizeof **report);
    treadle_report *owner = *report;
    if (!owner)
        return NULL;
    arena *memory = &owner->memory;
    diagnostic *added = ARENA_NEW(memory, diagnostic);
    const char *message = arena_vformat(memory, format, arguments);
    if (!added || !message)
        return NULL;
    diagnostic **items = arena_grow(memory, owner->diagnostics.items, owner->diagnostics.count,
                                    &owner->diagnostics.capacity, sizeof *items);
    if (!items)
        return NULL;
    added->memory = memory;
    added->record = (treadle_diagnostic){
        .severity = severity,
        .kind = kinds[kind].name,
        .location = location_copy(memory, where),
        .message = message,
        .count = 1,
    };
    owner->diagnostics.items = items;
    items[owner->diagnostics.count++] = added;
    return added;
}

PRINTF_LIKE(5, 6)
static diagnostic *report_add(treadle_report **report, treadle_severity severity, diagnostic_kind kind,
                              const treadle_location *where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diagnostic *added = report_vadd(report, severity, kind, where, format, arguments);
    va_end(arguments);
    return added;
}

diagnostic *report_error(treadle_error *error, diagnostic_kind kind, const treadle_location *where, const char *format,
                         ...)
{
    if (!failed(error))
        error->status = kinds[kind].status;
    va_list arguments;
    va_start(arguments, format);
    diagnostic *added = report_vadd(&error->report, TREADLE_SEVERITY_ERROR, kind, where, format, arguments);
    va_end(arguments);
    return added;
}

diagnostic *report_warning(treadle_error *error, diagnostic_kind kind, const treadle_location *where,
                           const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diagnostic *added = report_vadd(&error->report, TREADLE_SEVERITY_WARNING, kind, where, format, arguments);
    va_end(arguments);
    return added;
}

diagnostic *report_add_copy(treadle_report **report, const treadle_diagnostic *original)
{
    diagnostic_kind kind = diagnostic_kind_named(original->kind);
    diagnostic *copy = report_add(report, original->severity, kind, &original->location, "%s", original->message);
    if (!copy)
        return NULL;
    for (size_t i = 0; i < original->note_count; i++)
        diagnostic_note(copy, &original->notes[i]->location, "%s", original->notes[i]->message);
    for (uint32_t i = 0; i < original->thread_count; i++)
        diagnostic_add_thread(copy, &original->threads[i]);
    copy->record.help = arena_string(copy->memory, original->help);
    copy->record.resource = arena_string(copy->memory, original->resource);
    copy->record.count = original->count;
    return copy;
}

void report_out_of_memory(treadle_error *error)
{
    report_error(error, KIND_MEMORY, NULL, "out of memory");
}

void *heap_allocate(size_t count, size_t size_bytes, treadle_error *error)
{
    void *block = calloc(MAX(count, 1), MAX(size_bytes, 1));
    if (!block)
        report_out_of_memory(error);
    return block;
}

bool arena_attempt(arena *memory, void (*work)(void *context), void *context, treadle_error *error)
{
    bool is_done = arena_protect(memory, work, context);
    if (!is_done)
        report_out_of_memory(error);
    return is_done;
}

void report_destroy(treadle_report *report)
{
    if (!report)
        return;
    arena_release(&report->memory);
    text_release(&report->formatted);
    free(report);
}

void diagnostic_note(diagnostic *subject, const treadle_location *where, const char *format, ...)
{
    if (!subject)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(subject->memory, format, arguments);
    va_end(arguments);
    treadle_note *note = ARENA_NEW(subject->memory, treadle_note);
    if (!message || !note)
        return;
    const treadle_note **notes =
        arena_grow(subject->memory, (void *)subject->notes, (uint32_t)subject->record.note_count,
                   &subject->note_capacity, sizeof *notes);
    if (!notes)
        return;
    *note = (treadle_note){.location = location_copy(subject->memory, where), .message = message};
    notes[subject->record.note_count++] = note;
    subject->record.notes = subject->notes = notes;
}

void diagnostic_help(diagnostic *subject, const char *format, ...)
{
    if (!subject)
        return;
    va_list arguments;
    va_start(arguments, format);
    subject->record.help = arena_vformat(subject->memory, format, arguments);
    va_end(arguments);
}

void diagnostic_suggest(diagnostic *subject, const char *nearest)
{
    if (nearest)
        diagnostic_help(subject, "did you mean '%s'?", nearest);
}

void diagnostic_set_resource(diagnostic *subject, const char *name)
{
    if (subject)
        subject->record.resource = arena_string(subject->memory, name);
}

void diagnostic_add_thread(diagnostic *subject, const treadle_thread_id *thread)
{
    if (subject && subject->record.thread_count < COUNT_OF(subject->record.threads))
        subject->record.threads[subject->record.thread_count++] = *thread;
}

void diagnostic_add_count(diagnostic *subject, uint64_t more)
{
    if (subject)
        subject->record.count += MIN(more, UINT64_MAX - subject->record.count);
}

size_t treadle_report_count(const treadle_report *report)
{
    return report ? report->diagnostics.count : 0;
}

const treadle_diagnostic *treadle_report_get(const treadle_report *report, size_t index)
{
    return index < treadle_report_count(report) ? &report->diagnostics.items[index]->record : NULL;
}

const char *treadle_report_format(treadle_report *report, treadle_report_style style)
{
    if (!report)
        return style == TREADLE_REPORT_JSON ? "[]" : style == TREADLE_REPORT_SARIF ? report_empty_sarif : "";
    text raw = {0};
    switch (style) {
    case TREADLE_REPORT_JSON: report_write_json(&raw, report); break;
    case TREADLE_REPORT_SARIF: report_write_sarif(&raw, report); break;
    default: report_write_text(&raw, report, style == TREADLE_REPORT_COLOR); break;
    }
    /* Paths and source lines are bytes in any encoding. */
    text valid = {.out_of_memory = raw.out_of_memory};
    text_append_utf8(&valid, text_string(&raw), raw.length);
    text_release(&raw);
    /* Text that was handed out stays where it is for as long as it is still true. */
    if (report->formatted.data && !strcmp(report->formatted.data, text_string(&valid))) {
        text_release(&valid);
    } else {
        text_release(&report->formatted);
        report->formatted = valid;
    }
    return report->formatted.out_of_memory ? "error: out of memory [memory]\n" : text_string(&report->formatted);
}

const char *treadle_error_message(const treadle_error *error)
{
    if (failed(error) && !treadle_report_count(error->report))
        return "error: out of memory [memory]\n";
    return treadle_report_format(error->report, TREADLE_REPORT_TEXT);
}

void treadle_error_clear(treadle_error *error)
{
    if (!error)
        return;
    report_destroy(error->report);
    *error = (treadle_error){0};
}
