#version 310 es
// As written, both blocks would have binding 0, and a layout of the driver's choosing.
layout(local_size_x = 3) in;
readonly buffer In { float values[]; };
writeonly buffer Out { float results[]; };

void main()
{
    results[gl_LocalInvocationIndex] = 2.0 * values[gl_LocalInvocationIndex];
}
