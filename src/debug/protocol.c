/* protocol.c: the protocol's framing: a Content-Length header, an empty line, and that many bytes of JSON. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "debug/adapter.h"

enum { MESSAGE_LIMIT_BYTES = 16 << 20 };

cJSON *debug_receive(adapter *self)
{
    static const char header[] = "Content-Length:";
    char line[256];
    for (size_t length = 0; fgets(line, sizeof line, self->in);) {
        if (text_starts_with(line, header))
            length = strtoull(line + strlen(header), NULL, 10);
        if (line[strspn(line, "\r\n")] || !length)
            continue;
        char *bytes = length <= MESSAGE_LIMIT_BYTES ? malloc(length) : NULL;
        cJSON *message =
            bytes && fread(bytes, 1, length, self->in) == length ? cJSON_ParseWithLength(bytes, length) : NULL;
        free(bytes);
        return message;
    }
    return NULL;
}

static void send_message(adapter *self, const char *type, cJSON *message, cJSON *body)
{
    cJSON_AddNumberToObject(message, "seq", ++self->sequence);
    cJSON_AddStringToObject(message, "type", type);
    if (!cJSON_AddItemToObject(message, "body", body))
        cJSON_Delete(body);
    text printed = {0};
    json_finish(&printed, message);
    fprintf(self->out, "Content-Length: %zu\r\n\r\n%s", printed.length, text_string(&printed));
    self->has_left |= fflush(self->out) != 0;
    text_release(&printed);
}

void debug_respond(adapter *self, const cJSON *request, cJSON *body, const char *failure)
{
    const char *command = json_text(request, "command");
    cJSON *message = cJSON_CreateObject();
    cJSON_AddNumberToObject(message, "request_seq", debug_number(cJSON_GetObjectItem(request, "seq"), 1));
    cJSON_AddStringToObject(message, "command", command ? command : "");
    cJSON_AddBoolToObject(message, "success", !failure);
    cJSON_AddStringToObject(message, "message", failure);
    send_message(self, "response", message, body);
}

void debug_notify(adapter *self, const char *event, cJSON *body)
{
    cJSON *message = cJSON_CreateObject();
    cJSON_AddStringToObject(message, "event", event);
    send_message(self, "event", message, body);
}

void debug_print(adapter *self, const char *category, const char *words)
{
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "category", category);
    cJSON_AddStringToObject(body, "output", words);
    debug_notify(self, "output", body);
}

uint32_t debug_number(const cJSON *item, uint32_t otherwise)
{
    return cJSON_IsNumber(item) && item->valuedouble >= 0 && item->valuedouble <= UINT32_MAX
               ? (uint32_t)item->valuedouble
               : otherwise;
}
