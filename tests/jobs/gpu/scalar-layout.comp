#version 450
#extension GL_EXT_scalar_block_layout : require
// Offsets that are neither std140's nor std430's, so OpenGL ES gets these blocks as words.
layout(local_size_x = 2) in;
struct Item { float a; vec3 b; int c[2]; };
layout(std430, binding = 0) buffer Frames { layout(row_major) mat2x3 across; mat2 down; } frames;
layout(scalar, binding = 1) buffer Items { Item items[]; };
layout(std430, binding = 2) buffer Out { float results[]; };
layout(std140, binding = 3) uniform Weights { layout(row_major) mat2 turn; float weights[2]; };

void main()
{
    uint i = gl_LocalInvocationIndex;
    Item old = items[i];
    items[i + 2] = old;
    items[i].b[i + 1] = -old.a;
    atomicMin(items[i].c[i], -7);
    results[4 * i] = float(items.length());
    results[4 * i + 1] = frames.across[i][2];
    results[4 * i + 2] = (frames.down * vec2(1, 10))[i];
    results[4 * i + 3] = turn[i][1 - i] * weights[i];
}
