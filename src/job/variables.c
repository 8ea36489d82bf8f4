/* variables.c: fills in variables. "$name" alone stands for any value, and inside a text for a text;
 * "${name}" sets the name off from what follows, "${n / 2}" is worked out, "${name:4}" pads with
 * zeros, and "$$" is a dollar sign. */
#include <stdlib.h>
#include <string.h>

#include "job/plan.h"

#define PADDING_LIMIT 20u
#define TEXT_LIMIT 4096u
#define VARIABLE_LIMIT 1024u

typedef struct reference {
    const char *start, *stop; /* of the name or the arithmetic */
    const char *end;
    size_t width;
    bool is_braced;
} reference;

static reference parse_reference(const char *dollar)
{
    const char *brace = dollar[1] == '{' ? strchr(dollar, '}') : NULL;
    if (!brace) {
        const char *end = dollar + 1 + strspn(dollar + 1, NAME_LETTERS);
        return (reference){dollar + 1, end, end, 0, false};
    }
    const char *colon = memchr(dollar, ':', (size_t)(brace - dollar));
    bool has_width = colon && colon + 1 + strspn(colon + 1, "0123456789") == brace;
    return (reference){dollar + 2, has_width ? colon : brace, brace + 1, has_width ? strtoul(colon + 1, NULL, 10) : 0,
                       true};
}

const node *plan_look_up(const plan_variable *variables, const char *name)
{
    for (; variables; variables = variables->outer)
        if (strcmp(variables->name, name) == 0)
            return variables->value;
    return NULL;
}

const node *plan_find_variable(const job_reader *reader, const node *place, const char *name,
                               const plan_variable *variables)
{
    const node *value = plan_look_up(variables, name);
    if (value)
        return value;
    ARRAY(const char *) names = {0};
    const char *prefix = NULL;
    for (; variables; variables = variables->outer) {
        ARRAY_PUSH(reader->memory, names, variables->name);
        if (text_starts_with(name, variables->name))
            prefix = variables->name;
    }
    ARRAY_PUSH(reader->memory, names, NULL);
    diagnostic *report = job_fault(reader, place, "there is no variable '$%s' here", name);
    if (prefix)
        diagnostic_help(report, "write '${%s}%s' to set the name off from what follows", prefix, name + strlen(prefix));
    else if (names.items[0])
        names_suggest(report, name, names.items);
    else
        diagnostic_help(report, "name it in 'vars', or in a loop's 'for' or 'as'; or write '$$' for a dollar sign");
    return NULL;
}

/* In a key, a dollar sign that names no variable stays, for the sake of "$Globals". */
static const node *substitute_text(const job_reader *reader, const node *source, const plan_variable *variables,
                                   bool is_key)
{
    arena *memory = reader->memory;
    const char *result = "", *rest = source->text;
    for (const char *dollar; (dollar = strchr(rest, '$')) && strlen(result) <= TEXT_LIMIT;) {
        reference found = parse_reference(dollar);
        const char *name = arena_substring(memory, found.start, (size_t)(found.stop - found.start));
        const node *value = plan_look_up(variables, name);
        if (!value && found.is_braced) {
            const char *result_text = plan_evaluate(reader, source, found.start, found.stop, variables);
            value = node_create(memory, source, result_text ? result_text : "1");
        } else if (dollar[1] == '{' && !found.is_braced) {
            job_fault(reader, source, "this '${' has no '}'");
        }
        if (value && !is_key && dollar == source->text && !*found.end && !found.width)
            return value->kind == NODE_TEXT ? node_create(memory, source, value->text) : value;
        if (value && value->kind != NODE_TEXT)
            job_fault(reader, source, "'$%s' is not a number or a text, so it cannot be part of one", name);
        else if (!value && !is_key && name[0])
            plan_find_variable(reader, source, name, variables);

        const char *filling = value ? value->text : "$";
        size_t width = value ? MIN(found.width, PADDING_LIMIT) : 0;
        int padding = (int)(width - MIN(width, strlen(filling)));
        result = arena_format(memory, "%s%.*s%.*s%s", result, (int)(dollar - rest), rest, padding,
                              "00000000000000000000", filling);
        rest = value ? found.end : dollar + 1 + (dollar[1] == '$');
    }
    if (strlen(result) > TEXT_LIMIT)
        job_fault(reader, source, "with its variables, this text is over the limit of %u bytes", TEXT_LIMIT);
    return node_create(memory, source, arena_format(memory, "%s%s", result, rest));
}

static const node *substitute(const job_reader *reader, const node *tree, const plan_variable *variables,
                              const char *sign)
{
    if (!tree->has_dollar || (tree->kind == NODE_TEXT && !strstr(tree->text, sign)))
        return tree;
    if (tree->kind == NODE_TEXT)
        return substitute_text(reader, tree, variables, false);
    uint32_t count = tree->kind == NODE_MAP ? tree->count * 2 : tree->count;
    node *copy = arena_copy(reader->memory, tree, sizeof(node));
    copy->has_dollar = false;
    copy->items = ARENA_ARRAY(reader->memory, const node *, count);
    for (uint32_t i = 0; i < count; i++) {
        const node *item = tree->items[i];
        bool is_key = tree->kind == NODE_MAP && i % 2 == 0;
        copy->items[i] = is_key && item->has_dollar ? substitute_text(reader, item, variables, true)
                                                    : substitute(reader, item, variables, sign);
    }
    return copy;
}

const node *plan_substitute(const job_reader *reader, const node *tree, const plan_variable *variables)
{
    return substitute(reader, tree, variables, "$");
}

const node *plan_substitute_top(const job_reader *reader, const node *tree, const plan_variable *variables)
{
    return substitute(reader, tree, variables, variables ? "$" : "${");
}

static const node *find_override(arena *memory, const char *const *overrides, const node *name)
{
    node *value = NULL;
    size_t length = strlen(name->text);
    for (; overrides && *overrides; overrides++) {
        if (strncmp(*overrides, name->text, length) != 0 || (*overrides)[length] != '=')
            continue;
        value = node_create(memory, NULL, *overrides + length + 1);
        value->has_dollar = strchr(value->text, '$') != NULL;
    }
    return value;
}

const plan_variable *plan_read_variables(const job_reader *reader, const node *entries, const char *const *overrides)
{
    const plan_variable *variables = NULL;
    entries = read_map(reader, entries, "vars");
    if (entries->count > VARIABLE_LIMIT)
        job_fault(reader, entries, "a job may have up to %u variables", VARIABLE_LIMIT);
    const char **names = ARENA_ARRAY(reader->memory, const char *, entries->count + 1);
    for (uint32_t i = 0; i < entries->count && !failed(reader->error); i++) {
        const node *name = node_key(entries, i), *value = node_value(entries, i);
        const node *given = find_override(reader->memory, overrides, name);
        if (name->text[strspn(name->text, NAME_LETTERS)] || strchr("0123456789", name->text[0]))
            job_fault(reader, name, "a variable's name is a letter, then letters, digits and underscores");
        if (given)
            value = plan_substitute(reader, given, variables);
        value = !given                                      ? plan_substitute(reader, value, variables)
                : node_value(entries, i)->kind == NODE_LIST ? node_split(reader->memory, value, ',')
                                                            : value;
        /* Lists of lists could double in size with each variable. */
        for (uint32_t j = 0; j < value->count && !failed(reader->error); j++)
            if (value->kind == NODE_MAP || value->items[j]->kind != NODE_TEXT)
                job_fault_type(reader, value, name->text, "a number, a text or a list of those");
        variables = ARENA_MAKE(reader->memory, plan_variable, names[i] = name->text, value, variables);
    }
    for (; overrides && *overrides && !failed(reader->error); overrides++) {
        const char *name = arena_substring(reader->memory, *overrides, strcspn(*overrides, "="));
        if (!strchr(*overrides, '='))
            job_fault(reader, NULL, "--var takes NAME=VALUE, not '%s'", name);
        else if (!plan_look_up(variables, name))
            names_suggest(job_fault(reader, NULL, "--var names '%s', which is not among a job's 'vars'", name), name,
                          names);
    }
    return variables;
}
