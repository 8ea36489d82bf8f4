#version 310 es
// An OpenGL ES driver gets this text, so its plain uniforms are set one by one.
layout(local_size_x = 4) in;
struct Light { vec3 colour; int power[2]; };
uniform Light lights[2];
uniform mat2x3 frame;
uniform bvec2 switches;
uniform uint steps[3];
layout(std140) uniform Scale { float unused; vec2 factor; } scale;
layout(binding = 0, offset = 0) uniform atomic_uint Visits;
layout(std430, binding = 3) writeonly buffer Out { float results[]; };

void main()
{
    atomicCounterIncrement(Visits);
    if (gl_LocalInvocationIndex > 0u)
        return;
    results[0] = lights[1].colour.z;
    results[1] = float(lights[0].power[1]);
    results[2] = frame[1][0] + 10.0 * frame[0][2];
    results[3] = switches.y && !switches.x ? 1.0 : 0.0;
    results[4] = float(steps[2]) * scale.factor.y + float(EXTRA);
}
