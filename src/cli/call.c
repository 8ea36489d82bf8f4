/* call.c: `treadle call` packs its arguments into one row, and prints what the
 * function leaves in it. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "data/number.h"

/* One argument or constant, as typed. */
typedef ARRAY(treadle_value) literal;

typedef ARRAY(literal) literal_list;

static literal parse_literal(arena *memory, const char *spelling, treadle_error *error)
{
    literal parsed = {0};
    word_list parts = words_split(memory, spelling, ',');
    for (uint32_t i = 0; i < parts.count; i++) {
        const char *part = parts.items[i] + strspn(parts.items[i], " ");
        treadle_value scalar = {0};
        if (!number_parse(part, false, &scalar))
            report_error(error, KIND_USAGE, NULL, "'%s' is not a number, in '%s'", part, spelling);
        ARRAY_PUSH(memory, parsed, scalar);
    }
    return parsed;
}

/* With the type that HLSL would give it. */
static treadle_argument outline(const literal *given)
{
    const treadle_value *scalars = given->items;
    uint32_t count = given->count;
    treadle_argument argument = {
        .scalar = TREADLE_SCALAR_BOOL, .axis_count = count > 1, .axes = {count}, .is_flat = true};
    for (const treadle_value *each = scalars; each < scalars + count; each++) {
        if (each == scalars || value_compare(*each, argument.least) < 0)
            argument.least = *each;
        if (each == scalars || value_compare(*each, argument.greatest) > 0)
            argument.greatest = *each;
        if (each->type != TREADLE_SCALAR_BOOL && argument.scalar != TREADLE_SCALAR_FLOAT)
            argument.scalar = scalar_is_real(each->type) ? TREADLE_SCALAR_FLOAT : TREADLE_SCALAR_INT;
    }
    return argument;
}

/* One number stands for a whole vector or matrix, as in HLSL. */
static bool pack_argument(const literal *argument, const treadle_type *type, char *place)
{
    uint32_t count = argument->count;
    bool fits = count == type->scalar_count ||
                (count == 1 && (type->shape == TREADLE_SHAPE_VECTOR || type->shape == TREADLE_SHAPE_MATRIX));
    treadle_field field;
    for (uint32_t i = 0; fits && treadle_type_get_field(type, i, &field); i++) {
        fits = value_fits(argument->items[i % count], field.scalar);
        treadle_value_store(treadle_value_convert(argument->items[i % count], field.scalar),
                            place + field.offset_bytes);
    }
    return fits;
}

static void pack_arguments(const treadle_function_info *function, const literal_list *given, char *row,
                           treadle_error *error)
{
    uint32_t used = 0;
    bool fits = true;
    for (uint32_t i = 0; i < function->row->member_count; i++) {
        const treadle_member *parameter = function->row->members[i];
        if (parameter->is_input)
            fits &= used < given->count &&
                    pack_argument(&given->items[used++], parameter->type, row + parameter->offset_bytes);
    }
    if (!fits || used < given->count)
        diagnostic_help(
            report_error(error, KIND_USAGE, &function->location, "the arguments do not fit '%s'", function->signature),
            "give each input as one argument, its scalars joined by commas; an integer must be whole and in range");
}

/* In the form that an argument takes. */
static void print_result(const cli *call, const treadle_member *result, const char *row, cJSON *json)
{
    cJSON *values = cJSON_AddArrayToObject(json, result->name);
    treadle_field field;
    for (uint32_t i = 0; treadle_type_get_field(result->type, i, &field); i++) {
        treadle_value value = treadle_value_load(field.scalar, row + result->offset_bytes + field.offset_bytes);
        char digits[SCALAR_TEXT_BYTES];
        value_format(value, digits);
        say(call, "%s%s", i ? "," : "", digits);
        json_append(values, isfinite(value_to_double(value)) ? cJSON_CreateRaw(digits) : cJSON_CreateString(digits));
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
            treadle_set_values(shader, arena_substring(call->memory, operand, (size_t)(equals - operand)), value.items,
                               value.count, &call->error);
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
    treadle_argument *outlines = ARENA_ARRAY(call->memory, treadle_argument, given.count);
    for (uint32_t i = 0; i < given.count; i++)
        outlines[i] = outline(&given.items[i]);
    const treadle_function_info *function =
        treadle_shader_find_function(shader, call->arguments->operands.items[1], outlines, given.count, error);
    if (function) {
        char *row = arena_allocate(call->memory, 1, function->row->size_bytes + 1);
        pack_arguments(function, &given, row, error);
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
