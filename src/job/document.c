/* document.c: builds the tree from libyaml's events, so that limits apply before anything large is made.
 * An alias shares its anchor's nodes, and "<<" merges a map into another. */
#include "job/document.h"

#include <string.h>
#include <yaml.h>

#include "base/map.h"
#include "base/os.h"
#include "base/text.h"

#define SHOWN_LINE_LIMIT 400u

typedef struct anchor {
    const node *value;
    uint32_t node_count, height;
} anchor;

typedef struct builder {
    arena *memory;
    document *file;
    treadle_error *error;
    yaml_parser_t parser;
    yaml_event_t event;
    map anchors;
    ARRAY(const node *) pending; /* the items of the collections that are open */
    uint32_t node_count, deepest;
} builder;

static treadle_location locate(const document *file, uint32_t line, uint32_t column, size_t length)
{
    treadle_location where = {.file = file->path, .line = line, .column = column + 1};
    const char *source = line <= file->lines.count ? file->lines.items[line - 1] : NULL;
    if (!source || !memchr(source, '\0', SHOWN_LINE_LIMIT))
        return where;
    const char *at = source;
    for (; column && *at; column--)
        for (at++; (*at & 0xc0) == 0x80;)
            at++;
    where.source_line = source;
    where.column = (uint32_t)(at - source) + 1;
    where.length = (uint32_t)MIN(length + (*at == '"' || *at == '\'' ? 2 : 0), strlen(at));
    return where;
}

treadle_location document_locate(const document *file, const node *place)
{
    if (!place || place->line == 0)
        return (treadle_location){0};
    return locate(file, place->line, place->column, MAX(strlen(place->text), 1));
}

const node *node_find(const node *entries, const char *key)
{
    for (uint32_t i = 0; entries && entries->kind == NODE_MAP && i < entries->count; i++)
        if (strcmp(node_key(entries, i)->text, key) == 0)
            return node_value(entries, i);
    return NULL;
}

node *node_create(arena *memory, const node *place, const char *spelling)
{
    return ARENA_MAKE(memory, node, .kind = NODE_TEXT, .text = spelling, .line = place ? place->line : 0,
                      .column = place ? place->column : 0);
}

node *node_create_list(arena *memory, const node *place, const node **items, uint32_t count)
{
    node *list = node_create(memory, place, "");
    *list = (node){"", items, count, list->line, list->column, NODE_LIST, false};
    return list;
}

const node *node_split(arena *memory, const node *whole, char separator)
{
    ARRAY(const node *) parts = {0};
    for (const char *start = whole->text, *end = start; *end || parts.count == 0; start = end + 1) {
        start += strspn(start, " ");
        end = start + strcspn(start, (char[]){separator, '\0'});
        size_t length = (size_t)(end - start);
        while (length && start[length - 1] == ' ')
            length--;
        ARRAY_PUSH(memory, parts, node_create(memory, whole, arena_substring(memory, start, length)));
    }
    return node_create_list(memory, whole, parts.items, parts.count);
}

static treadle_location locate_mark(const builder *self, yaml_mark_t mark)
{
    return locate(self->file, (uint32_t)mark.line + 1, (uint32_t)mark.column, 1);
}

static void report_syntax(const builder *self)
{
    const yaml_parser_t *parser = &self->parser;
    if (parser->error == YAML_MEMORY_ERROR) {
        report_out_of_memory(self->error);
        return;
    }
    if (parser->error == YAML_READER_ERROR) {
        diagnostic *report = report_error(self->error, KIND_JOB, &(treadle_location){.file = self->file->path},
                                          "byte %zu: %s", parser->problem_offset, parser->problem);
        diagnostic_help(report, "save the file as UTF-8 text");
        return;
    }
    treadle_location where = locate_mark(self, parser->problem_mark), context = locate_mark(self, parser->context_mark);
    diagnostic *report = report_error(self->error, KIND_JOB, &where, "this is not valid YAML: %s", parser->problem);
    if (parser->context && context.line != where.line)
        diagnostic_note(report, &context, "%s that starts here", parser->context);
    const char *line = where.source_line ? where.source_line : "";
    const char *previous = where.source_line && where.line > 1 ? self->file->lines.items[where.line - 2] : "";
    if (line[strspn(line, " ")] == '\t')
        diagnostic_help(report, "indent with spaces: YAML does not take tabs");
    else if (text_starts_with(line, "```"))
        diagnostic_help(report, "remove the lines of ```, which are Markdown's");
    else if (strstr(line, "\xc2\xa0") || strstr(previous, "\xc2\xa0"))
        diagnostic_help(report, "this line or the one above has a no-break space; replace it by a plain one");
    else if (strpbrk(line, "{[") && (strstr(line, "${") || strstr(line, "]:") || strstr(line, "].")))
        diagnostic_help(report, "inside { } or [ ], a name with brackets or braces of its own needs quotes");
}

static bool next_event(builder *self)
{
    yaml_event_delete(&self->event);
    if (!yaml_parser_parse(&self->parser, &self->event))
        report_syntax(self);
    return !failed(self->error);
}

static bool check_limits(builder *self, uint32_t more_nodes, uint32_t depth)
{
    self->node_count += more_nodes;
    self->deepest = MAX(self->deepest, depth);
    if (depth <= DOCUMENT_NESTING_LIMIT && self->node_count <= DOCUMENT_NODE_LIMIT)
        return true;
    treadle_location where = locate_mark(self, self->event.start_mark);
    if (depth > DOCUMENT_NESTING_LIMIT)
        report_error(self->error, KIND_TOO_LARGE, &where, "lists and maps nest deeper than the limit of %u",
                     DOCUMENT_NESTING_LIMIT);
    else
        report_error(self->error, KIND_TOO_LARGE, &where,
                     "the job is over the limit of %u values, counting what its aliases stand for",
                     DOCUMENT_NODE_LIMIT);
    return false;
}

static const node *follow_alias(builder *self, uint32_t depth)
{
    const char *name = (const char *)self->event.data.alias.anchor;
    const anchor *found = map_find(&self->anchors, name);
    if (!found) {
        treadle_location where = locate_mark(self, self->event.start_mark);
        report_error(self->error, KIND_JOB, &where, "no anchor '&%s' is complete before this alias", name);
        return NULL;
    }
    return check_limits(self, found->node_count, depth + found->height) ? found->value : NULL;
}

/* Adds the entries of a map, or of each map in a list, whose keys are not there yet. */
static bool merge(builder *self, map *keys, const node *source)
{
    for (uint32_t i = 0; source->kind == NODE_LIST && i < source->count; i++)
        if (!merge(self, keys, source->items[i]))
            return false;
    for (uint32_t i = 0; source->kind == NODE_MAP && i < source->count; i++) {
        const node *key = node_key(source, i);
        if (!map_claim(self->memory, keys, key->text, (void *)key))
            continue;
        ARRAY_PUSH(self->memory, self->pending, key);
        ARRAY_PUSH(self->memory, self->pending, node_value(source, i));
    }
    if (source->kind == NODE_LIST || source->kind == NODE_MAP)
        return true;
    treadle_location where = document_locate(self->file, source);
    report_error(self->error, KIND_JOB, &where, "'<<' takes a map to merge");
    return false;
}

static bool settle_keys(builder *self, uint32_t first)
{
    map keys = {0};
    const node *merged = NULL;
    uint32_t kept = first;
    for (uint32_t i = first; i < self->pending.count; i += 2) {
        const node *key = self->pending.items[i], *earlier = map_find(&keys, key->text);
        if (key->kind != NODE_TEXT || earlier) {
            treadle_location where = document_locate(self->file, key), before = document_locate(self->file, earlier);
            if (key->kind != NODE_TEXT)
                report_error(self->error, KIND_JOB, &where, "a key must be a name");
            else
                diagnostic_note(report_error(self->error, KIND_JOB, &where, "the key '%s' is repeated", key->text),
                                &before, "it is first given here");
            return false;
        }
        map_set(self->memory, &keys, key->text, (void *)key);
        if (strcmp(key->text, "<<") == 0) {
            merged = self->pending.items[i + 1];
        } else {
            self->pending.items[kept++] = key;
            self->pending.items[kept++] = self->pending.items[i + 1];
        }
    }
    self->pending.count = kept;
    return !merged || merge(self, &keys, merged);
}

static const node *build(builder *self, uint32_t depth);

static bool build_items(builder *self, node *result, uint32_t depth)
{
    uint32_t first = self->pending.count;
    while (next_event(self) && self->event.type != YAML_SEQUENCE_END_EVENT &&
           self->event.type != YAML_MAPPING_END_EVENT) {
        const node *item = build(self, depth + 1);
        if (!item)
            return false;
        result->has_dollar |= item->has_dollar;
        ARRAY_PUSH(self->memory, self->pending, item);
    }
    if (failed(self->error) || (result->kind == NODE_MAP && !settle_keys(self, first)))
        return false;
    uint32_t count = self->pending.count - first;
    if (count)
        result->items = arena_copy(self->memory, self->pending.items + first, count * sizeof(node *));
    result->count = result->kind == NODE_MAP ? count / 2 : count;
    self->pending.count = first;
    return true;
}

static void build_text(builder *self, node *result)
{
    const char *value = (const char *)self->event.data.scalar.value;
    bool is_plain = self->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (is_plain && (!*value || strcmp(value, "~") == 0 || strcmp(value, "null") == 0)) {
        result->kind = NODE_EMPTY;
        return;
    }
    result->text = arena_string(self->memory, value);
    result->has_dollar = strchr(value, '$') != NULL;
}

/* Builds the node that the current event starts. */
static const node *build(builder *self, uint32_t depth)
{
    const yaml_event_t *event = &self->event;
    if (event->type == YAML_ALIAS_EVENT)
        return follow_alias(self, depth);
    uint32_t nodes_before = self->node_count, deepest_before = self->deepest;
    self->deepest = 0;
    if (!check_limits(self, 1, depth))
        return NULL;

    node *result = node_create(self->memory, NULL, "");
    result->line = (uint32_t)event->start_mark.line + 1;
    result->column = (uint32_t)event->start_mark.column;
    bool is_text = event->type == YAML_SCALAR_EVENT, is_list = event->type == YAML_SEQUENCE_START_EVENT;
    const char *name = arena_string(self->memory, (const char *)(is_text   ? event->data.scalar.anchor
                                                                 : is_list ? event->data.sequence_start.anchor
                                                                           : event->data.mapping_start.anchor));
    if (is_text) {
        build_text(self, result);
    } else {
        result->kind = is_list ? NODE_LIST : NODE_MAP;
        if (!build_items(self, result, depth))
            return NULL;
    }
    if (name)
        map_set(self->memory, &self->anchors, name,
                ARENA_MAKE(self->memory, anchor, result, self->node_count - nodes_before, self->deepest - depth));
    self->deepest = MAX(self->deepest, deepest_before);
    return result;
}

static void build_document(void *context)
{
    builder *self = context;
    while (next_event(self) && self->event.type != YAML_STREAM_END_EVENT) {
        yaml_event_type_t type = self->event.type;
        if (type == YAML_STREAM_START_EVENT || type == YAML_DOCUMENT_START_EVENT || type == YAML_DOCUMENT_END_EVENT)
            continue;
        const node *root = build(self, 0);
        if (!root)
            return;
        if (root->kind == NODE_EMPTY)
            continue;
        if (self->file->root) {
            treadle_location where = document_locate(self->file, root);
            report_error(self->error, KIND_JOB, &where, "a second document starts here, but a file holds one job");
            return;
        }
        self->file->root = root;
    }
    if (!failed(self->error) && !self->file->root)
        report_error(self->error, KIND_JOB, &(treadle_location){.file = self->file->path}, "the file is empty");
}

/* Keeps the lines for messages, with room after the last one to look for its end. */
static void split_lines(arena *memory, document *file, const char *source)
{
    char *line = arena_allocate(memory, strlen(source) + SHOWN_LINE_LIMIT, 1);
    memcpy(line, source, strlen(source) + 1);
    line += text_starts_with(line, "\xef\xbb\xbf") ? 3 : 0;
    while (*line) {
        ARRAY_PUSH(memory, file->lines, line);
        char *end = line + strcspn(line, "\r\n");
        line = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
        *end = '\0';
    }
}

bool document_read(arena *memory, document *file, const char *path, treadle_error *error)
{
    size_t size_bytes;
    const char *source = os_file_read(memory, path, DOCUMENT_LIMIT_BYTES, &size_bytes, error);
    if (!source)
        return false;
    file->path = path;
    if (strlen(source) == size_bytes) /* UTF-16 parses, but its lines cannot be shown */
        split_lines(memory, file, source);

    builder self = {.memory = memory, .file = file, .error = error};
    if (!yaml_parser_initialize(&self.parser)) {
        report_out_of_memory(error);
        return false;
    }
    yaml_parser_set_input_string(&self.parser, (const unsigned char *)source, size_bytes);
    arena_attempt(memory, build_document, &self, error);
    yaml_event_delete(&self.event);
    yaml_parser_delete(&self.parser);
    return !failed(error);
}
