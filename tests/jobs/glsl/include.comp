#version 450
layout(local_size_x_id = 0) in;
#include "Parts\Reverse.glsl"

layout(std430, binding = 0) buffer Values { int values[]; };

void main()
{
    values[gl_GlobalInvocationID.x] = reversed(values[gl_GlobalInvocationID.x]) * FACTOR;
}
