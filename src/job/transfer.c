/* transfer.c: the steps that move contents about, and the copies that let a benchmark repeat a dispatch. */
#include <inttypes.h>
#include <string.h>

#include "job/run.h"

void run_swap(job_run *run)
{
    run_resource *first = run_whole_resource(run, run->action->from),
                 *second = run_whole_resource(run, run->action->to);
    if (!first || !second || !run_require_role(run, second, first->role, run->action->to))
        return;
    if (first == second)
        job_fault(&run->reader, run->action->to, "'%s' is swapped with itself", run->action->to->text);
    /* A round of the rehearsal may stand for many. */
    if (run->walk.frames[run->walk.depth].weight % 2 == 0)
        return;
    run_contents *kept = first->contents;
    first->contents = second->contents;
    second->contents = kept;
    /* Two buffers that take turns are used alike. */
    kept->has_counter = first->contents->has_counter |= kept->has_counter;
    kept->is_appended = first->contents->is_appended |= kept->is_appended;
}

void run_set_counters(job_run *run)
{
    const node *counters = run->action->counters;
    for (uint32_t i = 0; i < counters->count; i++) {
        const node *name = node_key(counters, i);
        const run_resource *resource = run_whole_resource(run, name);
        if (!resource || !run_require_role(run, resource, ROLE_BUFFER, name) || run->is_rehearsal)
            continue;
        uint64_t value = read_whole(&run->reader, node_value(counters, i), name->text, 0, UINT32_MAX);
        treadle_buffer_set_counter(resource->contents->buffer, (uint32_t)value, run->error);
    }
}

/* ---- Copying ---------------------------------------------------------------------------------------------------- */

typedef struct copy_end {
    run_subject subject;
    run_contents *contents;
    uint64_t size_bytes;
} copy_end;

static bool find_end(job_run *run, const node *place, copy_end *end)
{
    if (!run_subject_shape(run, place, &end->subject))
        return false;
    end->contents = end->subject.resource->contents;
    end->size_bytes = data_block_size_bytes(&end->subject.block);
    if (end->subject.rest[0] && !end->subject.is_counter)
        diagnostic_help(
            job_fault(&run->reader, place, "'copy' takes a resource, a mip level or a counter, not '%s'", place->text),
            "choose a part of a buffer with 'offset', 'from_offset' and 'size', in bytes");
    return !failed(run->error);
}

static bool check_range(job_run *run, const copy_end *end, uint64_t offset_bytes, uint64_t size_bytes)
{
    if (offset_bytes + size_bytes > end->size_bytes)
        job_fault(&run->reader, end->subject.place,
                  "'%s' has %" PRIu64 " bytes, too few for %" PRIu64 " at offset %" PRIu64, end->subject.place->text,
                  end->size_bytes, size_bytes, offset_bytes);
    return !failed(run->error);
}

static const char *describe_texture(job_run *run, const data_block *level)
{
    return arena_format(&run->scratch, "%s %s", data_size_text(&run->scratch, &level->layout, level->size),
                        treadle_format_get_info(level->layout.format)->name);
}

static bool check_textures(job_run *run, const copy_end *from, const copy_end *to)
{
    const plan_action *action = run->action;
    const char *source = describe_texture(run, &from->subject.block),
               *target = describe_texture(run, &to->subject.block);
    if (action->from_offset_bytes || action->to_offset_bytes || action->size_bytes)
        job_fault(&run->reader, action->place, "a texture is copied whole, with no offset or size");
    else if (strcmp(source, target) != 0)
        job_fault(&run->reader, action->place, "'%s' is %s and '%s' is %s, but a copy needs one size and format",
                  action->from->text, source, action->to->text, target);
    return !failed(run->error);
}

/* For what the library has no single call: a mip level, between a buffer and a texture, or into a counter. */
static void copy_through_host(job_run *run, const copy_end *from, const copy_end *to, size_t size_bytes)
{
    run_subject source;
    if (!run_subject_read(run, from->subject.place, &source))
        return;
    const uint8_t *bytes = source.block.bytes + run->action->from_offset_bytes;
    if (to->subject.is_counter) {
        uint32_t value;
        memcpy(&value, bytes, sizeof(value));
        treadle_buffer_set_counter(to->contents->buffer, value, run->error);
    } else if (to->contents->texture) {
        treadle_texture_write(to->contents->texture, (uint32_t)MAX(to->subject.mip, 0), bytes, size_bytes, run->error);
    } else {
        treadle_buffer_write_at(to->contents->buffer, (size_t)run->action->to_offset_bytes, bytes, size_bytes,
                                run->error);
    }
}

static bool has_same_levels(const copy_end *from, const copy_end *to)
{
    const treadle_texture_desc *source = treadle_texture_get_desc(from->contents->texture),
                               *target = treadle_texture_get_desc(to->contents->texture);
    return source && target && from->subject.mip < 0 && to->subject.mip < 0 && source->mip_count == target->mip_count &&
           source->dimension == target->dimension;
}

void run_copy(job_run *run)
{
    const plan_action *action = run->action;
    copy_end from, to;
    if (!find_end(run, action->from, &from) || !find_end(run, action->to, &to) ||
        (from.contents->texture && to.contents->texture && !check_textures(run, &from, &to)))
        return;
    bool fills_target = to.subject.is_counter || to.contents->texture;
    uint64_t size_bytes = action->size_bytes ? action->size_bytes
                          : fills_target     ? to.size_bytes
                                             : from.size_bytes - MIN(action->from_offset_bytes, from.size_bytes - 1);
    if (fills_target && size_bytes != to.size_bytes)
        job_fault(&run->reader, action->to, "'%s' is written whole, which takes %" PRIu64 " bytes", action->to->text,
                  to.size_bytes);
    if (!check_range(run, &from, action->from_offset_bytes, size_bytes) ||
        !check_range(run, &to, action->to_offset_bytes, size_bytes) || run->is_rehearsal)
        return;

    to.contents->is_changed = true;
    if (has_same_levels(&from, &to))
        treadle_texture_copy(to.contents->texture, from.contents->texture, run->error);
    else if (fills_target || from.contents->texture)
        copy_through_host(run, &from, &to, (size_t)size_bytes);
    else if (from.subject.is_counter)
        treadle_buffer_copy_counter(to.contents->buffer, (size_t)action->to_offset_bytes, from.contents->buffer,
                                    run->error);
    else
        treadle_buffer_copy(to.contents->buffer, (size_t)action->to_offset_bytes, from.contents->buffer,
                            (size_t)action->from_offset_bytes, (size_t)size_bytes, run->error);
}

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
    for (uint32_t i = 0; run && i < run->written.count && !failed(error); i++) {
        run_written *entry = &run->written.items[i];
        entry->has_counter = entry->contents->has_counter && entry->contents->buffer;
        if (entry->has_counter)
            entry->counter = treadle_buffer_get_counter(entry->contents->buffer, error);
        if (contents)
            keep_contents(run, entry, error);
    }
}

void job_rewind(job_run *run, treadle_error *error)
{
    for (uint32_t i = 0; run && i < run->written.count && !failed(error); i++) {
        const run_written *entry = &run->written.items[i];
        if (entry->has_counter)
            treadle_buffer_set_counter(entry->contents->buffer, entry->counter, error);
        if (entry->buffer_copy)
            copy_buffer(entry->contents->buffer, entry->buffer_copy, error);
        if (entry->texture_copy)
            treadle_texture_copy(entry->contents->texture, entry->texture_copy, error);
    }
}
