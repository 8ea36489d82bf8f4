/* format.c: formats a shader's values. A format is the shader's text, so it is parsed here, and the C library only
 * ever sees one conversion that was put together from checked parts. */
#include "cpu/observe/print/format.h"

#include <stdio.h>
#include <string.h>

#include "base/scalar.h"

enum { MAX_WIDTH = 200 };

typedef struct conversion {
    char flags[8];
    int width, precision;
    int repeat;
    char letter;
} conversion;

static uint32_t word_count_of(treadle_scalar scalar)
{
    return (scalar_size(scalar) + 3) / 4;
}

static treadle_value take_value(format_values *values)
{
    treadle_scalar scalar = *values->scalars++;
    uint64_t bits = values->words[0];
    size_t count = MIN(word_count_of(scalar), values->word_count);
    if (count == 2)
        bits |= (uint64_t)values->words[values->word_stride] << 32;
    values->word_count -= count;
    if (values->word_count)
        values->words += count * values->word_stride;
    return value_from_bits(scalar, bits);
}

static void format_shortest(text *out, treadle_value number)
{
    char digits[SCALAR_TEXT_BYTES];
    value_format(number, digits);
    text_format(out, "%s", number.type != TREADLE_SCALAR_BOOL ? digits : number.natural ? "true" : "false");
}

void format_list(text *out, format_values values)
{
    bool is_single = values.word_count && values.word_count == word_count_of(values.scalars[0]);
    text_format(out, "%s", is_single ? "" : "(");
    while (values.word_count) {
        format_shortest(out, take_value(&values));
        text_format(out, "%s", values.word_count ? ", " : "");
    }
    text_format(out, "%s", is_single ? "" : ")");
}

static int parse_number(const char **at)
{
    int value = 0;
    for (; text_is_digit(**at); ++*at)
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
    treadle_value number = take_value(values);
    double value = value_to_double(number);
    bool is_signed = parsed->letter == 'd' || parsed->letter == 'i';
    bool is_integer = is_signed || strchr("uoxX", parsed->letter);
    if (is_integer && scalar_is_real(number.type) && !(value > -0x1p63 && value < 0x1p63)) {
        format_shortest(out, number);
        return;
    }
    char format[sizeof(parsed->flags) + sizeof("%*.*lld")];
    snprintf(format, sizeof(format), "%%%s*.*%s%c", parsed->flags, is_integer ? "ll" : "", parsed->letter);
    long long whole = treadle_value_convert(number, TREADLE_SCALAR_INT64).integer;
    bool is_long = scalar_size(number.type) == 8 && !scalar_is_real(number.type);
    if (is_signed)
        text_format(out, format, parsed->width, parsed->precision, whole);
    else if (is_integer)
        text_format(out, format, parsed->width, parsed->precision,
                    is_long ? (unsigned long long)whole : (unsigned)whole);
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
