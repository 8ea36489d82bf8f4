/* cache.c: the kernel cache's files: damage, strangers, other processes and the limit on size. */
#define _GNU_SOURCE
#include <ftw.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"
#include "cpu/cache.h"
#include "support/outcome.h"

enum { ENTRY_BYTES = 1000 };

typedef struct fixture {
    char folder[64];
    arena memory;
} fixture;

static int create_folder(void **state)
{
    fixture *f = *state = calloc(1, sizeof *f);
    if (!f)
        return 1;
    snprintf(f->folder, sizeof f->folder, "/tmp/treadle-cache-XXXXXX");
    return !mkdtemp(f->folder);
}

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info;
    (void)kind;
    (void)place;
    return remove(path);
}

static int remove_folder(void **state)
{
    fixture *f = *state;
    int status = nftw(f->folder, remove_one, 4, FTW_DEPTH | FTW_PHYS);
    arena_release(&f->memory);
    free(f);
    return status;
}

static cache_key key_of(uint32_t number)
{
    cache_key key = {0};
    cache_key_add(&key, &number, sizeof number);
    return key;
}

static void put(fixture *f, uint32_t number, size_t limit_bytes)
{
    char data[ENTRY_BYTES];
    memset(data, (int)number, sizeof data);
    cache_write(&f->memory, f->folder, key_of(number), data, sizeof data, limit_bytes);
}

/* Whatever is found must be whole. */
static bool has(fixture *f, uint32_t number)
{
    char wanted[ENTRY_BYTES];
    memset(wanted, (int)number, sizeof wanted);
    size_t size_bytes = 0;
    const void *data = cache_read(&f->memory, f->folder, key_of(number), &size_bytes);
    assert_true(!data || (size_bytes == ENTRY_BYTES && memcmp(data, wanted, ENTRY_BYTES) == 0));
    return data != NULL;
}

static glob_t list_entries(fixture *f)
{
    glob_t found;
    assert_int_equal(glob(arena_format(&f->memory, "%s/*/*", f->folder), 0, NULL, &found), 0);
    return found;
}

static void damage_is_a_miss_that_the_next_write_mends(void **state)
{
    fixture *f = *state;
    assert_false(has(f, 1));
    put(f, 1, CACHE_LIMIT_BYTES);
    assert_false(has(f, 2));
    glob_t entries = list_entries(f);
    for (long place = 0; place < ENTRY_BYTES; place += 111) {
        assert_true(has(f, 1));
        FILE *file = fopen(entries.gl_pathv[0], "r+b");
        assert_non_null(file);
        fseek(file, place, SEEK_SET);
        int byte = fgetc(file);
        fseek(file, place, SEEK_SET);
        fputc(byte ^ 4, file);
        fclose(file);
        assert_false(has(f, 1));
        put(f, 1, CACHE_LIMIT_BYTES);
        assert_int_equal(truncate(entries.gl_pathv[0], place), 0);
        assert_false(has(f, 1));
        put(f, 1, CACHE_LIMIT_BYTES);
    }
    globfree(&entries);
}

static void a_folder_that_others_can_write_is_not_used(void **state)
{
    fixture *f = *state;
    put(f, 1, CACHE_LIMIT_BYTES);
    assert_int_equal(chmod(f->folder, 0777), 0);
    put(f, 2, CACHE_LIMIT_BYTES);
    assert_false(has(f, 1));
    assert_int_equal(chmod(f->folder, 0700), 0);
    assert_true(has(f, 1));
    assert_false(has(f, 2));
}

static void the_size_stays_within_the_limit(void **state)
{
    enum { LIMIT_ENTRIES = 64 };
    fixture *f = *state;
    for (uint32_t number = 0; number < 5 * LIMIT_ENTRIES; number++) {
        put(f, number, (size_t)LIMIT_ENTRIES * ENTRY_BYTES);
        assert_true(has(f, number));
    }
    glob_t entries = list_entries(f);
    assert_in_range(entries.gl_pathc, LIMIT_ENTRIES / 2, LIMIT_ENTRIES);
    globfree(&entries);
}

static void processes_that_write_at_once_never_show_half_an_entry(void **state)
{
    enum { PROCESS_COUNT = 3 };
    fixture *f = *state;
    put(f, 7, CACHE_LIMIT_BYTES);
    for (int i = 0; i < PROCESS_COUNT; i++) {
        if (fork())
            continue;
        bool is_whole = true;
        for (int round = 0; round < 100; round++) {
            put(f, 7, CACHE_LIMIT_BYTES);
            is_whole &= has(f, 7);
        }
        _exit(!is_whole);
    }
    for (int i = 0, status = -1; i < PROCESS_COUNT; i++) {
        wait(&status);
        assert_int_equal(status, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(damage_is_a_miss_that_the_next_write_mends, create_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_folder_that_others_can_write_is_not_used, create_folder, remove_folder),
        cmocka_unit_test_setup_teardown(the_size_stays_within_the_limit, create_folder, remove_folder),
        cmocka_unit_test_setup_teardown(processes_that_write_at_once_never_show_half_an_entry, create_folder,
                                        remove_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
