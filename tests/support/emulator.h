/* emulator.h: runs a kernel that was compiled for NEON under qemu, with an AArch64 build of treadle's own loader and
 * scheduler. The two processes share one file: a header, the image, and then each memory. */
#ifndef TREADLE_TESTS_SUPPORT_EMULATOR_H
#define TREADLE_TESTS_SUPPORT_EMULATOR_H

#include "cpu/code.h"

enum { EMULATOR_MAX_MEMORIES = 64 };

typedef struct emulator_header {
    uint32_t group_count[4];
    uint64_t image_bytes, file_bytes;
    uint64_t offsets[EMULATOR_MAX_MEMORIES], counts[EMULATOR_MAX_MEMORIES];
} emulator_header;

/* $TREADLE_AARCH64_RUNNER names the build of aarch64/runner.c. */
bool emulator_is_present(void);
void emulator_run(cpu_image image, const cpu_memory *memories, const uint32_t group_count[3]);

#endif
