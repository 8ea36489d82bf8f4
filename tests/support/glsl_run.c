#include "support/glsl_run.h"

int glsl_open_device(void **state)
{
    treadle_error error = {0};
    *state = treadle_device_open("cpu", &error);
    assert_clean(&error);
    return 0;
}

int glsl_close_device(void **state)
{
    treadle_device_destroy(*state);
    return 0;
}

treadle_shader *glsl_kernel(treadle_device *device, const char *format, ...)
{
    arena memory = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *source = arena_format(&memory,
                                      "#version 450\nlayout(local_size_x = 64) in;\n"
                                      "layout(binding = 0) readonly buffer Inputs { vec4 inputs[]; };\n"
                                      "layout(binding = 1) buffer Outputs { vec4 outputs[]; };\n"
                                      "#define id int(gl_GlobalInvocationID.x)\n%s\n",
                                      arena_vformat(&memory, format, arguments));
    va_end(arguments);
    treadle_error error = {0};
    treadle_shader *shader =
        treadle_shader_create(device, &(treadle_shader_desc){.path = "test.comp", .source = source}, &error);
    arena_release(&memory);
    assert_clean(&error);
    return shader;
}

void glsl_run(treadle_device *device, treadle_shader *shader, const void *inputs, void *outputs, uint32_t count)
{
    treadle_error error = {0};
    treadle_buffer_desc desc = {.count = count, .stride = 16, .data = inputs};
    treadle_buffer *in = treadle_buffer_create(device, &desc, &error),
                   *out = treadle_buffer_create(device, &desc, &error);
    treadle_bind_buffer(shader, "Inputs", in, &error);
    treadle_bind_buffer(shader, "Outputs", out, &error);
    treadle_dispatch_threads(shader, "main", count, 1, 1, &error);
    treadle_buffer_read(out, outputs, count * desc.stride, &error);
    treadle_buffer_destroy(in);
    treadle_buffer_destroy(out);
    treadle_shader_destroy(shader);
    assert_clean(&error);
}
