/* text.c: growing strings, and "did you mean" by an edit distance in which swapping two letters is one edit. */
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SUGGESTION = 96 };

/* Makes room for `more` bytes and a NUL. */
static bool reserve(text *out, size_t more)
{
    if (out->out_of_memory)
        return false;
    if (more < out->capacity - out->length)
        return true;
    size_t capacity = MAX(MAX(out->capacity * 2, out->length + more + 1), 128);
    char *larger = more < SIZE_MAX / 4 ? realloc(out->data, capacity) : NULL;
    if (!larger) {
        out->out_of_memory = true;
        return false;
    }
    out->data = larger;
    out->capacity = capacity;
    return true;
}

void text_append(text *out, const void *data, size_t length)
{
    if (!reserve(out, length))
        return;
    if (length)
        memcpy(out->data + out->length, data, length);
    out->length += length;
    out->data[out->length] = '\0';
}

void text_format(text *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0 || !reserve(out, (size_t)length))
        return;
    va_start(arguments, format);
    vsnprintf(out->data + out->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    out->length += (size_t)length;
}

size_t text_character_size(const char *data, size_t length)
{
    const unsigned char *bytes = (const unsigned char *)data;
    if (!length || bytes[0] < 0x80)
        return MIN(length, 1);
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || size > length)
        return 0;
    uint32_t code = bytes[0] & (0x7fu >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fu);
    }
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= smallest[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

void text_append_utf8(text *out, const char *data, size_t length)
{
    size_t start = 0;
    for (size_t at = 0; at < length;) {
        size_t size = text_character_size(data + at, length - at);
        if (size) {
            at += size;
            continue;
        }
        text_append(out, data + start, at - start);
        text_append(out, "\xef\xbf\xbd", 3);
        start = ++at;
    }
    text_append(out, data + start, length - start);
}

const char *text_string(const text *in)
{
    return in->data ? in->data : "";
}

void text_release(text *out)
{
    free(out->data);
    *out = (text){0};
}

/* ASCII only, whatever the locale. */
static int lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool text_equal_ignoring_case(const char *a, const char *b)
{
    for (; *a && lower(*a) == lower(*b); a++)
        b++;
    return lower(*a) == lower(*b);
}

static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST_SUGGESTION + 1];
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replace = above[j - 1] + (lower(a[i - 1]) != lower(b[j - 1]));
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, replace);
            if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) && lower(a[i - 2]) == lower(b[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void suggestion_offer(suggestion *search, const char *candidate)
{
    if (!candidate || !strcmp(candidate, search->wanted))
        return;
    size_t wanted_length = strlen(search->wanted), length = strlen(candidate);
    size_t longer = MAX(wanted_length, length), allowed = (longer + 1) / 3;
    if (longer > LONGEST_SUGGESTION || longer - MIN(wanted_length, length) > allowed)
        return;
    size_t distance = edit_distance(search->wanted, wanted_length, candidate, length);
    if (distance <= allowed && (!search->best || distance < search->distance)) {
        search->best = candidate;
        search->distance = distance;
    }
}

bool text_is_semantic(const char *given, const char *indexed)
{
    size_t length = 0;
    while (given[length] && (given[length] | 0x20) == (indexed[length] | 0x20))
        length++;
    bool ends_in_digit = length && given[length - 1] >= '0' && given[length - 1] <= '9';
    return !given[length] && (!indexed[length] || (!ends_in_digit && !strcmp(indexed + length, "0")));
}

bool text_take(const char **at, const char *token)
{
    *at += strspn(*at, " \t");
    bool is_there = text_starts_with(*at, token);
    *at += is_there ? strlen(token) : 0;
    return is_there;
}
