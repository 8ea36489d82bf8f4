/* texels.c: loads and stores of every format on the CPU device, against the host's conversions, which formats.c holds
 * to the specification. The two share no code. */
#include <math.h>
#include <string.h>

#include "support/glsl_run.h"
#include "support/random_program.h"

/* Enough for every code of 16 bits. The last thread's texel lies just outside. */
enum { WIDTH = 256, TEXELS = WIDTH * WIDTH, THREADS = TEXELS + 1 };

typedef union channel {
    float real;
    uint32_t whole;
    int32_t signed_whole;
} channel;

static double value_of(const treadle_format_info *format, channel c)
{
    return format->encoding == TREADLE_ENCODING_UINT   ? (double)c.whole
           : format->encoding == TREADLE_ENCODING_SINT ? (double)c.signed_whole
                                                       : (double)c.real;
}

static channel random_channel(const treadle_format_info *format, uint64_t *seed)
{
    static const float edges[] = {0,    -0.0f,    1,        -1,       0.5f,      65504, 65520,
                                  1e9f, 0x1p-14f, 0x1p-24f, INFINITY, -INFINITY, NAN};
    uint32_t bits = random_next(seed), kind = random_next(seed) % 32;
    if (format->encoding == TREADLE_ENCODING_UINT || format->encoding == TREADLE_ENCODING_SINT)
        return (channel){.signed_whole = (int32_t)bits >> kind};
    float spread = (float)(int32_t)bits * 0x1.3p-31f;
    return (channel){kind == 0   ? edges[bits % COUNT_OF(edges)]
                     : kind < 16 ? spread
                                 : ldexpf(spread, 3 * (int)kind - 74)};
}

static void check_loads(treadle_format id, const uint8_t *texels, channel (*loaded)[4])
{
    const treadle_format_info *format = treadle_format_get_info(id);
    static double decoded[TEXELS * 4];
    treadle_format_decode(id, texels, decoded, TEXELS);
    for (size_t texel = 0; texel < THREADS; texel++) {
        for (uint32_t i = 0; i < 4; i++) {
            double got = value_of(format, loaded[texel][i]);
            double want = i >= format->channel_count ? i == 3
                          : texel < TEXELS           ? decoded[texel * format->channel_count + i]
                                                     : 0;
            if (got != want && !(isnan(got) && isnan(want)))
                fail_msg("%s: channel %u of texel %zu loads as %.9g, not %.9g", format->name, i, texel, got, want);
        }
    }
}

/* Direct3D lets a normalised code be off by 0.6 of a step, so a value that is very near a tie may go either way. */
static void check_stores(treadle_format id, channel (*stored)[4], const uint8_t *texels)
{
    const treadle_format_info *format = treadle_format_get_info(id);
    bool is_normalised = format->encoding <= TREADLE_ENCODING_SNORM || format->encoding == TREADLE_ENCODING_SRGB;
    static double bounds[2][TEXELS * 4], got[TEXELS * 4];
    static uint8_t codes[TEXELS * 16];
    size_t count = (size_t)TEXELS * format->channel_count;
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < count; i++)
            bounds[side][i] = value_of(format, stored[i / format->channel_count][i % format->channel_count]) +
                              (is_normalised ? (2 * side - 1) * 5e-7 : 0);
        treadle_format_encode(id, bounds[side], codes, TEXELS);
        treadle_format_decode(id, codes, bounds[side], TEXELS);
    }
    treadle_format_decode(id, texels, got, TEXELS);
    for (size_t i = 0; i < count; i++) {
        if (got[i] != bounds[0][i] && got[i] != bounds[1][i] && !(isnan(got[i]) && isnan(bounds[0][i])))
            fail_msg("%s: scalar %zu is stored as %.9g, not %.9g", format->name, i, got[i], bounds[0][i]);
    }
}

static treadle_shader *compile_copy(treadle_device *device, const treadle_format_info *format)
{
    bool is_unsigned = format->encoding == TREADLE_ENCODING_UINT, is_signed = format->encoding == TREADLE_ENCODING_SINT;
    const char *prefix = is_unsigned ? "u" : is_signed ? "i" : "";
    return glsl_kernel(device,
                       "layout(binding = 2) uniform %ssampler2D Source;\n"
                       "layout(binding = 3) writeonly uniform %simage2D Target;\n"
                       "void main() { ivec2 at = id < %d ? ivec2(id %% %d, id / %d) : ivec2(%d, 0);\n"
                       "outputs[id] = %s(texelFetch(Source, at, 0)); imageStore(Target, at, %s(inputs[id])); }",
                       prefix, prefix, TEXELS, WIDTH, WIDTH, WIDTH,
                       is_unsigned ? "uintBitsToFloat"
                       : is_signed ? "intBitsToFloat"
                                   : "",
                       is_unsigned ? "floatBitsToUint"
                       : is_signed ? "floatBitsToInt"
                                   : "");
}

static void every_format_loads_and_stores(void **state)
{
    static uint16_t texels[TEXELS * 8];
    static uint8_t written[TEXELS * 16];
    static channel stored[THREADS][4], loaded[THREADS][4];
    uint64_t seed = 1;
    const treadle_format_info *format;
    for (treadle_format id = TREADLE_FORMAT_R8; (format = treadle_format_get_info(id)); id++) {
        for (size_t i = 0, parts = MAX(format->size_bytes / 2, 1); i < TEXELS * parts; i++)
            texels[i] = (uint16_t)(i / parts * (2 * (i % parts) + 1) * 40503);
        for (size_t i = 0; i < (size_t)THREADS * 4; i++)
            stored[i / 4][i % 4] = random_channel(format, &seed);

        treadle_error error = {0};
        treadle_texture_desc desc = {.width = WIDTH, .height = WIDTH, .format = id, .data = texels};
        treadle_texture *source = treadle_texture_create(*state, &desc, &error);
        treadle_texture *target = treadle_texture_create(*state, &desc, &error);
        treadle_shader *shader = compile_copy(*state, format);
        treadle_bind_texture(shader, "Source", source, &error);
        treadle_bind_texture(shader, "Target", target, &error);
        assert_clean(&error);
        glsl_run(*state, shader, stored, loaded, THREADS);
        treadle_texture_read(target, 0, written, (size_t)TEXELS * format->size_bytes, &error);
        treadle_texture_destroy(source);
        treadle_texture_destroy(target);
        assert_clean(&error);
        check_loads(id, (const uint8_t *)texels, loaded);
        check_stores(id, stored, written);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_format_loads_and_stores)};
    return cmocka_run_group_tests(tests, glsl_open_device, glsl_close_device);
}
