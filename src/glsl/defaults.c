/* defaults.c: lays the initialisers of plain uniforms out as the bytes of their block. glslang drops them when it makes
 * the block, so they come from a second compilation in which each uniform is still a variable. */
#include "glsl/stages.h"

#include <string.h>

#include "base/scalar.h"

static uint32_t part_of(const spirv_module *module, uint32_t id, uint32_t index)
{
    return spirv_word(spirv_definition(module, id), 3 + index);
}

static void write_constant(const spirv_module *module, uint32_t id, const treadle_type *type, char *bytes)
{
    for (uint32_t i = 0; i < type->element_count; i++)
        write_constant(module, part_of(module, id, i), type->element, bytes + (size_t)i * type->stride_bytes);
    for (uint32_t i = 0; i < type->member_count; i++)
        write_constant(module, part_of(module, id, i), type->members[i]->type, bytes + type->members[i]->offset_bytes);
    for (uint32_t i = 0; i < type->rows * type->columns; i++) {
        uint32_t column = type->shape == TREADLE_SHAPE_SCALAR ? id : part_of(module, id, i % type->columns);
        uint32_t scalar = type->shape == TREADLE_SHAPE_MATRIX ? part_of(module, column, i / type->columns) : column;
        uint32_t words[2] = {0, spirv_word(spirv_definition(module, scalar), 4)};
        spirv_constant(module, scalar, &words[0]);
        memcpy(bytes + component_offset(type, i), words, scalar_size(type->scalar));
    }
}

void glsl_read_defaults(program *target, const spirv_module *module, treadle_resource_info *globals)
{
    map initializers = {0};
    SPIRV_FOR_EACH_GLOBAL (each, module) {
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
