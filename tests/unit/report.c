/* report.c: diagnostics as text, JSON and SARIF. */
#include <cjson/cJSON.h>
#include <string.h>

#include "base/report.h"
#include "support/outcome.h"

static void text_has_the_line_a_caret_notes_and_help(void **state)
{
    (void)state;
    treadle_error error = {0};
    char line[] = "\t/* \xc3\xa9 */ cache[i] = 0;";
    diagnostic *race = report_error(&error, KIND_RACE, &(treadle_location){"a.hlsl", line, 14, 11, 5}, "%d threads", 2);
    memset(line, 'x', strlen(line));
    diagnostic_note(race, &(treadle_location){"a.hlsl", "  y = 1;", 3, 0, 0}, "here");
    diagnostic_add_count(race, 6);
    diagnostic_help(race, "add a barrier");
    report_error(&error, KIND_DEVICE, NULL, "later");
    assert_int_equal(error.status, TREADLE_INVALID);
    assert_string_equal(treadle_error_message(&error), "a.hlsl:14:11: error: 2 threads [race]\n"
                                                       "   14 | \t/* \xc3\xa9 */ cache[i] = 0;\n"
                                                       "      | \t        ^~~~~\n"
                                                       "a.hlsl:3: note: here\n"
                                                       "    3 |   y = 1;\n"
                                                       "      |   ^\n"
                                                       "note: this happened 7 times\n"
                                                       "help: add a barrier\n"
                                                       "error: later [device]\n");
    assert_non_null(strstr(treadle_report_format(error.report, TREADLE_REPORT_COLOR), "\033[1;31merror:"));
    treadle_error_clear(&error);
    assert_string_equal(treadle_error_message(&error), "");
}

static void a_long_or_hostile_line_is_tamed(void **state)
{
    (void)state;
    char line[2001] = {0};
    memset(line, 'a', sizeof line - 1);
    line[1000] = '@';
    line[1001] = '\033';
    line[1002] = '\xff';
    treadle_error error = {0};
    report_warning(&error, KIND_SYNTAX, &(treadle_location){"a", line, 1, 1001, 1}, "odd");
    const char *message = treadle_error_message(&error);
    const char *excerpt = strchr(message, '\n') + 1, *caret = strchr(excerpt, '\n') + 1;
    assert_int_equal(strchr(excerpt, '@') - excerpt, strchr(caret, '^') - caret);
    assert_in_range(strlen(message), 200, 400);
    assert_outcome(&error, TREADLE_OK, "syntax", "@ \xef\xbf\xbd");
}

/* Follows keys, and takes the first item of each array on the way. */
static const cJSON *follow(const cJSON *at, const char *const *keys)
{
    for (; *keys; keys++)
        at = cJSON_GetObjectItemCaseSensitive(cJSON_IsArray(at) ? at->child : at, *keys);
    assert_non_null(at);
    return at;
}

#define AT(root, ...) follow(root, (const char *const[]){__VA_ARGS__, NULL})

static void json_and_sarif_keep_text_as_text(void **state)
{
    (void)state;
    treadle_error error = {0};
    const treadle_location where = {"my shaders/a.hlsl", "\xc3\xa9 = {\"", 2, 4, 1};
    diagnostic *added = report_error(&error, KIND_SYNTAX, &where, "a \"{0}\"\n\\");
    diagnostic_add_thread(added, &(treadle_thread_id){.group = {7}});
    diagnostic_note(added, &where, "a note");
    treadle_report *copy = NULL;
    report_add_copy(&copy, treadle_report_get(error.report, 0));
    treadle_error_clear(&error);

    cJSON *json = cJSON_Parse(treadle_report_format(copy, TREADLE_REPORT_JSON));
    assert_string_equal(AT(json, "message")->valuestring, "a \"{0}\"\n\\");
    assert_string_equal(AT(json, "notes", "source_line")->valuestring, where.source_line);
    assert_int_equal(AT(json, "threads", "group")->child->valueint, 7);
    assert_int_equal(AT(json, "column")->valueint, 4);

    cJSON *sarif = cJSON_Parse(treadle_report_format(copy, TREADLE_REPORT_SARIF));
    const cJSON *results = AT(sarif, "runs", "results"), *place = AT(results, "locations", "physicalLocation");
    assert_string_equal(AT(results, "message", "text")->valuestring, "a \"{{0}}\"\n\\");
    assert_string_equal(AT(place, "artifactLocation", "uri")->valuestring, "my%20shaders/a.hlsl");
    assert_int_equal(AT(place, "region", "startColumn")->valueint, 3);

    cJSON *empty = cJSON_Parse(treadle_report_format(NULL, TREADLE_REPORT_SARIF));
    assert_null(AT(empty, "runs", "results")->child);
    cJSON_Delete(json);
    cJSON_Delete(sarif);
    cJSON_Delete(empty);
    report_destroy(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_has_the_line_a_caret_notes_and_help),
        cmocka_unit_test(a_long_or_hostile_line_is_tamed),
        cmocka_unit_test(json_and_sarif_keep_text_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
