/* Steps the wave 200 times by rebinding three textures, and prints the highest crest. */
#include <stdio.h>
#include <treadle.h>

enum { SIZE = 256, STEPS = 200 };

int main(void)
{
    static float heights[SIZE * SIZE];
    treadle_error error = {0};
    treadle_device *device = treadle_device_open("cpu", &error);
    treadle_shader *shader = treadle_shader_create(device, &(treadle_shader_desc){.path = "wave.hlsl"}, &error);
    treadle_texture *ring[3];
    for (int i = 0; i < 3; i++) {
        treadle_texture_desc desc = {.width = SIZE, .height = SIZE, .format = TREADLE_FORMAT_R32F};
        ring[i] = treadle_texture_create(device, &desc, &error);
    }

    treadle_bind_texture(shader, "Next", ring[0], &error);
    treadle_dispatch_threads(shader, "Drop", SIZE, SIZE, 1, &error);
    treadle_texture_copy(ring[1], ring[0], &error);
    for (int step = 0; step < STEPS; step++) {
        treadle_bind_texture(shader, "Previous", ring[step % 3], &error);
        treadle_bind_texture(shader, "Current", ring[(step + 1) % 3], &error);
        treadle_bind_texture(shader, "Next", ring[(step + 2) % 3], &error);
        treadle_dispatch_threads(shader, "Step", SIZE, SIZE, 1, &error);
    }
    treadle_texture_read(ring[(STEPS + 1) % 3], 0, heights, sizeof heights, &error);

    float crest = 0;
    for (int i = 0; i < SIZE * SIZE; i++)
        crest = heights[i] > crest ? heights[i] : crest;
    bool succeeded = error.status == TREADLE_OK;
    if (succeeded)
        printf("the highest crest is %.4f\n", crest);
    fputs(treadle_error_message(&error), stderr);
    treadle_error_clear(&error);
    treadle_device_destroy(device);
    return succeeded ? 0 : 1;
}
