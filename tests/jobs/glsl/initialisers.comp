#version 430
layout(local_size_x = 1) in;

uniform float gain = 2.5;
uniform vec2 corners[2] = {vec2(1, 2), vec2(3, 4)};
uniform mat2 turn = mat2(1, 2, 3, 4);
uniform bool is_on = true;
layout(std430, binding = 0) buffer Results { vec4 results; };

void main()
{
    results = vec4(gain, corners[1].x, turn[1][0], is_on);
}
