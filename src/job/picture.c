/* picture.c: what is particular to expecting an image. */
#include <math.h>
#include <string.h>

#include "base/os.h"
#include "job/compare.h"

data_block picture_of(job_run *run, const data_block *texture, data_block *like, data_file_kind kind)
{
    data_block source = data_without_gamma(texture), *picture = run_temporary(run);
    uint32_t channel_count = MIN(source.layout.column_count, kind == DATA_FILE_PNG ? 4u : 3u);
    *picture = (data_block){.layout = like->layout};
    memcpy(picture->size, like->size, sizeof(picture->size));
    const data_column *channels = picture->layout.columns;
    double limit = channels->bits == 32               ? INFINITY
                   : data_column_is_integer(channels) ? ldexp(1, channels->bits) - 1
                                                      : 1;
    if (!data_block_allocate(picture, source.count, run->error))
        return *picture;
    for (size_t texel = 0; texel < source.count; texel++) {
        double values[4] = {0};
        for (uint32_t i = 0; i < channel_count; i++) {
            double value = value_to_double(data_block_value(&source, texel * source.layout.column_count + i));
            values[i] = value > 0 ? fmin(value, limit) : 0;
        }
        if (channels->bits == 32)
            data_round_to_rgbe(values);
        treadle_format_encode(picture->layout.format, values, data_block_element(picture, texel), 1);
    }
    data_column *named = arena_copy(&run->scratch, channels, 4 * sizeof(data_column));
    for (uint32_t i = 0; i < channel_count; i++)
        named[i].name = source.layout.columns[i].name;
    picture->layout.columns = named;
    *like = data_block_columns(like, (data_range){0, channel_count});
    return data_block_columns(picture, (data_range){0, channel_count});
}

static void paint_texel(const comparison *self, size_t texel, uint8_t *pixel)
{
    const data_layout *layout = &self->got.layout;
    double difference = 0, brightness = 0;
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const data_column *column = &layout->columns[i];
        treadle_value wanted = data_block_value(&self->wanted, texel * layout->column_count + i);
        treadle_value got = data_block_value(&self->got, texel * layout->column_count + i);
        if (!comparison_is_close(self, column, wanted, got))
            difference = fmax(difference, number_distance(wanted, got));
        if (i < 3)
            brightness =
                fmax(brightness, ldexp(value_to_double(wanted), data_column_is_integer(column) ? -column->bits : 0));
    }
    uint8_t grey = (uint8_t)(80 * fmin(brightness, 1));
    if (difference > 0)
        memcpy(pixel,
               (uint8_t[4]){255, (uint8_t)(200 * fmin(difference / self->verdict->largest_difference, 1)), 0, 255}, 4);
    else
        memcpy(pixel, (uint8_t[4]){grey, grey, grey, 255}, 4);
}

const char *picture_write_difference(const comparison *self, const char *wanted_path)
{
    job_run *run = self->run;
    int stem_length = (int)(strlen(wanted_path) - strlen(os_path_extension(wanted_path)));
    const char *path = arena_format(&run->scratch, "%.*s.diff.png", stem_length, wanted_path);
    data_block *picture = run_temporary(run);
    *picture = (data_block){.layout = self->got.layout};
    memcpy(picture->size, self->got.size, sizeof(picture->size));
    data_layout_set_format(&run->scratch, &picture->layout, TREADLE_FORMAT_RGBA8);

    /* The verdict stands even where the picture cannot be written. */
    treadle_error error = {0};
    if (data_block_allocate(picture, self->got.count, &error)) {
        for (size_t texel = 0; texel < picture->count; texel++)
            paint_texel(self, texel, data_block_element(picture, texel));
        data_file_write(&run->scratch, picture, path, NULL, &error);
    }
    bool is_written = !failed(&error);
    if (!is_written && treadle_report_count(error.report))
        report_warning(run->error, KIND_FILE, &self->verdict->location, "%s",
                       treadle_report_get(error.report, 0)->message);
    treadle_error_clear(&error);
    return is_written ? path : NULL;
}
