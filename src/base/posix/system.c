/* system.c: time, memory pages and shared libraries on POSIX systems. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#if defined(__APPLE__)
#include <mach-o/loader.h>
#include <pthread.h>
#else
#include <link.h>
#endif

#include "base/os.h"

enum { NS_PER_SECOND = 1000000000, HUGE_PAGE_BYTES = 2 << 20, LINE_BYTES = 64 };

uint64_t os_time_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void os_sleep_ns(uint64_t duration_ns)
{
    struct timespec duration = {(time_t)(duration_ns / NS_PER_SECOND), (long)(duration_ns % NS_PER_SECOND)};
    nanosleep(&duration, NULL);
}

static char *map_pages(size_t size_bytes)
{
    void *pages = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

/* On huge pages, two arrays that start alike agree in all the address bits that the processor compares between a load
 * and the stores before it. Each load of a stencil then waits for the last store, so arrays start at different places.
 */
static size_t next_skew_bytes(size_t page_bytes)
{
    enum { SKEW_COUNT = 8, SKEW_STEP_BYTES = 28 << 10 };
    static atomic_uint turn;
    return atomic_fetch_add(&turn, 1) % SKEW_COUNT * ROUND_UP((size_t)SKEW_STEP_BYTES, page_bytes);
}

void *os_pages_allocate(size_t size_bytes)
{
    if (size_bytes < HUGE_PAGE_BYTES || size_bytes > SIZE_MAX / 2)
        return map_pages(MAX(size_bytes, 1));
    /* Only aligned ranges become huge pages, so map more and trim both ends. */
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE), skew_bytes = next_skew_bytes(page_bytes);
    size_t kept_bytes = ROUND_UP(skew_bytes + size_bytes, page_bytes);
    char *pages = map_pages(kept_bytes + HUGE_PAGE_BYTES);
    if (!pages)
        return NULL;
    size_t lead_bytes = ROUND_UP((uintptr_t)pages, HUGE_PAGE_BYTES) - (uintptr_t)pages;
    if (lead_bytes)
        munmap(pages, lead_bytes);
    pages += lead_bytes;
    munmap(pages + kept_bytes, HUGE_PAGE_BYTES - lead_bytes);
#ifdef MADV_HUGEPAGE
    madvise(pages, kept_bytes, MADV_HUGEPAGE);
#endif
    return pages + skew_bytes;
}

void os_pages_release(void *pages, size_t size_bytes)
{
    size_t skew_bytes = size_bytes < HUGE_PAGE_BYTES ? 0 : (uintptr_t)pages % HUGE_PAGE_BYTES;
    if (pages)
        munmap((char *)pages - skew_bytes, MAX(size_bytes, 1) + skew_bytes);
}

void *os_lines_allocate(size_t size_bytes)
{
    void *lines = aligned_alloc(LINE_BYTES, ROUND_UP(size_bytes, LINE_BYTES));
    return lines ? memset(lines, 0, size_bytes) : NULL;
}

void os_lines_release(void *lines)
{
    free(lines);
}

/* Apple's hardened runtime runs only MAP_JIT pages, which each thread sees as either writable or runnable. */
void *os_code_allocate(size_t size_bytes)
{
#if defined(__APPLE__) && defined(__aarch64__)
    void *pages = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON | MAP_JIT, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    pthread_jit_write_protect_np(false);
    return pages;
#else
    return map_pages(size_bytes);
#endif
}

bool os_code_finish(void *pages, size_t size_bytes)
{
    __builtin___clear_cache((char *)pages, (char *)pages + size_bytes);
#if defined(__APPLE__) && defined(__aarch64__)
    pthread_jit_write_protect_np(true);
    return true;
#else
    return !mprotect(pages, size_bytes, PROT_READ | PROT_EXEC);
#endif
}

void os_code_release(void *pages, size_t size_bytes)
{
    if (pages)
        munmap(pages, size_bytes);
}

#if defined(__APPLE__)
const void *os_build_id(size_t *size_bytes)
{
    static const char ours;
    Dl_info module;
    const struct mach_header_64 *header = dladdr(&ours, &module) ? module.dli_fbase : NULL;
    const char *at = header ? (const char *)(header + 1) : NULL;
    for (uint32_t i = 0; header && i < header->ncmds; i++) {
        const struct uuid_command *command = (const void *)at;
        *size_bytes = sizeof command->uuid;
        if (command->cmd == LC_UUID)
            return command->uuid;
        at += command->cmdsize;
    }
    *size_bytes = 0;
    return NULL;
}
#else
typedef struct build_id {
    const void *bytes;
    size_t size_bytes;
} build_id;

static int find_build_id(struct dl_phdr_info *module, size_t size_bytes, void *context)
{
    (void)size_bytes;
    build_id found = {0};
    bool is_ours = false;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        uintptr_t start = module->dlpi_addr + part->p_vaddr;
        is_ours |= part->p_type == PT_LOAD && (uintptr_t)find_build_id - start < part->p_memsz;
        for (uintptr_t at = start; part->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= start + part->p_memsz;) {
            const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at; /* NOLINT(performance-no-int-to-ptr) */
            const char *text = (const char *)(note + 1) + ROUND_UP((size_t)note->n_namesz, 4);
            if (note->n_type == NT_GNU_BUILD_ID)
                found = (build_id){text, note->n_descsz};
            at = (uintptr_t)text + ROUND_UP((size_t)note->n_descsz, 4);
        }
    }
    if (is_ours)
        *(build_id *)context = found;
    return is_ours;
}

const void *os_build_id(size_t *size_bytes)
{
    build_id found = {0};
    dl_iterate_phdr(find_build_id, &found);
    *size_bytes = found.size_bytes;
    return found.bytes;
}
#endif

void *os_library_open(const char *name)
{
    return dlopen(name, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
}

os_function os_library_find(void *library, const char *symbol)
{
    void *address = dlsym(library, symbol);
    os_function function;
    memcpy(&function, &address, sizeof function);
    return function;
}
