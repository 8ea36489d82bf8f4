#version 450
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Values { float values[]; };
layout(std430, binding = 1) buffer Out { float results[]; };

void main()
{
    float a = values[0], b = values[1];
    float product = a * a;
    precise float exact = a * a + b;
    results[0] = (product + b) * 16777216.0;
    results[1] = exact * 16777216.0;
}
