/* opcodes.c: the opcodes of each feature. They are numbers, since the headers that name them vary in age. */
#include "spirv/opcodes.h"

#include "base/arena.h"

static const struct {
    uint32_t first, last;
    const char *name;
} excluded[] = {
    {4445, 4449, "ray tracing"},          {4472, 4479, "ray tracing"},          {5249, 5281, "ray tracing"},
    {5334, 5344, "ray tracing"},          {6016, 6032, "ray tracing"},          {4456, 4460, "cooperative matrices"},
    {5358, 5379, "cooperative matrices"}, {5288, 5293, "cooperative matrices"}, {5294, 5299, "mesh shaders"},
    {5074, 5078, "work graphs"},
};

bool spirv_is_wave_operation(SpvOp opcode)
{
    return (opcode >= SpvOpGroupNonUniformElect && opcode <= SpvOpGroupNonUniformQuadSwap) ||
           opcode == SpvOpSubgroupBallotKHR || opcode == SpvOpSubgroupFirstInvocationKHR ||
           (opcode >= SpvOpSubgroupAllKHR && opcode <= SpvOpSubgroupReadInvocationKHR) ||
           opcode == SpvOpGroupNonUniformPartitionNV || (int)opcode == SPIRV_OP_QUAD_ALL ||
           (int)opcode == SPIRV_OP_QUAD_ANY;
}

const char *spirv_excluded_feature(SpvOp opcode)
{
    for (size_t i = 0; i < COUNT_OF(excluded) && !spirv_is_wave_operation(opcode); i++) {
        if (opcode >= excluded[i].first && opcode <= excluded[i].last)
            return excluded[i].name;
    }
    return NULL;
}
