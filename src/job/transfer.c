/* transfer.c: the steps that move contents about, and the copies that let a benchmark repeat a dispatch. */
#include <inttypes.h>
#include <string.h>

#include "job/run.h"

static void check_swap(job_run *run)
{
    run_resource *first = run->step.ends[0].resource = run_whole_resource(run, run->step.action->from);
    run_resource *second = run->step.ends[1].resource = run_whole_resource(run, run->step.action->to);
    if (first && second && run_require_role(run, second, first->role, run->step.action->to) && first == second)
        job_fault(&run->reader, run->step.action->to, "'%s' is swapped with itself", run->step.action->to->text);
}

static void swap(job_run *run)
{
    run_resource *first = run->step.ends[0].resource, *second = run->step.ends[1].resource;
    run_contents *kept = first->contents;
    first->contents = second->contents;
    second->contents = kept;
    /* Two buffers that take turns are used alike. */
    kept->has_counter = first->contents->has_counter |= kept->has_counter;
    kept->is_appended = first->contents->is_appended |= kept->is_appended;
}

/* A round of planning may stand for many. */
static void foresee_swap(job_run *run)
{
    if (run->walk.frames[run->walk.depth].weight % 2)
        swap(run);
}

const step_functions swap_step = {check_swap, foresee_swap, swap};

static void check_counters(job_run *run)
{
    const node *counters = run->step.action->counters;
    for (uint32_t i = 0; i < counters->count; i++) {
        const run_resource *resource = run_whole_resource(run, node_key(counters, i));
        if (resource)
            run_require_role(run, resource, ROLE_BUFFER, node_key(counters, i));
    }
}

static void set_counters(job_run *run)
{
    const node *counters = run->step.action->counters;
    for (uint32_t i = 0; i < counters->count; i++) {
        uint64_t value = read_whole(&run->reader, node_value(counters, i), "counter", 0, UINT32_MAX);
        treadle_buffer_set_counter(run_whole_resource(run, node_key(counters, i))->contents->buffer, (uint32_t)value,
                                   run->error);
    }
}

const step_functions counter_step = {.check = check_counters, .execute = set_counters};

/* ---- Copying ---------------------------------------------------------------------------------------------------- */

static bool find_end(job_run *run, const node *place, run_subject *end)
{
    if (!run_subject_shape(run, place, end))
        return false;
    if (end->rest[0] && !end->is_counter)
        diagnostic_help(
            job_fault(&run->reader, place, "'copy' takes a resource, a mip level or a counter, not '%s'", place->text),
            "choose a part of a buffer with 'offset', 'from_offset' and 'size', in bytes");
    return !failed(run->error);
}

static bool check_range(job_run *run, const run_subject *end, uint64_t offset_bytes, uint64_t size_bytes)
{
    if (offset_bytes + size_bytes > data_block_size_bytes(&end->block))
        job_fault(&run->reader, end->place, "'%s' has %zu bytes, too few for %" PRIu64 " at offset %" PRIu64,
                  end->place->text, data_block_size_bytes(&end->block), size_bytes, offset_bytes);
    return !failed(run->error);
}

static const char *describe_texture(job_run *run, const data_block *level)
{
    return arena_format(&run->scratch, "%s %s", data_size_text(&run->scratch, &level->layout, level->size),
                        treadle_format_get_info(level->layout.format)->name);
}

static bool check_textures(job_run *run, const run_subject *from, const run_subject *to)
{
    const plan_action *action = run->step.action;
    const char *source = describe_texture(run, &from->block), *target = describe_texture(run, &to->block);
    if (action->from_offset_bytes || action->to_offset_bytes || action->size_bytes)
        job_fault(&run->reader, action->place, "a texture is copied whole, with no offset or size");
    else if (strcmp(source, target) != 0)
        job_fault(&run->reader, action->place, "'%s' is %s and '%s' is %s, but a copy needs one size and format",
                  action->from->text, source, action->to->text, target);
    return !failed(run->error);
}

/* For what the library has no single call: a mip level, between a buffer and a texture, or into a counter. */
static void copy_through_host(job_run *run, const run_subject *from, const run_subject *to, size_t size_bytes)
{
    run_subject source;
    if (!run_subject_read(run, from->place, &source))
        return;
    const uint8_t *bytes = source.block.bytes + run->step.action->from_offset_bytes;
    if (to->is_counter) {
        uint32_t value;
        memcpy(&value, bytes, sizeof(value));
        treadle_buffer_set_counter(to->resource->contents->buffer, value, run->error);
    } else if (to->resource->contents->texture) {
        treadle_texture_write(to->resource->contents->texture, (uint32_t)MAX(to->mip, 0), bytes, size_bytes,
                              run->error);
    } else {
        treadle_buffer_write_at(to->resource->contents->buffer, (size_t)run->step.action->to_offset_bytes, bytes,
                                size_bytes, run->error);
    }
}

static bool has_same_levels(const run_subject *from, const run_subject *to)
{
    const treadle_texture_desc *source = treadle_texture_get_desc(from->resource->contents->texture),
                               *target = treadle_texture_get_desc(to->resource->contents->texture);
    return source && target && from->mip < 0 && to->mip < 0 && source->mip_count == target->mip_count &&
           source->dimension == target->dimension;
}

static void check_copy(job_run *run)
{
    const plan_action *action = run->step.action;
    run_subject *from = &run->step.ends[0], *to = &run->step.ends[1];
    if (!find_end(run, action->from, from) || !find_end(run, action->to, to) ||
        (from->resource->contents->texture && to->resource->contents->texture && !check_textures(run, from, to)))
        return;
    uint64_t from_bytes = data_block_size_bytes(&from->block), to_bytes = data_block_size_bytes(&to->block);
    bool fills_target = to->is_counter || to->resource->contents->texture;
    uint64_t size_bytes = run->step.size_bytes = action->size_bytes ? action->size_bytes
                                                 : fills_target
                                                     ? to_bytes
                                                     : from_bytes - MIN(action->from_offset_bytes, from_bytes - 1);
    if (fills_target && size_bytes != to_bytes)
        job_fault(&run->reader, action->to, "'%s' is written whole, which takes %" PRIu64 " bytes", action->to->text,
                  to_bytes);
    if (check_range(run, from, action->from_offset_bytes, size_bytes))
        check_range(run, to, action->to_offset_bytes, size_bytes);
}

static void copy(job_run *run)
{
    const plan_action *action = run->step.action;
    const run_subject *from = &run->step.ends[0], *to = &run->step.ends[1];
    to->resource->contents->is_changed = true;
    if (has_same_levels(from, to))
        treadle_texture_copy(to->resource->contents->texture, from->resource->contents->texture, run->error);
    else if (to->is_counter || to->resource->contents->texture || from->resource->contents->texture)
        copy_through_host(run, from, to, (size_t)run->step.size_bytes);
    else if (from->is_counter)
        treadle_buffer_copy_counter(to->resource->contents->buffer, (size_t)action->to_offset_bytes,
                                    from->resource->contents->buffer, run->error);
    else
        treadle_buffer_copy(to->resource->contents->buffer, (size_t)action->to_offset_bytes,
                            from->resource->contents->buffer, (size_t)action->from_offset_bytes,
                            (size_t)run->step.size_bytes, run->error);
}

const step_functions copy_step = {.check = check_copy, .execute = copy};

/* ---- Repeating a dispatch --------------------------------------------------------------------------------------- */

static void copy_buffer(treadle_buffer *to, treadle_buffer *from, treadle_error *error)
{
    const treadle_buffer_desc *desc = treadle_buffer_get_desc(from);
    treadle_buffer_copy(to, 0, from, 0, desc->count * desc->stride, error);
}

static void keep_contents(job_run *run, run_written *entry, treadle_error *error)
{
    if (entry->contents->buffer) {
        treadle_buffer_desc desc = *treadle_buffer_get_desc(entry->contents->buffer);
        desc.memory = NULL;
        entry->buffer_copy = entry->buffer_copy ? entry->buffer_copy : treadle_buffer_create(run->device, &desc, error);
        copy_buffer(entry->buffer_copy, entry->contents->buffer, error);
    } else {
        treadle_texture_desc desc = *treadle_texture_get_desc(entry->contents->texture);
        desc.memory = NULL;
        entry->texture_copy =
            entry->texture_copy ? entry->texture_copy : treadle_texture_create(run->device, &desc, error);
        treadle_texture_copy(entry->texture_copy, entry->contents->texture, error);
    }
}

void job_mark(job_run *run, bool contents, treadle_error *error)
{
    for (uint32_t i = 0; run && i < run->step.written.count && !failed(error); i++) {
        run_written *entry = &run->step.written.items[i];
        entry->has_counter = entry->contents->has_counter && entry->contents->buffer;
        if (entry->has_counter)
            entry->counter = treadle_buffer_get_counter(entry->contents->buffer, error);
        if (contents)
            keep_contents(run, entry, error);
    }
}

void job_rewind(job_run *run, treadle_error *error)
{
    for (uint32_t i = 0; run && i < run->step.written.count && !failed(error); i++) {
        const run_written *entry = &run->step.written.items[i];
        if (entry->has_counter)
            treadle_buffer_set_counter(entry->contents->buffer, entry->counter, error);
        if (entry->buffer_copy)
            copy_buffer(entry->contents->buffer, entry->buffer_copy, error);
        if (entry->texture_copy)
            treadle_texture_copy(entry->contents->texture, entry->texture_copy, error);
    }
}
