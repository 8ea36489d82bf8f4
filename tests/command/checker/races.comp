#version 310 es
layout(local_size_x = 8) in;
layout(std430, binding = 0) buffer Cells { uint used; uint cells[]; };
layout(std430, binding = 1) writeonly buffer Results { uint results[]; };
shared uint tile[8];

// check: --groups 1 Cells=zeros:8 Results=zeros:8 -D FENCE=memoryBarrierBuffer() -D SHIFT=0u
// check: --groups 1 Cells=zeros:8 Results=zeros:8 -D FENCE=memoryBarrierShared() -D SHIFT=0u
// check: --groups 1 Cells=zeros:8 Results=zeros:8 -D FENCE=groupMemoryBarrier() -D SHIFT=1u
void main()
{
    uint t = gl_LocalInvocationIndex, slot = atomicAdd(used, 1u);
    tile[t] = slot;
    cells[slot] = t;
    FENCE;
    barrier();
    results[t] = tile[7u - t] + cells[t + SHIFT ^ 1u]; // 2 error: race "groupMemoryBarrier()" // 3 error: out-of-bounds
}
