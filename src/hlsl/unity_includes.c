/* unity_includes.c: resolves "Assets/..." and "Packages/<name>/..." by walking up from the including file, and taking
 * each folder on the way as a possible package or project. */
#include "hlsl/unity_includes.h"

#include <cjson/cJSON.h>
#include <string.h>

#include "base/os.h"
#include "base/report.h"
#include "base/text.h"
#include "spirv/source_files.h"

enum { JSON_LIMIT_BYTES = 1 << 20, JSON_VALUE_BYTES = 1024 };

typedef struct package_search {
    program *target;
    arena *memory;
    treadle_error *error;
    const char *package, *rest; /* the two parts of "Packages/<package>/<rest>"; NULL for any other name */
    const char *folder, *found; /* while a folder is listed */
    int64_t found_modified_ns;
} package_search;

/* The string at file[section][key], or with no section at file[key]; otherwise "". */
static const char *read_json_string(arena *memory, const char *path, const char *section, const char *key)
{
    char *value = arena_allocate(memory, JSON_VALUE_BYTES, 1);
    treadle_error ignored = {0};
    size_t size_bytes;
    const char *contents = os_file_read(memory, path, JSON_LIMIT_BYTES, &size_bytes, &ignored);
    treadle_error_clear(&ignored);
    cJSON *root = contents ? cJSON_Parse(contents) : NULL;
    const char *found =
        cJSON_GetStringValue(cJSON_GetObjectItem(section ? cJSON_GetObjectItem(root, section) : root, key));
    snprintf(value, JSON_VALUE_BYTES, "%s", found ? found : "");
    cJSON_Delete(root);
    return value;
}

static bool is_the_package(package_search *search, const char *folder)
{
    const char *path = os_path_join(search->memory, folder, "package.json");
    return text_equal_ignoring_case(read_json_string(search->memory, path, NULL, "name"), search->package);
}

static int32_t try_package(package_search *search, const char *folder)
{
    return folder ? source_add_file(search->target, folder, search->rest, search->error) : SOURCE_NONE;
}

/* A package that is embedded in a project may be in a folder of any name. */
static void match_embedded(void *context, const char *name)
{
    package_search *search = context;
    const char *path = os_path_join(search->memory, search->folder, name);
    if (!search->found && is_the_package(search, path))
        search->found = path;
}

/* The cache names a folder "<package>@<version or hash>". Of several, the newest is in use. */
static void match_cached(void *context, const char *name)
{
    package_search *search = context;
    const char *path = os_path_join(search->memory, search->folder, name);
    os_file_info info;
    if (text_equal_ignoring_case(arena_substring(search->memory, name, strcspn(name, "@")), search->package) &&
        os_file_get_info(path, &info) && (!search->found || info.modified_ns > search->found_modified_ns)) {
        search->found = path;
        search->found_modified_ns = info.modified_ns;
    }
}

static int32_t search_listing(package_search *search, const char *project, const char *folder,
                              void (*match)(void *context, const char *name))
{
    search->folder = os_path_join(search->memory, project, folder);
    search->found = NULL;
    os_folder_list(search->folder, match, search);
    return try_package(search, search->found);
}

static int32_t search_manifest(package_search *search, const char *project)
{
    const char *packages = os_path_join(search->memory, project, "Packages");
    const char *place = read_json_string(search->memory, os_path_join(search->memory, packages, "manifest.json"),
                                         "dependencies", search->package);
    if (!text_starts_with(place, "file:"))
        return SOURCE_NONE;
    return try_package(search, os_path_join(search->memory, packages, place + strlen("file:")));
}

static int32_t search_folder(package_search *search, const char *folder, const char *name)
{
    os_file_info info;
    int32_t found = SOURCE_NONE;
    if (search->package && is_the_package(search, folder))
        found = try_package(search, folder);
    if (found == SOURCE_NONE && os_file_get_info(os_path_join(search->memory, folder, "Assets"), &info))
        found = source_add_file(search->target, folder, name, search->error);
    if (found == SOURCE_NONE && search->package)
        found = search_listing(search, folder, "Packages", match_embedded);
    if (found == SOURCE_NONE && search->package)
        found = search_manifest(search, folder);
    if (found == SOURCE_NONE && search->package)
        found = search_listing(search, folder, "Library/PackageCache", match_cached);
    return found;
}

static int32_t search_upwards(package_search *search, const char *start, const char *name)
{
    const char *absolute = os_path_absolute(search->memory, start);
    const char *folder = source_tidy_path(search->memory, absolute ? absolute : start);
    for (;;) {
        int32_t found = search_folder(search, folder, name);
        const char *parent = os_path_folder(search->memory, folder);
        if (found != SOURCE_NONE || strlen(parent) >= strlen(folder))
            return found;
        folder = parent;
    }
}

int32_t unity_find_include(program *target, const char *name, const char *includer, treadle_error *error)
{
    arena *memory = &target->memory;
    const char *builtin = unity_builtin_header(&name);
    if (builtin)
        return source_add_text(target, arena_format(memory, "<built-in>/%s", name), builtin, error);

    package_search search = {.target = target, .memory = memory, .error = error};
    const char *first_slash = strchr(name, '/'), *second_slash = first_slash ? strchr(first_slash + 1, '/') : NULL;
    if (second_slash && text_equal_ignoring_case(arena_substring(memory, name, strcspn(name, "/")), "Packages")) {
        search.package = arena_substring(memory, first_slash + 1, (size_t)(second_slash - first_slash - 1));
        search.rest = second_slash + 1;
    }
    /* A package outside the project finds the other packages through the shader that uses it. */
    int32_t found = search_upwards(&search, os_path_folder(memory, includer), name);
    if (found == SOURCE_NONE && strcmp(includer, target->sources.items[0].path) != 0)
        found = search_upwards(&search, os_path_folder(memory, target->sources.items[0].path), name);
    for (const char *const *folder = target->desc.include_folders; folder && *folder && found == SOURCE_NONE; folder++)
        found = search_folder(&search, *folder, name);
    return found;
}

const char *const *unity_predefined_macros(const char *const *defines)
{
    enum { PLATFORM_MACRO_COUNT = 2 };
    static const char *const macros[] = {"SHADER_API_D3D11",
                                         "SHADER_API_DESKTOP",
                                         "SHADER_TARGET=50",
                                         "SHADER_STAGE_COMPUTE",
                                         "UNITY_COMPILER_HLSL",
                                         "UNITY_VERSION=202230",
                                         NULL};
    for (; defines && *defines; defines++)
        if (text_starts_with(*defines, "SHADER_API_"))
            return macros + PLATFORM_MACRO_COUNT;
    return macros;
}
