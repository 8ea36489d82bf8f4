/* opcodes.h: facts about SPIR-V's opcodes that several readers need. */
#ifndef TREADLE_SPIRV_OPCODES_H
#define TREADLE_SPIRV_OPCODES_H

#include <spirv/unified1/spirv.h>
#include <stdbool.h>

/* Newer than some distributions' headers. */
enum { SPIRV_OP_QUAD_ALL = 5110, SPIRV_OP_QUAD_ANY = 5111 };

enum { SPIRV_MODE_FAST_MATH_DEFAULT = 6028, SPIRV_ALLOW_CONTRACT = 0x10000 };

bool spirv_is_wave_operation(SpvOp opcode);
/* The name of the feature that the instruction or type belongs to, if treadle leaves that out; else NULL. */
const char *spirv_excluded_feature(SpvOp opcode);

#endif
