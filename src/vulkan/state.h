/* state.h: what the files of the Vulkan back end share. */
#ifndef TREADLE_VULKAN_STATE_H
#define TREADLE_VULKAN_STATE_H

#include "gpu/work.h"
#include "vulkan/api.h"

enum {
    FRAME_COUNT = 3,
    FRAME_BATCHES = 64,
    FRAME_DESCRIPTORS = 4096, /* of each kind, unless a dispatch needs more */
    FRAME_SCRATCH_BYTES = 2 << 20,
    STAGING_COUNT = 4,
    STAGING_BYTES = 4 << 20,
};

typedef enum memory_use {
    MEMORY_BUFFERS,
    MEMORY_MAPPED_BUFFERS,
    MEMORY_IMAGES,
    MEMORY_CONSTANTS,
    MEMORY_STAGING
} memory_use;

/* A piece of a block of device memory. */
typedef struct vulkan_memory {
    struct memory_block *block;
    struct vulkan_memory *previous, *next; /* the block's pieces, by offset */
    VkDeviceMemory handle;
    VkDeviceSize offset, size;
    unsigned char *mapped; /* NULL where only the device reaches it */
} vulkan_memory;

/* The kinds of command, as far as barriers go. */
typedef enum vulkan_phase {
    PHASE_TRANSFER,
    PHASE_COMPUTE,
    PHASE_INDIRECT, /* a dispatch that reads its counts from a buffer */
    PHASE_DRAW,
    PHASE_HOST,
    PHASE_COUNT,
} vulkan_phase;

/* The last commands that read and wrote a resource, counting from 1. */
typedef struct vulkan_history {
    uint64_t read_at, written_at;
} vulkan_history;

typedef struct vulkan_use {
    vulkan_history *history;
    bool writes;
} vulkan_use;

typedef struct vulkan_buffer {
    VkBuffer handle;
    vulkan_memory *memory;
    vulkan_history history;
    struct buffer_view *views;
} vulkan_buffer;

typedef struct vulkan_image {
    VkImage handle;
    vulkan_memory *memory;
    VkFormat format;
    VkImageAspectFlags aspect;
    VkImageUsageFlags usage;
    vulkan_history history;
    struct image_view *views;
} vulkan_image;

typedef struct vulkan_texture {
    vulkan_image color, depth;
    /* Made at the first draw: without the depth test, and with it. */
    VkRenderPass passes[2];
    VkFramebuffer framebuffers[2];
} vulkan_texture;

/* A run of batches that one fence closes, with all that they use up. */
typedef struct vulkan_frame {
    VkCommandPool commands;
    VkDescriptorPool descriptors;
    VkFence fence;
    vulkan_buffer scratch;
    VkCommandBuffer batches[FRAME_BATCHES];
    VkEvent events[FRAME_BATCHES];
    uint64_t first_batch;
    uint32_t batch_count; /* that were submitted */
    uint32_t set_count, descriptor_count, descriptor_capacity;
    size_t scratch_bytes;
    bool is_closed;
} vulkan_frame;

typedef struct vulkan_queue {
    VkQueue handle;
    uint32_t family, timestamp_bits;
    uint32_t families[2], family_count; /* the one to start on, and perhaps another that can draw */
    vulkan_frame frames[FRAME_COUNT];
    uint32_t current;
    VkCommandBuffer recording; /* batch `submitted + 1`, or null */
    uint64_t submitted, drained;
    uint64_t command_count, flushed_at;
    uint64_t barrier_at[PHASE_COUNT];                 /* commands up to here are visible to that phase */
    VkPipelineStageFlags pending_stages[PHASE_COUNT]; /* of those that came after */
    VkAccessFlags pending_writes[PHASE_COUNT];
    VkQueryPool timestamps;
    uint64_t timer_start_ns; /* where the queue has no timestamps */
    bool is_overdue;         /* the last wait was given up */
} vulkan_queue;

typedef struct vulkan_staging {
    vulkan_buffer buffer;
    uint64_t last_batch;
} vulkan_staging;

/* What was enabled. Where the device lacks an extension, its structure is all zeros. */
typedef struct vulkan_features {
    VkPhysicalDeviceFeatures2 core;
    VkPhysicalDeviceVulkan11Features version_11;
    VkPhysicalDeviceVulkan12Features version_12;
    VkPhysicalDeviceVulkan13Features version_13;
    VkPhysicalDeviceRobustness2FeaturesEXT robustness;
    VkPhysicalDeviceCustomBorderColorFeaturesEXT border;
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomics;
    VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT atomics_2;
    VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR shared;
    VkPhysicalDeviceComputeShaderDerivativesFeaturesNV derivatives;
    VkPhysicalDevicePortabilitySubsetFeaturesKHR portable; /* all true where the device is no subset */
    VkPhysicalDeviceSubgroupProperties subgroup;
    VkPhysicalDeviceVulkan12Properties properties_12;
    VkPhysicalDeviceVulkan13Properties properties_13;
    bool robust, mirror_once, has_atomics, has_atomics_2;
    uint32_t spirv_version;
} vulkan_features;

typedef struct vulkan_state {
    treadle_device *owner;
    vulkan_api api;
    VkInstance instance;
    uint32_t api_version;
    VkPhysicalDevice physical;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory_properties;
    VkDeviceSize largest_allocation_bytes;
    vulkan_features features;
    gpu_traits traits;
    VkDevice device;
    bool is_lost;
    vulkan_queue queue;
    struct memory_block *blocks;
    vulkan_staging staging[STAGING_COUNT];
    uint32_t next_staging;
    pool *copiers;
    void *binding_room; /* for one dispatch's descriptors, and then its uses */
    size_t binding_room_bytes;
    struct known_sampler *samplers;
    treadle_buffer *draw_counts;
    VkPipelineCache cache;
    char *cache_path;
    size_t cache_bytes; /* as it was loaded */
    arena memory;
    char name[24], version[VK_MAX_DRIVER_NAME_SIZE + VK_MAX_DRIVER_INFO_SIZE + 32];
} vulkan_state;

typedef struct vulkan_pipeline {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkShaderModule modules[2];
    VkPipeline handle;
} vulkan_pipeline;

/* instance.c. `action` completes "failed to ...". */
bool vulkan_check(vulkan_state *vk, VkResult result, const char *action, treadle_error *error);
void vulkan_instance_create(vulkan_state *vk, treadle_error *error);
void vulkan_instance_destroy(vulkan_state *vk);
/* The devices that treadle can use, the fastest kind first. Returns how many there are. */
uint32_t vulkan_list_devices(vulkan_state *vk, VkPhysicalDevice *devices, uint32_t capacity);

/* features.c */
void vulkan_device_create(vulkan_state *vk, treadle_error *error);

/* capabilities.c. The second gives the size of wave to ask for, or 0 where there is no choice to make. */
void vulkan_check_module(const vulkan_state *vk, const program_kernel *kernel, const spirv_module *module,
                         arena *memory, treadle_error *error);
uint32_t vulkan_wave_size(const vulkan_state *vk, const program_kernel *kernel, treadle_error *error);

/* memory.c */
vulkan_memory *vulkan_allocate(vulkan_state *vk, const VkMemoryRequirements *need, memory_use use,
                               treadle_error *error);
void vulkan_free(vulkan_state *vk, vulkan_memory *piece);
void vulkan_memory_close(vulkan_state *vk);

/* queue.c. The first makes room in the current frame for one set of that many descriptors and for the scratch bytes.
 * The second starts a command: it places a barrier if any of the uses needs one. Both fail with a null result. */
vulkan_frame *vulkan_reserve(vulkan_state *vk, uint32_t descriptor_count, size_t scratch_bytes, treadle_error *error);
VkCommandBuffer vulkan_record(vulkan_state *vk, vulkan_phase phase, const vulkan_use *uses, uint32_t use_count,
                              treadle_error *error);
/* Copies bytes into reserved scratch, and returns their offset. */
size_t vulkan_scratch_write(vulkan_state *vk, vulkan_frame *frame, const void *data, size_t size_bytes);
size_t vulkan_scratch_size(const vulkan_state *vk, size_t size_bytes);
/* Submits what is recorded, and returns the number of the last batch. */
uint64_t vulkan_flush(vulkan_state *vk, treadle_error *error);
/* After a dispatch or draw: submits now and then, or waits for the kernel where the device has a timeout. */
void vulkan_pace(vulkan_state *vk, const program_kernel *kernel, treadle_error *error);
void vulkan_wait(vulkan_state *vk, uint64_t batch, treadle_error *error);
/* Waits until objects can be destroyed. False where the GPU is stuck, so that they must be left alone. */
bool vulkan_drain(vulkan_state *vk);
/* Moves to the queue that can draw, for good. */
void vulkan_queue_start_drawing(vulkan_state *vk, treadle_error *error);
void vulkan_queue_close(vulkan_state *vk);
void vulkan_timer_start(treadle_device *device, treadle_error *error);
double vulkan_timer_stop(treadle_device *device, treadle_error *error);

/* resources.c */
VkFormat vulkan_format(treadle_format format);
VkFormatProperties vulkan_format_properties(const vulkan_state *vk, VkFormat format);
void vulkan_buffer_open(vulkan_state *vk, vulkan_buffer *buffer, size_t size_bytes, memory_use use,
                        treadle_error *error);
void vulkan_buffer_close(vulkan_state *vk, vulkan_buffer *buffer);
void vulkan_buffer_create(treadle_buffer *buffer, treadle_error *error);
void vulkan_buffer_destroy(treadle_buffer *buffer);
uint64_t vulkan_buffer_address(treadle_buffer *buffer);
void vulkan_texture_create(treadle_texture *texture, treadle_error *error);
void vulkan_texture_destroy(treadle_texture *texture);
/* Where one level lies in its image. */
VkBufferImageCopy vulkan_level_region(const treadle_texture *texture, uint32_t mip);
/* `color` is ignored for depth, which becomes 1. */
void vulkan_image_clear(vulkan_state *vk, vulkan_image *image, const VkClearColorValue *color, uint32_t mip_count,
                        treadle_error *error);
void vulkan_depth_create(vulkan_state *vk, const treadle_texture *target, treadle_error *error);

/* views.c: these are made once, and live as long as what they look at. */
VkBufferView vulkan_buffer_view(vulkan_state *vk, const gpu_slot *slot, treadle_error *error);
bool vulkan_can_store(const vulkan_state *vk, const gpu_slot *slot);
VkImageView vulkan_slot_view(vulkan_state *vk, const gpu_slot *slot, treadle_error *error);
VkImageView vulkan_attachment_view(vulkan_state *vk, vulkan_image *image, treadle_error *error);
VkSampler vulkan_sampler(vulkan_state *vk, const gpu_slot *slot, treadle_error *error);
/* Where `is_idle` is false, these free only the host's side. */
void vulkan_buffer_views_close(vulkan_state *vk, vulkan_buffer *buffer, bool is_idle);
void vulkan_image_views_close(vulkan_state *vk, vulkan_image *image, bool is_idle);
void vulkan_samplers_close(vulkan_state *vk);

/* transfer.c */
void vulkan_buffer_write(treadle_buffer *buffer, size_t offset_bytes, const void *data, size_t size_bytes,
                         treadle_error *error);
void vulkan_buffer_read(treadle_buffer *buffer, size_t offset_bytes, void *data, size_t size_bytes,
                        treadle_error *error);
void vulkan_buffer_copy(treadle_buffer *to, size_t to_offset_bytes, treadle_buffer *from, size_t from_offset_bytes,
                        size_t size_bytes, treadle_error *error);
void *vulkan_buffer_map(treadle_buffer *buffer, treadle_error *error);
void vulkan_texture_write(treadle_texture *texture, uint32_t mip, const void *data, treadle_error *error);
void vulkan_texture_read(treadle_texture *texture, uint32_t mip, void *data, treadle_error *error);
void vulkan_texture_copy(treadle_texture *to, treadle_texture *from, treadle_error *error);

/* pipeline.c and cache.c */
VkDescriptorType vulkan_descriptor_type(gpu_slot_kind kind);
VkShaderStageFlagBits vulkan_slot_stage(const gpu_work *work, uint32_t slot);
void vulkan_compile(const gpu_work *work, arena *memory, void **result, treadle_error *error);
void vulkan_release(treadle_device *device, void *compiled);
void vulkan_cache_open(vulkan_state *vk, treadle_error *error);
void vulkan_cache_close(vulkan_state *vk);

/* dispatch.c and draw.c. The first starts the command, and binds the pipeline and all of the work's resources. */
VkCommandBuffer vulkan_bind(vulkan_state *vk, const gpu_work *work, const vulkan_pipeline *pipeline, vulkan_phase phase,
                            const vulkan_use *extra_uses, uint32_t extra_count, treadle_error *error);
void vulkan_dispatch(treadle_device *device, const device_dispatch *dispatch, treadle_error *error);
void vulkan_draw(treadle_device *device, const device_draw *draw, treadle_error *error);
void vulkan_create_graphics_pipeline(vulkan_state *vk, const gpu_work *work, vulkan_pipeline *pipeline,
                                     const VkPipelineShaderStageCreateInfo *stages, treadle_error *error);

#endif
