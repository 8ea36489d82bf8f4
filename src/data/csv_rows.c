/* csv_rows.c: picks the separator from the file's first lines, then lets libcsv split it, a chunk at a time. */
#include "data/codec.h"

#include <csv.h>
#include <string.h>

#include "base/text.h"

#define CHUNK_BYTES 65536u
#define ROW_LIMIT_BYTES (1u << 30)

/* A comma comes last, because beside any of the others it is a decimal mark. */
static const char separators[] = "\t;|, ";

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* The separators that stand between the line's cells, as a bit for each. Blanks beside another one only pad it. */
static unsigned separators_in(const char *line, size_t length)
{
    unsigned found = 0;
    bool is_quoted = false;
    for (size_t i = 0; i < length; i++) {
        is_quoted ^= line[i] == '"';
        if (is_quoted || !strchr(separators, line[i]))
            continue;
        size_t start = i;
        char separator = line[i];
        for (; is_blank(line[i]) && i + 1 < length && is_blank(line[i + 1]); i++)
            separator = (char)(line[i + 1] == '\t' ? '\t' : separator);
        if (is_blank(separator) &&
            (start == 0 || i + 1 == length || strchr(",;|", line[start - 1]) || strchr(",;|", line[i + 1])))
            continue;
        found |= 1u << (strchr(separators, separator) - separators);
    }
    return found;
}

/* The first separator that most lines have. Lines of numbers alone decide, if there are any. */
static char guess_separator(const char *sample)
{
    uint32_t votes[2][sizeof(separators)] = {{0}}, line_counts[2] = {0};
    for (size_t length; *sample; sample += length + (sample[length] != '\0')) {
        length = strcspn(sample, "\r\n");
        if (*sample == '#' || strspn(sample, separators) >= length)
            continue;
        bool is_numeric = strspn(sample, "0123456789+-.eEnNaAiIfF\"\t;|, ") >= length;
        unsigned found = separators_in(sample, length);
        line_counts[is_numeric]++;
        for (size_t i = 0; separators[i]; i++)
            votes[is_numeric][i] += found >> i & 1;
    }
    bool by_numbers = line_counts[1] > 0;
    for (size_t i = 0; separators[i]; i++)
        if (votes[by_numbers][i] * 2 >= MAX(line_counts[by_numbers], 1) && (by_numbers || separators[i] != ' '))
            return separators[i];
    return ',';
}

typedef struct splitter {
    data_input *input;
    struct csv_parser parser;
    void (*visit)(void *context, const csv_row *row);
    void *context;
    text cell_text; /* the row's cells, each with its NUL */
    ARRAY(char *) cells;
    uint32_t line, breaks_in_cells, empty_count;
    uint32_t return_count; /* of the carriage returns just before */
    char separator;
} splitter;

static int is_tab(unsigned char c)
{
    return c == '\t';
}

static int is_space(unsigned char c)
{
    return c == ' ';
}

static void end_cell(void *cell, size_t length, void *context)
{
    splitter *self = context;
    const char *start = cell;
    for (; length && is_blank(*start); length--)
        start++;
    while (length && is_blank(start[length - 1]))
        length--;
    self->return_count = 0;
    if (length == 0 && self->separator == ' ')
        return;
    for (size_t i = 0; i < length; i++)
        self->breaks_in_cells += start[i] == '\n';
    text_append(&self->cell_text, start, length);
    text_append(&self->cell_text, "", 1);
}

static void end_row(int terminator, void *context)
{
    splitter *self = context;
    if (self->cell_text.out_of_memory && !failed(self->input->error))
        report_out_of_memory(self->input->error);
    if (failed(self->input->error))
        return;

    csv_row row = {.line = self->line, .empty_count = self->empty_count, .separator = self->separator};
    self->cells.count = 0;
    for (size_t at = 0; at < self->cell_text.length; at += strlen(self->cell_text.data + at) + 1) {
        ARRAY_PUSH(self->input->memory, self->cells, self->cell_text.data + at);
        if (self->cell_text.data[at] || self->cell_text.length == 1)
            row.count = self->cells.count;
    }
    row.cells = self->cells.items;
    if (row.count)
        self->visit(self->context, &row);

    /* All the returns before a line feed are one line end with it: text mode on Windows doubles them. */
    if (terminator == '\n' && self->return_count) {
        self->line -= self->return_count - 1;
        self->empty_count -= self->return_count - 1;
    } else {
        self->line += self->breaks_in_cells + 1;
        self->empty_count = row.count ? 0 : self->empty_count + 1;
    }
    self->return_count = terminator == '\r' ? self->return_count + 1 : 0;
    self->breaks_in_cells = 0;
    self->cell_text.length = 0;
}

/* Returns how many bytes at the start are no part of the table: a byte order mark, and Excel's "sep=;". */
static size_t start_table(splitter *self, const char *sample)
{
    size_t skipped = text_starts_with(sample, "\xef\xbb\xbf") ? 3 : 0;
    bool is_declared = text_starts_with(sample + skipped, "sep=") && sample[skipped + 4];
    self->separator = (char)(is_declared ? sample[skipped + 4] : guess_separator(sample + skipped));
    csv_set_delim(&self->parser, (unsigned char)self->separator);
    /* libcsv takes both blanks for padding. */
    if (is_blank(self->separator))
        csv_set_space_func(&self->parser, self->separator == ' ' ? is_tab : is_space);
    return skipped + (is_declared ? 5 : 0);
}

static void split(void *context)
{
    splitter *self = context;
    data_input *input = self->input;
    treadle_location where = input->where;
    char *chunk = arena_allocate(input->memory, CHUNK_BYTES + 1, 1);
    size_t length;
    for (bool is_first = true; !failed(input->error) && (length = fread(chunk, 1, CHUNK_BYTES, input->stream));
         is_first = false) {
        if (memchr(chunk, '\0', length)) {
            diagnostic *report =
                report_error(input->error, KIND_DATA, &where, "this is not UTF-8 text: it holds zero bytes");
            diagnostic_help(report, "save it as \"CSV UTF-8\", not as UTF-16 or a workbook");
            return;
        }
        size_t skipped = is_first ? start_table(self, chunk) : 0;
        /* libcsv grows a cell by this much at a time, so a fixed step would be quadratic. */
        csv_set_blk_size(&self->parser, MAX(csv_get_buffer_size(&self->parser), CHUNK_BYTES));
        csv_parse(&self->parser, chunk + skipped, length - skipped, end_cell, end_row, self);
        where.line = self->line;
        if (csv_error(&self->parser) != CSV_SUCCESS)
            report_out_of_memory(input->error);
        else if (self->cell_text.length + self->parser.entry_pos > ROW_LIMIT_BYTES)
            report_error(input->error, KIND_TOO_LARGE, &where, "this row is longer than the limit of 1 GiB");
    }
    if (failed(input->error))
        return;
    /* Only now strict: a stray quote in a title is harmless, but one that is still open at the end is not. */
    csv_set_opts(&self->parser, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
    if (ferror(input->stream))
        report_error(input->error, KIND_FILE, &where, "the file could not be read to its end");
    else if (csv_fini(&self->parser, end_cell, end_row, self) != 0)
        report_error(input->error, KIND_DATA, &where, "a quote opens here and never closes; is the file cut off?");
}

void csv_visit_rows(data_input *input, void (*visit)(void *context, const csv_row *row), void *context)
{
    splitter self = {.input = input, .visit = visit, .context = context, .line = 1};
    csv_init(&self.parser, CSV_REPALL_NL);
    arena_attempt(input->memory, split, &self, input->error);
    csv_free(&self.parser);
    text_release(&self.cell_text);
}
