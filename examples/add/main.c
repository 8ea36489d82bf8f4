/* Adds two buffers of structs. The first argument may name the device. */
#include <stdio.h>
#include <treadle.h>

typedef struct motion {
    float position[3], heading[2];
} motion;

static treadle_buffer *bind_new_buffer(treadle_device *device, treadle_shader *shader, const char *name,
                                       const motion *data, treadle_error *error)
{
    treadle_buffer_desc desc = {.count = 2, .stride = sizeof(motion), .data = data};
    treadle_buffer *buffer = treadle_buffer_create(device, &desc, error);
    treadle_bind_buffer(shader, name, buffer, error);
    return buffer;
}

int main(int count, char **arguments)
{
    const motion a[2] = {{{1, 2, 3}, {1, 0}}, {{4, 5, 6}, {0, 1}}};
    const motion b[2] = {{{10, 20, 30}, {0, 1}}, {{40, 50, 60}, {0, 1}}};
    motion sum[2];

    treadle_error error = {0};
    treadle_device *device = treadle_device_open(count > 1 ? arguments[1] : "cpu", &error);
    treadle_shader *shader = treadle_shader_create(device, &(treadle_shader_desc){.path = "add.hlsl"}, &error);
    bind_new_buffer(device, shader, "A", a, &error);
    bind_new_buffer(device, shader, "B", b, &error);
    treadle_buffer *result = bind_new_buffer(device, shader, "Sum", NULL, &error);
    treadle_dispatch_threads(shader, "Add", 2, 1, 1, &error);
    treadle_buffer_read(result, sum, sizeof sum, &error);

    bool succeeded = error.status == TREADLE_OK;
    for (int i = 0; succeeded && i < 2; i++)
        printf("position %g %g %g, heading %g %g\n", sum[i].position[0], sum[i].position[1], sum[i].position[2],
               sum[i].heading[0], sum[i].heading[1]);
    fputs(treadle_error_message(&error), stderr);
    treadle_error_clear(&error);
    treadle_device_destroy(device);
    return succeeded ? 0 : 1;
}
