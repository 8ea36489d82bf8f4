#version 310 es
layout(local_size_x = 4) in;

layout(binding = 0) uniform atomic_uint taken;
#ifdef SHARING
layout(binding = 0, offset = 4) uniform atomic_uint left;
#else
layout(binding = 1) uniform atomic_uint left;
#endif
layout(binding = 2) uniform atomic_uint odd[2];
layout(std430, binding = 0) buffer Up { uint up[]; };
layout(std430, binding = 1) buffer Down { uint down[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    up[i] = atomicCounterIncrement(taken);
    down[i] = atomicCounterDecrement(left);
    if (i % 4u != 0u)
        atomicCounterIncrement(odd[1]);
}
