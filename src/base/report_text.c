/* report_text.c: diagnostics as a compiler prints them, each with its source line and a caret under the place. */
#include <inttypes.h>
#include <string.h>

#include "base/report_private.h"

/* A longer line, such as a minified shader's, is cut to this many bytes around the caret. */
enum { WIDEST_EXCERPT = 160 };

#define BOLD "1"
#define RED "1;31"
#define GREEN "1;32"
#define MAGENTA "1;35"
#define CYAN "1;36"
#define PLAIN "0"

typedef struct printer {
    text *out;
    bool color;
} printer;

static void set_style(printer *to, const char *style)
{
    if (to->color)
        text_format(to->out, "\033[%sm", style);
}

/* Control characters in a user's file must not reach the terminal. */
static void print_safely(printer *to, const char *data, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)data[i];
        bool is_control = (byte < ' ' && byte != '\t' && byte != '\n') || byte == 0x7f;
        text_append(to->out, is_control ? " " : &data[i], 1);
    }
}

static void print_label(printer *to, const char *label, const char *style)
{
    set_style(to, style);
    text_format(to->out, "%s:", label);
    set_style(to, PLAIN);
    text_format(to->out, " ");
}

static void print_place(printer *to, const treadle_location *where)
{
    if (!where->file)
        return;
    set_style(to, BOLD);
    print_safely(to, where->file, strlen(where->file));
    if (where->line)
        text_format(to->out, ":%u", where->line);
    if (where->line && where->column)
        text_format(to->out, ":%u", where->column);
    text_format(to->out, ":");
    set_style(to, PLAIN);
    text_format(to->out, " ");
}

static size_t next_character(const char *line, size_t at, size_t end)
{
    size_t size = text_character_size(line + at, end - at);
    return at + MAX(size, 1);
}

static void print_excerpt(printer *to, const treadle_location *where)
{
    const char *line = where->source_line;
    if (!line || !where->line)
        return;
    size_t length = strcspn(line, "\r\n");
    /* With no column, point at the statement. */
    size_t caret = where->column ? where->column - 1 : strspn(line, " \t");
    caret = MIN(caret, length);
    size_t start = 0;
    while (length > WIDEST_EXCERPT && start + WIDEST_EXCERPT / 2 < caret)
        start = next_character(line, start, length);
    size_t end = start;
    while (end < length && end - start < WIDEST_EXCERPT)
        end = next_character(line, end, length);

    size_t line_start = to->out->length;
    text_format(to->out, "%5u", where->line);
    int gutter = (int)(to->out->length - line_start);
    text_format(to->out, " | %s", start ? "..." : "");
    print_safely(to, line + start, end - start);
    text_format(to->out, "%s\n%*s | %s", end < length ? "..." : "", gutter, "", start ? "   " : "");
    for (size_t at = start; at < caret; at = next_character(line, at, length))
        text_append(to->out, line[at] == '\t' ? "\t" : " ", 1);
    set_style(to, GREEN);
    text_format(to->out, "^");
    size_t underline_end = MIN(caret + where->length, end);
    for (size_t at = next_character(line, caret, length); at < underline_end; at = next_character(line, at, length))
        text_format(to->out, "~");
    set_style(to, PLAIN);
    text_format(to->out, "\n");
}

static void print_line(printer *to, const char *label, const char *style, const char *message)
{
    print_label(to, label, style);
    print_safely(to, message, strlen(message));
    text_format(to->out, "\n");
}

static void print_diagnostic(printer *to, const treadle_diagnostic *subject)
{
    bool is_error = subject->severity == TREADLE_SEVERITY_ERROR;
    print_place(to, &subject->location);
    print_label(to, is_error ? "error" : "warning", is_error ? RED : MAGENTA);
    set_style(to, BOLD);
    print_safely(to, subject->message, strlen(subject->message));
    set_style(to, PLAIN);
    text_format(to->out, " [%s]\n", subject->kind);
    print_excerpt(to, &subject->location);
    for (size_t i = 0; i < subject->note_count; i++) {
        const treadle_note *note = subject->notes[i];
        print_place(to, &note->location);
        print_line(to, "note", CYAN, note->message);
        print_excerpt(to, &note->location);
    }
    if (subject->count > 1) {
        print_label(to, "note", CYAN);
        text_format(to->out, "this happened %" PRIu64 " times\n", subject->count);
    }
    if (subject->help)
        print_line(to, "help", GREEN, subject->help);
}

void report_write_text(text *out, const treadle_report *report, bool color)
{
    printer to = {out, color};
    for (size_t i = 0; i < treadle_report_count(report); i++)
        print_diagnostic(&to, treadle_report_get(report, i));
}
