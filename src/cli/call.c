/* call.c: `treadle call` picks the overload that the arguments fit best, packs them into one row, and prints what the
 * function leaves in it. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/interrupt.h"
#include "data/number.h"

/* One argument or constant, as typed. */
typedef struct literal {
    ARRAY(double) scalars;
    treadle_scalar natural; /* the type that HLSL would give it */
} literal;

typedef ARRAY(literal) literal_list;

static literal parse_literal(arena *memory, const char *spelling, treadle_error *error)
{
    literal parsed = {.natural = TREADLE_SCALAR_INT};
    word_list parts = words_split(memory, spelling, ',');
    for (uint32_t i = 0; i < parts.count; i++) {
        const char *part = parts.items[i] + strspn(parts.items[i], " ");
        number scalar = {0};
        if (!number_parse(part, false, &scalar))
            report_error(error, KIND_USAGE, NULL, "'%s' is not a number, in '%s'", part, spelling);
        else if (strcmp(part, "true") == 0 || strcmp(part, "false") == 0)
            parsed.natural = TREADLE_SCALAR_BOOL;
        else if (!scalar.is_integer)
            parsed.natural = TREADLE_SCALAR_FLOAT;
        else if (scalar.value > INT32_MAX && parsed.natural == TREADLE_SCALAR_INT)
            parsed.natural = TREADLE_SCALAR_UINT;
        ARRAY_PUSH(memory, parsed.scalars, scalar.value);
    }
    return parsed;
}

/* One number stands for a whole vector or matrix, as in HLSL. */
static double scalar_at(const literal *argument, uint32_t index)
{
    return argument->scalars.items[argument->scalars.count == 1 ? 0 : index];
}

static bool holds(treadle_scalar scalar, double value)
{
    switch (scalar) {
    case TREADLE_SCALAR_INT: return value == trunc(value) && value >= INT32_MIN && value <= INT32_MAX;
    case TREADLE_SCALAR_UINT: return value == trunc(value) && value >= 0 && value <= UINT32_MAX;
    case TREADLE_SCALAR_BOOL: return value == 0 || value == 1;
    default: return true;
    }
}

enum { COST_CONVERSION = 1, COST_SPLAT = 1000, COST_MISFIT = -1 };

static int argument_cost(const literal *argument, const treadle_type *type)
{
    bool splats =
        argument->scalars.count == 1 && (type->shape == TREADLE_SHAPE_VECTOR || type->shape == TREADLE_SHAPE_MATRIX);
    if (argument->scalars.count != type->scalar_count && !splats)
        return COST_MISFIT;
    bool converts = false;
    treadle_field field;
    for (uint32_t i = 0; treadle_type_get_field(type, i, &field); i++) {
        if (!holds(field.scalar, scalar_at(argument, i)))
            return COST_MISFIT;
        converts |= field.scalar != argument->natural;
    }
    return converts * COST_CONVERSION + (argument->scalars.count != type->scalar_count) * COST_SPLAT;
}

static int call_cost(const treadle_function_info *function, const literal_list *given)
{
    int total = 0;
    uint32_t used = 0;
    for (uint32_t i = 0; i < function->row->member_count; i++) {
        const treadle_member *parameter = function->row->members[i];
        if (!parameter->is_input)
            continue;
        int cost = used < given->count ? argument_cost(&given->items[used++], parameter->type) : COST_MISFIT;
        if (cost == COST_MISFIT)
            return COST_MISFIT;
        total += cost;
    }
    return used == given->count ? total : COST_MISFIT;
}

/* "Mix(uint,uint)" */
static const char *typed_name(arena *memory, const treadle_function_info *function)
{
    const char *name = arena_format(memory, "%s(", function->name);
    for (uint32_t i = 0; i < function->row->member_count; i++)
        if (strcmp(function->row->members[i]->name, "return") != 0)
            name = arena_format(memory, "%s%s%s", name, i ? "," : "", function->row->members[i]->type->name);
    return arena_format(memory, "%s)", name);
}

static bool is_named(arena *memory, const treadle_function_info *function, const char *wanted)
{
    if (!strchr(wanted, '('))
        return strcmp(function->name, wanted) == 0;
    const char *name = typed_name(memory, function);
    for (; *wanted; wanted++)
        if (*wanted != ' ' && *wanted != *name++)
            return false;
    return *name == '\0';
}

static void report_no_function(const treadle_shader_info *info, const char *name, treadle_error *error)
{
    suggestion nearest = {.wanted = name};
    for (uint32_t i = 0; i < info->function_count; i++)
        suggestion_offer(&nearest, info->functions[i]->name);
    diagnostic *problem = report_error(error, KIND_NAME, NULL, "%s has no function '%s' to call", info->path, name);
    if (nearest.best)
        diagnostic_help(problem, "did you mean '%s'?", nearest.best);
    else
        diagnostic_help(problem, "a function can be called if all of its parameters are plain data");
}

static const treadle_function_info *choose_function(cli *call, const treadle_shader_info *info,
                                                    const literal_list *given)
{
    const char *name = call->arguments->operands.items[1];
    ARRAY(const treadle_function_info *) named = {0};
    const treadle_function_info *best = NULL;
    int best_cost = 0;
    bool is_tied = false;
    for (uint32_t i = 0; i < info->function_count; i++) {
        if (!is_named(call->memory, info->functions[i], name))
            continue;
        ARRAY_PUSH(call->memory, named, info->functions[i]);
        int cost = call_cost(info->functions[i], given);
        if (cost == COST_MISFIT || (best && cost > best_cost))
            continue;
        is_tied = best && cost == best_cost;
        best = info->functions[i];
        best_cost = cost;
    }
    if (best && !is_tied)
        return best;
    if (named.count == 0) {
        report_no_function(info, name, &call->error);
        return NULL;
    }
    diagnostic *problem = report_error(&call->error, KIND_USAGE, NULL, "the arguments %s '%s'",
                                       best ? "fit several overloads of" : "do not fit", name);
    for (uint32_t i = 0; i < named.count; i++)
        diagnostic_note(problem, &named.items[i]->location, "there is %s", named.items[i]->signature);
    if (best)
        diagnostic_help(problem, "name one with its types, as in '%s'", typed_name(call->memory, best));
    else
        diagnostic_help(
            problem,
            "give each input as one argument, its scalars joined by commas; an integer must be whole and in range");
    return NULL;
}

/* A 32-bit scalar lies in memory as a texel of one channel does. */
static treadle_format format_of(treadle_scalar scalar)
{
    return scalar == TREADLE_SCALAR_FLOAT ? TREADLE_FORMAT_R32F
           : scalar == TREADLE_SCALAR_INT ? TREADLE_FORMAT_R32I
                                          : TREADLE_FORMAT_R32UI;
}

static void scalar_store(treadle_scalar scalar, double value, char *place)
{
    if (scalar == TREADLE_SCALAR_DOUBLE)
        memcpy(place, &value, sizeof value);
    else
        treadle_format_encode(format_of(scalar), &value, place, 1);
}

static double scalar_load(treadle_scalar scalar, const char *place)
{
    double value;
    if (scalar == TREADLE_SCALAR_DOUBLE)
        memcpy(&value, place, sizeof value);
    else
        treadle_format_decode(format_of(scalar), place, &value, 1);
    return value;
}

static void pack_arguments(const treadle_type *row_type, const literal_list *given, char *row)
{
    const literal *argument = given->items;
    for (uint32_t i = 0; i < row_type->member_count; i++) {
        const treadle_member *parameter = row_type->members[i];
        if (!parameter->is_input)
            continue;
        treadle_field field;
        for (uint32_t j = 0; treadle_type_get_field(parameter->type, j, &field); j++)
            scalar_store(field.scalar, scalar_at(argument, j), row + parameter->offset_bytes + field.offset_bytes);
        argument++;
    }
}

/* In the form that an argument takes. */
static void print_result(const cli *call, const treadle_member *result, const char *row, cJSON *json)
{
    cJSON *values = cJSON_AddArrayToObject(json, result->name);
    treadle_field field;
    for (uint32_t i = 0; treadle_type_get_field(result->type, i, &field); i++) {
        double value = scalar_load(field.scalar, row + result->offset_bytes + field.offset_bytes);
        char digits[NUMBER_TEXT_BYTES];
        if (field.scalar == TREADLE_SCALAR_FLOAT || field.scalar == TREADLE_SCALAR_DOUBLE)
            number_format(value, field.scalar == TREADLE_SCALAR_FLOAT, digits);
        else
            snprintf(digits, sizeof digits, "%.0f", value);
        say(call, "%s%s", i ? "," : "", digits);
        if (values)
            cJSON_AddItemToArray(values, isfinite(value) ? cJSON_CreateRaw(digits) : cJSON_CreateString(digits));
    }
    say(call, "\n");
}

static bool is_result(const treadle_member *member)
{
    return member->is_output || strcmp(member->name, "return") == 0;
}

static void print_results(const cli *call, const treadle_function_info *function, const char *row)
{
    const treadle_type *type = function->row;
    cJSON_AddStringToObject(call->json, "function", function->signature);
    cJSON *results = cJSON_AddObjectToObject(call->json, "results");
    bool is_first = true;
    for (uint32_t i = 0; i < type->member_count; i++) {
        const treadle_member *member = type->members[i];
        if (!is_result(member))
            continue;
        if (!is_first || strcmp(member->name, "return") != 0)
            say(call, "%s = ", member->name);
        print_result(call, member, row, results);
        is_first = false;
    }
}

/* Sets the operands that are constants, and returns the others. */
static literal_list take_operands(cli *call, treadle_shader *shader)
{
    literal_list given = {0};
    const word_list *operands = &call->arguments->operands;
    for (uint32_t i = 2; i < operands->count; i++) {
        const char *operand = operands->items[i], *equals = strchr(operand, '=');
        literal value = parse_literal(call->memory, equals ? equals + 1 : operand, &call->error);
        if (equals)
            treadle_set_doubles(shader, arena_substring(call->memory, operand, (size_t)(equals - operand)),
                                value.scalars.items, value.scalars.count, &call->error);
        else
            ARRAY_PUSH(call->memory, given, value);
    }
    return given;
}

static void print_from_shader(void *context, const char *words)
{
    (void)context;
    fputs(words, stderr);
}

exit_code command_call(cli *call)
{
    treadle_error *error = &call->error;
    treadle_device_desc wanted = arguments_device(call->arguments);
    wanted.print = print_from_shader;
    treadle_device *device = treadle_device_create(&wanted, error);
    treadle_shader_desc desc = arguments_shader(call->memory, call->arguments);
    treadle_shader *shader = treadle_shader_create(device, &desc, error);
    literal_list given = take_operands(call, shader);
    const treadle_function_info *function =
        failed(error) ? NULL : choose_function(call, treadle_shader_get_info(shader), &given);
    if (function) {
        char *row = arena_allocate(call->memory, 1, function->row->size_bytes + 1);
        pack_arguments(function->row, &given, row);
        interrupt_target(device);
        interrupt_poll(error);
        treadle_call(shader, function, row, 1, error);
        interrupt_target(NULL);
        if (!failed(error))
            print_results(call, function, row);
    }
    treadle_device_destroy(device);
    return failure_code(error);
}
