/* specialize.c: gives specialisation constants their final values and folds what is computed from them, in one pass,
 * since a constant is always defined before its uses. Back ends then see only plain constants. */
#include "spirv/stages.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
enum { COMPONENT_LIMIT = 4 };

/* A 32-bit scalar or vector; `count` is 0 for any other constant. */
typedef struct constant {
    uint32_t count;
    uint32_t bits[COMPONENT_LIMIT];
} constant;

typedef struct specializer {
    spirv_reflection *state;
    const spirv_module *module;
    spirv_builder *out;
    map constants; /* by id */
    map used_defines;
} specializer;

static constant value_of(const specializer *pass, uint32_t id)
{
    const constant *known = map_get(&pass->constants, &id, sizeof id);
    return known ? *known : (constant){0};
}

static const spirv_instruction *scalar_type(const specializer *pass, uint32_t type_id)
{
    const spirv_instruction *type = spirv_definition(pass->module, type_id);
    return type->opcode == SpvOpTypeVector ? spirv_definition(pass->module, spirv_word(type, 2)) : type;
}

static uint32_t component_count(const specializer *pass, uint32_t type_id)
{
    const spirv_instruction *type = spirv_definition(pass->module, type_id), *scalar = scalar_type(pass, type_id);
    bool is_number = scalar->opcode == SpvOpTypeInt || scalar->opcode == SpvOpTypeFloat;
    uint32_t count = type == scalar ? 1 : spirv_word(type, 3);
    return (is_number ? spirv_word(scalar, 2) == 32 : scalar->opcode == SpvOpTypeBool) && count <= COMPONENT_LIMIT
               ? count
               : 0;
}

static void record(specializer *pass, const spirv_instruction *instruction, constant value)
{
    value.count = component_count(pass, instruction->type);
    map_put(pass->out->memory, &pass->constants, &instruction->result, sizeof instruction->result,
            arena_copy(pass->out->memory, &value, sizeof value));
}

static void add_scalar(specializer *pass, const spirv_instruction *type, uint32_t id, uint32_t bits)
{
    if (type->opcode == SpvOpTypeBool)
        builder_emit(pass->out, bits ? SpvOpConstantTrue : SpvOpConstantFalse, WORDS(type->result, id));
    else
        builder_emit(pass->out, SpvOpConstant, WORDS(type->result, id, bits));
}

/* ---- Values from defines ---- */

/* The last define that names the constant or its id. */
static const char *find_define(specializer *pass, uint32_t id)
{
    uint32_t number;
    if (!spirv_decoration(pass->module, id, SpvDecorationSpecId, &number))
        return NULL;
    const char *names[] = {spirv_name(pass->module, id), arena_format(pass->out->memory, "%u", number)}, *found = NULL;
    for (const char *const *define = pass->state->target->desc.defines; define && *define; define++) {
        size_t length = strcspn(*define, "=");
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            if (names[i] && strlen(names[i]) == length && strncmp(*define, names[i], length) == 0) {
                found = *define;
                map_put(pass->out->memory, &pass->used_defines, found, length, pass);
            }
        }
    }
    return found;
}

static bool parse_value(const char *spelling, const spirv_instruction *type, uint64_t *bits)
{
    char *end;
    uint32_t width = spirv_word(type, 2);
    if (type->opcode == SpvOpTypeBool) {
        *bits = strcmp(spelling, "1") == 0 || text_equal_ignoring_case(spelling, "true");
        return *bits || strcmp(spelling, "0") == 0 || text_equal_ignoring_case(spelling, "false");
    }
    if (type->opcode == SpvOpTypeFloat) {
        double wide = strtod(spelling, &end);
        float narrow = (float)wide;
        *bits = 0;
        memcpy(bits, width == 64 ? (const void *)&wide : &narrow, width == 64 ? sizeof wide : sizeof narrow);
        return end != spelling && !end[strspn(end, "fFlL")] && width >= 32;
    }
    long long whole = strtoll(spelling, &end, 0);
    bool is_signed = spirv_word(type, 3);
    *bits = (uint64_t)whole;
    return end != spelling && !end[strspn(end, "uU")] && width == 32 && whole >= (is_signed ? INT32_MIN : 0) &&
           whole <= (is_signed ? INT32_MAX : (long long)UINT32_MAX);
}

static void specialize_scalar(specializer *pass, const spirv_instruction *instruction)
{
    const spirv_instruction *type = spirv_definition(pass->module, instruction->type);
    uint64_t bits = instruction->opcode == SpvOpSpecConstantTrue ? 1 : spirv_word(instruction, 3);
    bits |= (uint64_t)spirv_word(instruction, 4) << 32;
    const char *define = find_define(pass, instruction->result);
    if (define && !parse_value(strchr(define, '=') ? strchr(define, '=') + 1 : "1", type, &bits))
        spirv_refuse(pass->state, KIND_USAGE, "the define '%s' sets a specialisation constant, which takes %s", define,
                     type->opcode == SpvOpTypeBool    ? "true or false"
                     : type->opcode == SpvOpTypeFloat ? "a number"
                     : spirv_word(type, 3)            ? "a 32-bit signed integer"
                                                      : "a 32-bit unsigned integer");
    if (instruction->word_count > 4)
        builder_emit(pass->out, SpvOpConstant,
                     WORDS(type->result, instruction->result, (uint32_t)bits, (uint32_t)(bits >> 32)));
    else
        add_scalar(pass, type, instruction->result, (uint32_t)bits);
    record(pass, instruction, (constant){.bits = {(uint32_t)bits}});
}

/* In a source language a define that sets no constant is a macro, but here it can only be a slip. */
static void warn_of_unused_defines(specializer *pass)
{
    const treadle_shader_desc *desc = &pass->state->target->desc;
    for (const char *const *define = desc->defines; define && *define; define++) {
        suggestion search = {.wanted = arena_substring(pass->out->memory, *define, strcspn(*define, "="))};
        if (desc->language != TREADLE_LANGUAGE_SPIRV ||
            map_get(&pass->used_defines, search.wanted, strlen(search.wanted)))
            continue;
        for (uint32_t i = 0; i < pass->module->first_function; i++) {
            uint32_t id = pass->module->instructions[i].result;
            if (spirv_decoration(pass->module, id, SpvDecorationSpecId, NULL) && spirv_name(pass->module, id))
                suggestion_offer(&search, spirv_name(pass->module, id));
        }
        diagnostic *warning = report_warning(pass->state->error, KIND_NAME, &(treadle_location){.file = desc->path},
                                             "no specialisation constant has the name or id '%s'", search.wanted);
        if (search.best)
            diagnostic_help(warning, "did you mean '%s'?", search.best);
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
static bool fold_component(SpvOp opcode, uint32_t a, uint32_t b, uint32_t c, uint32_t *result)
{
    int64_t x = (int32_t)a, y = (int32_t)b, value;
    switch (opcode) {
    case SpvOpSNegate: value = -x; break;
    case SpvOpNot: value = ~a; break;
    case SpvOpIAdd: value = x + y; break;
    case SpvOpISub: value = x - y; break;
    case SpvOpIMul: value = x * y; break;
    case SpvOpUDiv: value = b ? a / b : 0; break;
    case SpvOpUMod: value = b ? a % b : 0; break;
    case SpvOpSDiv: value = y ? x / y : 0; break;
    case SpvOpSRem: value = y ? x % y : 0; break;
    case SpvOpSMod: value = y ? (x % y + y) % y : 0; break;
    case SpvOpShiftLeftLogical: value = a << (b & 31); break;
    case SpvOpShiftRightLogical: value = a >> (b & 31); break;
    case SpvOpShiftRightArithmetic: value = x < 0 ? ~(~x >> (b & 31)) : x >> (b & 31); break;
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
    case SpvOpSelect: value = a ? b : c; break;
    case SpvOpQuantizeToF16: value = quantize_to_half(a); break;
    default: return false;
    }
    *result = (uint32_t)value;
    return true;
}

static uint32_t component(constant value, uint32_t index)
{
    return value.count == 1 ? value.bits[0] : index < value.count ? value.bits[index] : 0;
}

/* Steps down through arrays and structs to a scalar or vector. */
static bool fold_extract(specializer *pass, const spirv_instruction *instruction, constant *result)
{
    uint32_t id = spirv_word(instruction, 4), at = 5;
    for (; at < instruction->word_count && !value_of(pass, id).count; at++) {
        const spirv_instruction *whole = spirv_definition(pass->module, id);
        if (whole->opcode != SpvOpConstantComposite && whole->opcode != SpvOpSpecConstantComposite)
            return whole->opcode == SpvOpConstantNull;
        id = spirv_word(whole, 3 + MIN(instruction->words[at], UINT16_MAX));
    }
    *result = value_of(pass, id);
    if (at < instruction->word_count)
        result->bits[0] = component(*result, instruction->words[at]);
    return result->count != 0;
}

static bool fold(specializer *pass, const spirv_instruction *instruction, uint32_t count, constant *result)
{
    SpvOp opcode = (SpvOp)spirv_word(instruction, 3);
    constant a = value_of(pass, spirv_word(instruction, 4)), b = value_of(pass, spirv_word(instruction, 5));
    constant c = value_of(pass, spirv_word(instruction, 6));
    if (opcode == SpvOpCompositeExtract)
        return fold_extract(pass, instruction, result);
    bool is_known = a.count && (b.count || instruction->word_count <= 5) && (c.count || opcode != SpvOpSelect);
    for (uint32_t i = 0; is_known && i < count; i++) {
        uint32_t pick = spirv_word(instruction, 6 + i);
        if (opcode == SpvOpVectorShuffle)
            result->bits[i] = pick < a.count ? a.bits[pick] : component(b, pick - a.count);
        else if (opcode == SpvOpCompositeInsert)
            result->bits[i] = i == spirv_word(instruction, 6) ? a.bits[0] : b.bits[i];
        else
            is_known = fold_component(opcode, component(a, i), component(b, i), component(c, i), &result->bits[i]);
    }
    return is_known;
}

static void specialize_operation(specializer *pass, const spirv_instruction *instruction)
{
    constant value = {0};
    uint32_t count = component_count(pass, instruction->type);
    if (!count || !fold(pass, instruction, count, &value)) {
        spirv_refuse(pass->state, KIND_UNSUPPORTED,
                     "specialisation constants can only be computed from 32-bit scalars and vectors, and %%%u is not",
                     instruction->result);
        return;
    }
    record(pass, instruction, value);
    uint32_t operands[2 + COMPONENT_LIMIT] = {instruction->type, instruction->result};
    for (uint32_t i = 0; i < count; i++) {
        operands[2 + i] = count > 1 ? builder_id(pass->out) : instruction->result;
        add_scalar(pass, scalar_type(pass, instruction->type), operands[2 + i], value.bits[i]);
    }
    if (count > 1)
        builder_emit(pass->out, SpvOpConstantComposite, (builder_words){operands, 2 + count});
}

static void specialize_instruction(specializer *pass, const spirv_instruction *instruction)
{
    constant value = {0};
    switch (instruction->opcode) {
    case SpvOpSpecConstant:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse: specialize_scalar(pass, instruction); return;
    case SpvOpSpecConstantOp: specialize_operation(pass, instruction); return;
    case SpvOpSpecConstantComposite:
    case SpvOpConstantComposite:
        for (uint32_t i = 0; i < COMPONENT_LIMIT; i++)
            value.bits[i] = value_of(pass, spirv_word(instruction, 3 + i)).bits[0];
        record(pass, instruction, value);
        builder_emit(pass->out, SpvOpConstantComposite, builder_operands(instruction, 1));
        return;
    case SpvOpDecorate:
        if (spirv_word(instruction, 2) == SpvDecorationSpecId)
            return;
        break;
    default:
        if (spirv_constant(pass->module, instruction->result, value.bits))
            record(pass, instruction, value);
    }
    builder_copy(pass->out, instruction);
}

bool spirv_specialize(spirv_reflection *state)
{
    const spirv_module *module = &state->module;
    specializer pass = {.state = state, .module = module};
    bool has_any = false;
    for (uint32_t i = 0; i < module->first_function; i++)
        has_any |= module->instructions[i].opcode >= SpvOpSpecConstantTrue &&
                   module->instructions[i].opcode <= SpvOpSpecConstantOp;
    pass.out = builder_start_copy(state->memory, module);
    for (uint32_t i = 0; has_any && i < module->instruction_count && !failed(state->error); i++)
        specialize_instruction(&pass, &module->instructions[i]);
    if (failed(state->error))
        return false;
    warn_of_unused_defines(&pass);
    return !has_any || spirv_adopt(state, pass.out);
}
