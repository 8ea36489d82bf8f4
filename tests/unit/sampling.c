/* sampling.c: samples and gathers on the CPU device, in seeded random states, against section 7.18 of Direct3D 11's
 * functional specification worked in doubles. `test_sampling COUNT` tries more states. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/glsl_run.h"
#include "support/random_program.h"

enum { SAMPLES = 256, MAX_LEVELS = 3, MAX_TEXELS = 1024 };

static uint32_t state_count = 42;

static const struct shape {
    treadle_dimension dimension;
    const char *name;
    uint32_t axis_count, coordinate_count;
    bool is_cube;
} shapes[] = {
    {TREADLE_DIMENSION_2D, "2D", 2, 2, false},
    {TREADLE_DIMENSION_1D, "1D", 1, 1, false},
    {TREADLE_DIMENSION_3D, "3D", 3, 3, false},
    {TREADLE_DIMENSION_2D_ARRAY, "2DArray", 2, 3, false},
    {TREADLE_DIMENSION_CUBE, "Cube", 2, 3, true},
    {TREADLE_DIMENSION_1D_ARRAY, "1DArray", 1, 2, false},
    {TREADLE_DIMENSION_CUBE_ARRAY, "CubeArray", 2, 4, true},
};

/* For each face, where s, t and the face itself point. */
static const int faces[6][3][3] = {
    {{0, 0, -1}, {0, -1, 0}, {1, 0, 0}}, {{0, 0, 1}, {0, -1, 0}, {-1, 0, 0}}, {{1, 0, 0}, {0, 0, 1}, {0, 1, 0}},
    {{1, 0, 0}, {0, 0, -1}, {0, -1, 0}}, {{1, 0, 0}, {0, -1, 0}, {0, 0, 1}},  {{-1, 0, 0}, {0, -1, 0}, {0, 0, -1}},
};

typedef enum operation { SAMPLE, SAMPLE_BY_GRADIENT, GATHER, COMPARE } operation;

typedef struct scene {
    uint64_t seed;
    const struct shape *shape;
    operation operation;
    treadle_texture_desc desc;
    const treadle_format_info *format;
    int offset[3];
    uint32_t sizes[MAX_LEVELS][3];
    double texels[MAX_LEVELS][MAX_TEXELS * 4];
    bool is_open; /* the sample touched a cube's corner, where the specification allows several results */
} scene;

static uint32_t below(scene *s, uint32_t count)
{
    return random_next(&s->seed) % count;
}

/* ---- The specification ---- */

static uint32_t project(const double direction[3], double uv[2])
{
    uint32_t best = 0;
    double seen[6][3] = {{0}};
    for (uint32_t face = 0; face < 6; face++) {
        for (int i = 0; i < 3; i++)
            seen[face][i] =
                faces[face][i][0] * direction[0] + faces[face][i][1] * direction[1] + faces[face][i][2] * direction[2];
        best = seen[face][2] >= seen[best][2] ? face : best;
    }
    for (int i = 0; i < 2; i++)
        uv[i] = (seen[best][i] / seen[best][2] + 1) / 2;
    return best;
}

static void cross_edge(scene *s, int size, int at[3])
{
    s->is_open |= (at[0] < 0 || at[0] >= size) && (at[1] < 0 || at[1] >= size);
    const int(*face)[3] = faces[at[2] % 6];
    double direction[3], uv[2];
    for (int i = 0; i < 3; i++)
        direction[i] = face[0][i] * (2 * at[0] + 1 - size) + face[1][i] * (2 * at[1] + 1 - size) + face[2][i] * size;
    at[2] += (int)project(direction, uv) - at[2] % 6;
    for (int i = 0; i < 2; i++)
        at[i] = MIN((int)(uv[i] * size), size - 1);
}

/* -1 for the border. */
static int address(treadle_address mode, int texel, int size)
{
    int mirrored = texel < 0 ? -texel - 1 : texel;
    switch (mode) {
    case TREADLE_ADDRESS_WRAP: return (texel % size + size) % size;
    case TREADLE_ADDRESS_MIRROR: return mirrored / size % 2 ? size - 1 - mirrored % size : mirrored % size;
    case TREADLE_ADDRESS_MIRROR_ONCE: return MIN(mirrored, size - 1);
    case TREADLE_ADDRESS_BORDER: return texel >= 0 && texel < size ? texel : -1;
    default: return MIN(MAX(texel, 0), size - 1);
    }
}

static double read_texel(scene *s, uint32_t level, const int where[3], uint32_t channel)
{
    const uint32_t *size = s->sizes[level];
    int at[3] = {where[0], where[1], where[2]};
    if (channel >= s->format->channel_count)
        return channel == 3;
    if (s->shape->is_cube)
        cross_edge(s, (int)size[0], at);
    for (uint32_t i = 0; i < s->shape->axis_count && !s->shape->is_cube; i++) {
        if ((at[i] = address(s->desc.sampler.address[i], at[i] + s->offset[i], (int)size[i])) < 0)
            return s->desc.sampler.border[channel];
    }
    size_t index = ((size_t)at[2] * size[1] + (size_t)at[1]) * size[0] + (size_t)at[0];
    return s->texels[level][index * s->format->channel_count + channel];
}

static double compare(treadle_compare test, double reference, double texel)
{
    int outcome = reference < texel   ? TREADLE_COMPARE_LESS
                  : reference > texel ? TREADLE_COMPARE_GREATER
                                      : TREADLE_COMPARE_EQUAL;
    return ((int)test & outcome) != 0; /* the others are the sums of these three */
}

static void find_footprint(const scene *s, uint32_t level, const float *input, bool is_linear, int first[3],
                           double weights[3])
{
    const struct shape *shape = s->shape;
    double uv[] = {input[0], input[1], input[2]};
    if (shape->coordinate_count > shape->axis_count + shape->is_cube) {
        uint32_t per_slice = shape->is_cube ? 6 : 1, count = s->sizes[0][shape->axis_count] / per_slice;
        first[shape->axis_count] =
            (int)(per_slice * fmin(fmax(rintf(input[shape->coordinate_count - 1]), 0), count - 1));
    }
    if (shape->is_cube)
        first[2] += (int)project((double[]){input[0], input[1], input[2]}, uv);
    for (uint32_t i = 0; i < shape->axis_count; i++) {
        double x = uv[i] * s->sizes[level][i];
        x = is_linear ? floor((x - 0.5) * 256 + 0.5) / 256 : shape->is_cube ? fmin(x, s->sizes[level][i] - 1) : x;
        first[i] = (int)floor(x);
        weights[i] = is_linear ? x - floor(x) : 0;
    }
}

static double filter(scene *s, uint32_t level, const float *input, treadle_filter kind, uint32_t channel)
{
    int first[3] = {0};
    double weights[3] = {0}, sum = 0;
    find_footprint(s, level, input, kind == TREADLE_FILTER_LINEAR, first, weights);
    for (int tap = 0; tap < 8; tap++) {
        double weight = 1;
        for (int i = 0; i < 3; i++)
            weight *= tap >> i & 1 ? weights[i] : 1 - weights[i];
        if (weight == 0)
            continue;
        double texel =
            read_texel(s, level, (int[]){first[0] + tap % 2, first[1] + tap / 2 % 2, first[2] + tap / 4}, channel);
        sum += weight * (s->operation == COMPARE ? compare(s->desc.sampler.compare, input[2], texel) : texel);
    }
    return sum;
}

static double expect(scene *s, const float *input, double lod, uint32_t channel)
{
    const treadle_sampler *sampler = &s->desc.sampler;
    if (s->operation == GATHER) {
        int at[3] = {0};
        find_footprint(s, 0, input, true, at, (double[3]){0});
        at[0] += channel == 1 || channel == 2;
        at[1] += channel < 2;
        return read_texel(s, 0, at, 1);
    }
    channel = s->operation == COMPARE ? 0 : channel;
    lod = fmax(fmin(lod + sampler->lod_bias, sampler->has_max_lod ? sampler->max_lod : INFINITY), sampler->min_lod);
    treadle_filter kind = lod > 0 ? sampler->min_filter : sampler->mag_filter;
    lod = fmin(sampler->mip_filter == TREADLE_FILTER_POINT ? floor(lod + 0.5) : lod, s->desc.mip_count - 1);
    double sharp = filter(s, (uint32_t)floor(lod), input, kind, channel);
    return sharp + (lod - floor(lod)) * (filter(s, (uint32_t)ceil(lod), input, kind, channel) - sharp);
}

/* ---- Scenes ---- */

static void choose_state(scene *s, uint32_t number)
{
    static const treadle_format formats[] = {TREADLE_FORMAT_RGBA8,   TREADLE_FORMAT_BGRA8_SRGB, TREADLE_FORMAT_R32F,
                                             TREADLE_FORMAT_RGBA32F, TREADLE_FORMAT_RGBA16F,    TREADLE_FORMAT_R8,
                                             TREADLE_FORMAT_RGB10A2, TREADLE_FORMAT_RG16_SNORM};
    const struct shape *shape = s->shape = &shapes[number % 3 ? number % COUNT_OF(shapes) : 0];
    s->operation = shape == shapes                          ? (operation)(number / 3 % 4)
                   : shape->axis_count == 2 && !below(s, 3) ? GATHER
                                                            : SAMPLE;
    s->desc = (treadle_texture_desc){.dimension = shape->dimension, .format = formats[below(s, COUNT_OF(formats))]};
    s->format = treadle_format_get_info(s->desc.format);
    uint32_t size[3] = {1, 1, 1};
    for (uint32_t i = 0; i < MIN(shape->coordinate_count, 3); i++)
        size[i] = 1 + below(s, 9);
    s->desc.width = size[0];
    s->desc.height = shape->is_cube ? size[0] : size[1];
    s->desc.depth = shape->is_cube ? 6 * (shape->coordinate_count - 2) : size[2];
    s->desc.mip_count = size[0] >= 4 && below(s, 3) ? MAX_LEVELS : 1;

    treadle_sampler *sampler = &s->desc.sampler;
    bool has_offset = !shape->is_cube && !below(s, 3);
    for (uint32_t i = 0; i < 3; i++) {
        sampler->address[i] = below(s, 4) ? (treadle_address)below(s, 5) : TREADLE_ADDRESS_CLAMP;
        s->offset[i] = has_offset && i < shape->axis_count ? (int)below(s, 16) - 8 : 0;
    }
    for (uint32_t i = 0; i < 4; i++)
        sampler->border[i] = (float)below(s, 5) / 4;
    sampler->min_filter = (treadle_filter)!below(s, 3);
    sampler->mag_filter = (treadle_filter)!below(s, 3);
    sampler->mip_filter = (treadle_filter)below(s, 2);
    sampler->compare = (treadle_compare)below(s, 8);
    sampler->lod_bias = below(s, 4) ? 0 : 0.75f;
    sampler->min_lod = below(s, 6) ? 0 : 0.25f;
    sampler->has_max_lod = !below(s, 4);
    sampler->max_lod = 1.25f;
}

static treadle_texture *create_texture(treadle_device *device, scene *s, treadle_error *error)
{
    treadle_texture *texture = treadle_texture_create(device, &s->desc, error);
    assert_clean(error);
    for (uint32_t level = 0; level < s->desc.mip_count; level++) {
        static uint8_t bytes[MAX_TEXELS * 16];
        size_t size_bytes = treadle_texture_level_size(texture, level, s->sizes[level]);
        size_t count = size_bytes / s->format->size_bytes;
        for (size_t i = 0; i < count * s->format->channel_count; i++)
            s->texels[level][i] = below(s, 1000) / 999.0;
        treadle_format_encode(s->desc.format, s->texels[level], bytes, count);
        treadle_format_decode(s->desc.format, bytes, s->texels[level], count);
        treadle_texture_write(texture, level, bytes, size_bytes, error);
    }
    return texture;
}

/* Gradients come at no round level, since the logarithm may put them on either side of it. */
static double lod_of(const scene *s, uint32_t thread)
{
    return s->operation == SAMPLE_BY_GRADIENT ? log2(0.2 + thread % 16 * 0.37) : thread % 16 * 0.25 - 1;
}

static treadle_shader *compile(treadle_device *device, const scene *s)
{
    static const char *const calls[] = {"textureLod", "textureGrad", "textureGather", "textureLod"};
    static const char *const middles[] = {", lod", ", vec2(0.6, 0.8) * reach, vec2(0.1, -0.3) * reach", "", ", lod"};
    const struct shape *shape = s->shape;
    bool has_offset = s->offset[0] || s->offset[1] || s->offset[2];
    char offset[64] = "";
    if (has_offset)
        snprintf(offset, sizeof offset, ", ivec3(%d, %d, %d).%.*s", s->offset[0], s->offset[1], s->offset[2],
                 (int)shape->axis_count, "xyz");
    return glsl_kernel(device,
                       "layout(binding = 2) uniform sampler%s%s Texture;\n"
                       "void main() { float lod = id %% 16 * 0.25 - 1;\n"
                       "vec2 reach = (0.2 + id %% 16 * 0.37) / vec2(%u, %u);\n"
                       "outputs[id] = vec4(%s%s(Texture, inputs[id].%.*s%s%s%s)); }",
                       shape->name, s->operation == COMPARE ? "Shadow" : "", s->sizes[0][0], s->sizes[0][1],
                       calls[s->operation], has_offset ? "Offset" : "",
                       (int)shape->coordinate_count + (s->operation == COMPARE), "xyzw", middles[s->operation], offset,
                       s->operation == GATHER ? ", 1" : "");
}

/* Coordinates have few bits, and a cube's direction ends on a face, so floats and doubles find the same texels. */
static void choose_input(scene *s, float input[4])
{
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t reach = s->shape->is_cube && i < 3 ? 1 : 3;
        input[i] = (float)below(s, 2048 * reach) / 1024 - (float)reach;
        input[i] = below(s, 8) ? input[i] : roundf(input[i] * 2) / 2;
    }
    if (s->operation == COMPARE)
        input[2] = (float)below(s, 9) / 8;
    if (s->shape->is_cube) {
        uint32_t face = below(s, 6);
        input[face / 2] = face % 2 ? -1 : 1;
    }
}

static void samples_match_the_specification(void **state)
{
    static scene s;
    for (uint32_t number = 0; number < state_count; number++) {
        s.seed = (uint64_t)number << 32;
        choose_state(&s, number);
        treadle_error error = {0};
        treadle_texture *texture = create_texture(*state, &s, &error);
        treadle_shader *shader = compile(*state, &s);
        treadle_bind_texture(shader, "Texture", texture, &error);
        assert_clean(&error);
        float inputs[SAMPLES][4], got[SAMPLES][4];
        for (uint32_t i = 0; i < SAMPLES; i++)
            choose_input(&s, inputs[i]);
        glsl_run(*state, shader, inputs, got, SAMPLES);
        treadle_texture_destroy(texture);

        for (uint32_t i = 0; i < SAMPLES * 4; i++) {
            const float *input = inputs[i / 4];
            s.is_open = false;
            double want = expect(&s, input, lod_of(&s, i / 4), i % 4), have = got[i / 4][i % 4];
            if (!(s.is_open ? have >= 0 && have <= 1 : fabs(have - want) < 2e-6))
                fail_msg("state %u (%s, %s): channel %u at (%g, %g, %g, %g) is %g, not %g", number, s.shape->name,
                         s.format->name, i % 4, input[0], input[1], input[2], input[3], have, want);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        state_count = (uint32_t)strtoul(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(samples_match_the_specification)};
    return cmocka_run_group_tests(tests, glsl_open_device, glsl_close_device);
}
