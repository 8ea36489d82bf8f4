/* unordered.c: pairs the elements of two blocks whatever their order. Both are sorted, and then walked together.
 * Under a tolerance, nearly equal first fields can sort either way, so an element looks a little way ahead too. */
#include <stdlib.h>

#include "job/compare.h"

#define LOOK_AHEAD_LIMIT 2048u
#define UNPAIRED SIZE_MAX

typedef struct row {
    const treadle_value *values;
    uint32_t width;
    bool is_paired;
    size_t element;
} row;

/* NaN comes last. */
static int compare_rows(const void *first, const void *second)
{
    const row *a = first, *b = second;
    for (uint32_t i = 0; i < a->width; i++) {
        int order = value_compare(a->values[i], b->values[i]);
        if (order)
            return order;
    }
    return 0;
}

static row *sort_rows(arena *memory, const data_block *block)
{
    const data_layout *layout = &block->layout;
    row *rows = ARENA_ARRAY(memory, row, block->count + 1);
    treadle_value *values = ARENA_ARRAY(memory, treadle_value, block->count * layout->column_count);
    for (size_t element = 0; element < block->count; element++) {
        rows[element] = (row){.values = values, .width = layout->column_count, .element = element};
        for (uint32_t i = 0; i < layout->column_count; i++)
            *values++ = data_load(layout, &layout->columns[i], data_block_element(block, element));
    }
    qsort(rows, block->count, sizeof(row), compare_rows);
    return rows;
}

/* How many of the fields match, counting from the first. */
static uint32_t count_close(const comparison *self, const row *wanted, const row *got)
{
    uint32_t count = 0;
    while (count < got->width &&
           comparison_is_close(self, &self->got.layout.columns[count], wanted->values[count], got->values[count]))
        count++;
    return count;
}

/* Pairs what is equal or, with `loosely`, close. */
static void pair_rows(const comparison *self, row *wanted, const row *got, bool loosely, size_t *partners)
{
    const row *end = wanted + self->got.count;
    for (const row *each = got; each < got + self->got.count; each++) {
        if (partners[each->element] != UNPAIRED)
            continue;
        while (wanted < end &&
               (wanted->is_paired || (compare_rows(wanted, each) < 0 && !(loosely && count_close(self, wanted, each)))))
            wanted++;
        for (row *candidate = wanted; candidate < end && candidate - wanted < (loosely ? LOOK_AHEAD_LIMIT : 1);
             candidate++) {
            uint32_t close_count = count_close(self, candidate, each);
            if (close_count == 0)
                break;
            if (close_count == each->width && !candidate->is_paired) {
                candidate->is_paired = true;
                partners[each->element] = candidate->element;
                break;
            }
        }
    }
}

const size_t *comparison_pair_elements(const comparison *self)
{
    arena *memory = &self->run->scratch;
    size_t count = self->got.count, *partners = ARENA_ARRAY(memory, size_t, count);
    row *wanted = sort_rows(memory, &self->wanted);
    const row *got = sort_rows(memory, &self->got);
    for (size_t i = 0; i < count; i++)
        partners[i] = UNPAIRED;
    pair_rows(self, wanted, got, self->tolerance > 0, partners);
    for (size_t i = 0; i < count; i++) {
        if (partners[got[i].element] != UNPAIRED)
            continue;
        while (wanted->is_paired)
            wanted++;
        partners[got[i].element] = wanted++->element;
    }
    return partners;
}
