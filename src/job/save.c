/* save.c: `save` and -o. */
#include <cjson/cJSON.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "data/output.h"
#include "job/run.h"

static void warn_of_loss(job_run *run, const data_block *block, const char *path, const data_loss *loss,
                         const node *place)
{
    run_tally *tally = &run->tallies[run->info.index];
    /* A loop that writes a thousand frames says it once. */
    if (tally->warned_at && tally->warned_at != tally->run_count)
        return;
    treadle_location where = run_locate(run, place);
    const char *name = block->layout.name;
    char lowest[NUMBER_TEXT_BYTES], highest[NUMBER_TEXT_BYTES];
    data_column_format(block->layout.columns, loss->lowest, lowest);
    data_column_format(block->layout.columns, loss->highest, highest);
    diagnostic *report = NULL;
    if (loss->is_clipped && loss->lowest <= loss->highest && (loss->lowest < 0 || loss->highest > loss->limit))
        report = report_warning(run->error, KIND_DATA, &where, "'%s' runs from %s to %s%s, so '%s' clips it to 0 to %g",
                                name, lowest, highest, loss->has_nan ? " and has NaN" : "", path, loss->limit);
    else if (loss->has_nan)
        report = report_warning(run->error, KIND_DATA, &where, "'%s' has NaN, which '%s' clips to 0", name, path);
    diagnostic_help(report, "a .npy or .csv file keeps every value");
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
        columns[i] =
            (data_column){.offset_bytes = packed->layout.stride_bytes, .bits = (uint8_t)ROUND_UP(columns[i].bits, 8)};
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

bool run_write_file(job_run *run, const run_subject *subject, const char *path, const node *place)
{
    data_loss loss = {0};
    bool needs_packing = subject->is_field && data_file_kind_of(path) == DATA_FILE_BIN;
    data_block block = needs_packing ? pack_columns(run, &subject->block) : subject->block;
    if (place->line)
        os_folder_create(os_path_folder(&run->scratch, path), false);
    if (!data_file_write(&run->scratch, &block, path, &loss, run->error))
        return false;
    warn_of_loss(run, &block, path, &loss, place);
    return true;
}

static void print_json_text(job_run *run, const char *words, FILE *stream)
{
    cJSON *item = cJSON_CreateStringReference(words);
    char *quoted = cJSON_PrintUnformatted(item);
    if (quoted)
        fputs(quoted, stream);
    else
        report_out_of_memory(run->error);
    cJSON_free(quoted);
    cJSON_Delete(item);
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
            data_cursor at = data_block_scalar(block, i < header_count ? i : row * layout->column_count + i);
            double value = data_load(layout, at.column, at.element);
            char spelling[NUMBER_TEXT_BYTES];
            data_column_format(at.column, value, spelling);
            fprintf(stream, isfinite(value) ? "%s%s" : "%s\"%s\"", i ? "," : row ? ",[" : "[", spelling);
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
        fputs(run->has_printed ? "\n" : "", stream);
        data_csv_write(&subject->block, ',', stream);
    }
    run->has_printed = true;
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
    map_put(&run->memory, &run->saved_files, output->file, strlen(output->file), run);
}

void run_save(job_run *run)
{
    for (uint32_t i = 0; i < run->action->outputs.count && !failed(run->error); i++) {
        const plan_output *output = &run->action->outputs.items[i];
        run_subject subject;
        if (!run_subject_read(run, output->subject, &subject))
            return;
        if (run->is_rehearsal && output->file)
            check_destination(run, &subject, output);
        else if (output->file)
            run_write_file(run, &subject, output->file, output->place);
        else if (!run->is_rehearsal)
            print(run, &subject);
    }
}
