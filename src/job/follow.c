/* follow.c: names a resource's bytes in a way that outlasts swaps and runs, and says which steps can write them. */
#include "job/run.h"

void job_record(job_run *run, const treadle_record_desc *desc)
{
    if (run)
        run->record = desc;
}

static uint32_t storage_of(const job_run *run, const run_contents *contents)
{
    uint32_t index = 0;
    while (run->resources[index].first_contents != contents)
        index++;
    return index;
}

static size_t level_start(const run_subject *subject)
{
    size_t start_bytes = 0;
    for (int mip = 0; mip < subject->mip; mip++) {
        data_block level = run_level_shape(subject->resource->contents, (uint32_t)mip);
        start_bytes += data_block_size_bytes(&level);
    }
    return start_bytes;
}

typedef struct search {
    const char *text;
    job_part *part;
} search;

static void find_part(job_run *run)
{
    const search *wanted = run->context;
    const node *place = node_create(&run->scratch, NULL, wanted->text);
    run_subject subject;
    if (!run_subject_shape(run, place, &subject))
        return;
    const data_layout *whole = &subject.resource->contents->block.layout;
    const data_column *column = subject.block.layout.columns;
    if (subject.is_counter || subject.block.count != 1 || !column) {
        diagnostic *report = job_fault(&run->reader, place, "'%s' is not one element of a resource", wanted->text);
        diagnostic_help(report, "name one, as in '%s[0]'", subject.resource->plan->name->text);
        return;
    }
    bool is_in_header = false;
    for (uint32_t i = 0; i < whole->header_column_count; i++)
        is_in_header |= subject.rest[0] == '.' && whole->header_columns[i].name == column->name;
    size_t element_bytes = is_in_header ? 0 : whole->header_bytes + subject.first_element * whole->stride_bytes;
    const data_column *last = column + subject.block.layout.column_count - 1;
    *wanted->part =
        (job_part){storage_of(run, subject.resource->contents), level_start(&subject) + element_bytes,
                   whole->stride_bytes, whole->format && column == last ? (int)(column - whole->columns) : -1};
    if (whole->format && (!subject.is_field || data_column_is_narrow(column)))
        return;
    wanted->part->offset_bytes += column->offset_bytes;
    wanted->part->size_bytes = MAX(last->offset_bytes, column->offset_bytes) - column->offset_bytes + last->bits / 8;
}

bool job_find_part(job_run *run, const char *subject, job_part *part, treadle_error *error)
{
    run_guard(run, find_part, &(search){subject, part}, error);
    return !failed(error);
}

bool job_part_of(const job_run *run, const treadle_variable *variable, size_t offset_bytes, uint32_t size_bytes,
                 job_part *part)
{
    for (uint32_t i = 0; i < run->work->resources.count; i++) {
        const run_contents *contents = run->resources[i].first_contents;
        if (contents && contents->buffer == variable->buffer && contents->texture == variable->texture) {
            *part = (job_part){i, variable->start_bytes + offset_bytes, size_bytes, -1};
            return true;
        }
    }
    return false;
}

static bool copies(const job_run *run, job_part part, job_part *source)
{
    const run_step *step = &run->step;
    const run_subject *from = &step->ends[0], *to = &step->ends[1];
    if (to->is_counter || storage_of(run, to->resource->contents) != part.storage)
        return false;
    size_t within = part.offset_bytes - level_start(to) - (size_t)step->action->to_offset_bytes;
    *source =
        (job_part){from->is_counter ? UINT32_MAX : storage_of(run, from->resource->contents),
                   level_start(from) + (size_t)step->action->from_offset_bytes + within, part.size_bytes, part.channel};
    return within < step->size_bytes;
}

bool job_step_writes(const job_run *run, job_part part, job_part *source)
{
    if (run->step.info.kind == JOB_STEP_COPY)
        return copies(run, part, source);
    for (uint32_t i = 0; i < run->step.written.count; i++) {
        if (storage_of(run, run->step.written.items[i].contents) == part.storage)
            return true;
    }
    return false;
}
