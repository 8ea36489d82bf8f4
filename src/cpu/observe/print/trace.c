/* trace.c: the observer that prints each line that one thread runs, and the values that it assigns. */
#include <inttypes.h>
#include <string.h>

#include "cpu/observe/print/marks.h"

enum { TRACE_LIMIT = 10000 };

typedef struct tracing {
    mark_sites table;
    const uint32_t *thread;
    const treadle_trace_limits *limits; /* may be NULL */
    bool is_hlsl;
} tracing;

typedef struct tracer {
    observation *seen;
    const mark_sites *table;
    uint64_t line_count;
    const mark_site *site; /* of the line being written */
    format_values values;
    text line;
} tracer;

static bool is_wanted(const treadle_device_desc *options, const program_kernel *source)
{
    (void)source;
    return options->trace;
}

static bool is_within(const treadle_trace_limits *limits, const ir_location *where)
{
    if (where->line < limits->first_line || (where->line > limits->last_line && limits->last_line))
        return false;
    if (!limits->file)
        return true;
    size_t length = where->path ? strlen(where->path) : 0, wanted = strlen(limits->file);
    return where->path && length >= wanted && strcmp(where->path + length - wanted, limits->file) == 0 &&
           (length == wanted || strchr("/\\", where->path[length - wanted - 1]));
}

static void instrument_node(ir_node *node, void *context)
{
    tracing *in = context;
    /* An HLSL shader's own code is all in the functions that its entry point calls. */
    if (node->op != IR_MARK || (node->mark->kind != IR_MARK_LINE && node->mark->kind != IR_MARK_ASSIGN) ||
        (in->is_hlsl && !node->location->caller) || (in->limits && !is_within(in->limits, node->location)))
        return;
    ir_builder b = {in->table.code, node->list, node, node->location};
    ir_node *is_traced = ir_bool(&b, true);
    for (uint32_t axis = 0; axis < 3; axis++) {
        ir_node *id = ir_read_input(&b, (ir_input)(IR_INPUT_THREAD_X + axis));
        is_traced = ir_binary(&b, IR_AND, is_traced, ir_binary(&b, IR_EQ, id, ir_int(&b, in->thread[axis])));
    }
    mark_hook(&in->table, node, is_traced);
}

static void *instrument(ir_kernel *code, const program_kernel *source, const treadle_device_desc *options)
{
    tracing in = {{code, OBSERVER_TRACER, {0}}, options->trace_thread, options->trace_limits, source_is_hlsl(source)};
    ir_walk(code->body, instrument_node, &in);
    return arena_copy(code->memory, &in.table, sizeof in.table);
}

static void begin_dispatch(void *state, void *sites, observation *seen, treadle_error *error)
{
    (void)error;
    *(tracer *)state = (tracer){.seen = seen, .table = sites};
}

static void format_source_line(void *context)
{
    tracer *self = context;
    treadle_location place = describe_place(self->seen, self->site->location);
    const char *source = place.source_line ? place.source_line + strspn(place.source_line, " \t") : "";
    text_format(&self->line, "%s:%u: %s\n", place.file ? place.file : "", place.line, source);
}

static void format_assignment(void *context)
{
    tracer *self = context;
    const ir_mark *mark = self->site->mark;
    format_values values = self->values;
    const char *name = mark->text;
    if (mark->memory) {
        values.word_count -= 2;
        name = describe_element(self->seen, mark->memory, values.words[0], values.words[values.word_stride],
                                values.word_count);
        values.words += 2 * values.word_stride;
    }
    text_format(&self->line, "    %s = ", name);
    format_list(&self->line, values);
    text_format(&self->line, "\n");
}

static void write_header(tracer *self)
{
    const treadle_device *device = self->seen->device;
    const uint32_t *thread = device->desc.trace_thread;
    text_format(&self->line, "== step %" PRIu64 ", thread (%u,%u,%u): %s\n", device->statistics.dispatch_count,
                thread[0], thread[1], thread[2], device->label);
}

static void hook(void *state, const cpu_hook_call *call)
{
    tracer *self = state;
    self->site = &self->table->sites.items[call->site];
    FOR_EACH_LANE (lane, call) {
        if (self->line_count++ >= TRACE_LIMIT)
            return;
        if (self->line_count == 1)
            write_header(self);
        self->values = mark_values(self->site, call, lane);
        observe_protect(self->seen, self->site->mark->kind == IR_MARK_ASSIGN ? format_assignment : format_source_line,
                        self);
        mark_print(self->seen, &self->line);
    }
}

static void end_dispatch(void *state, bool completed, treadle_error *error)
{
    (void)completed, (void)error;
    tracer *self = state;
    const uint32_t *thread = self->seen->device->desc.trace_thread;
    const treadle_kernel_info *info = &self->seen->stage->kernel->info;
    if (self->line_count > TRACE_LIMIT)
        text_format(&self->line, "... and %" PRIu64 " more lines of the trace of %s\n", self->line_count - TRACE_LIMIT,
                    info->name);
    for (uint32_t axis = 0; axis < 3 && !self->line.length; axis++) {
        if (thread[axis] / info->group_size[axis] >= self->seen->group_count[axis]) {
            write_header(self);
            text_format(&self->line, "this dispatch of %s has no thread (%u,%u,%u) to trace\n", info->name, thread[0],
                        thread[1], thread[2]);
        }
    }
    mark_print(self->seen, &self->line);
}

const observer tracer_observer = {is_wanted, instrument,   begin_dispatch, NULL,
                                  hook,      end_dispatch, NULL,           sizeof(tracer)};
