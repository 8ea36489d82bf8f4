/* arithmetic.c: works out what stands in "${...}", by precedence climbing. Integers are exact, and an error where they
 * leave 64 bits. A quotient is an integer only if nothing is left over, so that ceil(n / 64) means what it says. */
#include <math.h>
#include <string.h>

#include "job/plan.h"

#define NESTING_LIMIT 64u

__extension__ typedef __int128 whole;

typedef struct operand {
    bool is_real;
    double real; /* of either kind */
    whole integer;
} operand;

typedef struct parser {
    const job_reader *reader;
    const node *source;
    const plan_variable *variables;
    const char *at;
    uint32_t depth;
    bool has_failed;
} parser;

/* Longer spellings come before those that start them. */
static const struct {
    const char *spelling;
    char code;
    int precedence;
} operators[] = {{"**", '^', 5}, {"//", 'd', 3}, {"<<", '<', 1}, {">>", '>', 1}, {"*", '*', 3},
                 {"/", '/', 3},  {"%", '%', 3},  {"+", '+', 2},  {"-", '-', 2}};

enum { UNARY_PRECEDENCE = 4 };

static const struct {
    const char *name;
    double (*of_real)(double);
    char code; /* of the operator, where it takes two */
    bool rounds;
} functions[] = {{"abs", fabs, 0, false},   {"ceil", ceil, 0, true},  {"floor", floor, 0, true},
                 {"round", round, 0, true}, {"sqrt", sqrt, 0, false}, {"log2", log2, 0, false},
                 {"log", log, 0, false},    {"exp", exp, 0, false},   {"sin", sin, 0, false},
                 {"cos", cos, 0, false},    {"tan", tan, 0, false},   {"min", NULL, 'm', false},
                 {"max", NULL, 'M', false}, {"pow", NULL, '^', false}};

static operand of_real(double real)
{
    return (operand){.is_real = true, .real = real};
}

static operand of_integer(whole integer)
{
    return (operand){.real = (double)integer, .integer = integer};
}

/* A node for a part of the text, so that the caret lies under that. */
static const node *place_at(const parser *self, const char *start, const char *end)
{
    arena *memory = self->reader->memory;
    node *place = node_create(memory, self->source, arena_substring(memory, start, (size_t)(end - start)));
    treadle_location where = document_locate(self->reader->file, self->source);
    bool is_quoted = where.source_line && strchr("\"'", where.source_line[where.column - 1]);
    place->column += (uint32_t)(start - self->source->text) + is_quoted;
    return place;
}

static diagnostic *fail(parser *self, const char *start, const char *end, const char *problem)
{
    bool is_first = !self->has_failed;
    self->has_failed = true;
    return is_first ? job_fault(self->reader, place_at(self, start, end), "%s", problem) : NULL;
}

static bool take(parser *self, const char *token)
{
    return !self->has_failed && text_take(&self->at, token);
}

static void require(parser *self, const char *token)
{
    if (!take(self, token))
        fail(self, self->at, self->at, arena_format(self->reader->memory, "a '%s' is missing here", token));
}

static whole floor_divide(whole a, whole b)
{
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

/* With the sign of the divisor. */
static double real_remainder(double a, double b)
{
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/* Too large a result need only stay too large. */
static whole multiply(whole a, whole b)
{
    return fabs((double)a * (double)b) > 0x1p100 ? (whole)1 << 100 : a * b;
}

static operand apply(char code, operand a, operand b)
{
    bool is_real = a.is_real || b.is_real;
    whole x = a.integer, y = b.integer, power = 1;
    switch (code) {
    case '+': return is_real ? of_real(a.real + b.real) : of_integer(x + y);
    case '-': return is_real ? of_real(a.real - b.real) : of_integer(x - y);
    case '*': return is_real ? of_real(a.real * b.real) : of_integer(multiply(x, y));
    case '/': return is_real || x % y ? of_real(a.real / b.real) : of_integer(x / y);
    case 'd':
        return is_real ? of_real(round((a.real - real_remainder(a.real, b.real)) / b.real))
                       : of_integer(floor_divide(x, y));
    case '%': return is_real ? of_real(real_remainder(a.real, b.real)) : of_integer(x - y * floor_divide(x, y));
    case '<': return of_integer(multiply(x, (whole)1 << y));
    case '>': return of_integer(floor_divide(x, (whole)1 << y));
    case '^':
        if (is_real || y < 0 || y > 128)
            return of_real(pow(a.real, b.real));
        while (y-- > 0)
            power = multiply(power, x);
        return of_integer(power);
    default: return (is_real ? a.real < b.real : x < y) == (code == 'm') ? a : b;
    }
}

static operand check(parser *self, const char *start, operand value)
{
    if (value.is_real ? !isfinite(value.real) : value.integer < INT64_MIN || value.integer > UINT64_MAX)
        fail(self, start, self->at, value.is_real ? "this is not a finite number" : "this does not fit in 64 bits");
    return self->has_failed ? of_integer(1) : value;
}

static operand read_operand(parser *self, const char *start, const char *spelling)
{
    treadle_value value = {0};
    if (!number_parse(spelling, false, &value))
        fail(self, start, self->at, arena_format(self->reader->memory, "'%.60s' is not a number", spelling));
    return scalar_is_real(value.type)     ? of_real(value.real)
           : scalar_is_signed(value.type) ? of_integer(value.integer)
                                          : of_integer(value.natural);
}

static operand parse(parser *self, int lowest_precedence);

static operand parse_call(parser *self, const char *start, const char *name)
{
    const char *names[COUNT_OF(functions) + 1] = {0};
    size_t i = 0;
    for (; i < COUNT_OF(functions) && strcmp(functions[i].name, name) != 0; i++)
        names[i] = functions[i].name;
    if (i == COUNT_OF(functions)) {
        const char *problem = arena_format(self->reader->memory, "there is no function '%.60s'", name);
        names_suggest(fail(self, start, start + strlen(name), problem), name, names);
        return of_integer(1);
    }
    operand value = parse(self, 0);
    if (functions[i].code) {
        require(self, ",");
        do
            value = apply(functions[i].code, value, parse(self, 0));
        while (functions[i].code != '^' && take(self, ","));
    } else if (!value.is_real && functions[i].of_real == fabs) {
        value = of_integer(value.integer < 0 ? -value.integer : value.integer);
    } else if (value.is_real || !functions[i].rounds) {
        double real = functions[i].of_real(value.real);
        value = functions[i].rounds ? of_integer((whole)fmax(fmin(real, 0x1p100), -0x1p100)) : of_real(real);
    }
    require(self, ")");
    return value;
}

static operand parse_variable(parser *self, const char *start, const char *name)
{
    static const node pi = {.kind = NODE_TEXT, .text = "3.141592653589793"};
    bool is_pi = !strcmp(name, "pi") && !plan_look_up(self->variables, name);
    const node *value =
        is_pi ? &pi : plan_find_variable(self->reader, place_at(self, start, self->at), name, self->variables);
    self->has_failed |= !value;
    while (value && take(self, "[")) {
        operand index = parse(self, 0);
        require(self, "]");
        bool is_there =
            value->kind == NODE_LIST && !index.is_real && index.integer >= 0 && index.integer < value->count;
        value = is_there ? value->items[index.integer] : NULL;
    }
    if (!value || value->kind != NODE_TEXT)
        fail(self, start, self->at,
             value ? "this is not a number; pick one of a list as in size[0]" : "there is no such item");
    return read_operand(self, start, value ? value->text : "");
}

static operand parse_term(parser *self)
{
    if (take(self, "-"))
        return apply('-', of_integer(0), parse(self, UNARY_PRECEDENCE));
    if (take(self, "+"))
        return parse(self, UNARY_PRECEDENCE);
    if (take(self, "(")) {
        operand inner = parse(self, 0);
        require(self, ")");
        return inner;
    }
    take(self, "$");
    const char *start = self->at;
    bool is_number = *start && strchr("0123456789.", *start);
    self->at += strspn(start, is_number ? NAME_LETTERS "." : NAME_LETTERS);
    if (is_number && strchr("eE", self->at[-1]) && strchr("+-", *self->at) &&
        !memchr(start, 'x', (size_t)(self->at - start)))
        self->at += 1 + strspn(self->at + 1, "0123456789");
    const char *word = arena_substring(self->reader->memory, start, (size_t)(self->at - start));
    if (!*word)
        fail(self, start, start, "a number, a variable or a '(' is missing here");
    if (self->has_failed)
        return of_integer(1);
    return is_number         ? read_operand(self, start, word)
           : take(self, "(") ? parse_call(self, start, word)
                             : parse_variable(self, start, word);
}

static operand parse(parser *self, int lowest_precedence)
{
    const char *start = self->at += strspn(self->at, " \t");
    if (++self->depth > NESTING_LIMIT)
        fail(self, start, start, "the arithmetic nests too deeply");
    operand left = check(self, start, parse_term(self));
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        char code = operators[i].code;
        if (operators[i].precedence < lowest_precedence || !take(self, operators[i].spelling))
            continue;
        operand right = parse(self, operators[i].precedence + (code != '^'));
        if (strchr("/d%", code) && right.real == 0)
            fail(self, start, self->at, "this divides by zero");
        if (strchr("<>", code) && (left.is_real || right.is_real || right.integer < 0 || right.integer > 64))
            fail(self, start, self->at, "a shift takes an integer, and a count from 0 to 64");
        left = self->has_failed ? left : check(self, start, apply(code, left, right));
        i = SIZE_MAX;
    }
    self->depth--;
    return left;
}

const char *plan_evaluate(const job_reader *reader, const node *source, const char *start, const char *end,
                          const plan_variable *variables)
{
    parser self = {.reader = reader, .source = source, .variables = variables, .at = start};
    operand result = parse(&self, 0);
    if (self.at != end)
        diagnostic_help(fail(&self, self.at, MAX(end, self.at), "an operator is missing here"),
                        "there are + - * / // %% ** << and >>");
    char spelling[SCALAR_TEXT_BYTES];
    value_format(result.is_real       ? value_of_double(result.real)
                 : result.integer < 0 ? value_of_int64((int64_t)result.integer)
                                      : value_of_uint64((uint64_t)result.integer),
                 spelling);
    bool needs_point = result.is_real && !strpbrk(spelling, ".e");
    return self.has_failed ? NULL : arena_format(reader->memory, "%s%s", spelling, needs_point ? ".0" : "");
}
