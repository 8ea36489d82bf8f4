/* cpu.h: what the parts of the CPU device share. */
#ifndef TREADLE_CPU_CPU_H
#define TREADLE_CPU_CPU_H

#include "base/os_terminal.h"
#include "cpu/import/import.h"
#include "cpu/observe/check/check.h"
#include "cpu/schedule.h"

/* So that the offset of each byte in it fits a signed word. */
#define CPU_MAX_RESOURCE_BYTES (UINT64_C(1) << 31)

typedef struct cpu_line_times {
    struct os_ticker *sampler; /* paused between dispatches */
    uint32_t fork_count;
    const struct cpu_variant *running;
    ARRAY(treadle_line_time *) lines;
    map by_place;
} cpu_line_times;

typedef struct cpu_device {
    arena memory;
    const cpu_target *target;
    const char *cache_folder; /* or NULL */
    const char *dump_folder;  /* or NULL */
    bool makes_drafts;
    cpu_scheduler *scheduler;
    uint32_t worker_count;
    cpu_line_times times;
    os_ticker *dog;
    uint32_t dog_fork_count;
    observers watching;
    screen_room room;
} cpu_device;

/* Which of the checker's or the recorder's runs a variant is for. {0} is the usual one. */
typedef struct cpu_purpose {
    uint32_t trial_wave_size;
    screen_mode screen;
    bool is_recorded;
} cpu_purpose;

/* A kernel, compiled for one choice of formats and samplers. */
typedef struct cpu_variant {
    struct cpu_variant *next;
    arena memory;
    import_binding *bindings; /* as in import_options */
    uint32_t state_count;     /* their number */
    uint64_t *versions;       /* by binding: of the array that its directories were filled from */
    bool keeps_groups;
    bool takes_any_size; /* as in cpu_bundled */
    cpu_purpose purpose;
    uint64_t drafted_threads; /* that it has run, if it is a draft */
    cpu_code code;            /* has no plan where the screen declines the kernel */
    observed_kernel observed; /* its `code` is NULL where it has no hooks */
    cpu_memory *memories;     /* filled for each dispatch */
    struct covered_kernel *covered;
    treadle_line_time **line_times; /* for each of its `noted_lines` */
    uint64_t *notes;                /* NULL unless it counts or is timed; else `note_count` for each worker */
    uint32_t note_count;
} cpu_variant;

/* variants.c. `group_count` may be NULL, for a dispatch of any usual shape. */
cpu_variant *cpu_find_variant(treadle_device *device, const device_stage *stage, const uint32_t *group_count,
                              cpu_purpose purpose, treadle_error *error);
/* bundled.c: the same for a kernel of a bundle. */
cpu_variant *cpu_find_bundled(treadle_device *device, const device_stage *stage, treadle_error *error);

/* states.c */
uint32_t cpu_wave_size(const treadle_device *device, const program_kernel *kernel);
import_binding cpu_binding_state(const device_stage *stage, uint32_t binding);
bool cpu_binding_suits(const cpu_variant *variant, const device_stage *stage, uint32_t binding);
bool cpu_variant_suits(const cpu_variant *variant, const device_stage *stage, bool keeps_groups);
void cpu_release_variants(treadle_device *device, void *compiled);

/* locate.c */
bool cpu_binding_is_apart(const device_stage *stage, uint32_t binding); /* as in import_binding */
bool cpu_locate_memories(cpu_variant *variant, const device_stage *stage, treadle_error *error);
void cpu_release_directories(cpu_variant *variant);
import_binding cpu_element_state(const program_binding *binding, const device_binding *element);
/* One more than its index among the states of binding `array`, or 0. */
uint32_t cpu_find_state(const import_binding *bindings, uint32_t array, const import_binding *state);

static inline bool cpu_knows_array(const cpu_variant *variant, const device_stage *stage, uint32_t binding)
{
    return variant->versions[binding] && variant->versions[binding] == stage->bindings[binding].version;
}

/* notes.c. `timed` may be NULL. A `thread_count` of 0 drops the run's counts. */
bool cpu_notes_prepare(cpu_device *cpu, cpu_variant *variant, const program *source, const ir_kernel *timed);
void cpu_notes_begin(treadle_device *device, cpu_variant *variant, treadle_error *error);
void cpu_notes_end(treadle_device *device, cpu_variant *variant, uint64_t thread_count);
const treadle_line_time *const *cpu_line_times_list(treadle_device *device, size_t *count);
void cpu_line_times_release(cpu_line_times *times);

/* dispatch.c */
void cpu_dispatch(treadle_device *device, const device_dispatch *dispatch, treadle_error *error);

/* storage.c: as in device_functions. */
void cpu_buffer_create(treadle_buffer *buffer, treadle_error *error);
void cpu_buffer_destroy(treadle_buffer *buffer);
void cpu_buffer_write(treadle_buffer *buffer, size_t offset_bytes, const void *data, size_t size_bytes,
                      treadle_error *error);
void cpu_buffer_read(treadle_buffer *buffer, size_t offset_bytes, void *data, size_t size_bytes, treadle_error *error);
void cpu_buffer_copy(treadle_buffer *to, size_t to_offset_bytes, treadle_buffer *from, size_t from_offset_bytes,
                     size_t size_bytes, treadle_error *error);
void cpu_texture_create(treadle_texture *texture, treadle_error *error);
void cpu_texture_destroy(treadle_texture *texture);
void cpu_texture_write(treadle_texture *texture, uint32_t mip, const void *data, treadle_error *error);
void cpu_texture_read(treadle_texture *texture, uint32_t mip, void *data, treadle_error *error);
void cpu_texture_copy(treadle_texture *to, treadle_texture *from, treadle_error *error);
/* Where a level starts in its texture's data. `mip` may be one past the last. */
size_t cpu_level_offset(const treadle_texture *texture, uint32_t mip);

#endif
