/* output.c: printf, assert and the trace. Batches and barriers interleave a group's threads, so its printed lines
 * wait in a queue and are sorted when it ends. The queue keeps only those that can still be within the limit. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/check/describe.h"
#include "cpu/check/format.h"

static void print(const checker *watcher, const char *line)
{
    const treadle_device_desc *desc = &watcher->device->desc;
    if (desc->print)
        desc->print(desc->print_context, line);
}

static void print_and_release(checker *watcher, text *line)
{
    watcher->now.is_out_of_memory |= line->out_of_memory;
    print(watcher, text_string(line));
    text_release(line);
}

static format_values values_of(const check_site *site, const cpu_hook_call *call, uint32_t lane)
{
    return (format_values){site->mark->scalars, site->arg_count ? call->args + lane : NULL, site->arg_count,
                           call->lane_count};
}

/* ---- printf ----------------------------------------------------------------------------------------------------- */

static int compare_lines(const void *a, const void *b)
{
    const output_line *x = a, *y = b;
    if (x->thread != y->thread)
        return x->thread < y->thread ? -1 : 1;
    return (x->order > y->order) - (x->order < y->order);
}

static void sort_and_trim(output_queue *queue)
{
    qsort(queue->lines, queue->count, sizeof(output_line), compare_lines);
    while (queue->printed + queue->count > PRINT_LIMIT) {
        output_line *dropped = &queue->lines[--queue->count];
        queue->dropped_threads = ORDER_MAX_THREADS - dropped->thread;
        free(dropped->text);
    }
}

static void queue_line(checker *watcher, const cpu_hook_call *call, uint32_t lane)
{
    output_queue *queue = &watcher->output;
    uint32_t thread = call->first_thread + lane;
    queue->wanted++;
    if (queue->printed == PRINT_LIMIT || thread >= ORDER_MAX_THREADS - queue->dropped_threads)
        return;

    const check_site *site = site_at(watcher, call->site);
    text line = {0};
    format_printf(&line, site->mark->text, values_of(site, call, lane));
    if (line.out_of_memory) {
        watcher->now.is_out_of_memory = true;
        text_release(&line);
        return;
    }
    queue->lines[queue->count++] = (output_line){thread, queue->wanted, line.data};
    if (queue->count == COUNT_OF(queue->lines))
        sort_and_trim(queue);
}

void output_end_group(checker *watcher)
{
    output_queue *queue = &watcher->output;
    if (!queue->count)
        return;
    sort_and_trim(queue);
    for (uint32_t i = 0; i < queue->count; i++) {
        print(watcher, queue->lines[i].text);
        free(queue->lines[i].text);
    }
    queue->printed += queue->count;
    queue->count = queue->dropped_threads = 0;
}

/* ---- The trace -------------------------------------------------------------------------------------------------- */

typedef struct traced_line {
    checker *watcher;
    const check_site *site;
    format_values values;
    text out;
} traced_line;

static void format_source_line(void *context)
{
    traced_line *line = context;
    treadle_location place = describe_place(line->watcher, line->site->location);
    const char *source = place.source_line ? place.source_line + strspn(place.source_line, " \t") : "";
    text_format(&line->out, "%s:%u: %s\n", place.file ? place.file : "", place.line, source);
}

static void format_assignment(void *context)
{
    traced_line *line = context;
    const ir_mark *mark = line->site->mark;
    format_values values = line->values;
    const char *name = mark->text;
    if (mark->memory) {
        values.word_count -= 2;
        name = describe_element(line->watcher, mark->memory, values.words[0], values.words[values.word_stride],
                                values.word_count);
        values.words += 2 * values.word_stride;
    }
    text_format(&line->out, "    %s = ", name);
    format_list(&line->out, values);
    text_format(&line->out, "\n");
}

static void trace(checker *watcher, const cpu_hook_call *call, uint32_t lane)
{
    const check_site *site = site_at(watcher, call->site);
    if (watcher->output.traced++ >= TRACE_LIMIT)
        return;
    traced_line line = {watcher, site, values_of(site, call, lane), {0}};
    if (!arena_protect(&watcher->now.memory,
                       site->mark->kind == IR_MARK_ASSIGN ? format_assignment : format_source_line, &line))
        line.out.out_of_memory = true;
    print_and_release(watcher, &line.out);
}

static bool has_traced_thread(const checker *watcher)
{
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t group = watcher->device->desc.trace_thread[axis] / watcher->now.kernel->code->group_size[axis];
        if (group >= watcher->now.group_count[axis])
            return false;
    }
    return true;
}

/* ---- All three -------------------------------------------------------------------------------------------------- */

void output_mark(checker *watcher, const cpu_hook_call *call)
{
    ir_mark_kind kind = site_at(watcher, call->site)->mark->kind;
    FOR_EACH_LANE(lane, call)
    {
        if (kind == IR_MARK_PRINT)
            queue_line(watcher, call, lane);
        else if (kind == IR_MARK_ASSERT)
            count_finding(watcher, call->site, &(tally){.kind = KIND_ASSERT, .event = lane_event(watcher, call, lane)});
        else
            trace(watcher, call, lane);
    }
}

void output_end_dispatch(checker *watcher)
{
    output_queue *queue = &watcher->output;
    const treadle_device_desc *desc = &watcher->device->desc;
    const char *kernel = watcher->now.kernel->source->info.name;
    output_end_group(watcher);

    text notice = {0};
    if (queue->wanted > queue->printed)
        text_format(&notice, "... and %" PRIu64 " more lines from printf in %s\n", queue->wanted - queue->printed,
                    kernel);
    if (queue->traced > TRACE_LIMIT)
        text_format(&notice, "... and %" PRIu64 " more lines of the trace of %s\n", queue->traced - TRACE_LIMIT,
                    kernel);
    if (desc->trace && !has_traced_thread(watcher))
        text_format(&notice, "this dispatch of %s has no thread (%u,%u,%u) to trace\n", kernel, desc->trace_thread[0],
                    desc->trace_thread[1], desc->trace_thread[2]);
    if (notice.length)
        print_and_release(watcher, &notice);
    queue->wanted = queue->printed = queue->traced = 0;
}
