/* Does what a Unity script does with FindKernel, SetTexture and Dispatch, and prints the picture as text. */
#include <stdio.h>
#include <treadle.h>

enum { WIDTH = 72, HEIGHT = 20 };

int main(void)
{
    uint8_t pixels[HEIGHT][WIDTH][4];
    treadle_error error = {0};
    treadle_device *device = treadle_device_open("cpu", &error);
    treadle_shader *shader = treadle_shader_create(device, &(treadle_shader_desc){.path = "julia.compute"}, &error);
    treadle_texture *result = treadle_texture_create(
        device, &(treadle_texture_desc){.width = WIDTH, .height = HEIGHT, .format = TREADLE_FORMAT_RGBA8}, &error);
    treadle_bind_texture(shader, "Result", result, &error);
    treadle_dispatch_threads(shader, "CSMain", WIDTH, HEIGHT, 1, &error);
    treadle_texture_read(result, 0, pixels, sizeof pixels, &error);

    bool succeeded = error.status == TREADLE_OK;
    for (int y = HEIGHT - 1; succeeded && y >= 0; y--) { /* Unity's row 0 is the bottom one */
        for (int x = 0; x < WIDTH; x++)
            putchar(" .:-=+#@"[pixels[y][x][1] / 32]);
        putchar('\n');
    }
    fputs(treadle_error_message(&error), stderr);
    treadle_error_clear(&error);
    treadle_device_destroy(device);
    return succeeded ? 0 : 1;
}
