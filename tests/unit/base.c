/* base.c: arenas, maps, text, files and pages. */
#define _DEFAULT_SOURCE
#include <stdlib.h>
#include <string.h>

#if !defined(_WIN32)
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include "base/map.h"
#include "base/os.h"
#include "base/report.h"
#include "base/text.h"
#include "runtime/runtime.h"
#include "support/outcome.h"
#include "support/system.h"

static void blocks_are_zeroed_aligned_and_apart(void **state)
{
    (void)state;
    enum { COUNT = 300 };
    arena memory = {0};
    uint8_t *blocks[COUNT];
    size_t sizes[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        sizes[i] = i % 50 == 49 ? 300000 + i : i * 37 % 1500;
        blocks[i] = arena_allocate(&memory, sizes[i], 1);
        assert_true(blocks[i] && (uintptr_t)blocks[i] % 16 == 0 && bytes_are_zero(blocks[i], sizes[i]));
        memset(blocks[i], (int)(i % 255 + 1), sizes[i]);
    }
    for (size_t i = 0; i < COUNT; i++) {
        for (size_t at = 0; at < sizes[i]; at += 7)
            assert_int_equal(blocks[i][at], i % 255 + 1);
    }
    assert_null(arena_allocate(&memory, SIZE_MAX / 2, 4));
    assert_int_equal(strlen(arena_format(&memory, "%300d|", 1)), 301);
    assert_string_equal(arena_substring(&memory, "treadle", 5), "tread");
    arena_release(&memory);
}

typedef struct glutton {
    arena memory;
    uint32_t block_count;
    bool inner_was_stopped;
} glutton;

static void allocate_for_ever(void *context)
{
    glutton *work = context;
    while (arena_allocate(&work->memory, 1024, 1))
        work->block_count++;
}

static void allocate_twice_over(void *context)
{
    glutton *work = context;
    work->inner_was_stopped = !arena_protect(&work->memory, allocate_for_ever, work);
    allocate_for_ever(work);
}

static void the_limit_abandons_the_innermost_work(void **state)
{
    (void)state;
    glutton work = {.memory.limit_bytes = 64 << 10};
    assert_false(arena_protect(&work.memory, allocate_twice_over, &work));
    assert_true(work.inner_was_stopped);
    assert_in_range(work.block_count, 60, 64);
    assert_null(arena_allocate(&work.memory, 1024, 1));
    arena_release(&work.memory);
    assert_non_null(arena_allocate(&work.memory, 1024, 1));
    arena_release(&work.memory);
}

static void arrays_and_maps_keep_their_contents_as_they_grow(void **state)
{
    (void)state;
    static char values[5000];
    arena memory = {0};
    ARRAY(uint32_t) keys = {0};
    map table = {0};
    assert_null(map_get(&table, "", 0));
    for (uint32_t i = 0; i < COUNT_OF(values); i++) {
        uint32_t key = i * 2;
        ARRAY_PUSH(&memory, keys, key);
        map_put(&memory, &table, &key, sizeof key, values);
        map_put(&memory, &table, &key, sizeof key, &values[i]);
    }
    assert_int_equal(table.count, COUNT_OF(values));
    for (uint32_t i = 0; i < COUNT_OF(values); i++) {
        assert_ptr_equal(map_get(&table, &keys.items[i], 4), &values[i]);
        assert_null(map_get(&table, &(uint32_t){i * 2 + 1}, 4));
        assert_null(map_get(&table, &keys.items[i], 3));
    }
    map_put(&memory, &table, "", 0, values);
    assert_ptr_equal(map_get(&table, "", 0), values);
    arena_release(&memory);
}

/* The edges of table 3-7 of the Unicode standard. */
static void only_well_formed_utf8_passes(void **state)
{
    (void)state;
    static const struct {
        const char *bytes;
        size_t size;
    } cases[] = {
        {"\x7f", 1},
        {"\x80", 0},
        {"\xc1\xbf", 0},
        {"\xc2\x80", 2},
        {"\xc2", 0},
        {"\xe0\x9f\xbf", 0},
        {"\xe0\xa0\x80", 3},
        {"\xed\x9f\xbf", 3},
        {"\xed\xa0\x80", 0},
        {"\xe2\x82(", 0},
        {"\xff", 0},
        {"\xf0\x8f\xbf\xbf", 0},
        {"\xf4\x8f\xbf\xbf", 4},
        {"\xf4\x90\x80\x80", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(text_character_size(cases[i].bytes, strlen(cases[i].bytes)), cases[i].size);
    text out = {0};
    text_append_utf8(&out, "\xe9t\xc3\xa9", 4);
    text_format(&out, "%200s", "!");
    assert_int_equal(out.length, 206);
    assert_memory_equal(text_string(&out), "\xef\xbf\xbdt\xc3\xa9 ", 7);
    text_release(&out);
}

static const char *suggest(const char *wanted)
{
    static const char *const names[] = {"gWeights", "gWidth", "Result", "SV_GroupID", "x"};
    suggestion search = {.wanted = wanted};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        suggestion_offer(&search, names[i]);
    return search.best ? search.best : "nothing";
}

static void suggestions_are_near_or_absent(void **state)
{
    (void)state;
    assert_string_equal(suggest("gWieghts"), "gWeights");
    assert_string_equal(suggest("RESULT"), "Result");
    assert_string_equal(suggest("SV_GroupIDs"), "SV_GroupID");
    assert_string_equal(suggest("Output"), "nothing");
    assert_string_equal(suggest("y"), "nothing");
}

static void paths(void **state)
{
    (void)state;
    arena memory = {0};
    assert_string_equal(os_path_folder(&memory, "a.hlsl"), ".");
    assert_string_equal(os_path_folder(&memory, "/a.hlsl"), "/");
    assert_string_equal(os_path_folder(&memory, "x/y/a.hlsl"), "x/y");
    assert_string_equal(os_path_join(&memory, ".", "a"), "a");
    assert_string_equal(os_path_join(&memory, "x/", "a"), "x/a");
    assert_string_equal(os_path_join(&memory, "x", "/a"), "/a");
    assert_string_equal(os_path_extension("24. Demo.fx"), ".fx");
    assert_string_equal(os_path_extension("v1.2/shader"), "");
    arena_release(&memory);
}

static void count_entry(void *count, const char *name)
{
    (void)name;
    ++*(int *)count;
}

static bool write_file(const char *path, const char *contents, bool then_fail, treadle_error *error)
{
    os_output output;
    if (!os_output_open(&output, path, error))
        return false;
    fputs(contents, output.stream);
    if (then_fail)
        report_error(error, KIND_DATA, NULL, "halfway");
    return os_output_close(&output, error);
}

static void a_file_is_replaced_whole_or_not_at_all(void **state)
{
    (void)state;
    arena memory = {0};
    treadle_error error = {0};
    char *root = scratch_folder_create(&memory), *folder = os_path_join(&memory, root, "a/b");
    char *path = os_path_join(&memory, folder, "file");
    assert_false(write_file(path, "", false, &error));
    assert_refused(&error, "file", "a/b/file");

    assert_true(os_folder_create(folder, true) && write_file(path, "first", false, &error));
    assert_false(write_file(path, "lost", true, &error));
    assert_refused(&error, "data", "halfway");
    assert_string_equal(os_file_read(&memory, path, 5, NULL, &error), "first");
    assert_null(os_file_read(&memory, path, 4, NULL, &error));
    assert_refused(&error, "too-large", "limit of 4 bytes");
    assert_null(os_file_read(&memory, folder, 100, NULL, &error));
    assert_refused(&error, "file", "a/b");

    int count = 0;
    assert_true(os_folder_list(folder, count_entry, &count));
    assert_int_equal(count, 1);

#if !defined(_WIN32)
    char *link = os_path_join(&memory, folder, "link");
    assert_true(!chmod(path, 0640) && !symlink("file", link) && write_file(link, "second", false, &error));
    assert_string_equal(os_file_read(&memory, path, 100, NULL, &error), "second");
    struct stat status;
    assert_true(!stat(path, &status) && (status.st_mode & 0777) == 0640);
#endif
    scratch_folder_remove(root);
    assert_false(os_file_get_info(root, &(os_file_info){0}));
    arena_release(&memory);
}

static void pages_are_zeroed_and_writable_to_their_end(void **state)
{
    (void)state;
    static const size_t sizes[] = {1, 4097, (2 << 20) + 1};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        uint8_t *pages = os_pages_allocate(sizes[i]);
        assert_true(pages && bytes_are_zero(pages, sizes[i]));
        memset(pages, 1, sizes[i]);
        os_pages_release(pages, sizes[i]);
    }
    assert_null(os_pages_allocate(SIZE_MAX - 100));
}

#if !defined(_WIN32)
static void a_stream_with_no_end_is_refused(void **state)
{
    (void)state;
    arena memory = {0};
    treadle_error error = {0};
    assert_null(os_file_read(&memory, "/dev/zero", 1 << 20, NULL, &error));
    assert_refused(&error, "too-large", "1 MiB");
    arena_release(&memory);
}

static bool is_mapped(uint8_t *byte)
{
    return msync(byte - (uintptr_t)byte % page_bytes(), page_bytes(), MS_ASYNC) == 0;
}

static void large_ranges_start_apart_and_are_released_whole(void **state)
{
    (void)state;
    enum { HUGE_PAGE_BYTES = 2 << 20, SIZE_BYTES = 2 * HUGE_PAGE_BYTES };
    size_t last_start = SIZE_MAX;
    for (int i = 0; i < 20; i++) {
        uint8_t *pages = os_pages_allocate(SIZE_BYTES);
        size_t start = (uintptr_t)pages % HUGE_PAGE_BYTES;
        assert_int_not_equal(start, last_start);
        last_start = start;
        uint8_t *first = pages - start, *last = pages + SIZE_BYTES - 1;
        assert_true(is_mapped(first) && is_mapped(last));
        os_pages_release(pages, SIZE_BYTES);
        assert_false(is_mapped(first) || is_mapped(last));
    }
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_zeroed_aligned_and_apart),
        cmocka_unit_test(the_limit_abandons_the_innermost_work),
        cmocka_unit_test(arrays_and_maps_keep_their_contents_as_they_grow),
        cmocka_unit_test(only_well_formed_utf8_passes),
        cmocka_unit_test(suggestions_are_near_or_absent),
        cmocka_unit_test(paths),
        cmocka_unit_test(a_file_is_replaced_whole_or_not_at_all),
        cmocka_unit_test(pages_are_zeroed_and_writable_to_their_end),
#if !defined(_WIN32)
        cmocka_unit_test(a_stream_with_no_end_is_refused),
        cmocka_unit_test(large_ranges_start_apart_and_are_released_whole),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
