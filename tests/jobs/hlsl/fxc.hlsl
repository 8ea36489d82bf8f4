// Where FXC gives another result than C or C++ would.
#include "facts.hlsli"

#if !(HLSL_VERSION > 0)
#error FXC defines HLSL_VERSION
#endif

#define WIDTH 3
#define ROW(type, width) type##width

groupshared int signed_total;
groupshared uint unsigned_total;
static uint threads = 1;

float3 distance(float3 a, float3 b) { return a - b; }
float2 sign(float2 v) { return float2(sign(v.x), 5); }
int Kind(min16int x) { return 1; }
int Kind(uint x) { return 2; }
void Fill(out float2 v) { v = float2(1.5, 2.5); }
void Double(inout float x) { x *= 2; }

struct Pair { float a, b; };

static int calls;
int Next() { return ++calls; }
int4 Row() { return int4(10, 20, 30, 40) + Next(); }

[numthreads(threads, 1, 1)]
void Main()
{
    ROW(uint, WIDTH) pasted = U(2);
    SAME(dot(pasted, 1), 6);

    // The count of an unroll attribute ends the loop.
    int i, trips = 0;
    [unroll(WIDTH)] for (i = 0; i < I(10); i++) { if (i == 1) continue; trips++; }
    SAME(int2(i, trips), int2(3, 2));
    [unroll(8)] for (i = 0; i < I(5); i++) {}
    SAME(i, 5);
    for (int outer = 0; outer < 2; outer++)
        [unroll(2)] do i++; while (I(1));
    SAME(i, 9);

    // A function that fits hides the intrinsic, except from itself.
    SAME(distance(F(1), 4.0f), float3(-3, -3, -3));
    SAME(sign(float2(F(-2), 0)), float2(-1, 5));
    SAME(Kind(I(1)), 2);

    float4x4 m = F(9);
    (float2x3)m = float2x3(1, 2, 3, 4, 5, 6);
    (float)m[3] += 1;
    SAME(m, float4x4(1, 2, 3, 9, 4, 5, 6, 9, 9, 9, 9, 9, 10, 9, 9, 9));
    float3 v = F(7.5);
    Fill((int2)v);
    Double((int)v.z);
    SAME(v, float3(1, 2, 14));

    signed_total = 10;
    unsigned_total = 10;
    InterlockedAdd(signed_total, F(-3));
    InterlockedAdd(signed_total, F(2));
    InterlockedAdd((int)unsigned_total, I(-11));
    SAME(int2(signed_total, unsigned_total), int2(12, -1));

    SAME(determinant(float2x3(F(1), 2, 100, 3, 4, 100)), -2);
    NEAR(atan2(F(-0.0), -1), 3.14159);

    float4 rows[100] = (float4[100])F(3);
    Pair pairs[200] = rows;
    SAME(pairs[199].b, 3);

    // An index comes before what it indexes, and before what is assigned there.
    SAME(Row()[Next()], 22);
    int cells[5] = {0, 0, 0, 0, 0};
    cells[Next()] = Next();
    SAME(int2(cells[3], cells[4]), int2(4, 0));

    // A decimal literal is an int, and a hexadecimal or octal one a uint.
    SAME(int2(3000000000 / 2, 2147483648 >> 1), int2(-647483648, -1073741824));
    SAME(bool3((I(-4) & 0xFF) - 256 < 0, 010 - 9 < 0, I(-4) < 0x1), false);
    SAME(bool2(reversebits(I(1)) > 0, firstbitlow(I(0)) > 0), true);
    min16uint three = U(3);
    SAME(three - 4 > 0, true);
    SAME(abs(I(1) > 0) / 2, 0.5);
}
