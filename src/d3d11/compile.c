/* compile.c: gives FXC the source as it was written, and matches the registers that it chose to our bindings by name.
 */
#include "d3d11/state.h"

#include <stdlib.h>

#include "base/os.h"
#include "hlsl/preprocess.h"
#include "hlsl/unity_includes.h"
#include "spirv/source_files.h"

/* The interface of d3dcompiler_47, whose headers differ on it. */
static const IID reflection_id = {0x8d536ca1, 0x0cca, 0x4956, {0xa8, 0x37, 0x78, 0x69, 0x63, 0x75, 0x55, 0x84}};

typedef struct opened_file {
    const char *text; /* a copy, whose address tells this inclusion from others of the same file */
    int32_t source;
    const struct opened_file *parent;
} opened_file;

typedef struct compilation {
    ID3DInclude include; /* first, since FXC hands it back */
    d3d11_state *d3d;
    const program_kernel *kernel;
    program *source;
    d3d11_shader *shader;
    arena passing;
    ARRAY(const opened_file *) files;
    ID3DBlob *code, *messages;
    ID3D11ShaderReflection *reflection;
    treadle_error *error;
} compilation;

typedef struct include_search {
    compilation *job;
    source_include include;
    int32_t found;
} include_search;

static void find_source(void *context)
{
    include_search *search = context;
    treadle_error ignored = {0};
    search->found = source_find_include(search->job->source, &search->include, &ignored);
    treadle_error_clear(&ignored);
}

static const opened_file *open_file(compilation *job, int32_t source, const opened_file *parent)
{
    const char *contents = job->source->sources.items[source].text;
    /* Unity's preprocessor runs before FXC's, which lacks this pragma. */
    bool is_once = job->source->desc.language == TREADLE_LANGUAGE_UNITY && strstr(contents, "#pragma once");
    for (uint32_t i = 0; is_once && i < job->files.count; i++)
        contents = job->files.items[i]->source == source ? "" : contents;
    /* FXC respells paths, and in the old code page, so it knows each file by its number. */
    opened_file file = {arena_format(&job->passing, "#line 1 \"%d\"\n%s\n", source, contents), source, parent};
    const opened_file *kept = arena_copy(&job->passing, &file, sizeof file);
    ARRAY_PUSH(&job->passing, job->files, kept);
    return kept;
}

typedef struct include_request {
    compilation *job;
    const char *name, *parent_text;
    bool is_angled;
    const opened_file *result;
} include_request;

static void find_include(void *context)
{
    include_request *request = context;
    compilation *job = request->job;
    const opened_file *parent = job->files.items[0];
    for (uint32_t i = 0; i < job->files.count; i++)
        parent = job->files.items[i]->text == request->parent_text ? job->files.items[i] : parent;
    int32_t chain[SOURCE_INCLUDE_DEPTH_LIMIT];
    uint32_t first = COUNT_OF(chain);
    for (const opened_file *file = parent; file && first; file = file->parent)
        chain[--first] = file->source;
    include_search search = {
        job,
        {request->name, request->is_angled, chain + first, (uint32_t)COUNT_OF(chain) - first, unity_find_include},
        SOURCE_NONE};
    if (first && arena_protect(&job->source->memory, find_source, &search) && search.found != SOURCE_NONE)
        request->result = open_file(job, search.found, parent);
}

static HRESULT STDMETHODCALLTYPE open_include(ID3DInclude *self, D3D_INCLUDE_TYPE type, const char *name,
                                              const void *parent, const void **data, UINT *size_bytes)
{
    include_request request = {(compilation *)self, name, parent, type == D3D_INCLUDE_SYSTEM, NULL};
    /* Running out of memory must not unwind through FXC. */
    if (!arena_protect(&request.job->passing, find_include, &request) || !request.result)
        return E_FAIL;
    *data = request.result->text;
    *size_bytes = (UINT)strlen(request.result->text);
    return S_OK;
}

static HRESULT STDMETHODCALLTYPE close_include(ID3DInclude *self, const void *data)
{
    (void)self;
    (void)data;
    return S_OK;
}

static bool is_listed(const char *const *defines, const char *prefix, const char *name, size_t length)
{
    for (; defines && *defines; defines++) {
        const char *rest = strncmp(*defines, prefix, strlen(prefix)) ? "" : *defines + strlen(prefix);
        if (strcspn(rest, "=") == length && !strncmp(rest, name, length))
            return true;
    }
    return false;
}

/* As Unity does, so that a plain `if` can test a keyword that is no macro. Where it is one, the name is a number. */
static const char *declare_keywords(compilation *job, const char *source)
{
    const treadle_shader_info *info = &job->source->info;
    for (uint32_t i = 0; i < info->keyword_set_count; i++) {
        for (uint32_t k = 0; k < info->keyword_sets[i]->keyword_count; k++) {
            const char *name = info->keyword_sets[i]->keywords[k];
            if (*name)
                source = arena_format(&job->passing, "#ifndef %s\nstatic const bool %s = %d;\n#endif\n%s", name, name,
                                      is_listed(job->source->desc.defines, "", name, strlen(name)), source);
        }
    }
    return source;
}

static const D3D_SHADER_MACRO *list_macros(compilation *job)
{
    const treadle_shader_desc *desc = &job->source->desc;
    const char *const *lists[] = {desc->language == TREADLE_LANGUAGE_UNITY ? unity_predefined_macros(desc->defines)
                                                                           : NULL,
                                  desc->defines, job->kernel->defines};
    ARRAY(D3D_SHADER_MACRO) macros = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const char *const *define = lists[i]; define && *define; define++) {
            size_t length = strcspn(*define, "=");
            if (**define == *HLSL_UNDEFINE || is_listed(job->kernel->defines, HLSL_UNDEFINE, *define, length))
                continue;
            ARRAY_PUSH(&job->passing, macros,
                       (D3D_SHADER_MACRO){arena_substring(&job->passing, *define, length),
                                          (*define)[length] ? *define + length + 1 : "1"});
        }
    }
    ARRAY_PUSH(&job->passing, macros, (D3D_SHADER_MACRO){0});
    return macros.items;
}

/* FXC writes "file(line,column-column): error X3004: text". */
static void report_refusal(compilation *job)
{
    const char *all = job->messages ? arena_substring(&job->passing, ID3D10Blob_GetBufferPointer(job->messages),
                                                      ID3D10Blob_GetBufferSize(job->messages))
                                    : "";
    for (const char *line = all; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        char *whole = arena_substring(&job->passing, line, strcspn(line, "\r\n")), *message = strstr(whole, "error X");
        if (!message)
            continue;
        message[0] = '\0';
        treadle_location where = job->kernel->info.location;
        char *numbers = strrchr(whole, '('), *end;
        if (numbers) {
            *numbers = '\0';
            uint32_t row = strtoul(numbers + 1, &end, 10), column = *end == ',' ? strtoul(end + 1, NULL, 10) : 0;
            uint32_t file = strtoul(whole, &end, 10);
            bool is_numbered = end > whole && !*end && file < job->source->sources.count;
            const char *path = is_numbered ? job->source->sources.items[file].path : whole;
            where = program_locate(job->source, &job->passing, path, row, column);
        }
        report_error(job->error, KIND_COMPILE, &where, "FXC refuses this: %s", message + strlen("error "));
    }
    if (!failed(job->error))
        report_error(job->error, KIND_COMPILE, &job->kernel->info.location, "FXC could not compile '%s'%s%s",
                     job->kernel->info.name, *all ? ": " : "", all);
}

static int32_t find_binding(const program_kernel *kernel, const char *name, bool is_constants, bool is_counter)
{
    for (uint32_t i = 0; i < kernel->binding_count; i++) {
        const program_binding *binding = &kernel->bindings[i];
        if (!strcmp(binding->resource->name, name) && (binding->role == BINDING_COUNTER) == is_counter &&
            (binding->resource->kind == TREADLE_RESOURCE_CONSTANTS) == is_constants)
            return (int32_t)i;
    }
    return -1;
}

/* The host's constants are packed by our reflection, so FXC has to agree with it. */
static void compare_offsets(compilation *job, const treadle_resource_info *block)
{
    ID3D11ShaderReflectionConstantBuffer *theirs =
        job->reflection->lpVtbl->GetConstantBufferByName(job->reflection, block->name);
    for (uint32_t i = 0; i < block->element->member_count; i++) {
        const treadle_member *member = block->element->members[i];
        ID3D11ShaderReflectionVariable *variable = theirs->lpVtbl->GetVariableByName(theirs, member->name);
        D3D11_SHADER_VARIABLE_DESC desc;
        if (SUCCEEDED(variable->lpVtbl->GetDesc(variable, &desc)) && desc.StartOffset != member->offset_bytes)
            report_error(job->error, KIND_CONSTANT_LAYOUT, &member->location,
                         "FXC puts '%s' at byte %u of '%s', and treadle at byte %u", member->name, desc.StartOffset,
                         block->name, member->offset_bytes);
    }
}

static void add_register(compilation *job, const D3D11_SHADER_INPUT_BIND_DESC *desc, UINT element)
{
    const program_kernel *kernel = job->kernel;
    bool is_constants = desc->Type == D3D_SIT_CBUFFER || desc->Type == D3D_SIT_TBUFFER;
    /* Some versions of FXC list an array once, and others each element. */
    const char *name = arena_format(&job->passing, "%s[%u]", desc->Name, element);
    if (desc->BindCount == 1 && find_binding(kernel, name, is_constants, false) < 0)
        name = desc->Name;
    int32_t binding = find_binding(kernel, name, is_constants, false);
    int32_t counter = find_binding(kernel, name, false, true);
    if (binding < 0 && counter < 0) {
        if (desc->BindCount == 1)
            report_error(job->error, KIND_UNSUPPORTED, &kernel->info.location,
                         "FXC's code for '%s' uses '%s', which treadle does not find in the kernel", kernel->info.name,
                         name);
        return;
    }
    if (is_constants)
        compare_offsets(job, kernel->bindings[binding].resource);
    ARRAY_PUSH(&job->shader->memory, job->shader->registers,
               (d3d11_register){desc->Type, desc->BindPoint + element, (uint32_t)(binding < 0 ? counter : binding),
                                counter, NULL, desc->uFlags & D3D_SIF_COMPARISON_SAMPLER});
}

static void match_registers(void *context)
{
    compilation *job = context;
    D3D11_SHADER_DESC shader = {0};
    D3D11_SHADER_INPUT_BIND_DESC desc;
    job->reflection->lpVtbl->GetDesc(job->reflection, &shader);
    for (UINT i = 0; i < shader.BoundResources; i++) {
        job->reflection->lpVtbl->GetResourceBindingDesc(job->reflection, i, &desc);
        for (UINT element = 0; element < desc.BindCount; element++)
            add_register(job, &desc, element);
    }
    bool is_vertex = job->kernel->stage == STAGE_VERTEX;
    for (UINT i = 0; i < (is_vertex ? shader.OutputParameters : shader.InputParameters); i++) {
        D3D11_SIGNATURE_PARAMETER_DESC varying;
        (is_vertex ? job->reflection->lpVtbl->GetOutputParameterDesc
                   : job->reflection->lpVtbl->GetInputParameterDesc)(job->reflection, i, &varying);
        varying.SemanticName = arena_string(&job->shader->memory, varying.SemanticName);
        ARRAY_PUSH(&job->shader->memory, job->shader->varyings, varying);
    }
}

static HRESULT create_shader(const compilation *job, const void *code, SIZE_T size_bytes)
{
    ID3D11Device *device = job->d3d->device;
    void *handle = &job->shader->handle;
    switch (job->kernel->stage) {
    case STAGE_VERTEX: return ID3D11Device_CreateVertexShader(device, code, size_bytes, NULL, handle);
    case STAGE_PIXEL: return ID3D11Device_CreatePixelShader(device, code, size_bytes, NULL, handle);
    default: return ID3D11Device_CreateComputeShader(device, code, size_bytes, NULL, handle);
    }
}

static void keep_code(void *context)
{
    compilation *job = context;
    job->shader->code_bytes = ID3D10Blob_GetBufferSize(job->code);
    job->shader->code =
        arena_copy(&job->shader->memory, ID3D10Blob_GetBufferPointer(job->code), job->shader->code_bytes);
    match_registers(job);
}

static void compile(void *context)
{
    static const char *const profiles[] = {
        [STAGE_COMPUTE] = "cs_5_0", [STAGE_VERTEX] = "vs_5_0", [STAGE_PIXEL] = "ps_5_0"};
    compilation *job = context;
    const program_kernel *kernel = job->kernel;
    const char *source = declare_keywords(job, open_file(job, 0, NULL)->text);
    if (kernel->caller)
        source = arena_format(&job->passing, "%s\n#line %u\n%s\n", source, kernel->info.location.line, kernel->caller);
    /* Unity lets a shader write to its constants, as this flag does. */
    UINT flags = job->source->desc.language == TREADLE_LANGUAGE_UNITY ? D3DCOMPILE_ENABLE_BACKWARDS_COMPATIBILITY : 0;
    if (FAILED(job->d3d->compile(source, strlen(source), job->source->desc.path, list_macros(job), &job->include,
                                 kernel->function, profiles[kernel->stage], flags, 0, &job->code, &job->messages))) {
        report_refusal(job);
        return;
    }
    const void *code = ID3D10Blob_GetBufferPointer(job->code);
    SIZE_T size_bytes = ID3D10Blob_GetBufferSize(job->code);
    if (d3d11_check(job->d3d, job->d3d->reflect(code, size_bytes, &reflection_id, (void **)&job->reflection),
                    "reflect a shader", job->error) &&
        d3d11_check(job->d3d, create_shader(job, code, size_bytes), "load a shader", job->error) &&
        !arena_protect(&job->shader->memory, keep_code, job))
        report_out_of_memory(job->error);
}

d3d11_shader *d3d11_find_shader(d3d11_state *d3d, const device_stage *stage, treadle_error *error)
{
    static ID3DIncludeVtbl include_functions = {open_include, close_include};
    if (*stage->compiled || failed(error))
        return *stage->compiled;
    const program_kernel *kernel = stage->kernel;
    if (!kernel->function) {
        diagnostic_help(report_error(error, KIND_UNSUPPORTED, &kernel->info.location,
                                     "the device 'd3d11' runs only entry points that are written in HLSL"),
                        "use the device 'cpu' or 'vulkan' for GLSL, SPIR-V and calls of one function");
        return NULL;
    }
    uint64_t start_ns = os_time_ns();
    compilation job = {.include.lpVtbl = &include_functions,
                       .d3d = d3d,
                       .kernel = kernel,
                       .source = (program *)kernel->program,
                       .shader = calloc(1, sizeof *job.shader),
                       .error = error};
    if (!job.shader || !arena_protect(&job.passing, compile, &job))
        report_out_of_memory(error);
    d3d11_release(job.reflection);
    d3d11_release(job.messages);
    d3d11_release(job.code);
    arena_release(&job.passing);
    d3d->owner->statistics.compile_ms += (double)(os_time_ns() - start_ns) / 1e6;
    if (!failed(error))
        return *stage->compiled = job.shader;
    d3d11_release_shader(d3d->owner, job.shader);
    return NULL;
}

void d3d11_release_shader(treadle_device *device, void *compiled)
{
    (void)device;
    d3d11_shader *shader = compiled;
    if (!shader)
        return;
    for (uint32_t i = 0; i < shader->registers.count; i++)
        d3d11_release(shader->registers.items[i].constants);
    d3d11_release(shader->handle);
    arena_release(&shader->memory);
    free(shader);
}
