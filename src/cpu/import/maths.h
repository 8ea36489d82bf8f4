/* maths.h: functions of one float, spelled out without branches so that they run as vector code. */
#ifndef TREADLE_CPU_IMPORT_MATHS_H
#define TREADLE_CPU_IMPORT_MATHS_H

#include "cpu/import/importer.h"

typedef ir_node *maths_function(importer *im, ir_node *x);

maths_function maths_exp2, maths_exp, maths_log2, maths_log, maths_rsqrt;
maths_function maths_sin, maths_cos, maths_tan, maths_asin, maths_acos, maths_atan;
maths_function maths_sinh, maths_cosh, maths_tanh, maths_asinh, maths_acosh, maths_atanh;
ir_node *maths_atan2(importer *im, ir_node *y, ir_node *x);
ir_node *maths_pow(importer *im, ir_node *x, ir_node *y);
/* A constant divisor becomes a reciprocal of twice a float's digits, so exact quotients stay exact. */
ir_node *maths_divide_by(importer *im, ir_node *x, double divisor);
ir_node *maths_divide(importer *im, ir_node *x, ir_node *y);

/* A float of 16, 11 or 10 bits. Direct3D rounds toward zero, so that a finite value stays finite. */
ir_node *maths_to_small_float(importer *im, ir_node *x, uint32_t bits);

#endif
