/* methods.c: the methods of resources, in one table, and calls of a struct's methods. */
#include "hlsl/methods.h"

#include "hlsl/check/typing.h"

enum {
    STRUCTURED = 1 << 0,
    RW_STRUCTURED = 1 << 1,
    APPEND = 1 << 2,
    CONSUME = 1 << 3,
    RAW = 1 << 4,
    RW_RAW = 1 << 5,
    TYPED = 1 << 6,
    RW_TEXTURE = 1 << 7,
    MULTISAMPLED = 1 << 8,
    LINE = 1 << 9,
    FLAT = 1 << 10,
    VOLUME = 1 << 11,
    CUBE = 1 << 12,
    GRID = LINE | FLAT | VOLUME,
};

/* The letters of a form. Those after a '|' may be left out, from the right.
 *   s k   a sampler; a comparison sampler      p     a position, in floats
 *   i m   a coordinate; one with a mip level   a     an index or address
 *   l L   a level as a float; as a uint        b c   a bias; a least level
 *   x y   gradients                            n     a sample's index
 *   r v   a value to compare with; to store    o     an offset in texels
 *   d D   an output; one for each dimension    z     an output for the status */
/* clang-format off */
#define GATHERS(suffix, channel, spread, compared_spread) \
    {"Gather" suffix,    FLAT, "sp|oz" spread,     METHOD_GATHER, channel}, \
    {"Gather" suffix,    CUBE, "sp|z",             METHOD_GATHER, channel}, \
    {"GatherCmp" suffix, FLAT, "kpr|oz" compared_spread, METHOD_GATHER, channel}, \
    {"GatherCmp" suffix, CUBE, "kpr|z",            METHOD_GATHER, channel}
#define CHANNEL(suffix, channel) GATHERS(suffix, channel, " spoooo|z", " kproooo|z")
#define SAMPLES(name, grids, form, rest, takes_top) \
    {name, grids, form "|o" rest, METHOD_SAMPLE, takes_top}, {name, CUBE, form "|" rest, METHOD_SAMPLE, takes_top}

static const hlsl_method methods[] = {
    {"Load",   STRUCTURED | RW_STRUCTURED | TYPED, "a|z", METHOD_LOAD, 0},
    {"Load",   RAW | RW_RAW, "a|z",   METHOD_LOAD, 1},
    {"Load2",  RAW | RW_RAW, "a|z",   METHOD_LOAD, 2},
    {"Load3",  RAW | RW_RAW, "a|z",   METHOD_LOAD, 3},
    {"Load4",  RAW | RW_RAW, "a|z",   METHOD_LOAD, 4},
    {"Load",   GRID,         "m|oz",  METHOD_LOAD, 0},
    {"Load",   RW_TEXTURE,   "i|z",   METHOD_LOAD, 0},
    {"Load",   MULTISAMPLED, "in|oz", METHOD_LOAD, 0},
    {"Store",  RW_RAW,       "av",    METHOD_STORE, 1},
    {"Store2", RW_RAW,       "av",    METHOD_STORE, 2},
    {"Store3", RW_RAW,       "av",    METHOD_STORE, 3},
    {"Store4", RW_RAW,       "av",    METHOD_STORE, 4},
    {"Append",           APPEND,        "v", METHOD_APPEND, 1},
    {"Consume",          CONSUME,       "",  METHOD_CONSUME, -1},
    {"IncrementCounter", RW_STRUCTURED, "",  METHOD_COUNT, 1},
    {"DecrementCounter", RW_STRUCTURED, "",  METHOD_COUNT, -1},
    {"GetDimensions", STRUCTURED | RW_STRUCTURED | APPEND | CONSUME | MULTISAMPLED, "Dd", METHOD_DIMENSIONS, 0},
    {"GetDimensions", RAW | RW_RAW | TYPED | RW_TEXTURE, "D",     METHOD_DIMENSIONS, 0},
    {"GetDimensions", GRID | CUBE,                       "D LDd", METHOD_DIMENSIONS, 0},
    {"GetSamplePosition", MULTISAMPLED, "n", METHOD_SAMPLE_POSITION, 0},
    SAMPLES("Sample", GRID, "sp", "cz", false),
    SAMPLES("SampleBias", GRID, "spb", "cz", false),
    SAMPLES("SampleLevel", GRID, "spl", "z", false),
    SAMPLES("SampleGrad", GRID, "spxy", "cz", false),
    SAMPLES("SampleCmp", LINE | FLAT, "kpr", "cz", false),
    SAMPLES("SampleCmpLevelZero", LINE | FLAT, "kpr", "z", true),
    SAMPLES("SampleCmpBias", LINE | FLAT, "kprb", "cz", false),
    SAMPLES("SampleCmpGrad", LINE | FLAT, "kprxy", "cz", false),
    SAMPLES("SampleCmpLevel", LINE | FLAT, "kprl", "z", false),
    GATHERS("", 0, "", ""), CHANNEL("Red", 0), CHANNEL("Green", 1), CHANNEL("Blue", 2), CHANNEL("Alpha", 3),
    {"CalculateLevelOfDetail",          GRID | CUBE, "sx", METHOD_LEVEL_OF_DETAIL, 0},
    {"CalculateLevelOfDetailUnclamped", GRID | CUBE, "sx", METHOD_LEVEL_OF_DETAIL, 1},
};
/* clang-format on */

static unsigned family_of(const hlsl_object *object)
{
    bool is_writable = object->traits & OBJECT_WRITABLE;
    if (object->traits & OBJECT_IN_HEAP)
        return 0;
    switch (object->kind) {
    case TREADLE_RESOURCE_STRUCTURED_BUFFER:
        return object->traits & OBJECT_APPEND    ? APPEND
               : object->traits & OBJECT_CONSUME ? CONSUME
               : is_writable                     ? RW_STRUCTURED
                                                 : STRUCTURED;
    case TREADLE_RESOURCE_RAW_BUFFER: return is_writable ? RW_RAW : RAW;
    case TREADLE_RESOURCE_TYPED_BUFFER: return TYPED;
    case TREADLE_RESOURCE_TEXTURE: break;
    default: return 0;
    }
    if (object->traits & (OBJECT_WRITABLE | OBJECT_MULTISAMPLED))
        return object->traits & OBJECT_MULTISAMPLED ? MULTISAMPLED : RW_TEXTURE;
    uint32_t axes = object_coordinate_count(object) - object_is_arrayed(object);
    return object_is_cube(object) ? CUBE : axes == 1 ? LINE : axes == 2 ? FLAT : VOLUME;
}

static uint32_t size_count(const hlsl_object *object)
{
    return object_coordinate_count(object) - object_is_cube(object);
}

static const hlsl_method *find_method(const hlsl_object *object, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if ((methods[i].families & family_of(object)) && !strcmp(methods[i].name, name))
            return &methods[i];
    }
    return NULL;
}

enum { FORM_LENGTH = 16 };

/* Spells out the first form at `*forms`, moves on to the next, and returns how many of its letters are needed. */
static size_t read_form(const char **forms, const hlsl_object *object, char letters[FORM_LENGTH])
{
    size_t count = 0, needed = SIZE_MAX;
    const char *at = *forms;
    for (; *at && *at != ' '; at++) {
        if (*at == '|')
            needed = count;
        else if (*at == 'D')
            count += strlen(memcpy(letters + count, &"dddd"[4 - size_count(object)], size_count(object) + 1));
        else if (!strchr("sk", *at) || (object->traits & (OBJECT_HAS_SAMPLER | OBJECT_LEGACY)) != OBJECT_HAS_SAMPLER)
            letters[count++] = *at;
    }
    letters[count] = '\0';
    *forms = *at ? at + 1 : NULL;
    return MIN(needed, count);
}

typedef struct parameter {
    const char *name;
    method_slot slot;
    const hlsl_type *type;
} parameter;

static const hlsl_type *sampler_type(hlsl_parser *p, unsigned traits)
{
    const hlsl_object *object = hlsl_objects;
    while (object->kind != TREADLE_RESOURCE_SAMPLER || object->traits != traits)
        object++;
    return type_resource(p->types, object, NULL);
}

static parameter describe(hlsl_parser *p, char letter, const hlsl_type *resource)
{
    hlsl_types *types = p->types;
    uint32_t count = object_coordinate_count(resource->object), axes = count - object_is_arrayed(resource->object);
    const hlsl_type *real = type_scalar(types, SCALAR_FLOAT), *whole = type_scalar(types, SCALAR_UINT);
    switch (letter) {
    case 's': return (parameter){"sampler", SLOT_SAMPLER, sampler_type(p, 0)};
    case 'k': return (parameter){"sampler", SLOT_SAMPLER, sampler_type(p, OBJECT_COMPARISON)};
    case 'p': return (parameter){"position", SLOT_COORDINATE, type_row(types, SCALAR_FLOAT, count)};
    case 'i': return (parameter){"texel", SLOT_COORDINATE, type_row(types, SCALAR_INT, count)};
    case 'm': return (parameter){"texel_and_mip", SLOT_COORDINATE, type_row(types, SCALAR_INT, count + 1)};
    case 'a': return (parameter){"where", SLOT_COORDINATE, whole};
    case 'l': return (parameter){"level", SLOT_LEVEL, real};
    case 'L': return (parameter){"level", SLOT_LEVEL, whole};
    case 'b': return (parameter){"bias", SLOT_BIAS, real};
    case 'c': return (parameter){"clamp", SLOT_CLAMP, real};
    case 'x': return (parameter){"ddx", SLOT_GRADIENT_X, type_row(types, SCALAR_FLOAT, axes)};
    case 'y': return (parameter){"ddy", SLOT_GRADIENT_Y, type_row(types, SCALAR_FLOAT, axes)};
    case 'n': return (parameter){"sample", SLOT_SAMPLE, whole};
    case 'r': return (parameter){"reference", SLOT_VALUE, real};
    case 'v': return (parameter){"value", SLOT_VALUE, resource->element};
    case 'o': return (parameter){"offset", SLOT_OFFSET, type_row(types, SCALAR_INT, axes)};
    case 'z': return (parameter){"status", SLOT_STATUS, whole};
    default: return (parameter){"size", SLOT_OUTPUT, whole};
    }
}

static hlsl_expr *report_wrong_count(hlsl_parser *p, const hlsl_token *name, const hlsl_method *method,
                                     const hlsl_type *resource, uint32_t given)
{
    diagnostic *subject = parser_error(p, KIND_TYPE, name, "%s.%s cannot take %u argument%s", resource->object->name,
                                       name->text, given, given == 1 ? "" : "s");
    for (const char *forms = method->forms; forms;) {
        char letters[FORM_LENGTH];
        size_t needed = read_form(&forms, resource->object, letters);
        const char *list = "";
        for (size_t i = 0; i < needed; i++) {
            parameter each = describe(p, letters[i], resource);
            list = arena_format(p->memory, "%s%s%s%s %s", list, i ? ", " : "", each.slot >= SLOT_STATUS ? "out " : "",
                                each.type->name, each.name);
        }
        diagnostic_note(subject, NULL, "there is %s(%s%s)", name->text, list, letters[needed] ? ", ..." : "");
    }
    return expr_unknown(p, name);
}

static const hlsl_type *result_type(hlsl_parser *p, const hlsl_method *method, hlsl_expr *const *slots)
{
    const hlsl_type *element = slots[SLOT_RESOURCE]->type->element, *real = type_scalar(p->types, SCALAR_FLOAT);
    switch (method->action) {
    case METHOD_LOAD:
    case METHOD_CONSUME: return element;
    case METHOD_SAMPLE: return slots[SLOT_VALUE] ? real : element;
    case METHOD_GATHER:
        return type_vector(p->types, slots[SLOT_VALUE] ? SCALAR_FLOAT : type_first_leaf(element)->scalar, 4);
    case METHOD_LEVEL_OF_DETAIL: return real;
    case METHOD_SAMPLE_POSITION: return type_vector(p->types, SCALAR_FLOAT, 2);
    case METHOD_COUNT: return type_scalar(p->types, SCALAR_UINT);
    default: return &hlsl_void_type;
    }
}

static hlsl_expr *make_method(hlsl_parser *p, const hlsl_token *name, const hlsl_method *method, const hlsl_type *type,
                              hlsl_expr *const *slots)
{
    hlsl_expr *expr = expr_new(p, EXPR_METHOD, type, name, slots, SLOT_COUNT);
    expr->method = method;
    return expr;
}

/* DXC's Store takes its type from the value, and FXC's converts the value to uint. They differ for a lone float. */
static const hlsl_type *raw_type(hlsl_parser *p, const hlsl_method *method, const hlsl_expr *stored)
{
    const hlsl_type *words = type_row(p->types, SCALAR_UINT, (uint32_t)method->detail);
    if (!stored || stored->is_untyped || method->detail > 1 || !type_is_data(stored->type))
        return words;
    if (stored->type->scalar_count > 1)
        parser_fxc_refuses(p, stored->token, "Store of more than one number; use Store2, Store3 or Store4");
    if (stored->type->kind != TYPE_SCALAR || p->unit->needs_dxc)
        return stored->type;
    if (type_is_real(stored->type))
        diagnostic_help(hlsl_warning(p->unit->messages, KIND_TYPE, stored->token,
                                     "Store converts this float to a whole number, as under FXC"),
                        "to store its bits, write asuint(value) or Store<float>");
    return words;
}

/* A buffer's Load and Store are a read of, and an assignment to, one of its elements. */
static hlsl_expr *access_element(hlsl_parser *p, const hlsl_token *name, const hlsl_type *type, hlsl_expr *const *slots)
{
    hlsl_expr *resource = slots[SLOT_RESOURCE];
    hlsl_expr *element = expr_new(p, EXPR_ELEMENT, type, resource->token, OPERANDS(resource, slots[SLOT_COORDINATE]));
    if (slots[SLOT_VALUE])
        return expr_cast(p, expr_assign(p, name, TOKEN_ASSIGN, element, slots[SLOT_VALUE]), &hlsl_void_type, name);
    if (!slots[SLOT_STATUS])
        return element;
    hlsl_expr *mapped = expr_assign(p, name, TOKEN_ASSIGN, slots[SLOT_STATUS], expr_number(p, SCALAR_UINT, name, 1));
    return expr_new(p, EXPR_COMMA, type, name, OPERANDS(mapped, element));
}

static bool suits(const parameter *wanted, const hlsl_type *resource, const hlsl_type *given)
{
    bool is_buffer = resource->object->kind != TREADLE_RESOURCE_TEXTURE;
    if (!type_is_numeric(given) || wanted->slot == SLOT_VALUE)
        return true;
    if (wanted->slot >= SLOT_OUTPUT && is_buffer && type_is_real(given))
        return false;
    bool is_lone =
        wanted->slot >= SLOT_STATUS ||
        (is_buffer && resource->object->kind != TREADLE_RESOURCE_TYPED_BUFFER && wanted->slot == SLOT_COORDINATE);
    return !is_lone || given->scalar_count == 1;
}

static hlsl_expr *call_method(hlsl_parser *p, hlsl_expr *object, const hlsl_token *name, const hlsl_method *method,
                              const hlsl_type *given_type, hlsl_exprs arguments)
{
    const hlsl_type *resource = object->type;
    bool is_raw = resource->object->kind == TREADLE_RESOURCE_RAW_BUFFER;
    char letters[FORM_LENGTH];
    bool fits = false;
    for (const char *forms = method->forms; forms && !fits;)
        fits = read_form(&forms, resource->object, letters) <= arguments.count && arguments.count <= strlen(letters);
    if (!fits)
        return report_wrong_count(p, name, method, resource, arguments.count);
    hlsl_expr *slots[SLOT_COUNT] = {object};
    for (uint32_t i = 0; i < arguments.count; i++) {
        parameter wanted = describe(p, letters[i], resource);
        hlsl_expr *argument = arguments.items[i];
        bool is_implied = wanted.slot == SLOT_SAMPLER && argument == object;
        if (!suits(&wanted, resource, argument->type))
            return expr_error(p, argument->token, "argument %u of '%s' must be %s, but this is %s", i + 1, name->text,
                              wanted.type->name, argument->type->name);
        while (slots[wanted.slot])
            wanted.slot++;
        if (wanted.slot >= SLOT_STATUS && !expr_mark_output(p, argument, wanted.type))
            return expr_unknown(p, name);
        if (wanted.slot < SLOT_STATUS && !is_implied && !(is_raw && wanted.slot == SLOT_VALUE))
            argument = expr_convert(p, argument, wanted.type);
        if (expr_is_unknown(argument))
            return argument;
        slots[wanted.slot] = is_implied ? NULL : argument;
    }
    /* Shader Model 6.7 allows it. */
    if (method->action == METHOD_SAMPLE && type_is_numeric(resource->element) && !type_is_real(resource->element) &&
        !p->unit->needs_dxc)
        diagnostic_help(parser_error(p, KIND_TYPE, name, "a texture of integers cannot be sampled"),
                        "use Load, or Gather");
    if (method->action > METHOD_STORE && method->action <= METHOD_GATHER &&
        (resource->element->kind > TYPE_VECTOR || type_bits(resource->element) == 64))
        return expr_error(p, name, "a texture of %s cannot be sampled; use Load", resource->element->name);
    if (!strcmp(method->name, "SampleCmpBias") || !strcmp(method->name, "SampleCmpGrad"))
        hlsl_remark(p->unit, CONCERN_NEWER_MODEL, name, "%s needs Shader Model 6.8", method->name);
    if (!strcmp(method->name, "SampleCmpLevel"))
        hlsl_remark(p->unit, CONCERN_NEWER_MODEL, name, "SampleCmpLevel needs Shader Model 6.7");
    if (method->action > METHOD_STORE || resource->object->kind == TREADLE_RESOURCE_TEXTURE)
        return make_method(p, name, method, result_type(p, method, slots), slots);
    return access_element(p, name,
                          given_type ? given_type
                          : is_raw   ? raw_type(p, method, slots[SLOT_VALUE])
                                     : resource->element,
                          slots);
}

/* The value's type says whether a minimum or maximum is signed. */
static hlsl_expr *call_raw_atomic(hlsl_parser *p, hlsl_expr *object, const hlsl_token *name, const hlsl_intrinsic *row,
                                  hlsl_exprs arguments)
{
    const hlsl_expr *operand = arguments.count > 1 ? arguments.items[1] : NULL;
    bool is_signed = operand && type_is_signed(operand->type) &&
                     (operand->kind != EXPR_CONSTANT || operand->variable || operand->numbers[0].integer < 0);
    hlsl_scalar scalar =
        strstr(name->text, "Float") ? SCALAR_FLOAT : hlsl_integer_scalar(strstr(name->text, "64") ? 8 : 4, is_signed);
    if (arguments.count) {
        hlsl_expr *address = expr_convert(p, arguments.items[0], type_scalar(p->types, SCALAR_UINT));
        arguments.items[0] =
            expr_new(p, EXPR_ELEMENT, type_scalar(p->types, scalar), object->token, OPERANDS(object, address));
    }
    return expr_intrinsic(p, name, row, arguments);
}

static hlsl_expr *report_no_method(hlsl_parser *p, const hlsl_type *type, const hlsl_token *name)
{
    suggestion search = {.wanted = name->text};
    if (type->scope)
        scope_offer_names(type->scope, WANT_FUNCTION, &search);
    for (size_t i = 0; type->object && i < COUNT_OF(methods); i++) {
        if (methods[i].families & family_of(type->object))
            suggestion_offer(&search, methods[i].name);
    }
    diagnostic *subject = parser_error(p, KIND_NAME, name, "%s has no method '%s'", type->name, name->text);
    if (type_has_trait(type, OBJECT_WRITABLE) && text_starts_with(name->text, "Sample"))
        diagnostic_help(subject, "only a read-only texture can be sampled; a writable one is indexed, as in image[xy]");
    else
        diagnostic_suggest(subject, search.best);
    return expr_unknown(p, name);
}

hlsl_expr *expr_method(hlsl_parser *p, hlsl_expr *object, const hlsl_token *name, const hlsl_type *given_type,
                       hlsl_exprs arguments)
{
    const hlsl_type *type = object->type;
    if (given_type && given_type->unsupported)
        return expr_unsupported(p, name, given_type->unsupported);
    if (expr_is_unknown(object) || expr_any_unknown(arguments.items, arguments.count) || p->is_lost ||
        (given_type && given_type->kind == TYPE_UNKNOWN))
        return expr_unknown(p, name);
    const hlsl_symbol *symbol = type->scope ? scope_find_inside(type->scope, name->text, WANT_FUNCTION) : NULL;
    if (symbol)
        return expr_call(p, name, symbol, object, arguments);
    if (type->pointee && hlsl_token_is(name, "Get") && !arguments.count)
        return type->pointee->scalar_count ? expr_new(p, EXPR_ELEMENT, type->pointee, object->token, OPERANDS(object))
                                           : expr_error(p, name, "the size of %s is not known", type->pointee->name);
    if (!type->object || type_has_trait(type, OBJECT_LEGACY))
        return report_no_method(p, type, name);
    if (family_of(type->object) == RW_RAW && text_starts_with(name->text, "Interlocked")) {
        size_t length = hlsl_token_is(name, "InterlockedExchangeFloat") ? strlen("InterlockedExchange") : name->length;
        length -= strcmp(name->text + length - 2, "64") != 0 || strstr(name->text, "Float") ? 0 : 2;
        const hlsl_intrinsic *row = hlsl_intrinsic_find(arena_substring(p->memory, name->text, length));
        if (row)
            return call_raw_atomic(p, object, name, row, arguments);
    }
    const hlsl_method *method = find_method(type->object, name->text);
    if (!method)
        return report_no_method(p, type, name);
    bool is_templated = type->object->kind == TREADLE_RESOURCE_RAW_BUFFER && method->detail == 1;
    if (given_type && (!is_templated || !type_is_data(given_type) || !given_type->scalar_count))
        return expr_error(p, name, "%s.%s cannot take the type %s", type->object->name, name->text, given_type->name);
    return call_method(p, object, name, method, given_type, arguments);
}

hlsl_expr *expr_resource_size(hlsl_parser *p, hlsl_expr *object, const hlsl_token *name)
{
    const hlsl_object *family = object->type->object;
    return make_method(p, name, find_method(family, "GetDimensions"),
                       type_row(p->types, SCALAR_UINT, size_count(family)), (hlsl_expr *[SLOT_COUNT]){object});
}

hlsl_expr *expr_at_address(hlsl_parser *p, const hlsl_token *name, const hlsl_intrinsic *row, const hlsl_type *type,
                           hlsl_exprs arguments)
{
    bool stores = row->codes[0] == ADDRESS_STORE;
    uint32_t needed = 1U + stores;
    if (expr_any_unknown(arguments.items, arguments.count) || (type && type->kind == TYPE_UNKNOWN))
        return expr_unknown(p, name);
    if (arguments.count != needed && arguments.count != needed + 1)
        return expr_error(p, name, "'%s' takes an address%s, and perhaps its alignment", row->name,
                          stores ? " and a value" : "");
    if (!type)
        type =
            stores && !arguments.items[1]->is_untyped ? arguments.items[1]->type : type_scalar(p->types, SCALAR_UINT);
    if (!type_is_data(type) || !type->scalar_count)
        return expr_error(p, name, "'%s' cannot take the type %s", row->name, type->name);
    hlsl_expr *address = expr_convert(p, arguments.items[0], type_scalar(p->types, SCALAR_UINT64));
    hlsl_expr *element = expr_new(p, EXPR_ELEMENT, type, name, OPERANDS(address));
    if (!stores)
        return element;
    hlsl_expr *store =
        expr_new(p, EXPR_ASSIGN, type, name, OPERANDS(element, expr_convert(p, arguments.items[1], type)));
    store->op = TOKEN_ASSIGN;
    return expr_cast(p, store, &hlsl_void_type, name);
}

hlsl_expr *expr_legacy_sample(hlsl_parser *p, const hlsl_token *name, const char *method, hlsl_exprs arguments)
{
    static const treadle_dimension dimensions[] = {TREADLE_DIMENSION_1D, TREADLE_DIMENSION_2D, TREADLE_DIMENSION_3D,
                                                   TREADLE_DIMENSION_CUBE};
    if (arguments.count)
        arguments.items[0] =
            expr_legacy_sampler(p, arguments.items[0], dimensions[strcspn("123C", (char[]){name->text[3], 0})]);
    if (arguments.count < 2 || !type_has_trait(arguments.items[0]->type, OBJECT_LEGACY) || !method[0])
        return expr_unsupported(
            p, name,
            arena_format(p->memory, "this use of '%s' is not supported; sample a Texture object instead", name->text));
    hlsl_expr *texture = arguments.items[0];
    const hlsl_object *object = texture->type->object;
    if (arguments.count == 4)
        method = "SampleGrad";
    /* The level or bias is the position's fourth component, which the emitter takes from it. */
    bool is_packed = arguments.count == 2 && strcmp(method, "Sample") != 0 && strcmp(method, "SampleGrad") != 0;
    if (!is_packed)
        return call_method(p, texture, name, find_method(object, method), NULL, arguments);
    hlsl_expr *position = expr_convert(p, arguments.items[1], type_vector(p->types, SCALAR_FLOAT, 4));
    if (expr_is_unknown(position))
        return position;
    hlsl_expr *slots[SLOT_COUNT] = {texture, [SLOT_COORDINATE] = position};
    return make_method(p, name, find_method(object, method), texture->type->element, slots);
}
