/* Moves 25,600 particles, draws them from the same buffer, and writes particles.ppm.
 * Drawing needs the vulkan or the gles device; the first argument may name it. */
#include <stdio.h>
#include <treadle.h>

enum { PARTICLES = 25600, SIZE = 384 };

static bool write_picture(const char *path, const uint8_t *rgba)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    fprintf(file, "P6 %d %d 255\n", SIZE, SIZE);
    for (size_t i = 0; i < SIZE * SIZE; i++)
        fwrite(rgba + 4 * i, 1, 3, file);
    return fclose(file) == 0;
}

int main(int count, char **arguments)
{
    static uint8_t pixels[SIZE * SIZE * 4];
    treadle_error error = {0};
    treadle_device *device = treadle_device_open(count > 1 ? arguments[1] : "vulkan", &error);
    treadle_shader *move = treadle_shader_create(device, &(treadle_shader_desc){.path = "move.hlsl"}, &error);
    treadle_shader *show = treadle_shader_create(device, &(treadle_shader_desc){.path = "show.hlsl"}, &error);
    treadle_buffer *particles =
        treadle_buffer_create(device, &(treadle_buffer_desc){.count = PARTICLES, .stride = 6 * sizeof(float)}, &error);
    treadle_texture *screen = treadle_texture_create(
        device, &(treadle_texture_desc){.width = SIZE, .height = SIZE, .format = TREADLE_FORMAT_RGBA8}, &error);
    treadle_bind_buffer(move, "Particles", particles, &error);
    treadle_bind_buffer(show, "Particles", particles, &error);

    treadle_dispatch_threads(move, "Scatter", PARTICLES, 1, 1, &error);
    treadle_set_floats(move, "dt", &(float){1.0f / 60}, 1, &error);
    for (int frame = 0; frame < 120; frame++)
        treadle_dispatch_threads(move, "Move", PARTICLES, 1, 1, &error);

    treadle_draw_desc draw = {
        .vertex_shader = show,
        .vertex_entry = "Vertex",
        .pixel_shader = show,
        .pixel_entry = "Pixel",
        .topology = TREADLE_TOPOLOGY_POINTS,
        .vertex_count = PARTICLES,
        .target = screen,
        .clear = true,
        .blend = TREADLE_BLEND_ADD,
    };
    treadle_draw(&draw, &error);
    treadle_texture_read(screen, 0, pixels, sizeof pixels, &error);

    bool succeeded = error.status == TREADLE_OK && write_picture("particles.ppm", pixels);
    puts(succeeded ? "wrote particles.ppm" : "failed");
    fputs(treadle_error_message(&error), stderr);
    treadle_error_clear(&error);
    treadle_device_destroy(device);
    return succeeded ? 0 : 1;
}
