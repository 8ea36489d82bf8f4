/* read_step.c: reads one step into an action. A step in a loop comes here each time, with its variables filled in. */
#include <math.h>
#include <string.h>

#include "data/file.h"
#include "job/plan.h"

/* The key that makes a step what it is. */
static const char *const step_keys[] = {
#define X(id, definition, title) definition,
    JOB_SECTIONS(X)
#undef X
};

bool plan_read_step_kind(const job_reader *reader, const node *step, job_section *kind, const node **place)
{
    *place = NULL;
    for (uint32_t i = 0; step->kind == NODE_MAP && i < step->count && !*place; i++) {
        for (job_section section = 0; section < SECTION_SET; section++) {
            if (strcmp(node_key(step, i)->text, step_keys[section]) == 0) {
                *kind = section;
                *place = node_key(step, i);
            }
        }
    }
    if (*place)
        return job_check_keys(reader, step, 1u << *kind);
    if (!job_check_keys(reader, step, IN_STEPS))
        return false;
    uint32_t setting_count = (node_find(step, "set") ? 1u : 0u) + (node_find(step, "raw") ? 1u : 0u);
    if (step->count == 0 || setting_count < step->count) {
        diagnostic *report = job_fault(reader, step, "this step does not say what it does");
        diagnostic_help(report, "give it one of dispatch, draw, repeat, for, swap, counter, copy, save and expect; "
                                "a line that continues a step has no '-'");
        return false;
    }
    *kind = SECTION_SET;
    *place = node_key(step, 0);
    return true;
}

static const node *require(const job_reader *reader, const node *entries, const node *place, const char *key)
{
    const node *value = node_find(entries, key);
    if (!value)
        job_fault(reader, place, "'%s' needs '%s'", place->text, key);
    return value;
}

static const node *read_name(const job_reader *reader, const node *value, const char *what)
{
    return read_text(reader, value, what) ? value : NULL;
}

static uint64_t read_bytes(const job_reader *reader, const node *entries, const char *key, uint64_t lowest)
{
    return read_whole(reader, UNDER(entries, key), lowest, DATA_SIZE_LIMIT);
}

/* ---- What a shader is given ------------------------------------------------------------------------------------- */

const node *plan_read_defines(const job_reader *reader, const node *value)
{
    if (!value || value->kind != NODE_MAP) {
        const node *list = read_list(reader, value);
        for (uint32_t i = 0; i < list->count; i++)
            read_text(reader, list->items[i], "defines");
        return list;
    }
    node *list =
        node_create_list(reader->memory, value, ARENA_ARRAY(reader->memory, const node *, value->count), value->count);
    for (uint32_t i = 0; i < value->count; i++) {
        const node *name = node_key(value, i), *meaning = node_value(value, i);
        const char *body = strcmp(meaning->text, "true") == 0    ? "1"
                           : strcmp(meaning->text, "false") == 0 ? "0"
                                                                 : meaning->text;
        if (meaning->kind > NODE_TEXT)
            job_fault_type(reader, meaning, name->text, "a number or a text");
        list->items[i] =
            meaning->kind == NODE_TEXT
                ? node_create(reader->memory, name, arena_format(reader->memory, "%s=%s", name->text, body))
                : name;
    }
    return list;
}

plan_allowances plan_read_allowances(const job_reader *reader, const node *value)
{
    plan_allowances result = {0};
    const node *list = read_list(reader, value);
    for (uint32_t i = 0; i < list->count; i++) {
        const node *entry = list->items[i], *kind = entry;
        if (entry->kind != NODE_TEXT)
            kind = job_check_keys(reader, entry, IN(ALLOWANCE))
                       ? require(reader, entry, node_create(reader->memory, entry, "allow"), "kind")
                       : NULL;
        if (!read_text(reader, kind, "kind"))
            continue;
        if (!diagnostic_kind_is_finding(diagnostic_kind_named(kind->text)))
            finding_kinds_suggest(job_fault(reader, kind, "'%.60s' is not a kind of finding", kind->text), kind->text);
        plan_allowance allowance = {kind->text, read_text(reader, UNDER(entry, "resource"))};
        ARRAY_PUSH(reader->memory, result, allowance);
    }
    return result;
}

static plan_setting read_setting(const job_reader *reader, const node *name, const node *value, bool is_raw)
{
    plan_setting setting = {.name = name, .is_raw = is_raw};
    data_file_kind file_kind = data_file_kind_of(value->text);
    if (file_kind != DATA_FILE_UNKNOWN) {
        setting.file = read_path(reader, value, name->text);
        if (is_raw && file_kind != DATA_FILE_BIN)
            job_fault_type(reader, value, name->text, "a list of words or a .bin file");
        setting.is_raw = file_kind == DATA_FILE_BIN;
    } else if (value->kind == NODE_MAP && !is_raw) {
        if (!job_check_keys(reader, value, IN(RAMP)))
            return setting;
        setting.values = read_numbers(reader, require(reader, value, name, "from"), "from");
        setting.steps = read_numbers(reader, require(reader, value, name, "step"), "step");
        if (!failed(reader->error) && setting.steps.count != 1 && setting.steps.count != setting.values.count)
            job_fault(reader, setting.steps.whole, "'step' must be one number, or as many as 'from' has");
    } else {
        setting.values = read_numbers_or_addresses(reader, value, name->text);
    }
    if (!failed(reader->error) && !setting.file && setting.values.count == 0)
        job_fault(reader, value, "'%s' has no numbers", name->text);
    return setting;
}

static void read_settings(const job_reader *reader, const node *step, plan_action *action)
{
    /* `raw` comes first, so that `set` can change one constant of what it packed. */
    for (int is_raw = 1; is_raw >= 0; is_raw--) {
        const char *key = is_raw ? "raw" : "set";
        const node *entries = read_map(reader, UNDER(step, key));
        for (uint32_t i = 0; i < entries->count; i++)
            ARRAY_PUSH(reader->memory, action->settings,
                       read_setting(reader, node_key(entries, i), node_value(entries, i), is_raw));
    }
}

static plan_binding read_binding(const job_reader *reader, const node *variable, const node *value, bool is_attribute)
{
    plan_binding binding = {.variable = variable};
    if (value->kind != NODE_MAP) {
        binding.resource = read_name(reader, value, variable->text);
    } else if (job_check_keys(reader, value, is_attribute ? IN(ATTRIBUTE) : IN(VIEW))) {
        bool is_format_alone = is_attribute && value->count == 1 && node_find(value, "format");
        if (!is_format_alone)
            binding.resource = read_name(reader, require(reader, value, variable, "resource"), "resource");
        binding.offset_bytes = read_bytes(reader, value, "offset", 0);
        binding.size_bytes = read_bytes(reader, value, "size", 1);
        binding.stride = (uint32_t)read_whole(reader, UNDER(value, "stride"), 1, UINT32_MAX);
        binding.format = read_format(reader, node_find(value, "format"));
    }
    return binding;
}

static void read_shader_inputs(const job_reader *reader, const node *step, plan_action *action)
{
    action->defines = plan_read_defines(reader, node_find(step, "defines"));
    read_settings(reader, step, action);
    const node *bindings = read_map(reader, UNDER(step, "bind"));
    for (uint32_t i = 0; i < bindings->count; i++) {
        const node *name = node_key(bindings, i), *list = read_list(reader, node_value(bindings, i));
        for (uint32_t j = 0; j < list->count; j++) {
            const node *variable =
                list != node_value(bindings, i)
                    ? name
                    : node_create(reader->memory, name, arena_format(reader->memory, "%s[%u]", name->text, j));
            ARRAY_PUSH(reader->memory, action->bindings, read_binding(reader, variable, list->items[j], false));
        }
    }
    const node *indirect = node_find(step, "indirect");
    if (indirect && indirect->kind == NODE_MAP) {
        if (!job_check_keys(reader, indirect, IN(ARGUMENTS)))
            return;
        action->indirect_offset_bytes = read_bytes(reader, indirect, "offset", 0);
        indirect = require(reader, indirect, node_create(reader->memory, indirect, "indirect"), "resource");
    }
    action->indirect = read_name(reader, indirect, "indirect");
}

/* ---- The kinds of step ------------------------------------------------------------------------------------------ */

treadle_dispatch_options plan_read_options(const job_reader *reader, const node *entries)
{
    uint32_t wave_size = (uint32_t)read_whole(reader, UNDER(entries, "wave_size"), 4, 128);
    if (wave_size & (wave_size - 1))
        job_fault_type(reader, UNDER(entries, "wave_size"), "a power of two");
    return (treadle_dispatch_options){.timeout_seconds = read_amount(reader, UNDER(entries, "timeout"), 0),
                                      .wave_size = wave_size};
}

static void read_dispatch(const job_reader *reader, const node *step, plan_action *action)
{
    const node *kernel = node_find(step, "dispatch");
    action->stage_count = 1;
    action->stages[0].shader = read_name(reader, UNDER(step, "shader"));
    action->stages[0].entry = kernel->kind == NODE_EMPTY ? NULL : read_name(reader, kernel, "dispatch");
    action->has_threads = read_extent(reader, UNDER(step, "threads"), 0, action->counts);
    action->has_groups = read_extent(reader, UNDER(step, "groups"), 0, action->counts);
    action->options = plan_read_options(reader, step);
    action->allowances = plan_read_allowances(reader, node_find(step, "allow"));
    read_shader_inputs(reader, step, action);
    if (action->has_threads + action->has_groups + (action->indirect != NULL) > 1)
        job_fault(reader, action->place, "a dispatch takes only one of 'threads', 'groups' and 'indirect'");
}

/* A stage is a map, or only its entry point's name. */
static plan_stage read_stage(const job_reader *reader, const node *value, const char *what, const node *step_shader)
{
    plan_stage stage = {.shader = step_shader};
    if (value && value->kind != NODE_MAP) {
        stage.entry = read_name(reader, value, what);
    } else if (value && job_check_keys(reader, value, IN(STAGE))) {
        const node *shader = read_name(reader, UNDER(value, "shader"));
        stage = (plan_stage){shader ? shader : step_shader, read_name(reader, UNDER(value, "entry"))};
    }
    return stage;
}

static plan_binding read_source(const job_reader *reader, const node *step, const char *key)
{
    const node *value = node_find(step, key);
    return value ? read_binding(reader, node_create(reader->memory, value, key), value, false) : (plan_binding){0};
}

static void read_vertices(const job_reader *reader, const node *step, plan_action *action)
{
    action->vertex_buffer = read_source(reader, step, "vertex_buffer");
    action->index_buffer = read_source(reader, step, "index_buffer");
    const node *attributes = read_map(reader, UNDER(step, "attributes"));
    for (uint32_t i = 0; i < attributes->count; i++) {
        const node *value = node_value(attributes, i);
        plan_attribute attribute = {read_binding(reader, node_key(attributes, i), value, true),
                                    value->kind == NODE_MAP && read_flag(reader, UNDER(value, "per_instance"))};
        ARRAY_PUSH(reader->memory, action->attributes, attribute);
    }
}

static void read_draw(const job_reader *reader, const node *step, plan_action *action)
{
    const node *shader = read_name(reader, UNDER(step, "shader"));
    action->stage_count = 2;
    action->stages[0] = read_stage(reader, require(reader, step, action->place, "vertex"), "vertex", shader);
    action->stages[1] = read_stage(reader, require(reader, step, action->place, "pixel"), "pixel", shader);
    action->target = read_name(reader, require(reader, step, action->place, "target"), "target");
    read_shader_inputs(reader, step, action);

    treadle_draw_desc *draw = &action->draw;
    const node *vertices = node_find(step, "vertices"), *instances = node_find(step, "instances");
    read_vertices(reader, step, action);
    action->draws_all = !vertices && (action->vertex_buffer.resource || action->index_buffer.resource);
    if (node_find(step, "indirect") ? vertices || instances : !vertices && !action->draws_all)
        job_fault(reader, action->place,
                  "a draw takes its counts from either 'vertices' and 'instances', or 'indirect'");
    draw->topology = (treadle_topology)read_choice(reader, UNDER(step, "draw"), 0);
    draw->vertex_count = (uint32_t)read_whole(reader, vertices, "vertices", 0, UINT32_MAX);
    draw->instance_count = (uint32_t)read_whole(reader, instances, "instances", 0, UINT32_MAX);
    if (instances && draw->instance_count == 0) { /* which to the library means 1 */
        draw->vertex_count = 0;
        action->draws_all = false;
    }
    draw->depth_test = read_flag(reader, UNDER(step, "depth_test"));
    draw->blend = (treadle_blend)read_choice(reader, UNDER(step, "blend"), TREADLE_BLEND_NONE);

    draw->clear = read_color(reader, UNDER(step, "clear"), "a colour, [r, g, b, a]", draw->clear_color);
}

static void read_swap(const job_reader *reader, const node *names, plan_action *action)
{
    if (names->kind != NODE_LIST || names->count != 2) {
        job_fault_type(reader, names, "swap", "two resources, [A, B]");
        return;
    }
    action->from = read_name(reader, names->items[0], "swap");
    action->to = read_name(reader, names->items[1], "swap");
}

static void read_copy(const job_reader *reader, const node *entries, plan_action *action)
{
    if (!job_check_keys(reader, entries, IN(TRANSFER)))
        return;
    action->from = read_name(reader, require(reader, entries, action->place, "from"), "from");
    action->to = read_name(reader, require(reader, entries, action->place, "to"), "to");
    action->to_offset_bytes = read_bytes(reader, entries, "offset", 0);
    action->from_offset_bytes = read_bytes(reader, entries, "from_offset", 0);
    action->size_bytes = read_bytes(reader, entries, "size", 1);
}

static void read_wanted(const job_reader *reader, const node *value, plan_expectation *expectation)
{
    if (data_file_kind_of(value->text) != DATA_FILE_UNKNOWN)
        expectation->file = read_path(reader, value, "file");
    else if (value->kind == NODE_LIST || node_is_numeric(reader->memory, value))
        expectation->values = read_numbers(reader, value, expectation->subject->text);
    else
        job_fault_type(reader, value, expectation->subject->text, "numbers, a data file, or a map such as {min: 0}");
}

static void read_properties(const job_reader *reader, const node *entries, plan_expectation *expectation)
{
    if (!job_check_keys(reader, entries, IN(PROPERTIES)))
        return;
    const node *data = node_find(entries, "data"), *file = node_find(entries, "file");
    if (data || file)
        read_wanted(reader, data ? data : file, expectation);
    expectation->tolerance = read_amount(reader, UNDER(entries, "tolerance"), expectation->tolerance);
    if (node_find(entries, "unordered"))
        expectation->is_unordered = read_flag(reader, UNDER(entries, "unordered"));
    read_amount(reader, expectation->rmse = UNDER(entries, "rmse"), 0);
    read_number(reader, expectation->min = UNDER(entries, "min"), 0);
    read_number(reader, expectation->max = UNDER(entries, "max"), 0);
    read_number(reader, expectation->sum = UNDER(entries, "sum"), 0);
    read_number(reader, expectation->mean = UNDER(entries, "mean"), 0);
    read_flag(reader, expectation->finite = UNDER(entries, "finite"));
    read_flag(reader, expectation->sorted = UNDER(entries, "sorted"));

    if (data && file)
        job_fault(reader, expectation->subject, "an expectation takes either 'data' or 'file'");
    else if (expectation->rmse && (!(data || file) || expectation->is_unordered))
        job_fault(reader, expectation->rmse, "'rmse' needs a 'file' or 'data' to compare with, in order");
    else if (!data && !file && !expectation->min && !expectation->max && !expectation->sum && !expectation->mean &&
             !expectation->finite && !expectation->sorted)
        job_fault(reader, expectation->subject, "nothing is expected of '%s'", expectation->subject->text);
}

static void read_expect(const job_reader *reader, const node *step, const node *entries, plan_action *action)
{
    plan_expectation common = {.tolerance = read_amount(reader, UNDER(step, "tolerance"), 0),
                               .is_unordered = read_flag(reader, UNDER(step, "unordered"))};
    for (uint32_t i = 0; i < entries->count; i++) {
        plan_expectation expectation = common;
        expectation.subject = node_key(entries, i);
        const node *value = node_value(entries, i);
        (value->kind == NODE_MAP ? read_properties : read_wanted)(reader, value, &expectation);
        ARRAY_PUSH(reader->memory, action->expectations, expectation);
    }
}

/* An entry's own `range` and `fps` win over its step's. */
static plan_output read_output(const job_reader *reader, const node *step, const node *name, const node *value)
{
    const node *range = node_find(value, "range"), *rate = node_find(value, "fps"), *file = value;
    if (value->kind == NODE_MAP)
        file = job_check_keys(reader, value, IN(OUTPUT)) ? require(reader, value, name, "file") : NULL;
    plan_output output = {name, file, read_path(reader, file, name->text), NULL, 0};
    data_file_kind kind = data_file_kind_of(output.file ? output.file : "");
    if (output.file && ((range && !data_file_is_picture(kind)) || (rate && !data_file_is_animation(kind))))
        job_fault(reader, file, "'range' is for a picture such as a .png, and 'fps' for a .gif or an .apng");
    range = range ? range : node_find(step, "range");
    rate = rate ? rate : node_find(step, "fps");
    if (range && strcmp(range->text, "auto") != 0) {
        bool is_pair = range->kind == NODE_LIST && range->count == 2;
        double span = is_pair ? read_number(reader, range->items[1], "range", 1) -
                                    read_number(reader, range->items[0], "range", 0)
                              : 0;
        if (!isnormal(span) && !failed(reader->error))
            job_fault_type(reader, range, "range", "auto, or two different numbers, [black, white]");
    }
    output.range = data_file_is_picture(kind) ? range : NULL;
    output.frames_per_second = read_amount(reader, rate, "fps", 0);
    return output;
}

/* The steps whose value is a map from resources. */
static void read_entries(const job_reader *reader, const node *step, plan_action *action)
{
    const char *key = step_keys[action->kind];
    const node *value = node_find(step, key), *entries = read_map(reader, value, key);
    if (value == entries && entries->count == 0)
        job_fault(reader, action->place, "'%s' names no resource", key);
    if (action->kind == SECTION_EXPECT)
        read_expect(reader, step, entries, action);
    action->counters = action->kind == SECTION_COUNTER ? entries : NULL;
    for (uint32_t i = 0; i < entries->count; i++) {
        const node *name = node_key(entries, i), *given = node_value(entries, i);
        if (action->kind == SECTION_COUNTER)
            read_whole(reader, given, name->text, 0, UINT32_MAX);
        else if (action->kind == SECTION_SAVE)
            ARRAY_PUSH(reader->memory, action->outputs, read_output(reader, step, name, given));
    }
}

plan_action *plan_read_action(const job_reader *reader, const node *step, job_section kind, const node *place)
{
    plan_action *action = ARENA_MAKE(reader->memory, plan_action, .kind = kind, .place = place);
    switch (kind) {
    case SECTION_DISPATCH: read_dispatch(reader, step, action); break;
    case SECTION_DRAW: read_draw(reader, step, action); break;
    case SECTION_SWAP: read_swap(reader, node_find(step, "swap"), action); break;
    case SECTION_COPY: read_copy(reader, node_find(step, "copy"), action); break;
    case SECTION_SET: read_settings(reader, step, action); break;
    default: read_entries(reader, step, action); break;
    }
    return action;
}
