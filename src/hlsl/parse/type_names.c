/* type_names.c: modifiers, the names of types, template arguments and array dimensions. */
#include "hlsl/check/typing.h"

typedef struct modifier {
    const char *word;
    unsigned modifiers, stored, interpolation;
} modifier;

/* A word is a modifier only before another name, so `sample` and `line` can name variables. */
static const modifier modifier_words[] = {
    {"const", .modifiers = MODIFIER_CONST},
    {"static", .modifiers = MODIFIER_STATIC},
    {"groupshared", .modifiers = MODIFIER_SHARED},
    {"uniform", .modifiers = MODIFIER_UNIFORM},
    {"in", .modifiers = MODIFIER_IN},
    {"out", .modifiers = MODIFIER_OUT},
    {"inout", .modifiers = MODIFIER_IN | MODIFIER_OUT},
    {"precise", .modifiers = MODIFIER_PRECISE},
    {"globallycoherent", .modifiers = MODIFIER_COHERENT},
    {"typedef", .modifiers = MODIFIER_TYPEDEF},
    {"row_major", .stored = STORED_ROW_MAJOR},
    {"column_major", .stored = STORED_COLUMN_MAJOR},
    {"unorm", .stored = STORED_UNORM},
    {"snorm", .stored = STORED_SNORM},
    {"nointerpolation", .interpolation = INTERPOLATE_FLAT},
    {"noperspective", .interpolation = INTERPOLATE_NO_PERSPECTIVE},
};
static const char *const idle_modifiers[] = {"extern",      "inline",   "volatile", "shared",     "export",   "linear",
                                             "centroid",    "sample",   "point",    "line",       "triangle", "lineadj",
                                             "triangleadj", "vertices", "indices",  "primitives", "payload",  NULL};

static const char *const keywords[] = {"if",      "else",    "for",      "while",  "do",      "switch", "case",
                                       "default", "break",   "continue", "return", "discard", "struct", "true",
                                       "false",   "typedef", "const",    "static", "void",    "in",     "out",
                                       "inout",   "float",   "int",      "bool",   NULL};

static const char *const other_stage_types[] = {"PointStream",
                                                "LineStream",
                                                "TriangleStream",
                                                "InputPatch",
                                                "OutputPatch",
                                                "RasterizerOrderedBuffer",
                                                "RasterizerOrderedByteAddressBuffer",
                                                "RasterizerOrderedStructuredBuffer",
                                                "RasterizerOrderedTexture1D",
                                                "RasterizerOrderedTexture1DArray",
                                                "RasterizerOrderedTexture2D",
                                                "RasterizerOrderedTexture2DArray",
                                                "RasterizerOrderedTexture3D",
                                                "texture",
                                                "Texture",
                                                NULL};
static const char *const newer_types[] = {"RayQuery",
                                          "RayDesc",
                                          "DispatchNodeInputRecord",
                                          "ThreadNodeInputRecord",
                                          "GroupNodeInputRecords",
                                          "NodeOutput",
                                          "RaytracingAccelerationStructure",
                                          "BuiltInTriangleIntersectionAttributes",
                                          "FeedbackTexture2D",
                                          "FeedbackTexture2DArray",
                                          "RWTexture2DMS",
                                          "RWTexture2DMSArray",
                                          "int8_t4_packed",
                                          "uint8_t4_packed",
                                          NULL};
static const char *const newer_scalars[] = {"int16_t", "uint16_t", "float16_t", "int64_t", "uint64_t", NULL};

static const struct {
    const char *name;
    hlsl_scalar scalar;
} scalar_aliases[] = {{"dword", SCALAR_UINT},      {"int32_t", SCALAR_INT},      {"uint32_t", SCALAR_UINT},
                      {"float32_t", SCALAR_FLOAT}, {"float64_t", SCALAR_DOUBLE}, {"DWORD", SCALAR_UINT},
                      {"FLOAT", SCALAR_FLOAT}};

static bool is_among(const char *name, const char *const *list)
{
    for (; *list; list++) {
        if (**list == *name && !strcmp(*list, name))
            return true;
    }
    return false;
}

bool parser_is_keyword(const char *name)
{
    return is_among(name, keywords);
}

static const modifier *find_modifier(const hlsl_parser *p, uint32_t ahead)
{
    static const modifier idle = {0};
    const hlsl_token *token = parser_peek(p, ahead), *after = parser_peek(p, ahead + 1);
    if (token->kind != TOKEN_IDENTIFIER || (after->kind != TOKEN_IDENTIFIER && after->kind != TOKEN_COLON_COLON))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(modifier_words); i++) {
        if (!strcmp(token->text, modifier_words[i].word))
            return &modifier_words[i];
    }
    return is_among(token->text, idle_modifiers) && !scope_find(p->scope, token->text, WANT_TYPE | WANT_SCOPE) ? &idle
                                                                                                               : NULL;
}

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

const hlsl_type *parser_find_numeric(const hlsl_parser *p, const char *name)
{
    uint32_t rows, columns;
    for (size_t i = 0; i < SCALAR_COUNT + COUNT_OF(scalar_aliases); i++) {
        hlsl_scalar scalar = i < SCALAR_COUNT ? (hlsl_scalar)i : scalar_aliases[i - SCALAR_COUNT].scalar;
        const char *base = i < SCALAR_COUNT ? hlsl_scalar_name(scalar) : scalar_aliases[i - SCALAR_COUNT].name;
        if (scalar != SCALAR_LITERAL && has_base(name, base, &rows, &columns))
            return rows      ? type_matrix(p->types, scalar, rows, columns)
                   : columns ? type_vector(p->types, scalar, columns)
                             : type_scalar(p->types, scalar);
    }
    return NULL;
}

static bool is_newer_type(const char *name)
{
    uint32_t rows, columns;
    for (const char *const *base = newer_scalars; *base; base++) {
        if (has_base(name, *base, &rows, &columns))
            return true;
    }
    return is_among(name, newer_types);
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

static bool is_built_in_type(const hlsl_parser *p, const char *name)
{
    static const char *const words[] = {"void",  "vector",    "matrix", "unsigned", "string", "struct",
                                        "class", "interface", "enum",   "signed",   NULL};
    return parser_find_numeric(p, name) || is_among(name, words) || find_object(name) ||
           is_among(name, other_stage_types) || is_newer_type(name);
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
    for (size_t i = 0; i < COUNT_OF(modifier_words); i++)
        suggestion_offer(search, modifier_words[i].word);
    static const char *const others[] = {"void", "struct", "cbuffer", "return", "technique11"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        suggestion_offer(search, others[i]);
}

uint32_t parser_measure_type(const hlsl_parser *p, uint32_t ahead)
{
    uint32_t at = ahead;
    while (at - ahead < HLSL_NESTING_LIMIT && find_modifier(p, at))
        at++;
    at += hlsl_token_is(parser_peek(p, at), "unsigned") && parser_peek(p, at + 1)->kind == TOKEN_IDENTIFIER;
    hlsl_path path = scope_peek_path(p, at);
    if (path.name->kind != TOKEN_IDENTIFIER)
        return 0;
    const hlsl_symbol *symbol = scope_resolve(p, path, WANT_TYPE | WANT_VALUE);
    if (symbol ? symbol->variable || !symbol->type : path.scope || !is_built_in_type(p, path.name->text))
        return 0;
    at += path.token_count;
    for (int depth = 0; parser_peek(p, at)->kind == TOKEN_LESS || depth > 0; at++) {
        hlsl_token_kind kind = parser_peek(p, at)->kind;
        if (kind == TOKEN_END || kind == TOKEN_SEMICOLON)
            break;
        depth += (kind == TOKEN_LESS) - (kind == TOKEN_GREATER) - 2 * (kind == TOKEN_SHIFT_RIGHT);
    }
    return at - ahead;
}

bool parser_at_declaration(const hlsl_parser *p)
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

static const hlsl_type *parse_vector_or_matrix(hlsl_parser *p, bool is_matrix)
{
    const hlsl_type *scalar = type_scalar(p->types, SCALAR_FLOAT);
    uint32_t first = 4, second = 4;
    if (parser_accept(p, TOKEN_LESS)) {
        const hlsl_token *start = p->next;
        scalar = parse_specifiers(p).type;
        if (scalar->kind != TYPE_SCALAR && scalar->kind != TYPE_UNKNOWN)
            scalar = expr_error(p, start, "a vector or matrix holds scalars, not %s", scalar->name)->type;
        first = parser_at(p, TOKEN_COMMA) ? parse_size(p) : 4;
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

static const hlsl_type *check_element(hlsl_parser *p, const hlsl_object *object, const hlsl_type *element,
                                      const hlsl_token *at)
{
    bool has_format = object->kind == TREADLE_RESOURCE_TEXTURE || object->kind == TREADLE_RESOURCE_TYPED_BUFFER;
    if (element->unsupported || element->kind == TYPE_UNKNOWN)
        return element->unsupported ? type_unsupported(p->types, object->name, element->unsupported) : element;
    if (!type_is_data(element) || (element->kind == TYPE_STRUCT && !element->is_complete))
        return expr_error(p, at, "a %s cannot hold %s", object->name, element->name)->type;
    if (object->kind == TREADLE_RESOURCE_CONSTANTS && element->kind != TYPE_STRUCT)
        return expr_error(p, at, "a %s holds a struct, not %s", object->name, element->name)->type;
    if (has_format && element->scalar_count > 4)
        return expr_error(p, at, "an element of a %s has at most four numbers, but %s has %u", object->name,
                          element->name, element->scalar_count)
            ->type;
    if (has_format && (element->kind > TYPE_VECTOR || element->machine == TREADLE_SCALAR_DOUBLE))
        return type_unsupported(p->types, object->name,
                                arena_format(p->memory, "a %s of %s is not supported; use a structured buffer",
                                             object->name, element->name));
    return type_resource(p->types, object, element);
}

static const hlsl_type *parse_resource(hlsl_parser *p, const hlsl_object *object, const hlsl_token *name)
{
    if (object->kind == TREADLE_RESOURCE_SAMPLER)
        return type_resource(p->types, object, NULL);
    if (object->kind == TREADLE_RESOURCE_RAW_BUFFER)
        return type_resource(p->types, object, type_scalar(p->types, SCALAR_UINT));
    if (!parser_accept(p, TOKEN_LESS)) {
        if (object->kind == TREADLE_RESOURCE_TEXTURE || object->kind == TREADLE_RESOURCE_TYPED_BUFFER)
            return type_resource(p->types, object, type_vector(p->types, SCALAR_FLOAT, 4));
        return expr_error(p, name, "%s needs the type of its elements, as in %s<float>", name->text, name->text)->type;
    }
    const hlsl_token *start = p->next;
    const hlsl_type *element = parse_dimensions(p, parse_specifiers(p).type);
    if ((object->traits & OBJECT_MULTISAMPLED) && parser_accept(p, TOKEN_COMMA))
        parse_template_number(p);
    parser_expect_close_angle(p);
    return check_element(p, object, element, start);
}

static void skip_template_arguments(hlsl_parser *p)
{
    for (int depth = 0; depth || parser_at(p, TOKEN_LESS);) {
        if (parser_at(p, TOKEN_GREATER) || parser_at(p, TOKEN_SHIFT_RIGHT) || !parser_before(p, TOKEN_SEMICOLON)) {
            parser_expect_close_angle(p);
            depth--;
        } else {
            depth += parser_take(p)->kind == TOKEN_LESS;
        }
    }
}

static const hlsl_type *parse_unsupported(hlsl_parser *p, const hlsl_token *name)
{
    skip_template_arguments(p);
    const char *what = arena_format(p->memory, "the type '%s'", name->text);
    return type_unsupported(p->types, name->text,
                            is_newer_type(name->text) ? parser_needs_dxc(p, what)
                                                      : arena_format(p->memory, "%s is not supported", what));
}

static const hlsl_type *parse_signedness(hlsl_parser *p, hlsl_scalar scalar)
{
    const hlsl_type *shape = parser_at(p, TOKEN_IDENTIFIER) ? parser_find_numeric(p, p->next->text) : NULL;
    if (!shape)
        return type_scalar(p->types, scalar);
    const hlsl_token *name = parser_take(p);
    if (type_is_real(shape) || shape->scalar == SCALAR_BOOL)
        return expr_error(p, name, "only an integer type can be signed or unsigned, not %s", shape->name)->type;
    return type_with_scalar(p->types, shape, scalar);
}

static const hlsl_type *parse_type_name(hlsl_parser *p)
{
    if (!parser_at(p, TOKEN_IDENTIFIER) && !parser_at(p, TOKEN_COLON_COLON)) {
        parser_expected(p, "a type");
        return &hlsl_unknown_type;
    }
    if (hlsl_token_is(p->next, "struct") || hlsl_token_is(p->next, "class") || hlsl_token_is(p->next, "interface"))
        return parse_struct(p);
    if (parser_accept_word(p, "enum"))
        return parse_enum(p);
    hlsl_path path = scope_take_path(p);
    const char *name = path.name->text;
    const hlsl_symbol *symbol = scope_resolve(p, path, WANT_TYPE);
    const hlsl_type *type = symbol ? symbol->type : parser_find_numeric(p, name);
    if (type && type->unsupported)
        skip_template_arguments(p);
    if (type)
        return type;
    if (find_object(name))
        return parse_resource(p, find_object(name), path.name);
    if (!strcmp(name, "void"))
        return &hlsl_void_type;
    if (text_equal_ignoring_case(name, "string"))
        return &hlsl_string_type;
    if (text_equal_ignoring_case(name, "vector") || text_equal_ignoring_case(name, "matrix"))
        return parse_vector_or_matrix(p, text_equal_ignoring_case(name, "matrix"));
    if (!strcmp(name, "unsigned") || !strcmp(name, "signed"))
        return parse_signedness(p, name[0] == 'u' ? SCALAR_UINT : SCALAR_INT);
    if (is_among(name, other_stage_types) || is_newer_type(name))
        return parse_unsupported(p, path.name);
    scope_report_unknown(p, path, WANT_TYPE);
    skip_template_arguments(p);
    return &hlsl_unknown_type;
}

static void parse_modifiers(hlsl_parser *p, hlsl_specifiers *out, unsigned *stored)
{
    for (const modifier *word; (word = find_modifier(p, 0)); parser_take(p)) {
        out->modifiers |= word->modifiers;
        out->interpolation |= word->interpolation;
        *stored |= word->stored;
    }
}

hlsl_specifiers parse_specifiers(hlsl_parser *p)
{
    hlsl_specifiers out = {.type = &hlsl_unknown_type};
    if (!parser_enter(p))
        return out;
    unsigned stored = 0;
    parse_modifiers(p, &out, &stored);
    bool packs_rows = p->packs_rows[p->next - p->first];
    const hlsl_type *type = parse_type_name(p);
    parse_modifiers(p, &out, &stored);
    if (packs_rows && !(stored & STORED_COLUMN_MAJOR))
        stored |= STORED_ROW_MAJOR;
    out.type = type_stored_as(p->types, type, stored);
    parser_leave(p);
    return out;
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
    const hlsl_token *bracket = parser_take(p);
    uint32_t length = 0;
    if (!parser_at(p, TOKEN_RIGHT_BRACKET))
        length = (uint32_t)expr_integer(p, parse_expression(p), "an array's length", 1, UINT32_MAX);
    parser_expect(p, TOKEN_RIGHT_BRACKET, "after the array's length");
    const hlsl_type *element = parse_dimensions(p, type);
    parser_leave(p);
    if (element->kind == TYPE_VOID || (element->kind == TYPE_STRUCT && !element->is_complete) ||
        (element->kind == TYPE_ARRAY && !element->length))
        return expr_error(p, bracket, "an array cannot hold %s, whose size is not known", element->name)->type;
    if (element->kind == TYPE_STRING)
        return element;
    return parser_limit_type(p, type_array(p->types, element, length), bracket);
}
