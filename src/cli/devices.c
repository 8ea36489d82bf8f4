/* devices.c: `treadle devices` opens each device in turn, and shows its limits or the reason that it failed. */
#include "cli/cli.h"

static void describe_limits(const cli *call, const treadle_limits *limits, cJSON *json)
{
    const uint32_t *size = limits->group_size, *count = limits->group_count;
    say(call, "    group size     %u x %u x %u, at most %u threads\n", size[0], size[1], size[2],
        limits->group_thread_count);
    say(call, "    group count    %u x %u x %u\n", count[0], count[1], count[2]);
    say(call, "    shared memory  %u bytes\n", limits->shared_bytes);
    say(call, "    buffers        %.0f MiB\n", (double)limits->buffer_bytes / (1 << 20));
    say(call, "    textures       %u texels a side\n", limits->texture_size);
    json_add_counts(json, "group_size", size);
    cJSON_AddNumberToObject(json, "group_thread_count", limits->group_thread_count);
    json_add_counts(json, "group_count", count);
    cJSON_AddNumberToObject(json, "shared_bytes", limits->shared_bytes);
    cJSON_AddNumberToObject(json, "buffer_bytes", (double)limits->buffer_bytes);
    cJSON_AddNumberToObject(json, "texture_size", limits->texture_size);
}

static exit_code describe_device(const cli *call, const char *name, cJSON *json)
{
    treadle_error error = {0};
    treadle_device *device = treadle_device_open(name, &error);
    cJSON_AddStringToObject(json, "name", name);
    cJSON_AddBoolToObject(json, "available", device != NULL);
    if (device) {
        const treadle_device_info *info = treadle_device_get_info(device);
        say(call, "%s: %s\n    version        %s\n    draws          %s\n", paint(call, COLOR_BOLD, name),
            info->description, info->version, info->can_draw ? "yes" : "no");
        cJSON_AddStringToObject(json, "description", info->description);
        cJSON_AddStringToObject(json, "version", info->version);
        cJSON_AddBoolToObject(json, "can_draw", info->can_draw);
        describe_limits(call, &info->limits, cJSON_AddObjectToObject(json, "limits"));
    } else if (treadle_report_count(error.report)) {
        const treadle_diagnostic *cause = treadle_report_get(error.report, 0);
        say(call, "%s: %s: %s\n", paint(call, COLOR_BOLD, name), paint(call, COLOR_YELLOW, "unavailable"),
            cause->message);
        if (cause->help)
            say(call, "    %s\n", cause->help);
        cJSON_AddStringToObject(json, "reason", cause->message);
        cJSON_AddStringToObject(json, "help", cause->help);
    }
    exit_code code = failure_code(&error);
    treadle_device_destroy(device);
    treadle_error_clear(&error);
    return code;
}

static void describe_listed(void *context, const char *name)
{
    const cli *call = context;
    describe_device(call, name, json_append_object(cJSON_GetObjectItem(call->json, "devices")));
}

exit_code command_devices(cli *call)
{
    const word_list *names = &call->arguments->operands;
    cJSON *devices = cJSON_AddArrayToObject(call->json, "devices");
    if (names->count == 0)
        treadle_device_list(describe_listed, call);
    exit_code worst = EXIT_DONE;
    for (uint32_t i = 0; i < names->count; i++) {
        exit_code code = describe_device(call, names->items[i], json_append_object(devices));
        worst = MAX(worst, code);
    }
    return worst;
}
