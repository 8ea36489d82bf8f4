/* runtime.h: what the files behind the public API share, and no back end sees. */
#ifndef TREADLE_RUNTIME_RUNTIME_H
#define TREADLE_RUNTIME_RUNTIME_H

#include "base/map.h"
#include "base/names.h"
#include "base/scalar.h"
#include "runtime/device.h"
#include "spirv/program.h"

/* ---- Arguments -------------------------------------------------------------------------------------------------- */

/* How every public call starts: false if it has to do nothing. */
static inline bool given(const void *argument, const char *what, treadle_error *error)
{
    if (!error || failed(error))
        return false;
    if (!argument)
        report_error(error, KIND_USAGE, NULL, "the %s is NULL", what);
    return argument != NULL;
}

bool bytes_are_zero(const void *data, size_t size_bytes);
bool check_reserved(const void *reserved, size_t size_bytes, const char *what, treadle_error *error);
bool check_same_device(const treadle_device *a, const treadle_device *b, const char *what, treadle_error *error);
bool check_sampler(const treadle_sampler *sampler, treadle_error *error);
/* Whether the device can make a resource, perhaps in the caller's `memory`. */
bool check_new_resource(const treadle_device *device, const void *data, const void *memory, treadle_error *error);

/* ---- Devices ---------------------------------------------------------------------------------------------------- */

/* Doubly linked lists through `previous` and `next`. */
#define LIST_ADD(head, item)                                                                                           \
    do {                                                                                                               \
        (item)->next = (head);                                                                                         \
        if (head)                                                                                                      \
            (head)->previous = (item);                                                                                 \
        (head) = (item);                                                                                               \
    } while (0)

#define LIST_REMOVE(head, item)                                                                                        \
    do {                                                                                                               \
        *((item)->previous ? &(item)->previous->next : &(head)) = (item)->next;                                        \
        if ((item)->next)                                                                                              \
            (item)->next->previous = (item)->previous;                                                                 \
    } while (0)

typedef struct allowance {
    diagnostic_kind kind;
    const char *resource;
    struct allowance *next;
} allowance;

typedef struct device_private {
    arena memory;
    uint32_t abilities; /* a bit for each treadle_ability */
    treadle_shader *shaders;
    treadle_buffer *buffers;
    treadle_texture *textures;
    uint32_t last_buffer_number;
    uint64_t timer_started_ns;
    struct indirect_guard *indirect;

    allowance *allowances;
    treadle_report *findings;
    arena findings_memory;
    map findings_by_place;
} device_private;

static inline bool device_can(const treadle_device *device, treadle_ability ability)
{
    return device->private_state->abilities >> ability & 1;
}

bool check_dispatch_options(double timeout_seconds, uint32_t wave_size, treadle_error *error);

/* These two are each device's finding_sink. */
diagnostic *device_add_finding(treadle_device *device, treadle_severity severity, diagnostic_kind kind,
                               const treadle_location *where, const treadle_location *other, const char *resource,
                               uint64_t count, const char *format, ...) PRINTF_LIKE(8, 9);
bool finding_is_allowed(const treadle_device *device, diagnostic_kind kind, const treadle_location *where,
                        const treadle_location *other, const char *resource);
/* For a fault that does not stop the dispatch: a finding under the checker, and otherwise a warning, given once. */
diagnostic *finding_or_warning(treadle_device *device, treadle_severity severity, diagnostic_kind kind,
                               const treadle_location *where, const char *resource, treadle_error *error,
                               const char *format, ...) PRINTF_LIKE(7, 8);

/* Has every kernel's bindings checked anew at its next dispatch. */
void judge_bindings_again(const treadle_device *device);

/* The hidden counter, made if need be. */
treadle_buffer *buffer_counter(treadle_buffer *buffer, treadle_error *error);
bool buffer_check_range(const treadle_buffer *buffer, size_t offset_bytes, size_t size_bytes, const char *purpose,
                        treadle_error *error);
void buffer_forget_address(treadle_buffer *buffer);
/* Fills the lower levels from the top one's texels. */
void texture_write_mips(treadle_texture *texture, const void *top, treadle_error *error);
const char *dimension_name(treadle_dimension dimension);

/* ---- Shaders ---------------------------------------------------------------------------------------------------- */

/* The elements of an array of resources. */
typedef struct slot_array {
    struct slot **elements; /* on the heap; NULL for one that was never bound */
    uint32_t capacity;
    uint64_t version;
    bool is_shared; /* by declarations of several types, as a heap is, so each sees only what suits it */
} slot_array;

/* One declared resource, with what the host has given it. */
typedef struct slot {
    const treadle_resource_info *resource;
    struct slot *namesake;        /* the next declaration of this name, under another kernel's defines */
    struct slot *alias;           /* the next, in a ring, of those that declare its descriptor */
    slot_array *array;            /* that it is, or is an element of */
    treadle_view view;            /* as it was bound, with no defaults filled in */
    treadle_shader *shader;       /* while something is bound */
    struct slot *previous, *next; /* of those that hold the same buffer or texture */
    treadle_sampler sampler;
    bool has_sampler;
    struct slot *sampler_texture;
    uint8_t *constants;
    bool *member_is_set;
} slot;

/* One of the places that a constant's name leads to. */
typedef struct constant_member {
    slot *block;
    uint32_t index;
    struct constant_member *next;
} constant_member;

/* A kernel, drawing stage or called function, with its bindings as the back end takes them. */
typedef struct treadle_kernel {
    treadle_shader *shader;
    const program_kernel *kernel;
    slot **slots; /* one for each of the kernel's bindings */
    device_binding *bindings;
    bool is_resolved; /* `bindings` is checked and up to date as of `generation` */
    uint64_t generation;
    void *compiled[14]; /* for the device's own wave size and for 4 to 128; then the same, outside a trace's limits */
} entry_point;

struct treadle_shader {
    treadle_device *device;
    treadle_shader *previous, *next;
    program program;
    program exported;
    ARRAY(slot *) slots;
    ARRAY(entry_point *) entry_points; /* the kernels come first, in order */
    map slots_by_name, slots_by_resource, constants_by_name, kernels_by_name, late_entry_points, vertex_types;
    uint64_t generation; /* rises whenever an entry point's checks might come out differently */
};

static inline bool language_is_hlsl(treadle_language language)
{
    return language != TREADLE_LANGUAGE_GLSL && language != TREADLE_LANGUAGE_SPIRV;
}

/* Runs `work` under arena_protect on the program's memory, and counts its time as compiling. */
void compile_step(treadle_device *device, program *target, void (*work)(void *context), void *context,
                  treadle_error *error);
/* Reads and compiles into a zeroed program, whose memory the caller releases even after a failure. */
void compile_program(treadle_device *device, program *target, const treadle_shader_desc *desc, program_guards guards,
                     treadle_error *error);

/* Under compile_step. */
entry_point *shader_add_entry_point(treadle_shader *shader, const program_kernel *kernel);
/* `error` may be NULL. */
entry_point *shader_find_kernel(const treadle_shader *shader, const char *name, treadle_error *error);
slot *shader_find_slot(const treadle_shader *shader, const char *name, treadle_error *error);
void slot_bind(treadle_shader *shader, slot *target, const treadle_view *view);
void slot_unbind(slot *target);
/* The length of the name before a final subscript such as "[5]", or 0 where it has none. */
size_t split_subscript(const char *name, uint32_t *index);
slot *array_find_element(const slot *array, const char *name, treadle_error *error);
void array_release(slot_array *array);

/* Checks what is bound and fills in `bindings`. With `partial`, what is unbound gets its declared format instead. */
bool entry_point_resolve(treadle_shader *shader, entry_point *entry, bool partial, treadle_error *error);

/* A profile's limits fail the call only with `strict`; otherwise they go to finding_or_warning. */
void check_kernel_limits(treadle_device *device, const program_kernel *kernel, bool strict, treadle_error *error);
/* `from_threads` says that treadle worked the counts out. */
void check_group_count(treadle_device *device, const program_kernel *kernel, const uint32_t group_count[3],
                       bool from_threads, treadle_error *error);

/* On a GPU, the first points a dispatch at counts that are within the limits. The second, after any call that has
 * waited, reports those that were not. */
void indirect_guard_counts(treadle_device *device, device_dispatch *dispatch, treadle_error *error);
void indirect_report(treadle_device *device, treadle_error *error);
void indirect_forget(treadle_device *device);

/* ---- Types and layouts ------------------------------------------------------------------------------------------ */

/* Visits the scalars in the order of treadle_type_get_field, until `visit` returns false. */
typedef bool scalar_visitor(void *context, treadle_scalar scalar, uint32_t offset_bytes);
bool type_visit_scalars(const treadle_type *type, uint32_t offset_bytes, scalar_visitor *visit, void *context);

void report_stride(const treadle_resource_info *resource, size_t shader_stride, size_t host_stride,
                   treadle_error *error);
/* Reports bytes that cannot have been packed as `type` is. `data` is NULL where only their size is known. */
void check_constant_layout(treadle_shader *shader, const char *name, const treadle_type *type,
                           const treadle_location *where, const void *data, size_t size_bytes, treadle_error *error);

/* portability.c: turns what a front end remarked about other compilers into findings. */
void portability_report(treadle_device *device, const program *compiled, treadle_error *error);
/* Under the d3d11 profile, the errors wait for the kernel, so as to come with those about its limits. */
void portability_report_for_profile(treadle_device *device, const program *compiled, treadle_error *error);

/* vertices.c: where a draw's vertices come from. */
/* The inputs of a vertex shader as a packed struct, which lives as long as the shader. NULL on failure. */
const treadle_type *vertex_type(treadle_shader *shader, const program_kernel *kernel, treadle_error *error);

/* Fills in the draw's attributes and indices, and may change `desc`, which is the draw's, to suit them. Call the second
 * even after a failure. */
void vertices_resolve(device_draw *draw, treadle_draw_desc *desc, treadle_error *error);
void vertices_release(device_draw *draw);

/* What is bound to a kernel, held to what its API promises. Faults go to finding_or_warning. */
const char *profile_name(treadle_profile api);
void check_profile_formats(treadle_device *device, const program_kernel *kernel, const device_binding *bindings,
                           treadle_error *error);
/* Reports the kernel's blocks whose layout an OpenGL driver may choose. */
void check_block_layouts(treadle_device *device, const program_kernel *kernel, treadle_error *error);

#endif
