/* number.h: numbers to and from text, exactly. */
#ifndef TREADLE_DATA_NUMBER_H
#define TREADLE_DATA_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NUMBER_TEXT_BYTES 40

typedef struct number {
    double value;
    bool is_integer; /* by its spelling: 7 and 0x7 are, 7.0 is not */
} number;

/* Reads all of `spelling`: decimal, hexadecimal, 1.5f, true, false, and nan or inf as C, YAML and NumPy spell them.
 * With `for_float`, the value is one that converts to the float nearest to the text. */
bool number_parse(const char *spelling, bool for_float, number *result);
/* The shortest text that reads back as the same double or, with `is_float`, the same float. Returns its length. */
size_t number_format(double value, bool is_float, char spelling[NUMBER_TEXT_BYTES]);

#ifdef __cplusplus
}
#endif

#endif
