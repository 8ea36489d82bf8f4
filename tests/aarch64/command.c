/* command.c: linked into a copy of the treadle command, this sends its NEON kernels to the emulator, so that the job
 * suite runs at NEON on another processor. The linker's --wrap puts each function here in place of its namesake. */
#include <stdlib.h>
#include <string.h>

#include "cpu/schedule.h"
#include "support/emulator.h"

bool runs_here(const cpu_target *target) __asm__("__wrap_cpu_target_runs_here");
bool keep_image(cpu_image image, cpu_code *code, treadle_error *error) __asm__("__wrap_cpu_code_load");
cpu_outcome emulate(cpu_scheduler *scheduler, cpu_run *run) __asm__("__wrap_cpu_scheduler_run");

bool runs_here(const cpu_target *target)
{
    return target->isa == CPU_NEON;
}

bool keep_image(cpu_image image, cpu_code *code, treadle_error *error)
{
    (void)error;
    *code = (cpu_code){.plan = malloc(image.size_bytes), .object.size_bytes = image.size_bytes};
    if (!code->plan)
        abort();
    memcpy(code->plan, image.plan, image.size_bytes);
    return true;
}

/* An observer's hook cannot reach another process, so a kernel that calls one fails. */
cpu_outcome emulate(cpu_scheduler *scheduler, cpu_run *run)
{
    (void)scheduler;
    emulator_run((cpu_image){run->code->plan, run->code->object.size_bytes}, run->arguments.memories,
                 run->arguments.group_count);
    return CPU_COMPLETED;
}
