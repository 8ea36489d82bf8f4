/* check.h: the checker, printf and --trace, as the CPU device sees them. It adds hooks to a kernel's IR, and then
 * watches the kernel run, one group after another on one worker. */
#ifndef TREADLE_CPU_CHECK_CHECK_H
#define TREADLE_CPU_CHECK_CHECK_H

#include "cpu/abi.h"
#include "cpu/ir/ir.h"
#include "runtime/device.h"

typedef struct checker checker;           /* one for a device */
typedef struct check_kernel check_kernel; /* the sites of one instrumented kernel */
typedef struct check_shadow check_shadow; /* what is known of one buffer's or texture's bytes */

/* The `state` of each buffer and texture on the CPU device. A texture's levels are tightly packed in turn. */
typedef struct cpu_storage {
    uint8_t *data;
    size_t size_bytes;
    bool is_borrowed;
    cpu_level *levels;    /* a texture's */
    check_shadow *shadow; /* the checker's own; starts as NULL */
} cpu_storage;

/* Whether this kernel must run under hooks: the device checks or traces, or the kernel prints or asserts. */
bool check_is_wanted(const treadle_device *device, const program_kernel *source);

checker *checker_create(treadle_device *device, treadle_error *error);
void checker_destroy(checker *watcher);

/* Instruments a freshly imported kernel, under arena_protect. The result lives in the kernel's arena, which is kept.
 * The optimiser runs afterwards, and keeps each memory and its id. */
check_kernel *check_instrument(checker *watcher, ir_kernel *kernel, const program_kernel *source);

/* For each dispatch: begin; then for each group in order, begin_group and the kernel, with check_hook as its hook
 * and the checker as the context; then end. `memories` are those that the kernel is given. */
void check_begin_dispatch(checker *watcher, check_kernel *kernel, const device_stage *stage, const cpu_memory *memories,
                          const uint32_t group_count[3], treadle_error *error);
void check_begin_group(checker *watcher, const uint32_t group[3]);
cpu_hook check_hook;
void check_end_dispatch(checker *watcher, bool completed, treadle_error *error);

/* The host's changes, told only on a device that checks. Borrowed memory counts as written. */
void check_storage_written(cpu_storage *storage, size_t offset_bytes, size_t size_bytes, treadle_error *error);
void check_storage_copied(cpu_storage *to, size_t to_offset_bytes, const cpu_storage *from, size_t from_offset_bytes,
                          size_t size_bytes, treadle_error *error);
/* Reports group counts that nothing has written. */
void check_arguments_written(treadle_device *device, const device_dispatch *dispatch, treadle_error *error);
void check_storage_release(cpu_storage *storage);

#endif
