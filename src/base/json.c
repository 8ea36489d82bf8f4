/* json.c: small helpers over cJSON. */
#include "base/json.h"

#include <string.h>

cJSON *json_append(cJSON *array, cJSON *item)
{
    if (cJSON_AddItemToArray(array, item))
        return item;
    cJSON_Delete(item);
    return NULL;
}

cJSON *json_append_object(cJSON *array)
{
    return json_append(array, cJSON_CreateObject());
}

void json_add_counts(cJSON *object, const char *key, const uint32_t counts[3])
{
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (int i = 0; i < 3; i++)
        json_append(array, cJSON_CreateNumber(counts[i]));
}

const char *json_text(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
}

void json_finish(text *out, cJSON *root)
{
    char *printed = cJSON_PrintUnformatted(root);
    if (printed)
        text_append_utf8(out, printed, strlen(printed));
    else
        out->out_of_memory = true;
    cJSON_free(printed);
    cJSON_Delete(root);
}
