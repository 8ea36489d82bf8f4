/* cache.c: the kernel cache's files: damage, strangers, other writers and the limit on size. */
#include <stdlib.h>
#include <string.h>

#include "base/os_thread.h"
#include "cpu/cache.h"
#include "support/outcome.h"
#include "support/system.h"

enum { ENTRY_BYTES = 1000 };

typedef struct fixture {
    const char *folder;
    arena memory;
    uint32_t miss_count;
} fixture;

static int create_folder(void **state)
{
    fixture *f = *state = calloc(1, sizeof *f);
    if (f)
        f->folder = scratch_folder_create(&f->memory);
    return !f;
}

static int remove_folder(void **state)
{
    fixture *f = *state;
    scratch_folder_remove(f->folder);
    arena_release(&f->memory);
    free(f);
    return 0;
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

typedef struct listing {
    arena *memory;
    const char *folder, *last_file;
    uint32_t file_count;
} listing;

static void visit_entry(void *context, const char *name)
{
    listing *found = context;
    const char *folder = found->folder, *path = found->folder = os_path_join(found->memory, folder, name);
    if (!os_folder_list(path, visit_entry, found)) {
        found->last_file = path;
        found->file_count++;
    }
    found->folder = folder;
}

static listing list_entries(fixture *f)
{
    listing found = {.memory = &f->memory, .folder = f->folder};
    assert_true(os_folder_list(f->folder, visit_entry, &found));
    return found;
}

static void overwrite(const char *path, const char *bytes, size_t size_bytes)
{
    treadle_error error = {0};
    os_output output;
    assert_true(os_output_open(&output, path, &error));
    fwrite(bytes, 1, size_bytes, output.stream);
    assert_true(os_output_close(&output, &error));
}

static void damage_is_a_miss_that_the_next_write_mends(void **state)
{
    fixture *f = *state;
    assert_false(has(f, 1));
    put(f, 1, CACHE_LIMIT_BYTES);
    assert_false(has(f, 2));
    const char *path = list_entries(f).last_file;
    for (size_t place = 0, size_bytes; place < ENTRY_BYTES; place += 111) {
        assert_true(has(f, 1));
        char *bytes = os_file_read(&f->memory, path, CACHE_LIMIT_BYTES, &size_bytes, &(treadle_error){0});
        bytes[place] ^= 4;
        overwrite(path, bytes, size_bytes);
        assert_false(has(f, 1));
        bytes[place] ^= 4;
        overwrite(path, bytes, place);
        assert_false(has(f, 1));
        put(f, 1, CACHE_LIMIT_BYTES);
    }
}

static void a_folder_that_others_can_write_is_not_used(void **state)
{
    fixture *f = *state;
    put(f, 1, CACHE_LIMIT_BYTES);
    folder_share(f->folder, true);
    put(f, 2, CACHE_LIMIT_BYTES);
    assert_false(has(f, 1));
    folder_share(f->folder, false);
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
    assert_in_range(list_entries(f).file_count, LIMIT_ENTRIES / 2, LIMIT_ENTRIES);
}

static void *write_and_read(void *context)
{
    fixture *f = context;
    for (int round = 0; round < 100; round++) {
        put(f, 7, CACHE_LIMIT_BYTES);
        f->miss_count += !has(f, 7);
    }
    return NULL;
}

static void writers_at_once_never_show_half_an_entry(void **state)
{
    enum { WRITER_COUNT = 3 };
    fixture *f = *state, writers[WRITER_COUNT];
    os_thread threads[WRITER_COUNT];
    put(f, 7, CACHE_LIMIT_BYTES);
    for (int i = 0; i < WRITER_COUNT; i++) {
        writers[i] = (fixture){.folder = f->folder};
        assert_true(os_thread_start(&threads[i], write_and_read, &writers[i]));
    }
    for (int i = 0; i < WRITER_COUNT; i++) {
        os_thread_join(threads[i]);
        arena_release(&writers[i].memory);
#if !defined(_WIN32) /* where a file that is being replaced cannot be opened for a moment */
        assert_int_equal(writers[i].miss_count, 0);
#endif
    }
    assert_true(has(f, 7));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(damage_is_a_miss_that_the_next_write_mends, create_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_folder_that_others_can_write_is_not_used, create_folder, remove_folder),
        cmocka_unit_test_setup_teardown(the_size_stays_within_the_limit, create_folder, remove_folder),
        cmocka_unit_test_setup_teardown(writers_at_once_never_show_half_an_entry, create_folder, remove_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
