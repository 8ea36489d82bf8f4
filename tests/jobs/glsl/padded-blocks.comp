#version 310 es
layout(local_size_x = 1) in;

layout(std430, binding = 0) buffer Bounds { vec3 low; vec3 high; };
layout(std430, binding = 1) buffer Shift { vec2 across; float up; };

void main()
{
    low += vec3(across, up);
    high += vec3(across, up);
}
