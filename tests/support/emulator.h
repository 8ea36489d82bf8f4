/* emulator.h: runs a kernel that was compiled for NEON under qemu, with an AArch64 build of treadle's own loader and
 * scheduler. The two processes share one file: a header, the image, a cpu_memory for each memory and
 * each entry of a directory, and then the data. In the file, a `data` is an offset. */
#ifndef TREADLE_TESTS_SUPPORT_EMULATOR_H
#define TREADLE_TESTS_SUPPORT_EMULATOR_H

#include "cpu/code.h"

typedef struct emulator_header {
    uint32_t group_count[4];
    uint64_t image_bytes, file_bytes;
    uint64_t memories_offset, memory_count;
} emulator_header;

/* $TREADLE_AARCH64_RUNNER names the build of aarch64/runner.c. */
bool emulator_is_present(void);
void emulator_run(cpu_image image, const cpu_memory *memories, const uint32_t group_count[3]);

#endif
