/* info.c: `treadle info`, which compiles a shader and describes it. */
#include <string.h>

#include "cli/cli.h"
#include "cli/session.h"

enum { MOST_VARIANTS = 4096 };

/* Holds the kernels to the profile, and generates the device's code. One that fails does not hide the next. */
static void prepare_kernels(cli *call, treadle_shader *shader, treadle_error *error)
{
    const arguments *given = call->arguments;
    const treadle_kernel_info *only = given->kernel ? treadle_shader_find_kernel(shader, given->kernel, error) : NULL;
    if (failed(error) || (!given->profile && !given->devices.count))
        return;
    const treadle_shader_info *info = treadle_shader_get_info(shader);
    for (uint32_t i = 0; i < info->kernel_count; i++) {
        treadle_error problem = {0};
        interrupt_poll(&problem);
        if (!only || only == info->kernels[i])
            treadle_shader_prepare(shader, arena_format(call->memory, "%u", i), &problem);
        merge_error(error, &problem);
    }
}

static bool is_chosen(const word_list *defines, const treadle_keyword_set *set)
{
    for (uint32_t i = 0; i < defines->count; i++)
        for (uint32_t j = 0; j < set->keyword_count; j++)
            if (strcmp(defines->items[i], set->keywords[j]) == 0)
                return true;
    return false;
}

/* How many keywords of the set are tried: -D settles a set. */
static uint32_t choice_count(const cli *call, const treadle_keyword_set *set)
{
    return is_chosen(&call->arguments->defines, set) ? 1 : MAX(set->keyword_count, 1);
}

/* The variant's number has one digit for each set of keywords. */
static void compile_variant(cli *call, treadle_device *device, const treadle_shader_info *info, uint32_t number,
                            cJSON *json)
{
    word_list defines = {0};
    for (uint32_t i = 0; i < call->arguments->defines.count; i++)
        ARRAY_PUSH(call->memory, defines, call->arguments->defines.items[i]);
    cJSON *keywords = cJSON_AddArrayToObject(json, "keywords");
    const char *label = "";
    for (uint32_t i = 0; i < info->keyword_set_count; i++) {
        const treadle_keyword_set *set = info->keyword_sets[i];
        uint32_t count = choice_count(call, set);
        const char *keyword = count > 1 ? set->keywords[number % count] : "";
        number /= count;
        if (*keyword) {
            ARRAY_PUSH(call->memory, defines, keyword);
            json_append(keywords, cJSON_CreateString(keyword));
            label = arena_format(call->memory, "%s %s", label, keyword);
        }
    }
    treadle_error error = {0};
    treadle_shader_desc desc = arguments_shader(call->memory, call->arguments);
    desc.defines = words_terminated(call->memory, &defines);
    treadle_shader *shader = treadle_shader_create(device, &desc, &error);
    if (shader)
        prepare_kernels(call, shader, &error);
    treadle_shader_destroy(shader);
    say(call, "  %s%s\n", failed(&error) ? paint(call, COLOR_RED, "FAIL") : paint(call, COLOR_GREEN, "ok  "),
        *label ? label : " (no keyword)");
    cJSON_AddBoolToObject(json, "compiles", !failed(&error));
    merge_error(&call->error, &error);
}

static void compile_variants(cli *call, treadle_device *device, const treadle_shader_info *info)
{
    uint64_t count = 1;
    for (uint32_t i = 0; i < info->keyword_set_count && count <= MOST_VARIANTS; i++)
        count *= choice_count(call, info->keyword_sets[i]);
    if (count > MOST_VARIANTS) {
        diagnostic *problem =
            report_error(&call->error, KIND_TOO_LARGE, NULL, "%s has over %d variants", info->path, MOST_VARIANTS);
        diagnostic_help(problem, "settle some of its multi_compile lines with -D KEYWORD");
        return;
    }
    say(call, "\n%s\n", paint(call, COLOR_BOLD, counted(call->memory, count, "variant")));
    cJSON *variants = cJSON_AddArrayToObject(call->json, "variants");
    for (uint32_t number = 0; number < count && !interrupt_requested(); number++)
        compile_variant(call, device, info, number, json_append_object(variants));
    interrupt_poll(&call->error);
}

treadle_device *open_for_shader(cli *call, const char *usual_name)
{
    treadle_device_desc desc = arguments_device(call->arguments);
    desc.name = desc.name ? desc.name : usual_name;
    if (job_is_file(call->arguments->operands.items[0]))
        report_error(&call->error, KIND_USAGE, NULL, "'%s' takes a shader, and %s is a job file",
                     call->arguments->command->name, call->arguments->operands.items[0]);
    return treadle_device_create(&desc, &call->error);
}

exit_code command_info(cli *call)
{
    treadle_device *device = open_for_shader(call, "none");
    treadle_shader_desc desc = arguments_shader(call->memory, call->arguments);
    treadle_shader *shader = treadle_shader_create(device, &desc, &call->error);
    if (shader) {
        const treadle_shader_info *info = treadle_shader_get_info(shader);
        describe_shader(call, info);
        if (call->arguments->all_variants)
            compile_variants(call, device, info);
        else
            prepare_kernels(call, shader, &call->error);
        if (call->arguments->profile && !failed(&call->error))
            say(call, "\nEvery kernel %s the profile's minimum limits.\n", paint(call, COLOR_GREEN, "fits"));
    }
    treadle_device_destroy(device);
    return call->arguments->profile ? findings_code(&call->error, false) : failure_code(&call->error);
}
