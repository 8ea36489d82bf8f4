/* work.h: a dispatch or a draw as both GPU back ends see it: one flat list of bindings, and a key that says which of a
 * kernel's compiled variants fits them. */
#ifndef TREADLE_GPU_WORK_H
#define TREADLE_GPU_WORK_H

#include "base/pool.h"
#include "gpu/rewrite/rewrite.h"
#include "runtime/device.h"

enum { GPU_BINDING_LIMIT = 128, GPU_SLOT_LIMIT = GPU_BINDING_LIMIT + 1 };

typedef enum gpu_slot_kind {
    SLOT_UNIFORM_BUFFER,
    SLOT_STORAGE_BUFFER,
    SLOT_UNIFORM_TEXELS,
    SLOT_STORAGE_TEXELS,
    SLOT_SAMPLED_IMAGE,
    SLOT_STORAGE_IMAGE,
    SLOT_SAMPLER,
    SLOT_IMAGE_AND_SAMPLER,
    SLOT_PUSH_CONSTANTS,
    SLOT_ADDRESSES, /* the buffers that a pointer may lead to */
    SLOT_KIND_COUNT,
} gpu_slot_kind;

typedef struct gpu_slot {
    gpu_slot_kind kind;
    const program_binding *declared;
    const device_binding *bound; /* `moved`, where the bytes had to be copied elsewhere */
    const device_binding *asked;
    device_binding moved, retyped; /* `asked` may be the second */
} gpu_slot;

typedef struct gpu_key {
    uint64_t pixel_hash;
    uint32_t topology, blend, depth_test, target_format;
    struct {
        uint16_t stride;
        uint8_t format, per_instance;
    } attributes[DEVICE_ATTRIBUTE_LIMIT]; /* up to the first with no format */
    rewrite_binding bindings[GPU_BINDING_LIMIT];
} gpu_key;

typedef struct gpu_work {
    treadle_device *device;
    const treadle_draw_desc *draw; /* NULL for a dispatch */
    device_stage stages[2];
    uint32_t stage_count;
    gpu_slot slots[GPU_SLOT_LIMIT]; /* the first stage's, then the second's */
    uint32_t slot_count;
    bool watches_loops; /* through one more slot, which comes last */
    device_binding loop_report;
    gpu_key key;
} gpu_work;

/* What the shared code needs to know of a device. */
typedef struct gpu_traits {
    size_t alignment_bytes[SLOT_KIND_COUNT]; /* of a view's offset; 0 where the kind is no buffer */
    bool can_filter[TREADLE_FORMAT_RG11B10F + 1];
    bool lacks_lod_bias;
    treadle_buffer *loop_report; /* where the driver cuts long loops short */
    /* Runs under arena_protect, and stores what it builds in `*pipeline` at once, so that `release` can undo it. */
    void (*compile)(const gpu_work *work, arena *memory, void **pipeline, treadle_error *error);
    void (*release)(treadle_device *device, void *pipeline);
} gpu_traits;

void gpu_work_for_kernel(gpu_work *work, treadle_device *device, const device_stage *stage, treadle_error *error);
void gpu_work_for_draw(gpu_work *work, treadle_device *device, const device_draw *draw, treadle_error *error);
/* With no device, and each resource taken to have the format and state that it declares. The key is filled in. */
void gpu_work_for_export(gpu_work *work, arena *memory, const program_kernel *kernel, treadle_error *error);
/* Of descriptors: 1, or for an array one more than reach its last element that is bound. */
uint32_t gpu_slot_length(const gpu_slot *slot);
gpu_slot_kind gpu_slot_kind_of(const program_binding *binding);
/* With `bindings`, `first_slot` and `partner` set. */
rewrite_options gpu_rewrite_options(const gpu_work *work, uint32_t stage);

/* Finds the back end's pipeline for this work, or compiles it. NULL on failure. */
void *gpu_pipeline(gpu_work *work, const gpu_traits *traits, treadle_error *error);
void gpu_release_pipelines(treadle_device *device, const gpu_traits *traits, void *compiled);

/* A view that starts where the API allows none, or is too short for a cbuffer, is served from a copy. The second call
 * copies back what was written and frees the copies, so make it even after a failure. */
void gpu_move_views(gpu_work *work, const gpu_traits *traits, treadle_error *error);
void gpu_restore_views(gpu_work *work, treadle_error *error);

/* For a device that has just opened, by its name. The third follows a dispatch or draw, and fails if a loop was cut. */
void gpu_loop_watch_open(treadle_device *device, gpu_traits *traits, treadle_error *error);
void gpu_loop_watch_add(gpu_work *work, const gpu_traits *traits);
void gpu_loop_watch_check(const gpu_work *work, treadle_error *error);

/* Direct3D numbers vertices and instances from 0 whatever an indirect draw's first ones are. So this copies only the
 * two counts, to the start of `*scratch`, which it makes when first needed. */
void gpu_copy_draw_counts(treadle_buffer **scratch, const treadle_draw_desc *draw, treadle_error *error);
treadle_buffer *gpu_scratch_create(treadle_device *device, size_t size_bytes, treadle_error *error);
void gpu_scratch_destroy(treadle_buffer *scratch);

/* memcpy, with helpers that it starts when first needed. */
void gpu_copy_bytes(pool **helpers, void *to, const void *from, size_t size_bytes);

/* The code does any comparing, and a format that cannot be filtered is point sampled: by now that is an integer one, or
 * the filter is between mips alone. `format` may be TREADLE_FORMAT_NONE. */
treadle_sampler gpu_sampler_for(const treadle_sampler *asked, treadle_format format, const gpu_traits *traits);
bool gpu_sampler_uses(const treadle_sampler *state, treadle_address mode);
bool gpu_samplers_equal(const treadle_sampler *a, const treadle_sampler *b);

/* Reports a cancellation, or a wait since `start_ns` that has passed the timeout. `kernel` may be NULL. */
bool gpu_should_stop(treadle_device *device, uint64_t start_ns, const program_kernel *kernel, treadle_error *error);
bool gpu_was_cancelled(treadle_device *device, const program_kernel *kernel, treadle_error *error);

#endif
