/* runner.c: the AArch64 side of support/emulator.h. It runs the kernel in the file, in place, on three workers. */
#define _DEFAULT_SOURCE
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cpu/schedule.h"
#include "support/emulator.h"

int main(int argc, char **argv)
{
    emulator_header header;
    int descriptor = argc == 2 ? open(argv[1], O_RDWR) : -1;
    if (descriptor < 0 || read(descriptor, &header, sizeof header) != sizeof header)
        return 1;
    char *file = mmap(NULL, header.file_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    treadle_error error = {0};
    cpu_code code;
    if (file == MAP_FAILED ||
        !cpu_code_load((cpu_image){(const void *)(file + sizeof header), header.image_bytes}, &code, &error)) {
        fputs(error.report ? treadle_report_get(error.report, 0)->message : "the file cannot be mapped", stderr);
        return 1;
    }

    cpu_memory *memories = (void *)(file + header.memories_offset);
    for (uint64_t i = 0; i < header.memory_count; i++)
        memories[i].data = memories[i].data ? file + (uintptr_t)memories[i].data : NULL;
    atomic_bool stop = false;
    cpu_run run = {.code = &code, .arguments = {.memories = memories, .stop = &stop}};
    memcpy(run.arguments.group_count, header.group_count, sizeof run.arguments.group_count);
    code.item_ns = 1e6; /* so that even this little work is shared */
    cpu_scheduler *scheduler = cpu_scheduler_create(3);
    bool completed = scheduler && cpu_scheduler_run(scheduler, &run) == CPU_COMPLETED;
    cpu_scheduler_destroy(scheduler);
    cpu_code_release(&code);
    return !completed;
}
