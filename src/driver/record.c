/* record.c: a recorded job is a folder with the specialised module, job.yaml, and a raw file for each resource before
 * and after. Bindings that overlap in memory become one resource with several views, so they still overlap. */
#include "driver/record.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "cpu/cache.h"
#include "driver/record_yaml.h"

typedef struct recorder {
    arena memory;
    const char *folder;
    map seen; /* by the key of a dispatch */
} recorder;

recorder *recorder_create(const char *folder, treadle_error *error)
{
    recorder *all = calloc(1, sizeof *all);
    if (!all || !(all->folder = arena_string(&all->memory, folder)))
        report_out_of_memory(error);
    return all;
}

void recorder_destroy(recorder *all)
{
    if (all)
        arena_release(&all->memory);
    free(all);
}

/* ---- Which dispatches ---- */

static void list_uses(recording *job)
{
    const device_stage *stage = &job->run->work.stage;
    for (uint32_t i = 0; i < stage->kernel->binding_count; i++) {
        const program_binding *binding = &stage->kernel->bindings[i];
        const device_binding *bound = &stage->bindings[i];
        if (!binding->resource->is_array)
            ARRAY_PUSH(job->memory, job->uses, (recorded_use){binding->resource->name, binding, bound, NULL});
        for (uint32_t j = 0; j < bound->element_count; j++) {
            const char *name = arena_format(job->memory, "%s[%u]", binding->resource->name, bound->elements[j].index);
            ARRAY_PUSH(job->memory, job->uses, (recorded_use){name, binding, &bound->elements[j], NULL});
        }
    }
}

/* Two dispatches are alike where only the contents of their resources and constants differ. */
static cache_key key_of(const recording *job)
{
    const program_kernel *kernel = job->run->work.stage.kernel;
    cache_key key = {0};
    cache_key_add(&key, kernel->words, kernel->word_count * sizeof *kernel->words);
    cache_key_add(&key, &kernel->wave_size, sizeof kernel->wave_size);
    cache_key_add(&key, job->run->work.group_count, sizeof job->run->work.group_count);
    for (uint32_t i = 0; i < job->uses.count; i++) {
        const device_binding *bound = job->uses.items[i].bound;
        const uint64_t shape[] = {bound->texture ? treadle_texture_level_size(bound->texture, 0, NULL)
                                                 : bound->size_bytes,
                                  bound->format, bound->index};
        cache_key_add(&key, shape, sizeof shape);
    }
    return key;
}

typedef struct first_sight {
    recorder *all;
    cache_key key;
} first_sight;

static void remember(void *context)
{
    first_sight *sight = context;
    map_put(&sight->all->memory, &sight->all->seen, &sight->key, sizeof sight->key, sight->all);
}

static const char *find_obstacle(const recording *job)
{
    const program_kernel *kernel = job->run->work.stage.kernel;
    if (!bytes_are_zero(kernel->first_group, sizeof kernel->first_group))
        return "a job cannot start from a group other than the first";
    if (kernel->most_groups)
        return "a job cannot have that many groups";
    for (uint32_t i = 0; i < job->uses.count; i++) {
        const recorded_use *use = &job->uses.items[i];
        if (use->binding->role == BINDING_ADDRESSES)
            return "it follows device addresses, and nothing says which of its data are such";
        if (use->bound->sampler.in_texels)
            return "a job has no sampler with unnormalised coordinates";
        if (use->binding->resource->kind != TREADLE_RESOURCE_SAMPLER && !use->bound->texture && !use->bound->size_bytes)
            return "one of its descriptors is null";
    }
    return NULL;
}

/* ---- Resources ---- */

static const char *plain_name(recording *job, const char *wanted)
{
    char *name = arena_substring(job->memory, wanted, MIN(strlen(wanted), 64));
    for (char *at = name; *at; at++)
        *at = isalpha((unsigned char)*at) || (at > name && isdigit((unsigned char)*at)) ? *at : '_';
    return name;
}

/* A resource with a variable's name binds to it, so only one that is that variable's alone may have it. */
static bool name_is_taken(const recording *job, const recorded_resource *subject, const char *name)
{
    for (uint32_t i = 0; i < job->resources.count; i++) {
        if (job->resources.items[i]->name && text_equal_ignoring_case(job->resources.items[i]->name, name))
            return true;
    }
    const treadle_shader_info *info = &job->run->work.stage.kernel->program->info;
    for (uint32_t i = 0; i < info->resource_count; i++) {
        const treadle_resource_info *each = info->resources[i];
        bool is_own = subject->is_typed && each == subject->first->binding->resource;
        if (!is_own && (!strcmp(each->name, name) || (each->other_name && !strcmp(each->other_name, name))))
            return true;
    }
    return false;
}

static bool fits_elements(const recorded_use *use)
{
    const treadle_resource_info *resource = use->binding->resource;
    size_t stride = use->bound->format ? format_bytes(use->bound->format) : resource->stride_bytes;
    return resource->kind != TREADLE_RESOURCE_CONSTANTS && use->bound->size_bytes >= resource->header_bytes + stride &&
           (use->bound->size_bytes - resource->header_bytes) % stride == 0;
}

static uint8_t *start_of(const recorded_use *use)
{
    return binding_memory(use->bound) + use->bound->offset_bytes;
}

static int by_start(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)start_of(*(recorded_use *const *)a),
              second = (uintptr_t)start_of(*(recorded_use *const *)b);
    return (first > second) - (first < second);
}

static recorded_resource *add_resource(recording *job, recorded_use *use)
{
    use->resource = ARENA_NEW(job->memory, recorded_resource);
    *use->resource = (recorded_resource){.first = use, .is_typed = true};
    return ARRAY_PUSH(job->memory, job->resources, use->resource);
}

static void find_buffers(recording *job)
{
    ARRAY(recorded_use *) sorted = {0};
    for (uint32_t i = 0; i < job->uses.count; i++) {
        recorded_use *use = &job->uses.items[i];
        if (use->bound->buffer && use->binding->role != BINDING_COUNTER && !record_sets_constants(use))
            ARRAY_PUSH(job->memory, sorted, use);
    }
    if (sorted.count)
        qsort((void *)sorted.items, sorted.count, sizeof *sorted.items, by_start);
    recorded_resource *last = NULL;
    for (uint32_t i = 0; i < sorted.count; i++) {
        recorded_use *use = sorted.items[i];
        bool overlaps = last && (uintptr_t)start_of(use) < (uintptr_t)(last->data + last->size_bytes);
        last = use->resource = overlaps ? last : add_resource(job, use);
        last->data = overlaps ? last->data : start_of(use);
        last->is_typed = !overlaps && fits_elements(use);
        last->size_bytes = MAX(last->size_bytes, (size_t)(start_of(use) - last->data) + use->bound->size_bytes);
    }
}

static void find_resources(recording *job)
{
    find_buffers(job);
    for (uint32_t i = 0; i < job->uses.count; i++) {
        recorded_use *use = &job->uses.items[i];
        if (use->bound->texture || use->binding->resource->kind == TREADLE_RESOURCE_SAMPLER)
            add_resource(job, use);
        for (uint32_t j = 0; use->binding->role == BINDING_COUNTER && j < job->uses.count; j++) {
            if (job->uses.items[j].resource && !strcmp(job->uses.items[j].variable, use->variable))
                job->uses.items[j].resource->counter = (const uint32_t *)start_of(use);
        }
        if (use->resource)
            use->resource->is_written |= use->binding->is_written;
    }
    for (uint32_t i = 0; i < job->resources.count; i++) {
        recorded_resource *each = job->resources.items[i];
        const char *stem = plain_name(job, each->first->variable), *name = stem;
        for (uint32_t attempt = 1; name_is_taken(job, each, name); attempt++)
            name = attempt == 1 ? arena_format(job->memory, "%s_data", stem)
                                : arena_format(job->memory, "%s_data%u", stem, attempt);
        each->name = name;
        each->first_count = each->counter ? *each->counter : 0;
    }
}

/* ---- Files ---- */

static void write_padded(recording *job, const char *name, const void *data, size_t size_bytes, size_t unit_bytes)
{
    os_output file;
    if (failed(&job->run->error) ||
        !os_output_open(&file, os_path_join(job->memory, job->folder, name), &job->run->error))
        return;
    fwrite(data, 1, size_bytes, file.stream);
    fwrite(&(uint64_t){0}, 1, ROUND_UP(size_bytes, unit_bytes) - size_bytes, file.stream);
    os_output_close(&file, &job->run->error);
}

static void write_resource(recording *job, const recorded_resource *resource, const char *suffix)
{
    const device_binding *bound = resource->first->bound;
    if (resource->data)
        write_padded(job, arena_format(job->memory, "%s%s.bin", resource->name, suffix), resource->data,
                     resource->size_bytes, resource->is_typed ? 1 : sizeof(uint32_t));
    for (uint32_t mip = 0; bound->texture && mip < bound->mip_count; mip++) {
        size_t size_bytes = treadle_texture_level_size(bound->texture, mip, NULL);
        void *texels = arena_allocate(job->memory, 1, size_bytes);
        treadle_texture_read(bound->texture, mip, texels, size_bytes, &job->run->error);
        write_padded(job, arena_format(job->memory, "%s%s.bin", record_level_name(job, resource, mip), suffix), texels,
                     size_bytes, 1);
    }
}

static void write_inputs(recording *job)
{
    const treadle_shader_desc *module = &job->run->work.stage.kernel->program->desc;
    if (!os_folder_create(job->folder, false))
        report_error(&job->run->error, KIND_FILE, NULL, "cannot create the folder '%s'", job->folder);
    write_padded(job, module->path, module->source, module->source_size, 1);
    for (uint32_t i = 0; i < job->resources.count; i++)
        write_resource(job, job->resources.items[i], "");
    for (uint32_t i = 0; i < job->uses.count; i++) {
        const recorded_use *use = &job->uses.items[i];
        if (record_sets_constants(use))
            write_padded(job, arena_format(job->memory, RECORD_CONSTANTS_FILE, i),
                         use->bound->buffer ? start_of(use) : use->bound->constants,
                         MIN(use->bound->size_bytes, use->binding->resource->element->size_bytes), sizeof(uint32_t));
    }
}

recording *record_before(recorder *all, running_dispatch *run)
{
    const uint32_t *count = run->work.group_count;
    const treadle_kernel_info *kernel = &run->work.stage.kernel->info;
    recording *job = ARENA_NEW(&run->memory, recording);
    *job = (recording){.run = run, .memory = &run->memory};
    list_uses(job);
    first_sight sight = {all, key_of(job)};
    if (!count[0] || !count[1] || !count[2] || map_get(&all->seen, &sight.key, sizeof sight.key))
        return NULL;
    if (!arena_protect(&all->memory, remember, &sight))
        report_out_of_memory(&run->error);
    const char *obstacle = find_obstacle(job);
    if (obstacle) {
        report_warning(&run->error, KIND_UNSUPPORTED, &kernel->location, "a dispatch of '%s' was not recorded: %s",
                       kernel->name, obstacle);
        return NULL;
    }
    job->folder = arena_format(job->memory, "%s/%04u-%s-%08" PRIx32, all->folder, all->seen.count,
                               plain_name(job, kernel->name), (uint32_t)sight.key.low);
    find_resources(job);
    write_inputs(job);
    return job;
}

/* The job file comes last, so that a folder which has one is whole. */
void record_after(recording *job)
{
    for (uint32_t i = 0; i < job->resources.count; i++) {
        if (job->resources.items[i]->is_written)
            write_resource(job, job->resources.items[i], ".want");
    }
    text yaml = {0};
    record_write_yaml(job, &yaml);
    if (yaml.out_of_memory)
        report_out_of_memory(&job->run->error);
    write_padded(job, "job.yaml", yaml.data, yaml.length, 1);
    text_release(&yaml);
}
