/* record_yaml.c: the text of a recorded job. */
#include "driver/record_yaml.h"

#include <stdio.h>
#include <string.h>

#include "base/names.h"

/* The names in a module can be anything. */
static const char *quoted(const recording *job, const char *name)
{
    char *out = ARENA_ARRAY(job->memory, char, 4 * strlen(name) + 3), *at = out;
    *at++ = '"';
    for (; *name; name++) {
        if ((unsigned char)*name < ' ' || *name == '"' || *name == '\\')
            at += snprintf(at, sizeof "\\x00", "\\x%02x", *name);
        else
            *at++ = *name;
    }
    *at = '"';
    return out;
}

const char *record_level_name(const recording *job, const recorded_resource *resource, uint32_t mip)
{
    return mip ? arena_format(job->memory, "%s_mip%u", resource->name, mip) : resource->name;
}

/* The program may have set a locale with a decimal comma. */
static void write_real(const char *before, float value, const char *after, text *out)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.9g", value);
    char *comma = strchr(digits, ',');
    if (comma)
        *comma = '.';
    text_format(out, "%s%s%s", before, digits, after);
}

static void write_sampler(const treadle_sampler *state, text *out)
{
    text_format(out, "filter: %s, mag_filter: %s, mip_filter: %s, address: [%s, %s, %s]",
                filter_names[state->min_filter], filter_names[state->mag_filter], filter_names[state->mip_filter],
                address_names[state->address[0]], address_names[state->address[1]], address_names[state->address[2]]);
    if (state->compare)
        text_format(out, ", compare: %s", compare_names[state->compare]);
    for (uint32_t i = 0; i < 4 && !bytes_are_zero(state->border, sizeof state->border); i++)
        write_real(i ? ", " : ", border: [", state->border[i], i == 3 ? "]" : "", out);
    if (state->lod_bias != 0)
        write_real(", lod_bias: ", state->lod_bias, "", out);
    if (state->min_lod != 0)
        write_real(", min_lod: ", state->min_lod, "", out);
    if (state->has_max_lod)
        write_real(", max_lod: ", state->max_lod, "", out);
}

static void write_level(const recording *job, const recorded_resource *resource, uint32_t mip, text *out)
{
    const device_binding *bound = resource->first->bound;
    treadle_dimension dimension = bound->texture->desc.dimension;
    const char *name = record_level_name(job, resource, mip);
    uint32_t size[3];
    treadle_texture_level_size(bound->texture, mip, size);
    text_format(out, "  %s: {file: %s.bin, format: %s, size: [%u", name, name,
                treadle_format_get_info(bound->format)->name, size[0]);
    if (dimension != TREADLE_DIMENSION_1D)
        text_format(out, ", %u", size[1]);
    if (dimension != TREADLE_DIMENSION_1D && dimension != TREADLE_DIMENSION_1D_ARRAY &&
        dimension != TREADLE_DIMENSION_2D)
        text_format(out, ", %u", size[2]);
    text_format(out, "]");
    if (!mip && bound->mip_count > 1)
        text_format(out, ", mips: %u", bound->mip_count);
    if (!mip && resource->first->binding->role == BINDING_TEXTURE_SAMPLER) {
        text_format(out, ", ");
        write_sampler(&bound->sampler, out);
    }
    text_format(out, "}\n");
}

static void write_resource(const recording *job, const recorded_resource *resource, text *out)
{
    const device_binding *bound = resource->first->bound;
    if (bound->texture) {
        for (uint32_t mip = 0; mip < bound->mip_count; mip++)
            write_level(job, resource, mip, out);
        return;
    }
    text_format(out, "  %s: {", resource->name);
    if (resource->data)
        text_format(out, "file: %s.bin", resource->name);
    else
        write_sampler(&bound->sampler, out);
    if (resource->data && resource->is_typed && bound->format)
        text_format(out, ", format: %s", treadle_format_get_info(bound->format)->name);
    if (resource->data && !resource->is_typed)
        text_format(out, ", as: uint");
    if (resource->counter)
        text_format(out, ", counter: %u", resource->first_count);
    text_format(out, "}\n");
}

static void write_binding(const recording *job, const recorded_use *use, text *out)
{
    const recorded_resource *resource = use->resource;
    const device_binding *bound = use->bound;
    text_format(out, "      %s: ", quoted(job, use->variable));
    if (resource->is_typed) {
        text_format(out, "%s\n", resource->name);
        return;
    }
    text_format(out, "{resource: %s, offset: %zu, size: %zu", resource->name,
                (size_t)(binding_memory(bound) + bound->offset_bytes - resource->data), bound->size_bytes);
    if (bound->format)
        text_format(out, ", format: %s", treadle_format_get_info(bound->format)->name);
    text_format(out, "}\n");
}

static void write_dispatch(const recording *job, text *out)
{
    const uint32_t *count = job->run->work.group_count;
    text_format(out, "  - dispatch: %s\n    groups: [%u, %u, %u]\n",
                quoted(job, job->run->work.stage.kernel->entry_name), count[0], count[1], count[2]);
    const char *heading = "    bind:\n";
    for (const recorded_use *use = job->uses.items; use && use < job->uses.items + job->uses.count; use++) {
        if (!use->resource || !strcmp(use->resource->name, use->variable))
            continue;
        text_format(out, "%s", heading);
        heading = "";
        write_binding(job, use, out);
    }
    heading = "    raw:\n";
    for (uint32_t i = 0; i < job->uses.count; i++) {
        if (!record_sets_constants(&job->uses.items[i]))
            continue;
        text_format(out, "%s      %s: " RECORD_CONSTANTS_FILE "\n", heading, quoted(job, job->uses.items[i].variable),
                    i);
        heading = "";
    }
}

void record_write_yaml(const recording *job, text *out)
{
    const program_kernel *kernel = job->run->work.stage.kernel;
    recorded_resource *const *resources = job->resources.items;
    text_format(out, "# Recorded by treadle exec.\nshader: %s\nserial: true\n", kernel->program->desc.path);
    if (kernel->uses_waves)
        text_format(out, "wave_size: %u\n", kernel->wave_size);
    text_format(out, "allow: [alias, stride, constant-layout] # Vulkan binds bytes\nresources:%s\n",
                job->resources.count ? "" : " {}");
    for (uint32_t i = 0; i < job->resources.count; i++)
        write_resource(job, resources[i], out);
    text_format(out, "steps:\n");
    for (uint32_t i = 0; i < job->resources.count; i++) {
        for (uint32_t mip = 1; mip < resources[i]->first->bound->mip_count; mip++)
            text_format(out, "  - copy: {from: %s, to: %s@%u}\n", record_level_name(job, resources[i], mip),
                        resources[i]->name, mip);
    }
    write_dispatch(job, out);
    for (uint32_t i = 0; i < job->resources.count; i++) {
        if (resources[i]->is_written)
            text_format(out, "  - expect: {%s: %s.want.bin}\n", resources[i]->name, resources[i]->name);
        if (resources[i]->counter)
            text_format(out, "  - expect: {%s.counter: %u}\n", resources[i]->name, *resources[i]->counter);
    }
}
