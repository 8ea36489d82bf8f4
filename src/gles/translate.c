/* translate.c: SPIR-V to GLSL ES. The module is rewritten until GLSL ES can say all that it does; SPIRV-Cross then
 * pairs each texture with its samplers and writes the text, in which every resource has a unit that is chosen here. */
#include "gles/translate.h"

#include <ctype.h>
#include <spirv_cross_c.h>
#include <string.h>

#include "gpu/formats.h"

typedef struct translation {
    arena *memory;
    treadle_error *error;
    const gpu_work *work;
    const program_kernel *kernel;
    uint32_t stage, first_slot, version;
    gles_units *units;
    spirv_module module;
    spvc_context context;
    spvc_compiler compiler;
    spvc_compiler_options options;
    const char *text;
} translation;

static const char *missing_feature(const spirv_module *module)
{
    static const struct {
        SpvCapability capability;
        const char *name;
    } features[] = {
        {SpvCapabilityFloat64, "doubles"},
        {SpvCapabilityFloat16, "16-bit floats"},
        {SpvCapabilityInt64, "64-bit integers"},
        {SpvCapabilityInt16, "16-bit integers"},
        {SpvCapabilityInt8, "8-bit integers"},
        {SpvCapabilityStorageBuffer16BitAccess, "16-bit values in buffers"},
        {SpvCapabilityStorageBuffer8BitAccess, "8-bit values in buffers"},
        {SpvCapabilityAtomicFloat32AddEXT, "float atomics"},
        {SpvCapabilityAtomicFloat32MinMaxEXT, "float atomics"},
        {SpvCapabilityDenormPreserve, "control over denormals"},
        {SpvCapabilityRoundingModeRTZ, "rounding towards zero"},
        {SpvCapabilityUniformAndStorageBuffer16BitAccess, "16-bit values in buffers"},
        {SpvCapabilityUniformAndStorageBuffer8BitAccess, "8-bit values in buffers"},
        {SpvCapabilityStoragePushConstant16, "16-bit values in buffers"},
        {SpvCapabilityStoragePushConstant8, "8-bit values in buffers"},
        {SpvCapabilityWorkgroupMemoryExplicitLayoutKHR, "groupshared memory with a layout"},
        {SpvCapabilityDotProduct, "integer dot products"},
        {SpvCapabilityComputeDerivativeGroupLinearNV, "derivatives in a kernel"},
        {SpvCapabilityComputeDerivativeGroupQuadsNV, "derivatives in a kernel"},
        {SpvCapabilityPhysicalStorageBufferAddresses, "buffer addresses"},
        {SpvCapabilityVariablePointersStorageBuffer, "variable pointers"},
        {SpvCapabilityVariablePointers, "variable pointers"},
    };
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (gpu_module_declares(module, SpvOpCapability, features[i].capability))
            return features[i].name;
    for (uint32_t capability = SpvCapabilityGroupNonUniform; capability <= SpvCapabilityGroupNonUniformQuad;
         capability++)
        if (gpu_module_declares(module, SpvOpCapability, capability))
            return "wave intrinsics";
    return NULL;
}

static bool rewrite(translation *job)
{
    static const editor_part parts[] = {gles_lower_image, gles_lower_code};
    rewrite_options options = gpu_rewrite_options(job->work, job->stage);
    editor edit = {.memory = job->memory, .error = job->error, .kernel = job->kernel, .options = &options};
    if (!editor_open(&edit))
        return false;
    const char *missing = missing_feature(&edit.module);
    if (missing) {
        editor_refuse(&edit, NULL, arena_format(job->memory, "needs %s, which OpenGL ES does not have", missing));
        return false;
    }
    editor_walk(&edit, parts, COUNT_OF(parts));
    if (!editor_close(&edit, &job->module))
        return false;

    program_kernel lowered = *job->kernel;
    lowered.words = job->module.words;
    lowered.word_count = job->module.word_count;
    /* SPIRV-Cross refuses the formats of GL_NV_image_formats, so it sees a stand-in, which name_format replaces. */
    rewrite_binding *bindings = arena_copy(job->memory, options.bindings, lowered.binding_count * sizeof *bindings);
    for (uint32_t i = 0; i < lowered.binding_count; i++)
        if (!gpu_image_format_is_basic(bindings[i].format))
            bindings[i].format = SpvImageFormatRgba32f;
    options.bindings = bindings;
    options.for_gles = true;
    options.for_export = !job->work->device;
    job->first_slot = options.first_slot;
    return gpu_rewrite(&job->module, job->memory, &lowered, &options, job->error);
}

static bool check(const translation *job, spvc_result result)
{
    if (result != SPVC_SUCCESS && !failed(job->error))
        report_error(job->error, KIND_UNSUPPORTED, &job->kernel->info.location, "'%s' cannot be put into GLSL ES: %s",
                     job->kernel->info.name, spvc_context_get_last_error_string(job->context));
    return result == SPVC_SUCCESS;
}

static bool is_precise(const spirv_module *module)
{
    SPIRV_FOR_EACH_GLOBAL (each, module)
        if (each->opcode == SpvOpDecorate && spirv_word(each, 2) == SpvDecorationNoContraction)
            return true;
    return false;
}

static bool open_compiler(translation *job)
{
    /* From SPIR-V 1.4 on, an entry point lists every variable that it uses, and those added here are not listed. */
    uint32_t *words = arena_copy(job->memory, job->module.words, job->module.word_count * sizeof *words);
    words[1] = MIN(words[1], 0x10300);
    spvc_parsed_ir parsed;
    if (!check(job, spvc_context_parse_spirv(job->context, words, job->module.word_count, &parsed)) ||
        !check(job, spvc_context_create_compiler(job->context, SPVC_BACKEND_GLSL, parsed,
                                                 SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &job->compiler)) ||
        !check(job, spvc_compiler_create_compiler_options(job->compiler, &job->options)))
        return false;
    const struct {
        spvc_compiler_option option;
        uint32_t value;
    } settings[] = {
        {SPVC_COMPILER_OPTION_GLSL_VERSION, job->version},
        {SPVC_COMPILER_OPTION_GLSL_ES, true},
        {SPVC_COMPILER_OPTION_GLSL_ES_DEFAULT_FLOAT_PRECISION_HIGHP, true},
        {SPVC_COMPILER_OPTION_GLSL_ES_DEFAULT_INT_PRECISION_HIGHP, true},
        {SPVC_COMPILER_OPTION_GLSL_EMIT_PUSH_CONSTANT_AS_UNIFORM_BUFFER, true},
        {SPVC_COMPILER_OPTION_GLSL_SUPPORT_NONZERO_BASE_INSTANCE, false},
        /* Direct3D's clip space: y points to row 0, and depth runs from 0 to w. */
        {SPVC_COMPILER_OPTION_FLIP_VERTEX_Y, true},
        {SPVC_COMPILER_OPTION_FIXUP_DEPTH_CONVENTION, true},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        spvc_compiler_options_set_uint(job->options, settings[i].option, settings[i].value);
    if (job->version < 320 && (is_precise(&job->module) ||
                               gpu_module_declares(&job->module, SpvOpCapability, SpvCapabilityImageGatherExtended)))
        spvc_compiler_require_extension(job->compiler, "GL_EXT_gpu_shader5");
    return check(job, spvc_compiler_install_compiler_options(job->compiler, job->options));
}

/* The slot of a resource's variable or of its twin, else NO_SAMPLER. */
static uint32_t slot_of(const translation *job, uint32_t variable)
{
    uint32_t binding, count = job->kernel->binding_count;
    if (spirv_decoration(&job->module, variable, SpvDecorationBinding, &binding))
        return job->first_slot + (binding - job->first_slot) % count;
    for (uint32_t i = 0; i < count; i++)
        if (job->kernel->bindings[i].role == BINDING_PUSH_CONSTANTS &&
            spirv_word(spirv_definition(&job->module, variable), 3) == SpvStorageClassPushConstant)
            return job->first_slot + i;
    return NO_SAMPLER;
}

/* A draw's stages share one space of names, so there each resource is named after its variable. */
static const char *name_of(const translation *job, uint32_t variable, uint32_t slot)
{
    const program_binding *binding = job->work->slots[slot].declared;
    char *name = arena_format(job->memory, "%s%s", binding->resource->name + (*binding->resource->name == '$'),
                              binding->role == BINDING_COUNTER ? "Counter" : "");
    for (char *c = name; *c; c++)
        *c = isalnum((unsigned char)*c) ? *c : '_';
    return job->work->draw ? arena_format(job->memory, "stage%u_resource%u", job->stage, variable) : name;
}

static bool has_basic_format(const translation *job, uint32_t slot)
{
    return gpu_image_format_is_basic(job->work->key.bindings[slot].format);
}

static void assign_unit(translation *job, uint32_t variable, gles_unit_kind kind, uint32_t slot, uint32_t sampler_slot)
{
    gles_unit unit = {kind, job->units->counts[kind]++, slot, sampler_slot};
    ARRAY_PUSH(job->memory, job->units->list, unit);
    spvc_compiler_set_decoration(job->compiler, variable, SpvDecorationBinding, unit.number);
    const char *name = name_of(job, variable, slot);
    if (sampler_slot != NO_SAMPLER && sampler_slot != slot)
        name = arena_format(job->memory, "%s_%s", name, name_of(job, variable, sampler_slot));
    spvc_compiler_set_name(job->compiler, variable, name);
    if (kind == UNIT_IMAGE && !has_basic_format(job, slot))
        spvc_compiler_require_extension(job->compiler, "GL_NV_image_formats");
    if (kind != UNIT_UNIFORM_BUFFER && kind != UNIT_STORAGE_BUFFER)
        return;
    uint32_t block = spirv_word(spirv_definition(&job->module, spirv_definition(&job->module, variable)->type), 3);
    spvc_compiler_set_name(job->compiler, block, arena_format(job->memory, "%sBlock", name));
    if (!spirv_member_name(&job->module, block, 0))
        spvc_compiler_set_member_name(job->compiler, block, 0, "data");
}

static void place_variable(translation *job, const spirv_instruction *variable)
{
    uint32_t id = variable->result, slot = slot_of(job, id), location;
    SpvStorageClass varying = job->stage ? SpvStorageClassInput : SpvStorageClassOutput;
    if (spirv_word(variable, 3) == (uint32_t)varying &&
        spirv_decoration(&job->module, id, SpvDecorationLocation, &location))
        spvc_compiler_set_name(job->compiler, id, arena_format(job->memory, "varying%u", location));
    if (slot == NO_SAMPLER)
        return;
    switch (job->work->slots[slot].kind) {
    case SLOT_PUSH_CONSTANTS:
    case SLOT_UNIFORM_BUFFER: assign_unit(job, id, UNIT_UNIFORM_BUFFER, slot, NO_SAMPLER); break;
    case SLOT_STORAGE_BUFFER: assign_unit(job, id, UNIT_STORAGE_BUFFER, slot, NO_SAMPLER); break;
    case SLOT_STORAGE_TEXELS:
    case SLOT_STORAGE_IMAGE: assign_unit(job, id, UNIT_IMAGE, slot, NO_SAMPLER); break;
    case SLOT_UNIFORM_TEXELS: assign_unit(job, id, UNIT_TEXTURE, slot, NO_SAMPLER); break;
    case SLOT_IMAGE_AND_SAMPLER: assign_unit(job, id, UNIT_TEXTURE, slot, slot); break;
    default: break; /* these appear in pairs */
    }
}

static bool place_resources(translation *job)
{
    spvc_variable_id stand_in;
    const spvc_combined_image_sampler *pairs;
    size_t pair_count;
    if (!check(job, spvc_compiler_build_dummy_sampler_for_combined_images(job->compiler, &stand_in)) ||
        !check(job, spvc_compiler_build_combined_image_samplers(job->compiler)) ||
        !check(job, spvc_compiler_get_combined_image_samplers(job->compiler, &pairs, &pair_count)))
        return false;
    SPIRV_FOR_EACH_GLOBAL (each, &job->module)
        if (each->opcode == SpvOpVariable)
            place_variable(job, each);
    for (size_t i = 0; i < pair_count; i++)
        assign_unit(job, pairs[i].combined_id, UNIT_TEXTURE, slot_of(job, pairs[i].image_id),
                    slot_of(job, pairs[i].sampler_id));
    return true;
}

static void name_format(translation *job, const gles_unit *image)
{
    static const char *const names[] = {
#define X(name, spirv, vulkan, internal, ...) [TREADLE_FORMAT_##name] = #internal,
        GPU_FORMATS(X)
#undef X
    };
    char *name = arena_string(job->memory, names[job->work->slots[image->slot].bound->format]);
    for (char *c = name; *c; c++)
        *c = (char)(strcmp(c, "_EXT") != 0 ? tolower((unsigned char)*c) : 0);
    const char *stand_in = arena_format(job->memory, "(binding = %u, rgba32f", image->number),
               *at = strstr(job->text, stand_in);
    if (at)
        job->text = arena_format(job->memory, "%.*s(binding = %u, %s%s", (int)(at - job->text), job->text,
                                 image->number, name, at + strlen(stand_in));
}

/* SPIRV-Cross writes `precise` only for version 3.2, so that text follows the directives that 3.1 needs. */
static void keep_precise(translation *job)
{
    const char *source, *directives_end = strstr(job->text, "\n#extension");
    for (const char *next = directives_end; next; next = strstr(next + 1, "\n#extension"))
        directives_end = strchr(next + 1, '\n');
    spvc_compiler_options_set_uint(job->options, SPVC_COMPILER_OPTION_GLSL_VERSION, 320);
    if (directives_end && check(job, spvc_compiler_install_compiler_options(job->compiler, job->options)) &&
        check(job, spvc_compiler_compile(job->compiler, &source))) {
        while (*source == '#')
            source = strchr(source, '\n') + 1;
        job->text = arena_format(job->memory, "%.*s\n%s", (int)(directives_end - job->text), job->text, source);
    }
}

static void cross_compile(void *context)
{
    translation *job = context;
    const char *source;
    uint32_t first_unit = job->units->list.count;
    if (!open_compiler(job) || !place_resources(job) || !check(job, spvc_compiler_compile(job->compiler, &source)))
        return;
    job->text = arena_string(job->memory, source);
    if (job->version < 320 && is_precise(&job->module))
        keep_precise(job);
    for (uint32_t i = first_unit; i < job->units->list.count; i++) {
        const gles_unit *unit = &job->units->list.items[i];
        if (unit->kind == UNIT_IMAGE && !has_basic_format(job, unit->slot))
            name_format(job, unit);
    }
}

const char *gles_translate_stage(arena *memory, const gpu_work *work, uint32_t stage, uint32_t version,
                                 gles_units *units, treadle_error *error)
{
    translation job = {memory, error, work, work->stages[stage].kernel, stage, .version = version, .units = units};
    if (failed(error) || !rewrite(&job))
        return NULL;
    if (spvc_context_create(&job.context) != SPVC_SUCCESS || !arena_protect(memory, cross_compile, &job))
        report_out_of_memory(error);
    spvc_context_destroy(job.context);
    return failed(error) ? NULL : job.text;
}

const char *gles_own_source(arena *memory, const program *shader)
{
    const char *source = shader->sources.items[0].text, *defines = "";
    for (const char *const *define = shader->desc.defines; define && *define; define++) {
        const char *sign = strchr(*define, '=');
        int length = (int)strcspn(*define, "=");
        defines = arena_format(memory, "%s#undef %.*s\n#define %.*s %s\n", defines, length, *define, length, *define,
                               sign ? sign + 1 : "1");
    }
    /* GLSL ES wants #version on the first line. */
    int head = (int)strcspn(source, "\n");
    return *defines ? arena_format(memory, "%.*s\n%s#line 2%s", head, source, defines, source + head) : source;
}

const char *gles_translate(arena *memory, const program_kernel *kernel, treadle_error *error)
{
    if (kernel->program->is_glsl_es)
        return gles_own_source(memory, kernel->program);
    gpu_work *work = ARENA_NEW(memory, gpu_work);
    gpu_work_for_export(work, memory, kernel, error);
    return gles_translate_stage(memory, work, 0, 310, &(gles_units){0}, error);
}
