/* client.h: the set-up that any Vulkan program needs, linked straight to the driver's entry points. */
#ifndef TREADLE_TESTS_DRIVER_CLIENT_H
#define TREADLE_TESTS_DRIVER_CLIENT_H

#include "driver/driver.h"
#include "support/outcome.h"

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define assert_success(call) assert_int_equal(call, VK_SUCCESS)

/* It destroys all that was made through it when it closes. One thread uses it at a time. */
typedef struct client {
    VkInstance instance;
    VkDevice device;
    VkQueue queue;
    VkCommandPool command_pool;
    VkDescriptorPool descriptor_pool;
    bool owns_device;
    arena memory;
    struct owned *owned;
} client;

typedef struct mapped_buffer {
    VkBuffer handle;
    uint32_t *words;
    float *floats;
} mapped_buffer;

typedef struct kernel_desc {
    const char *glsl; /* after "#version 460" */
    const VkDescriptorSetLayoutBinding *bindings;
    uint32_t binding_count; /* with no `bindings`, this many storage buffers */
    const VkDescriptorBindingFlags *binding_flags;
    bool pushes_descriptors;
    const VkSpecializationInfo *constants;
    uint32_t subgroup_size;
    bool chains_code;                     /* in place of a module */
    const void *chain;                    /* for the pipeline */
    void (*spoil)(uint32_t *instruction); /* sees each, and may change it; or NULL */
} kernel_desc;

typedef struct kernel {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkResult result;
} kernel;

/* `variable` is one of the driver's settings, or NULL. */
client *client_open(const char *variable, const char *value);
client *client_share(const client *first, uint32_t queue_index);
void client_close(client *app);

mapped_buffer client_buffer(client *app, size_t size_bytes);
VkImage client_image(client *app, VkFormat format, VkExtent3D extent, uint32_t level_count, uint32_t layer_count);
VkImageView client_view(client *app, VkImageViewCreateInfo info);
VkSampler client_sampler(client *app, VkSamplerCreateInfo info);
kernel client_kernel(client *app, kernel_desc desc);
VkDescriptorSet client_set(client *app, const kernel *owner, uint32_t variable_count);
void client_write_buffer(client *app, VkDescriptorSet set, uint32_t binding, uint32_t element, VkDescriptorType type,
                         VkDescriptorBufferInfo range);

VkCommandBuffer client_begin(client *app, VkCommandBufferLevel level);
/* Binds the kernel, and a new set of whole storage buffers. The list ends in NULL. */
void client_bind(client *app, VkCommandBuffer commands, const kernel *used, const VkBuffer *buffers);
void client_submit(client *app, VkCommandBuffer commands, VkFence fence);
/* Ends, submits and waits. */
VkResult client_run(client *app, VkCommandBuffer commands);

#endif
