/* specialize.c: gives specialisation constants their final values and folds what is computed from them, in one pass,
 * since a constant is always defined before its uses. Back ends then see only plain constants. */
#include "spirv/stages.h"

#include <string.h>

#include "base/scalar.h"
#include "base/text.h"
#include "spirv/defines.h"

enum {
    PART_LIMIT = 1 << 20, /* of the composites that are computed, in all */
    INDEX_LIMIT = 255,    /* SPIR-V's own, for one instruction */
};

/* A scalar's bits, with zeros above them, or a composite's parts. A composite with no `parts` is all zeros. */
typedef struct constant {
    uint32_t id; /* 0 until it is written */
    const spirv_instruction *type;
    uint64_t bits;
    struct constant **parts;
} constant;

typedef struct specializer {
    spirv_reflection *state;
    const spirv_module *module;
    spirv_builder *out;
    constant **constants; /* by id */
    map used_defines;
    uint64_t part_count;
} specializer;

static bool is_scalar(const spirv_instruction *type)
{
    return type->opcode == SpvOpTypeBool || type->opcode == SpvOpTypeInt || type->opcode == SpvOpTypeFloat;
}

static uint32_t width_of(const spirv_instruction *type)
{
    return type->opcode == SpvOpTypeInt || type->opcode == SpvOpTypeFloat ? MIN(MAX(spirv_word(type, 2), 1), 64) : 32;
}

static int64_t signed_value(const constant *x)
{
    uint64_t sign = UINT64_C(1) << (width_of(x->type) - 1);
    return (int64_t)((x->bits ^ sign) - sign);
}

/* A bool, for a type that is no number that treadle knows. */
static treadle_scalar scalar_of(const spirv_instruction *type)
{
    treadle_scalar found = TREADLE_SCALAR_BOOL;
    if (type->opcode == SpvOpTypeInt)
        scalar_find(spirv_word(type, 3) ? TREADLE_NUMBER_SIGNED : TREADLE_NUMBER_UNSIGNED, width_of(type) / 8, &found);
    else if (type->opcode == SpvOpTypeFloat && type->word_count == 3)
        scalar_find(TREADLE_NUMBER_REAL, width_of(type) / 8, &found);
    return found;
}

static constant *create(specializer *pass, const spirv_instruction *type, uint64_t bits)
{
    return ARENA_MAKE(pass->out->memory, constant, .type = type, .bits = bits & UINT64_MAX >> (64 - width_of(type)));
}

static constant *operand(specializer *pass, const spirv_instruction *instruction, uint32_t word)
{
    constant *known = pass->constants[spirv_id_operand(pass->state, instruction, word)];
    if (!known && word < instruction->word_count && pass->state->is_id[instruction->words - pass->module->words + word])
        spirv_refuse(pass->state, KIND_SPIRV, "this is not valid SPIR-V: %%%u needs %%%u to be an earlier constant",
                     instruction->result, instruction->words[word]);
    return known ? known : create(pass, spirv_definition(pass->module, 0), 0);
}

static uint32_t count_parts(specializer *pass, const spirv_instruction *type)
{
    switch (type->opcode) {
    case SpvOpTypeVector:
    case SpvOpTypeMatrix: return spirv_word(type, 3);
    case SpvOpTypeStruct: return type->word_count - 2;
    case SpvOpTypeArray: return (uint32_t)MIN(operand(pass, type, 3)->bits, UINT32_MAX);
    default: return 0;
    }
}

/* A scalar stands for each part. */
static constant *part_of(specializer *pass, constant *whole, uint32_t index)
{
    const spirv_instruction *type = whole->type;
    if (index >= count_parts(pass, type))
        return whole;
    if (whole->parts)
        return whole->parts[index];
    return create(pass, spirv_operand(pass->module, type, type->opcode == SpvOpTypeStruct ? 2 + index : 2), 0);
}

/* With parts that the caller may change; NULL past the limit. */
static constant *copy_parts(specializer *pass, constant *whole)
{
    uint32_t count = count_parts(pass, whole->type);
    pass->part_count += count;
    if (count > UINT16_MAX - 3 || pass->part_count > PART_LIMIT)
        return NULL;
    constant *copy = create(pass, whole->type, 0);
    copy->parts = ARENA_ARRAY(pass->out->memory, constant *, count + 1);
    for (uint32_t i = 0; i < count; i++)
        copy->parts[i] = part_of(pass, whole, i);
    return copy;
}

static void write_constant(specializer *pass, constant *value, uint32_t id)
{
    const spirv_instruction *type = value->type;
    uint32_t count = value->parts ? count_parts(pass, type) : is_scalar(type) ? (width_of(type) + 31) / 32 : 0;
    uint32_t *words = ARENA_ARRAY(pass->out->memory, uint32_t, 2 + count);
    uint64_t bits = type->opcode == SpvOpTypeInt && spirv_word(type, 3) ? (uint64_t)signed_value(value) : value->bits;
    words[0] = type->result;
    words[1] = value->id = id;
    for (uint32_t i = 0; i < count; i++) {
        if (value->parts && !value->parts[i]->id)
            write_constant(pass, value->parts[i], builder_id(pass->out));
        words[2 + i] = value->parts ? value->parts[i]->id : (uint32_t)(bits >> 32 * i);
    }
    if (type->opcode == SpvOpTypeBool)
        builder_emit(pass->out, bits ? SpvOpConstantTrue : SpvOpConstantFalse, (builder_words){words, 2});
    else
        builder_emit(pass->out,
                     value->parts ? SpvOpConstantComposite
                     : count      ? SpvOpConstant
                                  : SpvOpConstantNull,
                     (builder_words){words, 2 + count});
}

/* ---- Values from defines ---- */

static void apply_define(specializer *pass, uint32_t id, constant *value)
{
    const spirv_instruction *type = value->type;
    uint32_t spec_id;
    const char *name = spirv_name(pass->module, id), *define = NULL;
    if (spirv_decoration(pass->module, id, SpvDecorationSpecId, &spec_id)) {
        const char *digits = arena_format(pass->out->memory, "%u", spec_id);
        define = program_find_define(pass->state->target, name, spec_id);
        map_set(pass->out->memory, &pass->used_defines, digits, pass);
        if (name)
            map_set(pass->out->memory, &pass->used_defines, name, pass);
    }
    treadle_value number = {.type = scalar_of(type)};
    const char *problem = define ? program_read_define(pass->out->memory, define, &number) : NULL;
    if (problem)
        spirv_refuse(pass->state, KIND_USAGE, "%s", problem);
    *value = *create(pass, type, define ? value_to_bits(number) : value->bits);
}

/* In a source language a define that sets no constant is a macro, but here it can only be a slip. */
static void warn_of_unused_defines(specializer *pass)
{
    const treadle_shader_desc *desc = &pass->state->target->desc;
    for (const char *const *define = desc->defines; define && *define; define++) {
        suggestion search = {.wanted = arena_substring(pass->out->memory, *define, strcspn(*define, "="))};
        if (desc->language != TREADLE_LANGUAGE_SPIRV || map_find(&pass->used_defines, search.wanted))
            continue;
        SPIRV_FOR_EACH_GLOBAL (each, pass->module) {
            uint32_t id = each->result;
            if (spirv_decoration(pass->module, id, SpvDecorationSpecId, NULL) && spirv_name(pass->module, id))
                suggestion_offer(&search, spirv_name(pass->module, id));
        }
        diagnostic *warning = report_warning(pass->state->error, KIND_NAME, &(treadle_location){.file = desc->path},
                                             "no specialisation constant has the name or id '%s'", search.wanted);
        diagnostic_suggest(warning, search.best);
    }
}

/* ---- Folding ---- */

static uint32_t quantize_to_half(uint32_t bits)
{
    uint32_t sign = bits & 0x80000000, size = bits ^ sign;
    if (size > 0x7F800000)
        return bits;
    size = (size + 0xFFF + (size >> 13 & 1)) & ~UINT32_C(0x1FFF);
    return sign | (size > 0x477FE000 ? 0x7F800000 : size < 0x38800000 ? 0 : size);
}

/* Where SPIR-V leaves a result undefined, any will do. */
static bool fold_scalar(SpvOp opcode, const constant *first, const constant *second, constant *result)
{
    uint64_t a = first->bits, b = second->bits, count = b % width_of(first->type), value;
    int64_t x = signed_value(first), y = signed_value(second), rest = y && y != -1 ? x % y : 0;
    switch (opcode) {
    case SpvOpSConvert: value = (uint64_t)x; break;
    case SpvOpUConvert: value = a; break;
    case SpvOpFConvert:
        if (scalar_of(first->type) == TREADLE_SCALAR_BOOL || scalar_of(result->type) == TREADLE_SCALAR_BOOL)
            return false;
        value =
            value_to_bits(treadle_value_convert(value_from_bits(scalar_of(first->type), a), scalar_of(result->type)));
        break;
    case SpvOpSNegate: value = 0 - a; break;
    case SpvOpNot: value = ~a; break;
    case SpvOpIAdd: value = a + b; break;
    case SpvOpISub: value = a - b; break;
    case SpvOpIMul: value = a * b; break;
    case SpvOpUDiv: value = b ? a / b : 0; break;
    case SpvOpUMod: value = b ? a % b : 0; break;
    case SpvOpSDiv: value = y == -1 ? 0 - a : y ? (uint64_t)(x / y) : 0; break;
    case SpvOpSRem: value = (uint64_t)rest; break;
    case SpvOpSMod: value = (uint64_t)(rest && (rest < 0) != (y < 0) ? rest + y : rest); break;
    case SpvOpShiftLeftLogical: value = a << count; break;
    case SpvOpShiftRightLogical: value = a >> count; break;
    case SpvOpShiftRightArithmetic: value = (uint64_t)(x < 0 ? ~(~x >> count) : x >> count); break;
    case SpvOpBitwiseOr:
    case SpvOpLogicalOr: value = a | b; break;
    case SpvOpBitwiseAnd:
    case SpvOpLogicalAnd: value = a & b; break;
    case SpvOpBitwiseXor: value = a ^ b; break;
    case SpvOpLogicalNot: value = !a; break;
    case SpvOpIEqual:
    case SpvOpLogicalEqual: value = a == b; break;
    case SpvOpINotEqual:
    case SpvOpLogicalNotEqual: value = a != b; break;
    case SpvOpULessThan: value = a < b; break;
    case SpvOpULessThanEqual: value = a <= b; break;
    case SpvOpUGreaterThan: value = a > b; break;
    case SpvOpUGreaterThanEqual: value = a >= b; break;
    case SpvOpSLessThan: value = x < y; break;
    case SpvOpSLessThanEqual: value = x <= y; break;
    case SpvOpSGreaterThan: value = x > y; break;
    case SpvOpSGreaterThanEqual: value = x >= y; break;
    case SpvOpQuantizeToF16: value = quantize_to_half((uint32_t)a); break;
    default: return false;
    }
    result->bits = value & UINT64_MAX >> (64 - width_of(result->type));
    return is_scalar(first->type) && is_scalar(result->type);
}

static constant *insert(specializer *pass, const spirv_instruction *instruction, constant *whole, uint32_t at)
{
    if (at >= instruction->word_count)
        return operand(pass, instruction, 4);
    uint32_t index = instruction->words[at];
    constant *copy = index < count_parts(pass, whole->type) ? copy_parts(pass, whole) : NULL;
    return copy && (copy->parts[index] = insert(pass, instruction, copy->parts[index], at + 1)) ? copy : NULL;
}

/* NULL for what cannot be computed. */
static constant *fold(specializer *pass, const spirv_instruction *instruction)
{
    SpvOp opcode = (SpvOp)spirv_word(instruction, 3);
    constant *a = operand(pass, instruction, 4), *b = operand(pass, instruction, 5), *c = operand(pass, instruction, 6);
    constant *result = create(pass, spirv_definition(pass->module, instruction->type), 0);
    for (uint32_t at = 5; opcode == SpvOpCompositeExtract && at < instruction->word_count; at++)
        a = part_of(pass, a, instruction->words[at]);
    if (opcode == SpvOpCompositeExtract)
        return a;
    if (opcode == SpvOpCompositeInsert)
        return instruction->word_count <= 6 + INDEX_LIMIT ? insert(pass, instruction, b, 6) : NULL;
    if (opcode == SpvOpSelect && is_scalar(a->type))
        return a->bits ? b : c;
    if (result->type->opcode != SpvOpTypeVector)
        return fold_scalar(opcode, a, b, result) ? result : NULL;

    result = copy_parts(pass, result);
    for (uint32_t i = 0, split = count_parts(pass, a->type); result && i < count_parts(pass, result->type); i++) {
        uint32_t pick = spirv_word(instruction, 6 + i);
        if (opcode == SpvOpVectorShuffle && pick != UINT32_MAX)
            result->parts[i] = pick < split ? part_of(pass, a, pick) : part_of(pass, b, pick - split);
        else if (opcode == SpvOpSelect)
            result->parts[i] = part_of(pass, part_of(pass, a, i)->bits ? b : c, i);
        else if (opcode != SpvOpVectorShuffle &&
                 !fold_scalar(opcode, part_of(pass, a, i), part_of(pass, b, i), result->parts[i]))
            return NULL;
    }
    return result;
}

static constant *read_constant(specializer *pass, const spirv_instruction *instruction)
{
    SpvOp opcode = instruction->opcode;
    const spirv_instruction *type = spirv_definition(pass->module, instruction->type);
    if (opcode == SpvOpSpecConstantOp)
        return fold(pass, instruction);
    if (opcode != SpvOpConstantComposite && opcode != SpvOpSpecConstantComposite) {
        uint32_t low = 0;
        spirv_constant(pass->module, instruction->result, &low);
        return create(pass, type, low | (uint64_t)spirv_word(instruction, 4) << 32);
    }
    constant *whole = create(pass, type, 0);
    if (count_parts(pass, type) != instruction->word_count - 3)
        return opcode == SpvOpConstantComposite ? whole : NULL;
    whole->parts = ARENA_ARRAY(pass->out->memory, constant *, instruction->word_count);
    for (uint32_t i = 3; i < instruction->word_count; i++)
        whole->parts[i - 3] = operand(pass, instruction, i);
    return whole;
}

static bool is_specialized(SpvOp opcode)
{
    return opcode >= SpvOpSpecConstantTrue && opcode <= SpvOpSpecConstantOp;
}

static void specialize_instruction(specializer *pass, const spirv_instruction *instruction)
{
    SpvOp opcode = instruction->opcode;
    bool is_constant = (opcode >= SpvOpConstantTrue && opcode <= SpvOpSpecConstantOp) || opcode == SpvOpUndef;
    constant *value = is_constant ? read_constant(pass, instruction) : NULL;
    if (is_constant && (!value || value->type->result != instruction->type)) {
        spirv_refuse(
            pass->state, KIND_UNSUPPORTED,
            "the specialisation constant %%%u is too large, or is computed in a way that Vulkan does not allow",
            instruction->result);
        return;
    }
    if (value) {
        value = pass->constants[instruction->result] = arena_copy(pass->out->memory, value, sizeof *value);
        if (is_specialized(opcode) && opcode <= SpvOpSpecConstant)
            apply_define(pass, instruction->result, value);
        value->id = instruction->result;
    }
    if (value && is_specialized(opcode))
        write_constant(pass, value, instruction->result);
    else if (opcode != SpvOpDecorate || spirv_word(instruction, 2) != SpvDecorationSpecId)
        builder_copy(pass->out, instruction);
}

spirv_builder *spirv_specialize(spirv_reflection *state)
{
    const spirv_module *module = &state->module;
    specializer pass = {.state = state, .module = module};
    bool has_any = false;
    SPIRV_FOR_EACH_GLOBAL (each, module)
        has_any |= is_specialized(each->opcode);
    pass.out = builder_start_copy(state->memory, module);
    pass.constants = ARENA_ARRAY(state->memory, constant *, has_any ? module->id_bound : 1);
    for (uint32_t i = 0; has_any && i < module->instruction_count && !failed(state->error); i++)
        specialize_instruction(&pass, &module->instructions[i]);
    if (!failed(state->error))
        warn_of_unused_defines(&pass);
    return has_any ? pass.out : NULL;
}
