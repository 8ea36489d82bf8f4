/* subject.c: reads what a step names: a resource, then perhaps a mip level, an element, and a field or the counter. */
#include <stdlib.h>
#include <string.h>

#include "job/run.h"

#define DIGITS "0123456789"

static void report_unknown(job_run *run, const node *place)
{
    const char *name = arena_substring(&run->scratch, place->text, strcspn(place->text, ".@"));
    diagnostic *report = place->line ? job_fault(&run->reader, place, "the job has no resource '%s'", name)
                                     : job_fault(&run->reader, place, "no value is given for '%s'", name);
    for (uint32_t i = 0; i < run->shaders.count; i++) {
        const treadle_resource_info *variable = treadle_shader_find_resource(run->shaders.items[i]->handle, name, NULL);
        if (!variable)
            continue;
        diagnostic_help(report, "give its size or contents, as in %s%szeros:%s", name, place->line ? ": " : "=",
                        variable->kind == TREADLE_RESOURCE_TEXTURE ? "256x256" : "64");
        return;
    }
    plan_suggest_resource(run->work, report, name);
}

bool run_subject_find(job_run *run, const node *place, run_subject *subject)
{
    *subject = (run_subject){.place = place, .mip = -1};
    /* The longest name wins, since an array of textures has names such as "Maps[0]". */
    for (size_t length = MIN(strlen(place->text), run->longest_name); length > 0 && !subject->resource; length--) {
        subject->rest = place->text + length;
        if (strchr(".@[", *subject->rest))
            subject->resource = map_get(&run->resources_by_name, place->text, length);
    }
    if (!subject->resource) {
        report_unknown(run, place);
        return false;
    }
    if (subject->rest[0] != '@')
        return true;
    size_t digit_count = strspn(subject->rest + 1, DIGITS);
    if (digit_count < 1 || digit_count > 2) {
        job_fault(&run->reader, place, "a mip level must follow the '@' in '%s'", place->text);
        return false;
    }
    subject->mip = (int)strtol(subject->rest + 1, NULL, 10);
    subject->rest += 1 + digit_count;
    return true;
}

bool run_require_role(job_run *run, const run_resource *resource, run_role role, const node *place)
{
    static const char *const names[] = {[ROLE_NONE] = "buffer or texture",
                                        [ROLE_BUFFER] = "buffer",
                                        [ROLE_TEXTURE] = "texture",
                                        [ROLE_SAMPLER] = "sampler",
                                        [ROLE_CONSTANT] = "constant"};
    if (role == ROLE_NONE ? resource->contents != NULL : resource->role == role)
        return true;
    job_fault(&run->reader, place, "'%s' is a %s, but a %s is needed here", resource->plan->name->text,
              names[resource->role], names[role]);
    return false;
}

run_resource *run_whole_resource(job_run *run, const node *place)
{
    run_subject subject;
    if (!run_subject_find(run, place, &subject) || !run_require_role(run, subject.resource, ROLE_NONE, place))
        return NULL;
    if (subject.mip < 0 && !subject.rest[0])
        return subject.resource;
    job_fault(&run->reader, place, "a whole resource is needed here, not '%s'", place->text);
    return NULL;
}

static bool check_mip(job_run *run, const run_subject *subject)
{
    if (subject->mip < 0)
        return true;
    if (!run_require_role(run, subject->resource, ROLE_TEXTURE, subject->place))
        return false;
    uint32_t mip_count = treadle_texture_get_desc(subject->resource->contents->texture)->mip_count;
    if ((uint32_t)subject->mip >= mip_count)
        job_fault(&run->reader, subject->place, "there is no '%s': the last mip level is %u", subject->place->text,
                  mip_count - 1);
    return (uint32_t)subject->mip < mip_count;
}

/* "[7]", or for a texture "[3,1]". Returns what follows, or NULL. */
static const char *take_element(job_run *run, run_subject *subject, const char *rest)
{
    data_block *block = &subject->block;
    uint64_t index = 0, stride = 1;
    bool is_flat = !block->layout.is_texture || rest[1 + strspn(rest + 1, DIGITS)] == ']';
    for (int axis = 0; *rest != ']'; axis++) {
        rest += 1 + strspn(rest + 1, " ");
        size_t digit_count = strspn(rest, DIGITS);
        uint64_t position = strtoull(rest, NULL, 10), extent = is_flat ? block->count : block->size[MIN(axis, 2)];
        rest += digit_count;
        if (!digit_count || position >= extent || (*rest != ']' && (*rest != ',' || is_flat || axis == 2))) {
            job_fault(&run->reader, subject->place, "there is no '%s': '%s' has %s %s", subject->place->text,
                      block->layout.name,
                      is_flat ? arena_format(&run->scratch, "%zu", block->count)
                              : data_size_text(&run->scratch, &block->layout, block->size),
                      block->layout.is_texture ? "texels" : "elements");
            return NULL;
        }
        index += position * stride;
        stride *= extent;
    }
    subject->first_element = (size_t)index;
    *block = data_block_elements(block, (size_t)index, 1);
    block->layout.is_texture = false;
    return rest + 1;
}

static bool names_counter(const run_subject *subject)
{
    const run_contents *contents = subject->resource->contents;
    const data_layout *layout = &contents->block.layout;
    return contents->buffer && strcmp(subject->rest, ".counter") == 0 &&
           (contents->has_counter ||
            (!data_columns_find(layout->columns, layout->column_count, "counter", 0).count &&
             !data_columns_find(layout->header_columns, layout->header_column_count, "counter", 0).count));
}

static bool find_part(job_run *run, const node *place, bool with_bytes, run_subject *subject)
{
    if (!run_subject_find(run, place, subject) || !run_require_role(run, subject->resource, ROLE_NONE, place) ||
        !check_mip(run, subject))
        return false;
    const run_contents *contents = subject->resource->contents;
    if (names_counter(subject)) {
        uint32_t value = !with_bytes ? 0 : treadle_buffer_get_counter(contents->buffer, run->error);
        subject->is_counter = true;
        subject->block =
            (data_block){.layout.name = place->text, .bytes = arena_copy(&run->scratch, &value, 4), .count = 1};
        data_layout_set_scalars(&run->scratch, &subject->block.layout, TREADLE_SCALAR_UINT, 1);
        return !failed(run->error);
    }
    uint32_t mip = (uint32_t)MAX(subject->mip, 0);
    subject->block = !with_bytes ? run_level_shape(contents, mip) : run_read_level(run, contents, mip);
    subject->block.layout.name = subject->resource->plan->name->text;
    const char *rest = subject->rest[0] == '[' ? take_element(run, subject, subject->rest) : subject->rest;
    treadle_location where = run_locate(run, place);
    subject->is_field = rest && rest[0];
    if (subject->is_field)
        data_block_find_field(&run->scratch, &subject->block, rest + (rest[0] == '.'), &where, run->error);
    return !failed(run->error);
}

bool run_subject_shape(job_run *run, const node *place, run_subject *subject)
{
    return find_part(run, place, false, subject);
}

bool run_subject_read(job_run *run, const node *place, run_subject *subject)
{
    return find_part(run, place, true, subject);
}

run_resource *run_addressed(job_run *run, const node *place)
{
    const char *suffix = address_suffix(place->text, &(uint64_t){0});
    run_subject subject;
    if (!suffix || !run_subject_find(run, place, &subject))
        return NULL;
    if (subject.rest != suffix)
        job_fault(&run->reader, place, "an address is a whole buffer's, with an offset in bytes: Name.address+16");
    return subject.resource;
}

treadle_value run_number_at(job_run *run, const job_numbers *numbers, uint32_t index, bool for_float)
{
    const node *place = numbers->items[index];
    const run_resource *resource = numbers->has_addresses ? run_addressed(run, place) : NULL;
    uint64_t offset_bytes = 0;
    if (!resource || !run_require_role(run, resource, ROLE_BUFFER, place))
        return job_number_at(numbers, index, for_float);
    address_suffix(place->text, &offset_bytes);
    return value_of_uint64(treadle_buffer_address(resource->contents->buffer, run->error) + offset_bytes);
}
