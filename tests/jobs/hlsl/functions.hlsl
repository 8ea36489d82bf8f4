#include "facts.hlsli"

static int global, calls;

int Kind(int x) { return 1; }
int Kind(uint x) { return 2; }
int Kind(float x) { return 3; }
int Kind(float3 x) { return 4; }
int Later(int x, int scale = 10);
int Count() { return ++calls; }

int Next()
{
    static int next = 5;
    return next++;
}

void Swap(inout float a, inout float b)
{
    float kept = a;
    a = b;
    b = kept;
}

int Bump(inout int x)
{
    x += 1;
    return global;
}

void Halve(float x, out float half_of_it) { half_of_it = x / 2; }
void Turn(inout float2 v) { v = float2(-v.y, v.x); }

int Spoil(int values[2])
{
    values[0] = 99;
    return values[0] + values[1];
}

uint First(RWStructuredBuffer<uint> words) { return words[0]; }

[numthreads(1, 1, 1)]
void Main()
{
    SAME(int4(Kind(I(1)), Kind(U(1)), Kind(F(1)), Kind(F(1).xxx)), int4(1, 2, 3, 4));
    SAME(First(Tally), 1);
    SAME(int2(Later(I(2)), Later(I(2), 3)), int2(20, 6));
    Next();
    SAME(Next(), 6);

    float4 v = float4(F(1), 2, 3, 4);
    Swap(v.x, v[U(3)]);
    Turn(v.zy);
    SAME(v, float4(4, 3, -2, 1));
    int truncated;
    Halve(F(7), truncated);
    SAME(truncated, 3);
    // Arguments are copied in and out, so the function does not see its own change in the global.
    SAME(Bump(global), 0);
    SAME(global, 1);
    int values[2] = {I(1), 2}, index = I(0);
    SAME(Spoil(values), 101);
    Bump(values[index++]);
    SAME(int3(values[0], values[1], index), int3(2, 2, 1));

    // Before HLSL 2021, every operand is evaluated.
    SAME(I(0) && Count(), false);
    SAME(I(1) ? 7 : Count(), 7);
    SAME(calls, 2);
}

int Later(int x, int scale) { return x * scale; }
