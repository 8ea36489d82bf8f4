#version 310 es
layout(local_size_x = 1) in;
layout(std430, binding = 0) coherent buffer Sums { uint finished; uint sums[]; };

// check: --groups 2 Sums=zeros:3 -D FENCE=memoryBarrierBuffer()
// check: --groups 2 Sums=zeros:3 -D FENCE=groupMemoryBarrier()
void main()
{
    sums[gl_WorkGroupID.x] = 1u;
    FENCE;
    if (atomicAdd(finished, 1u) == 0u)
        return;
    FENCE;
    sums[2] = sums[0] + sums[1]; // 2 error: race "only their own group" "memoryBarrier()"
}
