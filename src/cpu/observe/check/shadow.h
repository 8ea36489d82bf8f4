/* shadow.h: what is known of a buffer's or a texture's bytes: which were written, and who touched them last. */
#ifndef TREADLE_CPU_OBSERVE_SHADOW_H
#define TREADLE_CPU_OBSERVE_SHADOW_H

#include "cpu/observe/check/check.h"
#include "cpu/observe/check/order.h"

/* The accesses to one word or texel that a later one could race with. In each pair the first is the latest, and the
 * second is one that was not ordered before it, from an earlier group if there is any. */
typedef struct race_cell {
    stamp writes[2]; /* stores of the present value, or else atomics */
    stamp others[2]; /* loads, and the write that those replaced */
} race_cell;

/* Stamps from earlier dispatches are ordered before everything, so one table serves each dispatch in turn, whatever
 * it writes, and is never cleared between them. */
typedef struct cell_table {
    race_cell *cells;
    size_t count;
    uint32_t generation; /* the timeline's, when they were last cleared */
} cell_table;

typedef struct check_shadow {
    size_t unwritten_bytes;
    uint8_t *written; /* a bit for each byte; may be NULL once none is unwritten */
    /* While a dispatch is set up, for all the views of the storage. */
    uint32_t cell_bytes;
    size_t first_cell;
} check_shadow;

/* Makes room for `count` cells with no stamp from another generation. False when memory runs out. */
bool cell_table_prepare(cell_table *table, size_t count, uint32_t generation);
void cell_table_release(cell_table *table);

/* The storage's shadow, made if need be. */
check_shadow *shadow_of(cpu_storage *storage, treadle_error *error);

/* These two take a unit of 1, 2 or 4 bytes, of a shadow that has unwritten ones. */
static inline uint32_t shadow_missing_bits(const check_shadow *shadow, size_t byte, uint32_t unit_bytes)
{
    return ((1u << unit_bytes) - 1) << byte % 8 & (shadow->written[byte / 8] ^ 0xffu);
}

static inline void shadow_mark_unit(check_shadow *shadow, size_t byte, uint32_t unit_bytes)
{
    uint32_t missing = shadow_missing_bits(shadow, byte, unit_bytes);
    shadow->written[byte / 8] |= (uint8_t)missing;
    for (; missing; missing &= missing - 1)
        shadow->unwritten_bytes--;
}

#endif
