/* report_private.h: what the files that record and format a report share. */
#ifndef TREADLE_BASE_REPORT_PRIVATE_H
#define TREADLE_BASE_REPORT_PRIVATE_H

#include "base/report.h"
#include "base/text.h"

struct treadle_report {
    arena memory;
    ARRAY(diagnostic *) diagnostics;
    text formatted;
};

void report_write_text(text *out, const treadle_report *report, bool color);
void report_write_json(text *out, const treadle_report *report);
void report_write_sarif(text *out, const treadle_report *report);
extern const char report_empty_sarif[];

#endif
