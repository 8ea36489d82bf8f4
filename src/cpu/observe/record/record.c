/* record.c: the recorder's hooks, and the events that they leave. */
#include "cpu/observe/record/record.h"

#include <stdlib.h>
#include <string.h>

#include "base/float_mode.h"

enum { EVENT_LIMIT = 4000000 };

/* The arguments of an access's hook. Those of a 64-bit atomic end in the high words of the last three. */
enum { AT_CHOICE = IR_ENABLE + 1, AT_VALUE, AT_COMPARAND, AT_OLD, AT_HIGH_WORDS, ACCESS_ARGUMENTS = AT_HIGH_WORDS + 3 };

/* ---- Instrumenting ---- */

static void add_point(record_points *points, ir_builder *b, record_point point, ir_node *const *args)
{
    ARRAY_PUSH(points->code->memory, points->list, point);
    if (!point.mark || point.mark->kind != IR_MARK_ALIAS)
        observe_hook(b, OBSERVER_RECORDER, points->list.count - 1, NULL, args, point.arg_count);
}

/* A store's hook comes first, to see what was there; an atomic tells that itself. */
static void instrument_access(record_points *points, ir_node *node)
{
    bool is_atomic = node->op == IR_ATOMIC;
    ir_builder b = {points->code, node->list, is_atomic ? node->next : node, node->location};
    ir_node *args[ACCESS_ARGUMENTS] = {node->args[IR_INDEX], node->args[IR_OFFSET], node->args[IR_ENABLE],
                                       ir_choice(node) ? ir_choice(node) : ir_int(&b, 0)};
    uint32_t count = AT_VALUE;
    if (is_atomic) {
        ir_node *operands[3] = {node->args[IR_VALUE], node->args[IR_COMPARAND], node};
        for (uint32_t i = 0; i < 3; i++)
            args[count++] = operands[i]->type == IR_F64 ? ir_unary(&b, IR_DOUBLE_LOW, operands[i]) : operands[i];
        for (uint32_t i = 0; i < 3 && node->type == IR_F64; i++)
            args[count++] = operands[i]->type == IR_F64 ? ir_unary(&b, IR_DOUBLE_HIGH, operands[i]) : operands[i];
    } else if (node->op == IR_STORE) {
        args[count++] = node->args[IR_VALUE];
    }
    add_point(points, &b, (record_point){node->location, NULL, node->memory, node->op, count, (ir_atomic)node->bits},
              args);
}

static void instrument_node(ir_node *node, void *context)
{
    record_points *points = context;
    ir_builder b = {points->code, node->list, node, node->location};
    if (node->op == IR_MARK && (node->mark->named || (node->mark->kind == IR_MARK_LINE && node->location->path)))
        add_point(points, &b,
                  (record_point){.location = node->location, .mark = node->mark, .arg_count = node->arg_count},
                  node->args);
    else if (ir_is_access(node) && (node->memory->space == IR_SPACE_DEVICE || node->memory->space == IR_SPACE_SHARED))
        instrument_access(points, node);
}

static void *instrument(ir_kernel *code, const program_kernel *source, const treadle_device_desc *options)
{
    (void)source, (void)options;
    record_points points = {.code = code};
    ir_walk(code->body, instrument_node, &points);
    return arena_copy(code->memory, &points, sizeof points);
}

/* ---- Recording ---- */

static void list_writes(void *context)
{
    recorder *self = context;
    for (uint32_t i = 0; i < self->variables.count; i++)
        self->variables.items[i]->writes.count = 0;
    for (uint32_t i = 0; i < self->shown.event_count; i++) {
        record_variable *variable = (record_variable *)self->events[i].variable;
        if (self->events[i].kind >= TREADLE_EVENT_WRITE)
            ARRAY_PUSH(&self->seen->memory, variable->writes, i);
    }
}

static void finish_group(recorder *self)
{
    observation *seen = self->seen;
    if (!self->is_recording)
        return;
    self->is_recording = false;
    self->shown.events = self->events;
    observe_protect(seen, list_writes, self);
    uint64_t mode = float_mode_enter(false);
    treadle_record_next next =
        seen->is_out_of_memory ? TREADLE_RECORD_ABANDON : seen->record->visit(seen->record->context, &self->shown);
    float_mode_restore(mode);
    self->is_done = next != TREADLE_RECORD_MORE;
    if ((seen->is_abandoned = next == TREADLE_RECORD_ABANDON))
        atomic_store(&seen->device->cancel_requested, true);
}

static void add_event(recorder *self, treadle_event event)
{
    if (self->shown.event_count == self->capacity) {
        size_t capacity = MAX(2 * self->capacity, 4096);
        treadle_event *grown = realloc(self->events, capacity * sizeof event);
        self->seen->is_out_of_memory |= !grown;
        if (!grown)
            return;
        self->events = grown;
        self->capacity = capacity;
    }
    self->events[self->shown.event_count++] = event;
}

static void record_mark(recorder *self, const record_point *point, const cpu_hook_call *call, uint32_t lane,
                        treadle_event event)
{
    const record_variable *variable = self->by_point[call->site];
    if (!variable) {
        if (point->location->caller || !source_is_hlsl(self->seen->stage->kernel))
            add_event(self, event);
        return;
    }
    event.variable = &variable->shown;
    event.offset_bytes = hook_argument(call, 0, lane);
    if (event.offset_bytes >= variable->size_bytes)
        return;
    if (point->mark->kind != IR_MARK_WRITE) {
        event.kind = point->mark->kind == IR_MARK_READ ? TREADLE_EVENT_READ : TREADLE_EVENT_FORGET;
        event.size_bytes = point->mark->size_bytes;
        add_event(self, event);
    }
    event.kind = TREADLE_EVENT_WRITE;
    event.size_bytes = 4;
    for (uint32_t i = 1; i < point->arg_count; i++, event.offset_bytes += 4) {
        event.bits = hook_argument(call, i, lane);
        add_event(self, event);
    }
}

static uint64_t apply_atomic(ir_atomic kind, uint64_t value, uint64_t comparand, uint64_t old)
{
    switch (kind) {
    case IR_ATOMIC_ADD: return old + value;
    case IR_ATOMIC_AND: return old & value;
    case IR_ATOMIC_OR: return old | value;
    case IR_ATOMIC_XOR: return old ^ value;
    case IR_ATOMIC_UMIN: return MIN(old, value);
    case IR_ATOMIC_UMAX: return MAX(old, value);
    case IR_ATOMIC_SMIN: return (int64_t)old < (int64_t)value ? old : value;
    case IR_ATOMIC_SMAX: return (int64_t)old > (int64_t)value ? old : value;
    case IR_ATOMIC_EXCHANGE: return value;
    default: return old == comparand ? value : old;
    }
}

/* Extending a word's sign keeps both its signed and its unsigned order. */
static void record_atomic(recorder *self, const record_point *point, const cpu_hook_call *call, uint32_t lane,
                          treadle_event event)
{
    bool is_long = point->arg_count == ACCESS_ARGUMENTS;
    uint64_t operands[3];
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t low = hook_argument(call, AT_VALUE + i, lane);
        operands[i] =
            is_long ? (uint64_t)hook_argument(call, AT_HIGH_WORDS + i, lane) << 32 | low : (uint64_t)(int32_t)low;
    }
    uint64_t result = apply_atomic(point->atomic, operands[0], operands[1], operands[2]);
    for (uint32_t shift = 0; shift <= 32u * is_long; shift += 32, event.offset_bytes += 4) {
        event.bits = (uint32_t)(result >> shift);
        event.old_bits = (uint32_t)(operands[2] >> shift);
        add_event(self, event);
    }
}

static void record_access(recorder *self, const record_point *point, const cpu_hook_call *call, uint32_t lane,
                          treadle_event event)
{
    const ir_memory *memory = point->memory;
    if (memory->is_chosen)
        memory = observe_chosen_memory(self->seen, memory, hook_argument(call, AT_CHOICE, lane));
    const record_variable *variable = memory ? self->by_memory[memory->id] : NULL;
    uint32_t index = hook_argument(call, IR_INDEX, lane), offset = hook_argument(call, IR_OFFSET, lane);
    if (!variable || !hook_argument(call, IR_ENABLE, lane) || offset >= memory->element_bytes ||
        index >= (ir_is_fixed(memory) ? memory->count : self->seen->memories[memory->id].count))
        return;
    event.size_bytes = MIN(memory->unit_bytes, 4);
    event.offset_bytes =
        memory->start_bytes + (size_t)index * memory->stride_bytes + offset - offset % event.size_bytes;
    if (variable->header && event.offset_bytes < variable->header->size_bytes)
        variable = variable->header;
    else if (variable->header)
        event.offset_bytes -= variable->header->size_bytes;
    if (event.offset_bytes + event.size_bytes > variable->size_bytes)
        return;
    event.variable = &variable->shown;
    event.kind = TREADLE_EVENT_READ;
    if (point->op != IR_STORE && !self->seen->record->only_writes)
        add_event(self, event);
    if (point->op == IR_LOAD)
        return;
    event.kind = TREADLE_EVENT_WRITE;
    if (point->op == IR_ATOMIC) {
        record_atomic(self, point, call, lane, event);
        return;
    }
    event.bits = hook_argument(call, AT_VALUE, lane);
    if (variable->data)
        memcpy(&event.old_bits, variable->data + event.offset_bytes, event.size_bytes);
    add_event(self, event);
}

static void hook(void *state, const cpu_hook_call *call)
{
    recorder *self = state;
    if (!self->is_recording)
        return;
    const record_point *point = &self->points->list.items[call->site];
    if (self->seen->record->only_writes &&
        (point->mark || point->op == IR_LOAD || point->memory->space != IR_SPACE_DEVICE))
        return;
    FOR_EACH_LANE (lane, call) {
        treadle_event event = {.site = self->sites[call->site], .thread = (uint16_t)(call->first_thread + lane)};
        (point->mark ? record_mark : record_access)(self, point, call, lane, event);
    }
    if ((self->shown.is_cut_short = self->shown.event_count >= EVENT_LIMIT))
        finish_group(self);
}

static void begin_dispatch(void *state, void *sites, observation *seen, treadle_error *error)
{
    (void)error;
    recorder *self = state;
    *self = (recorder){.seen = seen, .points = sites};
    observe_protect(seen, record_describe, self);
    self->is_done = seen->is_out_of_memory;
}

static void begin_group(void *state)
{
    recorder *self = state;
    const observation *seen = self->seen;
    finish_group(self);
    self->is_recording = !self->is_done && (!seen->record->has_group ||
                                            memcmp(seen->group, seen->record->group, sizeof seen->group) == 0);
    self->shown.event_count = 0;
    self->shown.is_cut_short = false;
    memcpy(self->shown.group, seen->group, sizeof seen->group);
}

static void end_dispatch(void *state, bool completed, treadle_error *error)
{
    (void)error;
    recorder *self = state;
    if (completed)
        finish_group(self);
    free(self->events);
}

const observer recorder_observer = {NULL, instrument,   begin_dispatch, begin_group,
                                    hook, end_dispatch, NULL,           sizeof(recorder)};

/* ---- Reading ---- */

/* How many of the variable's writes come before the moment. */
static uint32_t count_earlier(const record_variable *variable, size_t moment)
{
    uint32_t low = 0, high = variable->writes.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (variable->writes.items[middle] < moment)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool covers(const treadle_event *event, size_t offset_bytes)
{
    return offset_bytes - event->offset_bytes < event->size_bytes;
}

const treadle_event *treadle_recording_find_write(const treadle_recording *recording, const treadle_variable *variable,
                                                  uint32_t thread, size_t moment, size_t offset_bytes)
{
    if (!recording || !variable)
        return NULL;
    const record_variable *storage = ((const record_variable *)variable)->storage;
    for (uint32_t i = count_earlier(storage, moment); i--;) {
        const treadle_event *event = &recording->events[storage->writes.items[i]];
        if (covers(event, offset_bytes) && (event->thread == thread || variable->scope >= TREADLE_SCOPE_SHARED))
            return event;
    }
    return NULL;
}

static uint8_t first_byte(const treadle_recording *recording, const record_variable *resource, size_t offset_bytes)
{
    for (uint32_t i = 0; i < resource->writes.count; i++) {
        const treadle_event *event = &recording->events[resource->writes.items[i]];
        if (covers(event, offset_bytes))
            return (uint8_t)(event->old_bits >> 8 * (offset_bytes - event->offset_bytes));
    }
    return resource->data[offset_bytes];
}

bool treadle_recording_read(const treadle_recording *recording, const treadle_variable *variable, uint32_t thread,
                            size_t moment, size_t offset_bytes, void *data, size_t size_bytes)
{
    if (!recording || !variable || !data)
        return false;
    const record_variable *storage = ((const record_variable *)variable)->storage;
    if (offset_bytes > storage->size_bytes || size_bytes > storage->size_bytes - offset_bytes)
        return false;
    const treadle_event *last = NULL;
    for (uint8_t *out = data; size_bytes--; offset_bytes++) {
        if (!last || !covers(last, offset_bytes))
            last = treadle_recording_find_write(recording, variable, thread, moment, offset_bytes);
        if (last ? last->kind == TREADLE_EVENT_FORGET : !storage->data)
            return false;
        *out++ = (uint8_t)(last ? (last->bits >> 8 * (offset_bytes - last->offset_bytes))
                                : first_byte(recording, storage, offset_bytes));
    }
    return true;
}
