/* peer.h: what main.c asks of a peer. Each of the other files, linked with main.c, makes one runner. */
#ifndef TREADLE_BENCH_PEER_H
#define TREADLE_BENCH_PEER_H

#include <stddef.h>
#include <stdint.h>

enum { MOST_RESOURCES = 16 };

typedef enum resource_kind {
    RESOURCE_BUFFER,
    RESOURCE_TEXTURE,
    RESOURCE_WRITTEN_TEXTURE,
    RESOURCE_SAMPLER
} resource_kind;
typedef enum texel_format { TEXEL_R32F, TEXEL_R32UI, TEXEL_RGBA32F, TEXEL_RGBA8 } texel_format;

typedef struct resource {
    resource_kind kind; /* a sampler is linear and clamped */
    texel_format format;
    uint32_t binding, width, height;
    void *data; /* aligned to a page */
    size_t size_bytes;
} resource;

typedef struct task {
    const char *name;
    void *code; /* the contents of the code file, and a NUL */
    size_t code_bytes;
    uint32_t groups[3];
    resource resources[MOST_RESOURCES];
    uint32_t resource_count;
} task;

typedef struct peer peer;

/* A runner lives for one kernel, so the end of the process releases everything. */
peer *peer_prepare(const task *work);
/* Dispatches, and waits. */
void peer_dispatch(peer *self);
/* Brings the resource's contents into its `data`. */
void peer_read(peer *self, const task *work, uint32_t index);

_Noreturn void fail(const char *what);
void *allocate(size_t size_bytes);

#endif
