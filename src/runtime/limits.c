/* limits.c: holds a kernel to its device's limits, and to the least that an API promises. */
#include <stdio.h>

#include <spirv/unified1/spirv.h>

#include "runtime/runtime.h"

typedef struct profile {
    const char *name;
    treadle_limits limits;
} profile;

static const profile profiles[] = {
    [TREADLE_PROFILE_D3D11] = {"Direct3D 11",
                               {{1024, 1024, 64}, 1024, {65535, 65535, 65535}, 32 << 10, 1u << 31, 16384, {0}}},
    [TREADLE_PROFILE_GLES31] = {"OpenGL ES 3.1",
                                {{128, 128, 64}, 128, {65535, 65535, 65535}, 16 << 10, 1u << 27, 2048, {0}}},
    [TREADLE_PROFILE_VULKAN] = {"Vulkan", {{128, 128, 64}, 128, {65535, 65535, 65535}, 16 << 10, 1u << 27, 4096, {0}}},
};

/* How much may be bound at once. */
static const struct binding_limits {
    uint32_t constant_bytes;                                    /* in one block */
    uint32_t storage_buffers, storage_images, storage_together; /* Direct3D counts only what is writable */
    uint32_t constant_buffers, textures, samplers;              /* Direct3D counts read-only buffers as textures */
} binding_limits[] = {
    [TREADLE_PROFILE_D3D11] = {64 << 10, 8, 8, 8, 14, 128, 16},
    [TREADLE_PROFILE_GLES31] = {16 << 10, 4, 4, 4, 12, 16, 16},
    [TREADLE_PROFILE_VULKAN] = {16 << 10, 4, 4, 8, 12, 16, 16},
};

enum {
    D3D11 = 1 << TREADLE_PROFILE_D3D11,
    GLES31 = 1 << TREADLE_PROFILE_GLES31,
    VULKAN = 1 << TREADLE_PROFILE_VULKAN,
    EVERY_API = D3D11 | GLES31 | VULKAN,
};

static const struct {
    const char *name;
    unsigned lacking;              /* the APIs that do not promise it */
    SpvCapability capabilities[5]; /* any of which means it; the rest are 0 */
} features[] = {
    {"doubles", EVERY_API, {SpvCapabilityFloat64}},
    {"64-bit integers", EVERY_API, {SpvCapabilityInt64}},
    {"8-bit or 16-bit types",
     EVERY_API,
     {SpvCapabilityFloat16, SpvCapabilityInt16, SpvCapabilityInt8, SpvCapabilityStorageBuffer16BitAccess,
      SpvCapabilityStorageBuffer8BitAccess}},
    {"wave operations", D3D11 | GLES31, {SpvCapabilityGroupNonUniform}},
    {"wave operations beyond the basic ones",
     VULKAN,
     {SpvCapabilityGroupNonUniformVote, SpvCapabilityGroupNonUniformArithmetic, SpvCapabilityGroupNonUniformBallot,
      SpvCapabilityGroupNonUniformShuffle, SpvCapabilityGroupNonUniformQuad}},
    {"typed buffers", GLES31, {SpvCapabilitySampledBuffer, SpvCapabilityImageBuffer}},
    {"arrays of cube textures", GLES31 | VULKAN, {SpvCapabilitySampledCubeArray, SpvCapabilityImageCubeArray}},
    {"bindless resources", EVERY_API, {SpvCapabilityRuntimeDescriptorArray}},
    {"device addresses", EVERY_API, {SpvCapabilityPhysicalStorageBufferAddresses}},
    {"atomic arithmetic on floats", EVERY_API, {SpvCapabilityAtomicFloat32AddEXT, SpvCapabilityAtomicFloat32MinMaxEXT}},
    {"derivatives in a kernel",
     EVERY_API,
     {SpvCapabilityComputeDerivativeGroupQuadsNV, SpvCapabilityComputeDerivativeGroupLinearNV}},
};

const treadle_limits *treadle_profile_limits(treadle_profile api)
{
    return api != TREADLE_PROFILE_NONE && (size_t)api < COUNT_OF(profiles) ? &profiles[api].limits : NULL;
}

const char *profile_name(treadle_profile api)
{
    return profiles[api].name;
}

/* One set of limits being applied to one kernel. */
typedef struct audit {
    treadle_device *device;
    const program_kernel *kernel;
    const profile *api; /* NULL for the device's own limits */
    const treadle_limits *limits;
    bool strict;
    treadle_error *error;
} audit;

/* `topic` keeps apart the findings that share the kernel's location. */
static diagnostic *report_limit(const audit *job, treadle_severity severity, const char *topic, const char *message)
{
    const treadle_location *where = &job->kernel->info.location;
    diagnostic *subject = NULL;
    if (job->api && (!job->strict || job->device->desc.check || severity == TREADLE_SEVERITY_WARNING))
        subject = finding_or_warning(job->device, severity, KIND_LIMIT, where, topic, job->error, "%s", message);
    else if (!job->api || !finding_is_allowed(job->device, KIND_LIMIT, where, NULL, NULL))
        subject = report_error(job->error, KIND_LIMIT, where, "%s", message);
    diagnostic_set_resource(subject, NULL);
    return subject;
}

PRINTF_LIKE(5, 6)
static diagnostic *report_excess(const audit *job, treadle_severity severity, const char *topic, uint64_t limit,
                                 const char *format, ...)
{
    char what[256], message[320];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    snprintf(message, sizeof message, "%s, but %s %s %llu", what, job->api ? job->api->name : "the limit",
             job->api ? "promises only" : "is", (unsigned long long)limit);
    return report_limit(job, severity, topic, message);
}

static void check_group(const audit *job)
{
    const treadle_kernel_info *info = &job->kernel->info;
    const uint32_t *size = info->group_size;
    double thread_count = (double)size[0] * size[1] * size[2];
    bool has_too_many = thread_count > job->limits->group_thread_count;
    if (has_too_many)
        diagnostic_help(report_excess(job, TREADLE_SEVERITY_ERROR, "threads", job->limits->group_thread_count,
                                      "a group of '%.80s' has %.0f threads (%u x %u x %u)", info->name, thread_count,
                                      size[0], size[1], size[2]),
                        "use a smaller group, such as %s, and dispatch more groups",
                        size[2] > 1   ? "4 x 4 x 4"
                        : size[1] > 1 ? "8 x 8 x 1"
                                      : "64 x 1 x 1");
    for (int axis = 0; axis < 3 && !has_too_many; axis++) {
        if (size[axis] > job->limits->group_size[axis])
            diagnostic_help(report_excess(job, TREADLE_SEVERITY_ERROR, "axis", job->limits->group_size[axis],
                                          "a group of '%.80s' has %u threads along %c", info->name, size[axis],
                                          "xyz"[axis]),
                            "shorten the group along %c, and dispatch more groups", "xyz"[axis]);
    }
    if (info->shared_bytes > job->limits->shared_bytes)
        diagnostic_help(report_excess(job, TREADLE_SEVERITY_ERROR, "shared", job->limits->shared_bytes,
                                      "'%.80s' uses %u bytes of groupshared memory", info->name, info->shared_bytes),
                        "share a smaller tile, or keep the data in a buffer");
}

static void check_count(const audit *job, treadle_severity severity, const char *plural, uint32_t count, uint32_t limit)
{
    if (count > limit)
        diagnostic_help(
            report_excess(job, severity, plural, limit, "'%.80s' uses %u %s", job->kernel->info.name, count, plural),
            "%smerge some of them%s or split the kernel",
            severity == TREADLE_SEVERITY_ERROR ? "" : "most devices allow more; to be sure of all, ",
            severity == TREADLE_SEVERITY_ERROR ? "," : "");
}

static void check_bindings(const audit *job)
{
    const struct binding_limits *most = &binding_limits[job->device->desc.profile];
    bool is_direct3d = job->device->desc.profile == TREADLE_PROFILE_D3D11;
    uint32_t buffers = 0, images = 0, constant_bytes = 0, blocks = 0, textures = 0, samplers = 0;
    for (uint32_t i = 0; i < job->kernel->binding_count; i++) {
        const program_binding *binding = &job->kernel->bindings[i];
        treadle_resource_kind kind = binding->resource->kind;
        bool is_storage = is_direct3d ? binding->resource->writable : binding->is_storage;
        if (kind == TREADLE_RESOURCE_CONSTANTS)
            constant_bytes = MAX(constant_bytes, binding->resource->stride_bytes);
        else if (is_storage && !(is_direct3d && binding->role == BINDING_COUNTER))
            *(kind == TREADLE_RESOURCE_TEXTURE || kind == TREADLE_RESOURCE_TYPED_BUFFER ? &images : &buffers) += 1;
        if (binding->role != BINDING_RESOURCE && binding->role != BINDING_TEXTURE_SAMPLER)
            continue;
        blocks += kind == TREADLE_RESOURCE_CONSTANTS;
        textures += kind != TREADLE_RESOURCE_CONSTANTS && kind != TREADLE_RESOURCE_SAMPLER && !is_storage;
        samplers += kind == TREADLE_RESOURCE_SAMPLER || binding->role == BINDING_TEXTURE_SAMPLER;
    }
    check_count(job, TREADLE_SEVERITY_WARNING, "bytes of constants in one block", constant_bytes, most->constant_bytes);
    if (!is_direct3d && (buffers > most->storage_buffers || images > most->storage_images)) {
        check_count(job, TREADLE_SEVERITY_WARNING, "storage buffers", buffers, most->storage_buffers);
        check_count(job, TREADLE_SEVERITY_WARNING, "storage images", images, most->storage_images);
    } else {
        check_count(job, TREADLE_SEVERITY_WARNING, is_direct3d ? "writable resources" : "storage buffers and images",
                    buffers + images, most->storage_together);
    }
    check_count(job, TREADLE_SEVERITY_ERROR, "constant buffers", blocks, most->constant_buffers);
    check_count(job, TREADLE_SEVERITY_ERROR, is_direct3d ? "read-only textures and buffers" : "textures", textures,
                most->textures);
    check_count(job, TREADLE_SEVERITY_ERROR, "samplers", samplers, most->samplers);
}

static bool has_capability(const program_kernel *kernel, SpvCapability capability)
{
    enum { HEADER_WORDS = 5 };
    for (size_t i = HEADER_WORDS; i + 1 < kernel->word_count && (kernel->words[i] & SpvOpCodeMask) == SpvOpCapability;
         i += 2) {
        if (kernel->words[i + 1] == capability)
            return true;
    }
    return false;
}

static void check_features(const audit *job)
{
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        bool is_used = false;
        for (size_t k = 0; k < COUNT_OF(features[i].capabilities) && features[i].capabilities[k]; k++)
            is_used |= has_capability(job->kernel, features[i].capabilities[k]);
        char message[256];
        snprintf(message, sizeof message, "'%.80s' uses %s, which %s does not promise", job->kernel->info.name,
                 features[i].name, job->api->name);
        if (is_used && (features[i].lacking & 1U << job->device->desc.profile))
            report_limit(job, TREADLE_SEVERITY_ERROR, features[i].name, message);
    }
}

static audit profile_audit(treadle_device *device, const program_kernel *kernel, bool strict, treadle_error *error)
{
    const profile *api = &profiles[device->desc.profile];
    return (audit){device, kernel, api, &api->limits, strict, error};
}

void check_kernel_limits(treadle_device *device, const program_kernel *kernel, bool strict, treadle_error *error)
{
    if (kernel->stage != STAGE_COMPUTE)
        return;
    check_group(&(audit){device, kernel, NULL, &device->info.limits, true, error});
    if (failed(error) || !device->desc.profile)
        return;
    audit job = profile_audit(device, kernel, strict, error);
    check_group(&job);
    check_bindings(&job);
    check_features(&job);
    portability_report_for_profile(device, kernel->program, error);
}

static void check_groups(const audit *job, const uint32_t group_count[3], bool from_threads)
{
    for (int axis = 0; axis < 3; axis++) {
        uint32_t count = group_count[axis], limit = job->limits->group_count[axis];
        if (count <= limit)
            continue;
        uint32_t size = job->kernel->info.group_size[axis];
        diagnostic *subject =
            report_excess(job, TREADLE_SEVERITY_ERROR, "groups", limit,
                          "the dispatch of '%.80s' has %u groups along %c", job->kernel->info.name, count, "xyz"[axis]);
        if (from_threads)
            diagnostic_note(subject, NULL, "groups of %u reach %llu threads along one axis", size,
                            (unsigned long long)limit * size);
        else if (size > 1)
            diagnostic_note(subject, NULL,
                            "a dispatch counts groups, not threads: %u threads would need %u groups of %u", count,
                            (count - 1) / size + 1, size);
        diagnostic_help(subject, "use larger groups, or spread them over another axis");
    }
}

void check_group_count(treadle_device *device, const program_kernel *kernel, const uint32_t group_count[3],
                       bool from_threads, treadle_error *error)
{
    check_groups(&(audit){device, kernel, NULL, &device->info.limits, true, error}, group_count, from_threads);
    if (failed(error) || !device->desc.profile)
        return;
    audit job = profile_audit(device, kernel, false, error);
    check_groups(&job, group_count, from_threads);
}
