/* csv_read.c: turns rows of cells into a block.
 *
 * Rows of words above the numbers are titles, and the last of them is the header. If the header names every field,
 * the table is read by name. Otherwise its numbers are the scalars in order, provided that the rows have a width that
 * can mean only that. Whatever could be read in two ways is an error. */
#include <ctype.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "data/codec.h"

#define NO_CELL UINT32_MAX

/* A cell that is kept for a message that may come later. */
typedef struct remembered_cell {
    const char *spelling;
    uint32_t line, index;
} remembered_cell;

typedef struct csv_table {
    data_input *input;
    const data_layout *layout;
    uint32_t field_count; /* the header's columns, then the element's */
    map fields_by_name;

    csv_row header; /* the last row of words so far */
    uint32_t *cell_of_field;
    uint32_t named_count;
    remembered_cell doubtful_word; /* in a row that may be broken data instead of a title */
    bool may_be_lone_value;        /* the header is one cell, which may be a bad value instead */

    bool has_started, is_named;
    uint32_t first_cell; /* 1 after the row numbers that pandas and R write */
    uint32_t width, first_line, gap_line;
    uint64_t row_count, scalar_count;
    remembered_cell point, comma, doubtful_comma; /* the decimal marks seen */
    bool may_be_split_decimals;
} csv_table;

#define AT_LINE(table, number) (&(treadle_location){.file = (table)->input->where.file, .line = (number)})

#define report_line(table, line, ...) report_error((table)->input->error, KIND_DATA, AT_LINE(table, line), __VA_ARGS__)

static remembered_cell remember(const csv_table *table, const csv_row *row, uint32_t index)
{
    return (remembered_cell){arena_format(table->input->memory, "%.40s", row->cells[index]), row->line, index};
}

static diagnostic *report_cell(const csv_table *table, remembered_cell cell, const char *problem)
{
    return report_line(table, cell.line, "column %u: '%s' %s", cell.index + 1, cell.spelling, problem);
}

/* ---- Numbers ---------------------------------------------------------------------------------------------------- */

static bool parse_cell(char *cell, bool for_float, treadle_value *result)
{
    if (number_parse(cell, for_float, result))
        return true;
    char *comma = strchr(cell, ',');
    if (!comma)
        return false;
    *comma = '.';
    bool is_number = number_parse(cell, for_float, result);
    *comma = ',';
    return is_number;
}

/* Whether it reads as a whole number with a thousands separator too, as 1,234 does. */
static bool may_group_thousands(const char *cell, const char *mark)
{
    cell += *cell == '-' || *cell == '+';
    return *cell != '0' && mark > cell && mark - cell <= 3 && strlen(mark + 1) == 3 &&
           strspn(mark + 1, "0123456789") == 3;
}

static void note_decimal_mark(csv_table *table, const csv_row *row, uint32_t index)
{
    const char *mark = strpbrk(row->cells[index], ".,");
    if (!mark)
        return;
    remembered_cell *seen = *mark == '.' ? &table->point : &table->comma;
    if (*mark == ',' && row->separator != ';' && may_group_thousands(row->cells[index], mark))
        seen = &table->doubtful_comma;
    if (!seen->spelling)
        *seen = remember(table, row, index);
}

static void check_decimal_marks(const csv_table *table)
{
    remembered_cell comma = table->comma.spelling ? table->comma : table->doubtful_comma;
    diagnostic *report = NULL;
    if (comma.spelling && table->point.spelling)
        report = report_cell(table, comma,
                             arena_format(table->input->memory, "has a comma, but '%s' on line %u has a point",
                                          table->point.spelling, table->point.line));
    else if (comma.spelling && !table->comma.spelling)
        report = report_cell(table, comma, "may have a decimal comma or a thousands separator");
    diagnostic_help(report, "save the numbers with a decimal point and no thousands separator");
}

static bool read_cell(csv_table *table, const csv_row *row, uint32_t index, const data_column *column,
                      treadle_value *value)
{
    if (index >= row->count || !row->cells[index][0]) {
        report_line(table, row->line, "column %u is empty, and '%s' needs a number there", index + 1,
                    data_column_title(table->layout, column));
    } else if (!parse_cell(row->cells[index], data_column_is_single(column), value)) {
        report_cell(table, remember(table, row, index), "is not a number");
    } else if (!data_column_holds(column, *value)) {
        data_report_misfit(table->layout, column, *value, arena_format(table->input->memory, "column %u", index + 1),
                           AT_LINE(table, row->line), table->input->error);
    } else {
        note_decimal_mark(table, row, index);
        return true;
    }
    return false;
}

static bool append_cell(csv_table *table, const csv_row *row, uint32_t index)
{
    const data_block *block = table->input->block;
    if (table->scalar_count == data_block_scalar_count(block)) {
        report_input(table->input, KIND_FILE, "the file grew while it was being read");
        return false;
    }
    data_cursor at = data_block_scalar(block, (size_t)table->scalar_count++);
    treadle_value value;
    if (!read_cell(table, row, index, at.column, &value))
        return false;
    data_store(table->layout, at.column, at.element, value);
    return true;
}

/* ---- The header ------------------------------------------------------------------------------------------------- */

/* "Pos X", "pos_x" and "pos.x" are one name. It starts with a space, so it never equals an exact one. */
static char *simplify(arena *memory, const char *name)
{
    char *simple = arena_format(memory, " %s", name), *end = simple + 1;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        if (isalnum(*c) || *c >= 0x80)
            *end++ = (char)tolower(*c);
    *end = '\0';
    return simple;
}

/* The table's values point into `cell_of_field`, or at the table itself for a name that two fields share. */
static void add_name(csv_table *table, const char *name, uint32_t field)
{
    void *known = map_find(&table->fields_by_name, name), *own = &table->cell_of_field[field];
    map_set(table->input->memory, &table->fields_by_name, name, known && known != own ? table : own);
}

static void index_fields(csv_table *table)
{
    arena *memory = table->input->memory;
    table->cell_of_field = ARENA_ARRAY(memory, uint32_t, table->field_count);
    for (uint32_t i = 0; i < table->field_count; i++) {
        const data_column *column = data_layout_column(table->layout, i);
        const char *title = data_column_title(table->layout, column);
        add_name(table, title, i);
        add_name(table, simplify(memory, title), i);
        add_name(table, simplify(memory, arena_format(memory, "%s%s", table->layout->name, column->name)), i);
        if (table->layout->format != TREADLE_FORMAT_NONE && column->name[0])
            add_name(table, arena_format(memory, " %c", "xyzw"[column->channel]), i);
    }
}

static uint32_t *find_field(const csv_table *table, const char *name)
{
    void *found = map_find(&table->fields_by_name, name);
    if (!found) {
        name = simplify(table->input->memory, name);
        found = map_find(&table->fields_by_name, name);
    }
    return found == table ? NULL : found;
}

/* Returns the index of a cell that repeats a field's name, or NO_CELL. */
static uint32_t match_header(csv_table *table)
{
    uint32_t repeated = NO_CELL;
    if (!table->cell_of_field)
        index_fields(table);
    memset(table->cell_of_field, 0xff, table->field_count * sizeof(uint32_t));
    table->named_count = 0;
    for (uint32_t i = 0; i < table->header.count; i++) {
        uint32_t *cell = find_field(table, table->header.cells[i]);
        if (cell && *cell != NO_CELL) {
            repeated = i;
        } else if (cell) {
            *cell = i;
            table->named_count++;
        }
    }
    return repeated;
}

/* Whether a word is more likely a number gone wrong than a name. */
static bool looks_like_data(const char *cell)
{
    bool is_wide_digit = text_starts_with(cell, "\xef\xbc") && (uint8_t)cell[2] >= 0x90 && (uint8_t)cell[2] <= 0x99;
    return is_wide_digit || strchr("0123456789+-.#(", cell[0]) || text_equal_ignoring_case(cell, "n/a") ||
           text_equal_ignoring_case(cell, "na") || text_equal_ignoring_case(cell, "null");
}

/* NumPy writes its header behind one, and a spreadsheet's errors start with one. */
static bool is_comment(const csv_row *row)
{
    const char *cell = row->cells[0];
    return cell[0] == '#' && !(isupper((unsigned char)cell[1]) && strpbrk(cell, "!?/"));
}

static bool ends_in_number(const char *cell)
{
    const char *last_word = strrchr(cell, ' ');
    return last_word && number_parse(last_word + 1, false, &(treadle_value){0});
}

/* In a table of one column, a word under another may be a header under a title, or a bad value under a header. */
static bool follows_lone_header(const csv_table *table, const csv_row *row)
{
    if (row->count != 1 || table->header.count != 1 || find_field(table, row->cells[0]))
        return false;
    return table->named_count == table->field_count ||
           (ends_in_number(row->cells[0]) && table->header.line + 1 == row->line);
}

static void take_words(csv_table *table, const csv_row *row, uint32_t first_word, bool has_numbers)
{
    arena *memory = table->input->memory;
    bool is_doubtful =
        !is_comment(row) && (has_numbers || looks_like_data(row->cells[first_word]) || follows_lone_header(table, row));
    uint32_t skipped = strcmp(row->cells[0], "#") == 0 && row->separator == ' ';
    bool is_under_word =
        table->header.count == 1 && table->header.line + 1 == row->line && table->header.cells[0][0] != '#';
    table->may_be_lone_value = row->count == 1 && !is_comment(row) && (is_under_word || ends_in_number(row->cells[0]));
    table->header = (csv_row){.count = row->count - skipped, .line = row->line};
    table->header.cells = ARENA_ARRAY(memory, char *, row->count);
    for (uint32_t i = 0; i < table->header.count; i++)
        table->header.cells[i] = arena_string(memory, row->cells[i + skipped]);

    if (!is_doubtful)
        table->doubtful_word = (remembered_cell){0};
    else if (!table->doubtful_word.spelling)
        table->doubtful_word = remember(table, row, first_word);

    uint32_t repeated = match_header(table);
    if (table->named_count < table->field_count)
        return;
    if (repeated != NO_CELL)
        report_cell(table, remember(table, &table->header, repeated), "names a field for the second time");
    /* One word alone may still be a title that happens to be the resource's name. */
    table->is_named = table->has_started = row->count > 1;
    table->width = table->header.count;
    table->first_line = row->line;
}

static void report_missing_column(const csv_table *table)
{
    uint32_t field = 0;
    while (table->cell_of_field[field] != NO_CELL)
        field++;
    suggestion search = {.wanted = data_column_title(table->layout, data_layout_column(table->layout, field))};
    for (uint32_t i = 0; i < table->header.count; i++)
        if (!find_field(table, table->header.cells[i]))
            suggestion_offer(&search, table->header.cells[i]);
    diagnostic *report = report_line(table, table->header.line, "no column is named '%s', which '%s' needs",
                                     search.wanted, table->layout->name);
    if (search.best)
        diagnostic_help(report, "is '%s' meant to be '%s'?", search.best, search.wanted);
    else if (table->field_count == 1)
        diagnostic_help(report, "give that name to the column that holds the values, or remove the others");
}

/* Columns are taken in order only where no name in the header says otherwise. */
static void check_unnamed_header(const csv_table *table)
{
    bool is_raw = table->layout->columns[0].type == DATA_WORD;
    bool is_in_order = table->width - table->first_cell == table->field_count;
    for (uint32_t i = 0; i < table->field_count; i++)
        is_in_order &= table->cell_of_field[i] == NO_CELL || table->cell_of_field[i] == i + table->first_cell;
    if (!is_in_order && !is_raw) {
        report_missing_column(table);
    } else if (table->field_count > 1) {
        report_warning(
            table->input->error, KIND_DATA, AT_LINE(table, table->header.line),
            "the header does not name the fields of '%s', so the columns are taken in order, as '%s' to '%s'",
            table->layout->name, data_column_title(table->layout, data_layout_column(table->layout, 0)),
            data_column_title(table->layout, data_layout_column(table->layout, table->field_count - 1)));
    } else if (table->may_be_lone_value) {
        report_warning(table->input->error, KIND_DATA, AT_LINE(table, table->header.line),
                       "'%.40s' is not a number, so it is taken for the header", table->header.cells[0]);
    }
}

static void start_data(csv_table *table, const csv_row *row)
{
    table->has_started = true;
    table->width = row->count;
    table->first_line = row->line;
    if (table->header.count && table->named_count == table->field_count) {
        table->is_named = row->count == 1;
    } else if (table->doubtful_word.spelling) {
        report_cell(table, table->doubtful_word, "is not a number");
    } else if (table->header.count == row->count) {
        table->first_cell = !table->header.cells[0][0];
        check_unnamed_header(table);
    } else if (table->header.count > 1 && table->named_count) {
        report_missing_column(table);
    }
    bool is_float_list = !table->layout->is_texture && !data_column_is_integer(data_layout_column(table->layout, 0)) &&
                         data_layout_column(table->layout, 0)->bits <= 32;
    table->may_be_split_decimals = table->field_count == 1 && row->count == 2 && row->separator == ',' &&
                                   (table->header.count == 1 || (table->header.count == 0 && is_float_list));
}

/* ---- Rows ------------------------------------------------------------------------------------------------------- */

static void report_ragged(const csv_table *table, const csv_row *row)
{
    diagnostic *report = report_line(table, row->line, "this row has %u %s, but line %u has %u", row->count,
                                     row->count == 1 ? "value" : "values", table->first_line, table->width);
    if (row->separator == ',' && row->count > table->width)
        diagnostic_help(report, "if the commas are decimal marks, save the file with semicolons between the columns");
}

/* A GLSL block's header is given on the first row, and later rows repeat it or leave it empty. */
static bool check_repeated_field(csv_table *table, const csv_row *row, uint32_t field)
{
    const data_column *column = data_layout_column(table->layout, field);
    uint32_t index = table->cell_of_field[field];
    uint8_t *header = table->input->block->bytes;
    treadle_value value;
    if (index >= row->count || !row->cells[index][0])
        return true;
    if (!read_cell(table, row, index, column, &value))
        return false;
    uint64_t code = data_load_code(table->layout, column, header);
    data_store(table->layout, column, header, value);
    if (data_load_code(table->layout, column, header) != code)
        report_cell(table, remember(table, row, index),
                    "differs from the first row, but the block has only one such field");
    return !failed(table->input->error);
}

static void take_named_row(csv_table *table, const csv_row *row)
{
    uint32_t header_count = table->layout->header_column_count, needed_width = 0, filled_count = 0;
    for (uint32_t i = header_count; i < table->field_count; i++) {
        uint32_t index = table->cell_of_field[i];
        needed_width = MAX(needed_width, index + 1);
        filled_count += index < row->count && row->cells[index][0];
    }
    bool is_header_alone = header_count && table->row_count == 0 && filled_count == 0;
    if (row->count > table->width || (row->count < needed_width && !is_header_alone)) {
        report_ragged(table, row);
        return;
    }
    for (uint32_t i = 0; i < (is_header_alone ? header_count : table->field_count); i++)
        if (!(i < header_count && table->row_count ? check_repeated_field(table, row, i)
                                                   : append_cell(table, row, table->cell_of_field[i])))
            return;
}

static bool is_grid(const csv_table *table)
{
    const data_layout *layout = table->layout;
    return (layout->is_texture || layout->column_count == 1) &&
           (table->width - table->first_cell) % layout->column_count == 0;
}

/* Of several rows, each is an element, a row of texels or of a matrix, or a single scalar. */
static bool check_width(const csv_table *table)
{
    const data_layout *layout = table->layout;
    uint32_t width = table->width - table->first_cell;
    bool is_matrix_row = layout->type && layout->type->shape == TREADLE_SHAPE_MATRIX && width == layout->type->columns;
    if (width == layout->column_count || width == 1 || is_grid(table) || is_matrix_row || layout->header_column_count)
        return true;
    report_line(table, table->first_line, "the rows have %u values, but each %s of '%s' has %u", width,
                layout->is_texture ? "texel" : "element", layout->name, layout->column_count);
    return false;
}

static void take_plain_row(csv_table *table, const csv_row *row)
{
    if (row->count != table->width && !table->layout->header_column_count) {
        report_ragged(table, row);
        return;
    }
    if (table->row_count == 1 && !check_width(table))
        return;
    for (uint32_t i = table->first_cell; i < row->count; i++)
        if (!append_cell(table, row, i))
            return;
    if (table->may_be_split_decimals && (row->count != 2 || strpbrk(row->cells[1], "+-") || table->point.spelling))
        table->may_be_split_decimals = false;
}

/* In a table of one column, a spreadsheet saves an empty cell as an empty row. */
static void note_gap(csv_table *table, const csv_row *row)
{
    bool follows_header = table->header.count == 1 && table->header.cells[0][0] != '#';
    if (!table->gap_line && row->empty_count && (table->row_count || follows_header))
        table->gap_line = row->line - row->empty_count;
}

static void take_row(void *context, const csv_row *row)
{
    csv_table *table = context;
    /* A lone "" is how a table of one column marks a missing value. In any other, it is an empty row. */
    if (row->count == 1 && !row->cells[0][0] && (table->has_started ? table->width != 1 : table->named_count != 1))
        return;
    if (!table->has_started) {
        uint32_t first_word = NO_CELL;
        bool has_numbers = false;
        for (uint32_t i = row->count; i-- > 0;) {
            bool is_number = parse_cell(row->cells[i], false, &(treadle_value){0});
            has_numbers |= is_number;
            first_word = is_number || !row->cells[i][0] ? first_word : i;
        }
        if (first_word != NO_CELL) {
            take_words(table, row, first_word, has_numbers);
            return;
        }
        start_data(table, row);
    }
    note_gap(table, row);
    if (failed(table->input->error) || is_comment(row) || strcmp(row->cells[0], "```") == 0)
        return;
    if (table->width == 1 && table->gap_line)
        diagnostic_help(report_line(table, table->gap_line,
                                    "this row is empty, which in a table of one column may be a missing value"),
                        "give it a number, or remove the row");
    else
        (table->is_named ? take_named_row : take_plain_row)(table, row);
    table->row_count++;
}

static void check_plain_shape(csv_table *table)
{
    data_block *block = table->input->block;
    const data_layout *layout = table->layout;
    uint32_t width = table->width - table->first_cell, columns = layout->column_count;
    bool is_line = width == 1 || table->row_count == 1;

    if (table->may_be_split_decimals && (table->header.count || table->row_count > 1)) {
        diagnostic *report =
            report_line(table, table->first_line, "these may be two columns, or one column with decimal commas");
        diagnostic_help(report,
                        "for one column, put 'sep=;' on the first line; for two, write a decimal point in any number");
    } else if (layout->is_texture && is_grid(table) && width > columns && table->row_count <= UINT32_MAX) {
        uint32_t size[3] = {width / columns, (uint32_t)table->row_count, 1};
        if (!block->size[0] && dimension_axis_count(layout->dimension) == 2)
            memcpy(block->size, size, sizeof(size));
        else if (block->size[0] && block->size[0] != size[0] && !is_line)
            report_line(table, table->first_line, "the rows have %u texels, but '%s' is %u wide", size[0], layout->name,
                        block->size[0]);
    }
}

void csv_file_read(data_input *input)
{
    data_block *block = input->block;
    csv_table table = {.input = input, .layout = &block->layout};
    table.field_count = block->layout.header_column_count + block->layout.column_count;
    /* A value takes two bytes or more, and the room that is not used costs nothing. */
    if (!data_block_allocate(block, input->size_bytes / 2 / block->layout.column_count + 1, input->error))
        return;
    csv_visit_rows(input, take_row, &table);
    if (failed(input->error))
        return;

    if (table.row_count == 0 && table.doubtful_word.spelling && !table.is_named)
        report_cell(&table, table.doubtful_word, "is not a number");
    else if (table.row_count == 0)
        report_input(input, KIND_DATA, "the file has no rows of numbers");
    else if (!table.is_named)
        check_plain_shape(&table);
    if (!failed(input->error))
        check_decimal_marks(&table);
    if (!failed(input->error))
        data_block_fit_scalars(input->memory, block, table.scalar_count, &input->where, input->error);
}
