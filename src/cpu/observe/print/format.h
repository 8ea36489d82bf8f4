/* format.h: the text of a shader's printf, and of the values in a trace. */
#ifndef TREADLE_CPU_OBSERVE_FORMAT_H
#define TREADLE_CPU_OBSERVE_FORMAT_H

#include "base/text.h"
#include "treadle.h"

/* Scalars to be taken in turn. A double has two words, the low one first. */
typedef struct format_values {
    const treadle_scalar *scalars;
    const uint32_t *words;
    size_t word_count;
    size_t word_stride;
} format_values;

/* As in C, but each value is converted to suit its conversion, and %v3f takes three. What cannot be made sense of, or
 * has no value left, is copied as it stands; values that are left over follow at the end. */
void format_printf(text *out, const char *format, format_values values);
/* "3", or "(1, 0.5)", with floats in the shortest form that reads back exactly. */
void format_list(text *out, format_values values);

#endif
