/* reports.c: each device has one file, {"has_dispatched": true, "diagnostics": [...]}, which it replaces when that
 * changes. */
#include "driver/reports.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "driver/settings.h"

typedef struct reporter {
    treadle_report *others; /* what is not a finding */
    size_t sent_other_count, sent_finding_count;
    uint64_t sent_occurrence_count;
    bool has_sent_dispatch;
    uint64_t created_ns;
} reporter;

reporter *reporter_create(treadle_error *error)
{
    reporter *out = calloc(1, sizeof *out);
    if (out)
        out->created_ns = os_time_ns();
    else
        report_out_of_memory(error);
    return out;
}

void reporter_destroy(reporter *out)
{
    if (out)
        report_destroy(out->others);
    free(out);
}

static void copy_from(treadle_report **to, const treadle_report *from, size_t first)
{
    for (size_t i = first; i < treadle_report_count(from); i++)
        report_add_copy(to, treadle_report_get(from, i));
}

/* The name sorts by time, and no two reporters share it. */
static void write_file(const char *folder, const reporter *out, uint64_t dispatch_count, treadle_report *all)
{
    treadle_error error = {0};
    text path = {0};
    text_format(&path, "%s/%020" PRIu64 "-%" PRIxPTR ".json", folder, out->created_ns, (uintptr_t)out);
    os_output file;
    if (os_output_open(&file, text_string(&path), &error)) {
        fprintf(file.stream, "{\"has_dispatched\":%s,\"diagnostics\":%s}", dispatch_count ? "true" : "false",
                treadle_report_format(all, TREADLE_REPORT_JSON));
        os_output_close(&file, &error);
    }
    if (failed(&error))
        fprintf(stderr, "%s%s", treadle_error_message(&error), treadle_report_format(all, TREADLE_REPORT_TEXT));
    treadle_error_clear(&error);
    text_release(&path);
}

static void send(reporter *out, const treadle_report *findings, uint64_t dispatch_count)
{
    const char *folder = os_environment(DRIVER_REPORTS);
    treadle_report *all = NULL;
    copy_from(&all, findings, folder ? 0 : out->sent_finding_count);
    copy_from(&all, out->others, folder ? 0 : out->sent_other_count);
    if (folder)
        write_file(folder, out, dispatch_count, all);
    else
        fputs(treadle_report_format(all, TREADLE_REPORT_TEXT), stderr);
    report_destroy(all);
    out->sent_finding_count = treadle_report_count(findings);
    out->sent_other_count = treadle_report_count(out->others);
    out->has_sent_dispatch = dispatch_count > 0;
}

void reports_send_alone(treadle_error *error)
{
    if (error->report)
        send(&(reporter){.others = error->report, .created_ns = os_time_ns()}, NULL, 0);
    treadle_error_clear(error);
}

static bool has_message(const treadle_report *report, const treadle_diagnostic *entry)
{
    for (size_t i = 0; i < treadle_report_count(report); i++) {
        const treadle_diagnostic *known = treadle_report_get(report, i);
        if (!strcmp(known->message, entry->message) &&
            (!known->location.file || !entry->location.file || !strcmp(known->location.file, entry->location.file)))
            return true;
    }
    return false;
}

void reports_send(VkDevice device, treadle_error *error)
{
    if (error->report) {
        os_monitor_lock(&device->engine_lock);
        for (size_t i = 0; i < treadle_report_count(error->report); i++) {
            if (!has_message(device->reporter->others, treadle_report_get(error->report, i)))
                report_add_copy(&device->reporter->others, treadle_report_get(error->report, i));
        }
        os_monitor_unlock(&device->engine_lock);
        reports_send_findings(device, false);
    }
    treadle_error_clear(error);
}

void reports_send_findings(VkDevice device, bool with_counts)
{
    reporter *out = device->reporter;
    os_monitor_lock(&device->engine_lock);
    const treadle_report *findings = treadle_device_findings(device->engine);
    uint64_t occurrence_count = with_counts ? 0 : out->sent_occurrence_count;
    for (size_t i = 0; with_counts && i < treadle_report_count(findings); i++)
        occurrence_count += treadle_report_get(findings, i)->count;
    uint64_t dispatch_count = device->engine->statistics.dispatch_count;
    if (treadle_report_count(findings) != out->sent_finding_count ||
        treadle_report_count(out->others) != out->sent_other_count || occurrence_count != out->sent_occurrence_count ||
        (dispatch_count && !out->has_sent_dispatch))
        send(out, findings, dispatch_count);
    out->sent_occurrence_count = occurrence_count;
    os_monitor_unlock(&device->engine_lock);
}
