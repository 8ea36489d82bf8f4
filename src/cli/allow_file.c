/* allow_file.c: a line is a kind of finding, then any of a resource, a file and FILE:LINE. `#` starts a comment. */
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "base/report.h"
#include "base/text.h"

enum { FILE_LIMIT_BYTES = 16 << 20 };

static const char separators[] = " \t\r,";

static word_list split_rule(arena *memory, const char *line)
{
    word_list words = {0};
    for (line += strspn(line, separators); *line && *line != '#'; line += strspn(line, separators)) {
        bool is_quoted = *line == '"';
        size_t length = strcspn(line + is_quoted, is_quoted ? "\"" : separators);
        ARRAY_PUSH(memory, words, arena_substring(memory, line + is_quoted, length));
        line += is_quoted + length;
        line += is_quoted && *line;
    }
    return words;
}

static const char *find_kind(const char *word, const treadle_location *where, treadle_error *error)
{
    suggestion nearest = {.wanted = word};
#define X(id, name, status, is_finding, ...)                                                                           \
    if (is_finding && text_equal_ignoring_case(word, name))                                                            \
        return name;                                                                                                   \
    suggestion_offer(&nearest, is_finding ? name : NULL);
    DIAGNOSTIC_KINDS(X)
#undef X
    diagnostic *problem = report_error(error, KIND_USAGE, where, "'%s' is not a kind of finding", word);

    diagnostic_help(problem, "a line is a kind, then perhaps a resource and a place: race Counts sum.comp:12");
    diagnostic_suggest(problem, nearest.best);
    return word;
}

allow_list allow_list_read(arena *memory, const char *path, treadle_error *error)
{
    allow_list rules = {0};
    size_t size_bytes;
    const char *contents = os_file_read(memory, path, FILE_LIMIT_BYTES, &size_bytes, error);
    if (!contents)
        return rules;
    if (strlen(contents) != size_bytes)
        report_error(error, KIND_FILE, &(treadle_location){.file = path}, "this is not UTF-8 text");
    word_list lines = words_split(memory, contents + (strncmp(contents, "\xef\xbb\xbf", 3) ? 0 : 3), '\n');
    for (uint32_t i = 0; i < lines.count && !failed(error); i++) {
        word_list rule = split_rule(memory, lines.items[i]);
        if (!rule.count)
            continue;
        rule.items[0] = find_kind(rule.items[0], &(treadle_location){.file = path, .line = i + 1, .column = 1}, error);
        ARRAY_PUSH(memory, rules, rule);
    }
    return rules;
}

/* A file may be named by the end of its path. */
static bool names_place(const char *word, const treadle_location *where)
{
    const char *colon = strrchr(word, ':');
    char *end = NULL;
    unsigned long line = colon ? strtoul(colon + 1, &end, 10) : 0;
    size_t length = line && !*end ? (size_t)(colon - word) : strlen(word);
    if (!where->file || strlen(where->file) < length || (word[length] && line != where->line))
        return false;
    const char *tail = where->file + strlen(where->file) - length;
    return !strncmp(tail, word, length) && (tail == where->file || tail[-1] == '/' || tail[-1] == '\\');
}

bool allow_list_has(const allow_list *rules, const treadle_diagnostic *finding)
{
    for (const word_list *rule = rules->items; rule && rule < rules->items + rules->count; rule++) {
        bool fits = !strcmp(rule->items[0], finding->kind);
        for (uint32_t i = 1; fits && i < rule->count; i++)
            fits = (finding->resource && !strcmp(rule->items[i], finding->resource)) ||
                   names_place(rule->items[i], &finding->location);
        if (fits)
            return true;
    }
    return false;
}
