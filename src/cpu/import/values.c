/* values.c: types, constants, and the instructions that only rearrange scalars. Types and constants are read when
 * first used, so a module may declare what the CPU device lacks as long as the kernel leaves it alone. */
#include <string.h>

#include "cpu/import/importer.h"

/* The HLSL front end's matrices are arrays of rows. */
enum { MATRIX_SCALARS = 16, SHORT_ARRAY_SCALARS = 8 };

static const import_type *find_type(importer *im, uint32_t id, uint32_t depth);

static uint32_t saturate(uint64_t count)
{
    return (uint32_t)MIN(count, UINT32_MAX);
}

static void read_scalar_type(importer *im, import_type *type, const spirv_instruction *definition)
{
    uint32_t bits = type->bits = type->kind == SpvOpTypeBool ? 32 : spirv_word(definition, 2);
    type->is_real = type->kind == SpvOpTypeFloat;
    type->is_signed = type->kind == SpvOpTypeInt && spirv_word(definition, 3);
    if (type->is_real && definition->word_count > 3)
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device does not support bfloat16 or floats of 8 bits or less");
    if (bits != 16 && bits != 32 && bits != 64 && (bits != 8 || type->is_real))
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device does not support numbers of %u bits", bits);
    if (type->is_real)
        import_check_float_modes(im, bits);
    type->scalar = bits == 64 ? IR_F64 : type->is_real ? IR_F32 : type->kind == SpvOpTypeInt ? IR_I32 : IR_BOOL;
    type->scalar_count = type->slot_count = 1;
    type->packed_bytes = MAX(bits / 8, 4);
    type->widest_bits = bits;
}

/* A device address is a number, and what it points at is read only when it is followed, since that may hold another. */
static void read_pointer_type(importer *im, import_type *type, const spirv_instruction *definition, uint32_t depth)
{
    if (spirv_word(definition, 2) != SpvStorageClassPhysicalStorageBuffer) {
        type->element = find_type(im, spirv_word(definition, 3), depth + 1);
        return;
    }
    type->scalar = IR_F64;
    type->bits = type->widest_bits = 64;
    type->scalar_count = type->slot_count = 1;
    type->packed_bytes = 8;
}

static void read_repeated_type(importer *im, import_type *type, const spirv_instruction *definition, uint32_t depth)
{
    const import_type *element = type->element = find_type(im, spirv_word(definition, 2), depth + 1);
    bool is_array = type->kind == SpvOpTypeArray || type->kind == SpvOpTypeRuntimeArray;
    if (type->kind == SpvOpTypeArray && !spirv_constant(&im->module, spirv_word(definition, 3), &type->length))
        import_refuse(im, KIND_UNSUPPORTED, "an array's length is not a plain constant");
    if (!is_array) {
        type->length = spirv_word(definition, 3);
        type->scalar = element->scalar;
        type->bits = element->bits;
        type->is_real = element->is_real;
        type->is_signed = element->is_signed;
        if (type->length > 4)
            import_refuse(im, KIND_UNSUPPORTED, "the CPU device does not support vectors of %u", type->length);
    }
    type->scalar_count = saturate((uint64_t)element->scalar_count * type->length);
    type->packed_bytes = saturate((uint64_t)element->packed_bytes * type->length);
    type->widest_bits = element->widest_bits;
    bool is_short = element->scalar && type->scalar_count <= (type->length <= 4 ? MATRIX_SCALARS : SHORT_ARRAY_SCALARS);
    type->needs_memory = is_array && type->scalar_count && (!is_short || im->options->is_checked);
    type->slot_count = type->needs_memory ? 1 : type->scalar_count;
}

static void read_struct_type(importer *im, import_type *type, const spirv_instruction *definition, uint32_t depth)
{
    type->length = definition->word_count - 2;
    type->members = ARENA_ARRAY(im->memory, const import_type *, type->length);
    for (uint32_t i = 0; i < type->length; i++) {
        const import_type *member = type->members[i] = find_type(im, definition->words[2 + i], depth + 1);
        type->scalar_count = saturate((uint64_t)type->scalar_count + member->scalar_count);
        type->packed_bytes = saturate((uint64_t)type->packed_bytes + member->packed_bytes);
        type->slot_count = saturate((uint64_t)type->slot_count + member->slot_count);
        type->widest_bits = MAX(type->widest_bits, member->widest_bits);
    }
}

static const import_type *find_type(importer *im, uint32_t id, uint32_t depth)
{
    const spirv_instruction *definition = spirv_definition(&im->module, id);
    if (definition->result && im->ids[id].type)
        return im->ids[id].type;
    if (depth > IMPORT_TYPE_DEPTH_LIMIT)
        import_refuse(im, KIND_TOO_LARGE, "types nest past the limit of %d levels", IMPORT_TYPE_DEPTH_LIMIT);

    import_type *type = ARENA_MAKE(im->memory, import_type, .kind = definition->opcode, .id = id);
    switch (type->kind) {
    case SpvOpTypeBool:
    case SpvOpTypeInt:
    case SpvOpTypeFloat: read_scalar_type(im, type, definition); break;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray: read_repeated_type(im, type, definition, depth); break;
    case SpvOpTypeStruct: read_struct_type(im, type, definition, depth); break;
    case SpvOpTypePointer: read_pointer_type(im, type, definition, depth); break;
    case SpvOpTypeVoid:
    case SpvOpTypeImage:
    case SpvOpTypeSampler:
    case SpvOpTypeSampledImage: break;
    default: import_refuse_opcode(im, type->kind);
    }
    return im->ids[id].type = type;
}

const import_type *import_find_type(importer *im, uint32_t id)
{
    return find_type(im, id, 0);
}

const import_type *import_part_type(const import_type *type, uint32_t index)
{
    return type->members ? type->members[index] : type->element;
}

static const import_type **list_leaves(importer *im, const import_type *type, const import_type **out)
{
    import_spend(im, 1);
    if (type->scalar && !type->length)
        *out++ = type;
    for (uint32_t i = 0; type->scalar_count && i < type->length; i++)
        out = list_leaves(im, import_part_type(type, i), out);
    return out;
}

static uint32_t count_scalars(importer *im, const import_type *type)
{
    if (type->scalar_count > IMPORT_SCALAR_LIMIT)
        import_refuse(im, KIND_TOO_LARGE, "a value that is copied whole passes the limit of %d scalars",
                      IMPORT_SCALAR_LIMIT);
    import_spend(im, type->scalar_count);
    return type->scalar_count;
}

const import_type **import_leaves(importer *im, const import_type *type)
{
    const import_type **leaves = ARENA_ARRAY(im->memory, const import_type *, count_scalars(im, type));
    list_leaves(im, type, leaves);
    return leaves;
}

ir_node **import_new_scalars(importer *im, const import_type *type)
{
    return ARENA_ARRAY(im->memory, ir_node *, MAX(count_scalars(im, type), 1));
}

ir_node **import_result(importer *im)
{
    const import_type *type = result_type(im);
    if ((type->kind == SpvOpTypePointer && !is_address(type)) ||
        (type->kind >= SpvOpTypeImage && type->kind <= SpvOpTypeSampledImage))
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device cannot choose among pointers or resources at run time");
    import_value *value = &im->ids[im->now->result].value;
    *value = (import_value){.type = type, .scalars = import_new_scalars(im, type)};
    return value->scalars;
}

static void concatenate(importer *im, const spirv_instruction *instruction, ir_node **out)
{
    for (uint32_t i = 3; i < instruction->word_count; i++) {
        const import_value *part = import_find_value(im, instruction->words[i]);
        if (!part->scalars)
            import_refuse(im, KIND_UNSUPPORTED, "the CPU device cannot hold a resource inside a struct or an array");
        memcpy(out, part->scalars, part->type->scalar_count * sizeof *out);
        out += part->type->scalar_count;
    }
}

static void read_constant(importer *im, const spirv_instruction *definition)
{
    const import_type *type = import_find_type(im, definition->type);
    ir_node **scalars = import_new_scalars(im, type);
    uint32_t low;
    if (definition->opcode == SpvOpConstantComposite || definition->opcode == SpvOpSpecConstantComposite) {
        concatenate(im, definition, scalars);
    } else if (definition->opcode == SpvOpConstantNull || definition->opcode == SpvOpUndef) {
        const import_type **leaves = import_leaves(im, type);
        bool is_followed = definition->opcode == SpvOpUndef && im->options->is_checked;
        ir_builder start = {im->b.kernel, im->b.kernel->body, im->b.kernel->body->first, im->b.location};
        for (uint32_t i = 0; i < type->scalar_count; i++)
            scalars[i] = is_followed ? ir_build(&start, IR_UNDEFINED, leaves[i]->scalar, NULL, 0)
                                     : ir_constant(im->b.kernel, leaves[i]->scalar, 0);
    } else if (spirv_constant(&im->module, definition->result, &low)) {
        uint64_t bits = (low | (uint64_t)spirv_word(definition, 4) << 32) & UINT64_MAX >> (64 - type->bits);
        scalars[0] = ir_constant(im->b.kernel, type->scalar,
                                 is_half(type) ? ir_evaluate(IR_HALF_TO_F, IR_F32, IR_I32, &bits) : bits);
    } else {
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device cannot use %%%u, the result of SPIR-V's opcode %u",
                      definition->result, definition->opcode);
    }
    im->ids[definition->result].value = (import_value){.type = type, .scalars = scalars};
}

const import_value *import_find_value(importer *im, uint32_t id)
{
    const spirv_instruction *definition = spirv_definition(&im->module, id);
    if (!definition->type)
        import_refuse(im, KIND_SPIRV, "this is not valid SPIR-V: %%%u is not a value", id);
    if (!im->ids[id].value.type)
        (definition->opcode == SpvOpVariable ? import_variable : read_constant)(im, definition);
    return &im->ids[id].value;
}

/* Where the part that the instruction's literals name starts. */
static uint32_t find_part(importer *im, const import_type *type, uint32_t first_word)
{
    uint32_t start = 0;
    for (uint32_t at = first_word; at < im->now->word_count; at++) {
        uint32_t index = word(im, at);
        for (uint32_t i = 0; type->members && i < index; i++)
            start += type->members[i]->scalar_count;
        start += type->members ? 0 : index * type->element->scalar_count;
        type = import_part_type(type, index);
    }
    return start;
}

static void extract(importer *im)
{
    const import_value *whole = operand(im, 3);
    ir_node **part = whole->scalars + find_part(im, whole->type, 4);
    memcpy(import_result(im), part, result_type(im)->scalar_count * sizeof *part);
}

static void insert(importer *im)
{
    const import_value *part = operand(im, 3), *whole = operand(im, 4);
    ir_node **out = import_result(im);
    memcpy(out, whole->scalars, whole->type->scalar_count * sizeof *out);
    memcpy(out + find_part(im, whole->type, 5), part->scalars, part->type->scalar_count * sizeof *out);
}

static void shuffle(importer *im)
{
    const import_value *first = operand(im, 3), *second = operand(im, 4);
    ir_node **out = import_result(im);
    for (uint32_t i = 0; 5 + i < im->now->word_count; i++) {
        uint32_t pick = word(im, 5 + i), split = first->type->length;
        out[i] = pick < split ? first->scalars[pick] : component(second, pick - split);
    }
}

static void extract_dynamic(importer *im)
{
    const import_value *vector = operand(im, 3);
    ir_node *index = word_operand(im, 4), *found = ir_constant(im->b.kernel, vector->type->scalar, 0);
    for (uint32_t i = 0; i < vector->type->length; i++)
        found = import_choose(im, vector->type, with_integer(im, IR_EQ, index, i), vector->scalars[i], found);
    *import_result(im) = found;
}

static void insert_dynamic(importer *im)
{
    const import_value *vector = operand(im, 3);
    ir_node *part = scalar_operand(im, 4), *index = word_operand(im, 5), **out = import_result(im);
    for (uint32_t i = 0; i < vector->type->length; i++)
        out[i] = import_choose(im, vector->type, with_integer(im, IR_EQ, index, i), part, vector->scalars[i]);
}

static void transpose(importer *im)
{
    const import_value *matrix = operand(im, 3);
    uint32_t columns = matrix->type->length, rows = matrix->type->element->length;
    ir_node **out = import_result(im);
    for (uint32_t i = 0; i < columns * rows; i++)
        out[i % rows * columns + i / rows] = matrix->scalars[i];
}

bool import_composite(importer *im)
{
    switch (im->now->opcode) {
    case SpvOpUndef: read_constant(im, im->now); break;
    case SpvOpAssumeTrueKHR: break;
    case SpvOpExpectKHR:
    case SpvOpCopyObject:
    case SpvOpCopyLogical:
        im->ids[im->now->result].value = *operand(im, 3);
        im->ids[im->now->result].value.type = result_type(im);
        break;
    case SpvOpCompositeConstruct: concatenate(im, im->now, import_result(im)); break;
    case SpvOpCompositeExtract: extract(im); break;
    case SpvOpCompositeInsert: insert(im); break;
    case SpvOpVectorShuffle: shuffle(im); break;
    case SpvOpVectorExtractDynamic: extract_dynamic(im); break;
    case SpvOpVectorInsertDynamic: insert_dynamic(im); break;
    case SpvOpTranspose: transpose(im); break;
    default: return false;
    }
    return true;
}
