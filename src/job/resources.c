/* resources.c: makes a buffer or a texture from its description and its declaration, and reads it back.
 * The CPU device works in the very bytes that were read from the file, so large data is held once. */
#include <inttypes.h>
#include <string.h>

#include "job/run.h"

/* ---- Numbers in the job ----------------------------------------------------------------------------------------- */

static uint32_t count_numbers(const node *value)
{
    uint32_t count = value->kind != NODE_LIST;
    for (uint32_t i = 0; value->kind == NODE_LIST && i < value->count; i++)
        count += count_numbers(value->items[i]);
    return count;
}

/* Rows of three for a float4 may add up to whole elements, and are still wrong. */
static bool check_rows(job_run *run, const data_layout *layout, const node *rows)
{
    if (rows->kind != NODE_LIST || rows->count == 0 || layout->header_column_count)
        return true;
    uint32_t first_count = count_numbers(rows->items[0]), width = layout->column_count;
    const node *odd = NULL;
    for (uint32_t i = 0; i < rows->count; i++) {
        if (rows->items[i]->kind != NODE_LIST)
            return true;
        if (!odd && count_numbers(rows->items[i]) != first_count)
            odd = rows->items[i];
    }
    if (odd ? first_count != width || width == 1 : !first_count || first_count % width == 0 || width % first_count == 0)
        return true;
    odd = odd ? odd : rows->items[0];
    job_fault(&run->reader, odd, "this row has %u numbers, but each %s of '%s' has %u", count_numbers(odd),
              layout->is_texture ? "texel" : "element", layout->name, width);
    return false;
}

bool run_store_numbers(job_run *run, data_block *block, const job_numbers *numbers)
{
    const data_layout *layout = &block->layout;
    treadle_location where = run_locate(run, numbers->whole);
    if (!check_rows(run, layout, numbers->whole) ||
        !data_block_allocate_scalars(&run->scratch, block, numbers->count, &where, run->error))
        return false;
    for (uint32_t i = 0; i < numbers->count; i++) {
        data_cursor at = data_block_scalar(block, i);
        treadle_value given = data_column_take(at.column, job_number_at(numbers, i, data_column_is_single(at.column)));
        if (!data_column_holds(at.column, given)) {
            where = run_locate(run, numbers->items[i]);
            data_report_misfit(layout, at.column, given, NULL, &where, run->error);
            return false;
        }
        data_store(layout, at.column, at.element, given);
    }
    return true;
}

/* ---- Layouts ---------------------------------------------------------------------------------------------------- */

/* The checker must see data arrive, to know it from what is uninitialised. */
static bool works_in_place(const job_run *run)
{
    return treadle_device_can(treadle_device_get_info(run->device)->name, TREADLE_CAN_SHARE_MEMORY) &&
           !run->work->options.device.check;
}

static void set_texture_layout(job_run *run, const run_resource *resource, data_block *block)
{
    const plan_resource *plan = resource->plan;
    const treadle_resource_info *declaration = resource->declaration;
    data_layout *layout = &block->layout;
    layout->is_texture = true;
    layout->has_mips = plan->mip_count > 1 && works_in_place(run);
    layout->dimension = declaration         ? declaration->dimension
                        : plan->size[2] > 1 ? TREADLE_DIMENSION_3D
                                            : TREADLE_DIMENSION_2D;
    if (declaration && declaration->is_multisampled && plan->size[2] > 1) /* a slice for each sample */
        layout->dimension = TREADLE_DIMENSION_2D_ARRAY;
    treadle_format format = plan->format                         ? plan->format
                            : declaration && declaration->format ? declaration->format
                            : resource->is_target                ? TREADLE_FORMAT_RGBA8
                                                                 : TREADLE_FORMAT_RGBA32F;
    data_layout_set_format(&run->memory, layout, format);
    memcpy(block->size, plan->size, sizeof(block->size));
    if (plan->has_count && plan->count == 0)
        job_fault(&run->reader, plan->name, "'%s' is a texture, which cannot be empty", layout->name);
    else if (plan->has_count)
        memcpy(block->size, (uint32_t[3]){(uint32_t)MIN(plan->count, UINT32_MAX), 1, 1}, sizeof(block->size));
    if (layout->dimension < TREADLE_DIMENSION_CUBE)
        return;
    block->size[2] = block->size[2] == 1 ? 6 : block->size[2];
    layout->is_bottom_up &= plan->origin != NULL; /* every API keeps a face's top row first */
}

static void set_buffer_layout(job_run *run, const run_resource *resource, data_layout *layout)
{
    const treadle_resource_info *declaration = resource->declaration;
    treadle_resource_kind kind = declaration ? declaration->kind : TREADLE_RESOURCE_RAW_BUFFER;
    treadle_format format = resource->plan->format;
    if (kind == TREADLE_RESOURCE_TYPED_BUFFER || format) {
        data_layout_set_format(&run->memory, layout, format || !declaration ? format : declaration->format);
    } else if (kind == TREADLE_RESOURCE_RAW_BUFFER) {
        data_layout_set_word(layout);
    } else {
        uint32_t stride_bytes = declaration->stride_bytes;
        data_layout_set_type(&run->memory, layout, declaration->element,
                             kind == TREADLE_RESOURCE_CONSTANTS ? ROUND_UP(stride_bytes, 16) : stride_bytes,
                             run->error);
        layout->padded_bytes = declaration->padded_bytes;
        if (data_layout_is_padded_size(layout, resource->plan->stride))
            layout->stride_bytes = resource->plan->stride;
        if (declaration->header)
            data_layout_set_header(&run->memory, layout, declaration->header, declaration->header_bytes, run->error);
    }
}

/* `as`: a struct of any shader, or a scalar or vector. */
static void set_reading(job_run *run, const node *reading, data_layout *layout)
{
    ARRAY(const char *) names = {0};
    for (uint32_t i = 0; i < run->shaders.count; i++) {
        const treadle_shader_info *info = run->shaders.items[i]->info;
        for (uint32_t j = 0; j < info->struct_count; j++) {
            if (strcmp(info->structs[j]->name, reading->text) == 0) {
                data_layout_set_type(&run->memory, layout, info->structs[j], 0, run->error);
                return;
            }
            ARRAY_PUSH(&run->scratch, names, info->structs[j]->name);
        }
    }
    for (treadle_scalar scalar = 0; treadle_scalar_get_info(scalar); scalar++) {
        const char *name = scalar_table[scalar].name;
        ARRAY_PUSH(&run->scratch, names, name);
        for (uint32_t width = 1; width <= 4; width++) {
            if (strcmp(reading->text, arena_format(&run->scratch, width > 1 ? "%s%u" : "%s", name, width)) == 0) {
                data_layout_set_scalars(&run->memory, layout, scalar, width);
                return;
            }
        }
    }
    ARRAY_PUSH(&run->scratch, names, NULL);
    names_suggest(
        job_fault(&run->reader, reading, "there is no type '%s' to read '%s' as", reading->text, layout->name),
        reading->text, names.items);
}

/* ---- Contents --------------------------------------------------------------------------------------------------- */

static void apply_fill(job_run *run, const plan_resource *plan, const data_block *block, const plan_fill *given)
{
    data_fill fill = given->how;
    if (fill.kind == DATA_FILL_VALUES && fill.value_count == 0)
        return;
    /* With no seed, each resource has a sequence of its own. */
    fill.seed = plan->seed ? data_seed(read_whole(&run->reader, plan->seed, "seed", 0, UINT32_MAX), "")
                           : data_seed(0, plan->name->text);
    data_block part = *block;
    if (given->field) {
        treadle_location where = run_locate(run, given->field);
        fill.seed = data_seed(fill.seed, given->field->text);
        if (!data_block_find_field(&run->scratch, &part, given->field->text, &where, run->error))
            return;
    }
    treadle_location where = run_locate(run, given->place);
    data_block_fill(&part, &fill, &where, run->error);
}

static void apply_fills(job_run *run, const plan_resource *plan, const data_block *block)
{
    for (uint32_t i = 0; i < plan->fills.count && !failed(run->error); i++)
        apply_fill(run, plan, block, &plan->fills.items[i]);
}

/* False where the job gives neither `data` nor a file. */
static bool load_given(job_run *run, const run_resource *resource, data_block *block)
{
    const plan_resource *plan = resource->plan;
    const treadle_resource_info *declaration = resource->declaration;
    bool file_picks_format =
        block->layout.is_texture && !plan->format && !(declaration && declaration->format_is_required);
    if (plan->file)
        data_file_read(&run->memory, block, plan->file, file_picks_format, run->error);
    else if (plan->data.whole)
        run_store_numbers(run, block, &plan->data);
    return plan->file || plan->data.whole;
}

static void report_no_size(job_run *run, const plan_resource *plan, bool is_texture)
{
    diagnostic *report = job_fault(&run->reader, plan->name, "nothing says how large '%s' is", plan->name->text);
    if (plan->value->kind == NODE_MAP)
        diagnostic_help(report, "give it %s", is_texture ? "'size: [256, 256]'" : "'count: 64'");
    else
        diagnostic_help(report, "give it a file, or a size as in zeros:%s", is_texture ? "256x256" : "64");
}

/* Keeps the bytes that both sizes have. */
static void resize(job_run *run, data_block *block, uint64_t count)
{
    data_block old = *block;
    if (data_block_allocate(block, count, run->error) && old.bytes)
        memcpy(block->bytes, old.bytes, MIN(data_block_size_bytes(&old), data_block_size_bytes(block)));
    else if (failed(run->error))
        *block = (data_block){0};
    data_block_release(&old);
}

static void create_texture(job_run *run, const run_resource *resource, run_contents *contents)
{
    const plan_resource *plan = resource->plan;
    data_block *block = &contents->block;
    set_texture_layout(run, resource, block);
    if (failed(run->error))
        return;
    if (!load_given(run, resource, block)) {
        if (block->size[0])
            data_block_allocate(block, data_texel_count(block->size), run->error);
        else
            report_no_size(run, plan, true);
    }
    apply_fills(run, plan, block);
    uint32_t mip_count = 0;
    for (const data_block *level = block; level; level = level->lower)
        mip_count++;
    mip_count = plan->mip_count ? plan->mip_count : mip_count;
    bool in_place =
        works_in_place(run) && (mip_count <= 1 || block->capacity_bytes / 2 >= data_block_size_bytes(block));
    contents->texture = treadle_texture_create(
        run->device,
        &(treadle_texture_desc){.width = block->size[0],
                                .height = block->size[1],
                                .depth = block->size[2],
                                .format = block->layout.format,
                                .dimension = block->layout.dimension,
                                .mip_count = mip_count,
                                .sample_count = plan->sample_count,
                                .data = !in_place && plan_resource_has_contents(plan) ? block->bytes : NULL,
                                .memory = in_place ? block->bytes : NULL,
                                .sampler = plan->sampler},
        run->error);
    if (in_place && plan_resource_has_contents(plan))
        treadle_texture_generate_mips(contents->texture, run->error);
    uint32_t mip = 1;
    for (const data_block *level = block->lower; level && mip < mip_count; level = level->lower)
        treadle_texture_write(contents->texture, mip++, level->bytes, data_block_size_bytes(level), run->error);
    if (!in_place)
        data_block_release(block);
}

/* Sizes the block from `count`, which is in units that need not be the block's own elements. */
static void fit_count(job_run *run, const plan_resource *plan, data_block *block, uint32_t unit_bytes, bool is_loaded)
{
    const data_layout *layout = &block->layout;
    uint64_t count = plan->has_count ? plan->count : data_texel_count(plan->size);
    uint64_t size_bytes =
        count > DATA_SIZE_LIMIT / unit_bytes ? (DATA_SIZE_LIMIT + 1) * layout->stride_bytes : count * unit_bytes;
    uint64_t element_count = size_bytes / layout->stride_bytes;
    if (size_bytes % layout->stride_bytes)
        job_fault(&run->reader, plan->name, "the %" PRIu64 " bytes of '%s' are no whole number of %s, which has %u",
                  size_bytes, layout->name, plan->reading ? plan->reading->text : "its element", layout->stride_bytes);
    else if (!is_loaded || (block->count < element_count && plan->counter)) /* a counter says how much is in use */
        resize(run, block, element_count);
    else if (block->count != element_count)
        job_fault(&run->reader, plan->name, "'%s' is to have %" PRIu64 " elements, but %s has %zu", layout->name,
                  element_count, plan->file ? plan->file : "its data", block->count);
}

/* A cbuffer, or a GLSL block with no array at its end, which is its own element. */
static bool is_one_block(const run_resource *resource)
{
    const treadle_resource_info *declaration = resource->declaration;
    return declaration && (declaration->kind == TREADLE_RESOURCE_CONSTANTS ||
                           (resource->language == TREADLE_LANGUAGE_GLSL &&
                            strcmp(declaration->element->name, declaration->name) == 0));
}

static void load_buffer(job_run *run, const run_resource *resource, data_block *block, uint32_t unit_bytes)
{
    const plan_resource *plan = resource->plan;
    bool is_loaded = load_given(run, resource, block);
    if (failed(run->error))
        return;
    if (plan->has_count || plan->size[0])
        fit_count(run, plan, block, unit_bytes, is_loaded);
    else if (!is_loaded && is_one_block(resource))
        resize(run, block, 1);
    else if (!is_loaded)
        report_no_size(run, plan, false);
    apply_fills(run, plan, block);
}

/* The host's stride is not the shader's. The dispatch will say so, or the job allows it; either way the buffer gets the
 * host's size, and from then on is read as words. */
static void load_misfit(job_run *run, const run_resource *resource, data_block *block)
{
    const plan_resource *plan = resource->plan;
    bool is_exact = plan->file && data_file_kind_of(plan->file) == DATA_FILE_BIN;
    if (is_exact)
        block->layout.stride_bytes = plan->stride;
    load_buffer(run, resource, block, block->layout.stride_bytes);
    if (failed(run->error))
        return;
    uint64_t word_count = ROUND_UP(block->layout.header_bytes + (uint64_t)block->count * plan->stride, 4) / 4;
    size_t old_bytes = data_block_size_bytes(block);
    block->layout.header_bytes = block->layout.header_column_count = 0;
    data_layout_set_word(&block->layout);
    block->count = old_bytes / 4;
    resize(run, block, word_count);
}

static void create_buffer(job_run *run, const run_resource *resource, run_contents *contents)
{
    const plan_resource *plan = resource->plan;
    data_block *block = &contents->block;
    data_layout *layout = &block->layout;
    set_buffer_layout(run, resource, layout);
    if (failed(run->error))
        return;
    bool has_elements = layout->columns[0].type != DATA_WORD;
    bool is_misfit = has_elements && plan->stride && plan->stride != layout->stride_bytes;
    uint32_t unit_bytes = plan->stride ? plan->stride : layout->stride_bytes;
    if (plan->reading)
        set_reading(run, plan->reading, layout);
    if (plan->reading && resource->is_addressed && !resource->declaration && !plan->stride)
        unit_bytes = layout->stride_bytes;
    if (failed(run->error))
        return;
    if (is_misfit)
        load_misfit(run, resource, block);
    else
        load_buffer(run, resource, block, unit_bytes);
    if (failed(run->error))
        return;

    if (layout->padded_bytes && !plan->stride) /* a file may have brought its padding */
        unit_bytes = layout->stride_bytes;
    size_t size_bytes = data_block_size_bytes(block), stride = size_bytes % unit_bytes ? 4 : unit_bytes;
    bool in_place = works_in_place(run);
    contents->has_own_stride = plan->stride || (has_elements && resource->declaration && !layout->header_bytes &&
                                                resource->declaration->kind == TREADLE_RESOURCE_STRUCTURED_BUFFER);
    contents->buffer = treadle_buffer_create(
        run->device,
        &(treadle_buffer_desc){.count = size_bytes / stride,
                               .stride = stride,
                               .format = plan->format,
                               .data = !in_place && plan_resource_has_contents(plan) ? block->bytes : NULL,
                               .memory = in_place ? block->bytes : NULL},
        run->error);
    if (!in_place)
        data_block_release(block);
    if (plan->counter)
        treadle_buffer_set_counter(
            contents->buffer, (uint32_t)read_whole(&run->reader, plan->counter, "counter", 0, UINT32_MAX), run->error);
}

void run_create_resource(job_run *run, run_resource *resource)
{
    const plan_resource *plan = resource->plan;
    run_contents *contents = resource->contents = resource->first_contents = ARENA_NEW(&run->memory, run_contents);
    bool starts_at_bottom = resource->language == TREADLE_LANGUAGE_UNITY || resource->language == TREADLE_LANGUAGE_GLSL;
    contents->block.layout = (data_layout){
        .name = plan->name->text, .is_bottom_up = read_choice(&run->reader, plan->origin, "origin", starts_at_bottom)};
    contents->has_counter = resource->has_counter || plan->counter;
    contents->is_appended = resource->is_appended;
    (resource->role == ROLE_TEXTURE ? create_texture : create_buffer)(run, resource, contents);
}

void run_store_addresses(job_run *run, const run_resource *resource)
{
    const job_numbers *numbers = &resource->plan->data;
    for (uint32_t i = 0; numbers->has_addresses && resource->contents && i < numbers->count && !failed(run->error);
         i++) {
        if (!run_addressed(run, numbers->items[i]))
            continue;
        const data_layout *layout = &resource->contents->block.layout;
        uint32_t header_count = layout->header_column_count, index = i - header_count;
        const data_column *column =
            i < header_count ? &layout->header_columns[i] : &layout->columns[index % layout->column_count];
        size_t element_bytes =
            i < header_count ? 0 : layout->header_bytes + (size_t)(index / layout->column_count) * layout->stride_bytes;
        if (column->scalar != TREADLE_SCALAR_UINT64)
            diagnostic_help(job_fault(&run->reader, numbers->items[i], "an address takes a uint64_t, which '%s' is not",
                                      data_column_title(layout, column)),
                            "'as: uint64_t' gives a raw buffer that type");
        treadle_value address = run_number_at(run, numbers, i, false);
        treadle_buffer_write_at(resource->contents->buffer, element_bytes + column->offset_bytes, &address.natural,
                                sizeof address.natural, run->error);
    }
}

void run_destroy_contents(run_contents *contents)
{
    if (!contents)
        return;
    treadle_buffer_destroy(contents->buffer);
    treadle_texture_destroy(contents->texture);
    data_block_release(&contents->block);
}

/* ---- Reading back ----------------------------------------------------------------------------------------------- */

data_block run_level_shape(const run_contents *contents, uint32_t mip)
{
    data_block shape = {.layout = contents->block.layout, .count = contents->block.count};
    shape.layout.has_mips = false;
    if (contents->texture)
        shape.count = treadle_texture_level_size(contents->texture, mip, shape.size) / shape.layout.stride_bytes;
    return shape;
}

data_block run_read_level(job_run *run, const run_contents *contents, uint32_t mip)
{
    data_block level = run_level_shape(contents, mip);
    if (contents->block.bytes && mip == 0) {
        treadle_device_finish(run->device, run->error);
        level.bytes = contents->block.bytes;
        return level;
    }
    data_block *copy = run_temporary(run);
    *copy = level;
    if (data_block_allocate(copy, level.count, run->error) && contents->texture)
        treadle_texture_read(contents->texture, mip, copy->bytes, data_block_size_bytes(copy), run->error);
    else
        treadle_buffer_read(contents->buffer, copy->bytes, data_block_size_bytes(copy), run->error);
    level.bytes = copy->bytes;
    return level;
}
