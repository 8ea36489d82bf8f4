/* vertices.c: a draw's attributes and indices. APIs disagree about first vertices, cut strips and fetches out of range,
 * so all of that is settled here: the counts and indices are read back, and a back end gets a direct draw of a list
 * whose every fetch lies inside its buffer. */
#include "runtime/runtime.h"

#include <stdlib.h>
#include <string.h>

#include "base/scalar.h"
#include "spirv/module.h"

enum { WORD_BYTES = 4, STRIDE_LIMIT_BYTES = 2048 };

/* ---- What the shader takes ---- */

typedef struct reflection {
    treadle_shader *shader;
    const program_kernel *kernel;
    treadle_error *error;
    treadle_type *result;
} reflection;

static const treadle_type *input_type(arena *memory, const spirv_module *module, const spirv_instruction *variable)
{
    const spirv_instruction *type = spirv_pointee(module, variable);
    uint32_t count = type->opcode == SpvOpTypeVector ? spirv_word(type, 3) : 1;
    const spirv_instruction *number = count > 1 ? spirv_operand(module, type, 2) : type;
    treadle_scalar scalar = number->opcode == SpvOpTypeFloat ? TREADLE_SCALAR_FLOAT
                            : spirv_word(number, 3)          ? TREADLE_SCALAR_INT
                                                             : TREADLE_SCALAR_UINT;
    const char *name = treadle_scalar_get_info(scalar)->name;
    const treadle_type made = numbers_type(count > 1 ? arena_format(memory, "%s%u", name, count) : name, scalar, count);
    return spirv_word(number, 2) == 32 ? arena_copy(memory, &made, sizeof made) : NULL;
}

static void reflect_inputs(void *context)
{
    reflection *job = context;
    const program_kernel *kernel = job->kernel;
    arena *memory = &job->shader->program.memory;
    spirv_module module;
    if (!spirv_module_read(&module, memory, kernel->words, kernel->word_count, kernel->info.name, job->error))
        return;
    const treadle_member **members = ARENA_ARRAY(memory, const treadle_member *, DEVICE_ATTRIBUTE_LIMIT);
    treadle_type whole = {.name = "vertex", .shape = TREADLE_SHAPE_STRUCT, .members = members};
    SPIRV_FOR_EACH_GLOBAL (each, &module) {
        if (each->opcode != SpvOpVariable || spirv_word(each, 3) != SpvStorageClassInput ||
            !spirv_decoration(&module, each->result, SpvDecorationLocation, NULL))
            continue;
        const treadle_member input = {spirv_name(&module, each->result), input_type(memory, &module, each),
                                      whole.size_bytes, .location = kernel->info.location};
        if (!input.type || whole.member_count == DEVICE_ATTRIBUTE_LIMIT) {
            report_error(job->error, KIND_UNSUPPORTED, &input.location,
                         "'%s' cannot take %s: a draw gives up to %d vectors, of 32-bit numbers", kernel->info.name,
                         input.name, DEVICE_ATTRIBUTE_LIMIT);
            return;
        }
        members[whole.member_count++] = arena_copy(memory, &input, sizeof input);
        whole.size_bytes += input.type->size_bytes;
        whole.scalar_count += input.type->scalar_count;
    }
    job->result = arena_copy(memory, &whole, sizeof whole);
    map_put(memory, &job->shader->vertex_types, (const void *)&job->kernel, sizeof(void *), job->result);
}

const treadle_type *vertex_type(treadle_shader *shader, const program_kernel *kernel, treadle_error *error)
{
    reflection job = {shader, kernel, error, map_get(&shader->vertex_types, (const void *)&kernel, sizeof(void *))};
    if (!job.result)
        compile_step(shader->device, &shader->program, reflect_inputs, &job, error);
    return failed(error) ? NULL : job.result;
}

/* ---- Attributes ---- */

static bool check_view(const treadle_draw_desc *desc, const treadle_view *view, const char *what, treadle_error *error)
{
    if (view->format && !treadle_format_get_info(view->format))
        report_error(error, KIND_USAGE, NULL, "there is no format %d", (int)view->format);
    else if (view->texture || (!view->buffer && (view->offset_bytes || view->size_bytes || view->stride)))
        report_error(error, KIND_USAGE, NULL, "the view of the %s must name a buffer", what);
    else if (view->buffer && check_same_device(desc->target->device, view->buffer->device, what, error))
        buffer_check_range(view->buffer, view->offset_bytes, view->size_bytes, "draw from", error);
    return !failed(error) && check_reserved(view->reserved, sizeof view->reserved, "treadle_view", error);
}

static size_t end_of(const treadle_view *view)
{
    return view->size_bytes ? view->offset_bytes + view->size_bytes : view->buffer->size_bytes;
}

static bool list_attributes(const treadle_draw_desc *desc, const treadle_type *inputs,
                            treadle_attribute listed[DEVICE_ATTRIBUTE_LIMIT], treadle_error *error)
{
    if (desc->attribute_count && !given(desc->attributes, "array of attributes", error))
        return false;
    for (size_t k = 0; k < desc->attribute_count; k++) {
        const treadle_attribute *each = &desc->attributes[k];
        if (!given(each->semantic, "attribute's semantic", error) ||
            !check_view(desc, &each->view, "attribute", error) ||
            (each->per_instance && !given(each->view.buffer, "buffer of an attribute for each instance", error)))
            return false;
        uint32_t i = 0;
        while (i < inputs->member_count && !text_is_semantic(each->semantic, inputs->members[i]->name))
            i++;
        if (i < inputs->member_count && !listed[i].semantic) {
            listed[i] = *each;
            continue;
        }
        name_search search = {.nearest.wanted = each->semantic};
        for (uint32_t other = 0; other < inputs->member_count; other++)
            name_search_offer(&search, inputs->members[other]->name);
        name_search_finish(&search, "inputs",
                           report_error(error, KIND_USAGE, NULL,
                                        i < inputs->member_count ? "the attribute %s is given twice"
                                                                 : "the vertex shader has no input %s",
                                        each->semantic));
    }
    return !failed(error);
}

static treadle_format declared_format(const treadle_type *type)
{
    treadle_format first = type->scalar == TREADLE_SCALAR_FLOAT ? TREADLE_FORMAT_R32F
                           : type->scalar == TREADLE_SCALAR_INT ? TREADLE_FORMAT_R32I
                                                                : TREADLE_FORMAT_R32UI;
    return (treadle_format)(first + type->columns - 1);
}

/* A buffer of words says nothing of its elements. */
static size_t stride_of(const treadle_view *view, size_t element_bytes)
{
    const treadle_buffer_desc *desc = &view->buffer->desc;
    return view->stride ? view->stride : desc->stride == WORD_BYTES && !desc->format ? element_bytes : desc->stride;
}

static void check_attribute(const device_attribute *each, const treadle_member *input, treadle_error *error)
{
    const treadle_format_info *format = treadle_format_get_info(each->format);
    size_t alignment_bytes = format->bits[0] % 8 ? WORD_BYTES : format->bits[0] / 8U;
    if (channel_scalar(format) != input->type->scalar)
        report_error(error, KIND_USAGE, &input->location, "%s is a %s, so it cannot come from %s", input->name,
                     input->type->name, format->name);
    else if (each->stride < format->size_bytes || each->stride > STRIDE_LIMIT_BYTES ||
             (each->offset_bytes | each->stride) % alignment_bytes)
        report_error(
            error, KIND_STRIDE, &input->location,
            "%s is %s at offset %zu, %zu bytes apart; both must be multiples of %zu, and the second from %u to %d",
            input->name, format->name, each->offset_bytes, each->stride, alignment_bytes, format->size_bytes,
            STRIDE_LIMIT_BYTES);
}

static void place_attributes(device_draw *draw, const treadle_type *inputs, treadle_error *error)
{
    const treadle_draw_desc *desc = draw->desc;
    treadle_attribute listed[DEVICE_ATTRIBUTE_LIMIT] = {0};
    size_t packed_bytes = 0;
    if ((desc->vertices && !check_view(desc, desc->vertices, "vertices", error)) ||
        !list_attributes(desc, inputs, listed, error))
        return;
    for (uint32_t i = 0; i < inputs->member_count && !failed(error); i++) {
        const treadle_member *input = inputs->members[i];
        const treadle_view *own = &listed[i].view, *view = own->buffer ? own : desc->vertices;
        if (!view || !view->buffer) {
            diagnostic_help(report_error(error, KIND_UNBOUND, &input->location,
                                         "the vertex shader takes %s, and the draw has no buffer for it", input->name),
                            "give the draw a vertex buffer");
            return;
        }
        treadle_format format = own->format ? own->format : view->format ? view->format : view->buffer->desc.format;
        format = format ? format : declared_format(input->type);
        size_t size_bytes = treadle_format_get_info(format)->size_bytes;
        draw->attributes[draw->attribute_count++] =
            (device_attribute){input->name,
                               view->buffer,
                               view->offset_bytes + (own->buffer ? 0 : packed_bytes),
                               end_of(view),
                               stride_of(view, size_bytes),
                               format,
                               listed[i].per_instance};
        packed_bytes += own->buffer ? 0 : size_bytes;
    }
    size_t stride = packed_bytes ? stride_of(desc->vertices, packed_bytes) : 0;
    if (stride < packed_bytes)
        diagnostic_help(report_error(error, KIND_STRIDE, &draw->vertex.kernel->info.location,
                                     "a vertex has %zu bytes in its buffer, and the inputs of '%s' take %zu", stride,
                                     draw->vertex.kernel->info.name, packed_bytes),
                        "give a format to each attribute that is stored in fewer bytes than it is declared with");
    for (uint32_t i = 0; i < draw->attribute_count && !failed(error); i++) {
        if (!listed[i].view.buffer)
            draw->attributes[i].stride = stride;
        check_attribute(&draw->attributes[i], inputs->members[i], error);
    }
}

/* ---- Counts and indices ---- */

/* In the order of an indexed draw's arguments. */
typedef struct counts {
    uint32_t count, instance_count, first_index, first_vertex, first_instance;
} counts;

static size_t elements_of(const device_attribute *each)
{
    size_t first_end = each->offset_bytes + treadle_format_get_info(each->format)->size_bytes;
    return first_end <= each->end_bytes ? (each->end_bytes - first_end) / each->stride + 1 : 0;
}

static counts read_counts(const treadle_draw_desc *desc, treadle_error *error)
{
    uint32_t words[5] = {desc->vertex_count, desc->instance_count};
    size_t skip = !desc->indices;
    if (desc->arguments)
        treadle_buffer_read_at(desc->arguments, desc->arguments_offset_bytes, words, (5 - skip) * WORD_BYTES, error);
    return (counts){words[0], words[1], skip ? 0 : words[2], words[3 - skip], words[4 - skip]};
}

/* Strips become lists, in which each primitive keeps its first vertex and its winding. An index of all ones cuts a
 * strip. Returns the length of the list. */
static uint32_t unroll(treadle_topology topology, const uint8_t *bytes, size_t index_bytes, uint32_t count,
                       uint32_t *list)
{
    uint32_t corners = topology == TREADLE_TOPOLOGY_TRIANGLE_STRIP ? 3
                       : topology == TREADLE_TOPOLOGY_LINE_STRIP   ? 2
                                                                   : 1;
    uint32_t length = 0, run = 0, last[3] = {0}, cut = index_bytes == WORD_BYTES ? UINT32_MAX : UINT16_MAX;
    for (size_t i = 0; i < count; i++) {
        memmove(last, last + 1, 2 * sizeof *last);
        last[2] = 0;
        memcpy(&last[2], bytes + i * index_bytes, index_bytes);
        run = corners > 1 && last[2] == cut ? 0 : run + 1;
        bool is_reversed = corners == 3 && run % 2 == 0;
        for (uint32_t corner = 0; run >= corners && corner < corners; corner++)
            list[length++] = last[is_reversed && corner ? 3 - corner : 3 - corners + corner];
    }
    return length;
}

/* Returns how many vertices the indices reach. */
static uint64_t list_indices(device_draw *draw, treadle_draw_desc *desc, counts asked, treadle_error *error)
{
    const treadle_view *view = desc->indices;
    treadle_buffer *source = view->buffer;
    if (!given(source, "buffer of indices", error) || !check_view(desc, view, "indices", error))
        return 0;
    size_t index_bytes = view->format ? treadle_format_get_info(view->format)->size_bytes : stride_of(view, WORD_BYTES);
    size_t size_bytes = asked.count * index_bytes, available = (end_of(view) - view->offset_bytes) / index_bytes;
    if (index_bytes != 2 && index_bytes != WORD_BYTES)
        report_error(error, KIND_STRIDE, NULL, "an index takes 2 or 4 bytes, and those of the draw take %zu",
                     index_bytes);
    else if ((uint64_t)asked.first_index + asked.count > MIN(available, UINT32_MAX / 3))
        report_error(error, KIND_USAGE, NULL, "the draw takes %u indices from number %u on, and there are %zu",
                     asked.count, asked.first_index, available);
    if (failed(error))
        return 0;
    uint8_t *bytes = heap_allocate(size_bytes, 1, error);
    uint32_t *list = draw->index_values = heap_allocate(3 * (size_t)asked.count, sizeof *list, error);
    treadle_buffer_read_at(source, view->offset_bytes + asked.first_index * index_bytes, bytes, size_bytes, error);
    desc->vertex_count = failed(error) ? 0 : unroll(desc->topology, bytes, index_bytes, asked.count, list);
    free(bytes);
    desc->topology = desc->topology == TREADLE_TOPOLOGY_TRIANGLE_STRIP ? TREADLE_TOPOLOGY_TRIANGLES
                     : desc->topology == TREADLE_TOPOLOGY_LINE_STRIP   ? TREADLE_TOPOLOGY_LINES
                                                                       : desc->topology;
    uint64_t reach = 0;
    for (uint32_t i = 0; i < desc->vertex_count; i++)
        reach = MAX(reach, list[i] + UINT64_C(1));
    if (reach)
        draw->indices = treadle_buffer_create(source->device,
                                              &(treadle_buffer_desc){.count = desc->vertex_count, .data = list}, error);
    return reach;
}

void vertices_resolve(device_draw *draw, treadle_draw_desc *desc, treadle_error *error)
{
    const treadle_type *inputs = vertex_type(desc->vertex_shader, draw->vertex.kernel, error);
    if (inputs)
        place_attributes(draw, inputs, error);
    if (failed(error) || (!draw->attribute_count && !desc->indices))
        return;
    counts asked = read_counts(desc, error);
    desc->arguments = NULL;
    desc->vertex_count = asked.count;
    desc->instance_count = asked.instance_count;
    uint64_t reach = desc->indices && !failed(error) ? list_indices(draw, desc, asked, error) : asked.count;
    for (uint32_t i = 0; i < draw->attribute_count && !failed(error); i++) {
        device_attribute *each = &draw->attributes[i];
        uint64_t first = each->per_instance ? asked.first_instance : asked.first_vertex;
        uint64_t end = first + (each->per_instance ? asked.instance_count : reach);
        if (!reach || !asked.instance_count)
            each->offset_bytes = 0;
        else if (end <= elements_of(each))
            each->offset_bytes += first * each->stride;
        else
            report_error(error, KIND_USAGE, &draw->vertex.kernel->info.location,
                         "the draw reads the %s of %s %llu, and its buffer ends after %zu", each->semantic,
                         each->per_instance ? "instance" : "vertex", (unsigned long long)end - 1, elements_of(each));
    }
}

void vertices_release(device_draw *draw)
{
    treadle_buffer_destroy(draw->indices);
    free(draw->index_values);
}
