/* number.h: numbers from text, exactly. */
#ifndef TREADLE_DATA_NUMBER_H
#define TREADLE_DATA_NUMBER_H

#include "base/scalar.h"

/* Reads all of `spelling`: decimal, hexadecimal, 1.5f, true, false, and nan or inf as C, YAML and NumPy spell them.
 * 7 and 0x7 are 64-bit integers, unsigned only if need be, and 7.0 is a double.
 * With `for_float`, that double is one that converts to the float nearest to the text. */
bool number_parse(const char *spelling, bool for_float, treadle_value *result);
/* How far apart two numbers are. It is 0 only where they are equal or both NaN, and infinite where one is NaN. */
double number_distance(treadle_value a, treadle_value b);

#endif
