/* Runs an Effects pass on two groups, and prints the ids that each thread saw. */
#include <stdio.h>
#include <treadle.h>

typedef struct thread_ids {
    uint32_t group[3], in_group[3], in_dispatch[3], index;
} thread_ids;

int main(void)
{
    thread_ids rows[16];
    treadle_error error = {0};
    treadle_device *device = treadle_device_open("cpu", &error);
    treadle_shader *shader = treadle_shader_create(device, &(treadle_shader_desc){.path = "thread_ids.fx"}, &error);
    treadle_buffer *ids = treadle_buffer_create(device, &(treadle_buffer_desc){.count = sizeof rows / 4}, &error);
    treadle_bind_buffer(shader, "Ids", ids, &error);
    treadle_dispatch(shader, "Main/First", 2, 1, 1, &error);
    treadle_buffer_read(ids, rows, sizeof rows, &error);

    bool succeeded = error.status == TREADLE_OK;
    for (int i = 0; succeeded && i < 16; i++)
        printf("group %u, index %u: thread (%u,%u) of the dispatch\n", rows[i].group[0], rows[i].index,
               rows[i].in_dispatch[0], rows[i].in_dispatch[1]);
    fputs(treadle_error_message(&error), stderr);
    treadle_error_clear(&error);
    treadle_device_destroy(device);
    return succeeded ? 0 : 1;
}
