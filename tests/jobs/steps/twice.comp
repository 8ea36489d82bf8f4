#version 450
layout(local_size_x = 32) in;
layout(binding = 0) buffer A { uvec2 a[]; };
layout(binding = 1) buffer B { uvec2 b[]; };

void main()
{
    uint id = gl_GlobalInvocationID.x;
    if (id > 0u)
        return;
    a[id].x += 1u;
    b[id].x *= 10u;
    a[id].y = a[id].x;
}
