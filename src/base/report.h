/* report.h: recording diagnostics. Every string and location is copied. */
#ifndef TREADLE_BASE_REPORT_H
#define TREADLE_BASE_REPORT_H

#include "base/arena.h"
#include "treadle.h"

/* X(id, name, the status that it fails a call with, whether the checker reports it) */
#define DIAGNOSTIC_KINDS(X)                                                                                            \
    X(USAGE, "usage", TREADLE_INVALID, false)                                                                          \
    X(FILE, "file", TREADLE_INVALID, false)                                                                            \
    X(DATA, "data", TREADLE_INVALID, false)                                                                            \
    X(JOB, "job", TREADLE_INVALID, false)                                                                              \
    X(EXPECT, "expect", TREADLE_INVALID, false)                                                                        \
    X(PREPROCESSOR, "preprocessor", TREADLE_INVALID, false)                                                            \
    X(SYNTAX, "syntax", TREADLE_INVALID, false)                                                                        \
    X(NAME, "name", TREADLE_INVALID, false)                                                                            \
    X(TYPE, "type", TREADLE_INVALID, false)                                                                            \
    X(COMPILE, "compile", TREADLE_INVALID, false)                                                                      \
    X(SPIRV, "spirv", TREADLE_INVALID, false)                                                                          \
    X(TOO_LARGE, "too-large", TREADLE_INVALID, false)                                                                  \
    X(UNSUPPORTED, "unsupported", TREADLE_UNSUPPORTED, false)                                                          \
    X(DEVICE, "device", TREADLE_DEVICE_FAILED, false)                                                                  \
    X(MEMORY, "memory", TREADLE_OUT_OF_MEMORY, false)                                                                  \
    X(CANCELLED, "cancelled", TREADLE_CANCELLED, false)                                                                \
    X(SHARED_RACE, "shared-race", TREADLE_INVALID, true)                                                               \
    X(RACE, "race", TREADLE_INVALID, true)                                                                             \
    X(COHERENCE, "coherence", TREADLE_INVALID, true)                                                                   \
    X(BARRIER_DIVERGENCE, "barrier-divergence", TREADLE_INVALID, true)                                                 \
    X(OUT_OF_BOUNDS, "out-of-bounds", TREADLE_INVALID, true)                                                           \
    X(MISALIGNED, "misaligned", TREADLE_INVALID, true)                                                                 \
    X(UNINITIALIZED, "uninitialized", TREADLE_INVALID, true)                                                           \
    X(UNBOUND, "unbound", TREADLE_INVALID, true)                                                                       \
    X(STRIDE, "stride", TREADLE_INVALID, true)                                                                         \
    X(CONSTANT_LAYOUT, "constant-layout", TREADLE_INVALID, true)                                                       \
    X(TOO_FEW_THREADS, "too-few-threads", TREADLE_INVALID, true)                                                       \
    X(TOO_MANY_GROUPS, "too-many-groups", TREADLE_INVALID, true)                                                       \
    X(ALIAS, "alias", TREADLE_INVALID, true)                                                                           \
    X(COUNTER, "counter", TREADLE_INVALID, true)                                                                       \
    X(LIMIT, "limit", TREADLE_INVALID, true)                                                                           \
    X(NAN, "nan", TREADLE_INVALID, true)                                                                               \
    X(UNDEFINED, "undefined", TREADLE_INVALID, true)                                                                   \
    X(PRECISION, "precision", TREADLE_INVALID, true)                                                                   \
    X(OVERFLOW, "overflow", TREADLE_INVALID, true)                                                                     \
    X(NONUNIFORM, "nonuniform", TREADLE_INVALID, true)                                                                 \
    X(ASSERT, "assert", TREADLE_INVALID, true)                                                                         \
    X(PORTABILITY, "portability", TREADLE_INVALID, true)                                                               \
    X(WAVE_SIZE, "wave-size", TREADLE_INVALID, true)                                                                   \
    X(HANG, "hang", TREADLE_TIMED_OUT, true)

typedef enum diagnostic_kind {
#define X(id, name, status, is_finding) KIND_##id,
    DIAGNOSTIC_KINDS(X)
#undef X
} diagnostic_kind;

/* A diagnostic that is being written. The functions that add to one accept NULL, which means memory ran out. */
typedef struct diagnostic diagnostic;

static inline bool failed(const treadle_error *error)
{
    return error->status != TREADLE_OK;
}

/* Adds an error, and sets the kind's status unless one is set. `where` may be NULL, here and below. */
diagnostic *report_error(treadle_error *error, diagnostic_kind kind, const treadle_location *where, const char *format,
                         ...) PRINTF_LIKE(4, 5);
diagnostic *report_warning(treadle_error *error, diagnostic_kind kind, const treadle_location *where,
                           const char *format, ...) PRINTF_LIKE(4, 5);
/* Adds to a report, which it creates if need be, and fails nothing. */
diagnostic *report_vadd(treadle_report **report, treadle_severity severity, diagnostic_kind kind,
                        const treadle_location *where, const char *format, va_list arguments) PRINTF_LIKE(5, 0);
/* Copies a diagnostic, with its notes, to the end of a report. */
diagnostic *report_add_copy(treadle_report **report, const treadle_diagnostic *original);
void report_out_of_memory(treadle_error *error);
/* calloc and arena_protect, which report that memory ran out. */
void *heap_allocate(size_t count, size_t size_bytes, treadle_error *error);
bool arena_attempt(arena *memory, void (*work)(void *context), void *context, treadle_error *error);
void report_destroy(treadle_report *report);

void diagnostic_note(diagnostic *subject, const treadle_location *where, const char *format, ...) PRINTF_LIKE(3, 4);
void diagnostic_help(diagnostic *subject, const char *format, ...) PRINTF_LIKE(2, 3);
/* "did you mean", in place of any help so far, unless `nearest` is NULL. */
void diagnostic_suggest(diagnostic *subject, const char *nearest);
void diagnostic_set_resource(diagnostic *subject, const char *name);
void diagnostic_add_thread(diagnostic *subject, const treadle_thread_id *thread);
/* The count starts at 1. */
void diagnostic_add_count(diagnostic *subject, uint64_t more);

/* With its strings. NULL gives no location. */
treadle_location location_copy(arena *memory, const treadle_location *where);

/* KIND_USAGE, which is no finding, where no kind has that name. */
diagnostic_kind diagnostic_kind_named(const char *name);
const char *diagnostic_kind_name(diagnostic_kind kind);
bool diagnostic_kind_is_finding(diagnostic_kind kind);

#endif
