/* csv_write.c: a header that names the columns, then a row for each element. A GLSL block's header is on every row. */
#include <csv.h>
#include <string.h>

#include "data/file.h"
#include "data/output.h"

static void write_title(const data_layout *layout, const data_column *column, FILE *stream)
{
    const char *title = data_column_title(layout, column);
    /* A spreadsheet would run a name that starts like a formula. */
    if (title[0] && strchr("=+-@", title[0]))
        fputc('\'', stream);
    if (strpbrk(title, ",;\t\"\r\n"))
        csv_fwrite(stream, title, strlen(title));
    else
        fputs(title, stream);
}

/* Gathers cells, since a call to stdio for each would take longer than formatting it. */
typedef struct cell_writer {
    FILE *stream;
    char pending[8192];
    size_t length;
} cell_writer;

static void flush(cell_writer *writer)
{
    fwrite(writer->pending, 1, writer->length, writer->stream);
    writer->length = 0;
}

/* A NULL element gives empty cells. */
static void write_cells(cell_writer *writer, const data_layout *layout, const uint8_t *element, char separator)
{
    for (const data_column *column = layout->columns; column < layout->columns + layout->column_count; column++) {
        if (writer->length + SCALAR_TEXT_BYTES > sizeof(writer->pending))
            flush(writer);
        if (element)
            writer->length += value_format(data_load(layout, column, element), writer->pending + writer->length);
        writer->pending[writer->length++] = separator;
    }
}

void data_csv_write(const data_block *block, char separator, FILE *stream)
{
    const data_layout *layout = &block->layout;
    uint32_t header_count = layout->header_column_count, width = header_count + layout->column_count;
    for (uint32_t i = 0; i < width; i++) {
        write_title(layout, data_layout_column(layout, i), stream);
        fputc(i + 1 < width ? separator : '\n', stream);
    }

    cell_writer writer = {.stream = stream};
    data_block header = data_block_header(block);
    size_t row_count = MAX(block->count, header_count ? 1u : 0u);
    for (size_t row = 0; row < row_count && !ferror(stream) && !output_is_abandoned(); row++) {
        if (header_count)
            write_cells(&writer, &header.layout, header.bytes, separator);
        write_cells(&writer, layout, row < block->count ? data_block_element(block, row) : NULL, separator);
        writer.pending[writer.length - 1] = '\n';
    }
    flush(&writer);
}
