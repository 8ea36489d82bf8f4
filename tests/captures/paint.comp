#version 310 es
// Samples a texture with two levels into an image.
layout(local_size_x = 4, local_size_y = 2) in;
layout(binding = 2) uniform highp sampler2D photo;
layout(binding = 3, rgba8) uniform writeonly highp image2D canvas;
layout(binding = 1, std140) uniform Look { vec3 tint; float shift; };

void main()
{
    vec2 at = (vec2(gl_GlobalInvocationID.xy) + 0.5) / vec2(4, 2) + vec2(shift, 0);
    vec3 colour = textureLod(photo, at, 0.0).rgb * tint + textureLod(photo, at, 1.0).rgb / 4.0;
    imageStore(canvas, ivec2(gl_GlobalInvocationID.xy), vec4(colour, 1));
}
