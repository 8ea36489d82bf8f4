/* image_arrays.c: images and samplers that are chosen from an array as the kernel runs. Formats and samplers are
 * compiled in, so an instruction is imported once for each state that the array holds, under a test for that state. */
#include "cpu/import/texels.h"

static uint32_t count_states(import_handle handle)
{
    return handle.which ? handle.resource->state->state_count : 1;
}

static const import_binding *state_at(const importer *im, import_handle handle, uint32_t index)
{
    const import_binding *own = handle.resource->state;
    return handle.which ? &im->options->bindings[own->first_state + index] : own;
}

/* One more than the index of its state, and 0 where nothing is bound. */
static ir_node *read_state(importer *im, import_handle handle)
{
    if (!handle.which)
        return integer(im, 1);
    return ir_chosen_state(&im->b, image_point_at_levels(im, handle).memory, import_visible(im, handle.which));
}

ir_node *image_has_words(importer *im, const image_access *image, uint32_t count)
{
    ir_node *state = read_state(im, image->texture), *suits = ir_bool(&im->b, false);
    for (uint32_t i = 0; i < count_states(image->texture); i++) {
        const treadle_format_info *format = treadle_format_get_info(state_at(im, image->texture, i)->format);
        if (format->size_bytes == 4 * count && format->channel_count == count)
            suits = binary(im, IR_OR, suits, with_integer(im, IR_EQ, state, i + 1));
    }
    return suits;
}

static void keep_result(importer *im, const import_cell *cells)
{
    for (uint32_t i = 0; im->now->type && i < result_type(im)->scalar_count; i++)
        import_set(im, cells[i], im->ids[im->now->result].value.scalars[i]);
}

/* An access that does nothing, but lets the checker say which element is missing. */
static void touch_if_unbound(importer *im, import_handle handle, ir_node *state, const import_cell *cells)
{
    if (!handle.which || !im->options->is_checked)
        return;
    import_begin(im, IR_IF, with_integer(im, IR_EQ, state, 0));
    import_pointer nowhere =
        import_point_at(im, import_binding_memory(im, handle.resource, (ir_memory){.stride_bytes = 4}), NULL);
    nowhere.which = handle.which;
    if (im->now->type) {
        ir_node *zero = import_access_word(im, IR_LOAD, &nowhere, NULL, NULL);
        image_give_channels(im, (ir_node *[]){zero, zero, zero, zero});
        keep_result(im, cells);
    } else {
        import_access_word(im, IR_STORE, &nowhere, integer(im, 0), NULL);
    }
    import_leave(im);
}

void image_for_each_state(importer *im, image_access image, void (*work)(importer *im, const image_access *image))
{
    import_handle texture = image.texture, sampler = image.sampler;
    image.filtering = sampler.resource ? &sampler.resource->state->sampler : NULL;
    if (!texture.which && !sampler.which) {
        work(im, &image);
        return;
    }
    import_cell cells[4] = {0};
    uint32_t result_count = im->now->type ? result_type(im)->scalar_count : 0;
    for (uint32_t i = 0; i < result_count; i++) {
        cells[i] = import_create_cell(im, result_type(im));
        import_set(im, cells[i], ir_constant(im->b.kernel, result_type(im)->scalar, 0));
    }
    bool is_combined = texture.resource == sampler.resource;
    ir_node *texture_state = read_state(im, texture), *sampler_state = read_state(im, sampler);
    for (uint32_t i = 0; i < count_states(texture); i++) {
        for (uint32_t k = is_combined ? i : 0; k < (is_combined ? i + 1 : count_states(sampler)); k++) {
            image.state = state_at(im, texture, i);
            image.format = treadle_format_get_info(image.state->format);
            image.filtering = sampler.resource ? &state_at(im, sampler, k)->sampler : NULL;
            ir_node *has_format = with_integer(im, IR_EQ, texture_state, i + 1);
            import_spend(im, 1);
            import_begin(im, IR_IF, binary(im, IR_AND, has_format, with_integer(im, IR_EQ, sampler_state, k + 1)));
            work(im, &image);
            keep_result(im, cells);
            import_leave(im);
        }
    }
    touch_if_unbound(im, texture, texture_state, cells);
    if (!is_combined)
        touch_if_unbound(im, sampler, sampler_state, cells);
    ir_node **out = result_count ? import_result(im) : NULL;
    for (uint32_t i = 0; i < result_count; i++)
        out[i] = import_get(im, cells[i]);
}
