#version 450
// Adds each value's neighbour to it. RACE leaves out the barrier.
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const float WEIGHT = 1;
layout(binding = 0, std430) buffer Values { float values[]; };
layout(push_constant) uniform Push { uint reach; };
shared float tile[64];

void main()
{
    uint i = gl_LocalInvocationIndex;
    tile[i] = values[gl_GlobalInvocationID.x];
#if !RACE
    barrier();
#endif
    values[gl_GlobalInvocationID.x] = tile[i] + WEIGHT * tile[(i + reach) % gl_WorkGroupSize.x];
}
