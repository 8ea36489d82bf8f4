#version 450
#extension GL_KHR_shader_subgroup_basic : enable
layout(local_size_x = 64) in;
layout(std430, binding = 0) writeonly buffer Results { uint results[]; };
shared uint tile[64];

// check: --groups 1 Results=zeros:64 --wave-size 32 -D PARTNER=31u
// check: --groups 1 Results=zeros:64 --wave-size 32 -D PARTNER=32u
// check: --groups 1 Results=zeros:64 -D PARTNER=16u
void main()
{
    uint t = gl_LocalInvocationIndex;
    tile[t] = t;
    subgroupBarrier();
    results[t] = tile[t ^ PARTNER]; // 2 error: shared-race // 3 error: shared-race "waves of 16 lanes"
}
