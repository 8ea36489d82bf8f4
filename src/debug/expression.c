/* expression.c: what a hover, a watch or a breakpoint's condition may say: names, members, swizzles and indexes, and
 * C's operators on scalars. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/scalar.h"
#include "base/text.h"
#include "debug/value.h"

enum { DEPTH_LIMIT = 100 };

typedef struct parser {
    const debug_view *view;
    const char *at, *fault;
    uint32_t depth;
    bool is_skipping; /* the right of an && or || that is already decided */
} parser;

static debug_value parse_binary(parser *p, uint32_t lowest);

static debug_value number_of(treadle_value number, treadle_scalar type)
{
    number = treadle_value_convert(number, type);
    return debug_computed(&number, 1);
}

static debug_value truth(bool value)
{
    return number_of(value_of_int64(value), TREADLE_SCALAR_BOOL);
}

static debug_value PRINTF_LIKE(2, 3) fail(parser *p, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!p->fault && !p->is_skipping)
        p->fault = arena_vformat(p->view->memory, format, arguments);
    va_end(arguments);
    return truth(false);
}

static bool take(parser *p, const char *token)
{
    return !p->fault && text_take(&p->at, token);
}

static const char *take_name(parser *p)
{
    const char *start = p->at += strspn(p->at, " \t");
    while (isalnum((unsigned char)*p->at) || *p->at == '_' || *p->at == '$')
        p->at++;
    return arena_substring(p->view->memory, start, (size_t)(p->at - start));
}

static treadle_value load(parser *p, debug_value value)
{
    treadle_value number = {0};
    if (value.type.shape != TREADLE_SHAPE_SCALAR)
        fail(p, "'%s' is not a scalar", value.path);
    else if (!debug_load(p->view, &value, &number))
        fail(p, "'%s' has no value yet", value.path);
    return number;
}

static bool is_true(parser *p, debug_value value)
{
    return value_to_double(load(p, value)) != 0;
}

/* ---- Names ---- */

static bool find_member(const parser *p, const debug_value *value, const char *name, debug_value *found)
{
    for (uint32_t i = 0; i < value->type.member_count; i++) {
        if (strcmp(value->type.members[i]->name, name) == 0) {
            *found = debug_part(p->view, value, i);
            return true;
        }
    }
    return false;
}

static bool find_input(const parser *p, const char *name, debug_value *found)
{
    static const char *const names[][2] = {{"SV_DispatchThreadID", "gl_GlobalInvocationID"},
                                           {"SV_GroupThreadID", "gl_LocalInvocationID"},
                                           {"SV_GroupID", "gl_WorkGroupID"},
                                           {"SV_GroupIndex", "gl_LocalInvocationIndex"}};
    const treadle_recording *recording = p->view->recording;
    uint32_t id[3];
    debug_dispatch_id(recording, p->view->thread, id);
    for (uint32_t row = 0; row < COUNT_OF(names); row++) {
        if (strcmp(name, names[row][0]) != 0 && strcmp(name, names[row][1]) != 0)
            continue;
        treadle_value numbers[3];
        for (uint32_t axis = 0; axis < 3; axis++) {
            const uint32_t rows[] = {id[axis], id[axis] % recording->kernel->group_size[axis], recording->group[axis],
                                     p->view->thread};
            numbers[axis] = (treadle_value){TREADLE_SCALAR_UINT, .natural = rows[row]};
        }
        *found = debug_computed(numbers, row == 3 ? 1 : 3);
        found->path = name;
        return true;
    }
    return false;
}

static debug_value find_name(parser *p, const char *name)
{
    const treadle_recording *recording = p->view->recording;
    debug_value found = {0};
    for (uint32_t i = 0; i < recording->variable_count; i++) {
        const treadle_variable *variable = recording->variables[i];
        debug_value whole = debug_whole(variable);
        if (found.variable && variable->scope >= found.variable->scope)
            continue;
        if (strcmp(whole.name, name) == 0 && debug_is_visible(p->view, variable))
            found = whole;
        else if (variable->is_block)
            find_member(p, &whole, name, &found);
    }
    if (found.variable || find_input(p, name, &found))
        return found;
    if (strcmp(name, "true") == 0 || strcmp(name, "false") == 0)
        return truth(name[0] == 't');
    return fail(p, "'%s' has no value here", name);
}

static debug_value select_member(parser *p, debug_value value, const char *name)
{
    debug_value found;
    if (find_member(p, &value, name, &found))
        return found;
    treadle_value numbers[4];
    size_t count = value.type.shape == TREADLE_SHAPE_VECTOR && strlen(name) <= 4 ? strlen(name) : 0;
    for (size_t i = 0; i < count; i++) {
        static const char letters[] = "xyzwrgba";
        const char *letter = strchr(letters, name[i]);
        uint32_t index = letter ? (uint32_t)(letter - letters) % 4 : 4;
        if (index >= value.type.columns)
            return fail(p, "'%s' has no '%s'", value.path, name);
        found = debug_part(p->view, &value, index);
        if (count == 1)
            return found;
        numbers[i] = load(p, found);
    }
    return count ? debug_computed(numbers, (uint32_t)count) : fail(p, "'%s' has no '%s'", value.path, name);
}

/* A texture takes a vector, or its coordinates one by one. */
static debug_value select_element(parser *p, debug_value value)
{
    double index = 0, stride = 1;
    uint32_t axis = 0;
    bool is_inside = true;
    do {
        debug_value given = parse_binary(p, 0);
        for (uint32_t i = 0; i < MAX(debug_part_count(&given), 1) && i < 4; i++, axis++) {
            double position =
                value_to_double(load(p, debug_part_count(&given) ? debug_part(p->view, &given, i) : given));
            bool is_texture = value.type.shape == TREADLE_SHAPE_ARRAY && value.variable->size[0];
            double extent = is_texture && axis < 3 ? value.variable->size[axis] : axis ? 0 : debug_part_count(&value);
            is_inside &= position >= 0 && position < extent;
            index += position * stride;
            stride *= extent;
        }
    } while (take(p, ","));
    if (!take(p, "]"))
        return fail(p, "a ']' is missing");
    if (!is_inside || value.type.shape == TREADLE_SHAPE_STRUCT)
        return fail(p, "'%s' has no such element", value.path);
    return debug_part(p->view, &value, (uint32_t)index);
}

/* ---- Operators ---- */

static debug_value parse_number(parser *p)
{
    char *whole_end, *real_end;
    uint64_t whole = strtoull(p->at, &whole_end, 0);
    double real = strtod(p->at, &real_end);
    p->at = MAX(whole_end, real_end);
    bool is_unsigned = *p->at == 'u' || *p->at == 'U';
    p->at += strspn(p->at, "uUfFlL");
    if (real_end > whole_end)
        return number_of(value_of_double(real), TREADLE_SCALAR_FLOAT);
    return number_of(value_of_uint64(whole), whole > UINT32_MAX                 ? TREADLE_SCALAR_UINT64
                                             : is_unsigned || whole > INT32_MAX ? TREADLE_SCALAR_UINT
                                                                                : TREADLE_SCALAR_INT);
}

static treadle_scalar common_type(treadle_scalar a, treadle_scalar b)
{
    static const treadle_scalar order[] = {TREADLE_SCALAR_DOUBLE, TREADLE_SCALAR_FLOAT, TREADLE_SCALAR_HALF,
                                           TREADLE_SCALAR_UINT64, TREADLE_SCALAR_INT64, TREADLE_SCALAR_UINT};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if (a == order[i] || b == order[i])
            return order[i];
    }
    return TREADLE_SCALAR_INT;
}

static debug_value operate_on_integers(parser *p, char op, treadle_value a, treadle_value b)
{
    uint64_t x = a.natural, y = b.natural, shift = y % (8 * (uint64_t)scalar_size(a.type)), result;
    bool is_signed = scalar_is_signed(a.type);
    if (!y && (op == '/' || op == '%'))
        return fail(p, "a division by zero");
    switch (op) {
    case '+': result = x + y; break;
    case '-': result = x - y; break;
    case '*': result = x * y; break;
    case '/': result = !is_signed ? x / y : b.integer == -1 ? 0 - x : (uint64_t)(a.integer / b.integer); break;
    case '%': result = !is_signed ? x % y : b.integer == -1 ? 0 : (uint64_t)(a.integer % b.integer); break;
    case '&': result = x & y; break;
    case '|': result = x | y; break;
    case '^': result = x ^ y; break;
    case '<': result = x << shift; break;
    default: result = is_signed ? (uint64_t)(a.integer >> shift) : x >> shift; break;
    }
    return number_of(value_of_uint64(result), a.type);
}

static debug_value operate(parser *p, const char *op, treadle_value a, treadle_value b)
{
    treadle_scalar type = common_type(a.type, b.type);
    a = treadle_value_convert(a, type);
    b = treadle_value_convert(b, type);
    if (strchr("=!<>", op[0]) && (op[1] == '=' || !op[1])) {
        if (scalar_is_real(type) && isunordered(a.real, b.real))
            return truth(op[0] == '!');
        int order = value_compare(a, b);
        return truth(op[0] == '!' ? order != 0 : order ? op[0] == (order < 0 ? '<' : '>') : op[1] == '=');
    }
    if (!scalar_is_real(type))
        return operate_on_integers(p, op[0], a, b);
    switch (op[0]) {
    case '+': return number_of(value_of_double(a.real + b.real), type);
    case '-': return number_of(value_of_double(a.real - b.real), type);
    case '*': return number_of(value_of_double(a.real * b.real), type);
    case '/': return number_of(value_of_double(a.real / b.real), type);
    case '%': return number_of(value_of_double(fmod(a.real, b.real)), type);
    default: return fail(p, "'%s' takes integers", op);
    }
}

static debug_value parse_operand(parser *p)
{
    enum { TIGHTEST = 11 };
    const treadle_value minus_one = {TREADLE_SCALAR_INT, .integer = -1};
    if (take(p, "!"))
        return truth(!is_true(p, parse_binary(p, TIGHTEST)));
    if (take(p, "-") || take(p, "~")) {
        const char *op = p->at[-1] == '-' ? "*" : "^";
        return operate(p, op, load(p, parse_binary(p, TIGHTEST)), minus_one);
    }
    if (isdigit((unsigned char)p->at[p->at[0] == '.']))
        return parse_number(p);
    debug_value value;
    if (take(p, "(")) {
        value = parse_binary(p, 0);
        if (!take(p, ")"))
            return fail(p, "a ')' is missing");
    } else {
        const char *name = take_name(p);
        value = name[0] ? find_name(p, name) : fail(p, "a name or a number is missing");
    }
    while (take(p, ".") || take(p, "["))
        value = p->at[-1] == '.' ? select_member(p, value, take_name(p)) : select_element(p, value);
    return value;
}

static debug_value parse_binary(parser *p, uint32_t lowest)
{
    /* Each comes before those that it starts with. */
    static const struct {
        const char *token;
        uint32_t level;
    } operators[] = {{"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4}, {"&", 5}, {"==", 6}, {"!=", 6}, {"<<", 8}, {">>", 8},
                     {"<=", 7}, {">=", 7}, {"<", 7}, {">", 7}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
    if (p->depth == DEPTH_LIMIT)
        return fail(p, "it nests too deeply");
    p->depth++;
    debug_value left = parse_operand(p);
    for (;;) {
        const char *before = p->at;
        size_t i = 0;
        while (i < COUNT_OF(operators) && !take(p, operators[i].token))
            i++;
        if (i == COUNT_OF(operators) || operators[i].level < lowest) {
            p->at = before;
            break;
        }
        uint32_t level = operators[i].level;
        if (level > 2) {
            treadle_value first = load(p, left);
            left = operate(p, operators[i].token, first, load(p, parse_binary(p, level + 1)));
            continue;
        }
        bool was_skipping = p->is_skipping, is_decided = is_true(p, left) == (level == 1);
        p->is_skipping |= is_decided;
        bool right = is_true(p, parse_binary(p, level + 1));
        p->is_skipping = was_skipping;
        left = truth(is_decided ? level == 1 : right);
    }
    p->depth--;
    return left;
}

const char *debug_evaluate(const debug_view *view, const char *expression, debug_value *result)
{
    parser p = {.view = view, .at = expression};
    *result = parse_binary(&p, 0);
    p.at += strspn(p.at, " \t;");
    if (*p.at)
        fail(&p, "cannot understand '%s'", p.at);
    return p.fault;
}
