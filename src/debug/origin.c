/* origin.c: finds a write's statement by walking back through its thread's events. The code marks lines and not
 * statements, so one starts after an earlier line of its function, or after another assignment. */
#include "debug/value.h"

#include <string.h>

enum { CALL_DEPTH_LIMIT = 32, INPUT_LIMIT = 64 };

/* The call that the walk is in at one depth below the statement, and the line that it returned from. */
typedef struct call_end {
    const treadle_frame *frame;
    uint32_t line;
} call_end;

typedef enum placing { PLACED_BEFORE, PLACED_INSIDE, PLACED_IN_CALL } placing;

static placing place_event(const treadle_event *write, const treadle_event *event, call_end *ends)
{
    const treadle_frame *own = write->site->frame, *frame = event->site->frame;
    uint32_t line = event->site->location.line;
    bool is_on_last_lines = true;
    for (; frame->depth > own->depth; line = frame->call.line, frame = frame->caller) {
        call_end *end = &ends[MIN(frame->depth - own->depth, CALL_DEPTH_LIMIT) - 1];
        if (end->frame != frame)
            *end = (call_end){frame, line};
        is_on_last_lines &= end->line == line;
    }
    if (frame != own || line < write->site->location.line)
        return PLACED_BEFORE;
    const treadle_variable *variable = event->variable;
    if (event->kind == TREADLE_EVENT_WRITE && event->site->frame == own && event->site != write->site &&
        variable->name &&
        (variable->frame ? variable->frame == own || variable->frame == write->variable->frame
                         : line > write->site->location.line))
        return PLACED_BEFORE;
    return is_on_last_lines ? PLACED_INSIDE : PLACED_IN_CALL;
}

/* A vector or a struct in memory is read word by word, so neighbours within one element are joined. */
static void add_input(const debug_view *view, debug_statement *statement, const treadle_event *read)
{
    size_t first = read->offset_bytes, end = first + read->size_bytes;
    debug_input input = {debug_locate(view, read->variable, first, end - first), view->moment, NULL};
    for (uint32_t i = 0; i < statement->inputs.count; i++) {
        debug_input *other = &statement->inputs.items[i];
        if (other->value.variable != read->variable && strcmp(other->value.path, input.value.path) == 0)
            return;
        if (other->value.variable != read->variable)
            continue;
        size_t start = other->value.offset_bytes, stop = start + other->value.type.size_bytes;
        if (start <= first && end <= stop)
            return;
        debug_value joined = debug_locate(view, read->variable, MIN(first, start), MAX(end, stop) - MIN(first, start));
        bool is_block = read->variable->is_block && joined.path == read->variable->name;
        if (joined.type.shape != TREADLE_SHAPE_ARRAY && !is_block) {
            other->value = joined;
            return;
        }
    }
    if (statement->inputs.count < INPUT_LIMIT)
        ARRAY_PUSH(view->memory, statement->inputs, input);
}

/* The words of one store are neighbours among their thread's events. */
static void describe_target(debug_view *view, debug_statement *statement)
{
    const treadle_event *write = statement->write, *events = view->recording->events;
    size_t first = write->offset_bytes, end = first + write->size_bytes;
    view->moment = (size_t)(write - events) + 1;
    for (int way = -1; way <= 1; way += 2) {
        for (size_t i = (size_t)(write - events) + (size_t)way; i < view->recording->event_count; i += (size_t)way) {
            if (events[i].site != write->site || events[i].variable != write->variable || events[i].kind != write->kind)
                break;
            if (events[i].thread != write->thread)
                continue;
            first = MIN(first, events[i].offset_bytes);
            end = MAX(end, events[i].offset_bytes + events[i].size_bytes);
            view->moment = MAX(view->moment, i + 1);
        }
    }
    statement->target = debug_locate(view, write->variable, first, end - first);
    statement->result = debug_format(view, &statement->target);
}

debug_statement debug_explain(arena *memory, const treadle_recording *recording, const treadle_event *write)
{
    debug_statement statement = {.write = write};
    debug_view view = {memory, recording, write->thread, 0, write->site->frame};
    describe_target(&view, &statement);
    call_end ends[CALL_DEPTH_LIMIT] = {0};
    for (view.moment = (size_t)(write - recording->events); view.moment--;) {
        const treadle_event *event = &recording->events[view.moment];
        placing place = event->thread == write->thread ? place_event(write, event, ends) : PLACED_IN_CALL;
        if (place == PLACED_BEFORE)
            break;
        if (place == PLACED_INSIDE && event->kind == TREADLE_EVENT_READ && event->variable->name)
            add_input(&view, &statement, event);
    }
    debug_input *inputs = statement.inputs.items;
    for (uint32_t i = 0, count = statement.inputs.count; i < count / 2; i++) {
        debug_input last = inputs[count - 1 - i];
        inputs[count - 1 - i] = inputs[i];
        inputs[i] = last;
    }
    for (uint32_t i = 0; i < statement.inputs.count; i++) {
        view.moment = inputs[i].moment;
        inputs[i].shown = debug_format(&view, &inputs[i].value);
    }
    return statement;
}
