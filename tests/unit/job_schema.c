/* job_schema.c: holds schema/job.schema.json to the table of keys, both ways. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cjson/cJSON.h>
#include <cmocka.h>
#include <string.h>

#include "base/os.h"
#include "job/keys.h"

static const char *const sections[] = {
#define X(id, definition, title) definition,
    JOB_SECTIONS(X)
#undef X
};

static int load_schema(void **state)
{
    arena memory = {0};
    treadle_error error = {0};
    size_t size_bytes;
    *state = cJSON_Parse(os_file_read(&memory, "../schema/job.schema.json", 1u << 20, &size_bytes, &error));
    arena_release(&memory);
    treadle_error_clear(&error);
    return *state == NULL;
}

static int free_schema(void **state)
{
    cJSON_Delete(*state);
    return 0;
}

static const cJSON *member(const cJSON *object, const char *name)
{
    const cJSON *found = cJSON_GetObjectItemCaseSensitive(object, name);
    if (!found)
        fail_msg("the schema has no '%s' in '%s'", name, object->string);
    return found;
}

static const cJSON *find_enum(const cJSON *tree)
{
    const cJSON *found = cJSON_GetObjectItemCaseSensitive(tree, "enum");
    for (const cJSON *child = tree->child; child && !found; child = child->next)
        found = find_enum(child);
    return found;
}

static void assert_words(const cJSON *property, const char *const *words)
{
    const cJSON *listed = find_enum(property);
    assert_non_null(listed);
    int count = 0;
    for (; words[count]; count++)
        assert_string_equal(cJSON_GetStringValue(cJSON_GetArrayItem(listed, count)), words[count]);
    assert_int_equal(cJSON_GetArraySize(listed), count);
}

static void each_section_has_exactly_its_keys(void **state)
{
    for (size_t section = 0; section < COUNT_OF(sections); section++) {
        const cJSON *definition = member(member(*state, "definitions"), sections[section]);
        const cJSON *properties = member(definition, "properties");
        assert_true(cJSON_IsFalse(member(definition, "additionalProperties")));
        int count = 0;
        const job_key *key;
        for (size_t i = 0; (key = job_key_at(i)); i++) {
            if (!(key->sections & 1u << section))
                continue;
            const cJSON *property = member(properties, key->name);
            member(property, "description");
            if (key->choices)
                assert_words(property, key->choices);
            count++;
        }
        assert_int_equal(cJSON_GetArraySize(properties), count);
    }
}

static void it_lists_every_format_and_finding(void **state)
{
    const char *words[128] = {0};
    const treadle_format_info *info;
    for (int i = 0; (info = treadle_format_get_info((treadle_format)(TREADLE_FORMAT_R8 + i))); i++)
        words[i] = info->name;
    assert_words(member(member(*state, "definitions"), "format"), words);

    size_t count = 0;
    for (diagnostic_kind kind = 0; kind <= KIND_HANG; kind++)
        if (diagnostic_kind_is_finding(kind))
            words[count++] = diagnostic_kind_name(kind);
    words[count] = NULL;
    assert_words(member(member(*state, "definitions"), "finding"), words);
}

static void the_manual_names_every_key(void **state)
{
    (void)state;
    arena memory = {0};
    treadle_error error = {0};
    size_t size_bytes;
    const char *manual = os_file_read(&memory, "../docs/jobs.md", 1u << 20, &size_bytes, &error);
    assert_non_null(manual);
    const job_key *key;
    for (size_t i = 0; (key = job_key_at(i)); i++)
        if (!strstr(manual, arena_format(&memory, "`%s`", key->name)) &&
            !strstr(manual, arena_format(&memory, "%s:", key->name)))
            fail_msg("docs/jobs.md does not mention '%s'", key->name);
    arena_release(&memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_section_has_exactly_its_keys),
        cmocka_unit_test(it_lists_every_format_and_finding),
        cmocka_unit_test(the_manual_names_every_key),
    };
    return cmocka_run_group_tests(tests, load_schema, free_schema);
}
