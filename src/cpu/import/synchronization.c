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
    const import_type *type = pointer.type;
    if (!memory || (memory->space != IR_SPACE_DEVICE && memory->space != IR_SPACE_SHARED))
        import_refuse(im, KIND_UNSUPPORTED, "an atomic needs a number in a buffer, a texture or shared memory");
    if (is_half(type) && memory->space == IR_SPACE_DEVICE && memory->unit_bytes > 1 && pointer.flat_bytes != 1)
        pointer = import_with_unit(im, pointer, 2);
    else if (is_half(type) ? import_has_layout(im, memory)
                           : type->length || type->bits < 32 || memory->unit_bytes < 4 || pointer.flat_bytes % 4)
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device has no atomics on %u bits here", type->bits);
    return arena_copy(im->memory, &pointer, sizeof pointer);
}

/* These two go between a number and what its memory holds. */
static ir_node *encode(importer *im, const import_pointer *pointer, ir_node *x)
{
    if (pointer->type->bits == 64)
        return x->type == IR_F64 ? x : long_extend(im, x, true);
    if (x->type == IR_F32 && pointer->memory->unit_bytes == 2)
        return unary(im, IR_F_TO_HALF, x);
    return x->type == IR_F32 ? as_bits(im, x) : x;
}

static ir_node *decode(importer *im, const import_pointer *pointer, ir_node *bits)
{
    if (pointer->type->bits == 64)
        return bits;
    return pointer->memory->unit_bytes == 2 ? unary(im, IR_HALF_TO_F, bits)
                                            : import_from_words(im, pointer->type->scalar, &bits);
}

static ir_node *atomic(importer *im, const import_pointer *pointer, ir_atomic kind, ir_node *value, ir_node *comparand)
{
    value = encode(im, pointer, value);
    return decode(im, pointer,
                  update_bits(im, *pointer, kind, value, comparand ? encode(im, pointer, comparand) : NULL));
}

/* Tries to swap the new value in until no other thread has got there first. */
static ir_node *real_atomic(importer *im, const import_pointer *pointer, ir_op op, ir_node *value)
{
    ir_node *first = update_bits(im, *pointer, IR_ATOMIC_OR, encode(im, pointer, integer(im, 0)), NULL);
    ir_variable *seen = ir_variable_create(im->b.kernel, first->type);
    set_variable(im, seen, first);
    ir_node *loop = import_begin(im, IR_LOOP, NULL), *expected = ir_get(&im->b, seen);
    ir_node *wanted = import_fit(im, pointer->type, binary(im, op, decode(im, pointer, expected), value));
    ir_node *old = update_bits(im, *pointer, IR_ATOMIC_COMPARE_EXCHANGE, encode(im, pointer, wanted), expected);
    set_variable(im, seen, old);
    import_end_loop(im, loop, binary(im, IR_EQ, old, expected));
    return decode(im, pointer, ir_get(&im->b, seen));
}

/* A vector of halves has an atomic for each component. */
static ir_node *import_atomic(importer *im, import_pointer place, uint32_t index)
{
    static const struct {
        SpvOp opcode;
        ir_atomic kind;
    } plain[] = {
        {SpvOpAtomicIAdd, IR_ATOMIC_ADD},  {SpvOpAtomicAnd, IR_ATOMIC_AND},   {SpvOpAtomicOr, IR_ATOMIC_OR},
        {SpvOpAtomicXor, IR_ATOMIC_XOR},   {SpvOpAtomicUMin, IR_ATOMIC_UMIN}, {SpvOpAtomicUMax, IR_ATOMIC_UMAX},
        {SpvOpAtomicSMin, IR_ATOMIC_SMIN}, {SpvOpAtomicSMax, IR_ATOMIC_SMAX}, {SpvOpAtomicExchange, IR_ATOMIC_EXCHANGE},
    };
    const import_pointer *pointer = &place;
    import_advance(im, &place, integer(im, index), place.memory->unit_bytes);
    ir_node *value = im->now->word_count > 6 ? component(operand(im, 6), index) : NULL;
    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        if (plain[i].opcode == im->now->opcode)
            return atomic(im, pointer, plain[i].kind, value, NULL);
    }
    switch (im->now->opcode) {
    case SpvOpAtomicLoad: return atomic(im, pointer, IR_ATOMIC_OR, integer(im, 0), NULL);
    case SpvOpAtomicIIncrement: return atomic(im, pointer, IR_ATOMIC_ADD, integer(im, 1), NULL);
    case SpvOpAtomicIDecrement: return atomic(im, pointer, IR_ATOMIC_ADD, integer(im, UINT32_MAX), NULL);
    case SpvOpAtomicISub: return atomic(im, pointer, IR_ATOMIC_ADD, binary(im, IR_SUB, integer(im, 0), value), NULL);
    case SpvOpAtomicFAddEXT: return real_atomic(im, pointer, IR_FADD, value);
    case SpvOpAtomicFMinEXT: return real_atomic(im, pointer, IR_FMIN, value);
    case SpvOpAtomicFMaxEXT: return real_atomic(im, pointer, IR_FMAX, value);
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
        const import_pointer *pointer = atomic_pointer(im, 3);
        ir_node **old = import_result(im);
        for (uint32_t i = 0; i < result_type(im)->scalar_count; i++)
            old[i] = import_atomic(im, *pointer, i);
        fence_atomic(im, 4, SpvMemorySemanticsAcquireMask);
    } else {
        return false;
    }
    return true;
}
