/* save.c: `save` and -o. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/json.h"
#include "data/output.h"
#include "job/run.h"

static void warn_of_loss(job_run *run, const data_block *block, const char *path, const data_loss *loss,
                         const node *place)
{
    run_tally *tally = &run->tallies[run->step.info.index];
    /* A loop that writes a thousand frames says it once. */
    if (tally->warned_at && tally->warned_at != tally->run_count)
        return;
    treadle_location where = run_locate(run, place);
    const char *name = block->layout.name;
    const char *lowest = data_column_spell(&run->scratch, block->layout.columns, value_of_double(loss->lowest));
    const char *highest = data_column_spell(&run->scratch, block->layout.columns, value_of_double(loss->highest));
    diagnostic *report = NULL;
    if (loss->is_clipped && loss->lowest <= loss->highest && (loss->lowest < 0 || loss->highest > loss->limit))
        report = report_warning(run->error, KIND_DATA, &where, "'%s' runs from %s to %s%s, so '%s' clips it to 0 to %g",
                                name, lowest, highest, loss->has_nan ? " and has NaN" : "", path, loss->limit);
    else if (loss->has_nan)
        report = report_warning(run->error, KIND_DATA, &where, "'%s' has NaN, which '%s' clips to 0", name, path);
    diagnostic_help(report,
                    "a .npy, .csv or .exr file keeps every value; in a job, 'range' picks those for black and white");
    if (loss->is_transparent)
        diagnostic_help(report_warning(run->error, KIND_DATA, &where,
                                       "every alpha in '%s' is 0, so '%s' will look blank", name, path),
                        "write 1 to alpha, or save a .jpg, which has none");
    if (loss->is_clipped || loss->is_transparent)
        tally->warned_at = tally->run_count;
}

/* A field's exact bytes are its own, without what lies between them. */
static data_block pack_columns(job_run *run, const data_block *block)
{
    const data_layout *from = &block->layout;
    data_column *columns = arena_copy(&run->scratch, from->columns, from->column_count * sizeof(data_column));
    data_block *packed = run_temporary(run);
    packed->layout = (data_layout){.name = from->name, .columns = columns, .column_count = from->column_count};
    for (uint32_t i = 0; i < from->column_count; i++) {
        columns[i].offset_bytes = packed->layout.stride_bytes;
        columns[i].bits = (uint8_t)ROUND_UP(columns[i].bits, 8);
        packed->layout.stride_bytes += columns[i].bits / 8u;
    }
    if (!data_block_allocate(packed, block->count, run->error))
        return *block;
    for (size_t element = 0; element < block->count; element++) {
        for (uint32_t i = 0; i < from->column_count; i++) {
            uint64_t code = data_load_code(from, &from->columns[i], data_block_element(block, element));
            memcpy(data_block_element(packed, element) + columns[i].offset_bytes, &code, columns[i].bits / 8u);
        }
    }
    return *packed;
}

/* The least and the greatest finite colour. */
static void find_range(const data_block *block, double range[2])
{
    range[0] = INFINITY;
    range[1] = -INFINITY;
    for (size_t i = 0; i < data_block_scalar_count(block); i++) {
        double value = value_to_double(data_block_value(block, i));
        if (isfinite(value) && i % block->layout.column_count < 3) {
            range[0] = fmin(range[0], value);
            range[1] = fmax(range[1], value);
        }
    }
    if (!(range[0] < range[1]))
        range[1] = (range[0] = isfinite(range[0]) ? range[0] : 0) + 1;
}

/* Floats in which the range's ends are 0 and 1. What lies outside is meant to be clipped. Alpha stays as it is. */
static data_block map_range(job_run *run, const data_block *block, const node *given)
{
    double range[2];
    uint32_t width = block->layout.column_count;
    if (given->kind == NODE_LIST)
        for (int i = 0; i < 2; i++)
            range[i] = read_number(&run->reader, given->items[i], "range", i);
    else
        find_range(block, range);
    data_block *mapped = run_temporary(run);
    mapped->layout = block->layout;
    memcpy(mapped->size, block->size, sizeof block->size);
    data_layout_set_format(&run->scratch, &mapped->layout, data_format_with(TREADLE_ENCODING_FLOAT, 32, width));
    if (!data_block_allocate(mapped, block->count, run->error))
        return *block;
    for (size_t i = 0; i < data_block_scalar_count(block); i++) {
        double value = value_to_double(data_block_value(block, i));
        value = i % width < 3 ? (value - range[0]) / (range[1] - range[0]) : value;
        data_cursor at = data_block_scalar(mapped, i);
        data_store(&mapped->layout, at.column, at.element, value_of_double(value < 0 ? 0 : value > 1 ? 1 : value));
    }
    return *mapped;
}

static void add_lower_levels(job_run *run, const run_subject *subject, data_block *block)
{
    const run_contents *contents = subject->resource->contents;
    for (uint32_t mip = 1; subject->mip < 0 && mip < treadle_texture_get_desc(contents->texture)->mip_count; mip++) {
        data_block level = run_read_level(run, contents, mip);
        block = block->lower = arena_copy(&run->scratch, &level, sizeof level);
    }
}

static data_animation *find_animation(job_run *run, const plan_output *output)
{
    data_animation *found =
        map_ensure(&run->memory, &run->outputs.animations_by_path, output->file, strlen(output->file), sizeof *found);
    if (found->path)
        return found;
    found->path = arena_string(&run->memory, output->file);
    ARRAY_PUSH(&run->memory, run->outputs.animations, found);
    return found;
}

void run_finish_outputs(job_run *run, treadle_error *error)
{
    for (uint32_t i = 0; i < run->outputs.animations.count; i++)
        data_animation_finish(run->outputs.animations.items[i], error);
}

void job_write_nothing(job_run *run)
{
    if (run)
        run->outputs.are_off = true;
}

bool run_write_file(job_run *run, const run_subject *subject, const plan_output *output)
{
    const char *path = output->file;
    data_file_kind kind = data_file_kind_of(path);
    data_loss loss = {0};
    data_block block = output->range                                ? map_range(run, &subject->block, output->range)
                       : subject->is_field && kind == DATA_FILE_BIN ? pack_columns(run, &subject->block)
                                                                    : subject->block;
    if (data_file_has_mips(kind))
        add_lower_levels(run, subject, &block);
    if (output->place->line)
        os_folder_create(os_path_folder(&run->scratch, path), false);
    if (data_file_is_animation(kind)) {
        data_animation *animation = find_animation(run, output);
        animation->frames_per_second = output->frames_per_second > 0 ? output->frames_per_second : 25;
        data_animation_add(&run->scratch, animation, &block, &loss, run->error);
    } else {
        data_file_write(&run->scratch, &block, path, &loss, run->error);
    }
    if (!failed(run->error))
        warn_of_loss(run, &block, path, &loss, output->place);
    return !failed(run->error);
}

static void print_json_text(job_run *run, const char *words, FILE *stream)
{
    text quoted = {0};
    json_finish(&quoted, cJSON_CreateStringReference(words));
    fputs(text_string(&quoted), stream);
    if (quoted.out_of_memory)
        report_out_of_memory(run->error);
    text_release(&quoted);
}

/* JSON has no NaN or infinity, so those are texts. */
static void print_json(job_run *run, const run_subject *subject, FILE *stream)
{
    const data_block *block = &subject->block;
    const data_layout *layout = &block->layout;
    uint32_t header_count = layout->header_column_count, width = header_count + layout->column_count;
    fputs("{\"name\":", stream);
    print_json_text(run, subject->place->text, stream);
    for (uint32_t i = 0; i < width; i++) {
        fputs(i ? "," : ",\"columns\":[", stream);
        print_json_text(run, data_column_title(layout, data_block_scalar(block, i).column), stream);
    }
    fputs("],\"rows\":[", stream);
    for (size_t row = 0; row < block->count; row++) {
        for (uint32_t i = 0; i < width; i++) {
            treadle_value value = data_block_value(block, i < header_count ? i : row * layout->column_count + i);
            char spelling[SCALAR_TEXT_BYTES];
            value_format(value, spelling);
            fprintf(stream, isfinite(value_to_double(value)) ? "%s%s" : "%s\"%s\"",
                    i     ? ","
                    : row ? ",["
                          : "[",
                    spelling);
        }
        fputc(']', stream);
    }
    fputs("]}\n", stream);
}

static void print(job_run *run, const run_subject *subject)
{
    const job_options *options = &run->work->options;
    FILE *stream = options->output_stream;
    if (!stream)
        return;
    if (options->output_json) {
        print_json(run, subject, stream);
    } else {
        fputs(run->outputs.has_printed ? "\n" : "", stream);
        data_csv_write(&subject->block, ',', stream);
    }
    run->outputs.has_printed = true;
    /* Standard output is its owner's to judge, so that the files are still written. */
    if ((fflush(stream) != 0 || ferror(stream)) && stream != stdout)
        report_error(run->error, KIND_FILE, NULL, "cannot print '%s': %s", subject->place->text, strerror(errno));
}

/* A long run should not end in finding that its result has nowhere to go. */
static void check_destination(job_run *run, const run_subject *subject, const plan_output *output)
{
    treadle_location where = run_locate(run, output->place);
    const char *folder = os_path_folder(&run->scratch, output->file);
    os_file_info info;
    if (!data_file_check_writable(&subject->block.layout, output->file, &where, run->error) ||
        !output_check_path(output->file, &where, run->error))
        return;
    if (os_file_get_info(folder, &info) ? !info.is_folder : !where.file)
        report_error(run->error, KIND_FILE, &where, "cannot write '%s': there is no folder '%s'", output->file, folder);
    map_set(&run->memory, &run->outputs.files, output->file, run);
}

static void foresee_save(job_run *run)
{
    for (uint32_t i = 0; i < run->step.action->outputs.count && !failed(run->error); i++) {
        const plan_output *output = &run->step.action->outputs.items[i];
        run_subject subject;
        if (run_subject_shape(run, output->subject, &subject) && output->file)
            check_destination(run, &subject, output);
    }
}

static void save(job_run *run)
{
    for (uint32_t i = 0; !run->outputs.are_off && i < run->step.action->outputs.count && !failed(run->error); i++) {
        const plan_output *output = &run->step.action->outputs.items[i];
        run_subject subject;
        if (!run_subject_read(run, output->subject, &subject))
            return;
        if (output->file)
            run_write_file(run, &subject, output);
        else
            print(run, &subject);
    }
}

const step_functions save_step = {.foresee = foresee_save, .execute = save};
