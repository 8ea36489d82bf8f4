/* float_modes.c: SPIR-V's float controls. The IR rounds to the nearest, keeps signed zeros, infinities and NaNs,
 * flushes the denormals of floats, and keeps those of halves and doubles. A kernel that must keep a float's too does
 * its arithmetic in doubles, and converts by hand where the processor would flush. */
#include <float.h>

#include "cpu/import/importer.h"
#include "spirv/opcodes.h"

#define LEAST_DENORMAL 0x1p-149
#define SIGN_BIT 0x80000000u

static uint32_t width_bit(uint32_t bits)
{
    return bits / 16;
}

void import_float_mode(importer *im, const spirv_instruction *mode)
{
    uint32_t bits = spirv_word(mode, 3), flags = 0;
    switch (spirv_word(mode, 2)) {
    case SpvExecutionModeDenormPreserve: im->keeps_denormals |= bits == 32; break;
    case SpvExecutionModeDenormFlushToZero: im->flushed_widths |= bits == 32 ? 0 : width_bit(bits); break;
    case SpvExecutionModeRoundingModeRTZ: im->truncated_widths |= width_bit(bits); break;
    case SPIRV_MODE_FAST_MATH_DEFAULT:
        spirv_constant(&im->module, spirv_word(mode, 4), &flags);
        im->forbids_fusing |= !(flags & SPIRV_ALLOW_CONTRACT);
        break;
    default: break;
    }
}

void import_check_float_modes(importer *im, uint32_t bits)
{
    if ((im->flushed_widths | im->truncated_widths) & width_bit(bits))
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device does not support the mode %s for %u-bit floats",
                      im->flushed_widths & width_bit(bits) ? "DenormFlushToZero" : "RoundingModeRTZ", bits);
}

bool import_is_exact(const importer *im)
{
    uint32_t flags = im->forbids_fusing ? 0 : SPIRV_ALLOW_CONTRACT;
    spirv_decoration(&im->module, im->now->result, SpvDecorationFPFastMathMode, &flags);
    return !(flags & SPIRV_ALLOW_CONTRACT) ||
           spirv_decoration(&im->module, im->now->result, SpvDecorationNoContraction, NULL);
}

static ir_node *widen(importer *im, ir_node *x)
{
    ir_node *bits = as_bits(im, x), *size = with_integer(im, IR_AND, bits, ~SIGN_BIT);
    ir_node *tiny = with_real(im, IR_FMUL, convert(im, IR_S_TO_F, IR_F64, size), LEAST_DENORMAL);
    tiny = choose(im, with_integer(im, IR_SLT, bits, 0), unary(im, IR_FNEG, tiny), tiny);
    return choose(im, with_integer(im, IR_ULT, size, 1 << 23), tiny, convert(im, IR_F_TO_F, IR_F64, x));
}

static ir_node *narrow(importer *im, ir_node *x)
{
    ir_node *size = unary(im, IR_FABS, x);
    ir_node *steps = unary(im, IR_F_TO_S, unary(im, IR_ROUND_EVEN, with_real(im, IR_FMUL, size, 1 / LEAST_DENORMAL)));
    ir_node *tiny = as_real(im, binary(im, IR_OR, steps, with_integer(im, IR_AND, long_high(im, x), SIGN_BIT)));
    return choose(im, with_real(im, IR_FLT, size, FLT_MIN), tiny, convert(im, IR_F_TO_F, IR_F32, x));
}

ir_node *import_keeping_denormals(importer *im, ir_op op, ir_type type, ir_node *const *args, uint32_t arg_count)
{
    ir_node *wide[3] = {0};
    bool is_float = args[0]->type == IR_F32;
    im->keeps_denormals = false;
    for (uint32_t i = 0; i < arg_count; i++)
        wide[i] = is_float ? widen(im, args[i]) : args[i];
    ir_node *result = op == IR_F_TO_F ? wide[0] : import_emit(im, op, IR_VOID, wide, arg_count);
    if (op == IR_F_TO_F ? type == IR_F32 : is_float && result->type == IR_F64)
        result = narrow(im, result);
    im->keeps_denormals = true;
    return result;
}
