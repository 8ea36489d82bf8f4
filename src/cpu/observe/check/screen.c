/* screen.c: runs the screen, reads its tables, and repeats under the hooks what it could not clear. A kernel that reads
 * what it writes can only be repeated from a copy, so one is taken first. */
#include "cpu/observe/check/screen.h"

#include <string.h>

#include "base/os.h"
#include "cpu/observe/check/shadow.h"

enum {
    PIECE_BYTES = 256 << 10, /* what a worker copies or reads at a time */
    SMALL_BYTES = 1 << 20,
    BYTES_PER_THREAD = 32 << 10, /* past these two, the tables would take longer than the hooks */
    LINE_BYTES = 64,
    BLOCK_UNITS = 64, /* a table is whole blocks, so that compilers vectorise the loops over it */
};

/* What the screen keeps of one written resource. */
typedef struct kept_resource {
    cpu_storage *storage; /* NULL for the other bindings */
    uint32_t unit_bytes;
    size_t unit_count;
    uint8_t *copy, *tables[TABLE_COUNT];
} kept_resource;

typedef struct screening {
    observation *seen;
    const check_runner *runner;
    const check_kernel *kernel;
    kept_resource *resources; /* by binding */
    uint64_t group_total;
    uint8_t *tables[TABLE_WRITTEN];
    _Atomic uint32_t owned_count;
    atomic_bool has_conflict;
    const kept_resource *now; /* that the workers share */
} screening;

static size_t table_unit_bytes(screen_table table)
{
    return table == TABLE_OWNERS ? sizeof(uint32_t) : 1;
}

static bool has_unwritten_bytes(const observation *seen, treadle_error *error)
{
    bool has_any = false;
    for (uint32_t i = 0; i < seen->stage->kernel->binding_count; i++) {
        cpu_storage *storage = storage_of(&seen->stage->bindings[i]);
        if (storage && seen->stage->kernel->bindings[i].role != BINDING_COUNTER) {
            const check_shadow *shadow = shadow_of(storage, error);
            has_any |= shadow && shadow->unwritten_bytes;
        }
    }
    return has_any;
}

static bool storages_overlap(const cpu_storage *a, const cpu_storage *b)
{
    return a && b && (uintptr_t)a->data < (uintptr_t)b->data + b->size_bytes &&
           (uintptr_t)b->data < (uintptr_t)a->data + a->size_bytes;
}

static uint64_t count_groups(const observation *seen)
{
    return (uint64_t)seen->group_count[0] * seen->group_count[1] * seen->group_count[2];
}

static bool is_worth_screening(const observation *seen)
{
    const program_kernel *source = seen->stage->kernel;
    const uint32_t *size = source->info.group_size;
    uint64_t threads = count_groups(seen) * size[0] * size[1] * size[2], written_bytes = 0;
    if (seen->order.way != CPU_ASCENDING || seen->device->footprint.touch || seen->first_elements ||
        threads >= INT32_MAX || observers_want_every_group(&seen->device->desc, source))
        return false;
    for (uint32_t i = 0; i < source->binding_count; i++) {
        const cpu_storage *storage = source->bindings[i].is_written ? storage_of(&seen->stage->bindings[i]) : NULL;
        written_bytes += storage ? storage->size_bytes : 0;
        for (uint32_t j = 0; storage && j < source->binding_count; j++) {
            if (j != i && storages_overlap(storage, storage_of(&seen->stage->bindings[j])))
                return false;
        }
    }
    return written_bytes <= MAX(SMALL_BYTES, threads * BYTES_PER_THREAD);
}

const check_kernel *screen_find_kernel(observation *seen, const check_runner *runner, treadle_error *error)
{
    observation first = *seen;
    if (is_worth_screening(seen))
        first.screen = has_unwritten_bytes(seen, error) ? SCREEN_FRESH : SCREEN_WRITTEN;
    const observed_kernel *found = failed(error) ? NULL : runner->find(&first, error);
    return found ? found->sites[OBSERVER_CHECKER] : NULL;
}

/* ---- The tables ------------------------------------------------------------------------------------------------- */

/* With no pages, it only measures. */
static uint8_t *take(uint8_t *pages, size_t *used_bytes, size_t size_bytes)
{
    *used_bytes += ROUND_UP(size_bytes, LINE_BYTES);
    return pages ? pages + *used_bytes - ROUND_UP(size_bytes, LINE_BYTES) : NULL;
}

static void lay_out(screening *s, uint8_t *zeros, uint8_t *copies, size_t *zero_bytes, size_t *copy_bytes)
{
    const check_kernel *kernel = s->kernel;
    const size_t sizes[TABLE_WRITTEN] = {sizeof(uint32_t), sizeof(uint32_t), s->group_total,
                                         kernel->memory_count * sizeof(uint32_t)};
    *zero_bytes = *copy_bytes = 0;
    for (screen_table table = 0; table < TABLE_WRITTEN; table++)
        s->tables[table] = take(zeros, zero_bytes, sizes[table]);
    for (uint32_t i = 0; i < kernel->source->binding_count; i++) {
        kept_resource *kept = &s->resources[i];
        bool has_table[TABLE_COUNT] = {false};
        for (uint32_t id = 0; id < kernel->memory_count; id++) {
            const ir_memory *memory = kernel->code->memories.items[id];
            if (memory->space != IR_SPACE_DEVICE || memory->binding != i || !memory->is_written)
                continue;
            kept->storage = storage_of(&s->seen->stage->bindings[i]);
            for (screen_table table = TABLE_OWNERS; table < TABLE_COUNT; table++) {
                has_table[table] |= kernel->screen->memories[id].tables[table] != NULL;
                kept->unit_bytes = kernel->screen->memories[id].tables[table] ? memory->unit_bytes : kept->unit_bytes;
            }
        }
        if (!kept->storage)
            continue;
        kept->unit_count = kept->unit_bytes ? ROUND_UP(kept->storage->size_bytes / kept->unit_bytes, BLOCK_UNITS) : 0;
        kept->copy = kernel->screen->reads_own_writes ? take(copies, copy_bytes, kept->storage->size_bytes) : NULL;
        for (screen_table table = TABLE_OWNERS; table < TABLE_COUNT; table++)
            kept->tables[table] =
                has_table[table] ? take(zeros, zero_bytes, kept->unit_count * table_unit_bytes(table)) : NULL;
    }
}

static bool reserve(screen_pages *pages, size_t size_bytes)
{
    if (size_bytes > pages->size_bytes) {
        os_pages_release(pages->start, pages->size_bytes);
        pages->start = os_pages_allocate(size_bytes);
        pages->size_bytes = pages->start ? size_bytes : 0;
    }
    return size_bytes <= pages->size_bytes;
}

void screen_room_release(screen_room *room)
{
    os_pages_release(room->zeros.start, room->zeros.size_bytes);
    os_pages_release(room->copies.start, room->copies.size_bytes);
    *room = (screen_room){0};
}

static bool make_tables(screening *s)
{
    screen_room *room = s->runner->room;
    size_t zero_bytes, copy_bytes;
    lay_out(s, NULL, NULL, &zero_bytes, &copy_bytes);
    for (uint32_t i = 0; i < s->kernel->source->binding_count; i++) {
        if (s->resources[i].unit_count * sizeof(uint32_t) > INT32_MAX)
            return false;
    }
    if (!reserve(&room->zeros, zero_bytes) || !reserve(&room->copies, copy_bytes))
        return false;
    lay_out(s, room->zeros.start, room->copies.start, &zero_bytes, &copy_bytes);
    return true;
}

static void locate_tables(void *context, cpu_memory *memories)
{
    const screening *s = context;
    const screen_plan *plan = s->kernel->screen;
    const uint64_t counts[TABLE_WRITTEN] = {1, 1, s->group_total, s->kernel->memory_count};
    for (screen_table table = 0; table < TABLE_WRITTEN; table++)
        memories[plan->tables[table]->id] = (cpu_memory){.data = s->tables[table], .count = counts[table]};
    for (uint32_t id = 0; id < s->kernel->memory_count; id++) {
        const ir_memory *memory = s->kernel->code->memories.items[id];
        if (!memory_is_resource(s->kernel, memory))
            continue;
        const cpu_storage *storage = storage_of(&s->seen->stage->bindings[memory->binding]);
        bool is_there = storage && memories[id].count, is_fresh = is_there && storage->shadow->unwritten_bytes;
        size_t start_bytes = is_there ? (size_t)((uint8_t *)memories[id].data - storage->data) : 0;
        memcpy(s->tables[TABLE_STARTS] + id * sizeof(uint32_t),
               &(uint32_t){is_fresh ? (uint32_t)start_bytes : UINT32_MAX}, sizeof(uint32_t));
        for (screen_table kind = TABLE_WRITTEN; kind < TABLE_COUNT; kind++) {
            const ir_memory *table = plan->memories[id].tables[kind];
            if (!table)
                continue;
            memories[table->id] = (cpu_memory){0};
            if (kind == TABLE_WRITTEN && is_fresh)
                memories[table->id] =
                    (cpu_memory){.data = storage->shadow->written, .count = storage->size_bytes / 8 + 1};
            else if (kind != TABLE_WRITTEN && is_there)
                memories[table->id] = (cpu_memory){.data = s->resources[memory->binding].tables[kind] +
                                                           start_bytes / memory->unit_bytes * table_unit_bytes(kind),
                                                   .count = memories[id].count};
        }
    }
}

/* ---- Work on whole resources, which the workers share ----------------------------------------------------------- */

static void share(screening *s, void (*work)(void *context, size_t piece))
{
    for (uint32_t i = 0; i < s->kernel->source->binding_count; i++) {
        s->now = &s->resources[i];
        if (s->now->storage)
            cpu_scheduler_share(s->runner->scheduler, work, s,
                                (s->now->storage->size_bytes + PIECE_BYTES - 1) / PIECE_BYTES);
    }
}

static void copy_piece(const kept_resource *kept, uint8_t *to, const uint8_t *from, size_t piece)
{
    size_t first = piece * PIECE_BYTES;
    if (kept->copy)
        memcpy(to + first, from + first, MIN(PIECE_BYTES, kept->storage->size_bytes - first));
}

static void save(void *context, size_t piece)
{
    const kept_resource *kept = ((const screening *)context)->now;
    copy_piece(kept, kept->copy, kept->storage->data, piece);
}

static void restore(void *context, size_t piece)
{
    const kept_resource *kept = ((const screening *)context)->now;
    copy_piece(kept, kept->storage->data, kept->copy, piece);
}

static size_t piece_start(const kept_resource *kept, size_t piece)
{
    return kept->unit_bytes ? MIN(piece * (PIECE_BYTES / kept->unit_bytes), kept->unit_count) : 0;
}

static void clear(void *context, size_t piece)
{
    const kept_resource *kept = ((const screening *)context)->now;
    size_t first = piece_start(kept, piece), count = piece_start(kept, piece + 1) - first;
    for (screen_table table = TABLE_OWNERS; table < TABLE_COUNT; table++) {
        if (kept->tables[table])
            memset(kept->tables[table] + first * table_unit_bytes(table), 0, count * table_unit_bytes(table));
    }
}

static void count_owners(void *context, size_t piece)
{
    screening *s = context;
    const uint32_t *owners = (const void *)s->now->tables[TABLE_OWNERS];
    const uint8_t *read = s->now->tables[TABLE_READ], *updated = s->now->tables[TABLE_UPDATED];
    size_t first = piece_start(s->now, piece), end = piece_start(s->now, piece + 1);
    uint32_t count = 0, conflicts = 0;
    static const uint32_t no_owners[BLOCK_UNITS];
    static const uint8_t no_flags[BLOCK_UNITS];
    for (size_t at = first; at < end; at += BLOCK_UNITS) {
        const uint32_t *owned = owners ? owners + at : no_owners;
        const uint8_t *is_read = read ? read + at : no_flags, *is_updated = updated ? updated + at : no_flags;
        for (size_t i = 0; i < BLOCK_UNITS; i++) {
            count += owned[i] != 0;
            conflicts |= (uint32_t)((owned[i] != 0) + is_read[i] + is_updated[i]) >> 1;
        }
    }
    atomic_fetch_add_explicit(&s->owned_count, count, memory_order_relaxed);
    if (conflicts)
        atomic_store_explicit(&s->has_conflict, true, memory_order_relaxed);
}

static void mark_written(const kept_resource *kept)
{
    const uint32_t *owners = (const void *)kept->tables[TABLE_OWNERS];
    check_shadow *shadow = owners ? kept->storage->shadow : NULL;
    for (size_t i = 0; shadow && shadow->unwritten_bytes && i < kept->unit_count; i++) {
        if (owners[i])
            shadow_mark_unit(shadow, i * kept->unit_bytes, kept->unit_bytes);
    }
}

/* ---- A dispatch ------------------------------------------------------------------------------------------------- */

static void swap_copies(const screening *s)
{
    for (uint32_t i = 0; i < s->kernel->source->binding_count; i++) {
        kept_resource *kept = &s->resources[i];
        if (kept->copy) {
            uint8_t *data = kept->storage->data;
            kept->storage->data = kept->copy;
            kept->copy = data;
        }
    }
}

/* The groups have not met, so each does the same again, and can do it in the copy. */
static void repeat_suspects(screening *s, treadle_error *error)
{
    observation again = *s->seen;
    again.order.wanted = s->tables[TABLE_SUSPECTS];
    swap_copies(s);
    s->runner->run(&again, error);
    swap_copies(s);
    s->seen->has_error = again.has_error;
}

/* False where the whole dispatch must be repeated. */
static bool screen(screening *s, treadle_error *error)
{
    observation first = *s->seen;
    first.screen = s->kernel->screen_mode;
    first.order.is_serial = s->kernel->screen->is_ordered;
    first.locate_own = locate_tables;
    first.locate_context = s;
    share(s, save);
    bool completed = s->runner->run(&first, error);
    s->seen->code = first.code;
    s->seen->memories = first.memories;
    share(s, count_owners);

    uint32_t signs, claim_count;
    memcpy(&signs, s->tables[TABLE_SIGNS], sizeof signs);
    memcpy(&claim_count, s->tables[TABLE_CLAIMS], sizeof claim_count);
    bool is_settled = completed && !(signs & SIGN_CONFLICT) && !atomic_load(&s->has_conflict) &&
                      claim_count == atomic_load(&s->owned_count) && !(signs & SIGN_SUSPECT && first.order.is_serial) &&
                      !reach_may_be_wrong(s->seen, s->kernel, signs);
    if (is_settled && signs & SIGN_SUSPECT)
        repeat_suspects(s, error);
    for (uint32_t i = 0; is_settled && i < s->kernel->source->binding_count; i++)
        mark_written(&s->resources[i]);
    if (!is_settled && !failed(error))
        share(s, restore);
    share(s, clear);
    memset(s->tables[0], 0,
           (size_t)(s->tables[TABLE_STARTS] - s->tables[0]) + s->kernel->memory_count * sizeof(uint32_t));
    return is_settled || failed(error);
}

void screen_run(observation *seen, const check_runner *runner, treadle_error *error)
{
    const check_kernel *kernel = screen_find_kernel(seen, runner, error);
    if (!kernel)
        return;
    screen_plan *plan = kernel->screen;
    if (plan && !plan->is_declined && !plan->was_in_vain) {
        arena memory = {0};
        screening s = {.seen = seen,
                       .runner = runner,
                       .kernel = kernel,
                       .resources = ARENA_ARRAY(&memory, kept_resource, kernel->source->binding_count + 1),
                       .group_total = count_groups(seen)};
        bool is_done = s.resources && make_tables(&s) && screen(&s, error);
        arena_release(&memory);
        if (is_done)
            return;
        plan->was_in_vain = true;
        screen_room_release(runner->room);
    } else if (plan) {
        plan->was_in_vain = false;
    }
    runner->run(seen, error);
}
