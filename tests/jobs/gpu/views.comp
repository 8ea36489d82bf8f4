#version 310 es
// Reads one mip while it writes another, and uses a part of a buffer that starts where no GPU allows one.
layout(local_size_x = 2, local_size_y = 2) in;
layout(binding = 0) uniform highp sampler2D Coarse;
layout(binding = 1) uniform highp sampler2D Biased;
layout(binding = 0, r32f) writeonly uniform highp image2D Fine;
layout(std430, binding = 0) buffer Part { float values[]; };

void main()
{
    ivec2 at = ivec2(gl_LocalInvocationID);
    imageStore(Fine, at, texelFetch(Coarse, ivec2(0), 0) + float(at.x * textureSize(Coarse, 0).x));
    if (at.y == 0)
        values[at.x] += textureLod(Biased, vec2(0.25), 0.0).x;
}
