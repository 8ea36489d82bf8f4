#version 310 es
layout(local_size_x = 2) in;

// These two names are keywords in Vulkan's GLSL.
layout(location = 3) uniform highp sampler2D sampler;
layout(r32f, binding = 0) writeonly uniform highp image2D texture2D;
layout(binding = 1) uniform highp sampler2D layers[2];

void main()
{
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    float between = texture(sampler, vec2(0.5, 0.5)).x;
    imageStore(texture2D, at, vec4(between + texelFetch(layers[1], at, 0).x));
}
