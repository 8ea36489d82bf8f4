/* adapter.c: runs the job, and decides where to stop. */
#include "debug/adapter.h"

#include <inttypes.h>
#include <string.h>

#include "base/os.h"
#include "base/report.h"
#include "base/scalar.h"
#include "base/text.h"

/* ---- Breakpoints ---- */

static bool is_at(const treadle_location *place, const char *path, uint32_t line)
{
    if (place->line != line || !place->file || !path)
        return false;
    if (strcmp(place->file, path) == 0)
        return true;
    arena memory = {0};
    const char *absolute = os_path_absolute(&memory, place->file);
    /* Windows and macOS spell one path in either case. */
    bool is_same = absolute && text_equal_ignoring_case(absolute, path);
    arena_release(&memory);
    return is_same;
}

typedef struct trial {
    debug_view view;
    const char *condition;
    bool holds;
} trial;

static void try_condition(void *context)
{
    trial *asked = context;
    debug_value value;
    treadle_value number;
    asked->holds = !debug_evaluate(&asked->view, asked->condition, &value) &&
                   value.type.shape == TREADLE_SHAPE_SCALAR && debug_load(&asked->view, &value, &number) &&
                   value_to_double(number) != 0;
}

/* A plain breakpoint would stop every thread in turn, so once it has stopped one, it holds only for the one followed.
 */
static bool holds_for_all(const adapter *self, const debug_breakpoint *breakpoint)
{
    return breakpoint->condition || breakpoint->hit_in != self->dispatch;
}

static debug_breakpoint *find_breakpoint(const adapter *self, const treadle_event *line, bool is_followed)
{
    for (uint32_t i = 0; i < self->breakpoints.count; i++) {
        debug_breakpoint *breakpoint = &self->breakpoints.items[i];
        if (!(is_followed || holds_for_all(self, breakpoint)) ||
            !is_at(&line->site->location, breakpoint->path, breakpoint->line))
            continue;
        arena memory = {0};
        trial asked = {
            {&memory, self->recording, line->thread, (size_t)(line - self->recording->events), line->site->frame},
            breakpoint->condition,
            !breakpoint->condition};
        if (breakpoint->condition)
            arena_protect(&memory, try_condition, &asked);
        arena_release(&memory);
        if (asked.holds)
            return breakpoint;
    }
    return NULL;
}

static bool may_stop_in_kernel(const adapter *self, const treadle_recording *recording)
{
    for (uint32_t i = 0; i < self->breakpoints.count; i++) {
        const debug_breakpoint *breakpoint = &self->breakpoints.items[i];
        for (uint32_t k = 0; holds_for_all(self, breakpoint) && k < recording->site_count; k++) {
            if (is_at(&recording->sites[k]->location, breakpoint->path, breakpoint->line))
                return true;
        }
    }
    return false;
}

/* ---- Moving ---- */

static void stop(adapter *self, const char *reason, const char *description, debug_breakpoint *breakpoint)
{
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "reason", breakpoint ? "breakpoint" : reason);
    cJSON_AddNumberToObject(body, "threadId", self->thread + 1);
    cJSON_AddTrueToObject(body, "allThreadsStopped");

    cJSON_AddStringToObject(body, "description", description);
    cJSON_AddStringToObject(body, "text", description);

    if (breakpoint) {
        breakpoint->hit_in = self->dispatch;
        cJSON_AddItemToObject(body, "hitBreakpointIds", cJSON_CreateIntArray(&(int){(int)breakpoint->id}, 1));
    }
    debug_notify(self, "stopped", body);
}

/* The threads of a batch start a line together, so the moment is after the last of them. */
static void stop_at(adapter *self, const treadle_event *line, const char *reason, const char *description,
                    debug_breakpoint *breakpoint)
{
    const treadle_event *end = self->recording->events + self->recording->event_count, *last = line;
    while (last + 1 < end && last[1].kind == TREADLE_EVENT_LINE && last[1].site == line->site &&
           last[1].thread > last->thread)
        last++;
    self->thread = line->thread;
    self->moment = (size_t)(last - self->recording->events) + 1;
    stop(self, reason, description, breakpoint);
}

static bool stop_any_thread(adapter *self)
{
    for (size_t i = self->moment; i < self->recording->event_count; i++) {
        const treadle_event *line = &self->recording->events[i];
        debug_breakpoint *breakpoint = line->kind == TREADLE_EVENT_LINE ? find_breakpoint(self, line, false) : NULL;
        if (breakpoint) {
            stop_at(self, line, NULL, NULL, breakpoint);
            return true;
        }
    }
    return false;
}

static bool ends_step(debug_motion motion, const treadle_site *from, const treadle_site *to)
{
    if (to->frame == from->frame && to->location.line == from->location.line)
        return false;
    return motion == MOTION_IN ||
           ((motion == MOTION_OVER || motion == MOTION_BACK) && to->frame->depth <= from->frame->depth) ||
           (motion == MOTION_OUT && to->frame->depth < from->frame->depth);
}

/* False where it runs off the end of the recording. */
static bool move(adapter *self, debug_motion motion)
{
    const treadle_recording *recording = self->recording;
    const treadle_event *position = debug_position(self, self->thread), *first = position;
    bool is_back = motion >= MOTION_BACK, is_at_end = self->moment == recording->event_count;
    size_t at = position ? (size_t)(position - recording->events) : self->moment;
    if (is_back && is_at_end)
        at = self->moment;
    else if (!is_back && at >= self->moment)
        at--;
    while ((at += is_back ? SIZE_MAX : 1) < recording->event_count) {
        const treadle_event *line = &recording->events[at];
        if (line->kind != TREADLE_EVENT_LINE || line->thread != self->thread)
            continue;
        debug_breakpoint *breakpoint = find_breakpoint(self, line, true);
        if (breakpoint || ends_step(motion, position->site, line->site) || (motion == MOTION_BACK && is_at_end)) {
            stop_at(self, line, "step", NULL, breakpoint);
            return true;
        }
        first = line;
    }
    if (is_back && first) {
        stop_at(self, first, "entry", NULL, NULL);
        return true;
    }
    if (motion != MOTION_CONTINUE && (!is_at_end || is_back)) {
        self->moment = recording->event_count;
        stop(self, "step", recording->is_cut_short ? "the recording ends here" : "the thread has ended", NULL);
        return true;
    }
    return !self->has_thread && stop_any_thread(self);
}

static bool stop_first(adapter *self)
{
    const treadle_recording *recording = self->recording;
    const treadle_diagnostic *finding = self->finding;
    self->thread = 0;
    self->moment = 0;
    for (uint32_t axis = 3; self->has_thread && axis--;) {
        uint32_t size = recording->kernel->group_size[axis];
        self->thread = self->thread * size + self->wanted_thread[axis] % size;
    }
    const treadle_event *first = debug_position(self, self->thread), *end = recording->events + recording->event_count;
    if (!first && self->stops_on_entry)
        debug_print(self, "console", "this kernel names no source lines, so there is nowhere to stop\n");
    if (first && self->stops_on_entry) {
        self->stops_on_entry = false;
        stop_at(self, first, "entry", NULL, NULL);
        return true;
    }
    if (first && finding) {
        const treadle_event *line = first;
        while (line < end && (line->kind != TREADLE_EVENT_LINE || line->thread != self->thread ||
                              !is_at(&line->site->location, finding->location.file, finding->location.line)))
            line++;
        self->finding = NULL;
        stop_at(self, line < end ? line : first, "exception", finding->message, NULL);
        return true;
    }
    return self->has_thread ? move(self, MOTION_CONTINUE) : stop_any_thread(self);
}

static void serve_one(void *self)
{
    debug_serve_request(self);
}

/* Until a request moves the thread, or before the job runs, until it may. */
static void serve(adapter *self)
{
    self->motion = MOTION_NONE;
    while (!self->has_left && !self->motion && (self->recording || !self->is_configured || !self->job_path))
        self->has_left |= !arena_protect(&self->stop, serve_one, self);
    arena_release(&self->stop);
    memset(&self->handles, 0, sizeof self->handles);
}

static treadle_record_next visit(void *context, const treadle_recording *recording)
{
    adapter *self = context;
    self->recording = recording;
    bool is_stopped = stop_first(self);
    if (is_stopped) {
        const uint32_t *group = recording->group;
        debug_print(self, "console",
                    arena_format(self->memory, "step %" PRIu64 ", %s: group (%u,%u,%u)\n", self->dispatch,
                                 self->step->description, group[0], group[1], group[2]));
    }
    while (is_stopped) {
        serve(self);
        is_stopped = !self->has_left && move(self, self->motion);
    }
    self->recording = NULL;
    if (self->has_left)
        return TREADLE_RECORD_ABANDON;
    return !self->has_thread && may_stop_in_kernel(self, recording) ? TREADLE_RECORD_MORE : TREADLE_RECORD_NO_MORE;
}

/* ---- The job ---- */

static void print_from_shader(void *context, const char *words)
{
    debug_print(context, "stdout", words);
}

static bool is_wanted(const adapter *self)
{
    return self->step->kind == JOB_STEP_DISPATCH && (!self->wanted_dispatch || self->wanted_dispatch == self->dispatch);
}

/* Aims the session at the thread of the checker's first finding from `first` on, if there is one. */
static bool take_finding(adapter *self, const treadle_report *findings, size_t first, treadle_error *kept)
{
    for (size_t i = first; i < treadle_report_count(findings); i++) {
        const treadle_diagnostic *finding = treadle_report_get(findings, i);
        if (!finding->thread_count)
            continue;
        report_add_copy(&kept->report, finding);
        self->finding = treadle_report_get(kept->report, 0);
        self->wanted_dispatch = self->dispatch;
        self->has_thread = true;
        for (uint32_t axis = 0; axis < 3; axis++) {
            self->wanted_thread[axis] = finding->threads[0].group[axis] * self->step->kernel->group_size[axis] +
                                        finding->threads[0].thread[axis];
        }
        debug_print(self, "stderr", treadle_report_format(kept->report, TREADLE_REPORT_TEXT));
        return true;
    }
    return false;
}

static void find_finding(adapter *self, const job *work, treadle_error *kept)
{
    treadle_error error = {0};
    treadle_device_desc desc = *job_device_desc(work);
    desc.check = true;
    treadle_device *device = treadle_device_create(&desc, &error);
    job_run *run = job_start(work, device, &error);
    job_write_nothing(run);
    while ((self->step = job_next(run, &error))) {
        size_t first = treadle_report_count(treadle_device_findings(device));
        self->dispatch += self->step->kind == JOB_STEP_DISPATCH;
        job_execute(run, &error);
        if (is_wanted(self) && take_finding(self, treadle_device_findings(device), first, kept))
            break;
    }
    if (!self->finding)
        debug_print(self, "console", "the checker names no thread\n");
    self->dispatch = 0;
    job_run_destroy(run);
    treadle_device_destroy(device);
    treadle_error_clear(&error);
}

static void run_job(adapter *self, const job *work, treadle_error *error)
{
    treadle_device_desc desc = *job_device_desc(work);
    desc.check = false;
    desc.serial = !desc.shuffle;
    desc.print = print_from_shader;
    desc.print_context = self;
    treadle_device *device = treadle_device_create(&desc, error);
    job_run *run = job_start(work, device, error);
    while (!self->has_left && (self->step = job_next(run, error))) {
        self->dispatch += self->step->kind == JOB_STEP_DISPATCH;
        treadle_record_desc record = {.visit = visit, .context = self, .has_group = self->has_thread};
        bool is_recorded = is_wanted(self) && (self->breakpoints.count || self->stops_on_entry || self->finding);
        for (uint32_t axis = 0; is_recorded && axis < 3; axis++)
            record.group[axis] = self->wanted_thread[axis] / self->step->kernel->group_size[axis];
        job_record(run, is_recorded ? &record : NULL);
        job_execute(run, error);
    }
    treadle_error failures = {0};
    const job_verdict *verdict;
    for (size_t i = 0; run && (verdict = job_get_verdict(run, i)); i++) {
        if (!verdict->passed)
            job_report_verdict(verdict, false, failed(error) ? &failures : error);
    }
    treadle_error_clear(&failures);
    job_run_destroy(run);
    treadle_device_destroy(device);
}

void debug_serve(arena *memory, FILE *in, FILE *out)
{
    adapter self = {.in = in, .out = out, .memory = memory, .line_base = 1, .column_base = 1};
    serve(&self);
    if (self.has_left)
        return;
    treadle_error error = {0}, kept = {0};
    job *work = job_load(self.job_path, &self.options, &error);
    if (work && self.stops_on_finding)
        find_finding(&self, work, &kept);
    if (work)
        run_job(&self, work, &error);
    job_destroy(work);
    if (!self.has_left) {
        if (treadle_report_count(error.report))
            debug_print(&self, "stderr", treadle_report_format(error.report, TREADLE_REPORT_TEXT));
        cJSON *body = cJSON_CreateObject();
        cJSON_AddNumberToObject(body, "exitCode", failed(&error));
        debug_notify(&self, "exited", body);
        debug_notify(&self, "terminated", NULL);
    }
    treadle_error_clear(&error);
    treadle_error_clear(&kept);
    self.is_configured = false;
    while (!self.has_left)
        serve(&self);
}
