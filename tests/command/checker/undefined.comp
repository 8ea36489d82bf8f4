#version 450
#extension GL_KHR_shader_subgroup_shuffle_relative : enable
layout(local_size_x = 4) in;
layout(std430, binding = 0) writeonly buffer Results { int results[]; };
uniform int n;

#if CASE == 1
// check: -D CASE=1 --groups 1 Results=zeros:64 n=0
// check: -D CASE=1 --groups 1 Results=zeros:64 n=4
void main()
{
    int t = int(gl_LocalInvocationIndex), at = 16 * t;
    float x = float(n);
    results[at] = 7 / n; // 1 error: undefined "divides the integer 7 by zero" "a store to results"
    results[at + 1] = (t + n - 1) % 3; // 1 error: undefined "computes -1 % 3"
    results[at + 2] = 1 << (32 - n); // 1 error: undefined "shifts by 32"
    results[at + 3] = int(uint(x - 2.5)); // 1 error: undefined "converts -2.5"
    results[at + 4] = int(3e9 / (x + 1.0)); // 1 error: undefined "converts"
    results[at + 5] = bitfieldExtract(t, 28 - n, 8); // 1 error: undefined "from bit 28, of 8 bits"
    results[at + 6] = clamp(t, 0, n - 1); // 1 error: undefined "between 0 and -1"
    results[at + 7] = floatBitsToInt(1.0 + smoothstep(1.0, x, 0.5)); // 1 error: undefined "from 1 to 0"
    results[at + 8] = floatBitsToInt(atan(x, x)); // 1 error: undefined "angle of (0, 0)"
    results[at + 9] = (n - 2147483647 - 1) / (n - 1); // 1 error: undefined "by -1"
    results[at + 10] = (ivec4(t, 1, 2, 3) * 2)[4 - n]; // 1 error: undefined "part 4"
    ivec2 pair = ivec2(t);
    results[at + 12] = pair[2 - n / 2]; // 1 error: undefined "part 2"
    if (9u % uint(n) == 1u) // 1 error: undefined "a branch"
        results[at + 11] = 1;
}
#endif

#if CASE == 2
// check: -D CASE=2 --groups 1 Results=zeros:16 n=0
void main()
{
    int t = int(gl_LocalInvocationIndex), quotient = t / n, mask = 1 << (32 - n);
    results[4 * t] = n == 0 ? 0 : quotient;
    results[4 * t + 1] = mix(mask, -1, n == 0);
    results[4 * t + 2] = quotient * n;
    int before = subgroupShuffleUp(t, 1u);
    results[4 * t + 3] = t > 0 ? before : 0;
}
#endif

#if CASE == 3
// check: -D CASE=3 --groups 1 Results=zeros:4 --wave-size 4
void main()
{
    int t = int(gl_LocalInvocationIndex);
    results[t] = subgroupShuffleUp(t, 1u); // error: undefined "reads lane -1"
}
#endif

#if CASE == 4
// check: -D CASE=4 --groups 1 Results=zeros:16 n=-50
// check: -D CASE=4 --groups 1 Results=zeros:16 n=40
void main()
{
    int t = int(gl_LocalInvocationIndex);
    float x = float(n);
    results[4 * t] = floatBitsToInt(1.0 - pow(x, 2.0)); // 1 error: nan "raises -50 to the power 2"
    results[4 * t + 1] = floatBitsToInt(0.5 * tanh(x)); // 1 error: nan "tanh of -50"
    results[4 * t + 2] = floatBitsToInt(max(pow(x, 3.0), 0.0));
    results[4 * t + 3] = tanh(x) > 2.0 ? 1 : 0;
}
#endif
