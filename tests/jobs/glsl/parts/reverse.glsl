layout(constant_id = 1) const int BIAS = 0;
shared int tile[gl_WorkGroupSize.x];

int reversed(int value)
{
    tile[gl_LocalInvocationIndex] = value;
    barrier();
    return tile[gl_WorkGroupSize.x - 1u - gl_LocalInvocationIndex] + BIAS;
}
