#version 310 es
// Each group averages its tile of a picture by a reduction in shared memory, and paints the tile that colour.
precision highp float;
precision highp image2D;

const uint TILE = 8u;
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0, rgba8) readonly uniform image2D Source;
layout(binding = 1, rgba8) writeonly uniform image2D Mosaic;

shared vec4 sums[TILE * TILE];

void main()
{
    uint index = gl_LocalInvocationIndex;
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    sums[index] = imageLoad(Source, texel);

    // Each round, half of the threads that are left add the other half's sums to their own.
    for (uint left = TILE * TILE / 2u; left > 0u; left /= 2u) {
        barrier();
        if (index < left)
            sums[index] += sums[index + left];
    }
    barrier();
    imageStore(Mosaic, texel, sums[0] / float(TILE * TILE));
}
