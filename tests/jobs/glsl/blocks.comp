#version 310 es
layout(local_size_x = 2) in;

struct Body {
    vec3 position;
    float mass;
    mat2 spin;
};
layout(std430, binding = 0) readonly buffer Bodies { Body bodies[]; };
layout(std140, binding = 1) readonly buffer Padded { float weights[]; } padded;
layout(std140, binding = 2) uniform Frame { layout(row_major) mat2x3 lift; float offsets[2]; } frame;
layout(std430, binding = 3) writeonly buffer Results { vec4 results[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    vec3 lifted = frame.lift * (bodies[i].spin * bodies[i].position.xy);
    results[i] = vec4(lifted, bodies[i].mass * padded.weights[i] + frame.offsets[i] + float(bodies.length()));
}
