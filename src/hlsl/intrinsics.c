/* intrinsics.c: the table of built-in functions. */
#include "hlsl/intrinsics.h"

#include <float.h>
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>

#define PI 3.14159265358979323846

/* Literals are divided as doubles, and what is left must still be less than the divisor once both are floats. */
double hlsl_fold_remainder(double x, double y)
{
    double rest = fmod(x, y);
    return fabs(y) <= FLT_MAX && rest != 0 && fabsf((float)rest) == fabsf((float)y) ? nextafterf((float)rest, 0) : rest;
}

/* clang-format off */
#define FOLD(name, formula) static double fold_##name(const double *x) { return formula; }
FOLD(abs, fabs(x[0]))           FOLD(acos, acos(x[0]))          FOLD(asin, asin(x[0]))      FOLD(atan, atan(x[0]))
FOLD(atan2, atan2(x[0] + 0, x[1] + 0))  FOLD(ceil, ceil(x[0]))  FOLD(cos, cos(x[0]))        FOLD(cosh, cosh(x[0]))
FOLD(degrees, x[0] * 180 / PI)  FOLD(exp, exp(x[0]))            FOLD(exp2, exp2(x[0]))      FOLD(floor, floor(x[0]))
FOLD(fmod, hlsl_fold_remainder(x[0], x[1]))
FOLD(log, log(x[0]))            FOLD(log10, log10(x[0]))    FOLD(log2, log2(x[0]))
FOLD(max, fmax(x[0], x[1]))     FOLD(min, fmin(x[0], x[1]))     FOLD(pow, pow(x[0], x[1]))  FOLD(rcp, 1 / x[0])
FOLD(radians, x[0] * PI / 180)  FOLD(round, nearbyint(x[0]))    FOLD(rsqrt, 1 / sqrt(x[0])) FOLD(sin, sin(x[0]))
FOLD(sinh, sinh(x[0]))          FOLD(sqrt, sqrt(x[0]))          FOLD(tan, tan(x[0]))        FOLD(tanh, tanh(x[0]))
FOLD(trunc, trunc(x[0]))        FOLD(step, x[1] < x[0] ? 0 : 1) FOLD(sign, (x[0] > 0) - (x[0] < 0))
FOLD(clamp, fmin(fmax(x[0], x[1]), x[2]))                       FOLD(saturate, fmin(fmax(x[0], 0), 1))
FOLD(lerp, x[0] + x[2] * (x[1] - x[0]))                         FOLD(ldexp, x[0] * exp2(x[1]))
FOLD(select, x[0] != 0 ? x[1] : x[2])
FOLD(firstbithigh, x[0] == 0 || x[0] == -1 ? -1 : floor(log2(x[0] < 0 ? -1 - x[0] : x[0])))

#define OWN_RULE                NULL
#define MATH(name, fold)        LOWER_MATH, {GLSLstd450##name}, fold
#define MATH3(real, sint, uint, fold) LOWER_MATH, {GLSLstd450##real, GLSLstd450##sint, GLSLstd450##uint}, fold
#define OPCODE(name)            LOWER_OPCODE, {SpvOp##name}, NULL
#define FORMULA(name, fold)     LOWER_FORMULA, {FORMULA_##name}, fold
#define WHOLE(name)             LOWER_WHOLE, {FORMULA_##name}, NULL
#define DERIVATIVE(name)        "T(T)", DOMAIN_SINGLE, 0, LOWER_DERIVATIVE, {SpvOp##name}, NULL
#define ATOMIC(sint, uint)      OWN_RULE, DOMAIN_ANY, 0, LOWER_ATOMIC, {SpvOpAtomic##sint, SpvOpAtomic##sint, SpvOpAtomic##uint}, NULL
#define BARRIER(memory, waits)  "void()", DOMAIN_ANY, 0, LOWER_BARRIER, {memory, waits}, NULL
#define WAVE(kind, detail)      LOWER_WAVE, {WAVE_##kind, detail}, NULL
#define GROUP(name)             SpvOpGroupNonUniform##name
#define ACROSS(how, real, sint, uint) LOWER_##how, {GROUP(real), GROUP(sint), GROUP(uint)}, NULL
#define TEXTURES(suffix, signature) \
    {"tex1D" suffix, signature, DOMAIN_ANY, 0, LOWER_TEXTURE, {0}, NULL}, \
    {"tex2D" suffix, signature, DOMAIN_ANY, 0, LOWER_TEXTURE, {0}, NULL}, \
    {"tex3D" suffix, signature, DOMAIN_ANY, 0, LOWER_TEXTURE, {0}, NULL}, \
    {"texCUBE" suffix, signature, DOMAIN_ANY, 0, LOWER_TEXTURE, {0}, NULL}
#define ABSENT(name)            {name, OWN_RULE, DOMAIN_ANY, 0, LOWER_NONE, {0}, NULL}

enum {
    SHARED = SpvMemorySemanticsWorkgroupMemoryMask,
    DEVICE = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask,
};

const hlsl_intrinsic hlsl_intrinsics[] = {
    {"abs",           "T(T)",               DOMAIN_NUMBER,  0, FORMULA(ABS, fold_abs)},
    {"acos",          "T(T)",               DOMAIN_SINGLE,  0, MATH(Acos, fold_acos)},
    {"AddUint64",     "T(T, T)",            DOMAIN_INTEGER, ANY_VECTOR, WHOLE(ADD_UINT64)},
    {"all",           "bool(boolN)",        DOMAIN_ANY,     0, WHOLE(ALL)},
    {"and",           "boolN(boolN, boolN)", DOMAIN_ANY,     0, FORMULA(AND, fold_min)},
    {"any",           "bool(boolN)",        DOMAIN_ANY,     0, WHOLE(ANY)},
    {"asdouble",      "doubleN(uintN, uintN)", DOMAIN_ANY,     0, FORMULA(AS_DOUBLE, NULL)},
    {"asfloat",       "floatN(T)",          DOMAIN_WORD,    0, FORMULA(BITCAST, NULL)},
    {"asfloat16",     "float16_tN(T)",      DOMAIN_HALF_WORD, 0, FORMULA(BITCAST, NULL)},
    {"asin",          "T(T)",               DOMAIN_SINGLE,  0, MATH(Asin, fold_asin)},
    {"asint",         "intN(T)",            DOMAIN_WORD,    0, FORMULA(BITCAST, NULL)},
    {"asint16",       "int16_tN(T)",        DOMAIN_HALF_WORD, 0, FORMULA(BITCAST, NULL)},
    {"assert",        OWN_RULE,             DOMAIN_ANY,     0, WHOLE(ASSERT)},
    {"asuint",        "uintN(T)",           DOMAIN_WORD,    0, FORMULA(BITCAST, NULL)},
    {"asuint",        "void(doubleN, out uintN, out uintN)", DOMAIN_ANY,     0, FORMULA(SPLIT_DOUBLE, NULL)},
    {"asuint16",      "uint16_tN(T)",       DOMAIN_HALF_WORD, 0, FORMULA(BITCAST, NULL)},
    {"atan",          "T(T)",               DOMAIN_SINGLE,  0, MATH(Atan, fold_atan)},
    {"atan2",         "T(T, T)",            DOMAIN_SINGLE,  0, FORMULA(ATAN2, fold_atan2)},
    {"ceil",          "T(T)",               DOMAIN_SINGLE,  0, MATH(Ceil, fold_ceil)},
    {"CheckAccessFullyMapped", "bool(uint)", DOMAIN_ANY,     0, WHOLE(IS_MAPPED)},
    {"clamp",         "T(T, T, T)",         DOMAIN_NUMBER,  0, FORMULA(CLAMP, fold_clamp)},
    {"clip",          "void(floatN)",       DOMAIN_ANY,     0, WHOLE(CLIP)},
    {"cos",           "T(T)",               DOMAIN_SINGLE,  0, MATH(Cos, fold_cos)},
    {"cosh",          "T(T)",               DOMAIN_SINGLE,  0, MATH(Cosh, fold_cosh)},
    {"countbits",     "uintN(T)",           DOMAIN_INTEGER, 0, FORMULA(COUNT_BITS, NULL)},
    {"cross",         "T(T, T)",            DOMAIN_SINGLE,  3, MATH(Cross, NULL)},
    {"D3DCOLORtoUBYTE4", "int4(float4)",    DOMAIN_ANY,     0, WHOLE(COLOR_TO_BYTES)},
    {"ddx",           DERIVATIVE(DPdx)},
    {"ddx_coarse",    DERIVATIVE(DPdx)},
    {"ddx_fine",      DERIVATIVE(DPdxFine)},
    {"ddy",           DERIVATIVE(DPdy)},
    {"ddy_coarse",    DERIVATIVE(DPdy)},
    {"ddy_fine",      DERIVATIVE(DPdyFine)},
    {"degrees",       "T(T)",               DOMAIN_SINGLE,  0, FORMULA(TO_DEGREES, fold_degrees)},
    {"determinant",   OWN_RULE,             DOMAIN_SINGLE,  0, WHOLE(DETERMINANT)},
    {"distance",      "scalar(T, T)",       DOMAIN_SINGLE,  ANY_VECTOR, MATH(Distance, NULL)},
    {"dot",           "scalar(T, T)",       DOMAIN_NUMBER,  ANY_VECTOR, WHOLE(DOT)},
    {"dot2add",       "float(half2, half2, float)", DOMAIN_ANY,     0, WHOLE(DOT_HALVES)},
    {"dot4add_i8packed", "int(uint, uint, int)", DOMAIN_ANY,     0, WHOLE(DOT_BYTES)},
    {"dot4add_u8packed", "uint(uint, uint, uint)", DOMAIN_ANY,     0, WHOLE(DOT_BYTES)},
    {"dst",           "T(T, T)",            DOMAIN_NUMBER,  4, WHOLE(DST)},
    {"errorf",        OWN_RULE,             DOMAIN_ANY,     0, WHOLE(PRINT)},
    {"EvaluateAttributeAtSample", "T(T, uint)", DOMAIN_SINGLE,  0, FORMULA(IDENTITY, NULL)},
    {"EvaluateAttributeCentroid", "T(T)",   DOMAIN_SINGLE,  0, FORMULA(IDENTITY, NULL)},
    {"exp",           "T(T)",               DOMAIN_SINGLE,  0, MATH(Exp, fold_exp)},
    {"exp2",          "T(T)",               DOMAIN_SINGLE,  0, MATH(Exp2, fold_exp2)},
    {"f16tof32",      "floatN(uintN)",      DOMAIN_ANY,     0, FORMULA(FROM_HALF, NULL)},
    {"f32tof16",      "uintN(floatN)",      DOMAIN_ANY,     0, FORMULA(TO_HALF, NULL)},
    {"faceforward",   "T(T, T, T)",         DOMAIN_SINGLE,  ANY_VECTOR, WHOLE(FACE_FORWARD)},
    {"firstbithigh",  "uintN(T)",           DOMAIN_INTEGER, 0, FORMULA(FIRST_BIT_HIGH, fold_firstbithigh)},
    {"firstbitlow",   "uintN(T)",           DOMAIN_INTEGER, 0, FORMULA(FIRST_BIT_LOW, NULL)},
    {"floor",         "T(T)",               DOMAIN_SINGLE,  0, MATH(Floor, fold_floor)},
    {"fma",           "T(T, T, T)",         DOMAIN_REAL,    0, MATH(Fma, NULL)},
    {"fmod",          "T(T, T)",            DOMAIN_SINGLE,  0, FORMULA(FMOD, fold_fmod)},
    {"frac",          "T(T)",               DOMAIN_SINGLE,  0, FORMULA(FRAC, NULL)},
    {"frexp",         "floatN(floatN, out floatN)", DOMAIN_ANY,     0, FORMULA(FREXP, NULL)},
    {"fwidth",        DERIVATIVE(Fwidth)},
    {"isfinite",      "boolN(floatN)",      DOMAIN_ANY,     0, FORMULA(IS_FINITE, NULL)},
    {"IsHelperLane",  "bool()",             DOMAIN_ANY,     0, WHOLE(IS_HELPER)},
    {"isinf",         "boolN(T)",           DOMAIN_SINGLE,  0, OPCODE(IsInf)},
    {"isnan",         "boolN(T)",           DOMAIN_SINGLE,  0, OPCODE(IsNan)},
    {"isnormal",      "boolN(T)",           DOMAIN_SINGLE,  0, FORMULA(IS_NORMAL, NULL)},
    {"ldexp",         "T(T, T)",            DOMAIN_SINGLE,  0, FORMULA(LDEXP, fold_ldexp)},
    {"length",        "scalar(T)",          DOMAIN_SINGLE,  ANY_VECTOR, MATH(Length, NULL)},
    {"lerp",          "T(T, T, T)",         DOMAIN_SINGLE,  0, FORMULA(LERP, fold_lerp)},
    {"lit",           "float4(float, float, float)", DOMAIN_ANY,     0, WHOLE(LIT)},
    {"log",           "T(T)",               DOMAIN_SINGLE,  0, MATH(Log, fold_log)},
    {"log10",         "T(T)",               DOMAIN_SINGLE,  0, FORMULA(LOG10, fold_log10)},
    {"log2",          "T(T)",               DOMAIN_SINGLE,  0, MATH(Log2, fold_log2)},
    {"mad",           "T(T, T, T)",         DOMAIN_NUMBER,  0, FORMULA(MAD, NULL)},
    {"max",           "T(T, T)",            DOMAIN_NUMBER,  0, MATH3(NMax, SMax, UMax, fold_max)},
    {"min",           "T(T, T)",            DOMAIN_NUMBER,  0, MATH3(NMin, SMin, UMin, fold_min)},
    {"modf",          "T(T, out T)",        DOMAIN_SINGLE,  0, FORMULA(MODF, NULL)},
    {"msad4",         "uint4(uint, uint2, uint4)", DOMAIN_ANY,     0, WHOLE(MSAD4)},
    {"mul",           OWN_RULE,             DOMAIN_NUMBER,  0, WHOLE(MUL)},
    {"NonUniformResourceIndex", "T(T)",     DOMAIN_ANY,     0, FORMULA(NON_UNIFORM, NULL)},
    {"normalize",     "T(T)",               DOMAIN_SINGLE,  ANY_VECTOR, MATH(Normalize, NULL)},
    {"or",            "boolN(boolN, boolN)", DOMAIN_ANY,     0, FORMULA(OR, fold_max)},
    {"pack_clamp_s8", "uint(int4)",         DOMAIN_ANY,     0, WHOLE(PACK_SIGNED)},
    {"pack_clamp_u8", "uint(int4)",         DOMAIN_ANY,     0, WHOLE(PACK_UNSIGNED)},
    {"pack_s8",       "uint(int4)",         DOMAIN_ANY,     0, WHOLE(PACK)},
    {"pack_u8",       "uint(int4)",         DOMAIN_ANY,     0, WHOLE(PACK)},
    {"pow",           "T(T, T)",            DOMAIN_SINGLE,  0, FORMULA(POW, fold_pow)},
    {"printf",        OWN_RULE,             DOMAIN_ANY,     0, WHOLE(PRINT)},
    {"radians",       "T(T)",               DOMAIN_SINGLE,  0, FORMULA(TO_RADIANS, fold_radians)},
    {"rcp",           "T(T)",               DOMAIN_REAL,    0, FORMULA(RCP, fold_rcp)},
    {"reflect",       "T(T, T)",            DOMAIN_SINGLE,  ANY_VECTOR, MATH(Reflect, NULL)},
    {"refract",       "T(T, T, scalar)",    DOMAIN_SINGLE,  ANY_VECTOR, MATH(Refract, NULL)},
    {"reversebits",   "T(T)",               DOMAIN_INTEGER, 0, FORMULA(REVERSE_BITS, NULL)},
    {"round",         "T(T)",               DOMAIN_SINGLE,  0, MATH(RoundEven, fold_round)},
    {"rsqrt",         "T(T)",               DOMAIN_SINGLE,  0, MATH(InverseSqrt, fold_rsqrt)},
    {"saturate",      "T(T)",               DOMAIN_REAL,    0, FORMULA(SATURATE, fold_saturate)},
    {"select",        "T(boolN, T, T)",     DOMAIN_ANY,     0, FORMULA(SELECT, fold_select)},
    {"sign",          "intN(T)",            DOMAIN_NUMBER,  0, FORMULA(SIGN, fold_sign)},
    {"sin",           "T(T)",               DOMAIN_SINGLE,  0, MATH(Sin, fold_sin)},
    {"sincos",        "void(T, out T, out T)", DOMAIN_SINGLE,  0, FORMULA(SINCOS, NULL)},
    {"sinh",          "T(T)",               DOMAIN_SINGLE,  0, MATH(Sinh, fold_sinh)},
    {"smoothstep",    "T(T, T, T)",         DOMAIN_SINGLE,  0, FORMULA(SMOOTHSTEP, NULL)},
    {"sqrt",          "T(T)",               DOMAIN_SINGLE,  0, MATH(Sqrt, fold_sqrt)},
    {"step",          "T(T, T)",            DOMAIN_SINGLE,  0, FORMULA(STEP, fold_step)},
    {"tan",           "T(T)",               DOMAIN_SINGLE,  0, MATH(Tan, fold_tan)},
    {"tanh",          "T(T)",               DOMAIN_SINGLE,  0, MATH(Tanh, fold_tanh)},
    {"transpose",     OWN_RULE,             DOMAIN_ANY,     0, WHOLE(TRANSPOSE)},
    {"trunc",         "T(T)",               DOMAIN_SINGLE,  0, MATH(Trunc, fold_trunc)},
    {"unpack_s8s16",  "int16_t4(uint)",     DOMAIN_ANY,     0, WHOLE(UNPACK)},
    {"unpack_s8s32",  "int4(uint)",         DOMAIN_ANY,     0, WHOLE(UNPACK)},
    {"unpack_u8u16",  "uint16_t4(uint)",    DOMAIN_ANY,     0, WHOLE(UNPACK)},
    {"unpack_u8u32",  "uint4(uint)",        DOMAIN_ANY,     0, WHOLE(UNPACK)},
    {"vk::RawBufferLoad",  OWN_RULE,        DOMAIN_ANY,     0, LOWER_ADDRESS, {ADDRESS_LOAD}, NULL},
    {"vk::RawBufferStore", OWN_RULE,        DOMAIN_ANY,     0, LOWER_ADDRESS, {ADDRESS_STORE}, NULL},
    {"vk::reinterpret_pointer_cast", OWN_RULE, DOMAIN_ANY,  0, LOWER_ADDRESS, {ADDRESS_CAST}, NULL},
    {"vk::static_pointer_cast", OWN_RULE,   DOMAIN_ANY,     0, LOWER_ADDRESS, {ADDRESS_CAST}, NULL},

    {"AllMemoryBarrier",                 BARRIER(SHARED | DEVICE, false)},
    {"AllMemoryBarrierWithGroupSync",    BARRIER(SHARED | DEVICE, true)},
    {"Barrier",                          BARRIER(0, false)},
    {"DeviceMemoryBarrier",              BARRIER(DEVICE, false)},
    {"DeviceMemoryBarrierWithGroupSync", BARRIER(DEVICE, true)},
    {"GroupMemoryBarrier",               BARRIER(SHARED, false)},
    {"GroupMemoryBarrierWithGroupSync",  BARRIER(SHARED, true)},

    {"InterlockedAdd",             ATOMIC(IAdd, IAdd)},
    {"InterlockedAnd",             ATOMIC(And, And)},
    {"InterlockedCompareExchange", ATOMIC(CompareExchange, CompareExchange)},
    {"InterlockedCompareStore",    ATOMIC(CompareExchange, CompareExchange)},
    {"InterlockedCompareExchangeFloatBitwise", ATOMIC(CompareExchange, CompareExchange)},
    {"InterlockedCompareStoreFloatBitwise",    ATOMIC(CompareExchange, CompareExchange)},
    {"InterlockedExchange",        ATOMIC(Exchange, Exchange)},
    {"InterlockedMax",             ATOMIC(SMax, UMax)},
    {"InterlockedMin",             ATOMIC(SMin, UMin)},
    {"InterlockedOr",              ATOMIC(Or, Or)},
    {"InterlockedXor",             ATOMIC(Xor, Xor)},

    {"GetGroupWaveCount",       "uint()",             DOMAIN_ANY,     0, WAVE(BUILT_IN, SpvBuiltInNumSubgroups)},
    {"GetGroupWaveIndex",       "uint()",             DOMAIN_ANY,     0, WAVE(BUILT_IN, SpvBuiltInSubgroupId)},
    {"QuadAll",                 "bool(bool)",         DOMAIN_ANY,     0, WAVE(QUAD_VOTE, TOKEN_AND_AND)},
    {"QuadAny",                 "bool(bool)",         DOMAIN_ANY,     0, WAVE(QUAD_VOTE, TOKEN_OR_OR)},
    {"QuadReadAcrossDiagonal",  "T(T)",               DOMAIN_ANY,     0, WAVE(QUAD_SWAP, 2)},
    {"QuadReadAcrossX",         "T(T)",               DOMAIN_ANY,     0, WAVE(QUAD_SWAP, 0)},
    {"QuadReadAcrossY",         "T(T)",               DOMAIN_ANY,     0, WAVE(QUAD_SWAP, 1)},
    {"QuadReadLaneAt",          "T(T, uint)",         DOMAIN_ANY,     0, WAVE(PLAIN, GROUP(QuadBroadcast))},
    {"WaveActiveAllEqual",      "boolN(T)",           DOMAIN_ANY,     0, WAVE(ALL_EQUAL, 0)},
    {"WaveActiveAllTrue",       "bool(bool)",         DOMAIN_ANY,     0, WAVE(PLAIN, GROUP(All))},
    {"WaveActiveAnyTrue",       "bool(bool)",         DOMAIN_ANY,     0, WAVE(PLAIN, GROUP(Any))},
    {"WaveActiveBallot",        "uint4(bool)",        DOMAIN_ANY,     0, WAVE(PLAIN, GROUP(Ballot))},
    {"WaveActiveBitAnd",        "T(T)",               DOMAIN_INTEGER, 0, ACROSS(REDUCE, BitwiseAnd, BitwiseAnd, BitwiseAnd)},
    {"WaveActiveBitOr",         "T(T)",               DOMAIN_INTEGER, 0, ACROSS(REDUCE, BitwiseOr, BitwiseOr, BitwiseOr)},
    {"WaveActiveBitXor",        "T(T)",               DOMAIN_INTEGER, 0, ACROSS(REDUCE, BitwiseXor, BitwiseXor, BitwiseXor)},
    {"WaveActiveCountBits",     "uint(bool)",         DOMAIN_ANY,     0, WAVE(COUNT_BITS, SpvGroupOperationReduce)},
    {"WaveActiveMax",           "T(T)",               DOMAIN_NUMBER,  0, ACROSS(REDUCE, FMax, SMax, UMax)},
    {"WaveActiveMin",           "T(T)",               DOMAIN_NUMBER,  0, ACROSS(REDUCE, FMin, SMin, UMin)},
    {"WaveActiveProduct",       "T(T)",               DOMAIN_NUMBER,  0, ACROSS(REDUCE, FMul, IMul, IMul)},
    {"WaveActiveSum",           "T(T)",               DOMAIN_NUMBER,  0, ACROSS(REDUCE, FAdd, IAdd, IAdd)},
    {"WaveGetLaneCount",        "uint()",             DOMAIN_ANY,     0, WAVE(BUILT_IN, SpvBuiltInSubgroupSize)},
    {"WaveGetLaneIndex",        "uint()",             DOMAIN_ANY,     0, WAVE(BUILT_IN, SpvBuiltInSubgroupLocalInvocationId)},
    {"WaveIsFirstLane",         "bool()",             DOMAIN_ANY,     0, WAVE(PLAIN, GROUP(Elect))},
    {"WaveMatch",               "uint4(T)",           DOMAIN_ANY,     0, WAVE(MATCH, 0)},
    {"WaveMultiPrefixBitAnd",   "T(T, uint4)",        DOMAIN_INTEGER, 0, ACROSS(PARTITION, BitwiseAnd, BitwiseAnd, BitwiseAnd)},
    {"WaveMultiPrefixBitOr",    "T(T, uint4)",        DOMAIN_INTEGER, 0, ACROSS(PARTITION, BitwiseOr, BitwiseOr, BitwiseOr)},
    {"WaveMultiPrefixBitXor",   "T(T, uint4)",        DOMAIN_INTEGER, 0, ACROSS(PARTITION, BitwiseXor, BitwiseXor, BitwiseXor)},
    {"WaveMultiPrefixCountBits", "uint(bool, uint4)", DOMAIN_ANY,     0, ACROSS(PARTITION, IAdd, IAdd, IAdd)},
    {"WaveMultiPrefixProduct",  "T(T, uint4)",        DOMAIN_NUMBER,  0, ACROSS(PARTITION, FMul, IMul, IMul)},
    {"WaveMultiPrefixSum",      "T(T, uint4)",        DOMAIN_NUMBER,  0, ACROSS(PARTITION, FAdd, IAdd, IAdd)},
    {"WavePrefixCountBits",     "uint(bool)",         DOMAIN_ANY,     0, WAVE(COUNT_BITS, SpvGroupOperationExclusiveScan)},
    {"WavePrefixProduct",       "T(T)",               DOMAIN_NUMBER,  0, ACROSS(PREFIX, FMul, IMul, IMul)},
    {"WavePrefixSum",           "T(T)",               DOMAIN_NUMBER,  0, ACROSS(PREFIX, FAdd, IAdd, IAdd)},
    {"WaveReadLaneAt",          "T(T, uint)",         DOMAIN_ANY,     0, WAVE(PLAIN, GROUP(Shuffle))},
    {"WaveReadLaneFirst",       "T(T)",               DOMAIN_ANY,     0, WAVE(PLAIN, GROUP(BroadcastFirst))},

    /* In place of a signature, these name the method that does the work. */
    TEXTURES("", "Sample"), TEXTURES("lod", "SampleLevel"), TEXTURES("bias", "SampleBias"),
    TEXTURES("grad", "SampleGrad"), TEXTURES("proj", ""),

    ABSENT("abort"), ABSENT("noise"), ABSENT("EvaluateAttributeSnapped"), ABSENT("GetAttributeAtVertex"),
    ABSENT("GetRenderTargetSampleCount"), ABSENT("GetRenderTargetSamplePosition"),
    ABSENT("Process2DQuadTessFactorsAvg"), ABSENT("Process2DQuadTessFactorsMax"), ABSENT("Process2DQuadTessFactorsMin"),
    ABSENT("ProcessIsolineTessFactors"), ABSENT("ProcessQuadTessFactorsAvg"), ABSENT("ProcessQuadTessFactorsMax"),
    ABSENT("ProcessQuadTessFactorsMin"), ABSENT("ProcessTriTessFactorsAvg"), ABSENT("ProcessTriTessFactorsMax"),
    ABSENT("ProcessTriTessFactorsMin"),
    {0},
};
/* clang-format on */

const hlsl_intrinsic *hlsl_intrinsic_find(const char *name)
{
    for (const hlsl_intrinsic *row = hlsl_intrinsics; row->name; row++) {
        if (row->name[0] == name[0] && !strcmp(row->name, name))
            return row;
    }
    return NULL;
}

intrinsic_signature hlsl_intrinsic_signature(const hlsl_intrinsic *row)
{
    intrinsic_signature out = {0};
    intrinsic_part *part = &out.result;
    for (const char *at = row->signature; at && *at; at += strspn(at, "(, )")) {
        size_t length = strcspn(at, "(, )");
        part = part ? part : &out.parameters[out.count++];
        part->is_output |= text_starts_with(at, "out ");
        if (at[length] != ' ') {
            part->takes_shape = at[length - 1] == 'N' || (length == 1 && *at == 'T');
            memcpy(part->type, at, length - (at[length - 1] == 'N'));
            part = NULL;
        }
        at += length;
    }
    return out;
}
