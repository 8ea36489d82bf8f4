#include "facts.hlsli"

[numthreads(1, 1, 1)]
void Main()
{
    SAME(U(7) / zero, 0xffffffff);
    SAME(U(7) % zero, 0xffffffff);
    SAME(I(-7) / I(2), -3);
    SAME(I(-7) % I(3), -1);
    SAME(I(7) % I(-3), 1);
    SAME(U(5) << U(33), 10);
    SAME(I(-8) >> I(1), -4);
    SAME(I(-8) >> U(1), -4);
    SAME(U(0x80000000) >> I(31), 1);
    SAME(I(0x7fffffff) + I(1), int(0x80000000));
    SAME(U(0x10001) * U(0x10001), 0x20001);
    SAME(I(-1) < U(1), false);
    SAME(-U(1), 0xffffffff);
    SAME(~I(5), -6);
    SAME(U(1) | U(2) ^ U(3) & U(5), 3);
    SAME(U(1) << U(1) + U(1), 4);
    SAME(I(010) + I(0x10), 24);
    SAME(abs(I(-3)), 3);
    SAME(sign(F(0.5)) / 2, 0);
    SAME(min(I(-1), I(1)), -1);
    SAME(min(U(0xffffffff), U(1)), 1);
    SAME(clamp(I(-5), -2, 2), -2);
    SAME(mad(I(3), I(4), I(-5)), 7);
    SAME(dot(int3(I(1), 2, 3), int3(4, -5, 6)), 12);
    SAME(countbits(uint2(U(0xf0f0), 0)), uint2(8, 0));
    SAME(reversebits(U(3)), 0xc0000000);
    SAME(firstbitlow(uint2(U(40), 0)), uint2(3, 0xffffffff));
    SAME(firstbithigh(uint2(U(40), 0)), uint2(5, 0xffffffff));
    SAME(firstbithigh(I(-9)), 3);
    SAME((I(3) > 2) + (I(3) > 1), 2);
    SAME(int(F(-2.9)), -2);
    SAME(int(F(3e9)), 0x7fffffff);
    SAME(uint(F(-5)), 0);
    SAME(uint(F(3e9)), 3000000000u);
    SAME(float(U(0xffffffff)), 4294967296.0);
    SAME(bool(F(0.25)), true);

    int counted = I(7);
    counted *= 1.5;
    SAME(counted, 10);
    SAME(counted++, 10);
    SAME(--counted, 10);
    SAME(counted %= 4, 2);
    SAME(counted <<= 2, 8);
}
