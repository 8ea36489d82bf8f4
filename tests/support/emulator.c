/* emulator.c: the host's side of emulator.h. */
#define _DEFAULT_SOURCE
#include "support/emulator.h"

#if defined(_WIN32)
bool emulator_is_present(void)
{
    return false;
}

void emulator_run(cpu_image image, const cpu_memory *memories, const uint32_t group_count[3])
{
    (void)image, (void)memories, (void)group_count;
}
#else
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/outcome.h"

bool emulator_is_present(void)
{
    return getenv("TREADLE_AARCH64_RUNNER") != NULL;
}

/* The bytes of one cpu_memory. */
typedef struct range {
    uint8_t *start;
    size_t size_bytes, offset;
    uint32_t index;
} range;

typedef struct packing {
    arena memory;
    ARRAY(cpu_memory) memories;
    ARRAY(range) ranges;
} packing;

static void add_range(packing *self, const cpu_memory_plan *plan, uint32_t index)
{
    const cpu_memory *memory = &self->memories.items[index];
    if (!memory->count)
        return;
    size_t size_bytes = plan->space == IR_SPACE_LEVELS ? memory->count * sizeof(cpu_level)
                                                       : (memory->count - 1) * plan->stride_bytes + plan->element_bytes;
    ARRAY_PUSH(&self->memory, self->ranges, (range){memory->data, size_bytes, 0, index});
}

static void list_memories(packing *self, const cpu_plan *plan, const cpu_memory *memories, size_t memories_offset)
{
    for (uint32_t id = 0; id < plan->memory_count; id++)
        ARRAY_PUSH(&self->memory, self->memories,
                   plan->memories[id].space < IR_SPACE_TABLE ? memories[id] : (cpu_memory){0});
    for (uint32_t id = 0; id < plan->memory_count; id++) {
        if (plan->memories[id].space != IR_SPACE_DIRECTORY) {
            add_range(self, &plan->memories[id], id);
            continue;
        }
        uintptr_t offset = memories_offset + self->memories.count * sizeof(cpu_memory);
        memcpy((void *)&self->memories.items[id].data, &offset, sizeof offset);
        memcpy((void *)&self->memories.items[++id].data, &offset, sizeof offset);
        for (uint64_t i = 0; i < memories[id].count; i++) {
            ARRAY_PUSH(&self->memory, self->memories, ((const cpu_memory *)memories[id].data)[i]);
            add_range(self, &plan->memories[id], self->memories.count - 1);
        }
    }
}

static int compare_starts(const void *first, const void *second)
{
    uintptr_t a = (uintptr_t)((const range *)first)->start, b = (uintptr_t)((const range *)second)->start;
    return (a > b) - (a < b);
}

/* Ranges that overlap here do so in the file too, and each keeps its alignment. Returns the file's size. */
static size_t place_ranges(packing *self, size_t end)
{
    uintptr_t host_end = 0;
    if (self->ranges.count)
        qsort(self->ranges.items, self->ranges.count, sizeof(range), compare_starts);
    for (uint32_t i = 0; i < self->ranges.count; i++) {
        range *each = &self->ranges.items[i];
        uintptr_t start = (uintptr_t)each->start;
        each->offset = start < host_end ? end - (host_end - start) : ROUND_UP(end, 64) + start % 64;
        memcpy((void *)&self->memories.items[each->index].data, &each->offset, sizeof each->offset);
        host_end = MAX(host_end, start + each->size_bytes);
        end = MAX(end, each->offset + each->size_bytes);
    }
    return end;
}

static void run_process(char *path)
{
    char *arguments[] = {"qemu-aarch64", getenv("TREADLE_AARCH64_RUNNER"), path, NULL};
    pid_t child = 0;
    int status = 0;
    assert_int_equal(posix_spawnp(&child, arguments[0], NULL, NULL, arguments, (char *[]){NULL}), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

void emulator_run(cpu_image image, const cpu_memory *memories, const uint32_t group_count[3])
{
    char path[] = "/tmp/treadle-emulator-XXXXXX";
    int file = mkstemp(path);
    packing self = {0};
    emulator_header header = {.image_bytes = image.size_bytes,
                              .memories_offset = ROUND_UP(sizeof header + image.size_bytes, 64)};
    memcpy(header.group_count, group_count, 3 * sizeof(uint32_t));
    list_memories(&self, image.plan, memories, header.memories_offset);
    header.memory_count = self.memories.count;
    size_t list_bytes = header.memory_count * sizeof(cpu_memory);
    header.file_bytes = place_ranges(&self, header.memories_offset + list_bytes) + 64;
    assert_true(file >= 0 && ftruncate(file, (off_t)header.file_bytes) == 0);
    assert_int_equal(write(file, &header, sizeof header), sizeof header);
    assert_int_equal(write(file, image.plan, image.size_bytes), image.size_bytes);
    assert_int_equal(pwrite(file, self.memories.items, list_bytes, (off_t)header.memories_offset), list_bytes);
    const range *ranges = self.ranges.items;
    for (uint32_t i = 0; i < self.ranges.count; i++)
        assert_int_equal(pwrite(file, ranges[i].start, ranges[i].size_bytes, (off_t)ranges[i].offset),
                         ranges[i].size_bytes);

    run_process(path);
    for (uint32_t i = 0; i < self.ranges.count; i++)
        assert_int_equal(pread(file, ranges[i].start, ranges[i].size_bytes, (off_t)ranges[i].offset),
                         ranges[i].size_bytes);
    arena_release(&self.memory);
    close(file);
    unlink(path);
}
#endif
