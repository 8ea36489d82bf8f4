/* as_written.c: running a GLSL ES shader that the driver compiled from its own text. Resources are found by name. The
 * kernel's SPIR-V says how treadle has laid out their bytes: blocks must agree with it, and plain uniforms are copied
 * out of it. */
#include "gles/state.h"

#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 1024, WORD_BYTES = 4 };

static const struct {
    GLenum type;
    uint32_t columns, rows;
    const char *function;
} uniform_types[GLES_UNIFORM_TYPE_COUNT] = {
/* clang-format off */
#define VECTORS(type, suffix) {GL_##type, 1, 1, "glUniform1" suffix}, {GL_##type##_VEC2, 1, 2, "glUniform2" suffix}, \
    {GL_##type##_VEC3, 1, 3, "glUniform3" suffix}, {GL_##type##_VEC4, 1, 4, "glUniform4" suffix}
#define MATRIX(shape, columns, rows) {GL_FLOAT_MAT##shape, columns, rows, "glUniformMatrix" #shape "fv"}
    VECTORS(FLOAT, "fv"), VECTORS(INT, "iv"), VECTORS(UNSIGNED_INT, "uiv"), VECTORS(BOOL, "uiv"),
    MATRIX(2, 2, 2), MATRIX(2x3, 2, 3), MATRIX(2x4, 2, 4), MATRIX(3x2, 3, 2), MATRIX(3, 3, 3), MATRIX(3x4, 3, 4),
    MATRIX(4x2, 4, 2), MATRIX(4x3, 4, 3), MATRIX(4, 4, 4),
    /* clang-format on */
};

typedef struct inspection {
    gles_state *gl;
    const gpu_work *work;
    GLuint name;
    gles_units *units;
    arena *memory;
    spirv_module module;
    ARRAY(gles_uniform) uniforms;
    const char *misfit;
} inspection;

/* Where treadle keeps a variable of a block. */
typedef struct place {
    const spirv_instruction *type;
    uint32_t offset_bytes, array_stride_bytes, outer_stride_bytes, matrix_stride_bytes;
} place;

static const spirv_instruction *block_of(const inspection *job, const program_binding *binding)
{
    const spirv_module *module = &job->module;
    SPIRV_FOR_EACH_GLOBAL (each, module) {
        uint32_t set = 0, number;
        spirv_decoration(module, each->result, SpvDecorationDescriptorSet, &set);
        if (each->opcode == SpvOpVariable && spirv_decoration(module, each->result, SpvDecorationBinding, &number) &&
            number == binding->binding && set == binding->set)
            return spirv_pointee(module, each);
    }
    return spirv_definition(module, 0);
}

static bool enter_member(const spirv_module *module, place *at, const char *name, size_t length)
{
    for (uint32_t i = 0; at->type->opcode == SpvOpTypeStruct && i + 2 < at->type->word_count; i++) {
        const char *member = spirv_member_name(module, at->type->result, i);
        uint32_t offset_bytes = 0;
        if (!member || strlen(member) != length || memcmp(member, name, length) != 0)
            continue;
        spirv_member_decoration(module, at->type->result, i, SpvDecorationOffset, &offset_bytes);
        spirv_member_decoration(module, at->type->result, i, SpvDecorationMatrixStride, &at->matrix_stride_bytes);
        at->offset_bytes += offset_bytes;
        at->array_stride_bytes = 0;
        at->type = spirv_definition(module, at->type->words[2 + i]);
        return true;
    }
    return false;
}

/* Follows a path such as "lights[1].colour". */
static bool find_place(const spirv_module *module, const spirv_instruction *block, const char *path, place *at)
{
    *at = (place){.type = block};
    for (uint32_t step = 0; *path; step++) {
        size_t length = strcspn(path + 1, ".[") + 1;
        if (*path == '[') {
            spirv_decoration(module, at->type->result, SpvDecorationArrayStride, &at->array_stride_bytes);
            at->offset_bytes += (uint32_t)strtoul(path + 1, NULL, 10) * at->array_stride_bytes;
            at->outer_stride_bytes = step == 1 ? at->array_stride_bytes : at->outer_stride_bytes;
            at->type = spirv_operand(module, at->type, 2);
        } else if (!enter_member(module, at, path + (*path == '.'), length - (*path == '.'))) {
            return false;
        }
        path += length;
    }
    return true;
}

static GLint property(const inspection *job, GLenum interface, GLuint index, GLenum name)
{
    GLint value = 0;
    job->gl->api.GetProgramResourceiv(job->name, interface, index, 1, &name, 1, NULL, &value);
    return value;
}

static GLuint count_of(const inspection *job, GLenum interface)
{
    GLint count = 0;
    job->gl->api.GetProgramInterfaceiv(job->name, interface, GL_ACTIVE_RESOURCES, &count);
    return (GLuint)count;
}

/* A block with no layout qualifier is laid out as the driver likes. */
static void check_layout(inspection *job, const program_binding *binding, GLuint block_index)
{
    GLenum interface = binding->is_storage ? GL_BUFFER_VARIABLE : GL_UNIFORM;
    const spirv_instruction *block = block_of(job, binding);
    const char *block_name = binding->resource->name;
    size_t prefix = strcspn(block_name, "[");
    for (GLuint i = 0, count = count_of(job, interface); i < count; i++) {
        char name[NAME_BYTES];
        place at;
        if ((GLuint)property(job, interface, i, GL_BLOCK_INDEX) != block_index)
            continue;
        job->gl->api.GetProgramResourceName(job->name, interface, i, sizeof name, NULL, name);
        bool has_prefix = !strncmp(name, block_name, prefix) && name[prefix] == '.';
        if (!find_place(&job->module, block, has_prefix ? name + prefix + 1 : name, &at))
            continue;
        uint32_t outer = binding->is_storage ? (uint32_t)property(job, interface, i, GL_TOP_LEVEL_ARRAY_STRIDE) : 0;
        if ((uint32_t)property(job, interface, i, GL_OFFSET) != at.offset_bytes ||
            (uint32_t)property(job, interface, i, GL_ARRAY_STRIDE) != at.array_stride_bytes ||
            (uint32_t)property(job, interface, i, GL_MATRIX_STRIDE) != at.matrix_stride_bytes ||
            (outer && outer != at.outer_stride_bytes))
            job->misfit = arena_format(job->memory, "it lays out '%s' in its own way; declare '%s' with layout(%s)",
                                       name, block_name, binding->is_storage ? "std430" : "std140");
    }
}

static void add_unit(inspection *job, gles_unit_kind kind, GLint number, uint32_t slot)
{
    bool has_sampler = job->work->slots[slot].kind == SLOT_IMAGE_AND_SAMPLER;
    gles_unit unit = {kind, (uint32_t)number, slot, has_sampler ? slot : NO_SAMPLER};
    for (uint32_t i = 0; i < job->units->list.count; i++) {
        const gles_unit *other = &job->units->list.items[i];
        if (other->kind == kind && other->number == unit.number)
            job->misfit =
                arena_format(job->memory, "'%s' and '%s' share binding %d; give each a layout(binding = N) of its own",
                             job->work->slots[other->slot].declared->resource->name,
                             job->work->slots[slot].declared->resource->name, number);
    }
    job->units->counts[kind]++;
    ARRAY_PUSH(job->memory, job->units->list, unit);
}

static void find_uniforms(inspection *job, uint32_t slot)
{
    const spirv_instruction *block = block_of(job, job->work->slots[slot].declared);
    for (GLuint i = 0, count = count_of(job, GL_UNIFORM); i < count; i++) {
        char name[NAME_BYTES];
        place at;
        GLint location = property(job, GL_UNIFORM, i, GL_LOCATION);
        GLenum type = (GLenum)property(job, GL_UNIFORM, i, GL_TYPE);
        uint32_t row = 0;
        while (row < COUNT_OF(uniform_types) && uniform_types[row].type != type)
            row++;
        job->gl->api.GetProgramResourceName(job->name, GL_UNIFORM, i, sizeof name, NULL, name);
        if (location < 0 || row == COUNT_OF(uniform_types) || !find_place(&job->module, block, name, &at))
            continue;
        gles_uniform uniform = {location,
                                slot,
                                row,
                                (uint32_t)property(job, GL_UNIFORM, i, GL_ARRAY_SIZE),
                                at.offset_bytes,
                                at.array_stride_bytes,
                                at.matrix_stride_bytes};
        ARRAY_PUSH(job->memory, job->uniforms, uniform);
    }
}

/* The host may choose the units of uniform blocks and samplers, but of nothing else. What is unused is not found. */
static void find_resource(inspection *job, uint32_t slot)
{
    const gles_api *api = &job->gl->api;
    const program_binding *binding = job->work->slots[slot].declared;
    const char *name = binding->resource->name;
    gpu_slot_kind kind = job->work->slots[slot].kind;
    GLuint index;
    GLint location, number;
    if (job->work->key.bindings[slot].lod_bias_bits)
        job->misfit = arena_format(job->memory, "'%s' has a mip bias, which OpenGL ES samplers lack", name);
    if (job->work->key.bindings[slot].compare)
        job->misfit = arena_format(job->memory, "'%s' compares, which OpenGL ES does only in depth textures", name);
    if (*name == '$') {
        find_uniforms(job, slot);
    } else if (!strcmp(binding->resource->declaration, "atomic_uint")) {
        add_unit(job, UNIT_ATOMIC_COUNTER, binding->resource->slot, slot);
    } else if (kind == SLOT_STORAGE_BUFFER) {
        if ((index = api->GetProgramResourceIndex(job->name, GL_SHADER_STORAGE_BLOCK, name)) == GL_INVALID_INDEX)
            return;
        add_unit(job, UNIT_STORAGE_BUFFER, property(job, GL_SHADER_STORAGE_BLOCK, index, GL_BUFFER_BINDING), slot);
        check_layout(job, binding, index);
    } else if (kind == SLOT_UNIFORM_BUFFER) {
        if ((index = api->GetProgramResourceIndex(job->name, GL_UNIFORM_BLOCK, name)) == GL_INVALID_INDEX)
            return;
        api->UniformBlockBinding(job->name, index, job->units->counts[UNIT_UNIFORM_BUFFER]);
        add_unit(job, UNIT_UNIFORM_BUFFER, (GLint)job->units->counts[UNIT_UNIFORM_BUFFER], slot);
        check_layout(job, binding, index);
    } else if ((location = api->GetUniformLocation(job->name, name)) >= 0) {
        number = (GLint)job->units->counts[UNIT_TEXTURE];
        if (binding->is_storage)
            api->GetUniformiv(job->name, location, &number);
        else
            api->ProgramUniform1i(job->name, location, number);
        add_unit(job, binding->is_storage ? UNIT_IMAGE : UNIT_TEXTURE, number, slot);
    }
}

const char *gles_inspect(gles_state *gl, const gpu_work *work, gles_program *linked, gles_units *units, arena *memory,
                         treadle_error *error)
{
    const program_kernel *kernel = work->stages[0].kernel;
    inspection job = {.gl = gl, .work = work, .name = linked->name, .units = units, .memory = memory};
    if (!spirv_module_read(&job.module, memory, kernel->words, kernel->word_count, kernel->info.name, error))
        return NULL;
    for (uint32_t slot = 0; slot < kernel->binding_count; slot++)
        find_resource(&job, slot);
    if (!job.uniforms.count)
        return job.misfit;
    linked->uniform_count = job.uniforms.count;
    linked->uniforms = arena_copy(&linked->memory, job.uniforms.items, job.uniforms.count * sizeof *job.uniforms.items);
    linked->uniform_values =
        arena_allocate(&linked->memory, work->slots[job.uniforms.items[0].slot].declared->resource->stride_bytes, 2);
    if (!linked->uniforms || !linked->uniform_values)
        report_out_of_memory(error);
    return job.misfit;
}

void gles_find_uniform_functions(gles_state *gl)
{
    for (size_t i = 0; i < COUNT_OF(uniform_types); i++)
        gl->set_uniform[i] = gl->egl.GetProcAddress(uniform_types[i].function);
}

static void set_uniform(const gles_state *gl, const gles_uniform *uniform, const char *block, char *values)
{
    uint32_t columns = uniform_types[uniform->type_index].columns;
    size_t column_bytes = (size_t)uniform_types[uniform->type_index].rows * WORD_BYTES;
    for (size_t i = 0; i < (size_t)uniform->element_count * columns; i++)
        memcpy(values + i * column_bytes,
               block + uniform->offset_bytes + i / columns * uniform->array_stride_bytes +
                   i % columns * uniform->matrix_stride_bytes,
               column_bytes);
    /* Those for vectors differ only in what their pointer points to. */
    void (*function)(void) = gl->set_uniform[uniform->type_index];
    if (columns > 1)
        ((PFNGLUNIFORMMATRIX2FVPROC)function)(uniform->location, (GLsizei)uniform->element_count, GL_FALSE,
                                              (void *)values);
    else
        ((PFNGLUNIFORM1FVPROC)function)(uniform->location, (GLsizei)uniform->element_count, (void *)values);
}

void gles_set_uniforms(gles_state *gl, const gpu_work *work, const gles_program *linked, treadle_error *error)
{
    if (!linked->uniform_count)
        return;
    const device_binding *bound = work->slots[linked->uniforms[0].slot].bound;
    const char *block = bound->constants;
    if (bound->buffer) {
        size_t size_bytes = work->slots[linked->uniforms[0].slot].declared->resource->stride_bytes;
        char *copy = (char *)linked->uniform_values + size_bytes;
        gles_buffer_read(bound->buffer, bound->offset_bytes, copy, size_bytes, error);
        block = copy;
    }
    for (uint32_t i = 0; i < linked->uniform_count; i++)
        set_uniform(gl, &linked->uniforms[i], block, linked->uniform_values);
}
