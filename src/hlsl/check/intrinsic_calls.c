/* intrinsic_calls.c: types a call of a built-in function by its signature in the table. */
#include <spirv/unified1/spirv.h>

#include "hlsl/check/typing.h"

static hlsl_expr *make(hlsl_parser *p, const hlsl_token *name, const hlsl_intrinsic *row, const hlsl_type *type,
                       hlsl_exprs arguments)
{
    if (expr_any_unknown(arguments.items, arguments.count))
        return expr_unknown(p, name);
    hlsl_expr *expr = expr_new(p, EXPR_INTRINSIC, type, name, arguments.items, arguments.count);
    expr->intrinsic = row;
    return expr_fold(p, expr);
}

static hlsl_expr *wrong_count(hlsl_parser *p, const hlsl_token *name, uint32_t wanted, uint32_t given)
{
    return expr_error(p, name, "'%s' takes %u argument%s, but is given %u", name->text, wanted, wanted == 1 ? "" : "s",
                      given);
}

static hlsl_scalar scalar_in_domain(const hlsl_parser *p, hlsl_scalar scalar, intrinsic_domain domain)
{
    switch (domain) {
    case DOMAIN_NUMBER: return scalar != SCALAR_BOOL ? scalar : p->unit->needs_dxc ? SCALAR_INT : SCALAR_FLOAT;
    case DOMAIN_REAL: return scalar < SCALAR_LITERAL ? SCALAR_FLOAT : scalar;
    case DOMAIN_SINGLE: return scalar < SCALAR_LITERAL || scalar == SCALAR_DOUBLE ? SCALAR_FLOAT : scalar;
    case DOMAIN_INTEGER: return scalar == SCALAR_BOOL || scalar >= SCALAR_LITERAL ? SCALAR_UINT : scalar;
    case DOMAIN_WORD: return scalar == SCALAR_BOOL ? SCALAR_UINT : scalar;
    default: return scalar;
    }
}

static const hlsl_type *part_type(hlsl_parser *p, const intrinsic_part *part, const hlsl_type *common)
{
    const hlsl_type *named = parser_find_numeric(p, part->type);
    if (named)
        return part->takes_shape ? type_with_scalar(p->types, common, named->scalar) : named;
    return part->takes_shape            ? common
           : strcmp(part->type, "void") ? type_scalar(p->types, common->scalar)
                                        : &hlsl_void_type;
}

/* Unlike an operator, an intrinsic never takes a vector for a matrix. */
static const hlsl_type *meet(hlsl_parser *p, const hlsl_type *a, const hlsl_type *b)
{
    if (a->kind == TYPE_SCALAR || b->kind == TYPE_SCALAR)
        return a->kind == TYPE_SCALAR ? b : a;
    if (a->kind != b->kind)
        return NULL;
    if (a->scalar_count == 1 || b->scalar_count == 1)
        return a->scalar_count == 1 ? b : a;
    return a->kind == TYPE_VECTOR
               ? (a->columns < b->columns ? a : b)
               : type_matrix(p->types, a->scalar, MIN(a->rows, b->rows), MIN(a->columns, b->columns));
}

/* Whether an argument suits a parameter whose shape is not T's. */
static bool suits_fixed(hlsl_parser *p, const intrinsic_part *part, const hlsl_type *type)
{
    const hlsl_type *wanted = parser_find_numeric(p, part->type);
    if (wanted && wanted->kind == TYPE_SCALAR)
        return type->kind == TYPE_SCALAR || (p->unit->needs_dxc && type->scalar_count == 1);
    return type->kind == TYPE_SCALAR || (type->kind == TYPE_VECTOR && (!wanted || type->columns >= wanted->columns));
}

static bool is_in_domain(const hlsl_parser *p, const hlsl_intrinsic *row, hlsl_scalar scalar)
{
    if (row->domain == DOMAIN_HALF_WORD)
        return scalar == SCALAR_INT16 || scalar == SCALAR_UINT16 || scalar == SCALAR_FLOAT16;
    if (row->domain == DOMAIN_WORD)
        return scalar == SCALAR_INT || scalar == SCALAR_UINT || scalar == SCALAR_LITERAL || scalar == SCALAR_HALF ||
               scalar == SCALAR_FLOAT;
    return strcmp(row->name, "fma") != 0 || scalar == SCALAR_DOUBLE || scalar == SCALAR_LITERAL || p->unit->needs_dxc;
}

/* The signature's T, or NULL. */
static const hlsl_type *common_type(hlsl_parser *p, const hlsl_intrinsic *row, hlsl_exprs arguments)
{
    const hlsl_type *shape = type_scalar(p->types, SCALAR_BOOL);
    hlsl_expr met = {0}; /* stands for the T arguments so far */
    intrinsic_signature signature = hlsl_intrinsic_signature(row);
    for (uint32_t i = 0; shape && i < arguments.count; i++) {
        const intrinsic_part *part = &signature.parameters[i];
        const hlsl_type *type = arguments.items[i]->type;
        if (!part->is_output && part->takes_shape)
            shape = meet(p, shape, type);
        else if (!part->is_output && !suits_fixed(p, part, type))
            return NULL;
        if (row->size && part->takes_shape &&
            (type->kind == TYPE_MATRIX ||
             (row->size != ANY_VECTOR && type->kind == TYPE_VECTOR && type->columns < row->size)))
            return NULL;
        if (part->is_output || strcmp(part->type, "T") != 0)
            continue;
        const hlsl_expr *each = arguments.items[i];
        met.type = met.type ? type_scalar(p->types, conversion_common_scalar(p, &met, each)) : type;
        met.is_untyped = each->is_untyped && (met.is_untyped || !met.count);
        met.count++;
    }
    hlsl_scalar scalar = met.type ? met.type->scalar : SCALAR_BOOL;
    /* A literal has whatever width is wanted of it. */
    if (met.is_untyped && (row->domain == DOMAIN_WORD || row->domain == DOMAIN_HALF_WORD))
        scalar = row->domain == DOMAIN_WORD ? MIN(scalar, SCALAR_UINT) : SCALAR_UINT16;
    if (scalar == SCALAR_LITERAL && row->domain == DOMAIN_HALF_WORD)
        scalar = SCALAR_FLOAT16;
    if (!shape || !is_in_domain(p, row, scalar))
        return NULL;
    scalar = scalar == SCALAR_INT && !p->unit->needs_dxc && !strcmp(row->name, "reversebits")
                 ? SCALAR_UINT
                 : scalar_in_domain(p, scalar, row->domain);
    if (row->size)
        return type_row(p->types, scalar, row->size == ANY_VECTOR ? shape->scalar_count : row->size);
    return type_with_scalar(p->types, shape, scalar);
}

static hlsl_expr *call_by_signature(hlsl_parser *p, const hlsl_token *name, const hlsl_intrinsic *row,
                                    hlsl_exprs arguments)
{
    const hlsl_type *common = common_type(p, row, arguments);
    if (!common || (row->codes[0] == FORMULA_ADD_UINT64 && row->lowering == LOWER_WHOLE && common->columns % 2))
        return expr_error(p, name, "'%s' cannot take %s", name->text, expr_list_types(p, arguments));
    intrinsic_signature signature = hlsl_intrinsic_signature(row);
    for (uint32_t i = 0; i < arguments.count; i++) {
        const hlsl_type *type = part_type(p, &signature.parameters[i], common);
        if (row->domain == DOMAIN_SINGLE && arguments.items[i]->type->scalar == SCALAR_DOUBLE &&
            !signature.parameters[i].is_output)
            hlsl_warning(p->unit->messages, KIND_TYPE, arguments.items[i]->token,
                         "Direct3D has no '%s' of doubles, so this becomes a float", name->text);
        if (signature.parameters[i].is_output)
            expr_mark_output(p, arguments.items[i], type);
        else
            arguments.items[i] = expr_convert(p, arguments.items[i], type);
    }
    return make(p, name, row, part_type(p, &signature.result, common), arguments);
}

/* A vector is a row on the left and a column on the right. The longer of the two inner sizes is cut short. */
static hlsl_expr *call_mul(hlsl_parser *p, const hlsl_token *name, const hlsl_intrinsic *row, hlsl_exprs arguments)
{
    const hlsl_type *a = arguments.items[0]->type, *b = arguments.items[1]->type;
    bool has_matrix_a = a->kind == TYPE_MATRIX, has_matrix_b = b->kind == TYPE_MATRIX;
    if (a->kind == TYPE_SCALAR || b->kind == TYPE_SCALAR)
        return expr_binary(p, name, TOKEN_STAR, arguments.items[0], arguments.items[1]);
    hlsl_scalar scalar =
        scalar_in_domain(p, conversion_common_scalar(p, arguments.items[0], arguments.items[1]), row->domain);
    uint32_t inner = MIN(a->columns, has_matrix_b ? b->rows : b->columns);
    const hlsl_type *line = type_vector(p->types, scalar, inner);
    arguments.items[0] =
        expr_convert(p, arguments.items[0], has_matrix_a ? type_matrix(p->types, scalar, a->rows, inner) : line);
    arguments.items[1] =
        expr_convert(p, arguments.items[1], has_matrix_b ? type_matrix(p->types, scalar, inner, b->columns) : line);
    const hlsl_type *result = has_matrix_a && has_matrix_b ? type_matrix(p->types, scalar, a->rows, b->columns)
                              : has_matrix_a               ? type_vector(p->types, scalar, a->rows)
                              : has_matrix_b               ? type_vector(p->types, scalar, b->columns)
                                                           : type_scalar(p->types, scalar);
    return make(p, name, row, result, arguments);
}

static hlsl_expr *call_on_matrix(hlsl_parser *p, const hlsl_token *name, const hlsl_intrinsic *row,
                                 hlsl_exprs arguments)
{
    const hlsl_type *type = arguments.items[0]->type;
    bool transposes = row->codes[0] == FORMULA_TRANSPOSE;
    if (type->kind == TYPE_VECTOR)
        return expr_error(p, name, "'%s' needs a matrix, but is given %s", name->text, type->name);
    hlsl_scalar scalar = scalar_in_domain(p, type->scalar, row->domain);
    uint32_t side = MIN(type->rows, type->columns);
    type = transposes ? type_matrix(p->types, scalar, type->rows, type->columns)
                      : type_matrix(p->types, scalar, side, side);
    arguments.items[0] = expr_convert(p, arguments.items[0], type);
    return make(p, name, row,
                transposes ? type_matrix(p->types, scalar, type->columns, type->rows) : type_scalar(p->types, scalar),
                arguments);
}

static bool is_extreme(const hlsl_intrinsic *row)
{
    return row->codes[0] == SpvOpAtomicSMin || row->codes[0] == SpvOpAtomicSMax;
}

/* Whatever the target's type, Direct3D's compilers make a float an int for a minimum or maximum, and else a uint. */
static hlsl_expr *atomic_operand(hlsl_parser *p, const hlsl_token *name, const hlsl_intrinsic *row, hlsl_expr *operand,
                                 const hlsl_type *type)
{
    if (!type_is_real(operand->type) || type_is_real(type) || type_bits(type) == 64 ||
        operand->type->scalar == SCALAR_LITERAL)
        return expr_convert(p, operand, type);
    bool is_signed = is_extreme(row);
    if (!is_signed && type->machine == TREADLE_SCALAR_INT)
        diagnostic_help(hlsl_warning(p->unit->messages, KIND_TYPE, operand->token,
                                     "'%s' converts this float to uint, so a negative one counts as 0", name->text),
                        "cast it to int");
    return expr_convert(p, expr_convert_scalar(p, operand, is_signed ? SCALAR_INT : SCALAR_UINT), type);
}

static bool is_one_integer(const hlsl_type *type)
{
    return type->scalar_count == 1 && type->scalar >= SCALAR_INT && type->scalar <= SCALAR_UINT64;
}

static hlsl_expr *call_atomic(hlsl_parser *p, const hlsl_token *name, const hlsl_intrinsic *row, hlsl_exprs arguments)
{
    uint32_t inputs = row->codes[0] == SpvOpAtomicCompareExchange ? 3 : 2;
    uint32_t least = inputs + (strstr(row->name, "Exchange") != NULL), most = inputs + !strstr(row->name, "Store");
    if (least == most && arguments.count != least)
        return wrong_count(p, name, least, arguments.count);
    if (arguments.count < least || arguments.count > most)
        return expr_error(p, name, "'%s' takes %u arguments, or %u with the original value, but is given %u",
                          name->text, least, most, arguments.count);
    for (uint32_t i = 0; i < arguments.count; i++) {
        const hlsl_type *each = arguments.items[i]->type;
        if (each->kind != TYPE_SCALAR && (i == 0 || each->scalar_count > 1))
            return expr_error(p, arguments.items[i]->token, "'%s' works on one int or uint, but this is %s", name->text,
                              each->name);
    }
    const hlsl_expr *target = arguments.items[0];
    /* A cast of the target can change only its sign. */
    const hlsl_type *stored = expr_under_casts(target)->type,
                    *type =
                        is_one_integer(stored) && type_bits(stored) == type_bits(target->type) ? target->type : stored;
    bool is_bitwise = strstr(row->name, "FloatBitwise");
    bool exchanges_float = stored == target->type && type->scalar_count == 1 && type->machine == TREADLE_SCALAR_FLOAT &&
                           (row->codes[0] == SpvOpAtomicExchange || is_bitwise);
    if (is_bitwise && !exchanges_float)
        return expr_error(p, target->token, "'%s' works on one float, but this is %s", name->text, type->name);
    if (!is_one_integer(type) && !exchanges_float) {
        diagnostic *subject = parser_error(p, KIND_TYPE, target->token, "'%s' works on one int or uint, but this is %s",
                                           name->text, type->name);
        if (type_is_real(type))
            diagnostic_help(subject, "scale the numbers and keep them as integers");
        return expr_unknown(p, name);
    }
    if (is_extreme(row) && type->machine != stored->machine)
        return expr_error(p, target->token, "'%s' compares by the variable's own type, which is %s", name->text,
                          stored->name);
    if (expr_under_casts(target)->kind == EXPR_BITS)
        return expr_error(p, target->token, "'%s' cannot work on a bit field", name->text);
    if (!expr_mark_written(p, target))
        return expr_unknown(p, name);
    for (uint32_t i = 1; i < inputs; i++)
        arguments.items[i] = atomic_operand(p, name, row, arguments.items[i], type);
    if (arguments.count > inputs)
        expr_mark_output(p, arguments.items[inputs], type);
    return make(p, name, row, &hlsl_void_type, arguments);
}

static hlsl_expr *call_print(hlsl_parser *p, const hlsl_token *name, const hlsl_intrinsic *row, hlsl_exprs arguments)
{
    if (!arguments.count || arguments.items[0]->kind != EXPR_STRING)
        return expr_error(p, name, "the first argument of '%s' must be a string", name->text);
    for (uint32_t i = 1; i < arguments.count; i++) {
        if (!type_is_numeric(arguments.items[i]->type))
            return expr_error(p, arguments.items[i]->token, "'%s' prints numbers, not %s", name->text,
                              arguments.items[i]->type->name);
    }
    return make(p, name, row, &hlsl_void_type, arguments);
}

/* The parser has added the condition's text. */
static hlsl_expr *call_assert(hlsl_parser *p, const hlsl_token *name, const hlsl_intrinsic *row, hlsl_exprs arguments)
{
    if (arguments.count != 2 || arguments.items[1]->kind != EXPR_STRING)
        return wrong_count(p, name, 1, arguments.count - 1);
    arguments.items[0] = expr_convert_scalar(p, arguments.items[0], SCALAR_BOOL);
    return make(p, name, row, &hlsl_void_type, arguments);
}

/* Shader Model 6.8's Barrier is one of the six older ones. It takes flags or a resource, and then more flags. */
static hlsl_expr *call_barrier(hlsl_parser *p, const hlsl_token *name, hlsl_exprs arguments)
{
    if (arguments.count != 2)
        return wrong_count(p, name, 2, arguments.count);
    const hlsl_expr *memory = arguments.items[0];
    int64_t kinds = type_has_trait(memory->type, OBJECT_WRITABLE)
                        ? BARRIER_UAV_MEMORY
                        : expr_integer(p, memory, "a barrier's kinds of memory", 0, BARRIER_ALL_MEMORY);
    int64_t flags = expr_integer(p, arguments.items[1], "a barrier's flags", 0, 2 * BARRIER_DEVICE_SCOPE - 1);
    const char *reach = !(kinds & BARRIER_UAV_MEMORY)         ? "Group"
                        : kinds & BARRIER_GROUP_SHARED_MEMORY ? "All"
                                                              : "Device";
    const char *older =
        arena_format(p->memory, "%sMemoryBarrier%s", reach, flags & BARRIER_GROUP_SYNC ? "WithGroupSync" : "");
    return make(p, name, hlsl_intrinsic_find(older), &hlsl_void_type, (hlsl_exprs){0});
}

static bool is_whole(const hlsl_intrinsic *row, intrinsic_formula formula)
{
    return row->lowering == LOWER_WHOLE && row->codes[0] == formula;
}

/* The row of this name that takes so many arguments, or else the first. */
static const hlsl_intrinsic *choose_row(const hlsl_intrinsic *first, uint32_t count)
{
    for (const hlsl_intrinsic *row = first; row->name && !strcmp(row->name, first->name); row++) {
        if (row->signature && hlsl_intrinsic_signature(row).count == count)
            return row;
    }
    return first;
}

static uint32_t parameter_count(const hlsl_intrinsic *row)
{
    return row->signature ? hlsl_intrinsic_signature(row).count : is_whole(row, FORMULA_MUL) ? 2 : 1;
}

static const hlsl_expr *find_non_number(hlsl_exprs arguments)
{
    for (uint32_t i = 0; i < arguments.count; i++) {
        if (!type_is_numeric(arguments.items[i]->type))
            return arguments.items[i];
    }
    return NULL;
}

bool expr_intrinsic_accepts(hlsl_parser *p, const hlsl_intrinsic *first, hlsl_exprs arguments)
{
    const hlsl_intrinsic *row = choose_row(first, arguments.count);
    return row->lowering != LOWER_NONE && row->lowering != LOWER_TEXTURE && !is_whole(row, FORMULA_ASSERT) &&
           !is_whole(row, FORMULA_PRINT) && !find_non_number(arguments) &&
           (row->lowering == LOWER_ATOMIC || parameter_count(row) == arguments.count) &&
           (!row->signature || common_type(p, row, arguments));
}

hlsl_expr *expr_intrinsic(hlsl_parser *p, const hlsl_token *name, const hlsl_intrinsic *first, hlsl_exprs arguments)
{
    const hlsl_intrinsic *row = choose_row(first, arguments.count);
    if (row->lowering == LOWER_NONE)
        return expr_unsupported(p, name, arena_format(p->memory, "'%s' is not supported", name->text));
    if (row->lowering == LOWER_BARRIER && !row->codes[0])
        return call_barrier(p, name, arguments);
    if (row->lowering == LOWER_TEXTURE && p->unit->target->desc.language == TREADLE_LANGUAGE_HLSL)
        parser_fxc_refuses(p, name, "Direct3D 9's texture functions, except in its compatibility mode");
    if (row->lowering == LOWER_TEXTURE)
        return expr_legacy_sample(p, name, row->signature, arguments);
    if (is_whole(row, FORMULA_PRINT))
        return call_print(p, name, row, arguments);
    if (is_whole(row, FORMULA_ASSERT))
        return call_assert(p, name, row, arguments);
    if (row->lowering != LOWER_ATOMIC && arguments.count != parameter_count(row))
        return wrong_count(p, name, parameter_count(row), arguments.count);
    const hlsl_expr *other = find_non_number(arguments);
    if (other && row->lowering == LOWER_FORMULA && row->codes[0] == FORMULA_SELECT)
        return expr_conditional(p, name, arguments.items[0], arguments.items[1], arguments.items[2]);
    if (other)
        return expr_error(p, other->token, "'%s' needs numbers, but is given %s", name->text, other->type->name);
    if (row->lowering == LOWER_ATOMIC)
        return call_atomic(p, name, row, arguments);
    if (row->signature)
        return call_by_signature(p, name, row, arguments);
    return (is_whole(row, FORMULA_MUL) ? call_mul : call_on_matrix)(p, name, row, arguments);
}
