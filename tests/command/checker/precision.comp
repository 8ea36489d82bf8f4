#version 310 es
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Data { float data[]; };
layout(rgba16f, binding = 0) writeonly uniform highp image2D Light;
layout(rgba8ui, binding = 1) writeonly uniform highp uimage2D Codes;
uniform float x;

// check: --groups 1 Data=iota:4200 Light=zeros:1x1 Codes=zeros:1x1 x=4097
// check: --groups 1 Data=iota:4200 Light=zeros:1x1 Codes=zeros:1x1 x=100
void main()
{
    mediump float narrow = x; // 1 error: precision "another integer" "an index into data"
    data[0] = data[int(narrow)];
    mediump float side = x;
    data[1] = sqrt(side * side); // 1 error: precision "overflows 16 bits"
    mediump float large = x * x; // 1 error: precision "overflows 16 bits"
    data[2] = large;
    mediump int count = int(x);
    data[3] = float(count * 8); // 1 error: precision "the integer 32776"
    mediump float unused = x * x;
    data[4] = x < 200.0 ? unused : side;
    data[5] = uintBitsToFloat(packHalf2x16(vec2(x * x, 0))); // 1 error: precision "packs"
    mediump float nearest = 1e20;
    data[6] = side < nearest ? 1.0 : 0.0;
    imageStore(Light, ivec2(0), vec4(x * x)); // 1 error: precision "the format cannot hold"
    imageStore(Codes, ivec2(0), uvec4(x, 0xffffffffu, 0, 255)); // 1 error: precision "stores 4097"
}
