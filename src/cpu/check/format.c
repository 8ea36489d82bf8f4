/* format.c: formats a shader's values. A format is the shader's text, so it is parsed here, and the C library only
 * ever sees one conversion that was put together from checked parts. */
#include "cpu/check/format.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WIDTH = 200 };

typedef struct conversion {
    char flags[8];
    int width, precision;
    int repeat;
    char letter;
} conversion;

/* Every scalar is exact as a double. */
static double take_value(format_values *values, treadle_scalar *scalar)
{
    *scalar = *values->scalars++;
    uint32_t word = values->words[0];
    uint64_t both = word;
    size_t count = *scalar == TREADLE_SCALAR_DOUBLE && values->word_count > 1 ? 2 : 1;
    if (count == 2)
        both |= (uint64_t)values->words[values->word_stride] << 32;
    values->word_count -= count;
    if (values->word_count)
        values->words += count * values->word_stride;

    float single;
    double real;
    switch (*scalar) {
    case TREADLE_SCALAR_FLOAT: memcpy(&single, &word, sizeof(single)); return single;
    case TREADLE_SCALAR_DOUBLE: memcpy(&real, &both, sizeof(real)); return real;
    case TREADLE_SCALAR_INT: return (int32_t)word;
    case TREADLE_SCALAR_BOOL: return word != 0;
    default: return word;
    }
}

static void format_shortest(text *out, double value, treadle_scalar scalar)
{
    if (scalar == TREADLE_SCALAR_BOOL) {
        text_format(out, "%s", value != 0 ? "true" : "false");
    } else if (scalar != TREADLE_SCALAR_FLOAT && scalar != TREADLE_SCALAR_DOUBLE) {
        text_format(out, "%.0f", value);
    } else if (value != value) {
        text_format(out, "nan");
    } else {
        char digits[32];
        for (int precision = 6; precision <= 17; precision++) {
            snprintf(digits, sizeof(digits), "%.*g", precision, value);
            if (scalar == TREADLE_SCALAR_FLOAT ? strtof(digits, NULL) == value : strtod(digits, NULL) == value)
                break;
        }
        text_format(out, "%s", digits);
    }
}

void format_list(text *out, format_values values)
{
    bool is_single = values.word_count && values.word_count == (values.scalars[0] == TREADLE_SCALAR_DOUBLE ? 2u : 1u);
    text_format(out, "%s", is_single ? "" : "(");
    while (values.word_count) {
        treadle_scalar scalar;
        double value = take_value(&values, &scalar);
        format_shortest(out, value, scalar);
        text_format(out, "%s", values.word_count ? ", " : "");
    }
    text_format(out, "%s", is_single ? "" : ")");
}

static int parse_number(const char **at)
{
    int value = 0;
    for (; **at >= '0' && **at <= '9'; ++*at)
        value = MIN(value * 10 + (**at - '0'), MAX_WIDTH);
    return value;
}

/* `at` is just past the percent sign. Returns the conversion's end, or NULL. */
static const char *parse_conversion(const char *at, conversion *parsed)
{
    *parsed = (conversion){.precision = -1, .repeat = 1};
    size_t flag_count = strspn(at, "-+ #0");
    memcpy(parsed->flags, at, MIN(flag_count, sizeof(parsed->flags) - 1));
    at += flag_count;
    parsed->width = parse_number(&at);
    if (*at == '.') {
        at++;
        parsed->precision = parse_number(&at);
    }
    if (at[0] == 'v' && at[1] >= '2' && at[1] <= '4') {
        parsed->repeat = at[1] - '0';
        at += 2;
    }
    at += strspn(at, "hl");
    parsed->letter = *at;
    return *at && strchr("diuoxXaAeEfFgG", *at) ? at + 1 : NULL;
}

static void format_value(text *out, const conversion *parsed, format_values *values)
{
    treadle_scalar scalar;
    double value = take_value(values, &scalar);
    bool is_signed = parsed->letter == 'd' || parsed->letter == 'i';
    bool is_integer = is_signed || strchr("uoxX", parsed->letter);
    if (is_integer && !(value > -0x1p63 && value < 0x1p63)) {
        format_shortest(out, value, scalar);
        return;
    }
    char format[sizeof(parsed->flags) + sizeof("%*.*lld")];
    snprintf(format, sizeof(format), "%%%s*.*%s%c", parsed->flags, is_signed ? "ll" : "", parsed->letter);
    if (is_signed)
        text_format(out, format, parsed->width, parsed->precision, (long long)value);
    else if (is_integer)
        text_format(out, format, parsed->width, parsed->precision, (unsigned)(long long)value);
    else
        text_format(out, format, parsed->width, parsed->precision, value);
}

void format_printf(text *out, const char *format, format_values values)
{
    size_t length = strlen(format);
    const char *end = format + length - (length && format[length - 1] == '\n');
    for (const char *at = format; at < end;) {
        conversion parsed;
        const char *next = *at == '%' && values.word_count ? parse_conversion(at + 1, &parsed) : NULL;
        if (!next) {
            text_append(out, at, 1);
            at += at[0] == '%' && at[1] == '%' ? 2 : 1;
            continue;
        }
        for (int i = 0; i < parsed.repeat && values.word_count; i++) {
            text_format(out, "%s", i ? ", " : "");
            format_value(out, &parsed, &values);
        }
        at = next;
    }
    if (values.word_count) {
        text_format(out, " ");
        format_list(out, values);
    }
    text_format(out, "\n");
}
