#include "facts.hlsli"

[numthreads(1, 1, 1)]
void Main()
{
    double tiny = F(1) / 1073741824.0, sum = 1 + tiny;
    SAME(sum - 1, tiny);
    SAME((float)sum, 1);
    SAME(ceil(sum), 1);
    SAME(fma(sum, 2.0L, -2.0L), 2 * tiny);
    SAME((int)(sum * -7.5), -7);
    SAME(asdouble(U(0), U(0x40040000)), 2.5L);
    uint low, high;
    asuint(sum, low, high);
    SAME(uint2(low, high), uint2(1 << 22, 0x3ff00000));
    SAME(max(abs(double2(-sum, 0)), 0.5), double2(sum, 0.5));
}
