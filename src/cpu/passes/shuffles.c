/* shuffles.c: finds accesses to a plane whose lanes lie the same way in every batch, however odd that way is: the
 * strides of a scan, the butterflies of an FFT, a tile's columns. They take whole vectors and fixed shuffles. */
#include "cpu/abi.h"
#include "cpu/passes/threads.h"

typedef struct fitting {
    const thread_table *table;
    int64_t places[CPU_MAX_LANES], *starts;
    bool is_placed[CPU_MAX_LANES], *is_reached; /* by lane, and by batch */
    uint32_t reached_count;
} fitting;

/* Some lane that an earlier batch has placed ties this one to it. */
static bool fit_batch(fitting *f, uint32_t batch, const uint32_t *indices, const uint32_t *reaching, uint32_t count)
{
    bool is_tied = !f->reached_count;
    for (uint32_t lane = 0; lane < f->table->width; lane++) {
        f->is_reached[batch] |= reaching[lane] != 0;
        if (reaching[lane] && f->is_placed[lane]) {
            f->starts[batch] = indices[lane] - f->places[lane];
            is_tied = true;
        }
    }
    f->reached_count += f->is_reached[batch];
    for (uint32_t lane = 0; lane < f->table->width; lane++) {
        int64_t place = indices[lane] - f->starts[batch];
        if (!reaching[lane])
            continue;
        if (!is_tied || indices[lane] >= count || (f->is_placed[lane] && place != f->places[lane]))
            return false;
        f->places[lane] = place;
        f->is_placed[lane] = true;
    }
    return true;
}

/* Where the starts move so that no place is negative and, if they all can, so that they are aligned. */
static int64_t find_origin(const fitting *f, uint32_t native, uint32_t slide)
{
    int64_t origin = INT64_MAX;
    for (uint32_t lane = 0; lane < f->table->width; lane++)
        origin = f->is_placed[lane] ? MIN(origin, f->places[lane]) : origin;
    for (uint32_t batch = 0; batch < f->table->count / f->table->width; batch++) {
        if (f->is_reached[batch] && f->starts[batch] % native)
            return origin - slide;
    }
    return origin & -(int64_t)native;
}

/* The vectors of the plane that each vector of lanes touches, in all; too many where two lanes would store to one. */
static uint32_t count_rows(const uint32_t *places, uint32_t width, uint32_t native, bool stores)
{
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < width; lane++) {
        bool is_new = places[lane] != IR_NO_PLACE;
        for (uint32_t other = 0; other < lane && places[lane] != IR_NO_PLACE; other++) {
            if (stores && places[other] == places[lane])
                return UINT32_MAX;
            is_new &= other / native != lane / native || places[other] / native != places[lane] / native;
        }
        count += is_new;
    }
    return count;
}

static void find_step(ir_shuffle *found, const fitting *f)
{
    uint32_t batch_count = f->table->count / f->table->width, first = 0;
    while (!f->is_reached[first])
        first++;
    found->step =
        first + 1 < batch_count && f->is_reached[first + 1] ? found->starts[first + 1] - found->starts[first] : 0;
    found->start = found->starts[first] - (int32_t)first * found->step;
    bool is_even = true;
    for (uint32_t batch = first; batch < batch_count; batch++)
        is_even &= !f->is_reached[batch] || found->starts[batch] == found->start + (int32_t)batch * found->step;
    found->starts = is_even ? NULL : found->starts;
}

const ir_shuffle *ir_find_shuffle(thread_table *t, const ir_node *access, const cpu_target *target, uint32_t slide)
{
    arena *memory = t->kernel->memory;
    uint32_t width = t->width, batch_count = t->count / width, native = MIN(width, target->lane_count);
    const uint32_t *indices = access->op == IR_ATOMIC ? NULL : threads_values(t, access->args[IR_INDEX]);
    if (!indices)
        return NULL;
    const uint32_t *reaching = threads_reaching(t, access->list);
    fitting f = {t, .starts = ARENA_ARRAY(memory, int64_t, batch_count),
                 .is_reached = ARENA_ARRAY(memory, bool, batch_count)};
    for (size_t batch = 0; batch < batch_count; batch++) {
        if (!fit_batch(&f, (uint32_t)batch, indices + batch * width, reaching + batch * width, access->memory->count))
            return NULL;
    }
    if (!f.reached_count)
        return NULL;

    int64_t origin = find_origin(&f, native, slide), extent = 0;
    uint32_t *places = ARENA_ARRAY(memory, uint32_t, width);
    for (uint32_t lane = 0; lane < width; lane++) {
        places[lane] = f.is_placed[lane] ? (uint32_t)(f.places[lane] - origin) : IR_NO_PLACE;
        extent = f.is_placed[lane] ? MAX(extent, ROUND_UP(places[lane] + 1, native)) : extent;
    }
    /* A plane has a batch's width of zeros on each side. */
    int32_t *starts = ARENA_ARRAY(memory, int32_t, batch_count);
    for (uint32_t batch = 0; batch < batch_count; batch++) {
        starts[batch] = (int32_t)(f.starts[batch] + origin);
        if (f.is_reached[batch] &&
            (starts[batch] < -(int32_t)width || starts[batch] + extent > access->memory->count + width))
            return NULL;
    }
    bool stores = access->op == IR_STORE;
    uint32_t most = t->kernel->is_compact ? 2 : target->isa == CPU_AVX512 && !stores ? native : native / 2;
    if (count_rows(places, width, native, stores) > most * (width / native))
        return NULL;

    ir_shuffle *found = ARENA_NEW(memory, ir_shuffle);
    *found = (ir_shuffle){.places = places, .starts = starts, .fits_idle_batches = f.reached_count == batch_count};
    find_step(found, &f);
    return found;
}
