/* synchronization.c: atomics, barriers and fences. */
#include "cpu/import/importer.h"

static uint32_t constant_operand(importer *im, uint32_t index)
{
    return (uint32_t)scalar_operand(im, index)->bits;
}

/* On the bits of a number: a word, or a pair of them. */
static ir_node *update_bits(importer *im, import_pointer pointer, ir_atomic kind, ir_node *value, ir_node *comparand)
{
    const ir_memory *memory = pointer.memory;
    if (value->type == IR_F64) {
        import_pointer high = pointer;
        import_advance(im, &high, integer(im, 1), 4);
        ir_node *fits = high.index == pointer.index
                            ? with_integer(im, IR_ULT, pointer.offset, memory->element_bytes - 4)
                            : binary(im, IR_ULT, high.index, import_count(im, &pointer));
        pointer.enable = binary(im, IR_AND, pointer.enable, fits);
    }
    ir_node *old = import_access_word(im, IR_ATOMIC, &pointer, value,
                                      comparand ? comparand : ir_constant(im->b.kernel, value->type, 0));
    old->bits = kind;
    /* The checker knows an atomic by its first word, and must also see that an exchange fills the second. */
    if (value->type == IR_F64 && kind == IR_ATOMIC_EXCHANGE && im->options->is_checked) {
        import_advance(im, &pointer, integer(im, 1), 4);
        update_bits(im, pointer, kind, long_high(im, value), NULL);
    }
    return old;
}

static const import_pointer *atomic_pointer(importer *im, uint32_t index)
{
    import_pointer pointer = import_pointer_operand(im, index);
    const ir_memory *memory = pointer.memory;
    if (!memory || (memory->space != IR_SPACE_DEVICE && memory->space != IR_SPACE_SHARED) || pointer.type->length ||
        pointer.type->bits < 32 || memory->unit_bytes < 4 || pointer.flat_bytes % 4)
        import_refuse(im, KIND_UNSUPPORTED,
                      "an atomic needs a number of 32 or 64 bits in a buffer, a texture or shared memory");
    return arena_copy(im->memory, &pointer, sizeof pointer);
}

static ir_node *atomic(importer *im, const import_pointer *pointer, ir_atomic kind, ir_node *value, ir_node *comparand)
{
    const import_type *type = pointer->type;
    if (type->bits == 64)
        return update_bits(im, *pointer, kind, value->type == IR_F64 ? value : long_extend(im, value, true), comparand);
    comparand = comparand && comparand->type == IR_F32 ? as_bits(im, comparand) : comparand;
    ir_node *old = update_bits(im, *pointer, kind, value->type == IR_F32 ? as_bits(im, value) : value, comparand);
    return import_from_words(im, type->scalar, &old);
}

/* Tries to swap the new value in until no other thread has got there first. */
static ir_node *real_atomic(importer *im, const import_pointer *pointer, ir_op op, ir_node *value)
{
    bool is_double = value->type == IR_F64;
    ir_variable *seen = ir_variable_create(im->b.kernel, value->type);
    set_variable(im, seen, atomic(im, pointer, IR_ATOMIC_OR, integer(im, 0), NULL));
    ir_node *loop = import_begin(im, IR_LOOP, NULL), *expected = ir_get(&im->b, seen);
    ir_node *expected_bits = is_double ? expected : as_bits(im, expected);
    ir_node *old = atomic(im, pointer, IR_ATOMIC_COMPARE_EXCHANGE, binary(im, op, expected, value), expected_bits);
    set_variable(im, seen, old);
    import_begin(im, IR_IF, binary(im, IR_EQ, is_double ? old : as_bits(im, old), expected_bits));
    ir_break(&im->b, loop);
    import_leave(im);
    import_leave(im);
    return ir_get(&im->b, seen);
}

static ir_node *import_atomic(importer *im)
{
    static const struct {
        SpvOp opcode;
        ir_atomic kind;
    } plain[] = {
        {SpvOpAtomicIAdd, IR_ATOMIC_ADD},  {SpvOpAtomicAnd, IR_ATOMIC_AND},   {SpvOpAtomicOr, IR_ATOMIC_OR},
        {SpvOpAtomicXor, IR_ATOMIC_XOR},   {SpvOpAtomicUMin, IR_ATOMIC_UMIN}, {SpvOpAtomicUMax, IR_ATOMIC_UMAX},
        {SpvOpAtomicSMin, IR_ATOMIC_SMIN}, {SpvOpAtomicSMax, IR_ATOMIC_SMAX}, {SpvOpAtomicExchange, IR_ATOMIC_EXCHANGE},
    };
    const import_pointer *pointer = atomic_pointer(im, 3);
    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        if (plain[i].opcode == im->now->opcode)
            return atomic(im, pointer, plain[i].kind, scalar_operand(im, 6), NULL);
    }
    switch (im->now->opcode) {
    case SpvOpAtomicLoad: return atomic(im, pointer, IR_ATOMIC_OR, integer(im, 0), NULL);
    case SpvOpAtomicIIncrement: return atomic(im, pointer, IR_ATOMIC_ADD, integer(im, 1), NULL);
    case SpvOpAtomicIDecrement: return atomic(im, pointer, IR_ATOMIC_ADD, integer(im, UINT32_MAX), NULL);
    case SpvOpAtomicISub:
        return atomic(im, pointer, IR_ATOMIC_ADD, binary(im, IR_SUB, integer(im, 0), scalar_operand(im, 6)), NULL);
    case SpvOpAtomicFAddEXT: return real_atomic(im, pointer, IR_FADD, scalar_operand(im, 6));
    case SpvOpAtomicFMinEXT: return real_atomic(im, pointer, IR_FMIN, scalar_operand(im, 6));
    case SpvOpAtomicFMaxEXT: return real_atomic(im, pointer, IR_FMAX, scalar_operand(im, 6));
    default: return atomic(im, pointer, IR_ATOMIC_COMPARE_EXCHANGE, scalar_operand(im, 7), scalar_operand(im, 8));
    }
}

static void fence(importer *im, ir_op op, uint32_t scope, uint32_t semantics)
{
    uint32_t device = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask |
                      SpvMemorySemanticsAtomicCounterMemoryMask;
    uint32_t flags = (semantics & SpvMemorySemanticsWorkgroupMemoryMask ? IR_FENCE_SHARED : 0) |
                     (semantics & device ? IR_FENCE_DEVICE : 0);
    if (flags && im->options->is_checked && (scope == SpvScopeWorkgroup || scope == SpvScopeSubgroup))
        flags |= IR_FENCE_GROUP;
    if (flags || op == IR_BARRIER)
        ir_build(&im->b, op, IR_VOID, NULL, 0)->bits = flags;
}

/* An atomic that releases has a fence before it, and one that acquires has a fence after it. */
static void fence_atomic(importer *im, uint32_t scope_word, uint32_t order)
{
    uint32_t semantics = constant_operand(im, scope_word + 1);
    if (semantics & (order | SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask))
        fence(im, IR_FENCE, constant_operand(im, scope_word), semantics);
}

bool import_synchronization(importer *im)
{
    SpvOp opcode = im->now->opcode;
    if (opcode == SpvOpControlBarrier) {
        /* A wave is one batch, so its threads are always together. */
        bool is_wave = constant_operand(im, 1) == SpvScopeSubgroup;
        if (is_wave)
            import_wave_size(im);
        fence(im, is_wave ? IR_FENCE : IR_BARRIER, constant_operand(im, 2), constant_operand(im, 3));
        if (is_wave && im->options->is_checked)
            ir_build(&im->b, IR_FENCE, IR_VOID, NULL, 0)->bits = IR_FENCE_WAVE;
    } else if (opcode == SpvOpMemoryBarrier) {
        fence(im, IR_FENCE, constant_operand(im, 1), constant_operand(im, 2));
    } else if (opcode == SpvOpAtomicStore) {
        fence_atomic(im, 2, SpvMemorySemanticsReleaseMask);
        atomic(im, atomic_pointer(im, 1), IR_ATOMIC_EXCHANGE, scalar_operand(im, 4), NULL);
    } else if ((opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor) || opcode == SpvOpAtomicFAddEXT ||
               opcode == SpvOpAtomicFMinEXT || opcode == SpvOpAtomicFMaxEXT) {
        fence_atomic(im, 4, SpvMemorySemanticsReleaseMask);
        ir_node *old = import_atomic(im);
        fence_atomic(im, 4, SpvMemorySemanticsAcquireMask);
        *import_result(im) = old;
    } else {
        return false;
    }
    return true;
}
