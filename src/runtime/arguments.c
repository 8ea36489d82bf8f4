/* arguments.c: the checks that many public calls share. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "runtime/runtime.h"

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

treadle_sampler treadle_sampler_parse(const char *words, treadle_error *error)
{
    treadle_sampler sampler = {0};
    if (!given(words, "sampler's text", error))
        return sampler;
    for (uint32_t axis = 0; *(words += strspn(words, ", ")) && !failed(error); words += strcspn(words, ", ")) {
        char word[64];
        snprintf(word, sizeof word, "%.*s", (int)MIN(strcspn(words, ", "), sizeof word - 1), words);
        int filter = names_find(filter_names, word), address = names_find(address_names, word);
        if (filter >= 0)
            sampler.min_filter = sampler.mag_filter = sampler.mip_filter = (treadle_filter)filter;
        else if (address < 0 || axis == 3)
            diagnostic_help(report_error(error, KIND_USAGE, NULL, "'%s' does not belong in the sampler", word),
                            "give point or linear, and clamp, wrap, mirror or border");
        else
            for (uint32_t later = axis++; later < 3; later++)
                sampler.address[later] = (treadle_address)address;
    }
    return sampler;
}

bool check_new_resource(const treadle_device *device, const void *data, const void *memory, treadle_error *error)
{
    if (!device->functions->buffer_create)
        report_error(error, KIND_UNSUPPORTED, NULL, "the device '%s' only compiles, and has no buffers or textures",
                     device->info.name);
    else if (memory && data)
        report_error(error, KIND_USAGE, NULL, "give either `data` to copy or `memory` to use in place, not both");
    else if (memory && !device_can(device, TREADLE_CAN_SHARE_MEMORY))
        diagnostic_help(report_error(error, KIND_UNSUPPORTED, NULL, "only the CPU device can use memory in place"),
                        "give the bytes as `data`, and read the result back");
    return !failed(error);
}
