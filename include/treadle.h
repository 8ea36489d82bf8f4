/* treadle: run compute shaders unmodified on the CPU, Vulkan and OpenGL ES.
 *
 *     treadle_error error = {0};
 *     treadle_device *device = treadle_device_open("cpu", &error);
 *     treadle_shader *shader = treadle_shader_create(device, &(treadle_shader_desc){.path = "scale.hlsl"}, &error);
 *     treadle_buffer *values =
 *         treadle_buffer_create(device, &(treadle_buffer_desc){.count = n, .stride = 4, .data = input}, &error);
 *     treadle_bind_buffer(shader, "Values", values, &error);
 *     treadle_dispatch_threads(shader, "Scale", n, 1, 1, &error);
 *     treadle_buffer_read(values, output, n * 4, &error);
 *     if (error.status != TREADLE_OK)
 *         fputs(treadle_error_message(&error), stderr);
 *     treadle_error_clear(&error);
 *     treadle_device_destroy(device);
 *
 * Errors.    A call that can fail takes a treadle_error, which must not be NULL. Once that holds a failure, later calls
 *            given it do nothing, so one check at the end is enough. The library never prints, exits or aborts on bad
 *            input.
 * Ownership. Arguments are copied unless a comment says "borrowed". A device owns its shaders and resources:
 *            destroying it destroys them. Every destroy function accepts NULL.
 * Order.     Dispatches, copies, reads and writes take effect in the order of the calls, as in Direct3D 11.
 * Threads.   Use a device and what it owns from one thread at a time; only treadle_device_cancel and
 *            treadle_device_progress may be called from anywhere. Different devices share nothing.
 * Growth.    Zero means the default in every field of a struct that you fill in, and `reserved` must be zero, so use
 *            an initialiser. Structs that treadle hands out by pointer may gain fields at the end, and enums may gain
 *            values. treadle_error, treadle_location, treadle_thread_id, treadle_value and treadle_field stay as they
 *            are. */
#ifndef TREADLE_H
#define TREADLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define TREADLE_API __attribute__((visibility("default")))
#else
#define TREADLE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define TREADLE_VERSION "0.2.0"

/* The version of the library that is loaded. */
TREADLE_API const char *treadle_version(void);

typedef struct treadle_coverage treadle_coverage;
typedef struct treadle_device treadle_device;
typedef struct treadle_shader treadle_shader;
typedef struct treadle_kernel treadle_kernel;
typedef struct treadle_buffer treadle_buffer;
typedef struct treadle_texture treadle_texture;
typedef struct treadle_report treadle_report; /* a list of diagnostics */

/* ---- Errors and findings ---------------------------------------------------------------------------------------- */

typedef enum treadle_status {
    TREADLE_OK,
    TREADLE_INVALID,       /* a bad argument, file or shader */
    TREADLE_UNSUPPORTED,   /* valid, but beyond treadle or this device */
    TREADLE_DEVICE_FAILED, /* the device is missing or was lost */
    TREADLE_OUT_OF_MEMORY,
    TREADLE_TIMED_OUT, /* what the dispatch writes is unspecified, but the device stays usable */
    TREADLE_CANCELLED, /* likewise */
} treadle_status;

typedef enum treadle_severity { TREADLE_SEVERITY_ERROR, TREADLE_SEVERITY_WARNING } treadle_severity;

typedef struct treadle_location {
    const char *file;        /* NULL where there is no place to name */
    const char *source_line; /* that line's text with no line end, or NULL */
    uint32_t line, column;   /* from 1; 0 if unknown. Columns count bytes */
    uint32_t length;         /* bytes to underline */
} treadle_location;

typedef struct treadle_note {
    treadle_location location;
    const char *message;
} treadle_note;

typedef struct treadle_thread_id {
    uint32_t group[3];  /* SV_GroupID */
    uint32_t thread[3]; /* SV_GroupThreadID */
} treadle_thread_id;

/* A compile error, a refused call or a finding of the checker. */
typedef struct treadle_diagnostic {
    treadle_severity severity;
    const char *kind; /* "syntax", "race", "stride", ... */
    treadle_location location;
    const char *message;
    const treadle_note *const *notes;
    size_t note_count;
    const char *help;     /* the likely fix, or NULL */
    const char *resource; /* the shader variable concerned, or NULL */
    uint64_t count;       /* how often it happened */
    treadle_thread_id threads[2];
    uint32_t thread_count; /* how many of `threads` are set */
} treadle_diagnostic;

/* Start from {0}, and end with treadle_error_clear. `report` collects warnings even while `status` is TREADLE_OK. */
typedef struct treadle_error {
    treadle_status status;
    treadle_report *report; /* NULL while empty */
} treadle_error;

/* Every diagnostic as plain text, borrowed until the error changes. Never NULL. */
TREADLE_API const char *treadle_error_message(const treadle_error *error);
/* Frees the report and makes the error ready for use again. */
TREADLE_API void treadle_error_clear(treadle_error *error);

typedef enum treadle_report_style {
    TREADLE_REPORT_TEXT,
    TREADLE_REPORT_COLOR, /* text with ANSI escapes */
    TREADLE_REPORT_JSON,  /* an array of objects */
    TREADLE_REPORT_SARIF,
} treadle_report_style;

/* These take NULL as an empty report. Results are borrowed until the report changes or is formatted again. */
TREADLE_API size_t treadle_report_count(const treadle_report *report);
TREADLE_API const treadle_diagnostic *treadle_report_get(const treadle_report *report, size_t index);
TREADLE_API const char *treadle_report_format(treadle_report *report, treadle_report_style style);

/* ---- Devices ---------------------------------------------------------------------------------------------------- */

typedef enum treadle_profile {
    TREADLE_PROFILE_NONE,
    TREADLE_PROFILE_D3D11,
    TREADLE_PROFILE_GLES31,
    TREADLE_PROFILE_VULKAN,
} treadle_profile;

/* Which part of a run is traced. A range that ends at 0 has no end. */
typedef struct treadle_trace_limits {
    uint32_t first_step, last_step; /* the device's dispatches, counted from 1 */
    const char *kernel;             /* by any name that a dispatch takes */
    const char *file;               /* the end of a path */
    uint32_t first_line, last_line;
    uint64_t reserved[4];
} treadle_trace_limits;

typedef struct treadle_device_desc {
    /* "cpu" (the default), "vulkan", "vulkan:N", "gles", "gles:current" for the calling thread's own context,
     * and on Windows "d3d11" or "d3d11:warp". "none" compiles and reflects, and cannot run anything. */
    const char *name;
    double timeout_seconds;  /* stops a dispatch that runs longer; 0 is no limit */
    treadle_profile profile; /* also hold kernels to that API's minimum limits */
    /* Receives the output of printf and of `trace`, in thread order. */
    void (*print)(void *print_context, const char *text);
    void *print_context;

    /* The rest is for the CPU device. */
    bool check;  /* run under the checker; see treadle_device_findings */
    bool serial; /* one group after another, so that append order and racy results repeat */
    bool trace;  /* print each line that the thread with SV_DispatchThreadID `trace_thread` runs */
    uint32_t trace_thread[3];
    uint32_t wave_size; /* a power of two from 4 to 128; default 32 */
    union {             /* the host's threads; default $TREADLE_WORKERS, else the processors available */
        uint32_t workers, worker_count;
    };
    const char *instructions; /* "avx512", "avx2", "sse2" or "neon"; default $TREADLE_ISA, else the widest there is */
    const char *cache_folder; /* default $TREADLE_CACHE, else the user's cache folder; "" keeps no cache */
    uint64_t reserved[12];
    bool time_lines;            /* sample where time goes; see treadle_device_line_times */
    treadle_coverage *coverage; /* counts the lines and branches that threads run */
    const treadle_trace_limits *trace_limits;
    bool check_overflow; /* the checker also reports `overflow` */
    bool low_precision;  /* compute mediump, min16 and half values in 16 bits, as a phone does */
    bool shuffle;        /* groups and waves run one after another, in an order that the seed fixes */
    uint32_t shuffle_seed;
} treadle_device_desc;

typedef struct treadle_limits {
    uint32_t group_size[3];
    uint32_t group_thread_count;
    uint32_t group_count[3];
    uint32_t shared_bytes;
    uint64_t buffer_bytes;
    uint32_t texture_size;
    uint32_t reserved[13];
} treadle_limits;

typedef struct treadle_device_info {
    const char *name;        /* what treadle_device_open takes */
    const char *description; /* the hardware */
    const char *version;
    bool can_draw;
    treadle_limits limits;
} treadle_device_info;

/* Totals since the device was opened. */
typedef struct treadle_statistics {
    uint64_t dispatch_count;
    double compile_ms; /* in the front ends and in the device's compiler */
} treadle_statistics;

typedef enum treadle_ability {
    TREADLE_CAN_DRAW,         /* an open device's `can_draw` says whether its driver does */
    TREADLE_CAN_OBSERVE,      /* check, trace, and choose the order of groups and the wave size */
    TREADLE_CAN_SHARE_MEMORY, /* work in the caller's own `memory` */
} treadle_ability;

/* Asks about a device by name, without opening it. NULL is the default device. */
TREADLE_API bool treadle_device_can(const char *name, treadle_ability ability);
TREADLE_API treadle_device *treadle_device_open(const char *name, treadle_error *error);
TREADLE_API treadle_device *treadle_device_create(const treadle_device_desc *desc, treadle_error *error);
TREADLE_API void treadle_device_destroy(treadle_device *device);
TREADLE_API const treadle_device_info *treadle_device_get_info(const treadle_device *device);
TREADLE_API const treadle_statistics *treadle_device_statistics(const treadle_device *device);

/* Any number of devices, on any threads, may count into one coverage. It lasts until they are destroyed too. */
TREADLE_API treadle_coverage *treadle_coverage_create(treadle_error *error);
TREADLE_API void treadle_coverage_destroy(treadle_coverage *coverage);
/* The counts so far, as an lcov tracefile. The text lasts until the next call for this coverage. */
TREADLE_API const char *treadle_coverage_lcov(treadle_coverage *coverage, treadle_error *error);

typedef struct treadle_line_time {
    treadle_location location;
    uint64_t sample_count;
    double share;    /* of all samples, from 0 to 1 */
    double lanes_on; /* the mean part of the vector that was at work, from 0 to 1 */
} treadle_line_time;

/* On a device with `time_lines`: each line that has code, by file and line, over every dispatch so far. The list lasts
 * until the next dispatch. */
TREADLE_API const treadle_line_time *const *treadle_device_line_times(treadle_device *device, size_t *count);
/* Calls `visit` with the name of each device worth trying. Opening one tells whether it works, and why not. */
TREADLE_API void treadle_device_list(void (*visit)(void *context, const char *name), void *context);
/* NULL for TREADLE_PROFILE_NONE. */
TREADLE_API const treadle_limits *treadle_profile_limits(treadle_profile profile);

/* Waits for all work. Reads wait by themselves. */
TREADLE_API void treadle_device_finish(treadle_device *device, treadle_error *error);
/* Stops the dispatch that is running, or else fails the next dispatch or finish. Safe in a signal handler. */
TREADLE_API void treadle_device_cancel(treadle_device *device);
/* How much of the running dispatch is done, from 0 to 1; 0 where the device cannot tell. */
TREADLE_API double treadle_device_progress(const treadle_device *device);
/* Times the work between the two calls by the device's own clock. Stopping waits, and returns milliseconds. */
TREADLE_API void treadle_timer_start(treadle_device *device, treadle_error *error);
TREADLE_API double treadle_timer_stop(treadle_device *device, treadle_error *error);

/* What the checker has found so far, one finding for each place in the source. A finding does not fail a dispatch. */
TREADLE_API treadle_report *treadle_device_findings(treadle_device *device);
TREADLE_API void treadle_device_clear_findings(treadle_device *device);
/* Silences findings of a kind, for one shader variable or (with NULL) for all. */
TREADLE_API void treadle_device_allow(treadle_device *device, const char *kind, const char *resource,
                                      treadle_error *error);
/* Undoes every treadle_device_allow. */
TREADLE_API void treadle_device_clear_allowances(treadle_device *device);

/* ---- Scalars ---------------------------------------------------------------------------------------------------- */

typedef enum treadle_scalar {
    TREADLE_SCALAR_FLOAT,
    TREADLE_SCALAR_INT,
    TREADLE_SCALAR_UINT,
    TREADLE_SCALAR_BOOL, /* 4 bytes */
    TREADLE_SCALAR_DOUBLE,
    TREADLE_SCALAR_HALF, /* 16 bits in memory too, unlike min16float */
    TREADLE_SCALAR_INT8,
    TREADLE_SCALAR_UINT8,
    TREADLE_SCALAR_INT16,
    TREADLE_SCALAR_UINT16,
    TREADLE_SCALAR_INT64,
    TREADLE_SCALAR_UINT64,
} treadle_scalar;

typedef enum treadle_number_kind {
    TREADLE_NUMBER_REAL,
    TREADLE_NUMBER_SIGNED,
    TREADLE_NUMBER_UNSIGNED,
    TREADLE_NUMBER_BOOL,
} treadle_number_kind;

typedef struct treadle_scalar_info {
    const char *name; /* "float", "uint", "float16_t", "int64_t", ... */
    treadle_number_kind kind;
    uint32_t size_bytes;
    uint32_t fraction_bits; /* of a real type, or 0 */
} treadle_scalar_info;

/* One number of any scalar type, exactly. The type's kind says which member holds it. */
typedef struct treadle_value {
    treadle_scalar type;
    union {
        double real;
        int64_t integer;
        uint64_t natural; /* unsigned, or a bool as 0 or 1 */
    };
} treadle_value;

/* NULL past the last type. */
TREADLE_API const treadle_scalar_info *treadle_scalar_get_info(treadle_scalar type);
/* As a shader's cast does: integers wrap, a float rounds to the nearest, and one that becomes an integer is truncated
 * and held to its range, with NaN as 0. */
TREADLE_API treadle_value treadle_value_convert(treadle_value value, treadle_scalar type);
/* From and to the type's bytes, which need no alignment. */
TREADLE_API treadle_value treadle_value_load(treadle_scalar type, const void *memory);
TREADLE_API void treadle_value_store(treadle_value value, void *memory);

/* ---- Formats ---------------------------------------------------------------------------------------------------- */

/* Channels are unsigned normalised unless the name says otherwise. */
/* clang-format off */
typedef enum treadle_format {
    TREADLE_FORMAT_NONE,
    TREADLE_FORMAT_R8, TREADLE_FORMAT_RG8, TREADLE_FORMAT_RGBA8, TREADLE_FORMAT_RGBA8_SRGB,
    TREADLE_FORMAT_BGRA8, TREADLE_FORMAT_BGRA8_SRGB,
    TREADLE_FORMAT_R8_SNORM, TREADLE_FORMAT_RG8_SNORM, TREADLE_FORMAT_RGBA8_SNORM,
    TREADLE_FORMAT_R8UI, TREADLE_FORMAT_RG8UI, TREADLE_FORMAT_RGBA8UI,
    TREADLE_FORMAT_R8I, TREADLE_FORMAT_RG8I, TREADLE_FORMAT_RGBA8I,
    TREADLE_FORMAT_R16, TREADLE_FORMAT_RG16, TREADLE_FORMAT_RGBA16,
    TREADLE_FORMAT_R16_SNORM, TREADLE_FORMAT_RG16_SNORM, TREADLE_FORMAT_RGBA16_SNORM,
    TREADLE_FORMAT_R16UI, TREADLE_FORMAT_RG16UI, TREADLE_FORMAT_RGBA16UI,
    TREADLE_FORMAT_R16I, TREADLE_FORMAT_RG16I, TREADLE_FORMAT_RGBA16I,
    TREADLE_FORMAT_R16F, TREADLE_FORMAT_RG16F, TREADLE_FORMAT_RGBA16F,
    TREADLE_FORMAT_R32UI, TREADLE_FORMAT_RG32UI, TREADLE_FORMAT_RGB32UI, TREADLE_FORMAT_RGBA32UI,
    TREADLE_FORMAT_R32I, TREADLE_FORMAT_RG32I, TREADLE_FORMAT_RGB32I, TREADLE_FORMAT_RGBA32I,
    TREADLE_FORMAT_R32F, TREADLE_FORMAT_RG32F, TREADLE_FORMAT_RGB32F, TREADLE_FORMAT_RGBA32F,
    TREADLE_FORMAT_RGB10A2, TREADLE_FORMAT_RGB10A2UI, TREADLE_FORMAT_RG11B10F,
} treadle_format;
/* clang-format on */

typedef enum treadle_encoding {
    TREADLE_ENCODING_UNORM,
    TREADLE_ENCODING_SNORM,
    TREADLE_ENCODING_UINT,
    TREADLE_ENCODING_SINT,
    TREADLE_ENCODING_FLOAT,
    TREADLE_ENCODING_SRGB, /* alpha is UNORM */
} treadle_encoding;

typedef struct treadle_format_info {
    const char *name; /* "rgba8", "rgba8-srgb", "r16-snorm", "r32ui", ... */
    treadle_encoding encoding;
    uint32_t channel_count;
    uint32_t size_bytes;
    uint8_t bits[4];       /* of red, green, blue and alpha */
    uint8_t bit_offset[4]; /* from the texel's lowest bit */
} treadle_format_info;

/* NULL for TREADLE_FORMAT_NONE and past the last format. */
TREADLE_API const treadle_format_info *treadle_format_get_info(treadle_format format);
TREADLE_API treadle_format treadle_format_find(const char *name, treadle_error *error);
/* Convert texels to and from what a shader sees, `channel_count` numbers each, by Direct3D's rules. */
TREADLE_API void treadle_format_decode(treadle_format format, const void *texels, double *values, size_t texel_count);
TREADLE_API void treadle_format_encode(treadle_format format, const double *values, void *texels, size_t texel_count);

/* ---- Buffers, textures and samplers ----------------------------------------------------------------------------- */

typedef struct treadle_buffer_desc {
    size_t count;          /* elements */
    size_t stride;         /* bytes each, checked against the shader; default 4, or the format's size */
    const void *data;      /* NULL reads as zeros, and counts as uninitialised for the checker */
    void *memory;          /* CPU only: use these bytes in place. Borrowed until the buffer is destroyed */
    treadle_format format; /* for Buffer<T> and RWBuffer<T>; default: as the shader declares */
    uint64_t reserved[7];
    bool mappable; /* for treadle_buffer_map. It lies in the host's memory, which a discrete GPU reads over the bus */
} treadle_buffer_desc;

TREADLE_API treadle_buffer *treadle_buffer_create(treadle_device *device, const treadle_buffer_desc *desc,
                                                  treadle_error *error);
/* Also unbinds it from every shader. */
TREADLE_API void treadle_buffer_destroy(treadle_buffer *buffer);
/* With the defaults filled in, and `data` NULL. */
TREADLE_API const treadle_buffer_desc *treadle_buffer_get_desc(const treadle_buffer *buffer);
TREADLE_API void treadle_buffer_write(treadle_buffer *buffer, const void *data, size_t size_bytes,
                                      treadle_error *error);
TREADLE_API void treadle_buffer_read(treadle_buffer *buffer, void *data, size_t size_bytes, treadle_error *error);
TREADLE_API void treadle_buffer_write_at(treadle_buffer *buffer, size_t offset_bytes, const void *data,
                                         size_t size_bytes, treadle_error *error);
TREADLE_API void treadle_buffer_read_at(treadle_buffer *buffer, size_t offset_bytes, void *data, size_t size_bytes,
                                        treadle_error *error);
TREADLE_API void treadle_buffer_copy(treadle_buffer *to, size_t to_offset_bytes, treadle_buffer *from,
                                     size_t from_offset_bytes, size_t size_bytes, treadle_error *error);
/* Waits for all work, and gives the bytes of a mappable buffer themselves, with no copy. They stay there until it is
 * destroyed. Touch them only between this call and the next that uses the buffer. */
TREADLE_API void *treadle_buffer_map(treadle_buffer *buffer, treadle_error *error);
/* For buffer references and vk::RawBufferLoad: store it, plus any offset, in a constant or in another buffer.
 * It holds until the buffer is destroyed. */
TREADLE_API uint64_t treadle_buffer_address(treadle_buffer *buffer, treadle_error *error);
/* Every buffer has a hidden counter for Append, Consume and IncrementCounter. It starts at 0. */
TREADLE_API void treadle_buffer_set_counter(treadle_buffer *buffer, uint32_t value, treadle_error *error);
TREADLE_API uint32_t treadle_buffer_get_counter(treadle_buffer *buffer, treadle_error *error);
TREADLE_API void treadle_buffer_copy_counter(treadle_buffer *to, size_t to_offset_bytes, treadle_buffer *from,
                                             treadle_error *error);

typedef enum treadle_filter { TREADLE_FILTER_LINEAR, TREADLE_FILTER_POINT } treadle_filter;

typedef enum treadle_address {
    TREADLE_ADDRESS_CLAMP,
    TREADLE_ADDRESS_WRAP,
    TREADLE_ADDRESS_MIRROR,
    TREADLE_ADDRESS_BORDER,
    TREADLE_ADDRESS_MIRROR_ONCE,
} treadle_address;

typedef enum treadle_compare {
    TREADLE_COMPARE_NEVER,
    TREADLE_COMPARE_LESS,
    TREADLE_COMPARE_EQUAL,
    TREADLE_COMPARE_LESS_EQUAL,
    TREADLE_COMPARE_GREATER,
    TREADLE_COMPARE_NOT_EQUAL,
    TREADLE_COMPARE_GREATER_EQUAL,
    TREADLE_COMPARE_ALWAYS,
} treadle_compare;

/* A sampler is only state, so it needs no handle. All zero is linear and clamped. */
typedef struct treadle_sampler {
    treadle_filter min_filter, mag_filter, mip_filter;
    treadle_address address[3];
    treadle_compare compare; /* for SampleCmp and GatherCmp */
    float border[4];
    float lod_bias, min_lod, max_lod;
    uint32_t has_max_lod; /* nonzero where `max_lod` applies */
    uint32_t reserved[8];
    uint32_t in_texels; /* nonzero where coordinates count texels, and do not run from 0 to 1 */
} treadle_sampler;

/* From text such as "point,wrap": a filter, and one to three address modes. */
TREADLE_API treadle_sampler treadle_sampler_parse(const char *text, treadle_error *error);

typedef enum treadle_dimension {
    TREADLE_DIMENSION_2D,
    TREADLE_DIMENSION_1D,
    TREADLE_DIMENSION_3D,
    TREADLE_DIMENSION_1D_ARRAY,   /* `height` counts the slices */
    TREADLE_DIMENSION_2D_ARRAY,   /* `depth` counts the slices */
    TREADLE_DIMENSION_CUBE,       /* `depth` is 6: +x, -x, +y, -y, +z, -z */
    TREADLE_DIMENSION_CUBE_ARRAY, /* `depth` is 6 for each cube */
} treadle_dimension;

typedef struct treadle_texture_desc {
    uint32_t width, height, depth; /* height and depth default to 1 */
    treadle_format format;         /* default rgba32f */
    treadle_dimension dimension;
    uint32_t mip_count;      /* default 1 */
    const void *data;        /* the top level, tightly packed, x fastest; lower levels are averaged from it */
    void *memory;            /* CPU only, as for a buffer: each level in turn */
    treadle_sampler sampler; /* for GLSL's sampler2D, and Unity's samplers that are named after a texture */
    uint64_t reserved[7];
    /* A Texture2DMS takes a 2-D array with a slice for each sample. A Texture2DMSArray takes one in which each layer
     * has this many slices; default 1. */
    uint32_t sample_count;
} treadle_texture_desc;

TREADLE_API treadle_texture *treadle_texture_create(treadle_device *device, const treadle_texture_desc *desc,
                                                    treadle_error *error);
TREADLE_API void treadle_texture_destroy(treadle_texture *texture);
TREADLE_API const treadle_texture_desc *treadle_texture_get_desc(const treadle_texture *texture);
/* Returns the level's size in bytes. `size` receives its width, height and depth, and may be NULL. */
TREADLE_API size_t treadle_texture_level_size(const treadle_texture *texture, uint32_t mip, uint32_t size[3]);
/* One whole level, tightly packed. */
TREADLE_API void treadle_texture_write(treadle_texture *texture, uint32_t mip, const void *data, size_t size_bytes,
                                       treadle_error *error);
TREADLE_API void treadle_texture_read(treadle_texture *texture, uint32_t mip, void *data, size_t size_bytes,
                                      treadle_error *error);
/* Averages each lower level from the one above. */
TREADLE_API void treadle_texture_generate_mips(treadle_texture *texture, treadle_error *error);
/* Every level. The two must agree in size and format. */
TREADLE_API void treadle_texture_copy(treadle_texture *to, treadle_texture *from, treadle_error *error);

/* ---- Shaders ---------------------------------------------------------------------------------------------------- */

typedef enum treadle_language {
    TREADLE_LANGUAGE_AUTO, /* by the path's extension; source with none is SPIR-V, GLSL by its #version, or HLSL */
    TREADLE_LANGUAGE_HLSL,
    TREADLE_LANGUAGE_EFFECTS,
    TREADLE_LANGUAGE_UNITY,
    TREADLE_LANGUAGE_GLSL,
    TREADLE_LANGUAGE_SPIRV,
    TREADLE_LANGUAGE_BUNDLE, /* from treadle_shader_export; once loaded, it gives its source's language */
} treadle_language;

typedef struct treadle_shader_desc {
    const char *path;   /* read from here, or only the name in messages where `source` is given */
    const void *source; /* text or SPIR-V words */
    size_t source_size; /* bytes; 0 for text that ends in NUL */
    treadle_language language;
    const char *const *defines; /* "NAME" or "NAME=VALUE", ending in NULL; they set specialisation constants too */
    const char *const *include_folders; /* ending in NULL */
    /* Asked first for each #include. Returns the text, borrowed until the next call, or NULL to search the disk.
     * It must stay callable while the shader lives. */
    const char *(*include)(void *include_context, const char *name, const char *includer);
    void *include_context;
    bool hlsl_2021; /* &&, || and ?: short-circuit, and a `for` variable ends with its loop */
    uint64_t reserved[7];
    bool types_16bit; /* HLSL's `half` is 16 bits wide, in memory too, as under DXC's -enable-16bit-types */
} treadle_shader_desc;

/* Compiles every kernel of the file. A file with no kernel is fine: its functions can be called or drawn with. */
TREADLE_API treadle_shader *treadle_shader_create(treadle_device *device, const treadle_shader_desc *desc,
                                                  treadle_error *error);
TREADLE_API void treadle_shader_destroy(treadle_shader *shader);

/* Bindings and constants go by the name in the source, hold for all of the file's kernels, and last until replaced.
 * A NULL resource unbinds. An array or a heap is filled an element at a time, as "Maps[5]" or
 * "ResourceDescriptorHeap[5]". Where GLSL declares one binding several times, binding one of the names is enough. */
TREADLE_API void treadle_bind_buffer(treadle_shader *shader, const char *name, treadle_buffer *buffer,
                                     treadle_error *error);
TREADLE_API void treadle_bind_texture(treadle_shader *shader, const char *name, treadle_texture *texture,
                                      treadle_error *error);
TREADLE_API void treadle_bind_sampler(treadle_shader *shader, const char *name, const treadle_sampler *sampler,
                                      treadle_error *error);

/* Part of a resource, or another reading of it. A buffer can be bound to a cbuffer's name. */
typedef struct treadle_view {
    treadle_buffer *buffer;
    size_t offset_bytes;
    size_t size_bytes;     /* default: to the end */
    size_t stride;         /* default: the buffer's */
    treadle_format format; /* default: the buffer's */
    treadle_texture *texture;
    uint32_t first_mip;
    uint32_t mip_count; /* default: all from `first_mip`, or one where the shader writes */
    uint64_t reserved[8];
} treadle_view;

TREADLE_API void treadle_bind_view(treadle_shader *shader, const char *name, const treadle_view *view,
                                   treadle_error *error);

/* A constant's scalars in order, a matrix row by row; treadle converts and pads them. The name may be a path such
 * as "lights[1].colour". An array may be given fewer elements than it has, and in a Unity shader a scalar or a shorter
 * vector may be given four numbers, as by SetVector. */
TREADLE_API void treadle_set_floats(treadle_shader *shader, const char *name, const float *values, size_t count,
                                    treadle_error *error);
TREADLE_API void treadle_set_doubles(treadle_shader *shader, const char *name, const double *values, size_t count,
                                     treadle_error *error);
TREADLE_API void treadle_set_ints(treadle_shader *shader, const char *name, const int32_t *values, size_t count,
                                  treadle_error *error);
TREADLE_API void treadle_set_uints(treadle_shader *shader, const char *name, const uint32_t *values, size_t count,
                                   treadle_error *error);
/* The same for numbers of any type, such as 64-bit integers. One that its constant cannot hold is an error. */
TREADLE_API void treadle_set_values(treadle_shader *shader, const char *name, const treadle_value *values, size_t count,
                                    treadle_error *error);
/* A cbuffer's or one constant's bytes, as the host packed them. */
TREADLE_API void treadle_set_bytes(treadle_shader *shader, const char *name, const void *data, size_t size_bytes,
                                   treadle_error *error);

/* Puts every constant back as it was when the shader was compiled. */
TREADLE_API void treadle_shader_clear_constants(treadle_shader *shader);

/* `kernel` is a function's name, a #pragma kernel name, "Technique/Pass", an index such as "0", or NULL where the
 * file has only one. */
TREADLE_API void treadle_dispatch(treadle_shader *shader, const char *kernel, uint32_t groups_x, uint32_t groups_y,
                                  uint32_t groups_z, treadle_error *error);
/* Rounds up to whole groups. */
TREADLE_API void treadle_dispatch_threads(treadle_shader *shader, const char *kernel, uint32_t threads_x,
                                          uint32_t threads_y, uint32_t threads_z, treadle_error *error);
/* Takes the three group counts from a buffer. */
TREADLE_API void treadle_dispatch_indirect(treadle_shader *shader, const char *kernel, treadle_buffer *arguments,
                                           size_t offset_bytes, treadle_error *error);

/* For one dispatch, in place of the device's own. */
typedef struct treadle_dispatch_options {
    double timeout_seconds;
    const char *label;  /* for the header of its trace; default: the kernel's name */
    uint32_t wave_size; /* a kernel's own [WaveSize] wins */
    uint32_t reserved[9];
    const struct treadle_record_desc *record; /* see "Recording" below */
} treadle_dispatch_options;

/* The same with a kernel that is looked up once, and lives as long as its shader. `options` may be NULL. */
TREADLE_API treadle_kernel *treadle_shader_get_kernel(treadle_shader *shader, const char *kernel, treadle_error *error);
TREADLE_API void treadle_kernel_dispatch(treadle_kernel *kernel, uint32_t groups_x, uint32_t groups_y,
                                         uint32_t groups_z, const treadle_dispatch_options *options,
                                         treadle_error *error);
TREADLE_API void treadle_kernel_dispatch_threads(treadle_kernel *kernel, uint32_t threads_x, uint32_t threads_y,
                                                 uint32_t threads_z, const treadle_dispatch_options *options,
                                                 treadle_error *error);
TREADLE_API void treadle_kernel_dispatch_indirect(treadle_kernel *kernel, treadle_buffer *arguments,
                                                  size_t offset_bytes, const treadle_dispatch_options *options,
                                                  treadle_error *error);
/* A thread for each element or texel of what is bound for the kernel to write. Fails where that does not say. */
TREADLE_API void treadle_kernel_infer_threads(const treadle_kernel *kernel, uint32_t threads[3], treadle_error *error);

/* Generates the device's fastest code now instead of at the first dispatch, and checks the kernel against the limits.
 * What is not bound yet is taken to have its declared format. */
TREADLE_API void treadle_shader_prepare(treadle_shader *shader, const char *kernel, treadle_error *error);

/* The kernel for other tools: SPIR-V words, or GLSL ES 3.1 text. Borrowed until the next export from this shader.
 * A bundle is made on the device "cpu". It holds every kernel, whatever `kernel` is, compiled for the formats and
 * samplers that are bound now and for those that it has been prepared or dispatched with. */
TREADLE_API const void *treadle_shader_export(treadle_shader *shader, const char *kernel, treadle_language language,
                                              size_t *size_bytes, treadle_error *error);

/* ---- Drawing ---------------------------------------------------------------------------------------------------- */

typedef enum treadle_topology {
    TREADLE_TOPOLOGY_POINTS,
    TREADLE_TOPOLOGY_LINES,
    TREADLE_TOPOLOGY_LINE_STRIP,
    TREADLE_TOPOLOGY_TRIANGLES,
    TREADLE_TOPOLOGY_TRIANGLE_STRIP,
} treadle_topology;

typedef enum treadle_blend { TREADLE_BLEND_NONE, TREADLE_BLEND_ADD, TREADLE_BLEND_ALPHA } treadle_blend;

/* Where one input of the vertex shader comes from. */
typedef struct treadle_attribute {
    const char *semantic; /* "TEXCOORD1"; "NORMAL" is "NORMAL0" */
    /* The format defaults to the buffer's, or else to the input's own type. With a format alone, the input keeps its
     * place in the draw's `vertices`. */
    treadle_view view;
    bool per_instance;
} treadle_attribute;

/* Each stage takes the bindings of its own shader. */
typedef struct treadle_draw_desc {
    treadle_shader *vertex_shader, *pixel_shader;
    const char *vertex_entry, *pixel_entry; /* default "main" */
    treadle_topology topology;
    uint32_t vertex_count;     /* or of indices */
    uint32_t instance_count;   /* default 1 */
    treadle_buffer *arguments; /* in place of the counts: vertices, instances, first vertex, first instance */
    size_t arguments_offset_bytes;
    treadle_texture *target;
    bool clear; /* first fill the target with `clear_color`, and its depth with 1 */
    float clear_color[4];
    bool depth_test; /* nearer wins; the depth buffer belongs to the target */
    treadle_blend blend;
    uint64_t reserved[4];
    /* Optional. Each element holds the inputs that have no buffer of their own, packed in the order declared. */
    const treadle_view *vertices;
    /* Optional: of 2 or 4 bytes each. All ones cuts a strip. `arguments` then holds the counts of indices and
     * instances, the first index, the first vertex and the first instance. */
    const treadle_view *indices;
    const treadle_attribute *attributes;
    size_t attribute_count;
} treadle_draw_desc;

TREADLE_API void treadle_draw(const treadle_draw_desc *desc, treadle_error *error);

/* ---- Reflection: everything here is borrowed for as long as the shader lives ------------------------------------ */

typedef enum treadle_shape {
    TREADLE_SHAPE_SCALAR,
    TREADLE_SHAPE_VECTOR,
    TREADLE_SHAPE_MATRIX,
    TREADLE_SHAPE_ARRAY,
    TREADLE_SHAPE_STRUCT,
} treadle_shape;

typedef struct treadle_type treadle_type;

typedef struct treadle_member {
    const char *name;
    const treadle_type *type;
    uint32_t offset_bytes;
    treadle_location location;
    bool is_input, is_output; /* for a function's parameters */
    bool has_initializer;     /* for a constant */
} treadle_member;

/* A type as it lies in one buffer. */
struct treadle_type {
    const char *name; /* as the language spells it: "float3", "Particle", "uint[4]" */
    treadle_shape shape;
    uint32_t size_bytes;    /* without padding at the end */
    uint32_t scalar_count;  /* in all */
    treadle_scalar scalar;  /* of a scalar, vector or matrix */
    uint32_t rows, columns; /* likewise; a vector has one row */
    bool row_major;
    uint32_t stride_bytes; /* between an array's elements, or a matrix's rows or columns, whichever are stored */
    const treadle_type *element;
    uint32_t element_count;
    const treadle_member *const *members;
    uint32_t member_count;
};

/* One scalar inside a type. */
typedef struct treadle_field {
    char name[248]; /* "pos.x", "weights[2]", "m._m01"; empty for a lone scalar; cut short if need be */
    treadle_scalar scalar;
    uint32_t offset_bytes;
} treadle_field;

/* The scalars count in declaration order, a matrix row by row. False past the last one. */
TREADLE_API bool treadle_type_get_field(const treadle_type *type, uint32_t index, treadle_field *field);
/* The field's whole name, as snprintf gives it: returns its length, and writes what fits. */
TREADLE_API size_t treadle_type_get_field_name(const treadle_type *type, uint32_t index, char *name, size_t size_bytes);

typedef enum treadle_resource_kind {
    TREADLE_RESOURCE_CONSTANTS, /* a cbuffer or uniform block; loose uniforms are in one named "$Globals" */
    TREADLE_RESOURCE_STRUCTURED_BUFFER,
    TREADLE_RESOURCE_RAW_BUFFER,
    TREADLE_RESOURCE_TYPED_BUFFER,
    TREADLE_RESOURCE_TEXTURE,
    TREADLE_RESOURCE_SAMPLER,
} treadle_resource_kind;

typedef struct treadle_resource_info {
    const char *name;        /* a short array's elements are listed one by one, as "Maps[0]" */
    const char *other_name;  /* a GLSL block's instance, or NULL */
    const char *declaration; /* "RWStructuredBuffer<Particle>" */
    treadle_location location;
    treadle_resource_kind kind;
    bool writable;
    bool has_counter;            /* it appends, consumes, or counts in some kernel */
    const treadle_type *element; /* a struct for constants, uint for a raw buffer, NULL for a sampler */
    uint32_t stride_bytes;       /* of a buffer's elements; the whole size of constants */
    const treadle_type *header;  /* what a GLSL block holds before its final array, or NULL */
    uint32_t header_bytes;
    treadle_dimension dimension;
    treadle_format format;          /* what the declaration suggests: rgba32f for float4 */
    bool format_is_required;        /* GLSL's layout(rgba8) */
    const treadle_sampler *sampler; /* the state that the source gives a sampler, or NULL */
    const char *sampler_texture;    /* the texture whose state a Unity sampler takes, or NULL */
    const void *defaults;           /* `stride_bytes` of constants from their initialisers, or NULL */
    int32_t slot, space;            /* register(t3, space1) or binding and set; -1 where not given */
    uint32_t padded_bytes;          /* the most that a storage block which is its own element may be padded to, or 0 */
    /* An array whose elements the kernel picks among as it runs. One that is left unbound reads as zero. A heap is
     * listed once for each type that it is read as. */
    bool is_array;
    uint32_t array_length; /* with arrays of arrays flattened; 0 where it has none */
    bool is_multisampled;
    const struct treadle_resource_info *alias_of; /* an earlier declaration of the same set and binding, or NULL */
} treadle_resource_info;

typedef struct treadle_kernel_info {
    const char *name;          /* the function's, or the one in #pragma kernel */
    const char *pass;          /* "Technique/Pass", or NULL */
    treadle_location location; /* of the group size */
    uint32_t group_size[3];
    uint32_t shared_bytes;
    const treadle_resource_info *const *resources; /* those that its code refers to */
    uint32_t resource_count;
} treadle_kernel_info;

typedef struct treadle_function_info {
    const char *name;
    const char *signature; /* "float Luma(float3 colour)" */
    treadle_location location;
    const treadle_type *row; /* a tightly packed struct: the parameters, then "return" unless it is void */
} treadle_function_info;

/* One #pragma multi_compile line. "" stands for no keyword. */
typedef struct treadle_keyword_set {
    const char *const *keywords;
    uint32_t keyword_count;
} treadle_keyword_set;

typedef struct treadle_shader_info {
    const char *path;
    treadle_language language;
    const treadle_kernel_info *const *kernels;
    uint32_t kernel_count;
    /* All that are declared. A name repeats where Unity's per-kernel defines give it different types. */
    const treadle_resource_info *const *resources;
    uint32_t resource_count;
    const treadle_function_info *const *functions; /* those whose parameters are plain data */
    uint32_t function_count;
    const treadle_type *const *structs; /* with a structured buffer's packing */
    uint32_t struct_count;
    const treadle_keyword_set *const *keyword_sets;
    uint32_t keyword_set_count;
    const char *const *files; /* the shader and what it includes */
    uint32_t file_count;
} treadle_shader_info;

TREADLE_API const treadle_shader_info *treadle_shader_get_info(const treadle_shader *shader);
TREADLE_API const treadle_kernel_info *treadle_kernel_get_info(const treadle_kernel *kernel);
/* A miss is an error that suggests the nearest name. With a NULL `error` these only look. */
TREADLE_API const treadle_kernel_info *treadle_shader_find_kernel(const treadle_shader *shader, const char *kernel,
                                                                  treadle_error *error);
TREADLE_API const treadle_resource_info *treadle_shader_find_resource(const treadle_shader *shader, const char *name,
                                                                      treadle_error *error);
/* A vertex shader's inputs as a packed struct, each named by its semantic. `entry` defaults to "main". */
TREADLE_API const treadle_type *treadle_shader_find_vertex(treadle_shader *shader, const char *entry,
                                                           treadle_error *error);
TREADLE_API const treadle_type *treadle_shader_find_constant(const treadle_shader *shader, const char *name,
                                                             treadle_error *error);

/* What is known of an argument, for choosing among overloads. */
typedef struct treadle_argument {
    treadle_scalar scalar;         /* the parameter's type that suits it best */
    treadle_value least, greatest; /* of its numbers, which the parameter has to hold */
    const char *members;           /* of a struct, such as "origin,direction"; otherwise NULL */
    uint32_t axis_count, axes[8];  /* the last hold one vector, matrix or array, and any before those count rows */
    bool is_flat;                  /* in place of that, its one axis lists the scalars of one value of any type */
    uint64_t reserved[2];
} treadle_argument;

/* `name` is "Luma", "Luma(float3)" or a whole signature. Where it leaves a choice, the arguments make it: a lone number
 * goes to a scalar if it can, then the overload that takes the most axes wins, and then the one nearest in type. */
TREADLE_API const treadle_function_info *treadle_shader_find_function(const treadle_shader *shader, const char *name,
                                                                      const treadle_argument *arguments,
                                                                      size_t argument_count, treadle_error *error);

/* Calls an HLSL function once for each of `row_count` rows, laid out as `function->row`, with the shader's bindings.
 * The result and the `out` parameters are written back into the rows. */
TREADLE_API void treadle_call(treadle_shader *shader, const treadle_function_info *function, void *rows,
                              size_t row_count, treadle_error *error);

/* ---- Recording: what the threads of a group did, for a debugger. CPU only, and not under the checker --------------
 */

/* One call in the kernel's text. */
typedef struct treadle_frame {
    const char *function;
    const struct treadle_frame *caller; /* NULL for the kernel itself */
    treadle_location call;
    uint32_t depth; /* how many callers it has */
} treadle_frame;

typedef struct treadle_site {
    treadle_location location;
    const treadle_frame *frame;
} treadle_site;

typedef enum treadle_scope {
    TREADLE_SCOPE_LOCAL,
    TREADLE_SCOPE_STATIC, /* a thread's own too */
    TREADLE_SCOPE_SHARED,
    TREADLE_SCOPE_CONSTANTS,
    TREADLE_SCOPE_RESOURCE,
} treadle_scope;

typedef struct treadle_variable {
    const char *name;         /* NULL for one that the compiler made */
    const treadle_type *type; /* a resource is an array; a texture's is of the texels of all its levels */
    treadle_scope scope;
    bool is_block;              /* its members are named without it */
    const treadle_frame *frame; /* of a local */
    treadle_format format;      /* of texels, or TREADLE_FORMAT_NONE */
    uint32_t size[3];           /* of a texture's first level; zeros for the axes that it lacks */
    treadle_buffer *buffer;     /* what is bound, if anything, and where in that the variable starts */
    treadle_texture *texture;
    size_t start_bytes;
} treadle_variable;

typedef enum treadle_event_kind {
    TREADLE_EVENT_LINE,
    TREADLE_EVENT_READ,
    TREADLE_EVENT_WRITE,  /* of at most four bytes */
    TREADLE_EVENT_FORGET, /* the value is undefined from here on, or was too large to record */
} treadle_event_kind;

typedef struct treadle_event {
    const treadle_site *site;
    const treadle_variable *variable; /* NULL for a line */
    size_t offset_bytes;
    uint32_t size_bytes;
    uint32_t bits, old_bits; /* of a write; the second only for a resource */
    uint16_t thread;         /* SV_GroupIndex */
    uint16_t kind;           /* a treadle_event_kind */
} treadle_event;

typedef struct treadle_recording {
    const treadle_kernel_info *kernel;
    uint32_t group[3];
    const treadle_event *events; /* in the order that they happened */
    size_t event_count;
    bool is_cut_short; /* the group was still running after four million events */
    const treadle_variable *const *variables;
    uint32_t variable_count;
    const treadle_site *const *sites; /* every place in the kernel, reached or not */
    uint32_t site_count;
} treadle_recording;

typedef enum treadle_record_next {
    TREADLE_RECORD_MORE,
    TREADLE_RECORD_NO_MORE, /* the dispatch runs to its end unrecorded */
    TREADLE_RECORD_ABANDON, /* it ends here, with no error */
} treadle_record_next;

typedef struct treadle_record_desc {
    /* Called after each recorded group, and before the next runs. The recording is borrowed for that call, which may
     * last any time, and must not use the device. */
    treadle_record_next (*visit)(void *context, const treadle_recording *recording);
    void *context;
    uint32_t group[3];
    bool has_group;   /* else every group is recorded in turn */
    bool only_writes; /* to resources, which is faster. Only then does a timeout hold */
} treadle_record_desc;

/* A moment is a number of events that have happened. `thread` matters for the variables that are a thread's own.
 * The first gives the last WRITE or FORGET of that byte before the moment, or NULL. The second is false where a byte
 * has no value then. */
TREADLE_API const treadle_event *treadle_recording_find_write(const treadle_recording *recording,
                                                              const treadle_variable *variable, uint32_t thread,
                                                              size_t moment, size_t offset_bytes);
TREADLE_API bool treadle_recording_read(const treadle_recording *recording, const treadle_variable *variable,
                                        uint32_t thread, size_t moment, size_t offset_bytes, void *data,
                                        size_t size_bytes);

/* ---- Words, for bindings ---------------------------------------------------------------------------------------- */

typedef enum treadle_enum {
    TREADLE_ENUM_ADDRESS,
    TREADLE_ENUM_BLEND,
    TREADLE_ENUM_COMPARE,
    TREADLE_ENUM_DIMENSION,
    TREADLE_ENUM_ENCODING,
    TREADLE_ENUM_FILTER,
    TREADLE_ENUM_LANGUAGE,
    TREADLE_ENUM_PROFILE,
    TREADLE_ENUM_RESOURCE_KIND,
    TREADLE_ENUM_SHAPE,
    TREADLE_ENUM_TOPOLOGY,
} treadle_enum;

/* A value of that enum as job files spell it, such as "mirror-once". NULL past the last one. */
TREADLE_API const char *treadle_enum_name(treadle_enum which, int value);
/* The other way round, in any letter case. */
TREADLE_API int treadle_enum_find(treadle_enum which, const char *name, treadle_error *error);
/* The one of `names`, which end in NULL, that a user who wrote `wanted` likely meant; or NULL. */
TREADLE_API const char *treadle_suggest_name(const char *wanted, const char *const *names);

#ifdef __cplusplus
}
#endif

#endif
