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

static size_t size_of(const cpu_memory_plan *plan, const cpu_memory *memory)
{
    bool has_data = plan->space == IR_SPACE_DEVICE && memory->count;
    return has_data ? (memory->count - 1) * plan->stride_bytes + plan->element_bytes : 0;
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
    const cpu_plan *plan = image.plan;
    assert_true(file >= 0 && plan->memory_count <= EMULATOR_MAX_MEMORIES);
    emulator_header header = {.image_bytes = image.size_bytes, .file_bytes = sizeof header + image.size_bytes};
    memcpy(header.group_count, group_count, 3 * sizeof(uint32_t));
    for (uint32_t id = 0; id < plan->memory_count; id++) {
        size_t size = size_of(&plan->memories[id], &memories[id]);
        header.offsets[id] = ROUND_UP(header.file_bytes, 16);
        header.counts[id] = memories[id].count;
        header.file_bytes = header.offsets[id] + size;
        assert_true(!size || pwrite(file, memories[id].data, size, (off_t)header.offsets[id]) == (ssize_t)size);
    }
    assert_int_equal(write(file, &header, sizeof header), sizeof header);
    assert_int_equal(write(file, plan, image.size_bytes), image.size_bytes);

    run_process(path);
    for (uint32_t id = 0; id < plan->memory_count; id++) {
        size_t size = size_of(&plan->memories[id], &memories[id]);
        assert_true(!size || pread(file, memories[id].data, size, (off_t)header.offsets[id]) == (ssize_t)size);
    }
    close(file);
    unlink(path);
}
#endif
