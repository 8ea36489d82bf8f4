/* why.c: `treadle why`, which finds the statement that last wrote a value, and what that was made from. It runs the job
 * twice for each value: once to learn which group wrote it last, and once to record that group. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/session.h"
#include "debug/value.h"

enum { STATEMENT_LIMIT = 64, SHOWN_STATEMENTS = 12, FOLLOWED_LIMIT = 4, SHOWN_INPUTS = 12 };

/* A value as it was after the step `last_step`. */
typedef struct question {
    const char *name;
    job_part part;
    uint64_t last_step;
    uint32_t depth;
} question;

typedef struct inquiry {
    cli *call;
    treadle_error error; /* apart from the call's, since each run repeats the warnings */
    loaded_job loaded;
    session run;
    const job_step_info *step;
    uint64_t dispatch; /* from 1, which is how steps are numbered for a debugger */
    ARRAY(question) questions;
    question asked;
    cJSON *answer;

    uint64_t writer; /* the number of the last step that was seen to write it, or 0 */
    uint32_t group[3];
} inquiry;

static void start_run(inquiry *self)
{
    treadle_device_desc desc = self->loaded.work ? *job_device_desc(self->loaded.work) : (treadle_device_desc){0};
    desc.name = "cpu";
    desc.serial = !desc.shuffle;
    desc.check = false;
    self->dispatch = 0;
    self->run = (session){.is_silent = true};
    session_open(&self->run, &self->loaded, &desc, &self->error);
    job_write_nothing(self->run.run);
}

static bool next_step(inquiry *self, uint64_t last)
{
    self->step = session_next(&self->run, &self->error);
    self->dispatch += self->step && self->step->kind == JOB_STEP_DISPATCH;
    return self->step && self->step->number <= last;
}

static void execute(inquiry *self, const treadle_record_desc *record)
{
    job_record(self->run.run, record);
    if (self->step->kind != JOB_STEP_SAVE && self->step->kind != JOB_STEP_EXPECT)
        session_execute(&self->run, self->step, &self->error);
}

/* The last write of one byte of what is asked about. */
static const treadle_event *find_write(const inquiry *self, const treadle_recording *recording, uint32_t byte)
{
    const treadle_event *last = NULL;
    for (uint32_t i = 0; i < recording->variable_count; i++) {
        const treadle_variable *variable = recording->variables[i];
        job_part start;
        if (!job_part_of(self->run.run, variable, 0, 0, &start) || start.storage != self->asked.part.storage)
            continue;
        const treadle_event *event = treadle_recording_find_write(
            recording, variable, 0, recording->event_count, self->asked.part.offset_bytes + byte - start.offset_bytes);
        last = event && (!last || event > last) ? event : last;
    }
    return last;
}

/* ---- Which step and group ---- */

static treadle_record_next note_writer(void *context, const treadle_recording *recording)
{
    inquiry *self = context;
    for (uint32_t byte = 0; byte < self->asked.part.size_bytes; byte += 4) {
        if (!find_write(self, recording, byte))
            continue;
        self->writer = self->step->number;
        memcpy(self->group, recording->group, sizeof self->group);
    }
    return TREADLE_RECORD_MORE;
}

/* Watches the steps from `first` to `last`. */
static void find_writer(inquiry *self, uint64_t first, uint64_t last)
{
    const treadle_record_desc record = {.visit = note_writer, .context = self, .only_writes = true};
    start_run(self);
    while (next_step(self, last)) {
        bool is_watched =
            self->step->number >= first && job_step_writes(self->run.run, self->asked.part, &(job_part){0});
        if (is_watched && self->step->kind != JOB_STEP_DISPATCH)
            self->writer = self->step->number;
        execute(self, is_watched ? &record : NULL);
    }
    session_close(&self->run, &self->error);
}

/* ---- The answer ---- */

static void follow_input(inquiry *self, const debug_input *input, uint32_t first_question)
{
    question next = {.name = input->value.path, .last_step = self->writer - 1, .depth = self->asked.depth + 1};
    if (self->questions.count - first_question >= FOLLOWED_LIMIT ||
        !job_part_of(self->run.run, input->value.variable, input->value.offset_bytes, input->value.type.size_bytes,
                     &next.part))
        return;
    for (uint32_t i = first_question; i < self->questions.count; i++) {
        if (strcmp(self->questions.items[i].name, next.name) == 0)
            return;
    }
    ARRAY_PUSH(self->call->memory, self->questions, next);
}

static void print_statement(const inquiry *self, const treadle_recording *recording, const debug_statement *statement,
                            uint32_t first_thread)
{
    cli *call = self->call;
    const treadle_location *place = &statement->write->site->location;
    const char *source = place->source_line ? place->source_line + strspn(place->source_line, " \t") : "";
    const char *where = arena_format(call->memory, "%s:%u:", place->file ? place->file : "", place->line);
    say(call, "  %s %s\n      %s = %s", paint(call, COLOR_BOLD, where), source, statement->target.path,
        statement->result);
    if (statement->write->thread != first_thread)
        say(call, " in thread %s", debug_thread_name(call->memory, recording, statement->write->thread));

    cJSON *entry = json_append_object(cJSON_GetObjectItem(self->answer, "statements"));
    uint32_t id[3];
    debug_dispatch_id(recording, statement->write->thread, id);
    cJSON_AddStringToObject(entry, "file", place->file);
    cJSON_AddNumberToObject(entry, "line", place->line);
    json_add_counts(entry, "thread", id);
    cJSON_AddStringToObject(entry, "target", statement->target.path);
    cJSON_AddStringToObject(entry, "value", statement->result);
    cJSON *inputs = cJSON_AddObjectToObject(entry, "inputs");
    for (uint32_t i = 0; i < statement->inputs.count; i++) {
        const debug_input *input = &statement->inputs.items[i];
        cJSON_AddStringToObject(inputs, input->value.path, input->shown);
        if (i < SHOWN_INPUTS)
            say(call, "%s%s = %s", i ? ", " : ", from ", input->value.path, input->shown);
    }
    say(call, "%s\n", statement->inputs.count > SHOWN_INPUTS ? ", ..." : "");
}

typedef struct chain {
    debug_statement items[STATEMENT_LIMIT];
    uint32_t count;
} chain;

/* A line in a loop is shown for its last trip only. */
static void add_statement(const inquiry *self, const treadle_recording *recording, chain *all,
                          const treadle_event *write)
{
    if (!write || write->kind != TREADLE_EVENT_WRITE || all->count == STATEMENT_LIMIT)
        return;
    for (uint32_t i = 0; i < all->count; i++) {
        if (all->items[i].write->site == write->site && all->items[i].write->variable == write->variable)
            return;
    }
    all->items[all->count++] = debug_explain(self->call->memory, recording, write);
}

/* Leaves the nearest few, without those that pass an argument, or that say what another does. */
static void keep_telling(chain *all)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < all->count && kept < SHOWN_STATEMENTS; i++) {
        const debug_statement *each = &all->items[i];
        const treadle_frame *owner = each->write->variable->frame;
        bool is_telling = !owner || owner == each->write->site->frame;
        for (const debug_statement *other = all->items; other < all->items + kept; other++)
            is_telling &= other->write->site->location.line != each->write->site->location.line ||
                          strcmp(other->target.path, each->target.path) != 0 ||
                          strcmp(other->result, each->result) != 0;
        if (is_telling)
            all->items[kept++] = *each;
    }
    all->count = kept;
}

static void print_heading(const inquiry *self, const treadle_recording *recording, const treadle_event *write)
{
    cli *call = self->call;
    debug_view view = {call->memory, recording, write->thread, recording->event_count, NULL};
    size_t offset_bytes = self->asked.part.offset_bytes - write->variable->start_bytes;
    debug_value value = debug_locate(&view, write->variable, offset_bytes, self->asked.part.size_bytes);
    if (write->variable->format && (uint32_t)self->asked.part.channel < debug_part_count(&value))
        value = debug_part(&view, &value, (uint32_t)self->asked.part.channel);
    const char *shown = debug_format(&view, &value);
    cJSON_AddStringToObject(self->answer, "value", shown);
    cJSON_AddNumberToObject(self->answer, "step", (double)self->dispatch);
    say(call, "%s = %s was written by thread %s in step %" PRIu64 ", %s:\n", self->asked.name, shown,
        debug_thread_name(call->memory, recording, write->thread), self->dispatch, self->step->description);
}

static int compare_latest_first(const void *a, const void *b)
{
    const treadle_event *first = ((const debug_statement *)a)->write, *second = ((const debug_statement *)b)->write;
    return (first < second) - (first > second);
}

static treadle_record_next explain(void *context, const treadle_recording *recording)
{
    inquiry *self = context;
    chain all = {0};
    for (uint32_t byte = 0; byte < self->asked.part.size_bytes; byte += 4)
        add_statement(self, recording, &all, find_write(self, recording, byte));
    if (recording->is_cut_short || !all.count) {
        say(self->call, "%s was written by group (%u,%u,%u) in step %" PRIu64 ", which does too much to be recorded\n",
            self->asked.name, self->group[0], self->group[1], self->group[2], self->dispatch);
        return TREADLE_RECORD_ABANDON;
    }
    const treadle_event *write = all.items[0].write;
    print_heading(self, recording, write);
    for (uint32_t i = 0, first_question = self->questions.count; i < all.count; i++) {
        for (uint32_t k = 0; k < all.items[i].inputs.count; k++) {
            const debug_input *input = &all.items[i].inputs.items[k];
            const treadle_event *source = treadle_recording_find_write(
                recording, input->value.variable, all.items[i].write->thread, input->moment, input->value.offset_bytes);
            add_statement(self, recording, &all, source);
            if (!source)
                follow_input(self, input, first_question);
        }
    }
    keep_telling(&all);
    qsort(all.items, all.count, sizeof all.items[0], compare_latest_first);
    for (uint32_t i = 0; i < all.count; i++)
        print_statement(self, recording, &all.items[i], write->thread);
    return TREADLE_RECORD_ABANDON;
}

/* Where the writer is a copy, the question moves on to its source, whatever the depth. */
static void explain_step(inquiry *self)
{
    question next = self->asked;
    job_step_writes(self->run.run, self->asked.part, &next.part);
    say(self->call, "%s was written by %s\n", next.name, self->step->description);
    next.name = arena_format(self->call->memory, "the source of %s", next.name);
    next.last_step = self->writer - 1;
    if (self->step->kind == JOB_STEP_COPY && next.part.storage != UINT32_MAX)
        ARRAY_PUSH(self->call->memory, self->questions, next);
}

/* Only swaps change what a name means. Returns the last step that can write the part, or 0. */
static uint64_t skim(inquiry *self, const char *subject)
{
    uint64_t likeliest = 0;
    start_run(self);
    while (next_step(self, self->asked.last_step)) {
        if (!subject && job_step_writes(self->run.run, self->asked.part, &(job_part){0}))
            likeliest = self->step->number;
        if (self->step->kind == JOB_STEP_SWAP)
            execute(self, NULL);
    }
    if (subject)
        job_find_part(self->run.run, subject, &self->asked.part, &self->error);
    session_close(&self->run, &self->error);
    return likeliest;
}

static void answer(inquiry *self, const char *subject)
{
    if (subject)
        skim(self, subject);
    /* The last step that can write it mostly does, and then no other need be watched. */
    uint64_t likeliest = skim(self, NULL);
    self->writer = 0;
    if (likeliest)
        find_writer(self, likeliest, likeliest);
    if (likeliest > 1 && !self->writer)
        find_writer(self, 1, likeliest - 1);
    if (failed(&self->error))
        return;

    cJSON_AddStringToObject(self->answer, "subject", self->asked.name);
    cJSON_AddArrayToObject(self->answer, "statements");
    if (!self->writer) {
        say(self->call, "%s still had its first value: no %sstep wrote it\n", self->asked.name,
            subject ? "" : "earlier ");
        return;
    }
    treadle_record_desc record = {.visit = explain, .context = self, .has_group = true};
    memcpy(record.group, self->group, sizeof record.group);
    start_run(self);
    while (next_step(self, self->writer - 1))
        execute(self, NULL);
    if (self->step && self->step->kind == JOB_STEP_DISPATCH)
        execute(self, &record);
    else if (self->step)
        explain_step(self);
    session_close(&self->run, &self->error);
}

exit_code command_why(cli *call)
{
    const arguments *given = call->arguments;
    const char *subject = given->operands.items[1];
    inquiry self = {.call = call, .loaded.call = call};
    cJSON *answers = cJSON_AddArrayToObject(call->json, "answers");
    load_job(&self.loaded, given->operands.items[0], &self.error);
    ARRAY_PUSH(call->memory, self.questions,
               (question){.name = subject, .last_step = given->position ? given->position : UINT64_MAX});
    for (uint32_t i = 0; i < self.questions.count && !failed(&self.error); i++) {
        self.asked = self.questions.items[i];
        if (self.asked.depth > given->follow)
            continue;
        say(call, "%s", i ? "\n" : "");
        self.answer = json_append_object(answers);
        answer(&self, i ? NULL : subject);
    }
    unload_job(&self.loaded);
    merge_error(&call->error, &self.error);
    return failure_code(&call->error);
}
