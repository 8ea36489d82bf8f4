/* write.c: copies structs into a bundle as they are, follows their pointers, and stores each as an offset.
 * No line of the source goes with them. */
#include "bundle/bundle.h"

#include <string.h>

enum { ALIGNMENT_BYTES = 8 };

typedef struct writer {
    arena *memory;
    char *bytes;
    size_t size_bytes, capacity_bytes;
    map written; /* from an address to its offset */
    ARRAY(uint64_t) pointers;
} writer;

/* Each of these returns the offset of its copy, or 0 for NULL. */
typedef size_t put_function(writer *out, const void *item);

static size_t put_bytes(writer *out, const void *data, size_t size_bytes)
{
    if (!data)
        return 0;
    size_t at = out->size_bytes;
    out->size_bytes += ROUND_UP(size_bytes, ALIGNMENT_BYTES);
    if (out->size_bytes > out->capacity_bytes) {
        char *larger = arena_allocate(out->memory, 2, out->size_bytes);
        out->bytes = at ? memcpy(larger, out->bytes, at) : larger;
        out->capacity_bytes = 2 * out->size_bytes;
    }
    memcpy(out->bytes + at, data, size_bytes);
    return at;
}

static void point(writer *out, size_t field, uint64_t target)
{
    memcpy(out->bytes + field, &target, sizeof target);
    if (target)
        ARRAY_PUSH(out->memory, out->pointers, field);
}

/* For use where `at` is the offset of the copy of `*item`. */
#define AT(field) (at + (size_t)((const char *)&item->field - (const char *)item))
#define POINT(field, target) point(out, AT(field), target)
#define POINT_TO(field, put) POINT(field, put(out, item->field))

/* True where this is the item's first copy, whose pointers are still to be followed. */
static bool put_once(writer *out, const void *item, size_t size_bytes, size_t *at)
{
    const size_t *known = map_get(&out->written, (const void *)&item, sizeof item);
    *at = known ? *known : put_bytes(out, item, size_bytes);
    if (item && !known)
        map_put(out->memory, &out->written, (const void *)&item, sizeof item, arena_copy(out->memory, at, sizeof *at));
    return item && !known;
}

static size_t put_text(writer *out, const void *item)
{
    size_t at;
    put_once(out, item, item ? strlen(item) + 1 : 0, &at);
    return at;
}

static size_t put_list(writer *out, const void *list, uint32_t count, put_function *put)
{
    size_t at = count ? put_bytes(out, list, count * sizeof(void *)) : 0;
    for (uint32_t i = 0; i < count; i++)
        point(out, at + i * sizeof(void *), put(out, ((const void *const *)list)[i]));
    return at;
}

static void finish_location(writer *out, size_t at, const treadle_location *item)
{
    POINT_TO(file, put_text);
    POINT(source_line, 0);
    size_t end = AT(length) + sizeof item->length;
    memset(out->bytes + end, 0, at + sizeof *item - end); /* its padding comes from the stack */
}

static put_function put_type;

static size_t put_member(writer *out, const void *member)
{
    const treadle_member *item = member;
    size_t at = put_bytes(out, item, sizeof *item);
    POINT_TO(name, put_text);
    POINT_TO(type, put_type);
    finish_location(out, AT(location), &item->location);
    return at;
}

static size_t put_type(writer *out, const void *type)
{
    const treadle_type *item = type;
    size_t at;
    if (put_once(out, item, sizeof *item, &at)) {
        POINT_TO(name, put_text);
        POINT_TO(element, put_type);
        POINT(members, put_list(out, item->members, item->member_count, put_member));
    }
    return at;
}

static size_t put_resource(writer *out, const void *resource)
{
    const treadle_resource_info *item = resource;
    size_t at;
    if (put_once(out, item, sizeof *item, &at)) {
        POINT_TO(name, put_text);
        POINT_TO(other_name, put_text);
        POINT_TO(declaration, put_text);
        POINT_TO(sampler_texture, put_text);
        POINT_TO(element, put_type);
        POINT_TO(header, put_type);
        POINT_TO(alias_of, put_resource);
        POINT(sampler, put_bytes(out, item->sampler, sizeof *item->sampler));
        POINT(defaults, put_bytes(out, item->defaults, item->stride_bytes));
        finish_location(out, AT(location), &item->location);
    }
    return at;
}

static size_t put_bindings(writer *out, const program_binding *bindings, uint32_t count)
{
    size_t first = put_bytes(out, bindings, count * sizeof *bindings), at = first;
    for (const program_binding *item = bindings; count--; item++, at += sizeof *item) {
        POINT_TO(resource, put_resource);
        POINT(member_is_used,
              item->member_is_used ? put_bytes(out, item->member_is_used, item->resource->element->member_count) : 0);
    }
    return first;
}

static size_t put_code(writer *out, const cpu_bundled *item)
{
    size_t at;
    if (put_once(out, item, sizeof *item, &at)) {
        POINT(bindings, put_bytes(out, item->bindings, item->state_count * sizeof *item->bindings));
        POINT(image.plan, put_bytes(out, item->image.plan, item->image.size_bytes));
        POINT_TO(next, put_code);
    }
    return at;
}

/* Only what running it takes is copied, so nothing of the compiler's can come along. */
static size_t put_kernel(writer *out, const program_kernel *source, const cpu_bundled *codes)
{
    program_kernel *item = ARENA_NEW(out->memory, program_kernel);
    item->info = source->info;
    item->binding_count = source->binding_count;
    item->uses_waves = source->uses_waves;
    item->wave_size = source->wave_size;
    size_t at = put_bytes(out, item, sizeof *item);
    POINT_TO(info.name, put_text);
    POINT_TO(info.pass, put_text);
    POINT(info.resources, put_list(out, item->info.resources, item->info.resource_count, put_resource));
    finish_location(out, AT(info.location), &item->info.location);
    POINT(bindings, put_bindings(out, source->bindings, source->binding_count));
    POINT(bundled, put_code(out, codes));
    return at;
}

const void *bundle_write(arena *memory, const program *source, const cpu_bundled *const *codes, size_t *size_bytes)
{
    const treadle_shader_info *info = &source->info;
    writer *out = ARENA_NEW(memory, writer);
    out->memory = memory;
    bundle_header *item = ARENA_NEW(memory, bundle_header);
    memcpy(item->magic, BUNDLE_MAGIC, sizeof item->magic);
    memcpy(item->version, TREADLE_VERSION, sizeof TREADLE_VERSION);
    item->layout = bundle_layout();
    item->rules = source->rules;
    item->info.language = info->language;
    item->info.kernel_count = info->kernel_count;
    item->info.resource_count = info->resource_count;
    item->info.struct_count = info->struct_count;

    size_t at = put_bytes(out, item, sizeof *item);
    POINT(info.resources, put_list(out, info->resources, info->resource_count, put_resource));
    POINT(info.structs, put_list(out, info->structs, info->struct_count, put_type));
    size_t kernels = put_bytes(out, (const void *)source->kernels.items, info->kernel_count * sizeof(void *));
    POINT(kernels, kernels);
    for (uint32_t i = 0; i < info->kernel_count; i++)
        point(out, kernels + i * sizeof(void *), put_kernel(out, source->kernels.items[i], codes[i]));
    put_bytes(out, out->pointers.items, out->pointers.count * sizeof *out->pointers.items);

    bundle_header *header = (bundle_header *)out->bytes;
    header->pointer_count = out->pointers.count;
    header->size_bytes = *size_bytes = out->size_bytes;
    header->checksum = bundle_checksum(header, out->size_bytes);
    return header;
}
