/* text.h: building strings, and finding the name that a user meant. */
#ifndef TREADLE_BASE_TEXT_H
#define TREADLE_BASE_TEXT_H

#include <string.h>

#include "base/arena.h"

/* A growing string on the heap; {0} is empty. Once memory has run out, appending does nothing. */
typedef struct text {
    char *data;
    size_t length, capacity;
    bool out_of_memory;
} text;

void text_append(text *out, const void *data, size_t length);
void text_format(text *out, const char *format, ...) PRINTF_LIKE(2, 3);
/* Replaces each byte that is not part of valid UTF-8 with U+FFFD. */
void text_append_utf8(text *out, const char *data, size_t length);
const char *text_string(const text *in); /* never NULL */
void text_release(text *out);

/* The bytes in the UTF-8 character that starts `data`, or 0 where it is not a valid one. */
size_t text_character_size(const char *data, size_t length);
/* Whether the two are one HLSL semantic, in which case is nothing and an index of 0 may be left out. */
bool text_is_semantic(const char *given, const char *indexed);
bool text_equal_ignoring_case(const char *a, const char *b);
static inline bool text_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool text_is_in_word(char c)
{
    return text_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_';
}

/* Either may be NULL. */
static inline bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static inline bool text_starts_with(const char *whole, const char *prefix)
{
    return strncmp(whole, prefix, strlen(prefix)) == 0;
}

/* Passes spaces and tabs, and then the token if it comes next. */
bool text_take(const char **at, const char *token);

/* Start from {.wanted = name} and offer each candidate; `best` stays NULL unless one is close enough to suggest. */
typedef struct suggestion {
    const char *wanted;
    const char *best;
    size_t distance;
} suggestion;

void suggestion_offer(suggestion *search, const char *candidate);

#endif
