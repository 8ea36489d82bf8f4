/* constants.c: a constant keeps its value for every later step whose shader has its name. So the run holds the latest
 * value of each name, in the order they were set, and a shader catches up before it runs. */
#include <string.h>

#include "base/os.h"
#include "job/run.h"

#define CONSTANT_FILE_LIMIT_BYTES (64u << 20)

/* The name that a path such as "lights[1].colour" starts with. */
static bool has_root(const run_shader *shader, const char *path)
{
    char root[256];
    snprintf(root, sizeof(root), "%.*s", (int)strcspn(path, ".["), path);
    return treadle_shader_find_constant(shader->handle, root, NULL) != NULL;
}

bool run_has_constant(const job_run *run, const char *name)
{
    for (uint32_t i = 0; i < run->shaders.count; i++)
        if (treadle_shader_find_constant(run->shaders.items[i]->handle, name, NULL))
            return true;
    return false;
}

static void report_unknown(job_run *run, const node *name)
{
    for (uint32_t i = 0; i < run->shaders.count; i++) {
        const run_shader *shader = run->shaders.items[i];
        if (has_root(shader, name->text) || treadle_shader_find_resource(shader->handle, name->text, NULL)) {
            size_t first = treadle_report_count(run->error->report);
            treadle_shader_find_constant(shader->handle, name->text, run->error); /* for its explanation */
            run_blame(run, first, name, "the job sets it here");
            return;
        }
    }
    job_suggest(job_fault(&run->reader, name, "no shader of this job has a constant '%s'", name->text), name->text,
                run_shader_names(run, true));
}

/* Makes it the newest. NULL where the command line has given it a value, which wins. */
static run_constant *renew(job_run *run, const char *name)
{
    run_constant *constant = map_get(&run->constants_by_name, name, strlen(name));
    if (constant && constant->is_fixed)
        return NULL;
    if (!constant) {
        constant = ARENA_NEW(&run->memory, run_constant);
        constant->name = arena_string(&run->memory, name);
        map_put(&run->memory, &run->constants_by_name, name, strlen(name), constant);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < run->constants.count; i++)
        if (run->constants.items[i] != constant)
            run->constants.items[kept++] = run->constants.items[i];
    run->constants.count = kept;
    ARRAY_PUSH(&run->memory, run->constants, constant);
    constant->serial = ++run->constant_serial;
    return constant;
}

static void take_numbers(job_run *run, run_constant *constant, const plan_setting *setting, uint64_t advance_count)
{
    constant->count = setting->values.count;
    if (constant->count > constant->capacity) {
        constant->capacity = constant->count;
        constant->values = ARENA_ARRAY(&run->memory, double, constant->count);
        constant->float_values = ARENA_ARRAY(&run->memory, double, constant->count);
        constant->words = ARENA_ARRAY(&run->memory, uint32_t, constant->count);
    }
    for (uint32_t i = 0; i < constant->count; i++) {
        number exact = job_number_at(&setting->values, i, false), single = job_number_at(&setting->values, i, true);
        if (setting->steps.count && advance_count) {
            exact.value +=
                (double)advance_count * job_number_at(&setting->steps, i % setting->steps.count, false).value;
            single = exact;
        }
        constant->values[i] = exact.value;
        constant->float_values[i] = single.value;
        if (!setting->is_raw)
            continue;
        if (exact.is_integer && (exact.value < INT32_MIN || exact.value > UINT32_MAX))
            job_fault(&run->reader, setting->values.items[i], "%s does not fit a 32-bit word",
                      setting->values.items[i]->text);
        else
            constant->words[i] = data_word(exact.is_integer ? exact : single);
    }
}

static run_constant *take_setting(job_run *run, const plan_setting *setting, uint64_t advance_count)
{
    run_constant *constant = renew(run, setting->name->text);
    if (!constant)
        return NULL;
    constant->place = *node_create(&run->scratch, setting->name, constant->name);
    constant->is_raw = setting->is_raw;
    if (!setting->file || !constant->file || strcmp(setting->file, constant->file) != 0)
        constant->file = arena_string(&run->memory, setting->file);
    if (setting->file)
        job_note_input(run->work, setting->file);
    take_numbers(run, constant, setting, advance_count);
    return constant;
}

void run_reset_constants(job_run *run)
{
    for (uint32_t i = 0; i < run->constants.count; i++)
        run->constants.items[i]->is_fixed = false;
    run->constants.count = 0;
    for (uint32_t i = 0; i < run->work->resources.count; i++) {
        const plan_resource *plan = run->resources[i].plan;
        if (run->resources[i].role != ROLE_CONSTANT)
            continue;
        plan_setting setting = {.name = plan->name,
                                .file = plan->file,
                                .values = plan->data,
                                .is_raw = plan->file && data_file_kind_of(plan->file) == DATA_FILE_BIN};
        take_setting(run, &setting, 0)->is_fixed = plan->name->line == 0;
    }
}

void run_take_settings(job_run *run)
{
    for (uint32_t i = 0; i < run->action->settings.count; i++) {
        const plan_setting *setting = &run->action->settings.items[i];
        if (run->is_rehearsal && !run_has_constant(run, setting->name->text))
            report_unknown(run, setting->name);
        take_setting(run, setting, run->tallies[run->info.index].run_count);
    }
}

/* ---- Handing them to a shader ----------------------------------------------------------------------------------- */

static void apply_bytes(job_run *run, const run_shader *shader, const run_constant *constant)
{
    size_t size_bytes = constant->count * sizeof(uint32_t);
    const void *bytes =
        constant->file ? os_file_read(&run->scratch, constant->file, CONSTANT_FILE_LIMIT_BYTES, &size_bytes, run->error)
                       : (const void *)constant->words;
    if (bytes && size_bytes == 0)
        report_error(run->error, KIND_DATA, &(treadle_location){.file = constant->file}, "the file is empty");
    if (!run->is_rehearsal)
        treadle_set_bytes(shader->handle, constant->name, bytes, size_bytes, run->error);
}

static double *read_values(job_run *run, const run_constant *constant, const data_layout *layout, size_t *count)
{
    data_block *block = run_temporary(run);
    block->layout = *layout;
    if (!data_file_read(&run->scratch, block, constant->file, false, run->error))
        return NULL;
    *count = data_block_scalar_count(block);
    double *values = ARENA_ARRAY(&run->scratch, double, *count);
    for (size_t i = 0; i < *count; i++) {
        data_cursor at = data_block_scalar(block, i);
        values[i] = data_load(layout, at.column, at.element);
    }
    return values;
}

static double *choose_values(job_run *run, const run_constant *constant, const data_layout *layout)
{
    double *values = ARENA_ARRAY(&run->scratch, double, constant->count);
    for (uint32_t i = 0; i < constant->count && !failed(run->error); i++) {
        const data_column *column = &layout->columns[i % layout->column_count];
        values[i] = data_column_is_single(column) ? constant->float_values[i] : constant->values[i];
        if (column->type != DATA_BOOL && !data_column_holds(column, values[i]))
            data_report_misfit(layout, column, values[i], NULL, NULL, run->error);
    }
    return values;
}

static void apply_numbers(job_run *run, const run_shader *shader, const run_constant *constant,
                          const treadle_type *type)
{
    bool is_array = type->shape == TREADLE_SHAPE_ARRAY;
    data_layout layout = {.name = constant->name};
    if (!data_layout_set_type(&run->scratch, &layout, is_array ? type->element : type, 0, run->error))
        return;
    size_t count = constant->count;
    const double *values =
        constant->file ? read_values(run, constant, &layout, &count) : choose_values(run, constant, &layout);
    /* The rehearsal must leave no value behind, but the library's refusal of a wrong count leaves none. */
    bool has_good_count = count && count <= type->scalar_count && count % layout.column_count == 0;
    if (!run->is_rehearsal || !has_good_count)
        treadle_set_doubles(shader->handle, constant->name, values, count, run->error);
}

void run_apply_constants(job_run *run, run_shader *shader)
{
    uint32_t next = run->constants.count;
    while (next > 0 && run->constants.items[next - 1]->serial > shader->constant_serial)
        next--;
    shader->constant_serial = run->constant_serial;
    for (; next < run->constants.count && !failed(run->error); next++) {
        const run_constant *constant = run->constants.items[next];
        const treadle_type *type = treadle_shader_find_constant(shader->handle, constant->name, NULL);
        size_t first = treadle_report_count(run->error->report);
        if (type && constant->is_raw)
            apply_bytes(run, shader, constant);
        else if (type)
            apply_numbers(run, shader, constant, type);
        run_blame(run, first, &constant->place, "the job sets it here");
    }
}
