/* schedule.c: workers claim chunks of items from one counter, in ascending order, so a group can wait for an earlier
 * one. An item is a group, or along rows a batch in each row of a block. Chunks shrink towards the end, so that workers
 * finish together. A dispatch that was brief last time starts on the caller alone, who calls for help if it turns out
 * otherwise. */
#include "cpu/schedule.h"

#include <stdlib.h>
#include <string.h>

#include "base/float_mode.h"
#include "base/os_thread.h"
#include "base/pool.h"
#include "cpu/accumulate.h"

enum {
    ALONE_NS = 10000,          /* shorter work is not worth sharing */
    SHORTEST_CHUNK_NS = 2000,  /* or claiming it would show */
    LONGEST_CHUNK_NS = 500000, /* or progress and balance would suffer */
    FIRST_RUN_CHUNK = 256,
    SMALL_ITEM_COUNT = 4,
    BLOCK_THREADS = 64,           /* of each row of a block, in turn */
    CALLER_STACK_BYTES = 2 << 20, /* a kernel that might need more gets a thread of its own */
    CACHE_LINE_BYTES = 64,
    LOCKED_ATOMIC_NS = 6,
    LONE_RUNS = 64,      /* between two tries at sharing */
    MERGED_WORDS = 4096, /* at a time */
};

typedef struct worker {
    void *scratch;
    size_t scratch_bytes;
    uint32_t *copies; /* in the scratch, until they are merged */
    bool stopped_in_loop;
    uint32_t y, z; /* of the row that it stopped in */
} worker;

struct cpu_scheduler {
    pool *helpers;
    uint32_t worker_count, fork_count;

    cpu_run *run;
    cpu_outcome outcome;
    accumulation copied;
    uint64_t item_count, shortest_chunk, longest_chunk;
    uint32_t group_count[3]; /* along the kernel's own axes */
    uint32_t row_items, row_count_y, item_width, item_height, height;
    char before[CACHE_LINE_BYTES];
    _Atomic uint64_t next_item;
    char after[CACHE_LINE_BYTES];
    worker workers[];
};

cpu_scheduler *cpu_scheduler_create(uint32_t worker_count)
{
    cpu_scheduler *s = calloc(1, sizeof *s + worker_count * sizeof(worker));
    if (s)
        s->worker_count = worker_count;
    return s;
}

/* A fork's child has none of the pool's threads, so it can only forget them. */
static pool *live_pool(cpu_scheduler *s)
{
    if (s->helpers && s->fork_count != os_fork_count())
        s->helpers = NULL;
    return s->helpers;
}

void cpu_scheduler_destroy(cpu_scheduler *scheduler)
{
    if (!scheduler)
        return;
    pool_destroy(live_pool(scheduler));
    for (uint32_t i = 0; i < scheduler->worker_count; i++)
        os_pages_release(scheduler->workers[i].scratch, scheduler->workers[i].scratch_bytes);
    free(scheduler);
}

static bool reserve_scratch(worker *w, size_t size_bytes)
{
    if (size_bytes > w->scratch_bytes) {
        os_pages_release(w->scratch, w->scratch_bytes);
        w->scratch = os_pages_allocate(size_bytes);
        w->scratch_bytes = w->scratch ? size_bytes : 0;
    }
    return w->scratch != NULL;
}

/* False once the run is to stop, as is the next. */
static bool run_span(const cpu_scheduler *s, worker *w, const cpu_arguments *arguments, const uint32_t item[3],
                     uint32_t count)
{
    cpu_kernel_function *kernel = (cpu_kernel_function *)s->run->code->object.entry;
    uint32_t x = item[0] * s->item_width, top = item[1] * s->item_height;
    for (uint32_t y = top; y < MIN(top + s->item_height, s->height); y += s->run->code->plan->row_count) {
        if (kernel(arguments, w->scratch, x, x + count * s->item_width, y, item[2])) {
            *w = (worker){w->scratch, w->scratch_bytes, w->copies, true, y, item[2]};
            return false;
        }
    }
    return true;
}

static bool run_items(const cpu_scheduler *s, worker *w, const cpu_arguments *arguments, uint64_t first, uint64_t end)
{
    const cpu_run *run = s->run;
    uint32_t longest = run->begin_group                       ? 1
                       : run->code->plan->axes.block_rows > 1 ? MAX(1, BLOCK_THREADS / s->item_width)
                                                              : UINT32_MAX;
    uint64_t row = first / s->row_items;
    uint32_t x = (uint32_t)(first % s->row_items), y = (uint32_t)(row % s->row_count_y),
             z = (uint32_t)(row / s->row_count_y);
    while (first < end) {
        uint32_t count = (uint32_t)MIN(end - first, MIN(longest, s->row_items - x));
        if (atomic_load_explicit(arguments->stop, memory_order_relaxed))
            return false;
        if (run->begin_group)
            run->begin_group(arguments->hook_context, (const uint32_t[]){x, y, z});
        bool goes_on = run_span(s, w, arguments, (const uint32_t[]){x, y, z}, count);
        if (arguments->notes)
            atomic_store_explicit(&((cpu_position *)arguments->notes)->line, 0, memory_order_relaxed);
        if (!goes_on)
            return false;
        first += count;
        x = (x + count) % s->row_items;
        y = x ? y : (y + 1) % s->row_count_y;
        z += !x && !y;
    }
    return true;
}

static void show_progress(const cpu_scheduler *s, uint64_t done)
{
    if (s->run->progress_per_million)
        atomic_store_explicit(s->run->progress_per_million, (uint32_t)(1e6 * (double)done / (double)s->item_count),
                              memory_order_relaxed);
}

static void claim_chunks(cpu_scheduler *s, worker *w, const cpu_arguments *arguments)
{
    for (uint64_t seen = 0;;) {
        uint64_t size = (s->item_count - MIN(seen, s->item_count)) / (4ULL * s->worker_count);
        size = MIN(MAX(size, s->shortest_chunk), s->longest_chunk);
        uint64_t first = atomic_fetch_add_explicit(&s->next_item, size, memory_order_relaxed);
        if (first >= s->item_count || !run_items(s, w, arguments, first, MIN(first + size, s->item_count)))
            return;
        seen = first + size * s->worker_count;
        if (w == s->workers)
            show_progress(s, first);
    }
}

/* A worker's view of the memories lies after the kernel's part of its scratch, and then its private copies. */
static size_t memories_offset(const cpu_plan *plan)
{
    return plan->scratch_bytes;
}

static size_t copies_offset(const cpu_plan *plan)
{
    return memories_offset(plan) + ROUND_UP(plan->memory_count * sizeof(cpu_memory), CACHE_LINE_BYTES);
}

static cpu_arguments own_arguments(const cpu_scheduler *s, const worker *w, bool is_alone)
{
    const cpu_plan *plan = s->run->code->plan;
    cpu_arguments arguments = s->run->arguments;
    cpu_memory *memories = (void *)((char *)w->scratch + memories_offset(plan));
    for (uint32_t id = 0; id < plan->memory_count; id++) {
        memories[id] = arguments.memories[id];
        memories[id].is_exclusive = is_alone;
    }
    arguments.memories = memories;
    if (arguments.notes)
        arguments.notes += (size_t)(w - s->workers) * s->run->note_count;
    memcpy(arguments.group_count, s->group_count, sizeof s->group_count);
    return arguments;
}

static void work_with_others(cpu_scheduler *s, worker *w)
{
    const cpu_plan *plan = s->run->code->plan;
    size_t copy_bytes = w == s->workers ? 0 : 4 * s->copied.word_count;
    if (atomic_load_explicit(&s->next_item, memory_order_relaxed) >= s->item_count ||
        !reserve_scratch(w, copies_offset(plan) + copy_bytes))
        return;
    cpu_arguments arguments = own_arguments(s, w, false);
    w->copies = copy_bytes ? (void *)((char *)w->scratch + copies_offset(plan)) : NULL;
    accumulate_begin(&s->copied, (void *)((char *)w->scratch + memories_offset(plan)), w->copies);
    claim_chunks(s, w, &arguments);
}

static void help(void *context, uint32_t helper)
{
    cpu_scheduler *s = context;
    float_mode_enter(s->run->code->plan->flushes_denormals);
    work_with_others(s, &s->workers[helper + 1]);
    cpu_finish_stores();
}

static uint64_t items_in(const cpu_code *code, double duration_ns)
{
    return (uint64_t)MIN(MAX(duration_ns / code->item_ns, 1), 1e6);
}

/* Returns how many items are done. */
static uint64_t work_alone(cpu_scheduler *s, uint64_t start_ns, bool may_share)
{
    const cpu_code *code = s->run->code;
    cpu_arguments arguments = own_arguments(s, s->workers, true);
    uint64_t done = 0;
    for (uint64_t size = may_share ? 1 + s->item_count / 8 : s->longest_chunk; done < s->item_count;
         size += may_share ? size : 0) {
        uint64_t end = MIN(done + size, s->item_count);
        if (!run_items(s, s->workers, &arguments, done, end))
            return s->item_count;
        done = end;
        show_progress(s, done);
        if (may_share && done < s->item_count &&
            os_time_ns() - start_ns > (code->item_ns > 0 ? 2 : 1) * (uint64_t)ALONE_NS)
            break;
    }
    return done;
}

/* A bijection of the numbers below the next power of two, applied until the result is below the count. */
static uint64_t shuffle(uint64_t position, uint64_t count, uint32_t seed)
{
    uint32_t bits = 1;
    while ((count - 1) >> bits)
        bits++;
    do {
        uint64_t key = seed;
        for (int round = 0; round < 4; round++) {
            key = (key + 1) * 0x9e3779b97f4a7c15;
            position = ((position + (key >> 40)) * (key >> 8 | 1)) & (UINT64_MAX >> (64 - bits));
            position ^= position >> (bits + 1) / 2;
        }
    } while (position >= count);
    return position;
}

static uint64_t work_in_order(cpu_scheduler *s)
{
    const cpu_order *order = &s->run->order;
    cpu_arguments arguments = own_arguments(s, s->workers, true);
    for (uint64_t position = 0; position < s->item_count; position++) {
        uint64_t item = order->way == CPU_SHUFFLED     ? shuffle(position, s->item_count, order->seed)
                        : order->way == CPU_DESCENDING ? s->item_count - 1 - position
                                                       : position;
        if (order->wanted && !order->wanted[item])
            continue;
        if (!run_items(s, s->workers, &arguments, item, item + 1))
            break;
        show_progress(s, position);
    }
    return s->item_count;
}

static void start_pool(cpu_scheduler *s)
{
    if (!live_pool(s)) {
        s->fork_count = os_fork_count();
        s->helpers = pool_create(s->worker_count - 1);
    }
}

typedef struct shared_work {
    void (*work)(void *context, size_t piece);
    void *context;
    size_t count;
    _Atomic size_t next;
} shared_work;

static void take_pieces(void *context, uint32_t helper)
{
    (void)helper;
    shared_work *all = context;
    for (size_t piece; (piece = atomic_fetch_add_explicit(&all->next, 1, memory_order_relaxed)) < all->count;)
        all->work(all->context, piece);
}

void cpu_scheduler_share(cpu_scheduler *scheduler, void (*work)(void *context, size_t piece), void *context,
                         size_t count)
{
    shared_work all = {work, context, count, 0};
    bool is_shared = count > 1 && scheduler->worker_count > 1;
    if (is_shared)
        start_pool(scheduler);
    if (is_shared && scheduler->helpers)
        pool_open(scheduler->helpers, take_pieces, &all);
    take_pieces(&all, 0);
    if (is_shared && scheduler->helpers)
        pool_close(scheduler->helpers);
}

/* What an item takes with locked atomics. A guess from the code may be far too high, where few threads reach them. */
static double locked_item_ns(const cpu_scheduler *s)
{
    const cpu_code *code = s->run->code;
    const uint32_t *size = code->plan->group_size;
    uint32_t threads = code->plan->along_rows ? s->item_width * s->item_height : size[0] * size[1] * size[2];
    double guess = (double)LOCKED_ATOMIC_NS * threads * code->plan->atomic_count;
    return code->locked_item_ns > 0 ? code->locked_item_ns : code->item_ns > 0 ? MIN(guess, 2 * code->item_ns) : guess;
}

static void merge_piece(void *context, size_t piece)
{
    const cpu_scheduler *s = context;
    size_t first = piece * MERGED_WORDS;
    uint32_t *total = NULL;
    for (const worker *w = s->workers; w < s->workers + s->worker_count; w++) {
        if (w->copies && total)
            accumulate_merge(&s->copied, total, w->copies, first, first + MERGED_WORDS);
        total = total ? total : w->copies;
    }
    if (total)
        accumulate_merge(&s->copied, NULL, total, first, first + MERGED_WORDS);
}

static void share_items(cpu_scheduler *s, uint64_t first)
{
    double work_ns = locked_item_ns(s) * (double)(s->item_count - first) / s->worker_count;
    s->copied = accumulate_choose(s->run->code->plan, s->run->arguments.memories, s->worker_count, work_ns);
    start_pool(s);
    atomic_store_explicit(&s->next_item, first, memory_order_relaxed);
    if (s->helpers)
        pool_open(s->helpers, help, s);
    work_with_others(s, s->workers);
    if (s->helpers)
        pool_close(s->helpers);
    cpu_scheduler_share(s, merge_piece, s, (s->copied.word_count + MERGED_WORDS - 1) / MERGED_WORDS);
    for (uint32_t i = 0; s->copied.count && i < s->worker_count; i++)
        s->workers[i].copies = NULL;
}

static void describe_stop(const worker *w, cpu_run *run)
{
    const cpu_stop_site *site = w->scratch;
    const cpu_plan *plan = run->code->plan;
    const uint32_t *size = plan->group_size;
    uint32_t index = site->lane_offset, position[] = {site->x, w->y, w->z};
    uint32_t row_lanes = plan->width / plan->row_count,
             in_batch[] = {index / plan->width * row_lanes + index % row_lanes, index % plan->width / row_lanes, 0};
    run->stopped_in_loop = true;
    run->loop = (treadle_location){.file = site->path, .line = site->line, .column = site->column};
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (run->code->plan->along_rows) {
            uint32_t id = position[axis] + in_batch[axis], own = ir_swapped_axis(axis, plan->axes.lane_axis);
            run->thread.group[own] = id / size[axis];
            run->thread.thread[own] = id % size[axis];
        } else {
            run->thread.group[axis] = position[axis];
            run->thread.thread[axis] = index % size[axis];
            index /= size[axis];
        }
    }
}

static void divide_into_items(cpu_scheduler *s, const cpu_run *run)
{
    const cpu_code *code = run->code;
    const cpu_plan *plan = code->plan;
    uint32_t extent[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        s->group_count[axis] = run->arguments.group_count[ir_swapped_axis(axis, plan->axes.lane_axis)];
        extent[axis] = s->group_count[axis] * (plan->along_rows ? plan->group_size[axis] : 1);
    }
    s->height = extent[1];
    s->item_height = MAX(plan->row_count, plan->axes.block_rows);
    s->item_width = plan->along_rows ? plan->width / plan->row_count : 1;
    s->row_items = (extent[0] + s->item_width - 1) / s->item_width;
    s->row_count_y = (extent[1] + s->item_height - 1) / s->item_height;
    s->item_count = (uint64_t)s->row_items * s->row_count_y * extent[2];
    s->shortest_chunk = code->item_ns > 0 ? items_in(code, SHORTEST_CHUNK_NS) : 1;
    s->longest_chunk = plan->groups_may_wait ? 1
                       : code->item_ns > 0   ? items_in(code, LONGEST_CHUNK_NS)
                                             : FIRST_RUN_CHUNK;
}

/* Times the first few items on the caller alone. Returns how many are done. */
static uint64_t try_alone(cpu_scheduler *s, uint64_t start_ns)
{
    cpu_arguments arguments = own_arguments(s, s->workers, true);
    uint64_t count = MAX(s->item_count / (4ULL * s->worker_count), 1);
    if (!run_items(s, s->workers, &arguments, 0, count))
        return s->item_count;
    s->run->code->alone_item_ns = (double)(os_time_ns() - start_ns + 1) / (double)count;
    return count;
}

/* Sharing gets another try after 1, 4 and 16 losses and then now and again, and whenever the work grows. */
static bool is_faster_alone(const cpu_scheduler *s)
{
    cpu_code *code = s->run->code;
    bool loses = code->alone_item_ns > 0 && code->alone_item_ns < code->shared_item_ns &&
                 s->item_count <= 2 * code->shared_item_count;
    uint32_t count = code->loss_count = loses ? code->loss_count + 1 : 0;
    return count % LONE_RUNS && count != 1 && count != 4 && count != 16;
}

static void note_time(const cpu_scheduler *s, uint64_t taken_ns, bool is_shared)
{
    cpu_code *code = s->run->code;
    uint64_t busy_count = is_shared ? MIN(s->worker_count, s->item_count) : 1;
    code->item_ns = (double)((taken_ns + 1) * busy_count) / (double)s->item_count;
    if (is_shared) {
        code->shared_item_ns = code->item_ns / (double)busy_count;
        code->shared_item_count = s->item_count;
    } else if (code->loss_count) {
        code->alone_item_ns = code->item_ns;
    }
    if (is_shared && s->copied.leaves_some)
        code->locked_item_ns = code->item_ns;
    /* Sharing has a cost of its own, which must not make brief work look long for ever. */
    if (is_shared && taken_ns < ALONE_NS)
        code->item_ns /= (double)busy_count;
}

static cpu_outcome run_on_this_thread(cpu_scheduler *s, cpu_run *run)
{
    cpu_code *code = run->code;
    if (!reserve_scratch(s->workers, copies_offset(code->plan)))
        return CPU_OUT_OF_MEMORY;

    divide_into_items(s, run);
    bool may_share = s->worker_count > 1 && !run->begin_group && !run->order.is_serial && s->item_count > 1 &&
                     code->plan->stack_bytes < OS_THREAD_STACK_BYTES && !is_faster_alone(s);
    bool is_untried = code->plan->scatters_atomics && code->shared_item_ns > 0 && code->alone_item_ns == 0;
    bool is_brief =
        code->item_ns > 0 ? code->item_ns * (double)s->item_count < ALONE_NS : s->item_count <= SMALL_ITEM_COUNT;

    uint64_t caller_mode = float_mode_enter(code->plan->flushes_denormals), start_ns = os_time_ns();
    uint64_t done = run->order.way != CPU_ASCENDING || run->order.wanted ? work_in_order(s)
                    : is_brief || !may_share                             ? work_alone(s, start_ns, may_share)
                    : is_untried                                         ? try_alone(s, start_ns)
                                                                         : 0;
    bool is_shared = done < s->item_count;
    if (is_shared)
        share_items(s, done);
    cpu_finish_stores();
    float_mode_restore(caller_mode);
    note_time(s, os_time_ns() - start_ns, is_shared);
    show_progress(s, 0);

    if (!atomic_load(run->arguments.stop))
        return CPU_COMPLETED;
    for (worker *w = s->workers + s->worker_count; w-- > s->workers; w->stopped_in_loop = false) {
        if (w->stopped_in_loop)
            describe_stop(w, run);
    }
    return CPU_STOPPED;
}

static void *run_pending(void *context)
{
    cpu_scheduler *s = context;
    s->outcome = run_on_this_thread(s, s->run);
    return NULL;
}

cpu_outcome cpu_scheduler_run(cpu_scheduler *scheduler, cpu_run *run)
{
    uint64_t stack_bytes = run->code->plan->stack_bytes;
    scheduler->run = run;
    scheduler->outcome = CPU_OUT_OF_MEMORY;
    if (stack_bytes <= CALLER_STACK_BYTES)
        run_pending(scheduler);
    else
        os_thread_call(run_pending, scheduler, stack_bytes + OS_THREAD_STACK_BYTES);
    return scheduler->outcome;
}
