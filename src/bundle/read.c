/* read.c: checks a bundle whole, and then turns its offsets into pointers where it lies. */
#include "bundle/bundle.h"

#include <string.h>

#include "cpu/abi.h"

uint64_t bundle_layout(void)
{
    const uint32_t sizes[] = {sizeof(bundle_header),   sizeof(program_kernel), sizeof(program_binding),
                              sizeof(treadle_type),    sizeof(treadle_member), sizeof(treadle_resource_info),
                              sizeof(cpu_bundled),     sizeof(import_binding), sizeof(cpu_plan),
                              sizeof(cpu_memory_plan), sizeof(cpu_memory),     sizeof(cpu_arguments)};
    cache_key key = {0};
    cache_key_add(&key, sizes, sizeof sizes);
    return key.low;
}

cache_key bundle_checksum(const bundle_header *header, size_t size_bytes)
{
    cache_key key = {0};
    cache_key_add(&key, &header->layout, size_bytes - offsetof(bundle_header, layout));
    return key;
}

static bool check(const bundle_header *header, size_t size_bytes, const char *path, treadle_error *error)
{
    const treadle_location where = {.file = path};
    bool has_version = size_bytes >= offsetof(bundle_header, checksum);
    cache_key sum = size_bytes >= sizeof *header ? bundle_checksum(header, size_bytes) : (cache_key){0};
    diagnostic *problem = NULL;
    if (size_bytes < sizeof header->magic || memcmp(header->magic, BUNDLE_MAGIC, sizeof header->magic) != 0)
        problem = report_error(error, KIND_FILE, &where, "this is not a bundle of treadle's");
    else if (has_version &&
             memcmp(header->version, (char[sizeof header->version]){TREADLE_VERSION}, sizeof header->version) != 0)
        problem = report_error(error, KIND_UNSUPPORTED, &where,
                               "this bundle was written by treadle %.*s, and this is version " TREADLE_VERSION,
                               (int)sizeof header->version, header->version);
    else if (size_bytes < sizeof *header || size_bytes < header->size_bytes)
        problem = report_error(error, KIND_FILE, &where, "this bundle is damaged: it ends early, after %zu bytes",
                               size_bytes);
    else if (sum.low != header->checksum.low || sum.high != header->checksum.high)
        problem = report_error(error, KIND_FILE, &where, "this bundle is damaged: its checksum is wrong");
    else if (header->layout != bundle_layout())
        problem = report_error(error, KIND_UNSUPPORTED, &where, "this bundle was written by another build of treadle");
    diagnostic_help(problem, "make it again from the shader, with `treadle compile SHADER -o FILE.treadle`");
    return !failed(error);
}

void bundle_read(program *target, treadle_error *error)
{
    char *file = (char *)target->desc.source;
    const bundle_header *header = (const bundle_header *)file;
    target->sources.items[0] = (program_source){.path = target->desc.path};
    if (!check(header, target->desc.source_size, target->desc.path, error))
        return;
    const uint64_t *places = (const uint64_t *)(file + header->size_bytes) - header->pointer_count;
    for (uint64_t i = 0; i < header->pointer_count; i++) {
        uint64_t offset_bytes;
        memcpy(&offset_bytes, file + places[i], sizeof offset_bytes);
        memcpy(file + places[i], (const void *)&(char *){file + offset_bytes}, sizeof file);
    }
    target->is_bundle = true;
    target->info = header->info;
    target->rules = header->rules;
    /* Hosts treat a shader by the language that it was written in. */
    target->desc.language = header->info.language;
    for (uint32_t i = 0; i < header->info.kernel_count; i++) {
        header->kernels[i]->program = target;
        ARRAY_PUSH(&target->memory, target->kernels, header->kernels[i]);
    }
}
