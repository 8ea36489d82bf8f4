/* device.h: the table of functions that a back end provides, and the objects that it is handed.
 * The runtime has checked every argument, binding and limit before it calls, and never calls with a failed error. */
#ifndef TREADLE_RUNTIME_DEVICE_H
#define TREADLE_RUNTIME_DEVICE_H

#include <stdatomic.h>

#include "base/names.h"
#include "spirv/program.h"

/* What is bound to one program_binding. A counter arrives as a buffer of 4 bytes. */
typedef struct device_binding {
    treadle_buffer *buffer;
    size_t offset_bytes, size_bytes;
    const void *constants; /* `size_bytes` of them, where no buffer is bound; valid during the call */
    treadle_texture *texture;
    uint32_t first_mip, mip_count;
    treadle_format format; /* of a texture or typed buffer */
    treadle_sampler sampler;

    /* An array has only these: its elements that are bound and suit it, by ascending `index`. */
    struct device_binding *elements;
    uint32_t element_count, index;
    uint64_t version; /* changes whenever the elements do; 0 promises nothing */
} device_binding;

/* NULL where the array lacks it. */
device_binding *device_find_element(const device_binding *array, uint32_t index);

/* The runtime refuses what needs one that the device lacks. */
typedef struct device_features {
    bool has_arrays, has_addresses, has_multisampling, samples_in_texels, has_bundles;
} device_features;

typedef struct device_stage {
    const program_kernel *kernel;
    void **compiled;                /* the back end's slot for this kernel; it starts as NULL */
    const device_binding *bindings; /* one for each of the kernel's */
} device_stage;

typedef struct device_dispatch {
    device_stage stage;
    uint32_t group_count[3];   /* none is 0 */
    treadle_buffer *arguments; /* in place of `group_count` */
    size_t arguments_offset_bytes;
    const treadle_record_desc *record;
} device_dispatch;

enum { DEVICE_ATTRIBUTE_LIMIT = 16 };

/* Every vertex or instance of the draw lies inside the buffer. */
typedef struct device_attribute {
    const char *semantic; /* ending in its index */
    treadle_buffer *buffer;
    size_t offset_bytes, end_bytes, stride;
    treadle_format format;
    bool per_instance;
} device_attribute;

/* One with attributes or indices is never indirect. */
typedef struct device_draw {
    device_stage vertex, pixel;
    const treadle_draw_desc *desc;                       /* with its defaults filled in */
    device_attribute attributes[DEVICE_ATTRIBUTE_LIMIT]; /* by location */
    uint32_t attribute_count;
    /* NULL, or `vertex_count` indices of 32 bits, on the device and on the host. Their topology is never a strip. */
    treadle_buffer *indices;
    uint32_t *index_values;
} device_draw;

typedef struct device_functions {
    /* Sets `state`, `info`, `guards` and `features`. `variant` is what follows the colon in the name, or NULL. */
    void (*open)(treadle_device *device, const char *variant, treadle_error *error);
    /* Like every destroy function here, it also takes what a failure left half built. */
    void (*close)(treadle_device *device);
    /* Optional: how many "name:N" there are. */
    uint32_t (*count_variants)(void);

    /* New resources read as zero. The runtime uploads `data` through the write functions. */
    void (*buffer_create)(treadle_buffer *buffer, treadle_error *error);
    void (*buffer_destroy)(treadle_buffer *buffer);
    void (*buffer_write)(treadle_buffer *buffer, size_t offset_bytes, const void *data, size_t size_bytes,
                         treadle_error *error);
    void (*buffer_read)(treadle_buffer *buffer, size_t offset_bytes, void *data, size_t size_bytes,
                        treadle_error *error);
    void (*buffer_copy)(treadle_buffer *to, size_t to_offset_bytes, treadle_buffer *from, size_t from_offset_bytes,
                        size_t size_bytes, treadle_error *error);
    /* Optional, for a `mappable` buffer: waits, and gives its bytes. A device that shares memory needs none. */
    void *(*buffer_map)(treadle_buffer *buffer, treadle_error *error);
    uint64_t (*buffer_address)(treadle_buffer *buffer); /* with `has_addresses`; the buffer has its `number` */
    void (*texture_create)(treadle_texture *texture, treadle_error *error);
    void (*texture_destroy)(treadle_texture *texture);
    void (*texture_write)(treadle_texture *texture, uint32_t mip, const void *data, treadle_error *error);
    void (*texture_read)(treadle_texture *texture, uint32_t mip, void *data, treadle_error *error);
    void (*texture_copy)(treadle_texture *to, treadle_texture *from, treadle_error *error);

    /* Compiles ahead of a dispatch. Of the bindings, only formats and samplers are sure to be set.
     * Here and in a dispatch, a back end adds the time that it spends compiling to the device's statistics. */
    void (*prepare)(treadle_device *device, const device_stage *stage, treadle_error *error);
    void (*release_compiled)(treadle_device *device, void *compiled);
    void (*dispatch)(treadle_device *device, const device_dispatch *dispatch, treadle_error *error);
    void (*draw)(treadle_device *device, const device_draw *draw, treadle_error *error); /* optional */
    void (*finish)(treadle_device *device, treadle_error *error);                        /* optional */
    /* Optional: without them the runtime uses the wall clock. */
    void (*timer_start)(treadle_device *device, treadle_error *error);
    double (*timer_stop)(treadle_device *device, treadle_error *error);
    const treadle_line_time *const *(*line_times)(treadle_device *device, size_t *count); /* where it can observe */
    bool is_absent; /* from this build, so `open` only says why */
} device_functions;

#define X(name, has_variants, abilities) extern const device_functions name##_functions;
DEVICE_KINDS(X)
#undef X

/* Where a back end sends what it finds. `other` and `resource` may be NULL. */
typedef struct finding_sink {
    /* Whether treadle_device_allow or a comment on either line lets this pass. */
    bool (*allows)(const treadle_device *device, diagnostic_kind kind, const treadle_location *where,
                   const treadle_location *other, const char *resource);
    /* Records that it happened `count` times. Returns a new diagnostic to add notes to, or NULL where the finding is
     * allowed, or repeats one with the same kind, resource and line, whose count then grows. */
    diagnostic *(*add)(treadle_device *device, treadle_severity severity, diagnostic_kind kind,
                       const treadle_location *where, const treadle_location *other, const char *resource,
                       uint64_t count, const char *format, ...)PRINTF_LIKE(8, 9);
} finding_sink;

typedef enum device_access { DEVICE_READS, DEVICE_WRITES, DEVICE_UPDATES, DEVICE_ACCESS_COUNT } device_access;

typedef struct device_place {
    treadle_location location; /* the kernel's own, where the code names no lines */
    const char *instruction;   /* and then such as "%42 in main"; else NULL */
} device_place;

/* Bytes that a dispatch loaded, stored or changed with atomics, all at one place in its code. */
typedef struct device_touch {
    const program_binding *binding;
    const device_binding *bound;
    device_access how;
    size_t offset_bytes, size_bytes; /* in the whole buffer, or in the texture's levels, tightly packed in turn */
    const device_place *place;
} device_touch;

/* On a device that checks, `touch` hears each dispatch's footprint as that ends. Nothing outlives the call. */
typedef struct footprint_sink {
    void (*touch)(void *context, const device_touch *touch);
    void *context;
} footprint_sink;

struct treadle_device {
    const device_functions *functions;
    void *state; /* the back end's */
    treadle_device_desc desc;
    treadle_device_info info;
    program_guards guards; /* what the back end wants of the front end */
    device_features features;
    device_binding addresses; /* the buffers whose addresses were taken, each at its `number` */
    treadle_statistics statistics;
    const char *label; /* of the dispatch in progress */
    const finding_sink *findings;
    footprint_sink footprint;     /* optional */
    atomic_bool cancel_requested; /* the back end clears it when it reports KIND_CANCELLED */
    _Atomic uint32_t progress_per_million;
    struct device_private *private_state; /* the runtime's */
};

struct treadle_buffer {
    treadle_device *device;
    void *state;
    treadle_buffer_desc desc;
    size_t size_bytes;
    bool owns_memory;        /* `desc.memory` is the runtime's */
    treadle_buffer *counter; /* made when first needed */
    uint32_t number;         /* from 1, once its address has been taken */
    struct slot *slots;      /* that it is bound to */
    treadle_buffer *previous, *next;
};

struct treadle_texture {
    treadle_device *device;
    void *state;
    treadle_texture_desc desc;
    struct slot *slots;
    treadle_texture *previous, *next;
};

#endif
