/* json.h: what cJSON lacks. As with its own functions, a NULL parent takes nothing, and a NULL string is left out. */
#ifndef TREADLE_BASE_JSON_H
#define TREADLE_BASE_JSON_H

#include <cjson/cJSON.h>

#include "base/text.h"

/* Returns the item, or deletes it and returns NULL. */
cJSON *json_append(cJSON *array, cJSON *item);
cJSON *json_append_object(cJSON *array);
void json_add_counts(cJSON *object, const char *key, const uint32_t counts[3]);
/* NULL where there is no string under that key. */
const char *json_text(const cJSON *object, const char *key);
/* Appends it on one line, and deletes it. A path need not be UTF-8, and JSON must be. */
void json_finish(text *out, cJSON *root);

#endif
