/* ops.h: the IR's operations. Each has one result for every input, Direct3D's where that defines one.
 * F32 arithmetic flushes denormal inputs and results; moves, negation and selects keep the bits. */
#ifndef TREADLE_CPU_IR_OPS_H
#define TREADLE_CPU_IR_OPS_H

/* X(id, argument count or -1 for any, result, traits)
 * Result: a type; SAME as the last argument; or GIVEN by whoever builds it.
 * Traits: PURE depends on its arguments alone; SWAP commutes in its first two; EFFECT is kept even when unused. */
#define IR_OPS(X)                                                                                                      \
    X(CONSTANT, 0, GIVEN, PURE)  /* `bits`; belongs to no list */                                                      \
    X(UNDEFINED, 0, GIVEN, PURE) /* zero, but the checker knows that nothing wrote it */                               \
    X(INPUT, 0, I32, PURE)       /* `bits` is an ir_input */                                                           \
    X(ADD, 2, I32, PURE | SWAP)                                                                                        \
    X(SUB, 2, I32, PURE)                                                                                               \
    X(MUL, 2, I32, PURE | SWAP)                                                                                        \
    X(UMUL_HIGH, 2, I32, PURE | SWAP)                                                                                  \
    X(SMUL_HIGH, 2, I32, PURE | SWAP)                                                                                  \
    X(UDIV, 2, I32, PURE) /* a zero divisor gives all ones, in these four */                                           \
    X(UREM, 2, I32, PURE)                                                                                              \
    X(SDIV, 2, I32, PURE) /* INT_MIN / -1 is INT_MIN */                                                                \
    X(SREM, 2, I32, PURE) /* has the dividend's sign */                                                                \
    X(UMIN, 2, I32, PURE | SWAP)                                                                                       \
    X(UMAX, 2, I32, PURE | SWAP)                                                                                       \
    X(SMIN, 2, I32, PURE | SWAP)                                                                                       \
    X(SMAX, 2, I32, PURE | SWAP)                                                                                       \
    X(SHL, 2, I32, PURE) /* shifts use the count's low 5 bits */                                                       \
    X(USHR, 2, I32, PURE)                                                                                              \
    X(SSHR, 2, I32, PURE)                                                                                              \
    X(AND, 2, SAME, PURE | SWAP) /* these three take I32 or BOOL */                                                    \
    X(OR, 2, SAME, PURE | SWAP)                                                                                        \
    X(XOR, 2, SAME, PURE | SWAP)                                                                                       \
    X(COUNT_BITS, 1, I32, PURE)                                                                                        \
    X(LEADING_ZEROS, 1, I32, PURE) /* 32 for zero, as is the next */                                                   \
    X(TRAILING_ZEROS, 1, I32, PURE)                                                                                    \
    X(REVERSE_BITS, 1, I32, PURE)                                                                                      \
    X(EQ, 2, BOOL, PURE | SWAP) /* of I32 */                                                                           \
    X(NE, 2, BOOL, PURE | SWAP)                                                                                        \
    X(ULT, 2, BOOL, PURE)                                                                                              \
    X(ULE, 2, BOOL, PURE)                                                                                              \
    X(SLT, 2, BOOL, PURE)                                                                                              \
    X(SLE, 2, BOOL, PURE)                                                                                              \
    X(FADD, 2, SAME, PURE | SWAP) /* F32 or F64 */                                                                     \
    X(FSUB, 2, SAME, PURE)                                                                                             \
    X(FMUL, 2, SAME, PURE | SWAP)                                                                                      \
    X(FDIV, 2, SAME, PURE)                                                                                             \
    X(FMA, 3, SAME, PURE | SWAP) /* rounds once; no pass fuses or reorders arithmetic */                               \
    X(FMIN, 2, SAME, PURE)       /* b is NaN ? a : a < b ? a : b, so it is cheapest with a constant b */               \
    X(FMAX, 2, SAME, PURE)       /* b is NaN ? a : a > b ? a : b */                                                    \
    X(FNEG, 1, SAME, PURE)                                                                                             \
    X(FABS, 1, SAME, PURE)                                                                                             \
    X(SQRT, 1, SAME, PURE)                                                                                             \
    X(RSQRT, 1, SAME, PURE) /* within 1 ULP, and the same on every processor: see IR_RSQRT_GUESS */                    \
    X(FLOOR, 1, SAME, PURE)                                                                                            \
    X(CEIL, 1, SAME, PURE)                                                                                             \
    X(TRUNC, 1, SAME, PURE)                                                                                            \
    X(ROUND_EVEN, 1, SAME, PURE)                                                                                       \
    X(FEQ, 2, BOOL, PURE | SWAP) /* a NaN makes FNE true and the others false */                                       \
    X(FNE, 2, BOOL, PURE | SWAP)                                                                                       \
    X(FLT, 2, BOOL, PURE)                                                                                              \
    X(FLE, 2, BOOL, PURE)                                                                                              \
    X(SELECT, 3, SAME, PURE)   /* condition, if true, if false */                                                      \
    X(BITCAST, 1, GIVEN, PURE) /* between I32 and F32 */                                                               \
    X(S_TO_F, 1, GIVEN, PURE)                                                                                          \
    X(U_TO_F, 1, GIVEN, PURE)                                                                                          \
    X(F_TO_F, 1, GIVEN, PURE)                                                                                          \
    X(F_TO_S, 1, I32, PURE) /* truncates and saturates, with NaN as 0, as does the next */                             \
    X(F_TO_U, 1, I32, PURE)                                                                                            \
    X(F_TO_S_IN_RANGE, 1, I32, PURE) /* one instruction: the builder vouches that the value fits, or goes unused */    \
    X(HALF_TO_F, 1, F32, PURE)       /* of the low 16 bits */                                                          \
    X(MAKE_DOUBLE, 2, F64, PURE)     /* low word, high word */                                                         \
    X(DOUBLE_LOW, 1, I32, PURE)                                                                                        \
    X(DOUBLE_HIGH, 1, I32, PURE)                                                                                       \
    X(FIRST_LANE, 1, I32, PURE) /* lane 0's value, idle or not; only passes that know the lanes build it */            \
    X(GET, 0, GIVEN, NONE)      /* of `variable` */                                                                    \
    X(SET, 1, VOID, NONE)                                                                                              \
    X(COUNT, 0, I32, PURE) /* the elements of `memory` */                                                              \
    X(LOAD, 3, I32, NONE)  /* see ir_access_argument; zero where the access is void */                                 \
    X(STORE, 4, VOID, EFFECT)                                                                                          \
    X(ATOMIC, 5, I32, EFFECT)     /* `bits` is an ir_atomic; gives the old value, or zero */                           \
    X(CLEAR, 0, VOID, EFFECT)     /* a local `memory` starts its life: zero, but uninitialised for the checker */      \
    X(BARRIER, 0, VOID, EFFECT)   /* waits for the group; `bits` holds ir_fence flags */                               \
    X(FENCE, 0, VOID, EFFECT)     /* the same flags, with no wait */                                                   \
    X(GROUP_ANY, 1, BOOL, EFFECT) /* a barrier that also tells whether any thread of the group gave true */            \
    X(WAVE_BALLOT, 1, I32, NONE)  /* word `bits` of the mask of active lanes that gave true */                         \
    X(WAVE_FIRST, 1, SAME, NONE)  /* the first active lane's value */                                                  \
    X(WAVE_READ, 2, SAME, NONE)   /* lane (modulo the wave size), value; zero from an inactive lane */                 \
    X(WAVE_REDUCE, 2, SAME, NONE) /* identity, value; `bits` is the ir_op; see below */                                \
    X(WAVE_PREFIX, 2, SAME, NONE) /* the same over the earlier active lanes */                                         \
    X(MARK, -1, VOID, NONE)       /* `mark`: for the checker to turn into a hook; otherwise dropped */                 \
    X(HOOK, -1, I32, EFFECT)      /* calls cpu_hook for site `bits`, with BOOL, I32 and F32 arguments as words */      \
    X(BLOCK, 0, VOID, NONE)       /* runs `body` once */                                                               \
    X(LOOP, 0, VOID, EFFECT)      /* runs `body` until something leaves it; `bits` holds ir_loop_hint flags */         \
    X(IF, 1, VOID, NONE)          /* `body` or `otherwise` */                                                          \
    X(BREAK, 0, VOID, NONE)       /* leaves `target`, an enclosing BLOCK or LOOP; ends its list */

/* Waves combine in a fixed order, with the identity in inactive lanes. WAVE_REDUCE: for d = size/2, ..., 1,
 * v[i] = op(v[i], v[i + d]), giving v[0]. WAVE_PREFIX: move v up one lane, then for d = 1, 2, ..., size/2 and all
 * lanes at once, v[i] = op(i >= d ? v[i - d] : identity, v[i]). */

typedef enum ir_op {
#define X(id, argument_count, result, traits) IR_##id,
    IR_OPS(X)
#undef X
} ir_op;

#endif
