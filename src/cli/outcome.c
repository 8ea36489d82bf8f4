/* outcome.c: gathers diagnostics from several sources into one report, and turns a report into an exit code. */
#include <string.h>

#include "cli/cli.h"

exit_code failure_code(const treadle_error *error)
{
    switch (error->status) {
    case TREADLE_OK: return EXIT_DONE;
    case TREADLE_INVALID:
    case TREADLE_UNSUPPORTED: return EXIT_BAD_INPUT;
    case TREADLE_CANCELLED: return EXIT_INTERRUPTED;
    default: return EXIT_DEVICE;
    }
}

exit_code findings_code(const treadle_error *error, bool strict)
{
    if (failed(error) && error->status != TREADLE_INVALID)
        return failure_code(error);
    exit_code code = EXIT_DONE;
    for (size_t i = 0; i < treadle_report_count(error->report); i++) {
        const treadle_diagnostic *entry = treadle_report_get(error->report, i);
        bool is_error = entry->severity == TREADLE_SEVERITY_ERROR;
        diagnostic_kind kind = diagnostic_kind_named(entry->kind);
        if (is_error && kind != KIND_EXPECT && !diagnostic_kind_is_finding(kind))
            return EXIT_BAD_INPUT;
        if (is_error || strict)
            code = EXIT_FOUND;
    }
    return code;
}

/* The checker gives one finding for a place, whichever thread it names; anything else differs by its words. */
static bool same_diagnostic(const treadle_diagnostic *a, const treadle_diagnostic *b)
{
    return a->location.line == b->location.line && a->location.column == b->location.column &&
           a->severity == b->severity && text_equal(a->kind, b->kind) &&
           text_equal(a->location.file, b->location.file) && text_equal(a->resource, b->resource) &&
           (a->thread_count > 0 || text_equal(a->message, b->message));
}

static diagnostic *add_unless_among(treadle_error *to, size_t known_count, const treadle_diagnostic *entry)
{
    for (size_t i = 0; i < known_count; i++) {
        if (same_diagnostic(entry, treadle_report_get(to->report, i)))
            return NULL;
    }
    return report_add_copy(&to->report, entry);
}

diagnostic *merge_diagnostic(treadle_error *to, const treadle_diagnostic *entry)
{
    return add_unless_among(to, treadle_report_count(to->report), entry);
}

void merge_diagnostics(treadle_error *to, const treadle_report *from)
{
    size_t known_count = treadle_report_count(to->report);
    for (size_t i = 0; i < treadle_report_count(from); i++)
        add_unless_among(to, known_count, treadle_report_get(from, i));
}

exit_code merge_error(treadle_error *to, treadle_error *from)
{
    exit_code code = failure_code(from);
    merge_diagnostics(to, from->report);
    if (!failed(to))
        to->status = from->status;
    treadle_error_clear(from);
    return code;
}
