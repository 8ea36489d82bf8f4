/* explain.c: puts the findings of a dispatch into words: what happened, where the other half of it is, and the
 * likely fix, spelled in the shader's language. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/scalar.h"
#include "cpu/observe/check/state.h"

/* The threads that older GPUs run in lockstep. */
enum { LOCKSTEP_THREADS = 32 };

typedef struct dialect {
    const char *shared_barrier, *device_barrier, *full_barrier, *shared_fence, *device_fence, *atomics, *coherent;
    const char *shared, *rsqrt, *nonuniform;
} dialect;

static const dialect hlsl_words = {
    .shared_barrier = "GroupMemoryBarrierWithGroupSync()",
    .device_barrier = "DeviceMemoryBarrierWithGroupSync()",
    .full_barrier = "AllMemoryBarrierWithGroupSync()",
    .shared_fence = "GroupMemoryBarrier()",
    .device_fence = "DeviceMemoryBarrier()",
    .atomics = "an atomic such as InterlockedAdd",
    .coherent = "globallycoherent",
    .shared = "groupshared",
    .rsqrt = "rsqrt",
    .nonuniform = "NonUniformResourceIndex()",
};
static const dialect glsl_words = {
    .shared_barrier = "barrier()",
    .device_barrier = "groupMemoryBarrier() and then barrier()",
    .full_barrier = "groupMemoryBarrier() and then barrier()",
    .shared_fence = "memoryBarrierShared()",
    .device_fence = "memoryBarrier()",
    .atomics = "an atomic such as atomicAdd",
    .coherent = "coherent",
    .shared = "shared",
    .rsqrt = "inversesqrt",
    .nonuniform = "nonuniformEXT()",
};

typedef struct explanation {
    checker *watcher;
    observation *seen;
    const tally *found;
    const dialect *words;
    const check_event *event, *other; /* the finding stands at the first; the second may be NULL */
    treadle_severity severity;
    treadle_location place, other_place;
    diagnostic *finding;
} explanation;

#define FORMAT(e, ...) arena_format(&(e)->seen->memory, __VA_ARGS__)

static const check_site *site_of(const explanation *e, const check_event *event)
{
    return site_at(e->watcher, event->site);
}

static const char *thread_of(const explanation *e, const check_event *event)
{
    return describe_thread(e->seen, event->thread);
}

static const char *element_of(const explanation *e, const check_event *event)
{
    return describe_element(e->seen, site_of(e, event)->memory, event->index, event->offset, 0);
}

static const char *name_of(const explanation *e, const check_event *event)
{
    return describe_memory(e->seen, site_of(e, event)->memory);
}

static const char *verb_of(const explanation *e, const check_event *event)
{
    ir_op op = site_of(e, event)->op;
    return op == IR_LOAD || site_of(e, event)->peeks ? "reads"
           : op == IR_STORE                          ? "writes"
           : site_of(e, event)->clears               ? "resets"
                                                     : "atomically updates";
}

static const char *noun_of(const explanation *e, const check_event *event)
{
    ir_op op = site_of(e, event)->op;
    return op == IR_LOAD ? "read" : op == IR_STORE ? "write" : "atomic";
}

static bool is_race(const tally *found)
{
    return found->kind == KIND_RACE || found->kind == KIND_SHARED_RACE;
}

static void add_thread(const explanation *e, const check_event *event)
{
    describe_add_thread(e->seen, e->finding, event->thread);
}

static void begin(explanation *e, const char *resource, const char *message)
{
    const ir_location *location = site_of(e, e->event)->location;
    e->place = describe_place(e->seen, location);
    if (e->other)
        e->other_place = describe_place(e->seen, site_of(e, e->other)->location);
    e->finding = observe_report(e->seen, e->severity, e->found->kind, &e->place, e->other ? &e->other_place : NULL,
                                resource, e->found->count, "%s", message);
    add_thread(e, e->event);
    describe_calls(e->seen, e->finding, location);
    const char *instruction = describe_instruction(e->seen, location);
    if (!e->place.line)
        diagnostic_note(e->finding, NULL, "%sthe SPIR-V names no lines: compile it with glslang's -g or DXC's -Zi",
                        instruction ? FORMAT(e, "this is at %s; ", instruction) : "");
}

static void note_other(const explanation *e, const char *message)
{
    const ir_location *location = site_of(e, e->other)->location, *first = site_of(e, e->event)->location;
    diagnostic_note(e->finding, location == first && !is_race(e->found) ? NULL : &e->other_place, "%s", message);
    if (location && (!first || location->caller != first->caller))
        describe_calls(e->seen, e->finding, location);
}

/* ---- Races ------------------------------------------------------------------------------------------------------ */

static const char *group_of(const explanation *e, const check_event *event)
{
    return describe_triple(e->seen, thread_id(e->seen, event->thread).group);
}

/* A thread reads back its own store, and no two writes to that memory race, so the other stores the same value. */
static bool rereads_equal_stores(const checker *watcher, const tally *found)
{
    const check_site *a = site_at(watcher, found->event.site), *b = site_at(watcher, found->other.site);
    if (!is_race(found) || a->memory != b->memory ||
        !((a->is_reread && b->op == IR_STORE) || (b->is_reread && a->op == IR_STORE)))
        return false;
    for (const tally *race = watcher->now.first_tally; race; race = race->next) {
        const check_site *x = site_at(watcher, race->event.site), *y = site_at(watcher, race->other.site);
        if (is_race(race) && x->memory == a->memory && x->op != IR_LOAD && y->op != IR_LOAD)
            return false;
    }
    return true;
}

static const char *why_unordered(const explanation *e)
{
    switch (e->found->detail) {
    case DETAIL_OTHER_GROUP:
        return FORMAT(e, "the two are in groups %s and %s, and no barrier orders groups", group_of(e, e->event),
                      group_of(e, e->other));
    case DETAIL_WRONG_BARRIER:
        return e->found->kind == KIND_SHARED_RACE ? "the barrier between the two does not order groupshared memory"
                                                  : "the barrier between the two does not order buffers or textures";
    case DETAIL_NO_ACQUIRE: return "it is handed over through an atomic, but the receiver does not fence";
    case DETAIL_GROUP_FENCE: return "it is handed over through an atomic, but the fences reach only their own group";
    default: return "no barrier lies between the two";
    }
}

/* Whether a barrier lies between the two in the code, so that they can only have met on the way round a loop. */
static bool is_around_loop(const explanation *e)
{
    for (uint32_t site = MIN(e->event->site, e->other->site); site < MAX(e->event->site, e->other->site); site++) {
        if (site_at(e->watcher, site)->kind == SITE_BARRIER)
            return site_of(e, e->event)->outer_loop &&
                   site_of(e, e->event)->outer_loop == site_of(e, e->other)->outer_loop;
    }
    return false;
}

static uint32_t call_depth(const ir_location *location)
{
    return location && location->caller && location->caller->path ? 1 + call_depth(location->caller) : 0;
}

/* The lines that lead to two places, in the innermost function that runs both. */
static void find_common_lines(const ir_location *a, const ir_location *b, uint32_t lines[2])
{
    while (a && b && a->caller != b->caller) {
        uint32_t a_depth = call_depth(a), b_depth = call_depth(b);
        if (!a_depth && !b_depth)
            break;
        a = a_depth >= b_depth ? a->caller : a;
        b = b_depth >= a_depth ? b->caller : b;
    }
    lines[0] = a ? a->line : 0;
    lines[1] = b ? b->line : 0;
}

static const char *advise_on_race(const explanation *e)
{
    const dialect *words = e->words;
    const check_site *site = site_of(e, e->event), *other = site_of(e, e->other);
    bool is_shared = e->found->kind == KIND_SHARED_RACE, crosses_groups = e->found->detail == DETAIL_OTHER_GROUP;
    const char *barrier = is_shared ? words->shared_barrier : words->device_barrier;
    uint32_t lines[2];
    find_common_lines(site->location, other->location, lines);
    uint32_t first = MIN(lines[0], lines[1]), last = MAX(lines[0], lines[1]);

    if (e->found->detail == DETAIL_NO_ACQUIRE)
        return FORMAT(e, "call %s after reading the atomic, and before the data",
                      is_shared ? words->shared_fence : words->device_fence);
    if (e->found->detail == DETAIL_GROUP_FENCE)
        return FORMAT(e, "fence with %s on both sides", words->device_fence);
    if (e->severity != e->found->severity)
        return "both threads store the same value, so this is harmless while that holds; use the value, not the memory";
    if (e->found->detail == DETAIL_WRONG_BARRIER)
        return FORMAT(e, "use %s there", words->full_barrier);
    if (e->found->severity == TREADLE_SEVERITY_WARNING && crosses_groups)
        return FORMAT(e, "a plain load may see an old value: if that matters, read it with %s, or in a later dispatch",
                      words->atomics);
    if (other->updated_load == e->event->site && site->memory == other->memory)
        return FORMAT(e,
                      "threads that change one element lose each other's changes: use %s, or give each thread an "
                      "element of its own",
                      words->atomics);
    if (site->op == IR_STORE && other->op == IR_STORE && (first == last || crosses_groups))
        return FORMAT(e, "give each thread an element of its own%s, or combine the values with %s",
                      crosses_groups && !site->uses_id ? ", by an index that differs between groups too" : "",
                      words->atomics);
    if (crosses_groups && (site->op == IR_ATOMIC || other->op == IR_ATOMIC))
        return "move one of the two to a dispatch of its own";
    if (crosses_groups && site->memory->is_coherent)
        return FORMAT(e,
                      "to hand data to another group, store it, call %s, and then set a flag with %s; the other reads "
                      "the flag with an atomic and fences too",
                      words->device_fence, words->atomics);
    if (crosses_groups)
        return site->op == IR_LOAD && lines[0] <= lines[1] ? "read from one resource and write to another"
                                                           : "split the work into two dispatches";
    if (!first)
        return FORMAT(e, "call %s between the two", barrier);
    if (first == last)
        return FORMAT(e, "read into a local, call %s, and then write", barrier);
    if (is_around_loop(e))
        return FORMAT(e, "call %s after line %u, before the loop comes round to line %u", barrier, last, first);
    return FORMAT(e, "call %s between lines %u and %u", barrier, first, last);
}

static void explain_race(explanation *e)
{
    const char *element = element_of(e, e->event), *name = name_of(e, e->event);
    if (site_of(e, e->other)->op == IR_LOAD || site_of(e, e->other)->peeks) {
        e->event = &e->found->other;
        e->other = &e->found->event;
    }
    bool both_store = site_of(e, e->event)->op == IR_STORE && site_of(e, e->other)->op == IR_STORE;
    begin(e, name,
          FORMAT(e, "%s %s %s while %s %s", thread_of(e, e->event), verb_of(e, e->event), element,
                 thread_of(e, e->other),
                 both_store ? "writes another value to it" : FORMAT(e, "%s it", verb_of(e, e->other))));
    add_thread(e, e->other);
    note_other(e,
               FORMAT(e, "the %s%s is here; %s", both_store ? "other " : "", noun_of(e, e->other), why_unordered(e)));
    if (strcmp(name_of(e, e->event), name_of(e, e->other)) != 0)
        diagnostic_note(e->finding, NULL, "one resource is bound to both %s and %s", name_of(e, e->event),
                        name_of(e, e->other));
    if (e->found->kind == KIND_SHARED_RACE && e->found->detail == DETAIL_NONE && !both_store &&
        e->severity == e->found->severity &&
        e->event->thread.index / LOCKSTEP_THREADS == e->other->thread.index / LOCKSTEP_THREADS)
        diagnostic_note(e->finding, NULL, "this may work where the two run in lockstep, but no API promises that");
    if (e->found->detail == DETAIL_WRONG_BARRIER && site_of(e, e->event)->feeds_shared &&
        site_of(e, e->other)->op == IR_STORE && e->found->severity == TREADLE_SEVERITY_WARNING)
        diagnostic_note(e->finding, NULL,
                        "this should work, since the value goes into %s memory first, but no API promises that",
                        e->words->shared);
    diagnostic_help(e->finding, "%s", advise_on_race(e));
}

static void explain_coherence(explanation *e)
{
    const char *name = name_of(e, e->event);
    begin(e, name,
          FORMAT(e, "%s %s %s, which another group handed over, but %s is not %s", thread_of(e, e->event),
                 verb_of(e, e->event), element_of(e, e->event), name, e->words->coherent));
    add_thread(e, e->other);
    note_other(e, FORMAT(e, "%s of group %s wrote it here; a GPU may keep that in a cache that other groups do not see",
                         thread_of(e, e->other), group_of(e, e->other)));
    diagnostic_help(e->finding, "declare %s %s", name, e->words->coherent);
}

static void explain_divergence(explanation *e)
{
    const check_event *absent = e->other;
    begin(e, NULL,
          FORMAT(e, "only %u of the %u threads of group %s reach this barrier: %s does and %s does not",
                 e->found->arrived_count, ir_thread_count(e->watcher->now.kernel->code), group_of(e, e->event),
                 thread_of(e, e->event), thread_of(e, absent)));
    add_thread(e, absent);
    if (site_of(e, absent)->op == IR_LOOP) {
        note_other(e, FORMAT(e, "%s leaves the loop here", thread_of(e, absent)));
        diagnostic_help(
            e->finding,
            "let every thread go round the loop equally often, and put the condition around the work inside it");
    } else if (site_of(e, absent)->op == IR_IF) {
        note_other(e, FORMAT(e, "%s goes the other way here", thread_of(e, absent)));
        diagnostic_help(e->finding, "move the barrier out of the branch, so that every thread reaches it");
    } else {
        note_other(e, FORMAT(e, "%s leaves here", thread_of(e, absent)));
        diagnostic_help(e->finding, "let every thread reach the barrier: put the condition around the work, and return "
                                    "only after the last barrier");
    }
}

/* ---- Addresses -------------------------------------------------------------------------------------------------- */

static const char *list_numbers(const explanation *e, const uint32_t *values, uint32_t count, const char *separator)
{
    const char *list = "";
    for (uint32_t i = 0; i < count; i++)
        list = FORMAT(e, "%s%s%" PRId32, list, i ? separator : "", (int32_t)values[i]);
    return list;
}

static const char *describe_overrun(const explanation *e)
{
    const check_kernel *kernel = e->watcher->now.kernel;
    const check_event *event = e->event;
    const check_site *site = site_of(e, event);
    const char *name = describe_array(e->seen, site->memory);
    uint64_t count = e->watcher->now.memories[site->memory->id].count;

    if (memory_is(kernel, site->memory, TREADLE_RESOURCE_TEXTURE)) {
        uint32_t axis_count = MIN(site->bound_count, describe_axis_count(e->seen, site->memory)), axis = 0;
        while (axis < axis_count && event->subscripts[axis] < event->lengths[axis])
            axis++;
        if (axis == axis_count || !event->lengths[0])
            return FORMAT(e, "a mip level that %s does not have", name);
        return FORMAT(e, "%s[%s], but its size is %s", name, list_numbers(e, event->subscripts, axis_count, ","),
                      list_numbers(e, event->lengths, axis_count, "x"));
    }
    if (memory_is(kernel, site->memory, TREADLE_RESOURCE_RAW_BUFFER))
        return FORMAT(e, "%s at byte %" PRId32 ", but it has %" PRIu64 " bytes", name,
                      (int32_t)(event->index * site->memory->stride_bytes), count * site->memory->stride_bytes);
    for (uint32_t i = 0; i < site->bound_count && (event->index < count || !memory_is_resource(kernel, site->memory));
         i++) {
        if (event->subscripts[i] >= event->lengths[i] && (event->index < count || event->index != event->subscripts[i]))
            return FORMAT(e, "%s with index %" PRId32 ", into an array of %u", name, (int32_t)event->subscripts[i],
                          event->lengths[i]);
    }
    if (event->index < count)
        return FORMAT(e, "outside %s", name);
    return FORMAT(e, "%s[%" PRId32 "], but it has %" PRIu64 " element%s", name, (int32_t)event->index, count,
                  count == 1 ? "" : "s");
}

static void explain_out_of_bounds(explanation *e)
{
    const check_site *site = site_of(e, e->event);
    e->other = NULL;
    begin(e, name_of(e, e->event),
          FORMAT(e, "%s %s %s", thread_of(e, e->event), verb_of(e, e->event), describe_overrun(e)));
    if (e->found->severity == TREADLE_SEVERITY_WARNING)
        diagnostic_note(e->finding, NULL, "Direct3D %s, but Vulkan, Metal and OpenGL ES need not",
                        site->op == IR_LOAD ? "reads zero there" : "drops the write");
    bool is_negative = (int32_t)(e->event->index | e->event->subscripts[0] | e->event->subscripts[1]) < 0;
    if (site->uses_id && !is_negative && memory_is_resource(e->watcher->now.kernel, site->memory))
        diagnostic_help(e->finding, "a dispatch runs whole groups: test the index against the size, or clamp it");
    else
        diagnostic_help(e->finding, "test the index against the size, or clamp it");
}

static void explain_counter(explanation *e)
{
    const char *name = name_of(e, e->event), *thread = thread_of(e, e->event);
    uint64_t count = e->watcher->now.memories[site_of(e, e->event)->memory->id].count;
    bool is_before_start = (int32_t)e->event->index < 0;
    e->other = NULL;
    if (is_before_start) {
        begin(e, name, FORMAT(e, "%s takes an element from %s, whose counter is already at zero", thread, name));
        diagnostic_help(e->finding,
                        "set the counter to the number of elements, and let only that many threads consume");
    } else {
        begin(e, name,
              FORMAT(e, "the counter of %s gives %s element %u, but the buffer has only %" PRIu64, name, thread,
                     e->event->index, count));
        diagnostic_help(e->finding,
                        "the counter keeps its value between dispatches: reset it, or make the buffer larger");
    }
}

static void explain_unbound(explanation *e)
{
    const program_binding *binding = memory_binding(e->watcher->now.kernel, site_of(e, e->event)->memory);
    const char *name = name_of(e, e->event), *thread = thread_of(e, e->event);
    uint32_t index = e->event->index;
    e->other = NULL;
    if (binding->role != BINDING_ADDRESSES) {
        begin(e, name,
              FORMAT(e, "%s uses %s[%" PRId32 "], but no %s is bound there", thread, name, (int32_t)index,
                     binding->resource->declaration));
        diagnostic_help(e->finding, "test the index, or bind that element; here it reads as zero, and a GPU may crash");
    } else {
        begin(e, NULL,
              FORMAT(e, "%s %s through %s", thread, verb_of(e, e->event),
                     index ? FORMAT(e, "an address that is in no buffer, with 0x%x in its high word", index)
                           : "a null address"));
        diagnostic_help(e->finding, "store the address of a buffer that still exists, and stay inside that buffer");
    }
}

static void explain_misaligned(explanation *e)
{
    e->other = NULL;
    begin(e, name_of(e, e->event),
          FORMAT(e, "%s %s %s at byte %u, which is not a multiple of 4", thread_of(e, e->event), verb_of(e, e->event),
                 name_of(e, e->event), e->event->offset));
    diagnostic_help(e->finding, "a raw buffer takes addresses in bytes: multiply a word's index by 4");
}

/* ---- Values ----------------------------------------------------------------------------------------------------- */

static void explain_unwritten(const explanation *e, const char *value)
{
    const ir_memory *memory = site_of(e, e->other)->memory;
    const char *reader = FORMAT(e, "%s reads it here", thread_of(e, e->other));
    if (memory->space == IR_SPACE_SHARED) {
        note_other(e, FORMAT(e, "%s, and no thread of its group has stored to it", reader));
        diagnostic_help(e->finding, "%s memory starts as garbage: store to %s, then call %s", e->words->shared, value,
                        e->words->shared_barrier);
    } else if (memory->space == IR_SPACE_LOCAL) {
        note_other(e, FORMAT(e, "%s, before it has assigned it", reader));
        diagnostic_help(e->finding, "give every element of %s a value first", name_of(e, e->other));
    } else {
        if (e->other->site != e->event->site)
            note_other(e, FORMAT(e, "%s, and neither the host nor a kernel has written it", reader));
        diagnostic_help(e->finding,
                        "a new resource holds garbage on a GPU: fill %s from the host or in an earlier dispatch",
                        name_of(e, e->other));
    }
}

static const char *describe_use(const explanation *e)
{
    const check_site *use = site_of(e, e->event);
    return use->memory ? FORMAT(e, "%s %s", use->text, describe_array(e->seen, use->memory)) : use->text;
}

static void explain_idle_lane(explanation *e)
{
    begin(e, NULL,
          FORMAT(e, "%s uses a value from a lane that is not active, in %s", thread_of(e, e->event), describe_use(e)));
    note_other(e, "it is read here; that lane has returned, has taken another branch, or lies past the group's end");
    diagnostic_help(e->finding, "read the lane before the threads part, or read the first active lane");
}

/* SPIR-V does not say, so it goes by the words in front of the variable's declaration. */
static bool is_out_parameter(const treadle_location *declared)
{
    const char *line = declared->source_line;
    size_t at = line ? MIN(declared->column, strlen(line)) : 0;
    while (at > 0 && !strchr("(,;", line[at - 1])) {
        at--;
        if (text_starts_with(line + at, "out") && isspace((unsigned char)line[at + 3]) &&
            (!at || strchr("(, \t", line[at - 1])))
            return true;
    }
    return false;
}

static void explain_uninitialized(explanation *e)
{
    const check_site *use = site_of(e, e->event), *origin = site_of(e, e->other);
    /* glslang passes each `out` argument through a copy of this name. */
    bool is_copy = e->words == &glsl_words && origin->text && text_starts_with(origin->text, "param") &&
                   strchr(".[", origin->text[5]);
    bool is_variable = origin->kind == SITE_VARIABLE,
         is_named = !is_variable || (origin->text && origin->text[0] && !is_copy);
    const char *name = is_variable ? (is_named ? origin->text : NULL) : name_of(e, e->other);
    const char *value = is_variable ? (is_named  ? name
                                       : is_copy ? "an out argument"
                                                 : "a value")
                                    : element_of(e, e->other);
    const char *thread = thread_of(e, e->event);

    if (use->kind == SITE_ACCESS)
        begin(e, name, FORMAT(e, "%s atomically updates %s, which nothing has written", thread, value));
    else
        begin(e, name, FORMAT(e, "%s uses %s, which nothing has written, in %s", thread, value, describe_use(e)));
    if (!is_variable) {
        explain_unwritten(e, value);
        return;
    }
    if (is_named)
        note_other(e, FORMAT(e, "it is %s here, and this thread's path does not assign it",
                             e->words == &hlsl_words ? "declared" : "first used"));
    else if (origin->location != use->location)
        note_other(e, "it comes from here");
    if (is_copy || is_out_parameter(&e->other_place))
        diagnostic_help(e->finding, "an out parameter starts with no value: declare it inout to keep the caller's, or "
                                    "give it one on every path");
    else
        diagnostic_help(e->finding, "give %s a value on every path", is_named ? name : "each variable and result");
}

static const char *describe_deed(const explanation *e)
{
    const check_site *site = site_of(e, e->event);
    const char *deed = "", *rest = hazard_get_info(site->hazard)->deed;
    for (uint32_t shown = 0; *rest; rest += *rest ? 2 : 0) {
        size_t length = strcspn(rest, "%");
        char value[SCALAR_TEXT_BYTES] = "";
        if (rest[length] && rest[length + 1] == 's') {
            value_format(treadle_value_load(site->scalars[shown], &e->event->subscripts[shown]), value);
            shown++;
        }
        deed = FORMAT(e, "%s%.*s%s", deed, (int)length, rest, rest[length] && !value[0] ? "%" : value);
        rest += length;
    }
    return deed;
}

static void explain_hazard(explanation *e)
{
    const check_event *use = e->event;
    const char *where = describe_use(e);
    const check_site *site = site_of(e, e->other);
    check_event origin = *e->other;
    origin.thread = site->arg_count ? origin.thread : use->thread;
    e->event = &origin;
    e->other = use;
    bool is_stored = site_of(e, use)->memory && !site_of(e, use)->is_index;
    begin(e, is_stored ? name_of(e, use) : NULL, FORMAT(e, "%s %s", thread_of(e, &origin), describe_deed(e)));
    if (site->hazard != IR_HAZARD_NARROW_FORMAT)
        note_other(e, FORMAT(e, "the result reaches %s here", where));
    diagnostic_help(e->finding, "%s", hazard_get_info(site->hazard)->help);
}

static void explain_nonuniform(explanation *e)
{
    const check_event *other = e->other;
    const char *name = site_of(e, e->event)->text;
    e->other = NULL;
    begin(e, name,
          FORMAT(e, "%s uses %s[%u] and %s, in the same wave, %s[%u], but the index is not marked as nonuniform",
                 thread_of(e, e->event), name, e->event->index, thread_of(e, other), name, other->index));
    add_thread(e, other);
    diagnostic_help(e->finding, "put %s around the index, or a GPU may give a whole wave one of the resources",
                    e->words->nonuniform);
}

static const char *advise_on_operation(const char *operation)
{
    static const struct {
        const char *prefix, *advice;
    } advice[] = {
        {"division", "test for a divisor of zero, as when a vector of no length is normalised"},
        {"remainder", "test for a divisor of zero"},
        {"normalize", "test for a vector of no length first"},
        {"sqrt", "keep the argument from going below zero, with max(x, 0)"},
        {"rsqrt", "keep the argument above zero, which the squared length of a zero vector is not"},
        {"log", "keep the argument above zero"},
        {"pow", "keep the base above zero, with abs or max"},
        {"exp", "keep the argument smaller: a float overflows past exp(88), or exp2(127)"},
        {"asin", "clamp the argument between -1 and 1"},
        {"acos", "clamp the argument between -1 and 1: rounding can take a dot product past them"},
    };
    for (size_t i = 0; operation && i < COUNT_OF(advice); i++) {
        if (text_starts_with(operation, advice[i].prefix))
            return advice[i].advice;
    }
    return "keep the values within the range that it can take";
}

static void explain_non_finite(explanation *e)
{
    const check_event *store = e->event, origin = {store->thread, .site = e->other->site};
    const char *operation = site_of(e, e->other)->text;
    const char *what = e->found->detail == DETAIL_INFINITY ? "an infinity" : "a NaN";
    e->event = &origin;
    e->other = store;
    begin(e, name_of(e, store),
          FORMAT(e, "%s stores %s to %s, which began with this %s", thread_of(e, store), what, element_of(e, store),
                 !operation                        ? "overflow"
                 : strcmp(operation, "rsqrt") == 0 ? e->words->rsqrt
                                                   : operation));
    note_other(e, "the store is here");
    diagnostic_help(e->finding, "%s", advise_on_operation(operation));
}

/* ---- All of them ------------------------------------------------------------------------------------------------ */

/* A read that comes too early is both, and the race is the cause. */
static bool follows_from_race(const checker *watcher, const tally *found)
{
    const check_site *origin = site_at(watcher, found->other.site);
    if (found->kind != KIND_UNINITIALIZED || !origin->memory)
        return false;
    for (const tally *race = watcher->now.first_tally; race; race = race->next) {
        if (!is_race(race) || race->severity != TREADLE_SEVERITY_ERROR)
            continue;
        const check_site *a = site_at(watcher, race->event.site), *b = site_at(watcher, race->other.site);
        if (b->memory == origin->memory && b->location == origin->location && b->op == origin->op &&
            a->updated_load != race->other.site)
            return true;
    }
    return false;
}

/* Where threads read, change and write one element, the race between the writes says nothing new. */
static bool follows_from_update(const checker *watcher, const tally *found)
{
    uint32_t store = found->event.site, load = site_at(watcher, store)->updated_load;
    if (!load || found->other.site != store || !is_race(found))
        return false;
    for (const tally *race = watcher->now.sites[store].tallies; race; race = race->next_at_site) {
        if (race->other.site == load)
            return true;
    }
    return false;
}

/* A value that overflows its type, or its format, is stored as an infinity. */
static bool follows_from_overflow(const checker *watcher, const tally *found)
{
    const ir_location *location = site_at(watcher, found->other.site)->location;
    for (const tally *cause = watcher->now.first_tally; cause && found->detail == DETAIL_INFINITY;
         cause = cause->next) {
        const ir_location *other = site_at(watcher, cause->other.site)->location;
        if (cause->kind == KIND_PRECISION && location && other && location->line == other->line)
            return true;
    }
    return false;
}

static void explain(checker *watcher, const tally *found)
{
    explanation e = {
        .watcher = watcher,
        .seen = watcher->now.seen,
        .found = found,
        .severity = rereads_equal_stores(watcher, found) ? TREADLE_SEVERITY_WARNING : found->severity,
        .words = kernel_is_hlsl(watcher->now.kernel) ? &hlsl_words : &glsl_words,
        .event = &found->event,
        .other = &found->other,
    };
    if (found->detail == DETAIL_HAZARD) {
        explain_hazard(&e);
        return;
    }
    switch (found->kind) {
    case KIND_UNDEFINED: explain_idle_lane(&e); break;
    case KIND_NONUNIFORM: explain_nonuniform(&e); break;
    case KIND_SHARED_RACE:
    case KIND_RACE: explain_race(&e); break;
    case KIND_COHERENCE: explain_coherence(&e); break;
    case KIND_BARRIER_DIVERGENCE: explain_divergence(&e); break;
    case KIND_OUT_OF_BOUNDS: explain_out_of_bounds(&e); break;
    case KIND_COUNTER: explain_counter(&e); break;
    case KIND_UNBOUND: explain_unbound(&e); break;
    case KIND_MISALIGNED: explain_misaligned(&e); break;
    case KIND_UNINITIALIZED: explain_uninitialized(&e); break;
    default: explain_non_finite(&e); break;
    }
}

/* A line keeps its first message, so the most telling goes first. */
static int rank(const tally *found)
{
    if (found->severity != TREADLE_SEVERITY_ERROR)
        return 2;
    return found->detail == DETAIL_OTHER_GROUP || (found->kind != KIND_RACE) ? 0 : 1;
}

static void explain_all(void *context)
{
    checker *watcher = context;
    for (int turn = 0; turn <= 2; turn++) {
        for (const tally *found = watcher->now.first_tally; found; found = found->next) {
            if (rank(found) == turn && !follows_from_race(watcher, found) && !follows_from_update(watcher, found) &&
                !follows_from_overflow(watcher, found))
                explain(watcher, found);
        }
    }
}

void explain_findings(checker *watcher)
{
    observe_protect(watcher->now.seen, explain_all, watcher);
}
