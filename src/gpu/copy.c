/* copy.c: large copies to and from staging memory. One core moves a fraction of what the bus does, so a few share it.
 */
#include "gpu/work.h"

#include <string.h>

#include "base/os_thread.h"

enum { CHUNK_BYTES = 128 << 10, SHARED_FROM_BYTES = 1 << 20, THREAD_LIMIT = 6 };

typedef struct copy {
    char *to;
    const char *from;
    size_t size_bytes;
    atomic_size_t claimed_bytes;
} copy;

static void copy_chunks(void *context, uint32_t helper)
{
    (void)helper;
    copy *job = context;
    for (size_t at; (at = atomic_fetch_add(&job->claimed_bytes, CHUNK_BYTES)) < job->size_bytes;)
        memcpy(job->to + at, job->from + at, MIN(job->size_bytes - at, CHUNK_BYTES));
}

void gpu_copy_bytes(pool **helpers, void *to, const void *from, size_t size_bytes)
{
    if (size_bytes >= SHARED_FROM_BYTES && !*helpers)
        *helpers = pool_create(MIN(os_processor_count(), THREAD_LIMIT) - 1);
    if (size_bytes < SHARED_FROM_BYTES || !*helpers) {
        memcpy(to, from, size_bytes);
        return;
    }
    copy job = {to, from, size_bytes, 0};
    pool_open(*helpers, copy_chunks, &job);
    copy_chunks(&job, 0);
    pool_close(*helpers);
}
