#version 450
// OpenGL ES has no 1-D textures.
layout(local_size_x = 1) in;
layout(binding = 0) uniform sampler1D Line;
layout(binding = 1) uniform sampler1DArray Lines;
layout(binding = 2, rg32f) uniform image1DArray Pairs;
layout(std430, binding = 3) buffer Out { float results[]; };

void main()
{
    results[0] = textureLod(Line, 0.5, 0.0).x;
    results[1] = textureLodOffset(Line, 0.125, 0.0, 2).x;
    results[2] = textureGrad(Line, 0.25, 0.5, 0.0).x;
    results[3] = texelFetch(Lines, ivec2(1, 2), 0).x;
    results[4] = float(textureSize(Line, 1));
    results[5] = dot(vec2(textureSize(Lines, 0)), vec2(10, 1));
    results[6] = float(textureQueryLevels(Line));
    imageStore(Pairs, ivec2(0, 1), imageLoad(Pairs, ivec2(1, 0)) + vec4(imageSize(Pairs) * 10, 0, 0));
}
