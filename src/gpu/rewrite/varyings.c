/* varyings.c: linking a draw's two stages, which were compiled apart. HLSL matches them by semantic, lets the
 * pixel shader take fewer components, and takes interpolation from it alone. Vulkan and OpenGL ES match by location,
 * and the latter wants the same type and interpolation on both sides. */
#include "gpu/rewrite/editor.h"

#include <string.h>

#include "base/scalar.h"

static bool is_varying(const spirv_module *module, const spirv_instruction *variable, SpvStorageClass storage)
{
    return variable->opcode == SpvOpVariable && spirv_word(variable, 3) == (uint32_t)storage &&
           spirv_decoration(module, variable->result, SpvDecorationLocation, NULL);
}

static const char *label(editor *edit, const spirv_module *module, uint32_t variable)
{
    uint32_t location = 0;
    const char *name = spirv_name(module, variable);
    if (name && edit->kernel->program->rules.links_by_name && edit->options->partner->program->rules.links_by_name)
        return name;
    spirv_decoration(module, variable, SpvDecorationLocation, &location);
    return arena_format(edit->memory, "location %u", location);
}

/* The other stage's end of this varying, or NULL. */
static const spirv_instruction *find_partner(editor *edit, const spirv_module *other, const spirv_instruction *variable)
{
    SpvStorageClass storage = edit->kernel->stage == STAGE_PIXEL ? SpvStorageClassOutput : SpvStorageClassInput;
    const char *wanted = label(edit, &edit->module, variable->result);
    SPIRV_FOR_EACH_GLOBAL (each, other)
        if (is_varying(other, each, storage) && !strcmp(label(edit, other, each->result), wanted))
            return each;
    return NULL;
}

/* Returns the number of components. */
static uint32_t split_type(const spirv_module *module, const spirv_instruction *variable,
                           const spirv_instruction **scalar)
{
    const spirv_instruction *type = spirv_pointee(module, variable);
    bool is_vector = type->opcode == SpvOpTypeVector;
    *scalar = is_vector ? spirv_operand(module, type, 2) : type;
    return is_vector ? spirv_word(type, 3) : 1;
}

static void link_input(editor *edit, const spirv_module *vertex, const spirv_instruction *input)
{
    const spirv_instruction *output = find_partner(edit, vertex, input), *given_scalar, *wanted_scalar;
    const char *name = label(edit, &edit->module, input->result);
    const program_kernel *pixel_kernel = edit->kernel, *vertex_kernel = edit->options->partner;
    if (!output) {
        report_error(edit->error, KIND_COMPILE, &pixel_kernel->info.location,
                     "the pixel shader '%s' reads %s, which the vertex shader '%s' does not write",
                     pixel_kernel->info.name, name, vertex_kernel->info.name);
        return;
    }
    uint32_t given = split_type(vertex, output, &given_scalar), location = 0;
    uint32_t wanted = split_type(&edit->module, input, &wanted_scalar);
    bool changes_sign =
        given_scalar->opcode == SpvOpTypeInt && spirv_word(given_scalar, 3) != spirv_word(wanted_scalar, 3);
    if (wanted > given || given_scalar->opcode != wanted_scalar->opcode || changes_sign) {
        report_error(edit->error, KIND_COMPILE, &pixel_kernel->info.location,
                     "the pixel shader '%s' reads %s %s than the vertex shader '%s' writes", pixel_kernel->info.name,
                     name, wanted > given ? "with more components" : "as another type", vertex_kernel->info.name);
        return;
    }
    spirv_decoration(vertex, output->result, SpvDecorationLocation, &location);
    builder_decorate(edit->out, input->result, WORDS(SpvDecorationLocation, location));
    if (wanted < given)
        edit->linked_types[input->result] =
            builder_type(edit->out, SpvOpTypeVector, WORDS(wanted_scalar->result, given));
}

static void link_output(editor *edit, const spirv_module *pixel, const spirv_instruction *output)
{
    static const SpvDecoration modes[] = {SpvDecorationFlat, SpvDecorationNoPerspective};
    const spirv_instruction *input = find_partner(edit, pixel, output), *scalar;
    split_type(&edit->module, output, &scalar);
    if (scalar->opcode == SpvOpTypeInt) {
        builder_decorate(edit->out, output->result, WORDS(SpvDecorationFlat));
        return;
    }
    for (size_t i = 0; input && i < COUNT_OF(modes); i++)
        if (spirv_decoration(pixel, input->result, modes[i], NULL))
            builder_decorate(edit->out, output->result, WORDS(modes[i]));
}

static bool is_linked(const editor *edit, const spirv_instruction *variable)
{
    SpvStorageClass storage = edit->kernel->stage == STAGE_PIXEL ? SpvStorageClassInput : SpvStorageClassOutput;
    return edit->options->partner && is_varying(&edit->module, variable, storage);
}

/* Loads the vertex shader's type, and keeps what the pixel shader asked for. */
static void load_narrowed(editor *edit, const spirv_instruction *load, uint32_t linked_type)
{
    const spirv_instruction *scalar;
    uint32_t count = split_type(&edit->module, spirv_definition(&edit->module, load->words[3]), &scalar);
    uint32_t whole = builder_value(edit->out, SpvOpLoad, linked_type, WORDS(load->words[3]));
    const uint32_t shuffle[] = {load->type, load->result, whole, whole, 0, 1, 2};
    if (count == 1)
        builder_emit(edit->out, SpvOpCompositeExtract, WORDS(load->type, load->result, whole, 0));
    else
        builder_emit(edit->out, SpvOpVectorShuffle, (builder_words){shuffle, 4 + count});
}

/* What link_input and link_output decide afresh. */
static bool is_replaced(const editor *edit, const spirv_instruction *decoration)
{
    uint32_t kind = spirv_word(decoration, 2);
    if (!is_linked(edit, spirv_operand(&edit->module, decoration, 1)))
        return false;
    return edit->kernel->stage == STAGE_PIXEL ? kind == SpvDecorationLocation
                                              : kind == SpvDecorationFlat || kind == SpvDecorationNoPerspective;
}

static bool link_variable(editor *edit, const spirv_instruction *variable)
{
    const program_kernel *partner = edit->options->partner;
    spirv_module *other = &edit->partner;
    if (!other->words &&
        !spirv_module_read(other, edit->memory, partner->words, partner->word_count, partner->info.name, edit->error))
        return true;
    (edit->kernel->stage == STAGE_PIXEL ? link_input : link_output)(edit, other, variable);

    uint32_t type = edit->linked_types[variable->result];
    if (type)
        builder_copy_with(edit->out, variable, 1,
                          builder_type(edit->out, SpvOpTypePointer, WORDS(SpvStorageClassInput, type)));
    return type != 0;
}

/* No API says what happens where the two differ. */
static void check_color(editor *edit, const spirv_instruction *output)
{
    const treadle_format_info *format = treadle_format_get_info(edit->options->target);
    const spirv_instruction *scalar;
    uint32_t location = 0;
    split_type(&edit->module, output, &scalar);
    spirv_decoration(&edit->module, output->result, SpvDecorationLocation, &location);
    const char *returned = scalar->opcode != SpvOpTypeInt ? "float" : spirv_word(scalar, 3) ? "int" : "uint";
    const char *wanted = scalar_table[channel_scalar(format)].name;
    if (location == 0 && strcmp(returned, wanted) != 0)
        report_error(edit->error, KIND_USAGE, &edit->kernel->info.location,
                     "the pixel shader '%s' returns %s, but a target of %s takes %s", edit->kernel->info.name, returned,
                     format->name, wanted);
}

bool rewrite_varying(editor *edit, const spirv_instruction *instruction)
{
    if (edit->kernel->stage == STAGE_PIXEL && is_varying(&edit->module, instruction, SpvStorageClassOutput))
        check_color(edit, instruction);
    if (instruction->opcode == SpvOpDecorate)
        return is_replaced(edit, instruction);
    if (is_linked(edit, instruction))
        return link_variable(edit, instruction);
    if (instruction->opcode != SpvOpLoad || !edit->linked_types[spirv_word(instruction, 3)])
        return false;
    load_narrowed(edit, instruction, edit->linked_types[spirv_word(instruction, 3)]);
    return true;
}
