/* from_csharp.c: the C side of `bench/from_csharp`. It prints the nanoseconds of one constant and one small dispatch.
 */
#include <math.h>
#include <stdio.h>
#include <treadle.h>

int main(void)
{
    enum { ROUNDS = 400, DISPATCHES = 2000 };
    const char *source = "RWStructuredBuffer<uint> B; uint step; [numthreads(1, 1, 1)] void Add() { B[0] += step; }";
    treadle_error error = {0};
    treadle_device *device = treadle_device_open("cpu", &error);
    treadle_shader *shader = treadle_shader_create(device, &(treadle_shader_desc){.source = source}, &error);
    treadle_kernel *kernel = treadle_shader_get_kernel(shader, "Add", &error);
    treadle_bind_buffer(shader, "B", treadle_buffer_create(device, &(treadle_buffer_desc){.count = 1}, &error), &error);
    double least_ms = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        treadle_timer_start(device, &error);
        for (int32_t i = 0; i < DISPATCHES; i++) {
            treadle_set_bytes(shader, "step", &i, sizeof i, &error);
            treadle_kernel_dispatch(kernel, 1, 1, 1, NULL, &error);
        }
        least_ms = fmin(least_ms, treadle_timer_stop(device, &error));
    }
    printf("%s%.1f\n", treadle_error_message(&error), least_ms * 1e6 / DISPATCHES);
    treadle_device_destroy(device);
    return error.status != TREADLE_OK;
}
