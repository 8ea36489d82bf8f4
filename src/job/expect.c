/* expect.c: judges the entries of an `expect` step: values, files and properties. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/os.h"
#include "job/compare.h"

enum { KEPT_PASS_LIMIT = 16, KEPT_FAILURE_LIMIT = 5 };

/* What one entry has come to in all the rounds of its loops. */
typedef struct verdict_tally {
    uint32_t pass_count, failure_count; /* of those that are kept */
    job_verdict *last_failure;
} verdict_tally;

typedef struct judgement {
    job_run *run;
    const plan_expectation *entry;
    verdict_tally *tally;
    run_subject subject;
    size_t counter; /* how many elements are in use; all of them where there is no counter */
    comparison values;
} judgement;

static void fail(judgement *self, const char *format, ...) PRINTF_LIKE(2, 3);

/* The first failure gives the message. */
static void fail(judgement *self, const char *format, ...)
{
    job_verdict *verdict = self->values.verdict;
    va_list arguments;
    va_start(arguments, format);
    if (!verdict->message)
        verdict->message = arena_vformat(&self->run->scratch, format, arguments);
    va_end(arguments);
    verdict->passed = false;
}

/* ---- What is wanted --------------------------------------------------------------------------------------------- */

/* Text is read as floats even for a narrow format, so that a tolerance is measured from what was written. */
static void widen(arena *memory, data_layout *layout)
{
    for (uint32_t i = 0; i < layout->column_count; i++)
        if (layout->columns[i].bits >= 32 || data_column_is_integer(&layout->columns[i]))
            return;
    data_column *columns = arena_copy(memory, layout->columns, layout->column_count * sizeof(data_column));
    for (uint32_t i = 0; i < layout->column_count; i++)
        columns[i] = data_column_of(columns[i].name, TREADLE_SCALAR_FLOAT, i * 4);
    layout->columns = columns;
    layout->stride_bytes = layout->column_count * 4;
    layout->format = TREADLE_FORMAT_NONE;
}

static bool load_wanted(judgement *self)
{
    job_run *run = self->run;
    const data_block *got = &self->subject.block;
    const char *path = self->entry->file;
    data_file_kind kind = path ? data_file_kind_of(path) : DATA_FILE_CSV;
    data_block *wanted = run_temporary(run);
    wanted->layout = got->layout;
    /* Where the file can have another size, that is a failed expectation rather than a bad file. */
    if (kind == DATA_FILE_NPY || (data_file_is_image(kind) && dimension_axis_count(got->layout.dimension) == 3))
        memcpy(wanted->size, got->size, sizeof(wanted->size));
    else if (!data_file_is_image(kind))
        wanted->layout.is_texture = false;
    if (kind == DATA_FILE_CSV || kind == DATA_FILE_TSV || kind == DATA_FILE_EXR)
        widen(&run->scratch, &wanted->layout);
    if (kind == DATA_FILE_BIN && self->subject.is_field)
        job_fault(&run->reader, self->entry->subject,
                  "a .bin file holds whole elements; compare a field with .npy or .csv");
    else if (path)
        data_file_read(&run->scratch, wanted, path, data_file_is_picture(kind), run->error);
    else
        run_store_numbers(run, wanted, &self->entry->values);
    self->values.wanted = *wanted;
    return !failed(run->error);
}

static bool check_size(judgement *self)
{
    const data_block *wanted = &self->values.wanted;
    data_block *got = &self->values.got;
    const char *name = self->entry->subject->text, *source = self->entry->file ? self->entry->file : "the job";
    arena *memory = &self->run->scratch;
    if (self->entry->is_unordered || wanted->count == self->counter)
        got->count = self->counter;
    if (wanted->layout.is_texture && memcmp(wanted->size, got->size, sizeof(got->size)) != 0)
        fail(self, "%s is %s, but %s is %s", name, data_size_text(memory, &got->layout, got->size), source,
             data_size_text(memory, &got->layout, wanted->size));
    else if (wanted->count != got->count)
        fail(self, "%s has %zu %s%s%s, but %s gives %zu", name, got->count,
             got->layout.is_texture ? "texel" : "element", got->count == 1 ? "" : "s",
             got->count < self->subject.block.count ? " below its counter" : "", source, wanted->count);
    return self->values.verdict->passed;
}

static void judge_rmse(judgement *self)
{
    job_verdict *verdict = self->values.verdict;
    double limit = read_amount(&self->run->reader, self->entry->rmse, "rmse", 0);
    double rmse = sqrt(self->values.squared_sum / (double)MAX(verdict->value_count, 1));
    const char *differences = verdict->message;
    verdict->message = NULL;
    verdict->passed = true;
    if (rmse > limit)
        fail(self, "the root mean square error of %s is %.6g, over the limit of %s%s%s", verdict->subject, rmse,
             self->entry->rmse->text, differences ? ": " : "", differences ? differences : "");
    else
        verdict->difference_count = verdict->mismatch_count = 0;
}

static void judge_values(judgement *self)
{
    const plan_expectation *entry = self->entry;
    comparison *values = &self->values;
    data_file_kind kind = entry->file ? data_file_kind_of(entry->file) : DATA_FILE_UNKNOWN;
    if (!load_wanted(self) || !check_size(self))
        return;
    if (data_file_is_picture(kind))
        values->got = picture_of(self->run, &values->got, &values->wanted, kind);
    if (failed(self->run->error))
        return;
    values->spellings = entry->file ? NULL : &entry->values;
    comparison_run(values);
    if (entry->rmse)
        judge_rmse(self);
    if (!values->verdict->passed && data_file_is_picture(kind) && !self->run->outputs.are_off && !entry->is_unordered &&
        !self->run->work->options.update && self->tally->failure_count < KEPT_FAILURE_LIMIT)
        values->verdict->picture_file = picture_write_difference(values, entry->file);
}

/* A file that passes is left alone, so that an update changes only what has changed. */
static void update_file(judgement *self)
{
    job_run *run = self->run;
    job_verdict *verdict = self->values.verdict;
    treadle_error *error = run->error, attempt = {0};
    run->error = run->reader.error = &attempt;
    judge_values(self);
    run->error = run->reader.error = error;
    bool is_current = verdict->passed && !failed(&attempt);
    treadle_error_clear(&attempt);
    if (is_current)
        return;
    *verdict = (job_verdict){.subject = verdict->subject, .location = verdict->location, .passed = true};
    run_subject kept = self->subject;
    if (self->entry->is_unordered)
        kept.block.count = self->counter;
    if (run_write_file(run, &kept, &(plan_output){.file = self->entry->file, .place = self->entry->subject}))
        verdict->updated_file = arena_string(&run->scratch, self->entry->file);
}

/* ---- Properties ------------------------------------------------------------------------------------------------- */

static void judge_bound(judgement *self, const node *bound, bool is_upper)
{
    comparison *values = &self->values;
    uint64_t before = values->verdict->difference_count;
    size_t count = data_block_scalar_count(&values->got);
    treadle_value exact = read_value(&self->run->reader, bound, "bound");
    const char *rule = arena_format(&self->run->scratch, "%s %s", is_upper ? "<=" : ">=", bound->text);
    for (size_t i = 0; i < count; i++) {
        data_cursor at = data_block_scalar(&values->got, i);
        treadle_value value = data_load(&values->got.layout, at.column, at.element);
        bool is_rounded = scalar_is_real(at.column->scalar) && data_column_holds(at.column, exact);
        treadle_value limit = is_rounded ? treadle_value_convert(exact, at.column->scalar) : exact;
        if (!isnan(value_to_double(value)) && (value_compare(value, limit) == (is_upper ? -1 : 1) ||
                                               comparison_is_close(values, at.column, limit, value)))
            continue;
        values->verdict->largest_difference = fmax(values->verdict->largest_difference, number_distance(value, limit));
        comparison_add_mismatch(values, i, limit, rule, value);
    }
    if (values->verdict->difference_count > before)
        fail(self, "%" PRIu64 " of %zu values of %s are not %s", values->verdict->difference_count - before, count,
             values->verdict->subject, rule);
}

static void judge_finite(judgement *self, bool is_wanted)
{
    comparison *values = &self->values;
    size_t count = data_block_scalar_count(&values->got), other_count = 0;
    for (size_t i = 0; i < count; i++) {
        treadle_value value = data_block_value(&values->got, i);
        bool is_finite = isfinite(value_to_double(value));
        other_count += !is_finite;
        if (is_wanted && !is_finite)
            comparison_add_mismatch(values, i, value_of_double(NAN), "a finite number", value);
    }
    if (is_wanted && other_count)
        fail(self, "%zu of %zu values of %s are NaN or infinite", other_count, count, values->verdict->subject);
    else if (!is_wanted && !other_count)
        fail(self, "every value of %s is finite", values->verdict->subject);
}

/* Elements of several fields are in order by the first field in which they differ. */
static void judge_sorted(judgement *self, bool is_wanted)
{
    comparison *values = &self->values;
    const data_block *got = &values->got;
    size_t width = got->layout.column_count, fall_count = 0;
    for (size_t element = 1; element < got->count; element++) {
        size_t scalar = got->layout.header_column_count + element * width, last = scalar + width - 1;
        while (scalar < last && !value_compare(data_block_value(got, scalar), data_block_value(got, scalar - width)))
            scalar++;
        treadle_value previous = data_block_value(got, scalar - width), value = data_block_value(got, scalar);
        if (value_compare(value, previous) >= 0 && !isnan(value_to_double(value)))
            continue;
        const char *rule = NULL;
        if (is_wanted && values->verdict->mismatch_count < JOB_MISMATCH_LIMIT)
            rule =
                arena_format(&self->run->scratch, ">= %s",
                             data_column_spell(&self->run->scratch, data_block_scalar(got, scalar).column, previous));
        if (is_wanted)
            comparison_add_mismatch(values, scalar, previous, rule, value);
        fall_count++;
    }
    if (is_wanted && fall_count)
        fail(self, "%s is not sorted: %zu of its %zu elements are below the one before", values->verdict->subject,
             fall_count, got->count);
    else if (!is_wanted && !fall_count)
        fail(self, "%s is sorted", values->verdict->subject);
}

/* Integers add up exactly, unless their sum is past 64 bits. */
static treadle_value add_up(const data_block *block)
{
    double real = 0;
    uint64_t wrapped = 0;
    bool is_whole = true;
    for (size_t i = 0; i < data_block_scalar_count(block); i++) {
        treadle_value value = data_block_value(block, i);
        is_whole &= !scalar_is_real(value.type);
        real += value_to_double(value);
        wrapped += value.natural;
    }
    treadle_value exact = real < 0x1p62 ? value_of_int64((int64_t)wrapped) : value_of_uint64(wrapped);
    return is_whole && fabs(value_to_double(exact) - real) < 0x1p62 ? exact : value_of_double(real);
}

static void judge_total(judgement *self, const node *given, bool is_mean)
{
    const data_column exact = data_column_of("", TREADLE_SCALAR_DOUBLE, 0), *column = self->values.got.layout.columns;
    treadle_value wanted = read_value(&self->run->reader, given, "sum"), total = add_up(&self->values.got);
    if (is_mean)
        total = value_of_double(value_to_double(total) / (double)data_block_scalar_count(&self->values.got));
    bool rounds_to_it =
        data_column_is_single(column) && (float)value_to_double(total) == (float)value_to_double(wanted);
    if (!rounds_to_it && !comparison_is_close(&self->values, &exact, wanted, total))
        fail(self, "the %s of %s is %s, not %s", is_mean ? "mean" : "sum", self->values.verdict->subject,
             data_column_spell(&self->run->scratch, &exact, total), given->text);
}

static void judge_properties(judgement *self)
{
    const plan_expectation *entry = self->entry;
    const job_reader *reader = &self->run->reader;
    comparison *values = &self->values;
    values->got = self->subject.block;
    if (entry->is_unordered || self->subject.resource->contents->is_appended)
        values->got.count = self->counter;
    values->verdict->value_count = MAX(values->verdict->value_count, data_block_scalar_count(&values->got));
    if (entry->finite)
        judge_finite(self, read_flag(reader, entry->finite, "finite"));
    if (entry->min && values->verdict->passed)
        judge_bound(self, entry->min, false);
    if (entry->max && values->verdict->passed)
        judge_bound(self, entry->max, true);
    if (entry->sorted && values->verdict->passed)
        judge_sorted(self, read_flag(reader, entry->sorted, "sorted"));
    if (entry->sum && values->verdict->passed)
        judge_total(self, entry->sum, false);
    if (entry->mean && values->verdict->passed)
        judge_total(self, entry->mean, true);
}

/* ---- The step --------------------------------------------------------------------------------------------------- */

static void foresee_entry(judgement *self)
{
    job_run *run = self->run;
    const char *path = self->entry->file;
    treadle_location where = run_locate(run, self->entry->subject);
    if (!path) {
        if (self->entry->values.whole)
            load_wanted(self);
        return;
    }
    job_note_input(run->work, path);
    if (data_file_is_animation(data_file_kind_of(path)))
        job_fault(&run->reader, self->entry->subject, "an animation cannot be expected; use a .png of one frame");
    if (!data_file_check_writable(&self->subject.block.layout, path, &where, run->error) || run->work->options.update ||
        map_find(&run->outputs.files, path))
        return;
    if (!os_file_get_info(path, &(os_file_info){0}))
        diagnostic_help(report_error(run->error, KIND_FILE, &where, "there is no file '%s'", path),
                        "`treadle test --update` writes it from the result");
    else if (run->outputs.files.count) /* a bad file must stop the job before anything is overwritten */
        load_wanted(self);
}

static verdict_tally *find_tally(job_run *run, const node *place)
{
    const uint32_t key[] = {run->step.info.index, place->line, place->column};
    return map_ensure(&run->memory, &run->verdict_tallies, key, sizeof key, sizeof(verdict_tally));
}

static void record(job_run *run, verdict_tally *tally, const job_verdict *verdict)
{
    if (!verdict->passed && tally->failure_count == KEPT_FAILURE_LIMIT) {
        tally->last_failure->later_failure_count++;
    } else if (!verdict->passed) {
        tally->failure_count++;
        tally->last_failure = verdict_keep(run, verdict);
        ARRAY_PUSH(&run->memory, run->verdicts, tally->last_failure);
    } else if (tally->pass_count < KEPT_PASS_LIMIT || verdict->updated_file) {
        tally->pass_count++;
        ARRAY_PUSH(&run->memory, run->verdicts, verdict_keep(run, verdict));
    }
}

static void judge(judgement *self)
{
    job_run *run = self->run;
    const plan_expectation *entry = self->entry;
    const run_subject *subject = &self->subject;
    const run_contents *contents = subject->resource->contents;
    job_verdict *verdict =
        &(job_verdict){.subject = entry->subject->text, .location = run_locate(run, entry->subject), .passed = true};
    verdict->step_number = run->step.info.number;
    verdict->has_counter = contents->has_counter && !subject->is_counter && !entry->is_unordered;
    self->tally = find_tally(run, entry->subject);
    size_t name_length =
        subject->is_counter ? strlen(entry->subject->text) : (size_t)(subject->rest - entry->subject->text);
    self->values = (comparison){.run = run,
                                .verdict = verdict,
                                .got = subject->block,
                                .name = arena_substring(&run->scratch, entry->subject->text, name_length),
                                .first_element = subject->first_element,
                                .is_scalar = subject->is_counter,
                                .tolerance = subject->is_counter ? 0 : entry->tolerance,
                                .is_unordered = entry->is_unordered};
    self->counter = subject->block.count;
    if (contents->buffer && contents->has_counter && !subject->is_counter && subject->rest[0] != '[') {
        uint32_t counter = treadle_buffer_get_counter(contents->buffer, run->error);
        self->counter = MIN(self->counter, counter);
    }
    if (entry->file && run->work->options.update)
        update_file(self);
    else if (entry->file || entry->values.whole)
        judge_values(self);
    if (verdict->passed && !failed(run->error))
        judge_properties(self);
    if (!verdict->passed)
        verdict->message =
            arena_format(&run->scratch, "%s%s", verdict->message, plan_walk_round_text(&run->walk, &run->scratch));
    if (!failed(run->error))
        record(run, self->tally, verdict);
}

static void visit_entries(job_run *run, bool (*find)(job_run *, const node *, run_subject *),
                          void (*visit)(judgement *))
{
    for (uint32_t i = 0; i < run->step.action->expectations.count && !failed(run->error); i++) {
        judgement self = {.run = run, .entry = &run->step.action->expectations.items[i]};
        if (find(run, self.entry->subject, &self.subject))
            visit(&self);
    }
}

static void foresee_expect(job_run *run)
{
    visit_entries(run, run_subject_shape, foresee_entry);
}

static void expect(job_run *run)
{
    visit_entries(run, run_subject_read, judge);
}

const step_functions expect_step = {.foresee = foresee_expect, .execute = expect};
