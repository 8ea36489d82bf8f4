#version 310 es
layout(local_size_x = 1) in;

struct Light {
    bool is_on;
    vec3 colour;
};
layout(location = 0) uniform float scale;
uniform ivec2 shift;
uniform Light lights[2];
uniform mat2 turn;
uniform uint steps[3];
layout(std430) buffer Results { float results[]; };
layout(std430) buffer Unnumbered { float other; };

void main()
{
    results[0] = scale * float(shift.x - shift.y);
    results[1] = lights[0].is_on ? lights[0].colour.z : lights[1].colour.y;
    results[2] = (turn * vec2(1, 10)).x;
    results[3] = float(steps[2]) + other;
#ifdef VULKAN
    results[3] = -1.0;
#endif
}
