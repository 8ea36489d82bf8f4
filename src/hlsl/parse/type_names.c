/* type_names.c: the names of types, template arguments and array dimensions. */
#include "hlsl/check/typing.h"
#include "hlsl/layout.h"

static const char *const other_stage_types[] = {"PointStream", "LineStream",  "TriangleStream",
                                                "InputPatch",  "OutputPatch", NULL};

static const struct {
    const char *name;
    hlsl_scalar scalar;
} scalar_aliases[] = {{"dword", SCALAR_UINT},      {"int32_t", SCALAR_INT},         {"uint32_t", SCALAR_UINT},
                      {"float32_t", SCALAR_FLOAT}, {"float64_t", SCALAR_DOUBLE},    {"DWORD", SCALAR_UINT},
                      {"FLOAT", SCALAR_FLOAT},     {"int8_t4_packed", SCALAR_UINT}, {"uint8_t4_packed", SCALAR_UINT}};

static bool is_size(char digit)
{
    return digit >= '1' && digit <= '4';
}

/* Whether the name is `base` with nothing, N or NxM after it. A size that is not there is 0. */
static bool has_base(const char *name, const char *base, uint32_t *rows, uint32_t *columns)
{
    size_t length = strlen(base);
    if (name[0] != base[0] || strncmp(name, base, length) != 0)
        return false;
    const char *rest = name + length;
    bool is_matrix = is_size(rest[0]) && rest[1] == 'x' && is_size(rest[2]) && !rest[3];
    bool is_vector = is_size(rest[0]) && !rest[1];
    *rows = is_matrix ? (uint32_t)(rest[0] - '0') : 0;
    *columns = is_matrix ? (uint32_t)(rest[2] - '0') : is_vector ? (uint32_t)(rest[0] - '0') : 0;
    return is_matrix || is_vector || !rest[0];
}

hlsl_scalar parser_sized_scalar(const hlsl_parser *p, hlsl_scalar scalar)
{
    static const hlsl_scalar narrowed[SCALAR_COUNT] = {
        [SCALAR_MIN12INT] = SCALAR_INT16,     [SCALAR_MIN16INT] = SCALAR_INT16,     [SCALAR_MIN16UINT] = SCALAR_UINT16,
        [SCALAR_MIN10FLOAT] = SCALAR_FLOAT16, [SCALAR_MIN16FLOAT] = SCALAR_FLOAT16, [SCALAR_HALF] = SCALAR_FLOAT16,
    };
    return p->unit->target->desc.types_16bit && narrowed[scalar] ? narrowed[scalar] : scalar;
}

const hlsl_type *parser_find_numeric(const hlsl_parser *p, const char *name)
{
    uint32_t rows, columns;
    for (size_t i = 0; i < SCALAR_COUNT + COUNT_OF(scalar_aliases); i++) {
        hlsl_scalar scalar = i < SCALAR_COUNT ? (hlsl_scalar)i : scalar_aliases[i - SCALAR_COUNT].scalar;
        const char *base = i < SCALAR_COUNT ? hlsl_scalar_name(scalar) : scalar_aliases[i - SCALAR_COUNT].name;
        scalar = parser_sized_scalar(p, scalar);
        if (scalar != SCALAR_LITERAL && has_base(name, base, &rows, &columns))
            return type_matrix(p->types, scalar, rows, columns);
    }
    return NULL;
}

static const hlsl_object *find_object(const char *name)
{
    /* Direct3D 9's spellings, which FXC still takes. */
    static const char *const aliases[][2] = {{"sampler", "SamplerState"},
                                             {"texture1D", "Texture1D"},
                                             {"texture2D", "Texture2D"},
                                             {"texture3D", "Texture3D"},
                                             {"textureCUBE", "TextureCube"}};
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        name = strcmp(name, aliases[i][0]) ? name : aliases[i][1];
    for (const hlsl_object *object = hlsl_objects; object->name; object++) {
        if (object->name[0] == name[0] && !strcmp(object->name, name))
            return object;
    }
    return NULL;
}

/* Only a pixel shader can use one, but its elements are checked as those of the writable resource are. */
static const hlsl_object *find_ordered_view(const char *name)
{
    static const char prefix[] = "RasterizerOrdered";
    for (const hlsl_object *object = hlsl_objects; text_starts_with(name, prefix) && object->name; object++) {
        if (text_starts_with(object->name, "RW") && !strcmp(object->name + 2, name + strlen(prefix)))
            return object;
    }
    return NULL;
}

bool parser_names_object(const char *name)
{
    const hlsl_object *object = find_object(name);
    return (object && object->kind != TREADLE_RESOURCE_CONSTANTS) || parser_is_among(name, other_stage_types) ||
           parser_names_effect_object(name);
}

static bool is_built_in_type(hlsl_parser *p, const char *name)
{
    static const char *const words[] = {"void",   "vector", "matrix",    "unsigned", "string",
                                        "struct", "class",  "interface", "enum",     NULL};
    return parser_find_numeric(p, name) || parser_is_among(name, words) || find_object(name) ||
           parser_is_among(name, other_stage_types) || find_ordered_view(name) ||
           (p->unit->needs_dxc && parser_find_absent(p, name, true));
}

void parser_offer_type_names(hlsl_parser *p, suggestion *search)
{
    static const hlsl_scalar common[] = {SCALAR_FLOAT, SCALAR_INT,  SCALAR_UINT,
                                         SCALAR_BOOL,  SCALAR_HALF, SCALAR_DOUBLE};
    for (size_t i = 0; i < COUNT_OF(common); i++) {
        for (uint32_t size = 1; size <= 4; size++) {
            suggestion_offer(search, type_row(p->types, common[i], size)->name);
            suggestion_offer(search, type_matrix(p->types, common[i], size, size)->name);
        }
    }
    for (const hlsl_object *object = hlsl_objects; object->name; object++)
        suggestion_offer(search, object->name);
    parser_offer_modifiers(search);
    static const char *const others[] = {"void", "struct", "cbuffer", "return", "technique11"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        suggestion_offer(search, others[i]);
}

uint32_t parser_measure_type(hlsl_parser *p, uint32_t ahead)
{
    uint32_t at = ahead;
    while (at - ahead < HLSL_NESTING_LIMIT && parser_at_modifier(p, at))
        at++;
    if (hlsl_token_is(parser_peek(p, at), "__decltype"))
        return (uint32_t)(parser_after(p, parser_peek(p, at + 1)) - p->next) - ahead;
    at += (hlsl_token_is(parser_peek(p, at), "unsigned") || hlsl_token_is(parser_peek(p, at), "typename")) &&
          parser_peek(p, at + 1)->kind == TOKEN_IDENTIFIER;
    hlsl_path path = scope_peek_path(p, at);
    if (path.name->kind != TOKEN_IDENTIFIER)
        return 0;
    const hlsl_symbol *symbol = scope_resolve(p, path, WANT_TYPE | WANT_VALUE);
    if (symbol ? symbol->variable || !symbol->type
        : path.scope
            ? !find_object(scope_path_name(p, path)) && strcmp(scope_path_name(p, path), HLSL_POINTER_NAME) != 0
            : !is_built_in_type(p, path.name->text))
        return 0;
    at += path.token_count;
    if (parser_peek(p, at)->kind == TOKEN_LESS)
        at = (uint32_t)(parser_after_angles(p, parser_peek(p, at)) - p->next);
    return at - ahead;
}

bool parser_at_declaration(hlsl_parser *p)
{
    const hlsl_token *first = parser_peek(p, 0), *second = parser_peek(p, 1);
    uint32_t length = parser_measure_type(p, 0);
    if (length)
        return parser_peek(p, length)->kind != TOKEN_LEFT_PAREN;
    /* Two names in a row can be nothing else, unless a semicolon is missing. */
    return first->kind == TOKEN_IDENTIFIER && second->kind == TOKEN_IDENTIFIER && first->line == second->line;
}

static uint32_t parse_size(hlsl_parser *p)
{
    parser_expect(p, TOKEN_COMMA, "before the size");
    return (uint32_t)expr_integer(p, parse_template_number(p), "the size of a vector or matrix", 1, 4);
}

static const hlsl_type *parse_vector_or_matrix(hlsl_parser *p, const hlsl_token *name)
{
    bool is_matrix = text_equal_ignoring_case(name->text, "matrix");
    const hlsl_type *scalar = type_scalar(p->types, SCALAR_FLOAT);
    uint32_t first = 4, second = 4;
    /* Other spellings are only typedefs. */
    if (!strcmp(name->text, is_matrix ? "matrix" : "vector") && parser_accept(p, TOKEN_LESS)) {
        const hlsl_token *start = p->next;
        scalar = parser_at(p, TOKEN_GREATER) ? scalar : parse_type(p);
        if (scalar->kind != TYPE_SCALAR && scalar->kind != TYPE_UNKNOWN)
            scalar = expr_error(p, start, "a vector or matrix holds scalars, not %s", scalar->name)->type;
        first = parser_at(p, TOKEN_COMMA) ? parse_size(p) : 4;
        if (is_matrix ? !parser_at(p, TOKEN_COMMA) : p->next[-1].kind != TOKEN_NUMBER && p->next - start < 3)
            parser_fxc_refuses(p, name, "a vector or matrix whose size is left out");
        second = is_matrix && parser_at(p, TOKEN_COMMA) ? parse_size(p) : 4;
        parser_expect_close_angle(p);
    }
    if (scalar->kind == TYPE_UNKNOWN)
        return scalar;
    return type_stored_as(p->types,
                          is_matrix ? type_matrix(p->types, scalar->scalar, first, second)
                                    : type_vector(p->types, scalar->scalar, first),
                          scalar->stored);
}

static bool has_one_scalar(const hlsl_type *type, treadle_scalar scalar)
{
    type = type_innermost(type);
    bool does = type->kind == TYPE_STRUCT || type->machine == scalar;
    for (uint32_t i = 0; does && i < type->members.count; i++)
        does = has_one_scalar(type->members.items[i].type, scalar);
    return does;
}

static const hlsl_type *check_element(hlsl_parser *p, const hlsl_object *object, const hlsl_type *element,
                                      const hlsl_token *at)
{
    bool has_format = object->kind == TREADLE_RESOURCE_TEXTURE || object->kind == TREADLE_RESOURCE_TYPED_BUFFER;
    if (element->unsupported || element->kind == TYPE_UNKNOWN)
        return element->unsupported ? type_unsupported(p->types, object->name, element->unsupported) : element;
    if (!type_is_data(element) || type_is_incomplete(element))
        return expr_error(p, at, "a %s cannot hold %s", object->name, element->name)->type;
    if (object->kind == TREADLE_RESOURCE_CONSTANTS && element->kind != TYPE_STRUCT)
        return expr_error(p, at, "a %s holds a struct, not %s", object->name, element->name)->type;
    if (has_format && (element->kind == TYPE_ARRAY || !element->scalar_count))
        return expr_error(p, at, "a %s cannot hold %s", object->name, element->name)->type;
    uint32_t size_bytes = has_format ? hlsl_layout(p->unit, element, PACKING_TIGHT)->size_bytes : 0;
    if (has_format && (element->scalar_count > 4 || size_bytes > 16))
        return expr_error(p, at, "an element of a %s has at most four numbers and 16 bytes, but %s has %u and %u",
                          object->name, element->name, element->scalar_count, size_bytes)
            ->type;
    if (!element->scalar_count)
        parser_fxc_refuses(p, at, "a buffer of empty structs");
    if (has_format && !has_one_scalar(element, type_first_leaf(element)->machine))
        return expr_error(p, at, "the members of an element of a %s must all have the same type of scalar",
                          object->name)
            ->type;
    return type_resource(p->types, object, element);
}

static const hlsl_type *parse_resource(hlsl_parser *p, const hlsl_object *object, const hlsl_token *name)
{
    if (object->kind == TREADLE_RESOURCE_SAMPLER)
        return type_resource(p->types, object, NULL);
    if (object->kind == TREADLE_RESOURCE_RAW_BUFFER)
        return type_resource(p->types, object, type_scalar(p->types, SCALAR_UINT));
    if (object->kind == TREADLE_RESOURCE_CONSTANTS)
        hlsl_remark(p->unit, CONCERN_NEWER_MODEL, name, "%s needs Shader Model 5.1", name->text);
    bool has_default = (object->kind == TREADLE_RESOURCE_TEXTURE || object->kind == TREADLE_RESOURCE_TYPED_BUFFER) &&
                       !(object->traits & (OBJECT_WRITABLE | OBJECT_MULTISAMPLED));
    if (has_default && parser_at(p, TOKEN_LESS) && parser_peek(p, 1)->kind == TOKEN_GREATER) {
        parser_fxc_refuses(p, parser_take(p), "empty angle brackets");
        parser_take(p);
    }
    if (!parser_accept(p, TOKEN_LESS)) {
        if (has_default)
            return type_resource(p->types, object, type_vector(p->types, SCALAR_FLOAT, 4));
        return expr_error(p, name, "%s needs the type of its elements, as in %s<float>", name->text, name->text)->type;
    }
    const hlsl_token *start = p->next;
    const hlsl_type *element = parse_type(p);
    if (p->next[-1].kind == TOKEN_RIGHT_BRACKET || hlsl_token_is(start, "const"))
        parser_fxc_refuses(p, start, "an array or a const as the type of a resource's elements");
    if ((object->traits & OBJECT_MULTISAMPLED) && parser_accept(p, TOKEN_COMMA) &&
        !expr_integer(p, parse_template_number(p), "the number of samples", 0, UINT32_MAX))
        parser_fxc_refuses(p, start, "a texture of no samples");
    parser_expect_close_angle(p);
    return check_element(p, object, element, start);
}

static void skip_template_arguments(hlsl_parser *p)
{
    if (parser_at(p, TOKEN_LESS))
        p->next = parser_after_angles(p, p->next);
}

static const hlsl_type *parse_unsupported(hlsl_parser *p, const hlsl_token *name, const char *message)
{
    skip_template_arguments(p);
    const hlsl_type *type = map_get(&p->absent_types, name->text, name->length);
    if (!type) {
        type = type_unsupported(p->types, name->text, message);
        map_put(p->memory, &p->absent_types, name->text, name->length, (void *)type);
    }
    return type;
}

static const hlsl_type *parse_type_of(hlsl_parser *p)
{
    parser_expect(p, TOKEN_LEFT_PAREN, "after __decltype");
    const hlsl_type *type = parse_expression(p)->type;
    parser_expect(p, TOKEN_RIGHT_PAREN, "after the expression");
    return type_is_numeric(type) && type->scalar == SCALAR_LITERAL ? type_with_scalar(p->types, type, SCALAR_FLOAT)
                                                                   : type;
}

static const hlsl_type *parse_unsigned(hlsl_parser *p, const hlsl_token *keyword)
{
    if (!parser_measure_type(p, 0))
        return expr_error(p, keyword, "'unsigned' needs a type after it, as in `unsigned int`")->type;
    const hlsl_type *shape = parse_specifiers(p).type;
    if (shape->kind == TYPE_UNKNOWN)
        return shape;
    if (!type_is_numeric(shape) || type_is_real(shape) || (shape->scalar < SCALAR_INT && type_bits(shape) == 32))
        return expr_error(p, keyword, "only an int can be unsigned, not %s", shape->name)->type;
    if (shape->scalar != SCALAR_INT)
        parser_fxc_refuses(p, keyword, "'unsigned' before a type that is so already");
    return type_with_scalar(p->types, shape, hlsl_integer_scalar(scalar_size(shape->machine), false));
}

/* To all but a tessellation shader, a patch is an array. */
static const hlsl_type *parse_patch(hlsl_parser *p, const hlsl_token *name)
{
    parser_expect(p, TOKEN_LESS, "before the type of the patch's points");
    const hlsl_type *point = parse_type(p);
    parser_expect(p, TOKEN_COMMA, "before the number of points");
    int64_t length = expr_integer(p, parse_template_number(p), "the number of points", 1, HLSL_ARRAY_LENGTH_LIMIT);
    parser_expect_close_angle(p);
    if (point->kind != TYPE_UNKNOWN && (point->kind > TYPE_STRUCT || !point->scalar_count))
        return expr_error(p, name, "a patch cannot hold %s", point->name)->type;
    return parser_limit_type(p, type_array(p->types, point, (uint32_t)length), name);
}

static const hlsl_type *parse_type_name(hlsl_parser *p, hlsl_specifiers *out)
{
    if (!parser_at(p, TOKEN_IDENTIFIER) && !parser_at(p, TOKEN_COLON_COLON)) {
        parser_expected(p, "a type");
        return &hlsl_unknown_type;
    }
    bool names_instance =
        parser_peek(p, 2)->kind == TOKEN_LESS && parser_after_angles(p, p->next + 2)->kind == TOKEN_IDENTIFIER;
    if (names_instance && !parser_accept_word(p, "struct"))
        parser_accept_word(p, "class");
    if (hlsl_token_is(p->next, "struct") || hlsl_token_is(p->next, "class") || hlsl_token_is(p->next, "interface"))
        return parse_struct(p);
    if (parser_accept_word(p, "enum"))
        return parse_enum(p);
    if (parser_accept_word(p, "__decltype"))
        return parse_type_of(p);
    parser_accept_word(p, "typename");
    hlsl_path path = scope_take_path(p);
    const char *name = scope_path_name(p, path);
    const hlsl_symbol *symbol = scope_resolve(p, path, WANT_TYPE);
    const hlsl_type *type = symbol ? symbol->type : parser_find_numeric(p, name);
    if (symbol && symbol->is_const)
        out->modifiers |= MODIFIER_CONST;
    if (type && type->unsupported)
        skip_template_arguments(p);
    if (type)
        return type;
    if (find_object(name))
        return parse_resource(p, find_object(name), path.name);
    if (!strcmp(name, HLSL_POINTER_NAME))
        return parse_buffer_pointer(p, path.name);
    if (!strcmp(name, "void"))
        return &hlsl_void_type;
    if (text_equal_ignoring_case(name, "string"))
        return &hlsl_string_type;
    if (text_equal_ignoring_case(name, "vector") || text_equal_ignoring_case(name, "matrix"))
        return parse_vector_or_matrix(p, path.name);
    if (!strcmp(name, "unsigned"))
        return parse_unsigned(p, path.name);
    if (!strcmp(name, "InputPatch") || !strcmp(name, "OutputPatch"))
        return parse_patch(p, path.name);
    if (find_ordered_view(name)) {
        hlsl_remark(p->unit, CONCERN_NEWER_MODEL, path.name, "%s needs Direct3D 11.3", name);
        parse_resource(p, find_ordered_view(name), path.name);
    }
    if (parser_names_effect_object(name) || text_equal_ignoring_case(name, "texture"))
        return type_unsupported(p->types, name, arena_format(p->memory, "a %s means nothing to a kernel", name));
    if (parser_names_object(name) || find_ordered_view(name))
        return parse_unsupported(p, path.name, arena_format(p->memory, "the type '%s' is not supported", name));
    if (parser_find_absent(p, path.name->text, true))
        return parse_unsupported(p, path.name, parser_find_absent(p, path.name->text, true));
    scope_report_unknown(p, path, WANT_TYPE);
    skip_template_arguments(p);
    return &hlsl_unknown_type;
}

static const hlsl_type *apply_modifiers(hlsl_parser *p, const hlsl_specifiers *specifiers, const hlsl_type *type)
{
    const unsigned majorness = STORED_ROW_MAJOR | STORED_COLUMN_MAJOR;
    const hlsl_token *at = specifiers->start;
    const hlsl_type *inner = type_innermost(type);
    unsigned stored = specifiers->modifiers & MODIFIERS_OF_STORAGE;
    if (type->kind == TYPE_UNKNOWN)
        return type;
    if ((stored & majorness) && type->kind != TYPE_MATRIX)
        expr_error(p, at, "only a matrix can be row_major or column_major, not %s", type->name);
    else if ((stored & majorness) && ((stored | type->stored) & majorness) == majorness)
        expr_error(p, at, "a matrix cannot be both row_major and column_major");
    if ((stored & ~majorness) && (!type_is_numeric(inner) || !type_is_real(inner)))
        expr_error(p, at, "only floats can be unorm or snorm, not %s", type->name);
    if ((specifiers->modifiers & MODIFIER_COHERENT) &&
        (!type_has_trait(inner, OBJECT_WRITABLE) || type_has_trait(inner, OBJECT_APPEND | OBJECT_CONSUME)))
        expr_error(p, at, "only a resource whose type begins with RW can be globallycoherent, not %s", type->name);
    /* The pragma does not reach into an array that a typedef made. */
    if (type->kind == TYPE_MATRIX && !(stored & majorness))
        stored |= p->packings[specifiers->type_start - p->first];
    return type_stored_as(p->types, type, stored);
}

hlsl_specifiers parse_specifiers_lazily(hlsl_parser *p)
{
    hlsl_specifiers out = {.type = &hlsl_unknown_type, .start = p->next, .end = p->next};
    if (!parser_enter(p))
        return (hlsl_specifiers){out.type, .start = p->next, .type_start = p->next, .type_end = p->next,
                                 .end = p->next};
    parse_modifiers(p, &out);
    out.type_start = p->next;
    const hlsl_type *type = parse_type_name(p, &out);
    out.type_end = out.end = p->next;
    parse_modifiers(p, &out);
    out.type = apply_modifiers(p, &out, type);
    parser_leave(p);
    return out;
}

hlsl_specifiers parse_specifiers(hlsl_parser *p)
{
    hlsl_specifiers out = parse_specifiers_lazily(p);
    parser_complete_type(p, out.type);
    return out;
}

const hlsl_type *parse_type(hlsl_parser *p)
{
    hlsl_specifiers specifiers = parse_specifiers(p);
    parser_check_modifiers(p, &specifiers, OF_TYPE);
    return parse_dimensions(p, specifiers.type);
}

const hlsl_type *parser_limit_type(hlsl_parser *p, const hlsl_type *type, const hlsl_token *at)
{
    if (type->depth > HLSL_TYPE_DEPTH_LIMIT)
        parser_give_up(p, at, "this type is nested deeper than", HLSL_TYPE_DEPTH_LIMIT);
    else if (type->part_count > HLSL_TYPE_PART_LIMIT)
        parser_give_up(p, at, "this type holds more numbers than", HLSL_TYPE_PART_LIMIT);
    else if (type->length > HLSL_ARRAY_LENGTH_LIMIT)
        parser_give_up(p, at, "this array is longer than", HLSL_ARRAY_LENGTH_LIMIT);
    else
        return type;
    return &hlsl_unknown_type;
}

const hlsl_type *parse_dimensions(hlsl_parser *p, const hlsl_type *type)
{
    if (!parser_at(p, TOKEN_LEFT_BRACKET) || !parser_enter(p))
        return type;
    parser_complete_type(p, type);
    const hlsl_token *bracket = parser_take(p);
    uint32_t length = 0;
    if (!parser_at(p, TOKEN_RIGHT_BRACKET))
        length = (uint32_t)expr_integer(p, expr_truncated(p, parse_expression(p)), "an array's length", 1, UINT32_MAX);
    parser_expect(p, TOKEN_RIGHT_BRACKET, "after the array's length");
    const hlsl_type *element = parse_dimensions(p, type);
    parser_leave(p);
    if (element->kind == TYPE_VOID || type_is_incomplete(element) || type_is_unbounded(element))
        return expr_error(p, bracket, "an array cannot hold %s, whose size is not known", element->name)->type;
    if (element->kind == TYPE_STRING)
        return element;
    return parser_limit_type(p, type_array(p->types, element, length), bracket);
}
