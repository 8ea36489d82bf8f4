/* access.c: members, swizzles and subscripts, and which of them can be assigned to. */
#include "hlsl/check/typing.h"

hlsl_expr *expr_contents(hlsl_parser *p, hlsl_expr *expr)
{
    const hlsl_type *type = expr->type;
    if (type->kind != TYPE_RESOURCE || type->object->kind != TREADLE_RESOURCE_CONSTANTS)
        return expr;
    return expr_new(p, EXPR_ELEMENT, type->element, expr->token, OPERANDS(expr));
}

static hlsl_expr *member_at(hlsl_parser *p, hlsl_expr *object, uint32_t index)
{
    hlsl_expr *expr =
        expr_new(p, EXPR_MEMBER, object->type->members.items[index].type, object->token, OPERANDS(object));
    expr->member = index;
    return expr_fold(p, expr);
}

hlsl_expr *expr_base(hlsl_parser *p, hlsl_expr *object, const hlsl_type *base)
{
    while (object->type != base && object->type->has_base)
        object = member_at(p, object, 0);
    return object->type == base ? object : NULL;
}

hlsl_expr *expr_swizzle(hlsl_parser *p, hlsl_expr *object, const uint8_t *components, uint32_t count)
{
    hlsl_expr *expr =
        expr_new(p, EXPR_SWIZZLE, type_row(p->types, object->type->scalar, count), object->token, OPERANDS(object));
    memcpy(expr->components, components, count);
    return expr_fold(p, expr);
}

/* These give how many components the name picks, or 0 where it is no swizzle of the type. */
static uint32_t read_vector_swizzle(const char *name, const hlsl_type *type, uint8_t *components)
{
    const char *letters = strchr("xyzw", name[0]) ? "xyzw" : "rgba";
    uint32_t count = 0;
    for (; name[count]; count++) {
        const char *letter = strchr(letters, name[count]);
        if (count == 4 || !letter || letter - letters >= type->columns)
            return 0;
        components[count] = (uint8_t)(letter - letters);
    }
    return count;
}

static uint32_t read_matrix_swizzle(const char *name, const hlsl_type *type, uint8_t *components)
{
    uint32_t count = 0;
    char origin = name[0] && name[1] == 'm' ? '0' : '1';
    for (; *name; count++, name += 2) {
        if (count == 4 || *name++ != '_' || (*name == 'm') != (origin == '0'))
            return 0;
        name += *name == 'm';
        if (!name[0] || (uint32_t)(name[0] - origin) >= type->rows || (uint32_t)(name[1] - origin) >= type->columns)
            return 0;
        components[count] = (uint8_t)((name[0] - origin) * (int)type->columns + name[1] - origin);
    }
    return count;
}

static hlsl_expr *numeric_member(hlsl_parser *p, hlsl_expr *object, const hlsl_token *name)
{
    const hlsl_type *type = object->type;
    uint8_t components[4];
    uint32_t count =
        (type->kind == TYPE_MATRIX ? read_matrix_swizzle : read_vector_swizzle)(name->text, type, components);
    if (count)
        return expr_swizzle(p, object, components, count);
    diagnostic *subject = parser_error(p, KIND_NAME, name, "%s has no component '%s'", type->name, name->text);
    if (type->kind == TYPE_MATRIX)
        diagnostic_help(subject, "its elements go from _m00 to _m%u%u, or from _11 to _%u%u", type->rows - 1,
                        type->columns - 1, type->rows, type->columns);
    else
        diagnostic_help(subject, "name up to four of '%.*s', or of '%.*s'", (int)type->columns, "xyzw",
                        (int)type->columns, "rgba");
    return expr_unknown(p, name);
}

static hlsl_expr *struct_member(hlsl_parser *p, hlsl_expr *object, const hlsl_token *name)
{
    const hlsl_symbol *symbol = scope_find_inside(object->type->scope, name->text, WANT_VALUE);
    if (symbol && symbol->variable)
        return expr_variable(p, symbol->variable, name);
    hlsl_expr *member = symbol ? member_at(p, expr_base(p, object, symbol->owner), symbol->member) : NULL;
    if (member)
        return symbol->bits ? expr_bit_field(p, member, symbol->bits) : member;
    suggestion search = {.wanted = name->text};
    scope_offer_names(object->type->scope, WANT_VALUE, &search);
    diagnostic_suggest(parser_error(p, KIND_NAME, name, "%s has no member '%s'", object->type->name, name->text),
                       search.best);
    return expr_unknown(p, name);
}

hlsl_expr *expr_member(hlsl_parser *p, hlsl_expr *object, const hlsl_token *name)
{
    object = expr_contents(p, object);
    const hlsl_type *type = object->type;
    if (expr_is_unknown(object) || p->is_lost)
        return expr_unknown(p, name);
    if (type_is_numeric(type))
        return numeric_member(p, object, name);
    if (type->kind == TYPE_STRUCT)
        return struct_member(p, object, name);
    if (hlsl_token_is(name, "Length") && type->kind == TYPE_ARRAY)
        return expr_number(p, SCALAR_UINT, name, type->length);
    if (hlsl_token_is(name, "Length") && type->kind == TYPE_RESOURCE && type->element && !object_is_cube(type->object))
        return expr_resource_size(p, object, name);
    diagnostic *subject = parser_error(p, KIND_NAME, name, "%s has no member '%s'", type->name, name->text);
    if (type->element)
        diagnostic_help(subject, "pick an element first, as in [index].%s", name->text);
    return expr_unknown(p, name);
}

static hlsl_expr *convert_index(hlsl_parser *p, hlsl_expr *index, const hlsl_type *whole, uint32_t count)
{
    const hlsl_type *type = index->type, *wanted = type_row(p->types, SCALAR_UINT, count);
    if (type_is_numeric(type) && type->scalar_count != count)
        return expr_error(p, index->token, "a %s is indexed by a %s, but this is a %s", whole->name, wanted->name,
                          type->name);
    if (type->kind == TYPE_MATRIX)
        parser_fxc_refuses(p, index->token, "a matrix as an index");
    return expr_convert(p, index, wanted);
}

static hlsl_expr *resource_element(hlsl_parser *p, hlsl_expr *resource, hlsl_expr *index, hlsl_expr *level)
{
    const hlsl_type *type = resource->type;
    const hlsl_object *object = type->object;
    if (object->kind == TREADLE_RESOURCE_RAW_BUFFER || object->kind == TREADLE_RESOURCE_SAMPLER ||
        object->kind == TREADLE_RESOURCE_CONSTANTS || object_is_cube(object) ||
        (object->traits & (OBJECT_APPEND | OBJECT_CONSUME | OBJECT_LEGACY))) {
        diagnostic *subject = parser_error(p, KIND_TYPE, index->token, "a %s cannot be indexed", object->name);
        if (object->kind == TREADLE_RESOURCE_RAW_BUFFER)
            diagnostic_help(subject, "use Load(address) and Store(address, value), with the address in bytes");
        return expr_unknown(p, index->token);
    }
    index = convert_index(p, index, type, object_coordinate_count(object));
    if (expr_is_unknown(index))
        return index;
    return expr_new(p, EXPR_ELEMENT, type->element, resource->token, (hlsl_expr *[]){resource, index, level},
                    level ? 3 : 2);
}

hlsl_expr *expr_index(hlsl_parser *p, hlsl_expr *object, hlsl_expr *index)
{
    const hlsl_type *type = object->type;
    if (expr_any_unknown(OPERANDS(object, index)))
        return expr_unknown(p, object->token);
    if (type->kind == TYPE_RESOURCE)
        return resource_element(p, object, index, NULL);
    if (type->kind != TYPE_ARRAY && !type_is_numeric(type))
        return expr_error(p, index->token, "a %s cannot be indexed", type->name);
    if (type->kind == TYPE_SCALAR)
        return expr_error(p, object->token, "this is a single %s, so it cannot be indexed", type->name);
    index = convert_index(p, index, type, 1);
    expr_check_order(p, index->token, index, object);
    if (expr_is_unknown(index))
        return index;
    hlsl_expr *expr = expr_new(p, EXPR_INDEX, type_part(p->types, type, 0), object->token, OPERANDS(object, index));
    if (index->kind != EXPR_CONSTANT || index->numbers[0].natural < type_length(type))
        return expr_fold(p, expr);
    /* Generic code does this in branches that are never taken, so the emitter reports it where it is reached. */
    return expr;
}

hlsl_expr *expr_index_twice(hlsl_parser *p, hlsl_expr *texture, const hlsl_token *name, hlsl_expr *first,
                            hlsl_expr *coordinate)
{
    bool is_multisampled = type_has_trait(texture->type, OBJECT_MULTISAMPLED);
    if (is_multisampled != hlsl_token_is(name, "sample") ||
        (!is_multisampled && type_has_trait(texture->type, OBJECT_WRITABLE)))
        return expr_error(p, name, "%s has no member '%s'", texture->type->name, name->text);
    first = expr_convert(p, expr_one_value(p, first, "a level or sample"), type_scalar(p->types, SCALAR_UINT));
    if (expr_any_unknown(OPERANDS(first, coordinate)))
        return expr_unknown(p, name);
    return resource_element(p, texture, coordinate, first);
}

const hlsl_expr *expr_root(const hlsl_expr *expr)
{
    while (expr->kind == EXPR_MEMBER || expr->kind == EXPR_BITS || expr->kind == EXPR_SWIZZLE ||
           expr->kind == EXPR_INDEX)
        expr = expr->operands[0];
    return expr;
}

bool expr_has_index(const hlsl_expr *expr)
{
    while (expr != expr_root(expr) && expr->kind != EXPR_INDEX)
        expr = expr->operands[0];
    return expr->kind == EXPR_INDEX || expr->kind == EXPR_ELEMENT;
}

static bool repeats_component(const hlsl_expr *expr)
{
    for (; expr != expr_root(expr); expr = expr->operands[0]) {
        for (uint32_t i = 1; expr->kind == EXPR_SWIZZLE && i < expr->type->columns; i++) {
            if (memchr(expr->components, expr->components[i], i))
                return true;
        }
        if (expr->kind == EXPR_MEMBER)
            break;
    }
    return false;
}

const hlsl_expr *expr_under_casts(const hlsl_expr *expr)
{
    while (expr->kind == EXPR_CONVERT && type_is_numeric(expr->type) && type_is_numeric(expr->operands[0]->type) &&
           expr->type->scalar_count <= expr->operands[0]->type->scalar_count)
        expr = expr->operands[0];
    return expr;
}

bool expr_is_assignable(const hlsl_expr *expr)
{
    expr = expr_under_casts(expr);
    const hlsl_expr *root = expr_root(expr);
    if (repeats_component(expr))
        return false;
    if (root->kind == EXPR_ELEMENT)
        return type_has_trait(root->operands[0]->type, OBJECT_WRITABLE) || root->operands[0]->type->pointee;
    return root->kind == EXPR_VARIABLE && !root->variable->is_const && root->variable->storage <= STORAGE_SHARED;
}

static void explain_unassignable(hlsl_parser *p, const hlsl_expr *target)
{
    const hlsl_expr *root = expr_root(target);
    const hlsl_variable *variable = root->kind == EXPR_VARIABLE || root->kind == EXPR_CONSTANT ? root->variable : NULL;
    const hlsl_token *at = target->token;
    if (root->kind == EXPR_ELEMENT && root->operands[0]->type->object &&
        !type_has_trait(root->operands[0]->type, OBJECT_WRITABLE)) {
        const hlsl_object *object = root->operands[0]->type->object;
        diagnostic *subject =
            parser_error(p, KIND_TYPE, at, "'%s' is a %s, which cannot be written", at->text, object->name);
        if (object->kind != TREADLE_RESOURCE_CONSTANTS)
            diagnostic_help(subject, "declare it as RW%s", object->name);
    } else if (variable && variable->storage == STORAGE_UNIFORM) {
        diagnostic *subject =
            parser_error(p, KIND_TYPE, at, "'%s' is a constant that the host sets, so it cannot be written", at->text);
        hlsl_note(subject, variable->name, "it is declared here");
        diagnostic_help(subject, "declare it `static` to give each thread its own, or `groupshared` to share it");
    } else if (variable && (variable->is_const || variable->storage == STORAGE_RESOURCE)) {
        hlsl_note(parser_error(p, KIND_TYPE, at, "'%s' is %s, so it cannot be assigned to", at->text,
                               variable->is_const ? "const" : "a resource that the host binds"),
                  variable->name, "it is declared here");
    } else {
        expr_error(p, at,
                   repeats_component(target) ? "a swizzle that names a component twice cannot be assigned to"
                                             : "this is a value, not a variable, so it cannot be assigned to");
    }
}

/* Unity compiles in FXC's compatibility mode, where a constant that is written is a static that starts from it. */
static void make_constant_writable(hlsl_parser *p, const hlsl_expr *root)
{
    hlsl_variable *variable = root->kind == EXPR_VARIABLE ? root->variable : NULL;
    if (p->unit->target->desc.language != TREADLE_LANGUAGE_UNITY || !variable || !variable->block ||
        variable->is_const || variable->type->holds_resource)
        return;
    hlsl_variable *constant = arena_copy(p->memory, variable, sizeof *variable);
    variable->block->members.items[variable->member] = constant;
    variable->block = NULL;
    variable->storage = STORAGE_STATIC;
    variable->initializer = expr_variable(p, constant, variable->name);
    diagnostic_help(hlsl_warning(p->unit->messages, KIND_TYPE, root->token,
                                 "'%s' is a constant that the host sets, so this changes only this thread's copy",
                                 variable->name->text),
                    "if that is meant, declare it `static`; to keep a value, write it to a RWStructuredBuffer");
}

bool expr_mark_written(hlsl_parser *p, const hlsl_expr *target)
{
    if (expr_is_unknown(target))
        return false;
    target = expr_under_casts(target);
    make_constant_writable(p, expr_root(target));
    if (!expr_is_assignable(target)) {
        explain_unassignable(p, target);
        return false;
    }
    const hlsl_expr *root = expr_root(target);
    if (root->kind == EXPR_VARIABLE)
        root->variable->is_written = true;
    if (p->function && root->kind == EXPR_VARIABLE && root->variable->storage == STORAGE_STATIC)
        p->function->changes_globals = true;
    return true;
}

bool expr_mark_output(hlsl_parser *p, const hlsl_expr *target, const hlsl_type *type)
{
    if (target->type->scalar_count < type->scalar_count)
        parser_fxc_refuses(p, target->token, "an output that is cut short");
    if (conversion_cost(p, type, target->type) >= 0)
        return expr_mark_written(p, target);
    expr_error(p, target->token, "this %s cannot receive a %s", target->type->name, type->name);
    return false;
}
