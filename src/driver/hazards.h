/* hazards.h: races between commands, which only the program's own barriers, semaphores and waits put in order.
 * Without the checker, all of this does nothing. */
#ifndef TREADLE_DRIVER_HAZARDS_H
#define TREADLE_DRIVER_HAZARDS_H

#include "driver/driver.h"

typedef enum stage {
    STAGE_OF_DISPATCH = 1,
    STAGE_OF_TRANSFER = 2,
    STAGE_OF_ARGUMENTS = 4, /* where an indirect dispatch reads its counts */
    STAGE_OF_OTHERS = 8,    /* nothing runs in these, but barriers chain through them */
    EVERY_STAGE = 15,
} stage;

/* Addresses in the process, so that it does not matter through which buffer or image memory is reached. */
typedef struct span {
    uintptr_t begin, end;
} span;

typedef struct memory_access {
    device_access kind;
    stage stage;
    const span *spans; /* rising, and apart */
    size_t span_count;
    const char *who;         /* "the dispatch of 'blur'", "vkCmdCopyBuffer" */
    const char *resource;    /* the shader's variable, or NULL */
    treadle_location where;  /* in the shader */
    const char *instruction; /* where that has no line, or NULL */
    uintptr_t origin;        /* of the resource, from which a message counts bytes */
} memory_access;

typedef struct dependency {
    unsigned from_stages, to_stages; /* which stages it puts in order */
    unsigned flushed_stages;         /* whose writes it makes available */
    unsigned refreshed_stages;       /* to which it makes those visible */
    span memory;                     /* where it does those two */
} dependency;

struct hazards *hazards_create(treadle_error *error);
void hazards_destroy(struct hazards *all);
void hazards_start_submission(VkQueue queue);
/* Applies to the queue's commands up to that number. */
void hazards_add_dependency(VkQueue queue, const dependency *order, uint64_t last_command);
/* With `engine_lock` held. Reports what the running command's access races with, and remembers it. */
void hazards_add_access(VkQueue queue, const memory_access *access, treadle_error *error);
/* The same for a transfer, with no lock held. */
void hazards_add_transfer(VkQueue queue, const char *who, device_access kind, const void *data, size_t size_bytes);

#endif
