/* driver.h: the objects of the Vulkan driver, which shows the CPU device to unmodified programs.
 *
 * A handle is a pointer to its struct. The entry points have Vulkan's own names, so its header checks their signatures,
 * and the loader reaches them through the table in entry_points.c. As in any driver, valid usage is the program's duty.
 *
 * Two locks. `sync` guards what threads wait for. `engine_lock` guards the treadle device and the findings, and is held
 * for one command at a time. Neither is taken while the other is held. */
#ifndef TREADLE_DRIVER_DRIVER_H
#define TREADLE_DRIVER_DRIVER_H

#include <vulkan/vk_icd.h>
#include <vulkan/vulkan_core.h>

#include "base/map.h"
#include "base/os_thread.h"
#include "data/compressed.h"
#include "driver/maintenance5.h"
#include "runtime/runtime.h"
#include "spirv/module.h"

/* Vulkan fixes the parameters, and a device that is one processor needs few of them. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum {
    GRAPHICS_QUEUE_COUNT = 4, /* in the first family; the rest are in the second */
    QUEUE_COUNT = 12,
    MAX_SETS = 8,
    MAX_PUSH_BYTES = 256,
    MAX_PUSH_DESCRIPTORS = 32,
    MAX_DESCRIPTORS = 1 << 20,
    MEMORY_ALIGNMENT = 64,
    RANGE_ALIGNMENT = 4, /* a shader may reach all of the word that its range ends in */
    /* Along x, where desktop GPUs pass the usual limit and programs rely on it. A thread's id still fits 31 bits. */
    MAX_GROUPS = INT32_MAX / 1024,
};

#define PIPELINE_CACHE_UUID "treadle"

/* The first struct of that type in a pNext chain, or NULL. */
void *find_in_chain(const void *chain, VkStructureType type);
#define FIND_IN_CHAIN(owner, type) find_in_chain((owner)->pNext, VK_STRUCTURE_TYPE_##type)
/* Vulkan's two-call way to return a list: copies as many items as there is room for. */
VkResult enumerate(const void *items, uint32_t item_count, size_t item_bytes, uint32_t *count, void *out);

/* ---- Objects ---------------------------------------------------------------------------------------------------- */

typedef struct object {
    VK_LOADER_DATA loader;   /* the loader's, in a dispatchable handle */
    _Atomic uint32_t serial; /* rises each time that the object is destroyed */
    uint32_t size_bytes;
    struct object *next_free;
    arena memory;     /* released with it */
    const char *name; /* from the program's debug labels, or NULL */
    struct private_value *private_values;
} object;

/* A descriptor may outlive what it names, so long as no shader reads it. Destroyed objects are therefore only ever
 * reused as objects, and a reference can tell. */
typedef struct reference {
    object *target;
    uint32_t serial;
} reference;

void *object_create(VkDevice device, size_t size_bytes); /* zeroed, or NULL */
#define OBJECT_NEW(device, handle) ((handle)object_create(device, sizeof(struct handle##_T)))
void object_destroy(VkDevice device, void *handle); /* NULL is fine */
/* Ends a create function: hands the object out, or destroys it where it or a part of it could not be allocated. */
VkResult object_finish(VkDevice device, void *handle, bool is_whole, void *out);
reference reference_to(void *handle);
void *reference_get(reference held); /* NULL once it is destroyed */

/* ---- Devices and queues ----------------------------------------------------------------------------------------- */

struct VkPhysicalDevice_T {
    object base;
    treadle_limits limits;
    uint32_t wave_size;
    char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
};

struct VkInstance_T {
    object base;
    struct VkPhysicalDevice_T physical;
};

/* For each queue, how many of its submissions are known to be over. */
typedef struct timestamps {
    uint64_t of_queue[QUEUE_COUNT];
} timestamps;

void timestamps_merge(timestamps *into, const timestamps *from);

struct VkQueue_T {
    object base;
    VkDevice device;
    uint32_t index;
    os_thread thread;
    bool has_thread;
    struct submission *first, *last; /* the first is running or waiting */
    /* The thread's own. */
    timestamps ordered_after; /* what the running submission is sure to follow */
    uint64_t submission_number, command_number;
    uint64_t thread_count; /* since a query began */
};

struct VkDevice_T {
    object base;
    VkPhysicalDevice physical;
    struct VkQueue_T queues[QUEUE_COUNT];

    os_monitor sync;
    arena objects;
    map free_objects; /* by size */
    timestamps seen_by_host;
    bool is_closing;
    atomic_bool is_lost;

    os_monitor engine_lock;
    treadle_device *engine;
    struct reporter *reporter;
    struct hazards *hazards;   /* NULL without the checker */
    struct recorder *recorder; /* or NULL */
};

/* What the environment asks of the CPU device. */
treadle_device_desc engine_desc(treadle_error *error);
bool device_has_extension(const char *name);
bool device_has_features(const VkDeviceCreateInfo *info);
/* Reports the error and clears it. From then on no command runs, and every wait fails. Call it with no lock held. */
void device_lose(VkDevice device, treadle_error *error);
/* Says why `what` cannot be had, and gives the result for the call that asked. */
VkResult refuse_graphics(VkDevice device, const char *what);
/* Each of these stands for many entry points, whatever their other parameters. */
void refuse_graphics_command(VkCommandBuffer commands);
void ignore_graphics_state(void);
VkResult refuse_presentation(void);
VkBool32 deny_presentation(void);
void queues_stop(VkDevice device);
/* With `sync` held: waits for a change, and is false once the deadline has passed or the device is lost. */
bool device_wait(VkDevice device, uint64_t deadline_ns);
uint64_t deadline_after(uint64_t timeout_ns);
/* VK_ERROR_DEVICE_LOST, or else `result`. */
VkResult unless_lost(VkDevice device, VkResult result);

struct VkFence_T {
    object base;
    bool is_signalled;
    timestamps follows;
    _Atomic uint64_t polled_ns;
};

struct VkSemaphore_T {
    object base;
    bool is_timeline;
    uint64_t value; /* a binary one counts its signals that no wait has taken */
    timestamps follows;
};

/* ---- Memory and resources --------------------------------------------------------------------------------------- */

struct VkDeviceMemory_T {
    object base;
    uint8_t *data;
    size_t size_bytes;
    VkBuffer used_buffers; /* those that have an `engine_buffer` */
};

struct VkBuffer_T {
    object base;
    size_t size_bytes;
    reference memory;
    uint8_t *data;
    treadle_buffer *engine_buffer; /* over `data`; made when first needed */
    VkBuffer previous, next;
};

struct VkBufferView_T {
    object base;
    reference buffer;
    size_t offset_bytes, size_bytes;
    treadle_format format;
};

typedef struct image_format {
    treadle_format texels; /* as a shader sees them; TREADLE_FORMAT_NONE for a format that the device lacks */
    compression compression;
} image_format;

/* Levels lie one after another, each with all its layers, tightly packed: as the CPU device keeps a texture. */
struct VkImage_T {
    object base;
    image_format format;
    VkExtent3D extent;
    uint32_t level_count, layer_count;
    reference memory;
    uint8_t *data;
};

struct VkImageView_T {
    object base;
    reference image;
    image_format format;
    treadle_dimension dimension;
    VkImageSubresourceRange range; /* with its counts worked out */
    VkComponentSwizzle swizzle[4];
    bool is_swizzled;
    treadle_texture *texture, *stored_texture; /* made when first needed; a shader stores to the first level alone */
    uint64_t copied_hash;                      /* of the image's bytes, where `texture` is a copy of them */
};

struct VkSampler_T {
    object base;
    treadle_sampler state;
};

image_format format_from_vulkan(VkFormat format);
VkResult refuse_format(VkDevice device, VkFormat format);
bool memory_holds(const struct VkDeviceMemory_T *memory, VkDeviceSize offset_bytes, size_t size_bytes);
size_t format_bytes(treadle_format format);
/* A block is one texel, unless the format is compressed. This counts those that cover so many texels along x or y. */
size_t format_block_count(image_format format, size_t texel_count);
size_t format_block_bytes(image_format format);
void memory_requirements(size_t size_bytes, VkMemoryRequirements2 *requirements);
/* The bytes from `offset_bytes` that a size, perhaps VK_WHOLE_SIZE, stands for. */
size_t buffer_range(const struct VkBuffer_T *buffer, VkDeviceSize offset_bytes, VkDeviceSize size_bytes);

typedef struct image_level {
    VkExtent3D extent;
    size_t offset_bytes, row_bytes, slice_bytes, layer_bytes;
} image_level;

/* One past the last level starts at the image's size. */
image_level image_get_level(const struct VkImage_T *image, uint32_t level);
size_t image_bytes(const struct VkImage_T *image);
uint8_t *view_level_data(const struct VkImageView_T *view, const struct VkImage_T *image, uint32_t mip);
VkImageSubresourceRange image_resolve_range(const struct VkImage_T *image, VkImageSubresourceRange range);

/* With `engine_lock` held. These give NULL for a resource whose memory is gone. */
treadle_buffer *buffer_for_engine(VkDevice device, VkBuffer buffer, treadle_error *error);
treadle_texture *view_for_engine(VkDevice device, VkImageView view, bool is_storage, treadle_error *error);

/* ---- Descriptors and pipelines ---------------------------------------------------------------------------------- */

typedef struct descriptor {
    reference resource; /* a buffer, a buffer's view or an image's */
    reference sampler;
    VkDeviceSize offset_bytes, size_bytes;
    VkDescriptorType type; /* which only a mutable binding leaves open */
} descriptor;

typedef struct set_binding {
    uint32_t number;
    VkDescriptorType type;
    uint32_t count;         /* descriptors, or the bytes of an inline block */
    uint32_t first;         /* in the set's descriptors, over which an inline block's bytes lie too */
    uint32_t first_dynamic; /* in the set's dynamic offsets */
    bool is_variable;
    const reference *fixed_samplers; /* or NULL */
} set_binding;

typedef struct set_layout {
    set_binding *bindings; /* by rising number */
    uint32_t binding_count, dynamic_count;
} set_layout;

typedef struct descriptor_set {
    set_layout layout;
    descriptor *descriptors;
    uint32_t descriptor_count;
} descriptor_set;

struct VkDescriptorSetLayout_T {
    object base;
    set_layout layout;
};

struct VkDescriptorSet_T {
    object base;
    descriptor_set contents;
    VkDescriptorSet previous, next; /* in its pool */
};

struct VkPipelineLayout_T {
    object base;
    set_layout sets[MAX_SETS];
};

/* A pipeline's kernel, for dispatches that start at one group, and all do or do not pass the usual count. */
typedef struct pipeline_code {
    struct pipeline_code *next;
    program_kernel kernel;
    void *compiled; /* the CPU device's */
} pipeline_code;

struct VkPipeline_T {
    object base;
    program program;
    program_kernel *kernel;
    pipeline_code *codes; /* under `engine_lock` */
};

/* A copy of the module with more capabilities and extensions. Call it under arena_protect. */
const uint32_t *declare_everything(arena *memory, const spirv_module *module, size_t *word_count);

/* A program may destroy a layout while what was made from it lives. These are false where memory ran out. */
bool set_layout_copy(arena *memory, set_layout *to, const set_layout *from);
bool descriptor_set_create(arena *memory, descriptor_set *set, const set_layout *layout, uint32_t variable_count);
const set_binding *set_layout_find(const set_layout *layout, uint32_t number); /* or NULL */
bool descriptor_is_dynamic(VkDescriptorType type);
void descriptor_set_write(descriptor_set *set, const VkWriteDescriptorSet *write);
void descriptor_set_write_template(descriptor_set *set, VkDescriptorUpdateTemplate template, const void *data);

/* ---- Command buffers -------------------------------------------------------------------------------------------- */

typedef struct bound_set {
    const descriptor_set *set;
    const uint32_t *dynamic_offsets;
} bound_set;

/* What a dispatch takes from the commands before it. */
typedef struct compute_state {
    VkPipeline pipeline;
    bound_set sets[MAX_SETS];
    uint32_t push_constants[MAX_PUSH_BYTES / sizeof(uint32_t)];
} compute_state;

struct VkCommandBuffer_T {
    object base;
    VkDevice device;
    VkCommandBuffer previous, next; /* in its pool */
    arena recording;
    struct command *first, *last;
    VkResult result; /* for vkEndCommandBuffer */
    compute_state state;
    const descriptor_set *pushed; /* the last set that was made by pushing descriptors */
};

typedef void command_function(VkQueue queue, const void *arguments);

/* Copies into the command buffer, or gives NULL and fails its recording. */
void *commands_keep(VkCommandBuffer commands, const void *data, size_t size_bytes);
void commands_add(VkCommandBuffer commands, command_function *run, const void *arguments, size_t size_bytes);
#define COMMANDS_ADD(commands, run, type, ...) commands_add(commands, run, &(type){__VA_ARGS__}, sizeof(type))
/* A depth is given as the first channel of the colour, where VkClearValue has it too. */
void clear_view(VkCommandBuffer commands, VkImageView view, VkRect2D area, uint32_t layer_count,
                const VkClearColorValue *color);
void commands_run(VkQueue queue, const struct VkCommandBuffer_T *commands);

#endif
