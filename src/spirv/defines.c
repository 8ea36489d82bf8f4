/* defines.c: the values that defines give specialisation constants, in any language. */
#include "spirv/defines.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/scalar.h"
#include "base/text.h"

static const char *last_define(const program *owner, const char *name, const char *other_name)
{
    const char *names[] = {name, other_name}, *found = NULL;
    for (const char *const *define = owner->desc.defines; define && *define; define++) {
        size_t length = strcspn(*define, "=");
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            if (names[i] && strlen(names[i]) == length && strncmp(*define, names[i], length) == 0)
                found = *define;
        }
    }
    return found;
}

bool program_is_defined(const program *owner, const char *name)
{
    return last_define(owner, name, NULL);
}

const char *program_find_define(const program *owner, const char *name, uint32_t id)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%u", id);
    return last_define(owner, name, digits);
}

static bool parse_value(const char *spelling, treadle_value *out)
{
    static const char raw[] = "bits:";
    treadle_scalar type = out->type;
    char *end;
    errno = 0;
    if (text_starts_with(spelling, raw)) {
        *out = value_from_bits(type, strtoull(spelling + strlen(raw), &end, 0));
        return end != spelling + strlen(raw) && !*end && !errno;
    }
    if (type == TREADLE_SCALAR_BOOL) {
        out->natural = strcmp(spelling, "1") == 0 || text_equal_ignoring_case(spelling, "true");
        return out->natural || strcmp(spelling, "0") == 0 || text_equal_ignoring_case(spelling, "false");
    }
    bool is_real = scalar_is_real(type);
    treadle_value number = is_real            ? value_of_double(strtod(spelling, &end))
                           : *spelling == '-' ? value_of_int64(strtoll(spelling, &end, 0))
                                              : value_of_uint64(strtoull(spelling, &end, 0));
    *out = treadle_value_convert(number, type);
    return end != spelling && !end[strspn(end, is_real ? "fFlLhH" : "uUlL")] && (is_real || !errno) &&
           value_fits(number, type);
}

const char *program_read_define(arena *memory, const char *define, treadle_value *number)
{
    uint32_t width = 8 * scalar_size(number->type);
    if (parse_value(strchr(define, '=') ? strchr(define, '=') + 1 : "1", number))
        return NULL;
    return arena_format(memory, "the define '%s' sets a specialisation constant, which takes %s", define,
                        number->type == TREADLE_SCALAR_BOOL ? "true or false"
                        : scalar_is_real(number->type)
                            ? "a number"
                            : arena_format(memory, "%s %u-bit %s integer", width == 8 ? "an" : "a", width,
                                           scalar_is_signed(number->type) ? "signed" : "unsigned"));
}
