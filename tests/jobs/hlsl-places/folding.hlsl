// Each expression is computed twice: folded by the compiler, and from operands that only the device knows.
RWStructuredBuffer<uint2> Out;
int Zero;

#define I(x) ((int)(x) + (RUN ? Zero : 0))
#define U(x) ((uint)(x) + (RUN ? Zero : 0))
#define F(x) ((float)(x) + (RUN ? Zero : 0))
#define EXPRESSIONS {                                                                                     \
    I(-7) / I(2), I(-7) % I(2), U(-1) / U(1), U(7) % U(4), I(-7) >> I(33), U(1) << U(35), ~I(5), -U(1),    \
    I(65536) * I(65537), I(-1) < U(1), (int)F(-3e9), (uint)F(5e9), (uint)F(-2.5), (int)F(-2.5),           \
    (int)round(F(2.5)), firstbithigh(I(-8)), firstbithigh(U(256)), asuint(F(1) / F(4)), min(I(-1), U(3)), \
    (int)(F(-7.5) % F(2) * 2) }

[numthreads(1, 1, 1)]
void Main()
{
#define RUN false
    static const uint folded[] = EXPRESSIONS;
    float sized[folded[4] == 0xFFFFFFFC ? 1 : -1];
#undef RUN
#define RUN true
    uint computed[] = EXPRESSIONS;
    for (uint i = 0; i < 20; i++)
        Out[i] = uint2(folded[i], computed[i]);
}
