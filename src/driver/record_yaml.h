/* record_yaml.h: a dispatch that is being recorded, and its job file. */
#ifndef TREADLE_DRIVER_RECORD_YAML_H
#define TREADLE_DRIVER_RECORD_YAML_H

#include "driver/dispatch.h"

#define RECORD_CONSTANTS_FILE "constants-%u.bin" /* by the index of the use */

/* One variable, or one element of an array, with what is bound to it. */
typedef struct recorded_use {
    const char *variable;
    const program_binding *binding;
    const device_binding *bound;
    struct recorded_resource *resource; /* NULL for constants that are set, and for a counter */
} recorded_use;

typedef struct recorded_resource {
    const char *name;
    const recorded_use *first;
    const uint8_t *data; /* of a buffer */
    size_t size_bytes;
    bool is_typed; /* it is whole elements of one variable; otherwise it is words */
    bool is_written;
    const uint32_t *counter; /* or NULL */
    uint32_t first_count;
} recorded_resource;

typedef struct recording {
    running_dispatch *run;
    arena *memory;
    const char *folder;
    ARRAY(recorded_use) uses;
    ARRAY(recorded_resource *) resources;
} recording;

static inline bool record_sets_constants(const recorded_use *use)
{
    return use->binding->resource->kind == TREADLE_RESOURCE_CONSTANTS && !use->binding->resource->is_array;
}

/* A lower level is a resource of its own, which the job copies into place. */
const char *record_level_name(const recording *job, const recorded_resource *resource, uint32_t mip);
void record_write_yaml(const recording *job, text *out);

#endif
