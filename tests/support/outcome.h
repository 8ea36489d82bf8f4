/* outcome.h: cmocka, and assertions about a treadle_error. */
#ifndef TREADLE_TESTS_OUTCOME_H
#define TREADLE_TESTS_OUTCOME_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "treadle.h"

/* No failure and no warning. */
#define assert_clean(error) check_outcome(error, TREADLE_OK, NULL, "", __FILE__, __LINE__)
/* The status, the first diagnostic's kind, and a part of the message. Both then clear the error. */
#define assert_outcome(error, status, kind, words) check_outcome(error, status, kind, words, __FILE__, __LINE__)
#define assert_refused(error, kind, words) assert_outcome(error, TREADLE_INVALID, kind, words)

void check_outcome(treadle_error *error, treadle_status status, const char *kind, const char *words, const char *file,
                   int line);

#endif
