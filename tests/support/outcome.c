#include "support/outcome.h"

#include <string.h>

void check_outcome(treadle_error *error, treadle_status status, const char *kind, const char *words, const char *file,
                   int line)
{
    const treadle_diagnostic *first = treadle_report_get(error->report, 0);
    bool is_right = error->status == status && strstr(treadle_error_message(error), words) &&
                    (kind ? first && !strcmp(first->kind, kind) : !first);
    if (!is_right)
        print_error("wanted status %d [%s] \"%s\", but got status %d:\n%s", (int)status, kind ? kind : "", words,
                    (int)error->status, treadle_error_message(error));
    treadle_error_clear(error);
    if (!is_right)
        _fail(file, line);
}
