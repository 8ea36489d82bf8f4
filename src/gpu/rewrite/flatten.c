/* flatten.c: for GPUs that lay a block out only as std140 or std430. A block whose offsets are any others becomes an
 * array of words (of uvec4, for constants), and each access finds its words by the old offsets. So do constants where
 * an index may run over an array and, on OpenGL ES, blocks with a matrix, whose majorness drivers often get wrong. */
#include "gpu/rewrite/editor.h"

#include <spirv/unified1/GLSL.std.450.h>

enum { WORD_BYTES = 4, ROW_WORDS = 4, ROW_BYTES = 16, COPY_LIMIT_WORDS = 1 << 16, PART_LIMIT = 1 << 14 };

typedef struct flat_buffer {
    const editor_resource *resource;
    bool is_flat, is_constants;
    bool compares_signed; /* GLSL takes an atomic's sign from its memory, so this needs a second view, as int */
    SpvStorageClass storage;
    uint32_t signed_view;
} flat_buffer;

/* Where a pointer leads. Offsets and strides count words. */
typedef struct address {
    const flat_buffer *buffer;
    const spirv_instruction *type;
    uint32_t offset, varying_offset; /* a number, and the id of a uint or 0 */
    bool varies_within_row;
    uint32_t column_stride, component_stride;
} address;

typedef struct buffer_words {
    flat_buffer *buffers; /* by binding */
    address **addresses;  /* by id */
    uint32_t uint_type, int_type;
    uint32_t copied_words; /* by the current instruction */
} buffer_words;

typedef struct layout {
    uint32_t size, alignment; /* both 0 where the type's decorations are not GLSL's own */
} layout;

static uint32_t part_count(const editor *edit, const spirv_instruction *type)
{
    uint32_t count = type->opcode == SpvOpTypeStruct ? type->word_count - 2 : spirv_word(type, 3);
    if (type->opcode == SpvOpTypeArray)
        spirv_constant(&edit->module, count, &count);
    return count;
}

static layout vector_layout(uint32_t length, uint32_t scalar_bytes)
{
    return (layout){length * scalar_bytes, (length + (length == 3)) * scalar_bytes};
}

/* `owner` and `member` are what holds it, which has a matrix's decorations. */
static layout standard_layout(const editor *edit, const spirv_instruction *type, uint32_t least_alignment,
                              uint32_t owner, uint32_t member)
{
    const spirv_instruction *inner = spirv_operand(&edit->module, type, 2);
    layout whole = {0, least_alignment}, part;
    uint32_t given = 0, count = part_count(edit, type);
    switch (type->opcode) {
    case SpvOpTypeInt:
    case SpvOpTypeFloat: return vector_layout(1, spirv_word(type, 2) / 8);
    case SpvOpTypePointer: return vector_layout(1, sizeof(uint64_t));
    case SpvOpTypeVector: return vector_layout(count, spirv_word(inner, 2) / 8);
    case SpvOpTypeMatrix:
        if (edit->options->for_gles && !edit->options->for_export)
            return (layout){0};
        part = standard_layout(edit, inner, least_alignment, owner, member);
        if (spirv_member_decoration(&edit->module, owner, member, SpvDecorationRowMajor, NULL)) {
            part = vector_layout(count, part.size / part_count(edit, inner));
            count = part_count(edit, inner);
        }
        spirv_member_decoration(&edit->module, owner, member, SpvDecorationMatrixStride, &given);
        break;
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        part = standard_layout(edit, inner, least_alignment, owner, member);
        spirv_decoration(&edit->module, type->result, SpvDecorationArrayStride, &given);
        break;
    case SpvOpTypeStruct:
        for (uint32_t i = 0; i < count; i++) {
            part = standard_layout(edit, spirv_operand(&edit->module, type, 2 + i), least_alignment, type->result, i);
            spirv_member_decoration(&edit->module, type->result, i, SpvDecorationOffset, &given);
            if (!part.alignment || given != ROUND_UP(whole.size, part.alignment))
                return (layout){0};
            whole = (layout){given + part.size, MAX(whole.alignment, part.alignment)};
        }
        return (layout){ROUND_UP(whole.size, whole.alignment), whole.alignment};
    default: return (layout){0};
    }
    whole = (layout){given * count, MAX(whole.alignment, part.alignment)};
    return part.alignment && given == ROUND_UP(part.size, whole.alignment) ? whole : (layout){0};
}

static bool is_signed_atomic(SpvOp opcode)
{
    return opcode == SpvOpAtomicSMin || opcode == SpvOpAtomicSMax;
}

static void note_use(editor *edit, const spirv_instruction *use, bool has_narrow_constants)
{
    const editor_resource *resource = editor_resource_of(edit, spirv_word(use, 3));
    flat_buffer *buffer = resource ? &edit->buffer_words->buffers[resource->index] : NULL;
    if (buffer && edit->options->for_gles && use->opcode >= SpvOpAtomicSMin && use->opcode <= SpvOpAtomicUMax) {
        buffer->compares_signed |= is_signed_atomic(use->opcode);
        buffer->is_flat |= is_signed_atomic(use->opcode) != (spirv_word(editor_type_of(edit, use->result), 3) != 0);
    }
    bool may_run_over = buffer && use->opcode == SpvOpAccessChain && edit->kernel->program->rules.defines_bounds &&
                        buffer->is_constants && editor_pointee(edit, resource->variable)->opcode == SpvOpTypeStruct &&
                        !edit->options->for_export && !has_narrow_constants;
    for (uint32_t i = 4, index; may_run_over && i < use->word_count; i++)
        buffer->is_flat |= !spirv_constant(&edit->module, use->words[i], &index);
}

/* Says whether there is anything to do. */
static bool choose_buffers(editor *edit)
{
    buffer_words *pass = edit->buffer_words = ARENA_NEW(edit->memory, buffer_words);
    pass->buffers = ARENA_ARRAY(edit->memory, flat_buffer, edit->kernel->binding_count);
    pass->addresses = ARENA_ARRAY(edit->memory, address *, edit->module.id_bound);
    for (uint32_t i = 0; i < edit->kernel->binding_count; i++) {
        const spirv_instruction *block = editor_pointee(edit, edit->resources[i].variable);
        flat_buffer *buffer = &pass->buffers[i];
        buffer->resource = &edit->resources[i];
        buffer->is_constants = !edit->kernel->bindings[i].is_storage;
        buffer->is_flat = block->opcode == SpvOpTypeStruct && !edit->options->has_scalar_layout &&
                          !standard_layout(edit, block, buffer->is_constants ? ROW_BYTES : 1, 0, 0).alignment;
    }
    bool is_narrow =
        gpu_module_declares(&edit->module, SpvOpCapability, SpvCapabilityUniformAndStorageBuffer16BitAccess);
    SPIRV_FOR_EACH_IN_CODE (each, &edit->module)
        note_use(edit, each, is_narrow);
    bool has_any = false;
    for (uint32_t i = 0; i < edit->kernel->binding_count; i++)
        has_any |= pass->buffers[i].is_flat;
    return has_any;
}

static uint32_t number(editor *edit, uint32_t value)
{
    return builder_word(edit->out, edit->buffer_words->uint_type, value);
}

/* `left` may be 0, for none. */
static uint32_t combine(editor *edit, SpvOp opcode, uint32_t left, uint32_t right)
{
    return left ? builder_value(edit->out, opcode, edit->buffer_words->uint_type, WORDS(left, right)) : right;
}

static uint32_t add_number(editor *edit, uint32_t left, uint32_t value)
{
    return left && !value ? left : combine(edit, SpvOpIAdd, left, number(edit, value));
}

static uint32_t reinterpret(editor *edit, uint32_t to_type, uint32_t from_type, uint32_t value)
{
    return to_type == from_type ? value : builder_value(edit->out, SpvOpBitcast, to_type, WORDS(value));
}

static uint32_t row_count(const editor *edit, const flat_buffer *buffer)
{
    return ROUND_UP(MAX(edit->kernel->bindings[buffer->resource->index].resource->stride_bytes, 1), ROW_BYTES) /
           ROW_BYTES;
}

static void declare_view(editor *edit, const flat_buffer *buffer, uint32_t variable, uint32_t word_type)
{
    const program_binding *binding = &edit->kernel->bindings[buffer->resource->index];
    uint32_t array;
    if (buffer->is_constants) {
        uint32_t row = builder_type(edit->out, SpvOpTypeVector, WORDS(word_type, ROW_WORDS));
        array = builder_distinct_type(edit->out, SpvOpTypeArray, WORDS(row, number(edit, row_count(edit, buffer))));
    } else {
        array = builder_distinct_type(edit->out, SpvOpTypeRuntimeArray, WORDS(word_type));
    }
    uint32_t block = builder_distinct_type(edit->out, SpvOpTypeStruct, WORDS(array));
    builder_decorate(edit->out, array, WORDS(SpvDecorationArrayStride, buffer->is_constants ? ROW_BYTES : WORD_BYTES));
    builder_decorate(edit->out, block, WORDS(SpvDecorationBlock));
    builder_decorate_member(edit->out, block, 0, WORDS(SpvDecorationOffset, 0));
    if (!buffer->is_constants && !binding->is_written)
        builder_decorate_member(edit->out, block, 0, WORDS(SpvDecorationNonWritable));

    const spirv_instruction *old = editor_pointee(edit, buffer->resource->variable);
    bool is_coherent = buffer->compares_signed;
    for (uint32_t i = 0; i < part_count(edit, old); i++)
        is_coherent |= spirv_member_decoration(&edit->module, old->result, i, SpvDecorationCoherent, NULL);
    if (is_coherent)
        builder_decorate_member(edit->out, block, 0, WORDS(SpvDecorationCoherent));
    uint32_t pointer = builder_type(edit->out, SpvOpTypePointer, WORDS(buffer->storage, block));
    builder_emit(edit->out, SpvOpVariable, WORDS(pointer, variable, buffer->storage));
}

static bool declare(editor *edit, const spirv_instruction *variable)
{
    buffer_words *pass = edit->buffer_words;
    const editor_resource *resource = editor_resource_of(edit, variable->result);
    flat_buffer *buffer = resource ? &pass->buffers[resource->index] : NULL;
    if (!buffer || !buffer->is_flat)
        return false;
    pass->uint_type = builder_type(edit->out, SpvOpTypeInt, WORDS(32, 0));
    pass->int_type = builder_type(edit->out, SpvOpTypeInt, WORDS(32, 1));
    buffer->storage = buffer->is_constants ? (SpvStorageClass)spirv_word(variable, 3) : SpvStorageClassStorageBuffer;
    declare_view(edit, buffer, variable->result, pass->uint_type);
    if (buffer->compares_signed) {
        const program_binding *binding = &edit->kernel->bindings[resource->index];
        declare_view(edit, buffer, buffer->signed_view = builder_id(edit->out), pass->int_type);
        builder_decorate(edit->out, buffer->signed_view, WORDS(SpvDecorationDescriptorSet, binding->set));
        builder_decorate(edit->out, buffer->signed_view, WORDS(SpvDecorationBinding, binding->binding));
    }
    pass->addresses[variable->result] =
        ARENA_MAKE(edit->memory, address, .buffer = buffer, .type = editor_pointee(edit, variable->result));
    return true;
}

/* The distance between the parts of an array, a matrix or a vector. */
static uint32_t stride_of(const editor *edit, const address *at)
{
    uint32_t stride_bytes = 0;
    if (at->type->opcode == SpvOpTypeVector)
        return at->component_stride;
    if (at->type->opcode == SpvOpTypeMatrix)
        return at->column_stride;
    spirv_decoration(&edit->module, at->type->result, SpvDecorationArrayStride, &stride_bytes);
    return stride_bytes / WORD_BYTES;
}

static address part_of(const editor *edit, address at, uint32_t index)
{
    if (at.type->opcode != SpvOpTypeStruct) {
        at.offset += index * stride_of(edit, &at);
        at.type = spirv_operand(&edit->module, at.type, 2);
        return at;
    }
    uint32_t offset_bytes = 0, matrix_bytes = WORD_BYTES;
    spirv_member_decoration(&edit->module, at.type->result, index, SpvDecorationOffset, &offset_bytes);
    spirv_member_decoration(&edit->module, at.type->result, index, SpvDecorationMatrixStride, &matrix_bytes);
    bool is_row_major = spirv_member_decoration(&edit->module, at.type->result, index, SpvDecorationRowMajor, NULL);
    at.offset += offset_bytes / WORD_BYTES;
    at.column_stride = is_row_major ? 1 : matrix_bytes / WORD_BYTES;
    at.component_stride = is_row_major ? matrix_bytes / WORD_BYTES : 1;
    at.type = spirv_operand(&edit->module, at.type, 2 + index);
    return at;
}

static void follow_chain(editor *edit, const spirv_instruction *chain, address at)
{
    buffer_words *pass = edit->buffer_words;
    for (uint32_t i = 4; i < chain->word_count; i++) {
        uint32_t index = 0, id = chain->words[i];
        if (!spirv_constant(&edit->module, id, &index)) {
            uint32_t stride = stride_of(edit, &at);
            uint32_t step = reinterpret(edit, pass->uint_type, editor_type_of(edit, id)->result, id);
            if (stride != 1)
                step = combine(edit, SpvOpIMul, step, number(edit, stride));
            at.varying_offset = combine(edit, SpvOpIAdd, at.varying_offset, step);
            at.varies_within_row |= stride % ROW_WORDS != 0;
        }
        at = part_of(edit, at, index);
    }
    pass->addresses[chain->result] = arena_copy(edit->memory, &at, sizeof at);
}

static uint32_t word_pointer(editor *edit, const address *at, uint32_t word_type)
{
    const flat_buffer *buffer = at->buffer;
    uint32_t variable = word_type == edit->buffer_words->int_type ? buffer->signed_view : buffer->resource->variable;
    uint32_t pointer = builder_type(edit->out, SpvOpTypePointer, WORDS(buffer->storage, word_type));
    uint32_t member = number(edit, 0), row, component;
    if (!buffer->is_constants)
        return builder_value(edit->out, SpvOpAccessChain, pointer,
                             WORDS(variable, member, add_number(edit, at->varying_offset, at->offset)));
    if (at->varies_within_row) {
        uint32_t word = add_number(edit, at->varying_offset, at->offset);
        row = combine(edit, SpvOpUDiv, word, number(edit, ROW_WORDS));
        component = combine(edit, SpvOpUMod, word, number(edit, ROW_WORDS));
    } else {
        row = at->varying_offset ? combine(edit, SpvOpUDiv, at->varying_offset, number(edit, ROW_WORDS)) : 0;
        row = add_number(edit, row, at->offset / ROW_WORDS);
        component = number(edit, at->offset % ROW_WORDS);
    }
    /* Compilers refuse an index that they work out to be outside, even where it is never reached. */
    if (at->varying_offset)
        row = editor_math(edit, GLSLstd450UMin, word_type, WORDS(row, number(edit, row_count(edit, buffer) - 1)));
    return builder_value(edit->out, SpvOpAccessChain, pointer, WORDS(variable, member, row, component));
}

/* Of a scalar; 0 for anything else. */
static uint32_t word_count(editor *edit, const address *at)
{
    bool is_scalar = at->type->opcode == SpvOpTypeInt || at->type->opcode == SpvOpTypeFloat;
    if (is_scalar && spirv_word(at->type, 2) < 32)
        editor_refuse(edit, at->buffer->resource, "packs narrow values in a way that this device lacks");
    return is_scalar ? (spirv_word(at->type, 2) + 31) / 32 : 0;
}

static uint32_t words_type(editor *edit, uint32_t count)
{
    uint32_t word = edit->buffer_words->uint_type;
    return count == 1 ? word : builder_type(edit->out, SpvOpTypeVector, WORDS(word, count));
}

/* How many parts to copy one by one; none once the copy has grown too large. */
static uint32_t parts_to_copy(editor *edit, const address *at)
{
    uint32_t count = part_count(edit, at->type);
    if (count <= PART_LIMIT && (edit->buffer_words->copied_words += count) <= COPY_LIMIT_WORDS)
        return count;
    editor_refuse(edit, at->buffer->resource,
                  "has an array copied whole that is too long for this device; copy it in a loop");
    return 0;
}

static uint32_t load(editor *edit, address at)
{
    uint32_t word = edit->buffer_words->uint_type, width = word_count(edit, &at), words[2] = {0};
    for (uint32_t i = 0; i < width; i++, at.offset++)
        words[i] = builder_value(edit->out, SpvOpLoad, word, WORDS(word_pointer(edit, &at, word)));
    if (width == 2)
        words[0] = builder_value(edit->out, SpvOpCompositeConstruct, words_type(edit, 2), WORDS(words[0], words[1]));
    if (width)
        return reinterpret(edit, at.type->result, words_type(edit, width), words[0]);
    uint32_t count = parts_to_copy(edit, &at), *parts = ARENA_ARRAY(edit->memory, uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = load(edit, part_of(edit, at, i));
    return builder_value(edit->out, SpvOpCompositeConstruct, at.type->result, (builder_words){parts, count});
}

static void store(editor *edit, address at, uint32_t value)
{
    uint32_t word = edit->buffer_words->uint_type, width = word_count(edit, &at);
    uint32_t words = width ? reinterpret(edit, words_type(edit, width), at.type->result, value) : 0;
    for (uint32_t i = 0; i < width; i++, at.offset++) {
        uint32_t bits = width == 1 ? words : builder_value(edit->out, SpvOpCompositeExtract, word, WORDS(words, i));
        builder_emit(edit->out, SpvOpStore, WORDS(word_pointer(edit, &at, word), bits));
    }
    if (width)
        return;
    for (uint32_t i = 0, count = parts_to_copy(edit, &at); i < count; i++) {
        address part = part_of(edit, at, i);
        store(edit, part, builder_value(edit->out, SpvOpCompositeExtract, part.type->result, WORDS(value, i)));
    }
}

static void measure(editor *edit, const spirv_instruction *query, address block)
{
    address array = part_of(edit, block, spirv_word(query, 4));
    uint32_t words =
        builder_value(edit->out, SpvOpArrayLength, query->type, WORDS(block.buffer->resource->variable, 0));
    if (array.offset)
        words = combine(edit, SpvOpISub, words, number(edit, array.offset));
    builder_emit(edit->out, SpvOpUDiv, WORDS(query->type, query->result, words, number(edit, stride_of(edit, &array))));
}

static void update(editor *edit, const spirv_instruction *atomic, address at)
{
    const buffer_words *pass = edit->buffer_words;
    uint32_t word_type = is_signed_atomic(atomic->opcode) ? pass->int_type : pass->uint_type;
    uint32_t first_value = atomic->opcode == SpvOpAtomicCompareExchange ? 7 : 6;
    uint32_t *words = arena_copy(edit->memory, atomic->words, atomic->word_count * sizeof *words);
    for (uint32_t i = first_value; i < atomic->word_count; i++)
        words[i] = reinterpret(edit, word_type, atomic->type, words[i]);
    words[3] = word_pointer(edit, &at, word_type);
    uint32_t old =
        builder_value(edit->out, atomic->opcode, word_type, (builder_words){words + 3, atomic->word_count - 3});
    builder_emit(edit->out, word_type == atomic->type ? SpvOpCopyObject : SpvOpBitcast,
                 WORDS(atomic->type, atomic->result, old));
}

static const address *address_of(const editor *edit, const spirv_instruction *instruction, uint32_t word)
{
    uint32_t id = spirv_word(instruction, word);
    return id < edit->module.id_bound ? edit->buffer_words->addresses[id] : NULL;
}

static bool copy_memory(editor *edit, const spirv_instruction *copy)
{
    const address *to = address_of(edit, copy, 1), *from = address_of(edit, copy, 2);
    if (!to && !from)
        return false;
    uint32_t value =
        from ? load(edit, *from) : builder_value(edit->out, SpvOpLoad, to->type->result, WORDS(copy->words[2]));
    if (to)
        store(edit, *to, value);
    else
        builder_emit(edit->out, SpvOpStore, WORDS(copy->words[1], value));
    return true;
}

static bool flatten(editor *edit, const spirv_instruction *instruction)
{
    SpvOp opcode = instruction->opcode;
    const address *at = address_of(edit, instruction, instruction->result ? 3 : 1);
    edit->buffer_words->copied_words = 0;
    if (opcode == SpvOpVariable)
        return declare(edit, instruction);
    if (opcode == SpvOpCopyMemory)
        return copy_memory(edit, instruction);
    if (!at)
        return false;

    if (opcode == SpvOpAccessChain || opcode == SpvOpInBoundsAccessChain || opcode == SpvOpCopyObject)
        follow_chain(edit, instruction, *at);
    else if (opcode == SpvOpLoad)
        builder_emit(edit->out, SpvOpCopyObject, WORDS(instruction->type, instruction->result, load(edit, *at)));
    else if (opcode == SpvOpStore || opcode == SpvOpAtomicStore)
        store(edit, *at, spirv_word(instruction, opcode == SpvOpStore ? 2 : 4));
    else if (opcode == SpvOpArrayLength)
        measure(edit, instruction, *at);
    else if (opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor)
        update(edit, instruction, *at);
    else
        return false;
    return true;
}

const program_kernel *gpu_flatten(arena *memory, const program_kernel *kernel, const rewrite_options *options,
                                  treadle_error *error)
{
    editor edit = {.memory = memory, .error = error, .kernel = kernel, .options = options};
    if (!editor_open(&edit) || !choose_buffers(&edit))
        return failed(error) ? NULL : kernel;
    editor_walk(&edit, (const editor_part[]){flatten}, 1);
    program_kernel *flattened = arena_copy(memory, kernel, sizeof *kernel);
    flattened->words = builder_finish(edit.out, &flattened->word_count);
    return failed(error) ? NULL : flattened;
}
