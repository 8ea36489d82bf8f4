/* defaults.c: lays the initialisers of plain uniforms out as the bytes of their block. glslang drops them when it makes
 * the block, so they come from a second compilation in which each uniform is still a variable. */
#include "glsl/stages.h"

#include <string.h>

static void write_scalar(const spirv_module *module, uint32_t id, char *bytes)
{
    const spirv_instruction *constant = spirv_definition(module, id);
    uint32_t words[2] = {0, spirv_word(constant, 4)};
    spirv_constant(module, id, &words[0]);
    memcpy(bytes, words, constant->word_count > 4 ? sizeof words : sizeof words[0]);
}

static uint32_t part_of(const spirv_module *module, uint32_t id, uint32_t index)
{
    return spirv_word(spirv_definition(module, id), 3 + index);
}

static void write_constant(const spirv_module *module, uint32_t id, const treadle_type *type, char *bytes)
{
    uint32_t scalar_bytes = type->scalar == TREADLE_SCALAR_DOUBLE ? 8 : 4;
    if (type->shape == TREADLE_SHAPE_SCALAR)
        write_scalar(module, id, bytes);
    for (uint32_t i = 0; i < type->element_count; i++)
        write_constant(module, part_of(module, id, i), type->element, bytes + (size_t)i * type->stride_bytes);
    for (uint32_t i = 0; i < type->member_count; i++)
        write_constant(module, part_of(module, id, i), type->members[i]->type, bytes + type->members[i]->offset_bytes);
    for (uint32_t column = 0; type->shape == TREADLE_SHAPE_VECTOR && column < type->columns; column++)
        write_scalar(module, part_of(module, id, column), bytes + column * scalar_bytes);
    for (uint32_t i = 0; type->shape == TREADLE_SHAPE_MATRIX && i < type->scalar_count; i++) {
        uint32_t column = i / type->rows, row = i % type->rows;
        uint32_t offset = type->row_major ? row * type->stride_bytes + column * scalar_bytes
                                          : column * type->stride_bytes + row * scalar_bytes;
        write_scalar(module, part_of(module, part_of(module, id, column), row), bytes + offset);
    }
}

void glsl_read_defaults(program *target, const spirv_module *module, treadle_resource_info *globals)
{
    map initializers = {0};
    for (uint32_t i = 0; i < module->first_function; i++) {
        const spirv_instruction *each = &module->instructions[i];
        const char *name = each->opcode == SpvOpVariable ? spirv_name(module, each->result) : NULL;
        if (name && spirv_word(each, 3) == SpvStorageClassUniformConstant && each->word_count > 4)
            map_set(&target->memory, &initializers, name, (void *)each);
    }
    char *bytes = arena_allocate(&target->memory, globals->stride_bytes, 1);
    for (uint32_t i = 0; i < globals->element->member_count; i++) {
        treadle_member *member = (treadle_member *)globals->element->members[i];
        const spirv_instruction *variable = map_find(&initializers, member->name);
        member->has_initializer = variable != NULL;
        if (variable)
            write_constant(module, spirv_word(variable, 4), member->type, bytes + member->offset_bytes);
    }
    globals->defaults = bytes;
}
