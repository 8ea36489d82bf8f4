#version 310 es
layout(local_size_x = 2) in;
layout(std430, binding = 0) buffer Points {
    uint total;
    float scale;
    vec3 position[];
} points;
layout(std430, binding = 1) buffer Summary {
    float first;
    int second;
};
uniform float amount;

void main()
{
    uint i = gl_GlobalInvocationID.x;
    points.position[i] = points.position[i] * points.scale + amount;
    atomicAdd(points.total, 1u);
    if (i == 0u) {
        first = amount;
        second = -2;
    }
}
