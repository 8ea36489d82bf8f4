/* csv_rows.h: splits a text table into rows of cells, whichever separator and line ends it was saved with. */
#ifndef TREADLE_DATA_CSV_ROWS_H
#define TREADLE_DATA_CSV_ROWS_H

#include "data/codec.h"

typedef struct csv_row {
    char **cells;   /* trimmed and unquoted; the visitor may change them, and must copy what it keeps */
    uint32_t count; /* never 0; without the empty cells at the end, unless one stands alone */
    uint32_t line;
    uint32_t empty_count; /* how many empty rows stand just above it */
    char separator;
} csv_row;

/* Streams the file through `visit`, until its end or an error. Empty rows are left out. */
void csv_visit_rows(data_input *input, void (*visit)(void *context, const csv_row *row), void *context);

#endif
