/* messages.h: the compiler's errors and warnings. Each is given once, though a Unity file is parsed many times. */
#ifndef TREADLE_HLSL_MESSAGES_H
#define TREADLE_HLSL_MESSAGES_H

#include "base/map.h"
#include "base/report.h"
#include "base/text.h"
#include "hlsl/token.h"

typedef struct hlsl_messages {
    arena *memory;
    treadle_error *error;
    map given;
    uint32_t error_count, warning_count;
} hlsl_messages;

/* These give NULL for a repeat, and past the limit on messages. */
diagnostic *hlsl_verror(hlsl_messages *messages, diagnostic_kind kind, const hlsl_token *at, const char *format,
                        va_list arguments) PRINTF_LIKE(4, 0);
diagnostic *hlsl_error(hlsl_messages *messages, diagnostic_kind kind, const hlsl_token *at, const char *format, ...)
    PRINTF_LIKE(4, 5);
diagnostic *hlsl_warning(hlsl_messages *messages, diagnostic_kind kind, const hlsl_token *at, const char *format, ...)
    PRINTF_LIKE(4, 5);
void hlsl_note(diagnostic *subject, const hlsl_token *at, const char *message);

#endif
