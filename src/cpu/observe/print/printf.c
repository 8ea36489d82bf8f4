/* printf.c: the observer of a shader's printf and assert. Batches and barriers interleave a group's threads, so its
 * lines wait in a queue and are sorted when it ends. The queue keeps only those that can still be within the limit. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/observe/print/marks.h"
#include "spirv/module.h"

enum { PRINT_LIMIT = 1000 };

typedef struct queued_line {
    uint32_t thread;
    uint64_t order;
    text words;
} queued_line;

typedef struct failures {
    uint64_t count;
    observed_thread first;
} failures;

typedef struct printer {
    observation *seen;
    const mark_sites *table;
    failures *assertions; /* by site */
    uint64_t wanted, printed;
    uint32_t count, thread_limit; /* later threads are past the limit */
    queued_line lines[2 * PRINT_LIMIT];
} printer;

void mark_hook(mark_sites *table, ir_node *mark, ir_node *condition)
{
    ir_builder b = {table->code, mark->list, mark, mark->location};
    ir_node **words = ARENA_ARRAY(table->code->memory, ir_node *, 2 * mark->arg_count + 1);
    uint32_t count = 0;
    for (uint32_t i = 0; i < mark->arg_count; i++) {
        ir_node *value = mark->args[i];
        words[count++] = value->type == IR_F64 ? ir_unary(&b, IR_DOUBLE_LOW, value) : value;
        if (value->type == IR_F64)
            words[count++] = ir_unary(&b, IR_DOUBLE_HIGH, value);
    }
    observe_hook(&b, table->owner, table->sites.count, condition, words, count);
    ARRAY_PUSH(table->code->memory, table->sites, (mark_site){mark->mark, mark->location, count});
}

format_values mark_values(const mark_site *site, const cpu_hook_call *call, uint32_t lane)
{
    return (format_values){site->mark->scalars, call->args + lane, site->word_count, call->lane_count};
}

void mark_print(observation *seen, text *line)
{
    const treadle_device_desc *desc = &seen->device->desc;
    seen->is_out_of_memory |= line->out_of_memory;
    if (desc->print && line->length && !seen->is_trial)
        desc->print(desc->print_context, text_string(line));
    text_release(line);
}

static bool is_wanted(const treadle_device_desc *options, const program_kernel *source)
{
    (void)options;
    const uint32_t *words = source->words;
    for (size_t i = SPIRV_HEADER_WORDS; i < source->word_count && (words[i] & SpvOpCodeMask) != SpvOpMemoryModel;
         i += words[i] >> SpvWordCountShift) {
        const char *name = (words[i] & SpvOpCodeMask) == SpvOpExtInstImport ? (const char *)&words[i + 2] : "";
        if (strcmp(name, "NonSemantic.DebugPrintf") == 0 || strcmp(name, PROGRAM_ASSERT_SET) == 0)
            return true;
    }
    return false;
}

static void instrument_node(ir_node *node, void *context)
{
    mark_sites *table = context;
    ir_builder b = {table->code, node->list, node, node->location};
    if (node->op == IR_MARK && (node->mark->kind == IR_MARK_PRINT || node->mark->kind == IR_MARK_ASSERT))
        mark_hook(table, node, node->mark->kind == IR_MARK_ASSERT ? ir_not(&b, node->args[0]) : NULL);
}

static void *instrument(ir_kernel *code, const program_kernel *source, const treadle_device_desc *options)
{
    (void)source, (void)options;
    mark_sites table = {code, OBSERVER_PRINTER, {0}};
    ir_walk(code->body, instrument_node, &table);
    return arena_copy(code->memory, &table, sizeof table);
}

static void begin_dispatch(void *state, void *sites, observation *seen, treadle_error *error)
{
    printer *self = state;
    self->seen = seen;
    self->table = sites;
    self->wanted = self->printed = 0;
    if (!(self->assertions = ARENA_ARRAY(&seen->memory, failures, self->table->sites.count + 1)))
        report_out_of_memory(error);
}

static int compare_lines(const void *a, const void *b)
{
    const queued_line *x = a, *y = b;
    if (x->thread != y->thread)
        return x->thread < y->thread ? -1 : 1;
    return (x->order > y->order) - (x->order < y->order);
}

static void sort_and_trim(printer *self)
{
    qsort(self->lines, self->count, sizeof(queued_line), compare_lines);
    while (self->printed + self->count > PRINT_LIMIT) {
        self->thread_limit = self->lines[--self->count].thread;
        text_release(&self->lines[self->count].words);
    }
}

static void flush(void *state)
{
    printer *self = state;
    sort_and_trim(self);
    for (uint32_t i = 0; i < self->count; i++)
        mark_print(self->seen, &self->lines[i].words);
    self->printed += self->count;
    self->count = 0;
    self->thread_limit = self->printed < PRINT_LIMIT ? UINT32_MAX : 0;
}

static void hook(void *state, const cpu_hook_call *call)
{
    printer *self = state;
    const mark_site *site = &self->table->sites.items[call->site];
    FOR_EACH_LANE (lane, call) {
        uint32_t thread = call->first_thread + lane;
        self->wanted += site->mark->kind == IR_MARK_PRINT;
        if (site->mark->kind == IR_MARK_ASSERT) {
            if (!self->assertions[call->site].count++)
                self->assertions[call->site].first = (observed_thread){self->seen->group_number, thread};
        } else if (thread < self->thread_limit) {
            self->lines[self->count] = (queued_line){thread, self->wanted, {0}};
            format_printf(&self->lines[self->count].words, site->mark->text, mark_values(site, call, lane));
            if (++self->count == COUNT_OF(self->lines))
                sort_and_trim(self);
        }
    }
}

static void report_assertions(void *state)
{
    printer *self = state;
    for (uint32_t i = 0; self->assertions && i < self->table->sites.count; i++) {
        const mark_site *site = &self->table->sites.items[i];
        const failures *found = &self->assertions[i];
        if (!found->count)
            continue;
        treadle_location place = describe_place(self->seen, site->location);
        diagnostic *finding =
            observe_report(self->seen, TREADLE_SEVERITY_ERROR, KIND_ASSERT, &place, NULL, NULL, found->count,
                           "assert(%s) fails in %s", site->mark->text, describe_thread(self->seen, found->first));
        describe_calls(self->seen, finding, site->location);
        describe_add_thread(self->seen, finding, found->first);
        uint32_t id[3];
        dispatch_id(self->seen, found->first, id);
        diagnostic_help(finding, "--trace %u,%u,%u shows how the thread got here", id[0], id[1], id[2]);
    }
}

static void end_dispatch(void *state, bool completed, treadle_error *error)
{
    (void)completed, (void)error;
    printer *self = state;
    flush(self);
    text notice = {0};
    if (self->wanted > self->printed)
        text_format(&notice, "... and %" PRIu64 " more lines from printf in %s\n", self->wanted - self->printed,
                    self->seen->stage->kernel->info.name);
    mark_print(self->seen, &notice);
    observe_protect(self->seen, report_assertions, self);
}

const observer printer_observer = {is_wanted, instrument,   begin_dispatch, flush,
                                   hook,      end_dispatch, NULL,           sizeof(printer)};
