#version 450
#extension GL_EXT_nonuniform_qualifier : enable
layout(local_size_x = 4) in;
layout(std430, binding = 0) writeonly buffer Results { float results[]; };
layout(binding = 1) uniform sampler2D Maps[LENGTH];

// check: --groups 1 Results=zeros:4 Maps[0]=zeros:1x1 Maps[1]=zeros:1x1 -D LENGTH=2 -D MARK=uint
// check: --groups 1 Results=zeros:4 Maps[0]=zeros:1x1 Maps[1]=zeros:1x1 -D LENGTH=2 -D MARK=nonuniformEXT
// check: --groups 1 Results=zeros:4 Maps[0]=zeros:1x1 Maps[1]=zeros:1x1 -D LENGTH=500 -D MARK=uint
// check: --groups 1 Results=zeros:4 Maps[0]=zeros:1x1 Maps[1]=zeros:1x1 -D LENGTH=500 -D MARK=nonuniformEXT
void main()
{
    uint t = gl_LocalInvocationIndex;
    results[t] = texelFetch(Maps[MARK(t / 2u)], ivec2(0), 0).x; // 1 error: nonuniform "nonuniformEXT" // 3 error: nonuniform
}
