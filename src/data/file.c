/* file.c: opens a data file and hands it to its codec. Exact bytes need none, so .bin is handled here. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/os.h"
#include "base/text.h"
#include "data/codec.h"
#include "data/output.h"

static const struct {
    const char *extension;
    data_file_kind kind;
} extensions[] = {
    {".csv", DATA_FILE_CSV}, {".tsv", DATA_FILE_TSV},   {".txt", DATA_FILE_TSV},   {".npy", DATA_FILE_NPY},
    {".bin", DATA_FILE_BIN}, {".png", DATA_FILE_PNG},   {".jpg", DATA_FILE_JPEG},  {".jpeg", DATA_FILE_JPEG},
    {".hdr", DATA_FILE_HDR}, {".gif", DATA_FILE_GIF},   {".apng", DATA_FILE_APNG}, {".exr", DATA_FILE_EXR},
    {".dds", DATA_FILE_DDS}, {".ktx2", DATA_FILE_KTX2},
};

data_file_kind data_file_kind_of(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (text_equal_ignoring_case(os_path_extension(path), extensions[i].extension))
            return extensions[i].kind;
    return DATA_FILE_UNKNOWN;
}

static bool check_kind(const char *path, const treadle_location *where, treadle_error *error)
{
    if (data_file_kind_of(path) != DATA_FILE_UNKNOWN)
        return true;
    diagnostic *report =
        report_error(error, KIND_FILE, where, "the name '%s' does not say what kind of file it is", path);
    diagnostic_help(report, "treadle knows " DATA_FILE_EXTENSIONS ", and writes .gif and .apng");
    return false;
}

bool data_file_check_writable(const data_layout *layout, const char *path, const treadle_location *where,
                              treadle_error *error)
{
    if (!check_kind(path, where, error))
        return false;
    data_file_kind kind = data_file_kind_of(path);
    if (data_file_is_image(kind) && !layout->is_texture)
        diagnostic_help(report_error(error, KIND_FILE, where, "'%s' is not a texture, so it has no picture for '%s'",
                                     layout->name, path),
                        "use .csv, .npy or .bin");
    else if (data_file_has_mips(kind) && layout->column_count != treadle_format_get_info(layout->format)->channel_count)
        report_error(error, KIND_FILE, where, "'%s' holds whole texels, not some of their channels", path);
    return !failed(error);
}

bool input_read(data_input *input, void *bytes, size_t size_bytes)
{
    if (fread(bytes, 1, size_bytes, input->stream) != size_bytes)
        report_input(input, KIND_FILE, "the file could not be read to its end");
    return !failed(input->error);
}

static void bin_file_read(data_input *input)
{
    data_block *block = input->block;
    data_layout *layout = &block->layout;
    if (input->size_bytes % layout->stride_bytes && data_layout_is_padded_size(layout, input->size_bytes))
        layout->stride_bytes = (uint32_t)input->size_bytes;
    uint64_t body_bytes = input->size_bytes - layout->header_bytes;
    if (input->size_bytes < layout->header_bytes || body_bytes % layout->stride_bytes) {
        const char *header =
            layout->header_bytes ? arena_format(input->memory, ", after a header of %u", layout->header_bytes) : "";
        report_input(input, KIND_DATA, "%" PRIu64 " bytes are no whole number of %s: each of '%s' has %u bytes%s",
                     input->size_bytes, layout->is_texture ? "texels" : "elements", layout->name, layout->stride_bytes,
                     header);
        return;
    }
    uint64_t scalar_count = layout->header_column_count + body_bytes / layout->stride_bytes * layout->column_count;
    if (data_block_allocate_scalars(input->memory, block, scalar_count, &input->where, input->error))
        input_read(input, block->bytes, data_block_size_bytes(block));
}

static void read_by_kind(void *context)
{
    data_input *input = context;
    switch (data_file_kind_of(input->where.file)) {
    case DATA_FILE_CSV:
    case DATA_FILE_TSV: csv_file_read(input); break;
    case DATA_FILE_NPY: npy_file_read(input); break;
    case DATA_FILE_BIN: bin_file_read(input); break;
    default: image_file_read(input); break;
    }
}

bool data_file_read(arena *memory, data_block *block, const char *path, bool file_picks_format, treadle_error *error)
{
    if (failed(error) || !check_kind(path, NULL, error))
        return false;
    data_input input = {memory, os_file_open(path), 0, {.file = path}, file_picks_format, block, error};
    if (!input.stream) {
        report_error(error, KIND_FILE, NULL, "cannot read '%s': %s", path, strerror(errno));
        return false;
    }
    os_file_info info = {0};
    os_file_get_info(path, &info);
    input.size_bytes = info.size_bytes;
    if (info.is_folder)
        report_error(error, KIND_FILE, NULL, "cannot read '%s': it is a folder", path);
    else if (info.size_bytes == 0 && fgetc(input.stream) != EOF)
        report_error(error, KIND_FILE, NULL, "cannot read '%s': it is a pipe or a device, not a file", path);
    else if (info.size_bytes == 0)
        report_error(error, KIND_DATA, &input.where, "the file is empty");
    else
        arena_attempt(memory, read_by_kind, &input, error);
    fclose(input.stream);
    if (failed(error))
        data_block_release(block);
    return !failed(error);
}

static void write_by_kind(void *context)
{
    data_output *output = context;
    const data_block *block = output->block;
    switch (output->kind) {
    case DATA_FILE_CSV: data_csv_write(block, ',', output->stream); break;
    case DATA_FILE_TSV: data_csv_write(block, '\t', output->stream); break;
    case DATA_FILE_NPY: npy_file_write(output); break;
    case DATA_FILE_BIN: fwrite(block->bytes, 1, data_block_size_bytes(block), output->stream); break;
    case DATA_FILE_EXR: exr_file_write(output); break;
    case DATA_FILE_DDS: dds_file_write(output); break;
    case DATA_FILE_KTX2: ktx_file_write(output); break;
    default: image_file_write(output); break;
    }
}

bool data_file_write(arena *memory, const data_block *block, const char *path, data_loss *loss, treadle_error *error)
{
    if (data_file_is_animation(data_file_kind_of(path))) {
        data_animation still = {.path = path, .frames_per_second = 1};
        data_animation_add(memory, &still, block, loss, error);
        data_animation_finish(&still, error);
        return !failed(error);
    }
    os_output file;
    if (failed(error) || !data_file_check_writable(&block->layout, path, NULL, error) ||
        !output_open(&file, path, error))
        return false;
    data_output output = {memory, file.stream, {.file = path}, data_file_kind_of(path), block, {0}, error, NULL};
    arena_attempt(memory, write_by_kind, &output, error);
    if (ferror(file.stream) && !failed(error))
        report_error(error, KIND_FILE, NULL, "cannot write '%s': %s", path, strerror(errno));
    if (loss)
        *loss = output.loss;
    return output_close(&file, error) && !failed(error);
}
