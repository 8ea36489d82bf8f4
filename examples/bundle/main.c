/* Runs a bundle with the run-time library, which holds no compiler:
 *
 *     treadle compile examples/bundle/fall.hlsl -o fall.treadle
 *     example-bundle fall.treadle */
#include <stdio.h>
#include <treadle.h>

int main(int word_count, char **words)
{
    enum { COUNT = 100, STEP_COUNT = 4 };
    struct {
        float height, speed;
    } bodies[COUNT];
    for (int i = 0; i < COUNT; i++) {
        bodies[i].height = (float)i;
        bodies[i].speed = 0;
    }

    treadle_error error = {0};
    treadle_device *device = treadle_device_open("cpu", &error);
    const treadle_shader_desc bundle = {.path = word_count > 1 ? words[1] : "fall.treadle"};
    treadle_shader *shader = treadle_shader_create(device, &bundle, &error);
    const treadle_buffer_desc in_place = {.count = COUNT, .stride = sizeof *bodies, .memory = bodies};
    treadle_bind_buffer(shader, "Bodies", treadle_buffer_create(device, &in_place, &error), &error);
    treadle_set_floats(shader, "seconds", &(float){0.5f}, 1, &error);
    for (int step = 0; step < STEP_COUNT; step++)
        treadle_dispatch_threads(shader, "Fall", COUNT, 1, 1, &error);
    treadle_device_finish(device, &error);

    if (error.status == TREADLE_OK)
        printf("after two seconds, the highest body is at %g and the lowest at %g\n", bodies[COUNT - 1].height,
               bodies[0].height);
    fputs(treadle_error_message(&error), stderr);
    int code = error.status != TREADLE_OK;
    treadle_error_clear(&error);
    treadle_device_destroy(device);
    return code;
}
