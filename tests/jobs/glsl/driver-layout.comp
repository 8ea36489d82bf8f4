#version 310 es
layout(local_size_x = 3) in;

// A driver may place these members as it likes, so it cannot be given this text.
layout(binding = 0) buffer Plain { float plain[]; };
layout(packed, binding = 1) uniform Packed { float first; vec2 second; };
layout(shared, binding = 2) buffer Shared { float spaced[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    float packed = plain[i] * first;
    plain[i] = spaced[i] = packed + second.y;
}
