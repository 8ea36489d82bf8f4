/* ops.h: the IR's operations. Each has one result for every input, Direct3D's where that defines one.
 * F32 arithmetic flushes denormal inputs and results; moves, negation and selects keep the bits. */
#ifndef TREADLE_CPU_IR_OPS_H
#define TREADLE_CPU_IR_OPS_H

/* X(id, bit). Ask ir_op_has: the order of the operations means nothing. */
#define IR_TRAITS(X)                                                                                                   \
    X(PURE, 0)    /* depends on its arguments alone */                                                                 \
    X(EFFECT, 1)  /* is kept even when unused */                                                                       \
    X(SWAP, 2)    /* commutes in its first two arguments */                                                            \
    X(REGROUP, 3) /* is associative */                                                                                 \
    X(INTEGER, 4) /* takes integers of one type */                                                                     \
    X(LOGIC, 5)   /* works bit by bit, and takes BOOL too */                                                           \
    X(SIGNED, 6)  /* reads its integers as signed */                                                                   \
    X(PICK, 7)    /* gives back one of its integers */                                                                 \
    X(TALLY, 8)   /* gives a number of bits */                                                                         \
    X(COMPARE, 9) /* compares integers */                                                                              \
    X(ORDER, 10)  /* and asks whether the first is the less */                                                         \
    X(STRICT, 11) /* and is false where they are equal */                                                              \
    X(REAL, 12)   /* takes floats of one type */                                                                       \
    X(FLUSH, 13)  /* flushes F32 denormals */                                                                          \
    X(SLOW, 14)   /* costs as much as several others */

/* X(id, argument count or -1 for any, result, traits)
 * Result: a type; SAME as the last argument; or GIVEN by whoever builds it. */
#define IR_OPS(X)                                                                                                      \
    X(CONSTANT, 0, GIVEN, PURE)  /* `bits`; belongs to no list */                                                      \
    X(UNDEFINED, 0, GIVEN, PURE) /* zero, but the checker knows that nothing wrote it */                               \
    X(INPUT, 0, I32, PURE)       /* `bits` is an ir_input */                                                           \
    X(ADD, 2, I32, PURE | SWAP | INTEGER | REGROUP)                                                                    \
    X(SUB, 2, I32, PURE | INTEGER)                                                                                     \
    X(MUL, 2, I32, PURE | SWAP | INTEGER | REGROUP)                                                                    \
    X(UMUL_HIGH, 2, I32, PURE | SWAP | INTEGER)                                                                        \
    X(SMUL_HIGH, 2, I32, PURE | SWAP | INTEGER | SIGNED)                                                               \
    X(UDOT_BYTES, 2, I32, PURE | SWAP | INTEGER) /* the sum of the products of their four bytes */                     \
    X(SDOT_BYTES, 2, I32, PURE | SWAP | INTEGER | SIGNED)                                                              \
    X(UDIV, 2, I32, PURE | INTEGER | SLOW) /* a zero divisor gives all ones, in these four */                          \
    X(UREM, 2, I32, PURE | INTEGER | SLOW)                                                                             \
    X(SDIV, 2, I32, PURE | INTEGER | SIGNED | SLOW) /* INT_MIN / -1 is INT_MIN */                                      \
    X(SREM, 2, I32, PURE | INTEGER | SIGNED | SLOW) /* has the dividend's sign */                                      \
    X(UMIN, 2, I32, PURE | SWAP | INTEGER | REGROUP | PICK)                                                            \
    X(UMAX, 2, I32, PURE | SWAP | INTEGER | REGROUP | PICK)                                                            \
    X(SMIN, 2, I32, PURE | SWAP | INTEGER | SIGNED | REGROUP | PICK)                                                   \
    X(SMAX, 2, I32, PURE | SWAP | INTEGER | SIGNED | REGROUP | PICK)                                                   \
    X(SHL, 2, I32, PURE | INTEGER) /* shifts use the count's low 5 bits */                                             \
    X(USHR, 2, I32, PURE | INTEGER)                                                                                    \
    X(SSHR, 2, I32, PURE | INTEGER | SIGNED)                                                                           \
    X(AND, 2, SAME, PURE | SWAP | INTEGER | REGROUP | LOGIC)                                                           \
    X(OR, 2, SAME, PURE | SWAP | INTEGER | REGROUP | LOGIC)                                                            \
    X(XOR, 2, SAME, PURE | SWAP | INTEGER | REGROUP | LOGIC)                                                           \
    X(COUNT_BITS, 1, I32, PURE | INTEGER | TALLY)                                                                      \
    X(LEADING_ZEROS, 1, I32, PURE | INTEGER | TALLY) /* 32 for zero, as is the next */                                 \
    X(TRAILING_ZEROS, 1, I32, PURE | INTEGER | TALLY)                                                                  \
    X(REVERSE_BITS, 1, I32, PURE | INTEGER)                                                                            \
    X(EQ, 2, BOOL, PURE | SWAP | INTEGER | COMPARE)                                                                    \
    X(NE, 2, BOOL, PURE | SWAP | INTEGER | COMPARE)                                                                    \
    X(ULT, 2, BOOL, PURE | INTEGER | COMPARE | ORDER | STRICT)                                                         \
    X(ULE, 2, BOOL, PURE | INTEGER | COMPARE | ORDER)                                                                  \
    X(SLT, 2, BOOL, PURE | INTEGER | SIGNED | COMPARE | ORDER | STRICT)                                                \
    X(SLE, 2, BOOL, PURE | INTEGER | SIGNED | COMPARE | ORDER)                                                         \
    X(FADD, 2, SAME, PURE | SWAP | REAL | FLUSH) /* F32 or F64 */                                                      \
    X(FSUB, 2, SAME, PURE | REAL | FLUSH)                                                                              \
    X(FMUL, 2, SAME, PURE | SWAP | REAL | FLUSH)                                                                       \
    X(FDIV, 2, SAME, PURE | REAL | FLUSH | SLOW)                                                                       \
    X(FMA, 3, SAME, PURE | SWAP | REAL | FLUSH) /* rounds once; no pass fuses or reorders arithmetic */                \
    X(FMIN, 2, SAME, PURE | REAL | FLUSH) /* b is NaN ? a : a < b ? a : b, so it is cheapest with a constant b */      \
    X(FMAX, 2, SAME, PURE | REAL | FLUSH) /* b is NaN ? a : a > b ? a : b */                                           \
    X(FNEG, 1, SAME, PURE | REAL)                                                                                      \
    X(FABS, 1, SAME, PURE | REAL)                                                                                      \
    X(SQRT, 1, SAME, PURE | REAL | FLUSH | SLOW)                                                                       \
    X(RSQRT, 1, SAME,                                                                                                  \
      PURE | REAL | FLUSH | SLOW) /* within 1 ULP, and the same on every processor: see IR_RSQRT_GUESS */              \
    X(FLOOR, 1, SAME, PURE | REAL | FLUSH)                                                                             \
    X(CEIL, 1, SAME, PURE | REAL | FLUSH)                                                                              \
    X(TRUNC, 1, SAME, PURE | REAL | FLUSH)                                                                             \
    X(ROUND_EVEN, 1, SAME, PURE | REAL | FLUSH)                                                                        \
    X(FEQ, 2, BOOL, PURE | SWAP | REAL | FLUSH) /* a NaN makes FNE true and the others false */                        \
    X(FNE, 2, BOOL, PURE | SWAP | REAL | FLUSH)                                                                        \
    X(FLT, 2, BOOL, PURE | REAL | FLUSH)                                                                               \
    X(FLE, 2, BOOL, PURE | REAL | FLUSH)                                                                               \
    X(SELECT, 3, SAME, PURE)   /* condition, if true, if false */                                                      \
    X(BITCAST, 1, GIVEN, PURE) /* between I32 and F32 */                                                               \
    X(S_TO_F, 1, GIVEN, PURE)                                                                                          \
    X(U_TO_F, 1, GIVEN, PURE)                                                                                          \
    X(F_TO_F, 1, GIVEN, PURE | FLUSH)                                                                                  \
    X(F_TO_S, 1, I32, PURE) /* truncates and saturates, with NaN as 0, as does the next */                             \
    X(F_TO_U, 1, I32, PURE)                                                                                            \
    X(F_TO_S_IN_RANGE, 1, I32, PURE) /* one instruction: the builder vouches that the value fits, or goes unused */    \
    X(HALF_TO_F, 1, F32, PURE)       /* of the low 16 bits */                                                          \
    X(F_TO_HALF, 1, I32, PURE)       /* of an F32, to the nearest, with zeros above */                                 \
    X(MAKE_DOUBLE, 2, F64, PURE)     /* low word, high word */                                                         \
    X(DOUBLE_LOW, 1, I32, PURE)                                                                                        \
    X(DOUBLE_HIGH, 1, I32, PURE)                                                                                       \
    X(FIRST_LANE, 1, I32, PURE) /* lane 0's value, idle or not; only passes that know the lanes build it */            \
    X(GET, 0, GIVEN, NONE)      /* of `variable` */                                                                    \
    X(SET, 1, VOID, NONE)                                                                                              \
    X(COUNT, 0, I32, PURE) /* the elements of `memory` */                                                              \
    X(LOAD, 3, I32, NONE)  /* see ir_access_argument; zero where the access is void */                                 \
    X(STORE, 4, VOID, EFFECT)                                                                                          \
    X(ATOMIC, 5, SAME, EFFECT)    /* `bits` is an ir_atomic; gives the old word, or pair in an F64 */                  \
    X(CLEAR, 0, VOID, EFFECT)     /* a local `memory` starts its life: zero, but uninitialised for the checker */      \
    X(BARRIER, 0, VOID, EFFECT)   /* waits for the group; `bits` holds ir_fence flags */                               \
    X(FENCE, 0, VOID, EFFECT)     /* the same flags, with no wait */                                                   \
    X(GROUP_ANY, 1, BOOL, EFFECT) /* a barrier that also tells whether any thread of the group gave true */            \
    X(DRAIN, 1, I32, EFFECT)      /* a barrier that gives word 0 of `memory`, and then sets it; the same for all */    \
    X(WAVE_BALLOT, 1, I32, NONE)  /* word `bits` of the mask of active lanes that gave true */                         \
    X(WAVE_FIRST, 1, SAME, NONE)  /* the first active lane's value */                                                  \
    X(WAVE_READ, 2, SAME, NONE)   /* lane (modulo the wave size), value; zero from an inactive lane */                 \
    X(WAVE_REDUCE, 2, SAME, NONE) /* identity, value; `bits` is the ir_op; see below */                                \
    X(WAVE_PREFIX, 2, SAME, NONE) /* the same over the earlier active lanes */                                         \
    X(MARK, -1, VOID, NONE)       /* `mark`: for the checker to turn into a hook; otherwise dropped */                 \
    X(HOOK, -1, I32, EFFECT)      /* calls cpu_hook for site `bits`, with BOOL, I32 and F32 arguments as words */      \
    X(TALLY, 0, VOID, EFFECT)     /* each thread adds one to counter `bits` of the worker's notes */                   \
    X(BLOCK, 0, VOID, NONE)       /* runs `body` once */                                                               \
    X(LOOP, 0, VOID, EFFECT)      /* runs `body` until something leaves it; `bits` holds ir_loop_hint flags */         \
    X(IF, 1, VOID, NONE)          /* `body` or `otherwise` */                                                          \
    X(BREAK, 0, VOID, NONE)       /* leaves `target`, an enclosing BLOCK or LOOP; ends its list */

/* In a kernel without waves, passes that know the lanes use these operations on a batch.
 * Waves combine in a fixed order, with the identity in inactive lanes. WAVE_REDUCE: for d = size/2, ..., 1,
 * v[i] = op(v[i], v[i + d]), giving v[0]. WAVE_PREFIX: move v up one lane, then for d = 1, 2, ..., size/2 and all
 * lanes at once, v[i] = op(i >= d ? v[i - d] : identity, v[i]). */

typedef enum ir_op {
#define X(id, argument_count, result, traits) IR_##id,
    IR_OPS(X)
#undef X
} ir_op;

#define IR_ONE_MORE(...) +1 /* NOLINT(bugprone-macro-parentheses) */
enum { IR_OP_COUNT = 0 IR_OPS(IR_ONE_MORE) };

typedef enum ir_trait {
#define X(id, bit) IR_TRAIT_##id = 1 << (bit),
    IR_TRAITS(X)
#undef X
} ir_trait;

#endif
