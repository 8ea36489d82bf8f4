/* hazards.c: what each ir_hazard means: its kind of finding, the uses that make it one, and its words. */
#include "cpu/observe/check/sites.h"

#define UNDEFINED KIND_UNDEFINED, TOKEN_ERROR

static const hazard_info hazards[IR_HAZARD_COUNT] = {
    [IR_HAZARD_ZERO_DIVISOR] = {UNDEFINED, "divides the integer %s by zero", "test for a divisor of zero"},
    [IR_HAZARD_LEAST_OVER_MINUS_ONE] = {UNDEFINED, "divides %s by -1, and no integer of its width holds the quotient",
                                        "test for that dividend, or divide without a sign"},
    [IR_HAZARD_NEGATIVE_REMAINDER] = {UNDEFINED,
                                      "computes %s %% %s, and GPUs differ on the remainder of a negative number",
                                      "add a multiple of the divisor first, so that neither operand is negative"},
    [IR_HAZARD_WIDE_SHIFT] = {UNDEFINED, "shifts by %s, which is the whole width or more",
                              "test for that count, or mask it"},
    [IR_HAZARD_CONVERSION] = {UNDEFINED, "converts %s to an integer type that cannot hold it",
                              "clamp it first, or take a negative value to an unsigned one through int"},
    [IR_HAZARD_BIT_FIELD] = {UNDEFINED, "takes a bit field from bit %s, of %s bits, which leaves the word",
                             "keep the offset and the count from adding up to more than the width"},
    [IR_HAZARD_CROSSED_CLAMP] = {UNDEFINED, "clamps between %s and %s, and the lower bound must not be the greater",
                                 "put the bounds in order, or use min and max"},
    [IR_HAZARD_CROSSED_EDGES] = {UNDEFINED, "calls smoothstep from %s to %s, and the first edge must be the less",
                                 "for a falling step write 1.0 - smoothstep(low, high, x), and keep the edges apart"},
    [IR_HAZARD_ANGLE_OF_ORIGIN] = {UNDEFINED, "takes the angle of (0, 0), which is a NaN on some GPUs",
                                   "test for the origin first"},
    [IR_HAZARD_POWER_OF_ZERO] = {UNDEFINED, "raises %s to the power %s", "keep the base above zero"},
    [IR_HAZARD_COMPONENT] = {UNDEFINED, "uses part %s of a vector or matrix that has no such part",
                             "test the index against the size, or clamp it"},
    [IR_HAZARD_LANE] = {UNDEFINED, "reads lane %s, which the wave does not have",
                        "use the value only where that lane lies in the wave"},
    [IR_HAZARD_NEGATIVE_SQUARE] = {KIND_NAN, TOKEN_NAN, "raises %s to the power %s, which is a NaN on many GPUs",
                                   "multiply the value by itself"},
    [IR_HAZARD_NEGATIVE_POWER] = {KIND_NAN, TOKEN_NAN, "raises %s to the power %s, which is a NaN on many GPUs",
                                  "multiply it out, or take the base's abs"},
    [IR_HAZARD_LARGE_TANH] = {KIND_NAN, TOKEN_NAN, "takes tanh of %s, which is a NaN on GPUs that build it from exp",
                              "clamp the argument between -10 and 10, where tanh has reached 1"},
    [IR_HAZARD_NARROW_REAL] = {KIND_PRECISION, TOKEN_ERROR,
                               "has a value here that overflows 16 bits, which end at 65504",
                               "give it full precision, with highp or float, or scale it down"},
    [IR_HAZARD_NARROW_INTEGER] = {KIND_PRECISION, TOKEN_ERROR, "has the integer %s here, which overflows 16 bits",
                                  "give it full precision, with highp or int"},
    [IR_HAZARD_NARROW_INDEX] = {KIND_PRECISION, TOKEN_INEXACT,
                                "has a value here that 16 bits round to another integer, as they do past 2048",
                                "keep indices and coordinates at full precision, with highp or float"},
    [IR_HAZARD_NARROW_FORMAT] = {KIND_PRECISION, TOKEN_ERROR, "stores %s, which the format cannot hold",
                                 "clamp the value, or use a wider format"},
    [IR_HAZARD_NARROW_PACKING] = {KIND_PRECISION, TOKEN_ERROR, "packs %s into a half, which ends at 65504",
                                  "clamp the value, or keep it in 32 bits"},
    [IR_HAZARD_WRAP] = {KIND_OVERFLOW, TOKEN_WRAPPED, "computes with %s and %s, and the result wraps around",
                        "use a float or a wider integer, or scale the values down"},
};

const hazard_info *hazard_get_info(ir_hazard hazard)
{
    return &hazards[hazard];
}

static bool applies(ir_hazard hazard, const treadle_device_desc *options, const program_kernel *source)
{
    bool is_direct3d = runs_as_direct3d(options, source);
    switch (hazard) {
    case IR_HAZARD_WRAP: return options->check_overflow;
    case IR_HAZARD_LANE: return true;
    /* FXC multiplies out whole powers, and DXC a square. */
    case IR_HAZARD_NEGATIVE_SQUARE: return !is_direct3d;
    case IR_HAZARD_NEGATIVE_POWER: return !is_direct3d || source->program->is_hlsl_2021 || source->uses_waves;
    default: return hazards[hazard].kind != KIND_UNDEFINED || !is_direct3d;
    }
}

uint32_t check_hazards(const treadle_device_desc *options, const program_kernel *source, bool is_trial)
{
    uint32_t wanted = 0;
    for (ir_hazard hazard = 0; options->check && hazard < IR_HAZARD_COUNT; hazard++)
        wanted |= (uint32_t)applies(hazard, options, source) << hazard;
    /* A lane that only narrower waves lack is a matter of the wave size. */
    return wanted & ~((uint32_t)is_trial << IR_HAZARD_LANE);
}
