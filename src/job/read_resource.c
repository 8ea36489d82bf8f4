/* read_resource.c: reads a resource, from a map of keys or from the short form that NAME=VALUE takes. */
#include <math.h>
#include <string.h>

#include "base/os.h"
#include "base/text.h"
#include "data/file.h"
#include "job/plan.h"

static const char *const fill_names[] = {
    [DATA_FILL_VALUES] = "zeros", [DATA_FILL_IOTA] = "iota", [DATA_FILL_RANDOM] = "random", NULL};

static void read_range(const job_reader *reader, const node *value, data_fill *fill)
{
    if (!job_check_keys(reader, value, IN(RANDOM)))
        return;
    const node *range = node_find(value, "random");
    if (!range || range->kind != NODE_LIST || range->count != 2) {
        job_fault_type(reader, range ? range : value, "random", "two numbers, [low, high]");
        return;
    }
    *fill = (data_fill){.kind = DATA_FILL_RANDOM,
                        .has_range = true,
                        .low = read_number(reader, range->items[0], "random", 0),
                        .high = read_number(reader, range->items[1], "random", 1)};
    if (!(fill->low < fill->high && isfinite(fill->high - fill->low)))
        job_fault(reader, range, "the range of 'random' must run from a lower number to a higher one");
}

/* "zeros" adds a fill with no values, which leaves the bytes as they are. */
static void add_fill(const job_reader *reader, plan_resource *resource, const node *field, const node *value)
{
    data_fill fill = {0};
    const char *what = field ? field->text : "fill";
    int named = names_find(fill_names, value->text);
    if (named >= 0) {
        fill.kind = (data_fill_kind)named;
    } else if (value->kind == NODE_MAP) {
        read_range(reader, value, &fill);
    } else if (value->kind == NODE_LIST ? value->count > 0 : node_is_numeric(reader->memory, value)) {
        job_numbers given = read_numbers(reader, value, what);
        treadle_value *values = ARENA_ARRAY(reader->memory, treadle_value, given.count);
        for (uint32_t i = 0; i < given.count; i++)
            values[i] = job_number_at(&given, i, false);
        fill = (data_fill){.values = values, .value_count = given.count};
    } else {
        names_suggest(job_fault_type(reader, value, what, "zeros, iota, random or numbers"), value->text, fill_names);
    }
    if (field && fill.kind == DATA_FILL_VALUES && !fill.values)
        fill = (data_fill){.values = ARENA_NEW(reader->memory, treadle_value), .value_count = 1};
    ARRAY_PUSH(reader->memory, resource->fills, (plan_fill){field, value, fill});
}

/* ---- The short form --------------------------------------------------------------------------------------------- */

static bool is_sampler_text(const job_reader *reader, const node *value)
{
    const node *words = node_split(reader->memory, value, ',');
    for (uint32_t i = 0; i < words->count; i++)
        if (names_find(filter_names, words->items[i]->text) >= 0 ||
            names_find(address_names, words->items[i]->text) >= 0)
            return true;
    return false;
}

static void read_sampler_text(const job_reader *reader, plan_resource *resource, const node *value)
{
    treadle_error problem = {0};
    resource->has_sampler = true;
    resource->sampler = treadle_sampler_parse(value->text, &problem);
    const treadle_diagnostic *fault = treadle_report_get(problem.report, 0);
    if (fault)
        diagnostic_help(job_fault(reader, value, "%s '%s'", fault->message, resource->name->text), "%s", fault->help);
    treadle_error_clear(&problem);
}

/* What may follow a colon: a size, a format or a sampler's state. */
static void read_suffix(const job_reader *reader, plan_resource *resource, const node *part)
{
    const char *what = arena_format(reader->memory, "the size of %s", resource->name->text);
    bool is_size = part->text[0] == '\0' || strchr("0123456789-", part->text[0]);
    if (is_size && !strpbrk(part->text, "xX,")) {
        resource->has_count = true;
        resource->count = read_whole(reader, part, what, 0, DATA_SIZE_LIMIT);
    } else if (is_size) {
        read_extent(reader, part, what, 1, resource->size);
    } else if (is_sampler_text(reader, part)) {
        read_sampler_text(reader, resource, part);
    } else {
        resource->format = read_format(reader, part);
    }
}

/* A path may have colons of its own, so it ends at the last one that follows a known extension. */
static size_t path_length(const job_reader *reader, const char *spelling)
{
    size_t length = strlen(spelling);
    char *path = arena_string(reader->memory, spelling);
    for (char *colon; data_file_kind_of(path) == DATA_FILE_UNKNOWN; *colon = '\0') {
        if (!(colon = strrchr(path, ':')))
            return 0;
        length = (size_t)(colon - path);
    }
    return length;
}

static void report_unknown_value(const job_reader *reader, const plan_resource *resource, const char *first_part)
{
    diagnostic *report = job_fault(reader, resource->value, "'%.200s' is no value that '%s' can have",
                                   resource->value->text, resource->name->text);
    if (os_path_extension(first_part)[0])
        diagnostic_help(report, "treadle reads " DATA_FILE_EXTENSIONS " files");
    else
        diagnostic_help(report, "give numbers; zeros:N, iota:N or random:N; a data file or an image; "
                                "or a sampler such as linear,clamp");
    diagnostic_suggest(report, treadle_suggest_name(first_part, fill_names));
}

/* "[1, 2]" and "(1, 2)" are "1, 2". */
static const node *without_brackets(arena *memory, const node *value)
{
    size_t length = strlen(value->text);
    if (length < 3 || !strchr("[(", value->text[0]) || !strchr("])", value->text[length - 1]))
        return value;
    return node_create(memory, value, arena_substring(memory, value->text + 1, length - 2));
}

static void read_short_form(const job_reader *reader, plan_resource *resource, const node *value)
{
    arena *memory = reader->memory;
    size_t file_bytes = path_length(reader, value->text);
    const node *parts = node_split(memory, node_create(memory, value, value->text + file_bytes), ':');
    if (file_bytes) {
        resource->file =
            read_path(reader, node_create(memory, value, arena_substring(memory, value->text, file_bytes)), "file");
    } else if (names_find(fill_names, parts->items[0]->text) >= 0) {
        add_fill(reader, resource, NULL, parts->items[0]);
    } else if (node_is_numeric(memory, parts->items[0]) || address_suffix(value->text, &(uint64_t){0})) {
        resource->data = read_numbers_or_addresses(reader, parts->items[0], resource->name->text);
    } else if (parts->count == 1 && is_sampler_text(reader, value)) {
        read_sampler_text(reader, resource, value);
    } else {
        report_unknown_value(reader, resource, parts->items[0]->text);
        return;
    }
    for (uint32_t i = 1; i < parts->count; i++)
        read_suffix(reader, resource, parts->items[i]);
}

/* ---- The long form ---------------------------------------------------------------------------------------------- */

static void read_sampler(const job_reader *reader, plan_resource *resource, const node *entries)
{
    static const char *const state_keys[] = {"filter",  "mag_filter", "mip_filter", "address", "border",
                                             "compare", "lod_bias",   "min_lod",    "max_lod"};
    for (size_t i = 0; i < COUNT_OF(state_keys); i++)
        resource->has_sampler |= node_find(entries, state_keys[i]) != NULL;

    treadle_sampler *sampler = &resource->sampler;
    sampler->min_filter = (treadle_filter)read_choice(reader, UNDER(entries, "filter"), TREADLE_FILTER_LINEAR);
    sampler->mag_filter = (treadle_filter)read_choice(reader, UNDER(entries, "mag_filter"), (int)sampler->min_filter);
    sampler->mip_filter = (treadle_filter)read_choice(reader, UNDER(entries, "mip_filter"), (int)sampler->min_filter);
    sampler->compare = (treadle_compare)read_choice(reader, UNDER(entries, "compare"), TREADLE_COMPARE_NEVER);
    sampler->lod_bias = (float)read_number(reader, UNDER(entries, "lod_bias"), 0);
    sampler->min_lod = (float)read_number(reader, UNDER(entries, "min_lod"), 0);
    sampler->max_lod = (float)read_number(reader, UNDER(entries, "max_lod"), 0);
    sampler->has_max_lod = node_find(entries, "max_lod") != NULL;

    const node *addresses = read_list(reader, node_find(entries, "address"));
    if (addresses->count > 3)
        job_fault_type(reader, addresses, "address", "one mode, or [u, v, w]");
    for (uint32_t i = 0; addresses->count && i < 3; i++)
        sampler->address[i] = i < addresses->count
                                  ? (treadle_address)read_choice(reader, addresses->items[i], "address", 0)
                                  : sampler->address[i - 1];

    read_color(reader, UNDER(entries, "border"), "one number, or [r, g, b, a]", sampler->border);
}

static void read_contents(const job_reader *reader, plan_resource *resource, const node *entries)
{
    const node *data = node_find(entries, "data"), *file = node_find(entries, "file"),
               *fill = node_find(entries, "fill");
    if ((data != NULL) + (file != NULL) + (fill != NULL) > 1)
        job_fault(reader, resource->name, "'%s' may have only one of 'data', 'file' and 'fill'", resource->name->text);
    if (data && data_file_kind_of(data->text) != DATA_FILE_UNKNOWN)
        file = data;
    else
        resource->data = read_numbers_or_addresses(reader, data, "data");
    resource->file = read_path(reader, file, "file");
    if (fill)
        add_fill(reader, resource, NULL, fill);
    const node *fields = read_map(reader, UNDER(entries, "fields"));
    for (uint32_t i = 0; i < fields->count; i++)
        add_fill(reader, resource, node_key(fields, i), node_value(fields, i));
    resource->seed = node_find(entries, "seed");
    read_whole(reader, resource->seed, "seed", 0, UINT32_MAX);
}

static void read_long_form(const job_reader *reader, plan_resource *resource, const node *entries)
{
    job_check_keys(reader, entries, IN(RESOURCE));
    resource->has_count = node_find(entries, "count") != NULL;
    resource->count = read_whole(reader, UNDER(entries, "count"), 0, DATA_SIZE_LIMIT);
    if (read_extent(reader, UNDER(entries, "size"), 1, resource->size) && resource->has_count)
        job_fault(reader, resource->name,
                  "'%s' has both 'count', which is for a buffer, and 'size', which is for a texture",
                  resource->name->text);
    resource->stride = (uint32_t)read_whole(reader, UNDER(entries, "stride"), 1, UINT32_MAX);
    resource->format = read_format(reader, node_find(entries, "format"));
    resource->mip_count = (uint32_t)read_whole(reader, UNDER(entries, "mips"), 1, JOB_MIP_LIMIT);
    resource->sample_count = (uint32_t)read_whole(reader, UNDER(entries, "samples"), 1, 64);
    resource->reading = node_find(entries, "as");
    read_text(reader, resource->reading, "as");
    resource->counter = node_find(entries, "counter");
    read_whole(reader, resource->counter, "counter", 0, UINT32_MAX);
    resource->origin = node_find(entries, "origin");
    read_choice(reader, resource->origin, "origin", 0);
    read_contents(reader, resource, entries);
    read_sampler(reader, resource, entries);
}

plan_resource plan_read_resource(const job_reader *reader, const node *name, const node *value)
{
    plan_resource resource = {.name = name, .value = value};
    if (value->kind == NODE_MAP)
        read_long_form(reader, &resource, value);
    else if (value->kind == NODE_LIST)
        resource.data = read_numbers_or_addresses(reader, value, name->text);
    else if (value->text[0])
        read_short_form(reader, &resource, without_brackets(reader->memory, value));
    else
        job_fault(reader, name, "'%s' has no value", name->text);
    return resource;
}
