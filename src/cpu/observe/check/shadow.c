/* shadow.c: keeps the shadows of buffers and textures in step with what the host does to them. */
#include "cpu/observe/check/shadow.h"

#include <stdlib.h>
#include <string.h>

#include "base/os.h"

void cell_table_release(cell_table *table)
{
    os_pages_release(table->cells, table->count * sizeof(race_cell));
    *table = (cell_table){0};
}

bool cell_table_prepare(cell_table *table, size_t count, uint32_t generation)
{
    if (count <= table->count && generation == table->generation)
        return true;
    cell_table_release(table);
    race_cell *cells = os_pages_allocate(MAX(count, 1) * sizeof(race_cell));
    if (cells)
        *table = (cell_table){cells, MAX(count, 1), generation};
    return cells != NULL;
}

static bool make_bits(check_shadow *shadow, size_t size_bytes, treadle_error *error)
{
    if (shadow->written)
        return true;
    shadow->written = heap_allocate(size_bytes / 8 + 1, 1, error);
    if (shadow->written && !shadow->unwritten_bytes)
        memset(shadow->written, 0xff, size_bytes / 8 + 1);
    return shadow->written != NULL;
}

check_shadow *shadow_of(cpu_storage *storage, treadle_error *error)
{
    if (!storage->shadow && (storage->shadow = heap_allocate(1, sizeof(check_shadow), error)))
        storage->shadow->unwritten_bytes = storage->is_borrowed ? 0 : storage->size_bytes;
    check_shadow *shadow = storage->shadow;
    return !shadow || !shadow->unwritten_bytes || make_bits(shadow, storage->size_bytes, error) ? shadow : NULL;
}

static bool is_written(const check_shadow *shadow, size_t byte)
{
    return !shadow_missing_bits(shadow, byte, 1);
}

void check_storage_written(cpu_storage *storage, size_t offset_bytes, size_t size_bytes, treadle_error *error)
{
    check_shadow *shadow = shadow_of(storage, error);
    if (!shadow)
        return;
    if (size_bytes == storage->size_bytes) {
        free(shadow->written);
        shadow->written = NULL;
        shadow->unwritten_bytes = 0;
    }
    for (size_t byte = offset_bytes, end = offset_bytes + size_bytes; byte < end && shadow->unwritten_bytes;) {
        uint32_t unit_bytes = byte % 4 == 0 && end - byte >= 4 ? 4 : 1;
        shadow_mark_unit(shadow, byte, unit_bytes);
        byte += unit_bytes;
    }
}

void check_storage_copied(cpu_storage *to, size_t to_offset_bytes, const cpu_storage *from, size_t from_offset_bytes,
                          size_t size_bytes, treadle_error *error)
{
    if (from->is_borrowed || to->is_borrowed || (from->shadow && !from->shadow->unwritten_bytes)) {
        check_storage_written(to, to_offset_bytes, size_bytes, error);
        return;
    }
    check_shadow *shadow = shadow_of(to, error);
    if (!shadow || !make_bits(shadow, to->size_bytes, error))
        return;
    for (size_t n = 0; n < size_bytes; n++) {
        size_t i = to_offset_bytes > from_offset_bytes ? size_bytes - 1 - n : n; /* the two may overlap */
        size_t byte = to_offset_bytes + i;
        if (from->shadow && from->shadow->written && is_written(from->shadow, from_offset_bytes + i)) {
            shadow_mark_unit(shadow, byte, 1);
        } else if (is_written(shadow, byte)) {
            shadow->written[byte / 8] ^= (uint8_t)(1u << byte % 8);
            shadow->unwritten_bytes++;
        }
    }
}

void check_arguments_written(treadle_device *device, const device_dispatch *dispatch, treadle_error *error)
{
    const check_shadow *shadow = shadow_of(dispatch->arguments->state, error);
    const treadle_kernel_info *info = &dispatch->stage.kernel->info;
    for (uint32_t axis = 0; shadow && shadow->unwritten_bytes && axis < 3; axis++) {
        size_t byte = dispatch->arguments_offset_bytes + axis * sizeof(uint32_t);
        if (!shadow_missing_bits(shadow, byte, sizeof(uint32_t)))
            continue;
        diagnostic *finding = device->findings->add(
            device, TREADLE_SEVERITY_ERROR, KIND_UNINITIALIZED, &info->location, NULL, NULL, 1,
            "the indirect dispatch of %s takes its groups along %c from byte %zu, which nothing has written",
            info->name, "xyz"[axis], byte);
        diagnostic_help(finding, "write all three counts, with 1 for an axis that is not used");
        return;
    }
}

void check_storage_release(cpu_storage *storage)
{
    if (!storage->shadow)
        return;
    free(storage->shadow->written);
    free(storage->shadow);
    storage->shadow = NULL;
}
