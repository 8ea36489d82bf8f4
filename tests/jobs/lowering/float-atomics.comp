#version 450
#extension GL_EXT_shader_atomic_float : require
layout(local_size_x = 20) in;
layout(std430, binding = 0) buffer Sums { float sums[]; };

void main() { atomicAdd(sums[gl_GlobalInvocationID.x % 2], 0.5 * gl_GlobalInvocationID.x); }
