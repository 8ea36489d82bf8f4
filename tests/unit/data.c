/* data.c: seeded properties of src/data. What users see of the same code is in command/test_data_files.py. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/os_private.h"
#include "data/file.h"
#include "support/system.h"

typedef struct fixture {
    arena memory;
    treadle_error error;
    uint64_t random_state;
    const char *folder;
} fixture;

static int set_up(void **state)
{
    fixture *self = *state = calloc(1, sizeof(fixture));
    self->random_state = 0x2545f4914f6cdd1d;
    self->folder = scratch_folder_create(&self->memory);
    return 0;
}

static int tear_down(void **state)
{
    fixture *self = *state;
    scratch_folder_remove(self->folder);
    treadle_error_clear(&self->error);
    arena_release(&self->memory);
    free(self);
    return 0;
}

static uint64_t next_random(fixture *self)
{
    self->random_state ^= self->random_state << 13;
    self->random_state ^= self->random_state >> 7;
    return self->random_state ^= self->random_state << 17;
}

static size_t significant_digits(const char *spelling)
{
    size_t first = strcspn(spelling, "123456789"), end = strcspn(spelling, "e"), count = 0;
    while (end > first && strchr("0.", spelling[end - 1]))
        end--;
    for (size_t i = first; i < end; i++)
        count += spelling[i] != '.';
    return count;
}

static void floats_read_back_from_their_shortest_text(void **state)
{
    for (int i = 0; i < 30000; i++) {
        uint32_t bits = (uint32_t)next_random(*state);
        float value;
        memcpy(&value, &bits, sizeof(value));
        char spelling[SCALAR_TEXT_BYTES], shorter[SCALAR_TEXT_BYTES];
        treadle_value parsed;
        value_format(value_from_bits(TREADLE_SCALAR_FLOAT, bits), spelling);
        assert_true(number_parse(spelling, true, &parsed));
        assert_true(isnan(value) ? isnan(value_to_double(parsed))
                                 : (float)treadle_value_convert(parsed, TREADLE_SCALAR_FLOAT).real == value &&
                                       strtof(spelling, NULL) == value);
        /* A whole number may be written out in full. */
        size_t digit_count = significant_digits(spelling);
        if (isfinite(value) && digit_count > 1 && strpbrk(spelling, ".e")) {
            snprintf(shorter, sizeof(shorter), "%.*e", (int)MIN(digit_count - 2, 9), value);
            assert_true(strtof(shorter, NULL) != value);
        }
    }
}

static void doubles_read_back(void **state)
{
    for (int i = 0; i < 20000; i++) {
        uint64_t bits = next_random(*state);
        double value;
        memcpy(&value, &bits, sizeof(value));
        char spelling[SCALAR_TEXT_BYTES];
        treadle_value parsed;
        value_format(value_of_double(value), spelling);
        assert_true(number_parse(spelling, false, &parsed));
        assert_true(isnan(value) ? isnan(value_to_double(parsed)) : value_to_double(parsed) == value);
    }
}

static void decimals_parse_as_the_c_library_does(void **state)
{
    for (int i = 0; i < 50000; i++) {
        char spelling[24] = {0};
        size_t length = 2 + next_random(*state) % 18;
        for (size_t j = 0; j < length; j++)
            spelling[j] = (char)('0' + next_random(*state) % 10);
        spelling[next_random(*state) % (length + 1)] = '.';
        treadle_value parsed;
        assert_true(number_parse(spelling, false, &parsed) && value_to_double(parsed) == strtod(spelling, NULL));
        assert_true(number_parse(spelling, true, &parsed) &&
                    (float)treadle_value_convert(parsed, TREADLE_SCALAR_FLOAT).real == strtof(spelling, NULL));
    }
}

static void text_rounds_to_a_float_once(void **state)
{
    (void)state;
    /* A hair above halfway from 1 to the next float. The nearest double is halfway, which would round down. */
    treadle_value parsed;
    assert_true(number_parse("1.00000005960464477539062500000001", true, &parsed));
    assert_true((float)treadle_value_convert(parsed, TREADLE_SCALAR_FLOAT).real == 1 + 0x1p-23f);
}

static void only_numbers_parse(void **state)
{
    (void)state;
    static const char *const words[] = {"",   "-",     ".",  "1e",  "1.5x", "1 2", "--1",
                                        "0x", "1e999", "e5", "1,5", "nano", " 1",  "1f"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        assert_false(number_parse(words[i], false, &(treadle_value){0}));
}

static data_block empty_texture(fixture *self, treadle_format format)
{
    data_block block = {.layout = {.name = "Texture", .is_texture = true}, .size = {19, 13, 1}};
    data_layout_set_format(&self->memory, &block.layout, format);
    return block;
}

static data_block random_texture(fixture *self, treadle_format format)
{
    data_block block = empty_texture(self, format);
    assert_true(data_block_allocate(&block, data_texel_count(block.size), &self->error));
    for (size_t i = 0; i < data_block_size_bytes(&block); i++)
        block.bytes[i] = (uint8_t)(next_random(self) >> 32);
    static const double specials[] = {NAN, INFINITY, -INFINITY, -0.0};
    for (size_t i = 0; block.layout.columns->type == DATA_FLOAT && i < COUNT_OF(specials); i++)
        data_store(&block.layout, block.layout.columns, data_block_element(&block, i), value_of_double(specials[i]));
    return block;
}

static void assert_round_trip(fixture *self, const data_block *block, const char *name)
{
    const char *path = os_path_join(&self->memory, self->folder, name);
    data_block copy = empty_texture(self, block->layout.format);
    data_file_write(&self->memory, block, path, NULL, &self->error);
    data_file_read(&self->memory, &copy, path, false, &self->error);
    assert_string_equal(treadle_error_message(&self->error), "");
    for (size_t i = 0; i < data_block_scalar_count(block); i++) {
        double wanted = value_to_double(data_block_value(block, i)), got = value_to_double(data_block_value(&copy, i));
        if (isnan(wanted) ? !isnan(got) : wanted != got || !signbit(wanted) != !signbit(got))
            fail_msg("%s through %s: %g became %g", treadle_format_get_info(block->layout.format)->name, name, wanted,
                     got);
    }
    data_block_release(&copy);
}

static void every_format_survives_every_file_that_holds_it(void **state)
{
    fixture *self = *state;
    const treadle_format_info *info;
    for (treadle_format format = TREADLE_FORMAT_R8; (info = treadle_format_get_info(format)); format++) {
        data_block block = random_texture(self, format);
        assert_round_trip(self, &block, "trip.csv");
        assert_round_trip(self, &block, "trip.tsv");
        assert_round_trip(self, &block, "trip.npy");
        assert_round_trip(self, &block, "trip.bin");
        assert_round_trip(self, &block, "trip.dds");
        assert_round_trip(self, &block, "trip.ktx2");
        data_type type = block.layout.columns->type;
        if (type == DATA_UNORM || (type == DATA_UINT && info->bits[0] <= 16))
            assert_round_trip(self, &block, "trip.png");
        data_block_release(&block);
    }
}

static bool read_bytes_as(fixture *self, const char *path, const char *bytes, size_t size_bytes)
{
    os_file_remove(path);
    FILE *stream = os_file_create(path, NULL);
    assert_non_null(stream);
    fwrite(bytes, 1, size_bytes, stream);
    fclose(stream);
    arena memory = {0};
    treadle_error error = {0};
    data_block block = empty_texture(self, TREADLE_FORMAT_RGBA32F);
    bool is_read = data_file_read(&memory, &block, path, false, &error);
    assert_true(is_read ? block.count == data_texel_count(block.size)
                        : strstr(treadle_error_message(&error), path) != NULL);
    data_block_release(&block);
    treadle_error_clear(&error);
    arena_release(&memory);
    return is_read;
}

static void a_cut_file_is_refused_and_a_damaged_one_is_safe(void **state)
{
    static const char *const names[] = {"cut.csv", "cut.npy", "cut.bin",  "cut.png", "cut.jpg",
                                        "cut.hdr", "cut.dds", "cut.ktx2", "cut.exr"};
    fixture *self = *state;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = os_path_join(&self->memory, self->folder, names[i]);
        data_block source = random_texture(self, i < 3 ? TREADLE_FORMAT_RGBA32F : TREADLE_FORMAT_RGBA8);
        size_t size_bytes;
        assert_true(data_file_write(&self->memory, &source, path, NULL, &self->error));
        char *bytes = os_file_read(&self->memory, path, 1u << 20, &size_bytes, &self->error);
        assert_true(read_bytes_as(self, path, bytes, size_bytes));
        /* A text that is cut in its last number is still a table, and a PNG's last four bytes guard no data. */
        size_t longest = size_bytes - (i == 0 ? 20 : i == 3 ? 5 : 1);
        for (size_t length = 0; length <= longest;
             length += length < 16 || length + 32 > longest ? 1 : 1 + next_random(self) % 97)
            if (read_bytes_as(self, path, bytes, length))
                fail_msg("%zu of the %zu bytes of %s were accepted", length, size_bytes, names[i]);
        for (int round = 0; round < 50; round++) {
            char *damaged = arena_copy(&self->memory, bytes, size_bytes);
            damaged[next_random(self) % (round % 2 ? 128 : size_bytes)] = (char)(next_random(self) >> 32);
            read_bytes_as(self, path, damaged, size_bytes);
        }
        data_block_release(&source);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_read_back_from_their_shortest_text),
        cmocka_unit_test(doubles_read_back),
        cmocka_unit_test(decimals_parse_as_the_c_library_does),
        cmocka_unit_test(text_rounds_to_a_float_once),
        cmocka_unit_test(only_numbers_parse),
        cmocka_unit_test(every_format_survives_every_file_that_holds_it),
        cmocka_unit_test(a_cut_file_is_refused_and_a_damaged_one_is_safe),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
