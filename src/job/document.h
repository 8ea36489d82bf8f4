/* document.h: a YAML file as a tree whose nodes know their place. */
#ifndef TREADLE_JOB_DOCUMENT_H
#define TREADLE_JOB_DOCUMENT_H

#include "base/report.h"

#define DOCUMENT_LIMIT_BYTES (16u << 20)
#define DOCUMENT_NESTING_LIMIT 64u
#define DOCUMENT_NODE_LIMIT (1u << 23) /* with every alias counted as what it stands for */

typedef enum node_kind { NODE_EMPTY, NODE_TEXT, NODE_LIST, NODE_MAP } node_kind;

typedef struct node node;

struct node {
    const char *text;   /* never NULL; "" unless it is NODE_TEXT */
    const node **items; /* a map's keys and values alternate, and its keys are distinct texts */
    uint32_t count;     /* of a list's items or a map's entries */
    uint32_t line;      /* from 1; 0 for a node that the command line made */
    uint32_t column;    /* in characters, from 0 */
    node_kind kind;
    bool has_dollar; /* somewhere in it, so that it may use a variable */
};

typedef struct document {
    const char *path;
    const node *root;
    ARRAY(const char *) lines;
} document;

/* Call it under arena_protect. */
bool document_read(arena *memory, document *file, const char *path, treadle_error *error);
treadle_location document_locate(const document *file, const node *place);

static inline const node *node_key(const node *entries, uint32_t index)
{
    return entries->items[index * 2];
}

static inline const node *node_value(const node *entries, uint32_t index)
{
    return entries->items[index * 2 + 1];
}

/* The value under a key; NULL where there is none, or `entries` is not a map. */
const node *node_find(const node *entries, const char *key);
/* A new text at the place of another node, which may be NULL. */
node *node_create(arena *memory, const node *place, const char *spelling);
node *node_create_list(arena *memory, const node *place, const node **items, uint32_t count);
/* The parts of a text between separators, trimmed, as a list. */
const node *node_split(arena *memory, const node *whole, char separator);

#endif
