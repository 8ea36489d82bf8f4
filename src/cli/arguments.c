/* arguments.c: parses the command line by the tables. Options and operands may come in any order. */
#include "cli/arguments.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "base/report.h"
#include "base/text.h"

word_list words_split(arena *memory, const char *joined, char separator)
{
    word_list words = {0};
    for (const char *end; (end = strchr(joined, separator)) != NULL; joined = end + 1)
        ARRAY_PUSH(memory, words, arena_substring(memory, joined, (size_t)(end - joined)));
    ARRAY_PUSH(memory, words, joined);
    return words;
}

const char *const *words_terminated(arena *memory, const word_list *words)
{
    const char **copy = ARENA_ARRAY(memory, const char *, words->count + 1);
    for (uint32_t i = 0; i < words->count; i++)
        copy[i] = words->items[i];
    return copy;
}

typedef struct listing {
    arena *memory;
    word_list *names;
} listing;

static void list_name(void *context, const char *name)
{
    listing *list = context;
    ARRAY_PUSH(list->memory, *list->names, arena_string(list->memory, name));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool words_in_folder(arena *memory, const char *folder, word_list *names)
{
    bool is_listed = os_folder_list(folder, list_name, &(listing){memory, names});
    if (names->count)
        qsort((void *)names->items, names->count, sizeof *names->items, compare_names);
    return is_listed;
}

const command *command_find(const char *name, treadle_error *error)
{
    suggestion nearest = {.wanted = name};
    for (const command *entry = commands; entry->name; entry++) {
        if (strcmp(entry->name, name) == 0)
            return entry;
        suggestion_offer(&nearest, entry->name);
    }
    diagnostic *problem = report_error(error, KIND_USAGE, NULL, "there is no command '%s'", name);
    diagnostic_help(problem, "'treadle --help' lists the commands");
    diagnostic_suggest(problem, nearest.best);
    if (*os_path_extension(name))
        diagnostic_help(problem, "did you mean 'treadle run %s'?", name);
    return NULL;
}

/* `spelling` is "--name" or "-x". */
static const option *find_option(unsigned among, const char *spelling)
{
    for (const option *entry = options; entry->name; entry++) {
        bool matches = spelling[1] == '-' ? strcmp(entry->name, spelling + 2) == 0 : entry->letter == spelling[1];
        if (matches && (entry->commands & among))
            return entry;
    }
    return NULL;
}

static void report_unknown_option(arena *memory, const command *chosen, const char *word, bool exists,
                                  treadle_error *error)
{
    suggestion nearest = {.wanted = word};
    for (const option *entry = options; entry->name && !exists; entry++)
        if (entry->commands & chosen->bit)
            suggestion_offer(&nearest, arena_format(memory, "--%s", entry->name));
    diagnostic *problem = exists ? report_error(error, KIND_USAGE, NULL, "'%s' does not take %s", chosen->name, word)
                                 : report_error(error, KIND_USAGE, NULL, "there is no option %s", word);
    diagnostic_help(problem, "'treadle %s --help' lists its options", chosen->name);
    diagnostic_suggest(problem, nearest.best);
}

static bool parse_range(const char *value, uint32_t range[2])
{
    char *end;
    unsigned long long first = strtoull(value, &end, 10), last = first;
    bool is_open = strcmp(end, "-") == 0;
    if (*end == '-')
        last = is_open ? first : strtoull(end + 1, &end, 10);
    range[0] = (uint32_t)first;
    range[1] = is_open ? 0 : (uint32_t)last;
    return isdigit((unsigned char)*value) && (is_open || !*end) && first >= 1 && first <= last && last <= UINT32_MAX;
}

/* Takes "8,4" and "8x4". */
static bool parse_triple(const char *value, uint32_t least, triple *parsed)
{
    *parsed = (triple){.given = true};
    for (int axis = 0; axis < 3 && isdigit((unsigned char)*value); axis++) {
        char *end;
        unsigned long long number = strtoull(value, &end, 10);
        if (number < least || number > UINT32_MAX)
            return false;
        parsed->values[axis] = (uint32_t)number;
        if (*end != ',' && *end != 'x')
            return *end == '\0';
        value = end + 1;
    }
    return false;
}

static bool parse_number(const char *value, double *parsed)
{
    char *end;
    *parsed = strtod(value, &end);
    return end != value && *end == '\0' && isfinite(*parsed) && *parsed >= 0;
}

static uint32_t parse_choice(arena *memory, const option *entry, const char *value, treadle_error *error)
{
    word_list choices = words_split(memory, entry->choices, ' ');
    for (uint32_t i = 0; i < choices.count; i++)
        if (text_equal_ignoring_case(choices.items[i], value))
            return i + 1;
    diagnostic *problem = report_error(error, KIND_USAGE, NULL, "--%s cannot be '%s'", entry->name, value);
    diagnostic_help(problem, "it takes one of: %s", entry->choices);
    return 0;
}

static void store_option(arena *memory, const option *entry, const char *value, arguments *parsed, treadle_error *error)
{
    void *field = (char *)parsed + entry->offset;
    uint32_t least = entry->type == OPTION_COUNTS || entry->type == OPTION_COUNT;
    switch (entry->type) {
    case OPTION_FLAG: *(bool *)field = true; break;
    case OPTION_TEXT: *(const char **)field = value; break;
    case OPTION_LIST: ARRAY_PUSH(memory, *(word_list *)field, value); break;
    case OPTION_CHOICE: *(uint32_t *)field = parse_choice(memory, entry, value, error); break;
    case OPTION_COUNTS:
    case OPTION_ID:
        if (!parse_triple(value, least, field))
            report_error(error, KIND_USAGE, NULL, "--%s takes one to three whole numbers from %u to %u, not '%s'",
                         entry->name, least, UINT32_MAX, value);
        break;
    case OPTION_RANGE:
    case OPTION_LINES: {
        const char *colon = entry->type == OPTION_LINES ? strrchr(value, ':') : NULL;
        uint32_t range[2];
        if (colon)
            parsed->trace_limits.file = arena_substring(memory, value, (size_t)(colon - value));
        if (!parse_range(colon ? colon + 1 : value, range))
            report_error(error, KIND_USAGE, NULL, "--%s takes a number from 1, or a range such as 3-7 or 3-, not '%s'",
                         entry->name, value);
        memcpy(field, range, sizeof range);
        break;
    }
    case OPTION_SEED:
    case OPTION_COUNT: {
        triple count = {0};
        if (strpbrk(value, ",x") || !parse_triple(value, least, entry->type == OPTION_SEED ? field : &count))
            report_error(error, KIND_USAGE, NULL, "--%s takes a whole number%s, not '%s'", entry->name,
                         least ? " from 1" : "", value);
        if (entry->type == OPTION_COUNT)
            *(uint32_t *)field = count.values[0];
        break;
    }
    case OPTION_NUMBER:
        if (!parse_number(value, field))
            report_error(error, KIND_USAGE, NULL, "--%s takes a number that is not negative, not '%s'", entry->name,
                         value);
        break;
    }
}

/* Returns whether the option used `next` as its value. */
static bool parse_option(arena *memory, const char *word, const char *next, arguments *parsed, treadle_error *error)
{
    bool is_long = word[1] == '-';
    size_t name_length = is_long ? strcspn(word, "=") : 2;
    const char *attached = word[name_length] ? word + name_length + is_long : NULL;
    const char *spelling = arena_substring(memory, word, name_length);
    const option *entry = find_option(parsed->command->bit, spelling);
    if (!entry) {
        report_unknown_option(memory, parsed->command, is_long ? spelling : word, find_option(~0u, spelling) != NULL,
                              error);
        return false;
    }
    bool is_flag = entry->type == OPTION_FLAG;
    if (is_flag && attached)
        report_error(error, KIND_USAGE, NULL, "--%s takes no value", entry->name);
    else if (!is_flag && !attached && !next)
        report_error(error, KIND_USAGE, NULL, "%s needs a value: %s", word, entry->value);
    else
        store_option(memory, entry, attached ? attached : next, parsed, error);
    return !is_flag && !attached;
}

/* A negative number is an operand. */
static bool is_option(const char *word)
{
    char *end;
    (void)strtod(word, &end);
    return word[0] == '-' && word[1] && end == word;
}

static void check_combination(const arguments *parsed, treadle_error *error)
{
    const command *chosen = parsed->command;
    diagnostic *problem = NULL;
    if (parsed->operands.count < chosen->least)
        problem = report_error(error, KIND_USAGE, NULL, "'%s' needs %s", chosen->name, chosen->operands);
    else if (parsed->operands.count > chosen->most)
        problem = report_error(error, KIND_USAGE, NULL, "'%s' takes only %s, so '%s' is too much", chosen->name,
                               chosen->operands, parsed->operands.items[chosen->most]);
    else if (parsed->lines && (parsed->sweep || parsed->check))
        report_error(error, KIND_USAGE, NULL, "--lines times one version of the plain code, so leave out %s",
                     parsed->sweep ? "--sweep" : "--check");
    else if (parsed->threads.given && parsed->groups.given)
        report_error(error, KIND_USAGE, NULL, "give --threads or --groups, not both");
    else if (chosen->bit == FOR_DIFF && parsed->devices.count > 2)
        problem = report_error(error, KIND_USAGE, NULL, "'diff' compares two devices, no more");
    else if (chosen->bit != FOR_DIFF && parsed->devices.count > 1)
        report_error(error, KIND_USAGE, NULL, "'%s' uses one device; 'diff' compares two", chosen->name);
    diagnostic_help(problem, "for example: treadle %s", chosen->examples[0]);
}

void arguments_parse(arena *memory, int count, char **words, arguments *parsed, treadle_error *error)
{
    bool names_command = count > 1 && words[1][0] != '-';
    parsed->command = command_find(names_command ? words[1] : "help", error);
    bool options_ended = false;
    for (int i = names_command ? 2 : 1; i < count; i++) {
        if (failed(error)) /* a script that asked for JSON gets the error as JSON */
            parsed->json |= strcmp(words[i], "--json") == 0;
        else if (options_ended || !is_option(words[i]))
            ARRAY_PUSH(memory, parsed->operands, words[i]);
        else if (strcmp(words[i], "--") == 0)
            options_ended = true;
        else
            i += parse_option(memory, words[i], words[i + 1], parsed, error);
    }
    if (!failed(error) && !parsed->help)
        check_combination(parsed, error);
}

treadle_device_desc arguments_device(const arguments *given)
{
    treadle_device_desc desc = {
        .name = given->devices.count ? given->devices.items[0] : NULL,
        .timeout_seconds = given->timeout_seconds,
        .profile = (treadle_profile)given->profile,
        .check = given->check || given->command->bit == FOR_CHECK,
        .serial = given->serial,
        .workers = given->workers,
        .check_overflow = given->checks != 0,
        .low_precision = given->precision == PRECISION_LOW,
        .shuffle = given->schedule.given,
        .shuffle_seed = given->schedule.values[0],
        .trace = given->trace.given,
        .wave_size = given->wave_size_choice ? 2u << given->wave_size_choice : 0,
    };
    const treadle_trace_limits *limits = &given->trace_limits;
    desc.trace_limits = limits->first_step || limits->first_line || limits->kernel ? limits : NULL;
    memcpy(desc.trace_thread, given->trace.values, sizeof desc.trace_thread);
    return desc;
}

treadle_shader_desc arguments_shader(arena *memory, const arguments *given)
{
    return (treadle_shader_desc){
        .path = given->operands.items[0],
        .language = (treadle_language)given->language,
        .defines = words_terminated(memory, &given->defines),
        .include_folders = words_terminated(memory, &given->include_folders),
        .hlsl_2021 = given->hlsl_2021,
        .types_16bit = given->types_16bit,
    };
}
