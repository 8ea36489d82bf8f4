/* arguments.c: the checks and hints that many public calls share. */
#include <math.h>
#include <string.h>

#include "runtime/runtime.h"

enum { MOST_NAMES_LISTED = 12 };

void report_null_argument(const char *what, treadle_error *error)
{
    report_error(error, KIND_USAGE, NULL, "the %s is NULL", what);
}

bool bytes_are_zero(const void *data, size_t size_bytes)
{
    const uint8_t *bytes = data;
    return !size_bytes || (!bytes[0] && !memcmp(bytes, bytes + 1, size_bytes - 1));
}

bool check_reserved(const void *reserved, size_t size_bytes, const char *what, treadle_error *error)
{
    if (bytes_are_zero(reserved, size_bytes))
        return true;
    diagnostic_help(report_error(error, KIND_USAGE, NULL, "the reserved fields of a %s are not zero", what),
                    "start from an initialiser such as `%s value = {0};`", what);
    return false;
}

bool check_same_device(const treadle_device *a, const treadle_device *b, const char *what, treadle_error *error)
{
    if (a != b)
        report_error(error, KIND_USAGE, NULL, "the %s belongs to another device", what);
    return a == b;
}

bool check_sampler(const treadle_sampler *sampler, treadle_error *error)
{
    bool is_valid = (unsigned)sampler->min_filter <= TREADLE_FILTER_POINT &&
                    (unsigned)sampler->mag_filter <= TREADLE_FILTER_POINT &&
                    (unsigned)sampler->mip_filter <= TREADLE_FILTER_POINT &&
                    (unsigned)sampler->compare <= TREADLE_COMPARE_ALWAYS;
    for (int axis = 0; axis < 3; axis++)
        is_valid &= (unsigned)sampler->address[axis] <= TREADLE_ADDRESS_MIRROR_ONCE;
    if (!is_valid)
        report_error(error, KIND_USAGE, NULL, "the sampler has an unknown filter, address mode or comparison");
    else if (isnan(sampler->lod_bias) || isnan(sampler->min_lod) || isnan(sampler->max_lod))
        report_error(error, KIND_USAGE, NULL, "the sampler has a level of detail that is NaN");
    else if (sampler->has_max_lod && sampler->max_lod < sampler->min_lod)
        report_error(error, KIND_USAGE, NULL, "the sampler's max_lod is below its min_lod");
    return !failed(error) && check_reserved(sampler->reserved, sizeof sampler->reserved, "treadle_sampler", error);
}

bool check_new_resource(const treadle_device *device, const void *data, const void *memory, treadle_error *error)
{
    if (!device->functions->buffer_create)
        report_error(error, KIND_UNSUPPORTED, NULL, "the device '%s' only compiles, and has no buffers or textures",
                     device->info.name);
    else if (memory && data)
        report_error(error, KIND_USAGE, NULL, "give either `data` to copy or `memory` to use in place, not both");
    else if (memory && !device->private_state->is_cpu)
        diagnostic_help(report_error(error, KIND_UNSUPPORTED, NULL, "only the CPU device can use memory in place"),
                        "give the bytes as `data`, and read the result back");
    return !failed(error);
}

void name_search_offer(name_search *search, const char *candidate)
{
    if (!candidate)
        return;
    suggestion_offer(&search->nearest, candidate);
    if (search->count < MOST_NAMES_LISTED)
        text_format(&search->listed, "%s%s", search->count ? ", " : "", candidate);
    else if (search->count == MOST_NAMES_LISTED)
        text_format(&search->listed, ", ...");
    search->count++;
}

void name_search_finish(name_search *search, const char *plural, diagnostic *subject)
{
    if (search->nearest.best)
        diagnostic_help(subject, "did you mean '%s'?", search->nearest.best);
    else if (search->count)
        diagnostic_help(subject, "the %s are: %s", plural, text_string(&search->listed));
    text_release(&search->listed);
}
