/* keys.c: the table of keys, which schema/job.schema.json repeats for editors, and the readers of values. */
#include "job/keys.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/os.h"
#include "base/text.h"

#define FAULT_LIMIT 20u

static const char *const precisions[] = {"full", "low", NULL};
static const char *const checks[] = {"overflow", NULL};
static const char *const origins[] = {"top", "bottom", NULL};

#define IN_SHADERS (IN(JOB) | IN(DISPATCH) | IN(DRAW))

static const job_key keys[] = {
    {"shader", IN_SHADERS | IN(STAGE), NULL},
    {"defines", IN_SHADERS, NULL},
    {"allow", IN(JOB) | IN(DISPATCH), NULL},
    {"version", IN(JOB), NULL},
    {"vars", IN(JOB), NULL},
    {"include", IN(JOB), NULL},
    {"language", IN(JOB), language_names},
    {"hlsl_2021", IN(JOB), NULL},
    {"16bit_types", IN(JOB), NULL},
    {"device", IN(JOB), NULL},
    {"devices", IN(JOB), device_names},
    {"profile", IN(JOB), profile_names},
    {"timeout", IN(JOB) | IN(DISPATCH), NULL},
    {"serial", IN(JOB), NULL},
    {"wave_size", IN(JOB) | IN(DISPATCH), NULL},
    {"schedule", IN(JOB), NULL},
    {"precision", IN(JOB), precisions},
    {"checks", IN(JOB), checks},
    {"workers", IN(JOB), NULL},
    {"resources", IN(JOB), NULL},
    {"steps", IN(JOB) | IN(REPEAT) | IN(FOR), NULL},

    {"count", IN(RESOURCE), NULL},
    {"size", IN(RESOURCE) | IN(VIEW) | IN(ATTRIBUTE) | IN(TRANSFER), NULL},
    {"stride", IN(RESOURCE) | IN(VIEW) | IN(ATTRIBUTE), NULL},
    {"format", IN(RESOURCE) | IN(VIEW) | IN(ATTRIBUTE), NULL},
    {"as", IN(RESOURCE) | IN(REPEAT), NULL},
    {"data", IN(RESOURCE) | IN(PROPERTIES), NULL},
    {"file", IN(RESOURCE) | IN(OUTPUT) | IN(PROPERTIES), NULL},
    {"fill", IN(RESOURCE), NULL},
    {"fields", IN(RESOURCE), NULL},
    {"seed", IN(RESOURCE), NULL},
    {"counter", IN(RESOURCE) | IN(COUNTER), NULL},
    {"mips", IN(RESOURCE), NULL},
    {"samples", IN(RESOURCE), NULL},
    {"origin", IN(RESOURCE), origins},
    {"filter", IN(RESOURCE), filter_names},
    {"mag_filter", IN(RESOURCE), filter_names},
    {"mip_filter", IN(RESOURCE), filter_names},
    {"address", IN(RESOURCE), address_names},
    {"border", IN(RESOURCE), NULL},
    {"compare", IN(RESOURCE), compare_names},
    {"lod_bias", IN(RESOURCE), NULL},
    {"min_lod", IN(RESOURCE), NULL},
    {"max_lod", IN(RESOURCE), NULL},
    {"random", IN(RANDOM), NULL},

    {"dispatch", IN(DISPATCH), NULL},
    {"threads", IN(DISPATCH), NULL},
    {"groups", IN(DISPATCH), NULL},
    {"indirect", IN(DISPATCH) | IN(DRAW), NULL},
    {"bind", IN(DISPATCH) | IN(DRAW), NULL},
    {"set", IN(DISPATCH) | IN(DRAW) | IN(SET), NULL},
    {"raw", IN(DISPATCH) | IN(DRAW) | IN(SET), NULL},
    {"resource", IN(VIEW) | IN(ATTRIBUTE) | IN(ARGUMENTS) | IN(ALLOWANCE), NULL},
    {"offset", IN(VIEW) | IN(ATTRIBUTE) | IN(ARGUMENTS) | IN(TRANSFER), NULL},
    {"from", IN(RAMP) | IN(TRANSFER), NULL},
    {"step", IN(RAMP), NULL},
    {"kind", IN(ALLOWANCE), NULL},

    {"draw", IN(DRAW), topology_names},
    {"vertices", IN(DRAW), NULL},
    {"vertex_buffer", IN(DRAW), NULL},
    {"index_buffer", IN(DRAW), NULL},
    {"attributes", IN(DRAW), NULL},
    {"per_instance", IN(ATTRIBUTE), NULL},
    {"instances", IN(DRAW), NULL},
    {"vertex", IN(DRAW), NULL},
    {"pixel", IN(DRAW), NULL},
    {"target", IN(DRAW), NULL},
    {"clear", IN(DRAW), NULL},
    {"depth_test", IN(DRAW), NULL},
    {"blend", IN(DRAW), blend_names},
    {"entry", IN(STAGE), NULL},

    {"repeat", IN(REPEAT), NULL},
    {"for", IN(FOR), NULL},
    {"swap", IN(SWAP), NULL},
    {"copy", IN(COPY), NULL},
    {"to", IN(TRANSFER), NULL},
    {"from_offset", IN(TRANSFER), NULL},
    {"save", IN(SAVE), NULL},
    {"range", IN(SAVE) | IN(OUTPUT), NULL},
    {"fps", IN(SAVE) | IN(OUTPUT), NULL},

    {"expect", IN(EXPECT), NULL},
    {"tolerance", IN(EXPECT) | IN(PROPERTIES), NULL},
    {"unordered", IN(EXPECT) | IN(PROPERTIES), NULL},
    {"rmse", IN(PROPERTIES), NULL},
    {"min", IN(PROPERTIES), NULL},
    {"max", IN(PROPERTIES), NULL},
    {"sum", IN(PROPERTIES), NULL},
    {"mean", IN(PROPERTIES), NULL},
    {"finite", IN(PROPERTIES), NULL},
    {"sorted", IN(PROPERTIES), NULL},
};

static const char *const section_titles[] = {
#define X(id, definition, title) title,
    JOB_SECTIONS(X)
#undef X
};

static const node no_items = {.text = "", .kind = NODE_LIST}, no_entries = {.text = "", .kind = NODE_MAP};

const job_key *job_key_at(size_t index)
{
    return index < COUNT_OF(keys) ? &keys[index] : NULL;
}

static const job_key *find_key(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(keys[i].name, name) == 0)
            return &keys[i];
    return NULL;
}

diagnostic *job_fault(const job_reader *reader, const node *place, const char *format, ...)
{
    if (failed(reader->error) && treadle_report_count(reader->error->report) >= FAULT_LIMIT)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(reader->memory, format, arguments);
    va_end(arguments);
    treadle_location where = document_locate(reader->file, place);
    return report_error(reader->error, where.file ? KIND_JOB : KIND_USAGE, &where, "%s", message);
}

diagnostic *job_fault_type(const job_reader *reader, const node *value, const char *what, const char *wanted)
{
    static const char *const kinds[] = {[NODE_EMPTY] = "empty", [NODE_LIST] = "a list", [NODE_MAP] = "a map"};
    const char *found =
        value->kind == NODE_TEXT ? arena_format(reader->memory, "'%.60s'", value->text) : kinds[value->kind];
    if (value->kind == NODE_LIST)
        found = arena_format(reader->memory, "a list of %u", value->count);
    return job_fault(reader, value, "'%s' must be %s, but it is %s", what, wanted, found);
}

static const char *title_of(uint32_t sections)
{
    for (uint32_t i = 0; i < COUNT_OF(section_titles); i++)
        if (sections == 1u << i)
            return section_titles[i];
    return "a step";
}

static void report_key(const job_reader *reader, const node *key, uint32_t sections)
{
    const job_key *known = find_key(key->text);
    diagnostic *report = known ? job_fault(reader, key, "'%s' does not belong in %s", key->text, title_of(sections))
                               : job_fault(reader, key, "%s has no key '%.60s'", title_of(sections), key->text);
    const char *names[COUNT_OF(keys) + 1] = {0};
    for (size_t i = 0, count = 0; i < COUNT_OF(keys); i++)
        if (keys[i].sections & sections)
            names[count++] = keys[i].name;
    if (strchr(key->text, ':'))
        diagnostic_help(report, "YAML needs a plain space after the colon");
    else if (known && (sections & (IN_STEPS | IN(JOB))) && (known->sections & IN_STEPS))
        diagnostic_help(report, "check the indentation, and that each step starts with '-'");
    else
        names_suggest(report, key->text, names);
}

bool job_check_keys(const job_reader *reader, const node *entries, uint32_t sections)
{
    if (entries->kind != NODE_MAP) {
        diagnostic *report = job_fault(reader, entries, "%s must be a map of keys and values", title_of(sections));
        if (strchr(entries->text, ':'))
            diagnostic_help(report, "YAML needs a plain space after the colon");
        return false;
    }
    bool is_good = true;
    for (uint32_t i = 0; i < entries->count; i++) {
        const job_key *known = find_key(node_key(entries, i)->text);
        if (!known || !(known->sections & sections)) {
            report_key(reader, node_key(entries, i), sections);
            is_good = false;
        }
    }
    return is_good;
}

const char *read_text(const job_reader *reader, const node *value, const char *what)
{
    if (value && !value->text[0])
        job_fault_type(reader, value, what, "a name");
    return value && value->text[0] ? value->text : NULL;
}

const char *read_path(const job_reader *reader, const node *value, const char *what)
{
    if (value && !value->text[0])
        job_fault_type(reader, value, what, "a file's name");
    if (!value || !value->text[0])
        return NULL;
    if (value->line == 0)
        return value->text;
    /* A job that was written on Windows must run in any CI. */
    char *path = arena_string(reader->memory, value->text);
    for (char *slash = path; (slash = strchr(slash, '\\'));)
        *slash = '/';
    return os_path_join(reader->memory, os_path_folder(reader->memory, reader->file->path), path);
}

treadle_value read_value(const job_reader *reader, const node *value, const char *what)
{
    treadle_value parsed = {0};
    if (value && !number_parse(value->text, false, &parsed))
        job_fault_type(reader, value, what, "a number");
    return parsed;
}

double read_number(const job_reader *reader, const node *value, const char *what, double otherwise)
{
    return value ? value_to_double(read_value(reader, value, what)) : otherwise;
}

double read_amount(const job_reader *reader, const node *value, const char *what, double otherwise)
{
    treadle_value parsed;
    if (value && number_parse(value->text, false, &parsed) && value_to_double(parsed) >= 0 &&
        isfinite(value_to_double(parsed)))
        return value_to_double(parsed);
    if (value)
        job_fault_type(reader, value, what, "a number, 0 or more");
    return otherwise;
}

uint64_t read_whole(const job_reader *reader, const node *value, const char *what, uint64_t lowest, uint64_t highest)
{
    treadle_value parsed;
    if (value && number_parse(value->text, false, &parsed) && value_fits(parsed, TREADLE_SCALAR_UINT64)) {
        uint64_t whole = treadle_value_convert(parsed, TREADLE_SCALAR_UINT64).natural;
        if (whole >= lowest && whole <= highest)
            return whole;
    }
    if (value)
        job_fault_type(reader, value, what,
                       arena_format(reader->memory, "a whole number from %" PRIu64 " to %" PRIu64, lowest, highest));
    return 0;
}

bool read_flag(const job_reader *reader, const node *value, const char *what)
{
    static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; value && i < COUNT_OF(spellings); i++)
        if (text_equal_ignoring_case(value->text, spellings[i]))
            return i % 2;
    if (value)
        job_fault_type(reader, value, what, "true or false");
    return false;
}

static int find_word(const job_reader *reader, const node *value, const char *what, const char *const *words)
{
    if (!read_text(reader, value, what))
        return -1;
    int index = names_find(words, value->text);
    if (index < 0)
        names_suggest(job_fault(reader, value, "'%s' cannot be '%.60s'", what, value->text), value->text, words);
    return index;
}

int read_choice(const job_reader *reader, const node *value, const char *key, int otherwise)
{
    int index = find_word(reader, value, key, find_key(key)->choices);
    return index < 0 ? otherwise : index;
}

treadle_format read_format(const job_reader *reader, const node *value)
{
    if (!value)
        return TREADLE_FORMAT_NONE;
    ARRAY(const char *) names = {0};
    const treadle_format_info *info;
    for (treadle_format format = TREADLE_FORMAT_R8; (info = treadle_format_get_info(format)); format++)
        ARRAY_PUSH(reader->memory, names, info->name);
    ARRAY_PUSH(reader->memory, names, NULL);
    return (treadle_format)(TREADLE_FORMAT_R8 + find_word(reader, value, "format", names.items));
}

bool read_color(const job_reader *reader, const node *value, const char *what, const char *wanted, float color[4])
{
    job_numbers given = read_numbers(reader, value, what);
    if (value && given.count != 1 && given.count != 4)
        job_fault_type(reader, value, what, wanted);
    for (uint32_t i = 0; given.count && i < 4; i++)
        color[i] = (float)value_to_double(job_number_at(&given, i % given.count, true));
    return value != NULL;
}

bool read_extent(const job_reader *reader, const node *value, const char *what, uint32_t lowest, uint32_t extent[3])
{
    if (!value)
        return false;
    const char *separator = strpbrk(value->text, ",xX");
    const node *list = separator ? node_split(reader->memory, value, *separator) : read_list(reader, value);
    if (list->kind != NODE_LIST || list->count < 1 || list->count > 3) {
        job_fault_type(reader, value, what, "one to three whole numbers");
        return false;
    }
    for (uint32_t i = 0; i < 3; i++)
        extent[i] = i < list->count ? (uint32_t)read_whole(reader, list->items[i], what, lowest, UINT32_MAX) : 1;
    return true;
}

const node *read_map(const job_reader *reader, const node *value, const char *what)
{
    if (value && value->kind != NODE_MAP)
        job_fault_type(reader, value, what, "a map, such as {Name: value}");
    return value && value->kind == NODE_MAP ? value : &no_entries;
}

const node *read_list(const job_reader *reader, const node *value)
{
    if (!value || value->kind == NODE_LIST)
        return value ? value : &no_items;
    return node_create_list(reader->memory, value, arena_copy(reader->memory, &value, sizeof(value)), 1);
}

const char *address_suffix(const char *spelling, uint64_t *offset_bytes)
{
    const char *suffix = strrchr(spelling, '.');
    if (!suffix || !text_starts_with(suffix, ".address"))
        return NULL;
    const char *rest = suffix + strlen(".address");
    treadle_value offset = value_of_int64(0);
    rest += strspn(rest, " ");
    bool is_valid = !*rest || (*rest == '+' && number_parse(rest + 1 + strspn(rest + 1, " "), false, &offset));
    *offset_bytes = offset.natural;
    return is_valid && offset.type == TREADLE_SCALAR_INT64 ? suffix : NULL;
}

static void gather_numbers(const job_reader *reader, const node *value, const char *what, job_numbers *numbers)
{
    if (value->kind == NODE_LIST && numbers->count + value->count > DOCUMENT_NODE_LIMIT) {
        job_fault(reader, numbers->whole, "with its variables, this is over the limit of %u values",
                  DOCUMENT_NODE_LIMIT);
    } else if (value->kind == NODE_LIST) {
        for (uint32_t i = 0; i < value->count; i++)
            gather_numbers(reader, value->items[i], what, numbers);
    } else if (number_parse(value->text, false, &(treadle_value){0})) {
        ARRAY_PUSH(reader->memory, *numbers, value);
    } else if (address_suffix(value->text, &(uint64_t){0})) {
        ARRAY_PUSH(reader->memory, *numbers, value);
        numbers->has_addresses = true;
    } else {
        diagnostic *report = job_fault_type(
            reader, value, what, value == numbers->whole ? "a number or a list of numbers" : "made of numbers");
        if (strchr(value->text, ' ') && text_is_digit(value->text[0]))
            diagnostic_help(report, "put commas between the numbers");
    }
}

job_numbers read_numbers_or_addresses(const job_reader *reader, const node *value, const char *what)
{
    job_numbers numbers = {.whole = value};
    if (value)
        gather_numbers(reader, strchr(value->text, ',') ? node_split(reader->memory, value, ',') : value, what,
                       &numbers);
    return numbers;
}

job_numbers read_numbers(const job_reader *reader, const node *value, const char *what)
{
    job_numbers numbers = read_numbers_or_addresses(reader, value, what);
    if (numbers.has_addresses)
        job_fault(reader, value, "an address belongs in a constant or in a buffer's 'data', not in '%s'", what);
    return numbers;
}

treadle_value job_number_at(const job_numbers *numbers, uint32_t index, bool for_float)
{
    treadle_value result = {0};
    number_parse(numbers->items[index]->text, for_float, &result);
    return result;
}

bool node_is_numeric(arena *memory, const node *value)
{
    return value->kind == NODE_TEXT &&
           number_parse(node_split(memory, value, ',')->items[0]->text, false, &(treadle_value){0});
}
