/* sampling.c: samples and gathers, by section 7.18 of Direct3D's functional specification, with the sampler's state
 * compiled in. Each axis gives one or two whole texels and a weight of eight bits; the taps are their combinations. */
#include <math.h>

#include "cpu/import/maths.h"
#include "cpu/import/texels.h"

enum { WEIGHT_BITS = 8, WEIGHT_STEPS = 1 << WEIGHT_BITS, MAX_TAPS = 8, CUBE_FACES = 6 };

typedef struct sampling {
    importer *im;
    const image_access *image;
    const treadle_format_info *format;
    const treadle_sampler *sampler;
    ir_node *reference;
    ir_node *coordinates[3], *offsets[3]; /* an offset may be NULL */
    ir_node *slice, *face;
    uint32_t channel_count;
    bool is_gather;
    bool scales_last; /* taps are filtered as codes, and only the result is scaled */
} sampling;

typedef struct axis {
    ir_node *texels[2];
    ir_node *is_inside[2]; /* NULL unless there is a border */
    ir_node *weight;
} axis;

typedef struct colour {
    ir_node *channels[4];
} colour;

static ir_node *to_real(importer *im, ir_node *x)
{
    return convert(im, IR_S_TO_F, IR_F32, x);
}

static ir_node *last_of(importer *im, ir_node *count)
{
    return with_integer(im, IR_SUB, count, 1);
}

/* The whole part of x, from 0 to `last`. A NaN gives 0. */
static ir_node *truncate_within(importer *im, ir_node *x, ir_node *last)
{
    x = with_real(im, IR_FMAX, x, 0);
    ir_node *limit = to_real(im, last);
    return unary(im, IR_F_TO_S_IN_RANGE, choose(im, binary(im, IR_FLT, x, limit), x, limit));
}

/* ---- Cubes ---- */

typedef struct face_point {
    ir_node *face, *s, *t, *distance;
} face_point;

static ir_node *negate_if(importer *im, ir_node *condition, ir_node *x)
{
    return choose(im, condition, unary(im, IR_FNEG, x), x);
}

/* A vector as the face that `direction` points at sees it. A tie goes to z, then y. */
static face_point view_from_face(importer *im, ir_node *const *direction, ir_node *const *vector)
{
    ir_node *size[3];
    for (int i = 0; i < 3; i++)
        size[i] = unary(im, IR_FABS, direction[i]);
    ir_node *is_z = binary(im, IR_AND, binary(im, IR_FLE, size[0], size[2]), binary(im, IR_FLE, size[1], size[2]));
    ir_node *is_y = binary(im, IR_AND, invert(im, is_z), binary(im, IR_FLE, size[0], size[1]));
    ir_node *is_back =
        with_real(im, IR_FLT, choose(im, is_z, direction[2], choose(im, is_y, direction[1], direction[0])), 0);

    face_point seen;
    import_to_words(im, is_back, &seen.face);
    seen.face = binary(im, IR_OR, seen.face,
                       choose(im, is_z, integer(im, 4), choose(im, is_y, integer(im, 2), integer(im, 0))));
    seen.s =
        choose(im, is_y, vector[0], negate_if(im, is_back, choose(im, is_z, vector[0], unary(im, IR_FNEG, vector[2]))));
    seen.t = choose(im, is_y, negate_if(im, is_back, vector[2]), unary(im, IR_FNEG, vector[1]));
    seen.distance = negate_if(im, is_back, choose(im, is_z, vector[2], choose(im, is_y, vector[1], vector[0])));
    return seen;
}

/* Moves a texel that is just off its face to the face that it lies on. In half texels, all of this is exact. */
static void cross_edge(importer *im, ir_node *size, ir_node *position[3])
{
    ir_node *distance = to_real(im, size), *within[2];
    for (int i = 0; i < 2; i++)
        within[i] = binary(im, IR_FSUB, fused(im, to_real(im, position[i]), real(im, 2), real(im, 1)), distance);
    ir_node *is_back = with_integer(im, IR_NE, with_integer(im, IR_AND, position[2], 1), 0);
    ir_node *is_x = with_integer(im, IR_ULT, position[2], 2),
            *is_z = invert(im, with_integer(im, IR_ULT, position[2], 4));
    ir_node *outward = negate_if(im, is_back, distance), *across = negate_if(im, is_back, within[0]);
    ir_node *direction[] = {
        choose(im, is_x, outward, choose(im, is_z, across, within[0])),
        choose(im, binary(im, IR_OR, is_x, is_z), unary(im, IR_FNEG, within[1]), outward),
        choose(im, is_z, outward, choose(im, is_x, unary(im, IR_FNEG, across), negate_if(im, is_back, within[1]))),
    };
    face_point moved = view_from_face(im, direction, direction);
    for (int i = 0; i < 2; i++) {
        ir_node *doubled = binary(im, IR_FADD, i ? moved.t : moved.s, distance);
        position[i] = truncate_within(im, with_real(im, IR_FMUL, doubled, 0.5), last_of(im, size));
    }
    position[2] = moved.face;
}

/* ---- One axis ---- */

static ir_node *wrap(importer *im, ir_node *texel, ir_node *period, bool may_be_far)
{
    if (may_be_far)
        texel = binary(im, IR_SREM, texel, period);
    else
        texel = choose(im, binary(im, IR_SLT, texel, period), texel, integer(im, 0));
    return choose(im, with_integer(im, IR_SLT, texel, 0), binary(im, IR_ADD, texel, period), texel);
}

static ir_node *apply_address_mode(importer *im, treadle_address mode, ir_node *texel, ir_node *size, bool may_be_far)
{
    switch (mode) {
    case TREADLE_ADDRESS_WRAP: return wrap(im, texel, size, may_be_far);
    case TREADLE_ADDRESS_MIRROR: {
        ir_node *period = binary(im, IR_ADD, size, size);
        texel = wrap(im, texel, period, may_be_far);
        return binary(im, IR_SMIN, texel, binary(im, IR_SUB, last_of(im, period), texel));
    }
    case TREADLE_ADDRESS_MIRROR_ONCE:
        return binary(im, IR_SMIN, binary(im, IR_SMAX, texel, invert(im, texel)), last_of(im, size));
    case TREADLE_ADDRESS_CLAMP: return binary(im, IR_SMIN, with_integer(im, IR_SMAX, texel, 0), last_of(im, size));
    case TREADLE_ADDRESS_BORDER: break;
    }
    return texel;
}

/* Below `period`, which is a power of two. */
static ir_node *repeat(importer *im, ir_node *x, double period)
{
    ir_node *count = unary(im, IR_FLOOR, period == 1 ? x : with_real(im, IR_FMUL, x, 1 / period));
    return clamp_real(im, fused(im, count, real(im, -period), x), 0, period * (1 - 0x1p-24));
}

static axis find_texels(const sampling *s, uint32_t index, ir_node *size, bool is_linear)
{
    importer *im = s->im;
    treadle_address mode = s->image->is_cube ? TREADLE_ADDRESS_BORDER : s->sampler->address[index];
    ir_node *x = s->coordinates[index], *offset = s->offsets[index];
    uint32_t shift = is_linear ? WEIGHT_BITS : 0;
    if (s->image->is_cube && !is_linear)
        mode = TREADLE_ADDRESS_CLAMP;
    if (mode == TREADLE_ADDRESS_WRAP || mode == TREADLE_ADDRESS_MIRROR)
        x = repeat(im, x, mode == TREADLE_ADDRESS_WRAP ? 1 : 2);

    /* Half a texel back, and half a step on, so that dropping the fraction rounds. */
    ir_node *steps = to_real(im, with_integer(im, IR_SHL, s->sampler->in_texels ? integer(im, 1) : size, shift)),
            *fixed;
    x = is_linear ? fused(im, x, steps, real(im, (1 - WEIGHT_STEPS) / 2.0)) : binary(im, IR_FMUL, x, steps);
    bool clamps_first = mode == TREADLE_ADDRESS_CLAMP && !offset && !s->is_gather;
    if (clamps_first)
        fixed = truncate_within(im, x, with_integer(im, IR_SHL, last_of(im, size), shift));
    else
        fixed = unary(im, IR_F_TO_S_IN_RANGE, unary(im, IR_FLOOR, clamp_real(im, x, -0x1p30, 0x1p30)));

    ir_node *first = with_integer(im, IR_SSHR, fixed, shift);
    axis found = {0};
    if (is_linear)
        found.weight =
            with_real(im, IR_FMUL, to_real(im, with_integer(im, IR_AND, fixed, WEIGHT_STEPS - 1)), 1.0 / WEIGHT_STEPS);
    for (uint32_t i = 0; i <= is_linear; i++) {
        ir_node *texel = with_integer(im, IR_ADD, offset ? binary(im, IR_ADD, first, offset) : first, i);
        if (clamps_first)
            found.texels[i] = i ? binary(im, IR_SMIN, texel, last_of(im, size)) : texel;
        else
            found.texels[i] = apply_address_mode(im, mode, texel, size, offset != NULL);
        if (mode == TREADLE_ADDRESS_BORDER && !s->image->is_cube)
            found.is_inside[i] = binary(im, IR_ULT, texel, size);
    }
    return found;
}

/* ---- Taps. Bit i of a tap's number picks the texel on axis i ---- */

static ir_node *border_channel(const sampling *s, uint32_t channel)
{
    double value = s->sampler->border[channel];
    switch (s->format->encoding) {
    case TREADLE_ENCODING_FLOAT: return real(s->im, value);
    case TREADLE_ENCODING_UINT: return convert(s->im, IR_F_TO_U, IR_I32, real(s->im, value));
    case TREADLE_ENCODING_SINT: return convert(s->im, IR_F_TO_S, IR_I32, real(s->im, value));
    default: return real(s->im, fmin(fmax(value, s->format->encoding == TREADLE_ENCODING_SNORM ? -1 : 0), 1));
    }
}

static ir_node *compare(const sampling *s, ir_node *texel)
{
    importer *im = s->im;
    ir_node *passes = ir_bool(&im->b, s->sampler->compare == TREADLE_COMPARE_ALWAYS);
    if (texel->type != IR_F32)
        texel = to_real(im, texel);
    switch (s->sampler->compare) {
    case TREADLE_COMPARE_LESS: passes = binary(im, IR_FLT, s->reference, texel); break;
    case TREADLE_COMPARE_LESS_EQUAL: passes = binary(im, IR_FLE, s->reference, texel); break;
    case TREADLE_COMPARE_GREATER: passes = binary(im, IR_FLT, texel, s->reference); break;
    case TREADLE_COMPARE_GREATER_EQUAL: passes = binary(im, IR_FLE, texel, s->reference); break;
    case TREADLE_COMPARE_EQUAL: passes = binary(im, IR_FEQ, s->reference, texel); break;
    case TREADLE_COMPARE_NOT_EQUAL: passes = binary(im, IR_FNE, s->reference, texel); break;
    case TREADLE_COMPARE_NEVER:
    case TREADLE_COMPARE_ALWAYS: break;
    }
    return choose(im, passes, real(im, 1), real(im, 0));
}

static colour decode_tap(const sampling *s, ir_node *const *words, ir_node *is_inside)
{
    colour tap = {0};
    for (uint32_t i = 0; i < s->channel_count; i++) {
        ir_node *value = (s->scales_last ? texel_unpack : texel_decode)(s->im, s->format, words, i);
        if (!ir_is_constant(is_inside, true))
            value = choose(s->im, is_inside, value, border_channel(s, i));
        tap.channels[i] = s->reference ? compare(s, value) : value;
    }
    return tap;
}

static import_pointer locate_tap(const sampling *s, const image_level *level, const axis *axes, uint32_t tap,
                                 bool wants_pair)
{
    importer *im = s->im;
    uint32_t count = s->image->axis_count;
    ir_node *position[3] = {0}, *is_inside = ir_bool(&im->b, true);
    for (uint32_t i = 0; i < count; i++) {
        position[i] = axes[i].texels[tap >> i & 1];
        if (axes[i].is_inside[0])
            is_inside = binary(im, IR_AND, is_inside, axes[i].is_inside[tap >> i & 1]);
    }
    if (s->face) {
        position[count++] = s->face;
        if (axes[0].weight)
            cross_edge(im, level->size[0], position);
        if (s->slice)
            position[2] = binary(im, IR_ADD, position[2], with_integer(im, IR_MUL, s->slice, CUBE_FACES));
    } else if (s->slice) {
        position[count++] = s->slice;
    }
    import_pointer texel = image_point_at(im, s->image, image_texel_index(im, level, position, count), wants_pair);
    texel.enable = is_inside;
    return texel;
}

/* With a clamp and no offset, the second texel of a row is either the next in memory or has no weight. */
static bool can_load_pairs(const sampling *s)
{
    return s->image->state->has_pairs && !s->im->options->is_checked && !s->is_gather && !s->face &&
           s->sampler->address[0] == TREADLE_ADDRESS_CLAMP && !s->offsets[0] && s->format->size_bytes % 4 == 0;
}

/* Only three faces meet at a cube's corner, so the fourth tap there is the mean of the others. */
static void mend_corner(const sampling *s, ir_node *size, const axis *axes, colour taps[4])
{
    importer *im = s->im;
    ir_node *is_missing[4];
    for (uint32_t tap = 0; tap < 4; tap++) {
        ir_node *is_off = binary(im, IR_ULE, size, axes[0].texels[tap & 1]);
        is_missing[tap] = binary(im, IR_AND, is_off, binary(im, IR_ULE, size, axes[1].texels[tap >> 1]));
    }
    for (uint32_t i = 0; i < s->channel_count && taps[0].channels[0]->type == IR_F32; i++) {
        ir_node *sum = real(im, 0);
        for (uint32_t tap = 0; tap < 4; tap++)
            sum = binary(im, IR_FADD, sum, choose(im, is_missing[tap], real(im, 0), taps[tap].channels[i]));
        ir_node *mean = maths_divide_by(im, sum, 3);
        for (uint32_t tap = 0; tap < 4; tap++)
            taps[tap].channels[i] = choose(im, is_missing[tap], mean, taps[tap].channels[i]);
    }
}

static uint32_t load_taps(const sampling *s, const image_level *level, const axis *axes, colour *taps)
{
    importer *im = s->im;
    uint32_t tap_count = axes[0].weight ? 1u << s->image->axis_count : 1, word_count = texel_word_count(s->format);
    uint32_t taps_per_load = axes[0].weight && can_load_pairs(s) ? 2 : 1;
    for (uint32_t tap = 0; tap < tap_count; tap += taps_per_load) {
        ir_node *words[2 * TEXEL_MAX_WORDS];
        import_pointer texel = locate_tap(s, level, axes, tap, taps_per_load == 2);
        ir_node *wanted = texel.index;
        if (taps_per_load == 2)
            texel.index = binary(im, IR_UMIN, wanted, last_of(im, import_count(im, &texel)));
        image_load_words(im, texel, word_count * taps_per_load, true, words);
        /* The very last texel starts no pair, but ends one. */
        for (uint32_t i = 0; taps_per_load == 2 && i < word_count; i++)
            words[i] = choose(im, binary(im, IR_EQ, wanted, texel.index), words[i], words[word_count + i]);
        for (uint32_t i = 0; i < taps_per_load; i++)
            taps[tap + i] = decode_tap(s, words + i * word_count, texel.enable);
    }
    if (s->face && axes[0].weight)
        mend_corner(s, level->size[0], axes, taps);
    return tap_count;
}

/* ---- Filters ---- */

/* This form keeps a constant texture exact. A tap of no weight is left out where it could be infinite, or where the
 * checker would take it to be used. */
static colour blend(const sampling *s, colour from, colour to, ir_node *weight)
{
    importer *im = s->im;
    for (uint32_t i = 0; i < s->channel_count; i++) {
        ir_node *mixed = fused(im, weight, binary(im, IR_FSUB, to.channels[i], from.channels[i]), from.channels[i]);
        bool skips = (s->format->encoding == TREADLE_ENCODING_FLOAT && !s->reference) || im->options->is_checked;
        from.channels[i] = skips ? choose(im, with_real(im, IR_FEQ, weight, 0), from.channels[i], mixed) : mixed;
    }
    return from;
}

static colour filter_level(const sampling *s, ir_node *number, treadle_filter filter)
{
    image_level level = image_read_level(s->im, s->image, number);
    axis axes[3] = {0};
    for (uint32_t i = 0; i < s->image->axis_count; i++)
        axes[i] = find_texels(s, i, level.size[i], filter == TREADLE_FILTER_LINEAR && !format_is_integer(s->format));
    colour taps[MAX_TAPS];
    for (uint32_t count = load_taps(s, &level, axes, taps), i = 0; count > 1; count /= 2, i++) {
        for (size_t pair = 0; pair < count / 2; pair++)
            taps[pair] = blend(s, taps[2 * pair], taps[2 * pair + 1], axes[i].weight);
    }
    return taps[0];
}

/* A second colour, which is worked out only where it replaces the first. */
typedef struct alternative {
    ir_variable *results[4];
} alternative;

static alternative begin_alternative(const sampling *s, colour usual, ir_node *condition)
{
    alternative open = {0};
    for (uint32_t i = 0; i < s->channel_count; i++) {
        open.results[i] = ir_variable_create(s->im->b.kernel, usual.channels[i]->type);
        set_variable(s->im, open.results[i], usual.channels[i]);
    }
    import_begin(s->im, IR_IF, condition);
    return open;
}

static colour end_alternative(const sampling *s, const alternative *open, colour other)
{
    for (uint32_t i = 0; i < s->channel_count; i++)
        set_variable(s->im, open->results[i], other.channels[i]);
    import_leave(s->im);
    for (uint32_t i = 0; i < s->channel_count; i++)
        other.channels[i] = ir_get(&s->im->b, open->results[i]);
    return other;
}

static colour filter_mips(const sampling *s, ir_node *lod, treadle_filter filter)
{
    importer *im = s->im;
    if (!s->image->state->has_mips || ir_is_constant(with_real(im, IR_FLE, lod, 0), true))
        return filter_level(s, integer(im, 0), filter);
    ir_node *last = last_of(im, image_level_count(im, s->image));
    if (s->sampler->mip_filter == TREADLE_FILTER_POINT || format_is_integer(s->format))
        return filter_level(s, truncate_within(im, with_real(im, IR_FADD, lod, 0.5), last), filter);

    ir_node *upper = truncate_within(im, lod, last), *weight = binary(im, IR_FSUB, lod, to_real(im, upper));
    colour sharp = filter_level(s, upper, filter);
    ir_node *is_between = binary(im, IR_AND, binary(im, IR_FLT, real(im, 0), weight), binary(im, IR_SLT, upper, last));
    alternative open = begin_alternative(s, sharp, is_between);
    return end_alternative(s, &open,
                           blend(s, sharp, filter_level(s, with_integer(im, IR_ADD, upper, 1), filter), weight));
}

/* The squared length, in texels, of a gradient. */
static ir_node *footprint(const sampling *s, const import_value *gradient)
{
    importer *im = s->im;
    image_level top = image_read_level(im, s->image, integer(im, 0));
    ir_node *change[3] = {0};
    for (uint32_t i = 0; i < s->image->axis_count; i++)
        change[i] = component(gradient, i);
    if (s->face) {
        ir_node *const *direction = s->image->coordinates->scalars;
        face_point at = view_from_face(im, direction, direction), by = view_from_face(im, direction, gradient->scalars);
        ir_node *shrink = unary(im, IR_FNEG, binary(im, IR_FDIV, by.distance, at.distance));
        ir_node *scale = binary(im, IR_FDIV, real(im, 0.5), at.distance);
        change[0] = binary(im, IR_FMUL, fused(im, at.s, shrink, by.s), scale);
        change[1] = binary(im, IR_FMUL, fused(im, at.t, shrink, by.t), scale);
    }
    for (uint32_t i = 0; i < s->image->axis_count; i++)
        change[i] = binary(im, IR_FMUL, change[i], to_real(im, top.size[i]));
    return import_dot(im, change, change, s->image->axis_count, false);
}

static ir_node *find_unclamped_lod(const sampling *s)
{
    importer *im = s->im;
    const image_access *image = s->image;
    ir_node *lod = image->lod ? image->lod : real(im, 0);
    if (image->gradients[0]) {
        ir_node *first = footprint(s, image->gradients[0]);
        lod =
            with_real(im, IR_FMUL, maths_log2(im, binary(im, IR_FMAX, first, footprint(s, image->gradients[1]))), 0.5);
    }
    return with_real(im, IR_FADD, image->bias ? binary(im, IR_FADD, lod, image->bias) : lod, s->sampler->lod_bias);
}

static ir_node *find_lod(const sampling *s)
{
    importer *im = s->im;
    const image_access *image = s->image;
    ir_node *lod = find_unclamped_lod(s);
    if (s->sampler->has_max_lod)
        lod = with_real(im, IR_FMIN, lod, s->sampler->max_lod);
    lod = with_real(im, IR_FMAX, lod, s->sampler->min_lod);
    return image->min_lod ? binary(im, IR_FMAX, lod, image->min_lod) : lod;
}

/* ---- Instructions ---- */

static void set_offsets(sampling *s, ir_node *const *offsets)
{
    for (uint32_t i = 0; i < s->image->axis_count; i++)
        s->offsets[i] = ir_is_constant(offsets[i], 0) ? NULL : offsets[i];
}

static sampling begin_sampling(importer *im, const image_access *image)
{
    const treadle_format_info *format = image->format;
    ir_node *reference = image->reference;
    sampling s = {
        im, image, format, image->filtering, reference, .channel_count = reference ? 1 : format->channel_count};
    if (reference && format->encoding == TREADLE_ENCODING_UNORM)
        s.reference = clamp_real(im, reference, 0, 1);
    for (uint32_t i = 0; i < image->axis_count; i++)
        s.coordinates[i] = component(image->coordinates, i);
    if (image->offset)
        set_offsets(&s, image->offset->scalars);
    if (image->is_cube) {
        face_point point = view_from_face(im, image->coordinates->scalars, image->coordinates->scalars);
        for (int i = 0; i < 2; i++) {
            ir_node *ratio = binary(im, IR_FDIV, i ? point.t : point.s, point.distance);
            s.coordinates[i] = clamp_real(im, fused(im, ratio, real(im, 0.5), real(im, 0.5)), 0, 1);
        }
        s.face = point.face;
    }
    if (image->is_array) {
        ir_node *count = image_read_level(im, image, integer(im, 0)).size[image->axis_count];
        ir_node *nearest = unary(im, IR_ROUND_EVEN, component(image->coordinates, image->axis_count + image->is_cube));
        s.slice = truncate_within(im, nearest,
                                  last_of(im, image->is_cube ? with_integer(im, IR_UDIV, count, CUBE_FACES) : count));
    }
    return s;
}

void image_sample(importer *im, const image_access *image, ir_node *channels[4])
{
    const treadle_sampler *sampler = image->filtering;
    sampling s = begin_sampling(im, image);
    s.scales_last = !s.reference;
    for (uint32_t i = 0; i < image->axis_count; i++)
        s.scales_last &= sampler->address[i] != TREADLE_ADDRESS_BORDER;

    ir_node *lod = find_lod(&s), *is_minified = binary(im, IR_FLT, real(im, 0), lod);
    colour result;
    if (sampler->min_filter == sampler->mag_filter || is_minified->op == IR_CONSTANT) {
        result = filter_mips(&s, lod, ir_is_constant(is_minified, true) ? sampler->min_filter : sampler->mag_filter);
    } else {
        alternative open = begin_alternative(&s, filter_level(&s, integer(im, 0), sampler->mag_filter), is_minified);
        result = end_alternative(&s, &open, filter_mips(&s, lod, sampler->min_filter));
    }
    for (uint32_t i = 0; i < (s.reference ? 1 : 4); i++) {
        ir_node *value = i < s.channel_count ? result.channels[i] : texel_unpack(im, s.format, NULL, i);
        channels[i] = s.scales_last ? texel_scale(im, s.format, value, i) : value;
    }
}

void image_query_lod(importer *im, const image_access *image, ir_node *levels[2])
{
    sampling s = {im, image, .sampler = image->filtering, .face = image->is_cube ? integer(im, 0) : NULL};
    ir_node *last = to_real(im, last_of(im, image_level_count(im, image)));
    levels[0] = with_real(im, IR_FMAX, binary(im, IR_FMIN, find_lod(&s), last), 0);
    if (s.sampler->mip_filter == TREADLE_FILTER_POINT)
        levels[0] = unary(im, IR_FLOOR, with_real(im, IR_FADD, levels[0], 0.5));
    levels[1] = find_unclamped_lod(&s);
}

void image_gather(importer *im, const image_access *image, uint32_t channel, ir_node *corners[4])
{
    static const uint32_t tap_of_corner[] = {2, 3, 1, 0};
    sampling s = begin_sampling(im, image);
    image_level level = image_read_level(im, image, integer(im, 0));
    s.is_gather = true;
    s.channel_count = s.format->channel_count;
    if (image->axis_count != 2)
        import_refuse(im, KIND_UNSUPPORTED, "only 2-D textures and cubes can be gathered from");
    axis axes[3] = {0};
    colour taps[4];
    for (size_t i = 0; i < 4; i++) {
        if (image->gather_offsets)
            set_offsets(&s, image->gather_offsets->scalars + 2 * i);
        for (uint32_t k = 0; k < 2; k++)
            axes[k] = find_texels(&s, k, level.size[k], true);
        ir_node *words[TEXEL_MAX_WORDS];
        import_pointer texel = locate_tap(&s, &level, axes, image->gather_offsets ? 0 : tap_of_corner[i], false);
        image_load_words(im, texel, texel_word_count(s.format), true, words);
        taps[tap_of_corner[i]] = decode_tap(&s, words, texel.enable);
    }
    if (s.face)
        mend_corner(&s, level.size[0], axes, taps);
    ir_node *absent = channel < s.channel_count ? NULL : texel_unpack(im, s.format, NULL, channel);
    for (size_t i = 0; i < 4; i++)
        corners[i] = !absent ? taps[tap_of_corner[i]].channels[channel] : s.reference ? compare(&s, absent) : absent;
}
