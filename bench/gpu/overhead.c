/* overhead.c: what it costs to hand work and data to a device. Usage: overhead DEVICE. */
#include "measure.h"
#include "treadle.h"

static const char kernels[] = "#version 310 es\n"
                              "layout(local_size_x = 1) in;\n"
                              "layout(std430, binding = 0) buffer Count { uint count; };\n"
                              "void main() { BODY; }\n";

static treadle_error error;
static treadle_device *device;
static treadle_shader *empty, *increment;
static treadle_buffer *large, *mapped;
static char *bytes;
static uint32_t chain_count;

static void dispatch_empty(void)
{
    treadle_dispatch(empty, NULL, 1, 1, 1, &error);
    treadle_device_finish(device, &error);
}

static void dispatch_chain(void)
{
    for (int i = 0; i < CHAIN_LENGTH; i++)
        treadle_dispatch(increment, NULL, 1, 1, 1, &error);
    treadle_device_finish(device, &error);
    chain_count++;
}

static void upload(void)
{
    if (mapped)
        treadle_buffer_copy(large, 0, mapped, 0, TRANSFER_BYTES, &error);
    else
        treadle_buffer_write(large, bytes, TRANSFER_BYTES, &error);
    treadle_device_finish(device, &error);
}

static void read_back(void)
{
    if (mapped) {
        treadle_buffer_copy(mapped, 0, large, 0, TRANSFER_BYTES, &error);
        treadle_buffer_map(mapped, &error);
    } else {
        treadle_buffer_read(large, bytes, TRANSFER_BYTES, &error);
    }
}

static treadle_shader *compile(const char *body)
{
    const char *defines[] = {body, NULL};
    return treadle_shader_create(
        device, &(treadle_shader_desc){.path = "overhead.comp", .source = kernels, .defines = defines}, &error);
}

int main(int argc, char **argv)
{
    if (argc != 2 || !(bytes = malloc(TRANSFER_BYTES)))
        return 2;
    memset(bytes, 1, TRANSFER_BYTES);
    device = treadle_device_open(argv[1], &error);
    empty = compile("BODY=");
    increment = compile("BODY=count++");
    large = treadle_buffer_create(device, &(treadle_buffer_desc){.count = TRANSFER_BYTES / 4}, &error);
    treadle_buffer *count = treadle_buffer_create(device, &(treadle_buffer_desc){.count = 1}, &error);
    treadle_bind_buffer(increment, "Count", count, &error);
    if (error.status == TREADLE_OK)
        report(argv[1], (subject){dispatch_empty, dispatch_chain, upload, read_back});
    mapped =
        treadle_buffer_create(device, &(treadle_buffer_desc){.count = TRANSFER_BYTES / 4, .mappable = true}, &error);
    if (error.status == TREADLE_OK)
        report("the same, mapped", (subject){dispatch_empty, dispatch_chain, upload, read_back});

    uint32_t total = 0;
    treadle_buffer_read(count, &total, sizeof total, &error);
    bool is_right = error.status == TREADLE_OK && total == chain_count * CHAIN_LENGTH;
    if (!is_right)
        fprintf(stderr, "%sthe chains counted to %u\n", treadle_error_message(&error), total);
    treadle_error_clear(&error);
    treadle_device_destroy(device);
    free(bytes);
    return !is_right;
}
