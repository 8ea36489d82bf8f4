/* measure.h: how overhead.c and overhead.cu both measure and report. */
#ifndef TREADLE_BENCH_MEASURE_H
#define TREADLE_BENCH_MEASURE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CHAIN_LENGTH = 1000, TRANSFER_BYTES = 256 << 20, SAMPLE_LIMIT = 20000 };

/* Each waits for its work. The transfers take ordinary memory of TRANSFER_BYTES. */
typedef struct subject {
    void (*dispatch_empty)(void);
    void (*dispatch_chain)(void);
    void (*upload)(void);
    void (*read_back)(void);
} subject;

static inline double now_seconds(void)
{
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median over half a second, after one call to warm up. */
static inline double median_seconds(void (*work)(void))
{
    static double samples[SAMPLE_LIMIT];
    size_t count = 0;
    work();
    for (double end = now_seconds() + 0.5; count < SAMPLE_LIMIT && (count < 5 || now_seconds() < end); count++) {
        double start = now_seconds();
        work();
        samples[count] = now_seconds() - start;
    }
    qsort(samples, count, sizeof *samples, ascending);
    return samples[count / 2];
}

static inline void report(const char *name, subject work)
{
    printf("%s: dispatch and wait %.1f us", name, median_seconds(work.dispatch_empty) * 1e6);
    printf(", %d dependent dispatches %.2f ms", CHAIN_LENGTH, median_seconds(work.dispatch_chain) * 1e3);
    printf(", upload %.1f GB/s", TRANSFER_BYTES / median_seconds(work.upload) * 1e-9);
    printf(", read-back %.1f GB/s\n", TRANSFER_BYTES / median_seconds(work.read_back) * 1e-9);
}

#endif
