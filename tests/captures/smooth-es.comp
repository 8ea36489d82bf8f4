#version 310 es
// Adds each value's neighbour to it, and counts the threads.
layout(local_size_x = 32) in;
layout(binding = 0, std430) buffer Values { float values[]; };
layout(binding = 0) uniform atomic_uint visits;
uniform uint reach;
uniform mat2x3 mixes[2];
shared float tile[32];

void main()
{
    uint i = gl_LocalInvocationIndex;
    tile[i] = values[gl_GlobalInvocationID.x];
    memoryBarrierShared();
    barrier();
    values[gl_GlobalInvocationID.x] = tile[i] + mixes[1][0].z * tile[(i + reach) % 32u];
    atomicCounterIncrement(visits);
}
