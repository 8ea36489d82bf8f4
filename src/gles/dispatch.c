/* dispatch.c: binding a kernel's resources to its units, and dispatching or drawing with it. */
#include "gles/state.h"

#include <string.h>

#include "base/os.h"
#include "gpu/formats.h"

static gles_resource *resource_of(const gpu_slot *slot)
{
    return slot->bound->buffer ? slot->bound->buffer->state : slot->bound->texture ? slot->bound->texture->state : NULL;
}

/* Each block of constants has a buffer of its own, which is written only when they have changed. */
static void bind_constants(gles_state *gl, gles_program *linked, const gles_unit *unit, const device_binding *bound,
                           treadle_error *error)
{
    gles_slot *kept = &linked->slots[unit->slot];
    size_t size_bytes = ROUND_UP(MAX(bound->size_bytes, 1), 16);
    bool is_new = !kept->contents;
    if (is_new && !(kept->contents = arena_allocate(&linked->memory, size_bytes, 1))) {
        report_out_of_memory(error);
        return;
    }
    if (is_new)
        gl->api.GenBuffers(1, &kept->constants);
    if (is_new || memcmp(kept->contents, bound->constants, bound->size_bytes) != 0) {
        memcpy(kept->contents, bound->constants, bound->size_bytes);
        gl->api.BindBuffer(GL_COPY_WRITE_BUFFER, kept->constants);
        gl->api.BufferData(GL_COPY_WRITE_BUFFER, (GLsizeiptr)size_bytes, kept->contents, GL_DYNAMIC_DRAW);
    }
    gles_bind_range(gl, unit->kind, unit->number, kept->constants, 0, size_bytes);
}

static void bind_unit(gles_state *gl, const gpu_work *work, gles_program *linked, const gles_unit *unit, GLuint texture,
                      treadle_error *error)
{
    const gpu_slot *slot = &work->slots[unit->slot];
    const device_binding *bound = slot->bound;
    if (unit->kind == UNIT_IMAGE) {
        gles_bind_image(gl, unit->number, texture, bound->first_mip,
                        gles_format_of(gpu_stored_format(bound->format)).internal);
    } else if (unit->kind == UNIT_TEXTURE) {
        const gpu_slot *sampler = unit->sampler_slot == NO_SAMPLER ? NULL : &work->slots[unit->sampler_slot];
        gles_bind_texture(gl, unit->number,
                          bound->buffer ? GL_TEXTURE_BUFFER : gles_target(slot->declared->resource->dimension), texture,
                          gles_sampler(gl, sampler, bound->format, error));
    } else if (bound->buffer) {
        /* A range cannot be empty, but one of a single byte holds no word. */
        gles_bind_range(gl, unit->kind, unit->number, resource_of(slot)->name,
                        bound->size_bytes ? bound->offset_bytes : 0, MAX(bound->size_bytes, 1));
    } else {
        bind_constants(gl, linked, unit, bound, error);
    }
}

static void set_size(const gles_state *gl, GLuint name, GLint location, const gpu_slot *slot)
{
    const device_binding *bound = slot->bound;
    GLsizei size[3] = {(GLsizei)(bound->size_bytes / treadle_format_get_info(bound->format)->size_bytes)};
    if (bound->texture)
        gles_level_size(bound->texture, bound->first_mip, size);
    if (slot->declared->resource->dimension == TREADLE_DIMENSION_CUBE_ARRAY)
        size[2] /= 6;
    gl->api.ProgramUniform4ui(name, location, (GLuint)size[0], (GLuint)size[1], (GLuint)size[2], bound->mip_count);
}

/* Also places the barrier that the work needs. */
static void bind_all(gles_state *gl, const gpu_work *work, gles_program *linked, treadle_error *error)
{
    /* Making a view disturbs the units, so all come first. */
    GLuint textures[GPU_SLOT_LIMIT] = {0};
    for (uint32_t i = 0; i < work->slot_count && !failed(error); i++) {
        const gpu_slot *slot = &work->slots[i];
        if (slot->bound->texture || slot->kind == SLOT_UNIFORM_TEXELS || slot->kind == SLOT_STORAGE_TEXELS)
            textures[i] = gles_slot_texture(gl, slot, error);
        if (resource_of(slot))
            gles_before_use(gl, &resource_of(slot)->history, USER_SHADER, slot->declared->is_written);
        if (linked->slots[i].size_location >= 0)
            set_size(gl, linked->name, linked->slots[i].size_location, slot);
    }
    if (failed(error))
        return;
    gl->api.UseProgram(linked->name);
    gles_set_uniforms(gl, work, linked, error);
    for (const gles_unit *unit = linked->units; unit < linked->units + linked->unit_count && !failed(error); unit++)
        bind_unit(gl, work, linked, unit, textures[unit->slot], error);
    gles_check(gl, "bind a kernel's resources", error);
}

static void conclude(gles_state *gl, gpu_work *work, uint64_t start_ns, treadle_error *error)
{
    gl->shader_count++;
    for (const gpu_slot *slot = work->slots; slot < work->slots + work->slot_count; slot++) {
        gles_resource *resource = resource_of(slot);
        if (resource)
            *(slot->declared->is_written ? &resource->history.written_at : &resource->history.read_at) =
                gl->shader_count;
    }
    if (gl->owner->desc.timeout_seconds > 0)
        gles_wait(gl, start_ns, work->stages[work->stage_count - 1].kernel, error);
    gpu_restore_views(work, error);
    gpu_loop_watch_check(work, error);
}

void gles_run(treadle_device *device, const device_dispatch *dispatch, const device_draw *draw, treadle_error *error)
{
    gles_state *gl = device->state;
    gpu_work work;
    if (draw)
        gpu_work_for_draw(&work, device, draw, error);
    else
        gpu_work_for_kernel(&work, device, &dispatch->stage, error);
    gles_program *linked = gpu_pipeline(&work, &gl->traits, error);
    if (!gles_enter(gl, error))
        return;
    gpu_move_views(&work, &gl->traits, error);
    bind_all(gl, &work, linked, error);

    uint64_t start_ns = os_time_ns();
    gles_resource *arguments = dispatch && dispatch->arguments ? dispatch->arguments->state : NULL;
    if (arguments && !failed(error)) {
        gles_before_use(gl, &arguments->history, USER_SHADER, false);
        arguments->history.read_at = gl->shader_count + 1;
        gl->api.BindBuffer(GL_DISPATCH_INDIRECT_BUFFER, arguments->name);
    }
    if (draw && !failed(error))
        gles_draw(gl, draw, linked, error);
    else if (!failed(error))
        gles_launch(gl, dispatch, error);
    conclude(gl, &work, start_ns, error);
    gles_leave(gl, draw ? "draw" : "dispatch a kernel", error);
}
