/* installed.c: finding the files that were installed with the command. */
#include "base/os.h"
#include "base/os_process.h"
#include "cli/cli.h"

/* In a build's own folder they lie beside the command. */
const char *find_installed(cli *call, const char *name, const char *what)
{
    const char *path = os_command_path(call->memory), *folder = os_path_folder(call->memory, path ? path : ".");
    const char *const places[] = {folder, os_path_join(call->memory, folder, PRIVATE_FOLDER_FROM_COMMAND)};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        path = os_path_absolute(call->memory, os_path_join(call->memory, places[i], name));
        if (os_file_get_info(path, &(os_file_info){0}))
            return path;
    }
    report_error(&call->error, KIND_DEVICE, NULL, "treadle's %s is not installed: there is no %s", what, path);
    return NULL;
}
