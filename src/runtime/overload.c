/* overload.c: finds the function that a host means by a name and some arguments. */
#include <string.h>

#include "runtime/runtime.h"

/* The cost of a call adds these up, so each outweighs any number of the next. */
#define COST_MISFIT (INT64_C(1) << 45)
#define COST_SPLAT (INT64_C(1) << 30)
#define COST_AXIS (-(INT64_C(1) << 15))

static bool is_result(const treadle_member *member)
{
    return !strcmp(member->name, "return");
}

/* Takes a prefix off a text, with no regard to spaces. NULL where it has no such prefix. */
static const char *skip(const char *rest, const char *prefix)
{
    for (; rest && *(prefix += strspn(prefix, " ")); prefix++) {
        rest += strspn(rest, " ");
        rest = *rest == *prefix ? rest + 1 : NULL;
    }
    return rest ? rest + strspn(rest, " ") : NULL;
}

static bool is_named(const treadle_function_info *function, const char *name)
{
    const char *typed = skip(skip(name, function->name), "("), *whole = skip(name, function->signature);
    for (uint32_t i = 0; i < function->row->member_count; i++)
        if (!is_result(function->row->members[i]))
            typed = skip(skip(typed, i ? "," : ""), function->row->members[i]->type->name);
    return !strcmp(name, function->name) || (typed && !strcmp(typed, ")")) || (whole && !*whole);
}

static int64_t conversion_cost(const treadle_argument *argument, treadle_scalar to)
{
    /* From each kind of number to each other, in the order of treadle_number_kind. */
    static const int ranks[4][4] = {{0, 1, 2, 3}, {2, 0, 1, 3}, {2, 1, 0, 3}, {3, 1, 2, 0}};
    const treadle_scalar_info *from = &scalar_table[argument->scalar];
    if (to != TREADLE_SCALAR_BOOL && !(value_fits(argument->least, to) && value_fits(argument->greatest, to)))
        return COST_MISFIT;
    int widening = (int)scalar_size(to) - (int)from->size_bytes;
    return 16 * ranks[from->kind][scalar_table[to].kind] + (widening < 0 ? 8 - widening : widening);
}

static bool has_members(const treadle_type *type, const char *members)
{
    uint32_t count = 0;
    for (const char *name = members; name; name = strchr(name, ',') ? strchr(name, ',') + 1 : NULL, count++) {
        bool is_known = false;
        for (uint32_t i = 0; i < type->member_count; i++) {
            const char *rest = skip(name, type->members[i]->name);
            is_known |= rest && (!*rest || *rest == ',');
        }
        if (!is_known)
            return false;
    }
    return count == type->member_count;
}

/* How many of the argument's last axes hold one value of the type, or -1. */
static int count_axes(const treadle_argument *argument, const treadle_type *type, uint32_t *end)
{
    bool is_array = type->shape == TREADLE_SHAPE_ARRAY;
    int inner = is_array ? count_axes(argument, type->element, end) : 0;
    const uint32_t lengths[] = {is_array ? type->element_count : type->columns, type->rows};
    int own = type->shape == TREADLE_SHAPE_MATRIX ? 2 : is_array || type->shape == TREADLE_SHAPE_VECTOR;
    for (int i = 0; i < own; i++)
        if (inner < 0 || !*end || argument->axes[--*end] != lengths[i])
            return -1;
    return inner + own;
}

static int64_t argument_cost(const treadle_argument *argument, const treadle_type *type)
{
    const treadle_type *leaf = type;
    while (leaf->shape == TREADLE_SHAPE_ARRAY)
        leaf = leaf->element;
    bool is_struct = leaf->shape == TREADLE_SHAPE_STRUCT;
    int64_t cost = is_struct ? 0 : conversion_cost(argument, leaf->scalar);
    if (argument->is_flat && argument->axis_count)
        return argument->axes[0] == type->scalar_count ? cost : COST_MISFIT;
    if (is_struct || argument->members)
        return is_struct && argument->members && has_members(leaf, argument->members) ? 0 : COST_MISFIT;
    if (!argument->axis_count)
        return cost + (type->shape == TREADLE_SHAPE_SCALAR ? 0 : COST_SPLAT);
    int axis_count = count_axes(argument, type, &(uint32_t){argument->axis_count});
    return axis_count < 0 ? COST_MISFIT : cost + axis_count * COST_AXIS;
}

static int64_t call_cost(const treadle_function_info *function, const treadle_argument *arguments, size_t count)
{
    int64_t cost = 0;
    size_t used = 0;
    for (uint32_t i = 0; i < function->row->member_count && cost < COST_MISFIT / 2; i++) {
        const treadle_member *parameter = function->row->members[i];
        if (parameter->is_input && !is_result(parameter))
            cost += used < count ? argument_cost(&arguments[used++], parameter->type) : COST_MISFIT;
    }
    return used == count && cost < COST_MISFIT / 2 ? cost : COST_MISFIT;
}

static void report_no_function(const treadle_shader_info *info, const char *name, treadle_error *error)
{
    name_search search = {.nearest.wanted = name};
    for (uint32_t i = 0; i < info->function_count; i++)
        name_search_offer(&search, strchr(name, '(') ? info->functions[i]->signature : info->functions[i]->name);
    name_search_finish(&search, "functions",
                       report_error(error, KIND_NAME, &(treadle_location){.file = info->path},
                                    "the shader has no function '%s' whose parameters are plain data", name));
}

const treadle_function_info *treadle_shader_find_function(const treadle_shader *shader, const char *name,
                                                          const treadle_argument *arguments, size_t argument_count,
                                                          treadle_error *error)
{
    if (!given(shader, "shader", error) || !given(name, "name", error) ||
        (argument_count && !given(arguments, "array of arguments", error)))
        return NULL;
    for (size_t i = 0; i < argument_count; i++) {
        const treadle_argument *each = &arguments[i];
        if (each->axis_count > COUNT_OF(each->axes) || !treadle_scalar_get_info(each->scalar) ||
            !treadle_scalar_get_info(each->least.type) || !treadle_scalar_get_info(each->greatest.type))
            report_error(error, KIND_USAGE, NULL, "argument %zu has too many axes, or an unknown type", i + 1);
        if (failed(error) || !check_reserved(each->reserved, sizeof each->reserved, "treadle_argument", error))
            return NULL;
    }
    const treadle_shader_info *info = &shader->program.info;
    const treadle_function_info *best = NULL;
    int64_t least = INT64_MAX;
    uint32_t named_count = 0, best_count = 0;
    for (uint32_t i = 0; i < info->function_count; i++) {
        if (!is_named(info->functions[i], name))
            continue;
        int64_t cost = call_cost(info->functions[i], arguments, argument_count);
        named_count++;
        best_count = cost < least ? 1 : best_count + (cost == least);
        best = cost < least ? info->functions[i] : best;
        least = MIN(least, cost);
    }
    if (named_count == 1 || (best_count == 1 && least < COST_MISFIT))
        return best;
    if (!best) {
        report_no_function(info, name, error);
        return NULL;
    }
    diagnostic *subject = report_error(error, KIND_USAGE, NULL, "the arguments %s of '%s'",
                                       least < COST_MISFIT ? "fit several overloads" : "do not fit any overload", name);
    for (uint32_t i = 0; i < info->function_count; i++)
        if (is_named(info->functions[i], name))
            diagnostic_note(subject, &info->functions[i]->location, "there is %s", info->functions[i]->signature);
    if (least < COST_MISFIT)
        diagnostic_help(subject, "name one by its signature, as in '%s'", best->signature);
    return NULL;
}
