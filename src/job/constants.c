/* constants.c: a constant keeps its value for every later step whose shader has its name. So the run holds the latest
 * value of each name, in the order they were set, and a shader catches up before it runs. */
#include <math.h>
#include <string.h>

#include "base/os.h"
#include "job/run.h"

#define CONSTANT_FILE_LIMIT_BYTES (64u << 20)

/* The name that a path such as "lights[1].colour" starts with. */
static bool has_root(job_run *run, const run_shader *shader, const char *path)
{
    const char *root = arena_substring(&run->scratch, path, strcspn(path, ".["));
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
        if (has_root(run, shader, name->text) || treadle_shader_find_resource(shader->handle, name->text, NULL)) {
            size_t first = treadle_report_count(run->error->report);
            treadle_shader_find_constant(shader->handle, name->text, run->error); /* for its explanation */
            run_blame(run, first, name, "the job sets it here");
            return;
        }
    }
    names_suggest(job_fault(&run->reader, name, "no shader of this job has a constant '%s'", name->text), name->text,
                  run_shader_names(run, true));
}

/* Makes it the newest. NULL where the command line has given it a value, which wins. */
static run_constant *renew(job_run *run, const char *name)
{
    run_constant *constant = map_ensure(&run->memory, &run->constants.by_name, name, strlen(name), sizeof *constant);
    if (constant->is_fixed)
        return NULL;
    if (!constant->name)
        constant->name = arena_string(&run->memory, name);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < run->constants.list.count; i++)
        if (run->constants.list.items[i] != constant)
            run->constants.list.items[kept++] = run->constants.list.items[i];
    run->constants.list.count = kept;
    ARRAY_PUSH(&run->memory, run->constants.list, constant);
    constant->serial = ++run->constants.serial;
    return constant;
}

static treadle_value advance(treadle_value from, treadle_value step, uint64_t count)
{
    double real = value_to_double(from) + (double)count * value_to_double(step);
    uint64_t bits = from.natural + count * step.natural;
    treadle_value exact = real < 0 ? value_of_int64((int64_t)bits) : value_of_uint64(bits);
    bool is_exact =
        !scalar_is_real(from.type) && !scalar_is_real(step.type) && fabs(value_to_double(exact) - real) < 0x1p62;
    return is_exact ? exact : value_of_double(real);
}

static void take_numbers(job_run *run, run_constant *constant, const plan_setting *setting, uint64_t advance_count)
{
    data_layout words;
    data_layout_set_word(&words);
    constant->count = setting->values.count;
    if (constant->count > constant->capacity) {
        constant->capacity = constant->count;
        constant->values = ARENA_ARRAY(&run->memory, treadle_value, constant->count);
        constant->float_values = ARENA_ARRAY(&run->memory, treadle_value, constant->count);
        constant->words = ARENA_ARRAY(&run->memory, uint32_t, constant->count);
    }
    for (uint32_t i = 0; i < constant->count; i++) {
        treadle_value exact = run_number_at(run, &setting->values, i, false);
        constant->float_values[i] = run_number_at(run, &setting->values, i, true);
        if (setting->steps.count && advance_count)
            constant->float_values[i] = exact =
                advance(exact, job_number_at(&setting->steps, i % setting->steps.count, false), advance_count);
        constant->values[i] = exact;
        if (!setting->is_raw)
            continue;
        treadle_value word = data_column_take(words.columns, constant->float_values[i]);
        constant->words[i] = (uint32_t)word.natural;
        if (!data_column_holds(words.columns, word))
            job_fault(&run->reader, setting->values.items[i], "%s does not fit a 32-bit word",
                      setting->values.items[i]->text);
    }
}

static run_constant *take_setting(job_run *run, const plan_setting *setting, uint64_t advance_count)
{
    run_constant *constant = renew(run, setting->name->text);
    if (!constant)
        return NULL;
    constant->place = *node_create(&run->scratch, setting->name, constant->name);
    constant->is_raw = setting->is_raw;
    constant->has_addresses = setting->values.has_addresses;
    if (!setting->file || !constant->file || strcmp(setting->file, constant->file) != 0)
        constant->file = arena_string(&run->memory, setting->file);
    if (setting->file)
        job_note_input(run->work, setting->file);
    take_numbers(run, constant, setting, advance_count);
    return constant;
}

void run_reset_constants(job_run *run)
{
    for (uint32_t i = 0; i < run->constants.list.count; i++)
        run->constants.list.items[i]->is_fixed = false;
    run->constants.list.count = 0;
    for (uint32_t i = 0; i < run->shaders.count; i++)
        treadle_shader_clear_constants(run->shaders.items[i]->handle);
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

void run_check_settings(job_run *run)
{
    for (uint32_t i = 0; i < run->step.action->settings.count; i++)
        if (!run_has_constant(run, run->step.action->settings.items[i].name->text))
            report_unknown(run, run->step.action->settings.items[i].name);
}

void run_take_settings(job_run *run)
{
    for (uint32_t i = 0; i < run->step.action->settings.count; i++)
        take_setting(run, &run->step.action->settings.items[i], run->tallies[run->step.info.index].run_count);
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
    treadle_set_bytes(shader->handle, constant->name, bytes, size_bytes, run->error);
}

static treadle_value *read_values(job_run *run, const run_constant *constant, const data_layout *layout, size_t *count)
{
    data_block *block = run_temporary(run);
    block->layout = *layout;
    if (!data_file_read(&run->scratch, block, constant->file, false, run->error))
        return NULL;
    *count = data_block_scalar_count(block);
    treadle_value *values = ARENA_ARRAY(&run->scratch, treadle_value, *count);
    for (size_t i = 0; i < *count; i++)
        values[i] = data_block_value(block, i);
    return values;
}

static treadle_value *choose_values(job_run *run, const run_constant *constant, const data_layout *layout,
                                    uint32_t limit)
{
    treadle_value *values = ARENA_ARRAY(&run->scratch, treadle_value, constant->count);
    for (uint32_t i = 0; i < constant->count && !failed(run->error); i++) {
        const data_column *column = &layout->columns[i % layout->column_count];
        values[i] = data_column_is_single(column) ? constant->float_values[i] : constant->values[i];
        /* The library counts them, and may leave the last ones out. */
        if (constant->has_addresses && values[i].type == TREADLE_SCALAR_UINT64 &&
            column->scalar != TREADLE_SCALAR_UINT64)
            report_error(run->error, KIND_DATA, NULL, "an address takes a uint64_t, which '%s' is not",
                         data_column_title(layout, column));
        else if (column->type != DATA_BOOL && i < limit && !data_column_holds(column, values[i]))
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
    const treadle_value *values = constant->file ? read_values(run, constant, &layout, &count)
                                                 : choose_values(run, constant, &layout, type->scalar_count);
    treadle_set_values(shader->handle, constant->name, values, count, run->error);
}

void run_apply_constants(job_run *run, run_shader *shader)
{
    uint32_t next = run->constants.list.count;
    while (next > 0 && run->constants.list.items[next - 1]->serial > shader->constant_serial)
        next--;
    shader->constant_serial = run->constants.serial;
    for (; next < run->constants.list.count && !failed(run->error); next++) {
        const run_constant *constant = run->constants.list.items[next];
        const treadle_type *type = treadle_shader_find_constant(shader->handle, constant->name, NULL);
        size_t first = treadle_report_count(run->error->report);
        if (type && constant->is_raw)
            apply_bytes(run, shader, constant);
        else if (type)
            apply_numbers(run, shader, constant, type);
        run_blame(run, first, &constant->place, "the job sets it here");
    }
}
