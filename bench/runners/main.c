/* main.c: times one kernel on one peer, for compare.py.
 *
 *     RUNNER NAME CODE_FILE X,Y,Z OUTPUT_INDEX OUTPUT_FILE KIND,FORMAT,BINDING,WIDTH,HEIGHT,FILE ...
 *
 * Saves the output of the first dispatch, and prints the least milliseconds that a later one took. */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "peer.h"

/* As `treadle bench` does. */
enum { BUDGET_MS = 500, LEAST_REPEATS = 3 };
enum { PAGE_BYTES = 4096, FIRST_RESOURCE = 6 };

_Noreturn void fail(const char *what)
{
    fprintf(stderr, "failed: %s\n", what);
    exit(1);
}

void *allocate(size_t size_bytes)
{
    size_t rounded = (size_bytes / PAGE_BYTES + 1) * PAGE_BYTES;
    void *memory = aligned_alloc(PAGE_BYTES, rounded);
    if (!memory)
        fail("out of memory");
    return memset(memory, 0, rounded);
}

static void *read_file(const char *path, size_t *size_bytes)
{
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0)
        fail(path);
    *size_bytes = (size_t)ftell(file);
    rewind(file);
    void *data = allocate(*size_bytes + 1);
    if (fread(data, 1, *size_bytes, file) != *size_bytes)
        fail(path);
    fclose(file);
    return data;
}

static void write_file(const char *path, const resource *output)
{
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(output->data, 1, output->size_bytes, file) != output->size_bytes || fclose(file) != 0)
        fail(path);
}

static resource read_resource(const char *description)
{
    resource read = {0};
    unsigned kind, format;
    int path_start = 0;
    sscanf(description, "%u,%u,%u,%u,%u,%n", &kind, &format, &read.binding, &read.width, &read.height, &path_start);
    if (path_start == 0)
        fail(description);
    read.kind = (resource_kind)kind;
    read.format = (texel_format)format;
    if (read.kind != RESOURCE_SAMPLER)
        read.data = read_file(description + path_start, &read.size_bytes);
    return read;
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int count, char **arguments)
{
    task work = {0};
    uint32_t output;
    if (count < FIRST_RESOURCE || count > FIRST_RESOURCE + MOST_RESOURCES ||
        sscanf(arguments[3], "%u,%u,%u", &work.groups[0], &work.groups[1], &work.groups[2]) != 3 ||
        sscanf(arguments[4], "%u", &output) != 1 || output >= (uint32_t)(count - FIRST_RESOURCE))
        fail("the arguments are not as the top of main.c describes");
    work.name = arguments[1];
    work.code = read_file(arguments[2], &work.code_bytes);
    for (int i = FIRST_RESOURCE; i < count; i++)
        work.resources[work.resource_count++] = read_resource(arguments[i]);

    peer *self = peer_prepare(&work);
    peer_dispatch(self);
    peer_read(self, &work, output);
    write_file(arguments[5], &work.resources[output]);

    double least_ms = INFINITY, deadline_ms = now_ms() + BUDGET_MS;
    for (int repeat = 0; repeat < LEAST_REPEATS || now_ms() < deadline_ms; repeat++) {
        double start_ms = now_ms();
        peer_dispatch(self);
        least_ms = fmin(least_ms, now_ms() - start_ms);
    }
    printf("%.6f\n", least_ms);
    return 0;
}
