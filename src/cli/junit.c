/* junit.c: test results in the JUnit XML that CI services display: one suite, and one case for each job. */
#include <string.h>

#include "cli/test.h"
#include "data/output.h"

/* Paths and source lines come in any encoding, and one byte that XML forbids would make the whole report unreadable. */
static void write_escaped(FILE *out, const char *words)
{
    for (const char *end = words + strlen(words); words < end;) {
        size_t size = text_character_size(words, (size_t)(end - words));
        bool is_control = (unsigned char)*words < ' ' && *words != '\n' && *words != '\t';
        bool is_noncharacter = size == 3 && memcmp(words, "\xef\xbf\xbe", 3) >= 0;
        if (size == 0 || is_control || is_noncharacter)
            fputs("&#xfffd;", out);
        else if (strchr("<>&\"", *words))
            fprintf(out, "&#%d;", *words);
        else
            fwrite(words, 1, size, out);
        words += MAX(size, 1);
    }
}

static void write_case(FILE *out, const test_result *result)
{
    static const char *const elements[] = {
        [TEST_PASSED] = "system-err", [TEST_FAILED] = "failure", [TEST_BROKEN] = "error", [TEST_SKIPPED] = "skipped"};
    fputs("    <testcase classname=\"treadle\" name=\"", out);
    write_escaped(out, result->path);
    fprintf(out, "\" time=\"%.3f\">", result->seconds);
    if (result->reason || *result->details) {
        fprintf(out, "<%s", elements[result->status]);
        if (result->reason) {
            fputs(" message=\"", out);
            write_escaped(out, result->reason);
            fputc('"', out);
        }
        fputc('>', out);
        write_escaped(out, result->details);
        fprintf(out, "</%s>", elements[result->status]);
    }
    fputs("</testcase>\n", out);
}

void write_junit(const char *path, const test_results *results, treadle_error *error)
{
    os_output output;
    if (!output_open(&output, path, error))
        return;
    double seconds = 0;
    for (uint32_t i = 0; i < results->jobs.count; i++)
        seconds += results->jobs.items[i].seconds;
    fprintf(output.stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"treadle\" tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\" time=\"%.3f\">\n",
            results->jobs.count, results->counts[TEST_FAILED], results->counts[TEST_BROKEN],
            results->counts[TEST_SKIPPED], seconds);
    for (uint32_t i = 0; i < results->jobs.count; i++)
        write_case(output.stream, &results->jobs.items[i]);
    fputs("  </testsuite>\n</testsuites>\n", output.stream);
    output_close(&output, error);
}
