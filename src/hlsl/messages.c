/* messages.c: reports at a token, without repeats and up to a limit. */
#include "hlsl/messages.h"

#include "hlsl/bounds.h"

static bool is_new(hlsl_messages *messages, const treadle_location *where, const char *message)
{
    const char *key = arena_format(messages->memory, "%s:%u:%u:%s", where->file, where->line, where->column, message);
    return map_claim(messages->memory, &messages->given, key, messages);
}

diagnostic *hlsl_verror(hlsl_messages *messages, diagnostic_kind kind, const hlsl_token *at, const char *format,
                        va_list arguments)
{
    if (messages->error_count >= HLSL_MESSAGE_LIMIT)
        return NULL;
    treadle_location where = hlsl_token_location(at);
    const char *message = arena_vformat(messages->memory, format, arguments);
    if (!is_new(messages, &where, message))
        return NULL;
    diagnostic *subject = report_error(messages->error, kind, &where, "%s", message);
    if (++messages->error_count == HLSL_MESSAGE_LIMIT)
        diagnostic_note(subject, NULL, "stopping after %d errors", HLSL_MESSAGE_LIMIT);
    return subject;
}

diagnostic *hlsl_error(hlsl_messages *messages, diagnostic_kind kind, const hlsl_token *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diagnostic *subject = hlsl_verror(messages, kind, at, format, arguments);
    va_end(arguments);
    return subject;
}

diagnostic *hlsl_warning(hlsl_messages *messages, diagnostic_kind kind, const hlsl_token *at, const char *format, ...)
{
    if (messages->warning_count >= HLSL_MESSAGE_LIMIT)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(messages->memory, format, arguments);
    va_end(arguments);
    treadle_location where = hlsl_token_location(at);
    if (!is_new(messages, &where, message))
        return NULL;
    messages->warning_count++;
    return report_warning(messages->error, kind, &where, "%s", message);
}

void hlsl_note(diagnostic *subject, const hlsl_token *at, const char *message)
{
    treadle_location where = hlsl_token_location(at);
    diagnostic_note(subject, &where, "%s", message);
}
