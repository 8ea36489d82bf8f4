/* variables.c: fills in a loop's variables. "$name" alone stands for any value, and inside a text for a text;
 * "${name}" sets the name off from what follows, "${name:4}" pads it with zeros, and "$$" is a dollar sign. */
#include <stdlib.h>
#include <string.h>

#include "job/plan.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define PADDING_LIMIT 20u
#define TEXT_LIMIT 4096u

typedef struct reference {
    const char *name, *end;
    size_t width;
} reference;

static reference parse_reference(arena *memory, const char *dollar)
{
    bool is_braced = dollar[1] == '{';
    const char *start = dollar + 1 + is_braced;
    size_t length = strspn(start, NAME_LETTERS);
    reference found = {arena_substring(memory, start, length), start + length, 0};
    if (is_braced && *found.end == ':') {
        found.width = strtoul(found.end + 1, NULL, 10);
        found.end += 1 + strspn(found.end + 1, "0123456789");
    }
    if (is_braced && *found.end != '}')
        found.name = "";
    else
        found.end += is_braced;
    return found;
}

static const node *look_up(const plan_variable *variables, const char *name)
{
    for (; variables; variables = variables->outer)
        if (strcmp(variables->name, name) == 0)
            return variables->value;
    return NULL;
}

static void report_unknown(const job_reader *reader, const node *place, const char *name,
                           const plan_variable *variables)
{
    ARRAY(const char *) names = {0};
    const char *prefix = NULL;
    for (; variables; variables = variables->outer) {
        ARRAY_PUSH(reader->memory, names, variables->name);
        if (strncmp(name, variables->name, strlen(variables->name)) == 0)
            prefix = variables->name;
    }
    ARRAY_PUSH(reader->memory, names, NULL);
    diagnostic *report = job_fault(reader, place, "no loop around this step has a variable '$%s'", name);
    if (prefix)
        diagnostic_help(report, "write '${%s}%s' to set the name off from what follows", prefix, name + strlen(prefix));
    else if (names.items[0])
        job_suggest(report, name, names.items);
    else
        diagnostic_help(report, "name a loop's variable with 'for' or 'as', or write '$$' for a dollar sign");
}

/* In a key, a dollar sign that names no variable stays, for the sake of "$Globals". */
static const node *substitute_text(const job_reader *reader, const node *source, const plan_variable *variables,
                                   bool is_key)
{
    arena *memory = reader->memory;
    const char *result = "", *rest = source->text;
    for (const char *dollar; (dollar = strchr(rest, '$')) && strlen(result) <= TEXT_LIMIT;) {
        reference found = parse_reference(memory, dollar);
        const node *value = look_up(variables, found.name);
        if (value && !is_key && dollar == source->text && !*found.end && !found.width)
            return value->kind == NODE_TEXT ? node_create(memory, source, value->text) : value;
        if (value && value->kind != NODE_TEXT)
            job_fault(reader, source, "'$%s' is not a number or a text, so it cannot be part of one", found.name);
        else if (!value && !is_key && found.name[0])
            report_unknown(reader, source, found.name, variables);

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

const node *plan_substitute(const job_reader *reader, const node *tree, const plan_variable *variables)
{
    if (!tree->has_dollar)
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
                                                    : plan_substitute(reader, item, variables);
    }
    return copy;
}
