/* exec.c: `treadle exec`. Points Vulkan's loader at the driver, runs the program, and gathers the reports that the
 * devices in it and in its children have left in a scratch folder. */
#include <math.h>
#include <string.h>

#include "base/os.h"
#include "base/os_process.h"
#include "cli/cli.h"
#include "driver/settings.h"

enum { REPORT_LIMIT_BYTES = 256 << 20 };

static void set_environment(cli *call, const char *manifest, const char *reports)
{
    const arguments *given = call->arguments;
    const treadle_device_desc desc = arguments_device(given);
    arena *memory = call->memory;
    char *native = arena_string(memory, manifest);
#if defined(_WIN32) /* whose loader finds the library beside the manifest only by a backslash */
    for (char *slash = native; (slash = strchr(slash, '/'));)
        *slash = '\\';
#endif
    os_environment_set("VK_DRIVER_FILES", native);
    os_environment_set("VK_ICD_FILENAMES", native); /* its name in older loaders */
    os_environment_set(DRIVER_REPORTS, reports);
    os_environment_set(DRIVER_CHECK, desc.check ? "1" : NULL);
    os_environment_set(DRIVER_RECORD, given->record_folder ? os_path_absolute(memory, given->record_folder) : NULL);
    os_environment_set(DRIVER_WAVE_SIZE, desc.wave_size ? arena_format(memory, "%u", desc.wave_size) : NULL);
    os_environment_set(DRIVER_TIMEOUT,
                       arena_format(memory, "%.0f", fmin(ceil(desc.timeout_seconds * 1e3), UINT32_MAX)));
}

/* ---- Reading the driver's reports back ---- */

static uint32_t count_of(const cJSON *number)
{
    return (uint32_t)fmin(fmax(cJSON_GetNumberValue(number), 0), UINT32_MAX);
}

static treadle_location location_in(const cJSON *owner)
{
    return (treadle_location){
        json_text(owner, "file"), json_text(owner, "source_line"), count_of(cJSON_GetObjectItem(owner, "line")),
        count_of(cJSON_GetObjectItem(owner, "column")), count_of(cJSON_GetObjectItem(owner, "length"))};
}

/* Its strings are borrowed from `entry`. */
static treadle_diagnostic read_diagnostic(arena *memory, const cJSON *entry)
{
    const cJSON *notes = cJSON_GetObjectItem(entry, "notes"), *each;
    const treadle_note **read_notes = ARENA_ARRAY(memory, const treadle_note *, (size_t)cJSON_GetArraySize(notes));
    const char *severity = json_text(entry, "severity");
    treadle_diagnostic out = {
        .severity = severity && !strcmp(severity, "warning") ? TREADLE_SEVERITY_WARNING : TREADLE_SEVERITY_ERROR,
        .kind = json_text(entry, "kind"),
        .location = location_in(entry),
        .message = json_text(entry, "message"),
        .notes = read_notes,
        .help = json_text(entry, "help"),
        .resource = json_text(entry, "resource"),
        .count = (uint64_t)fmax(cJSON_GetNumberValue(cJSON_GetObjectItem(entry, "count")), 1),
    };
    cJSON_ArrayForEach (each, notes)
        read_notes[out.note_count++] = ARENA_MAKE(memory, treadle_note, location_in(each), json_text(each, "message"));
    cJSON_ArrayForEach (each, cJSON_GetObjectItem(entry, "threads")) {
        if (out.thread_count == COUNT_OF(out.threads))
            break;
        treadle_thread_id *id = &out.threads[out.thread_count++];
        for (int axis = 0; axis < 3; axis++) {
            id->group[axis] = count_of(cJSON_GetArrayItem(cJSON_GetObjectItem(each, "group"), axis));
            id->thread[axis] = count_of(cJSON_GetArrayItem(cJSON_GetObjectItem(each, "thread"), axis));
        }
    }
    return out;
}

typedef struct gathering {
    cli *call;
    allow_list allowed;
    bool has_dispatched;
} gathering;

static void add_diagnostic(gathering *all, const treadle_diagnostic *entry)
{
#define X(id, name, status, ...) status,
    static const treadle_status statuses[] = {DIAGNOSTIC_KINDS(X)};
#undef X
    if (!entry->kind || !entry->message || allow_list_has(&all->allowed, entry))
        return;
    diagnostic_kind kind = diagnostic_kind_named(entry->kind);
    treadle_error *error = &all->call->error;
    merge_diagnostic(error, entry);
    /* The device was lost, or a pipeline was refused, whatever the program then made of that. */
    if (entry->severity == TREADLE_SEVERITY_ERROR && (kind == KIND_HANG || !diagnostic_kind_is_finding(kind)))
        error->status = MAX(error->status, statuses[kind]);
}

static void read_report(gathering *all, const char *path)
{
    cJSON *report = cJSON_Parse(os_file_read(all->call->memory, path, REPORT_LIMIT_BYTES, NULL, &all->call->error));
    const cJSON *each;
    all->has_dispatched |= cJSON_IsTrue(cJSON_GetObjectItem(report, "has_dispatched")) != 0;
    cJSON_ArrayForEach (each, cJSON_GetObjectItem(report, "diagnostics")) {
        const treadle_diagnostic entry = read_diagnostic(all->call->memory, each);
        add_diagnostic(all, &entry);
    }
    cJSON_Delete(report);
}

static void gather(gathering *all, const char *folder)
{
    word_list names = {0};
    words_in_folder(all->call->memory, folder, &names);
    for (uint32_t i = 0; i < names.count; i++) {
        const char *path = os_path_join(all->call->memory, folder, names.items[i]);
        if (!strcmp(os_path_extension(path), ".json"))
            read_report(all, path);
        os_file_remove(path);
    }
    os_folder_remove(folder);
}

exit_code command_exec(cli *call)
{
    const arguments *given = call->arguments;
    gathering all = {.call = call};
    if (given->allow_file)
        all.allowed = allow_list_read(call->memory, given->allow_file, &call->error);
    if (given->record_folder && !failed(&call->error) && !os_folder_create(given->record_folder, false))
        report_error(&call->error, KIND_FILE, NULL, "cannot create the folder '%s'", given->record_folder);
    const char *manifest = failed(&call->error) ? NULL : find_installed(call, DRIVER_MANIFEST, "Vulkan driver");
    const char *reports = manifest ? os_folder_create_scratch(call->memory) : NULL;
    if (manifest && !reports)
        report_error(&call->error, KIND_FILE, NULL, "cannot create a temporary folder for the driver's reports");
    if (!reports)
        return failure_code(&call->error);

    set_environment(call, manifest, reports);
    int own_code =
        os_process_run(call->memory, words_terminated(call->memory, &given->operands), given->json, &call->error);
    bool has_run = !failed(&call->error);
    gather(&all, reports);
    if (has_run && !all.has_dispatched && !own_code && (given->check || given->record_folder))
        diagnostic_help(report_warning(&call->error, KIND_USAGE, NULL, "the program dispatched nothing on treadle"),
                        "some programs pass over a device whose type is CPU unless they are told to take it");
    exit_code code = failed(&call->error) ? failure_code(&call->error) : findings_code(&call->error, given->strict);
    if (given->check && has_run)
        print_finding_count(call);
    return own_code ? (exit_code)own_code : code;
}
