/* test.h: what `treadle test` learns of each job, for the reports that it writes. */
#ifndef TREADLE_CLI_TEST_H
#define TREADLE_CLI_TEST_H

#include "cli/cli.h"

typedef enum test_status { TEST_PASSED, TEST_FAILED, TEST_BROKEN, TEST_SKIPPED, TEST_STATUS_COUNT } test_status;

typedef struct test_result {
    const char *path;
    test_status status;
    const char *reason;  /* one line, unless it passed */
    const char *details; /* every diagnostic, as text */
    double seconds;
} test_result;

typedef struct test_results {
    ARRAY(test_result) jobs;
    uint32_t counts[TEST_STATUS_COUNT];
} test_results;

void write_junit(const char *path, const test_results *results, treadle_error *error);

#endif
