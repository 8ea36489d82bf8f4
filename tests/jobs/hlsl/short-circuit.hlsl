#include "facts.hlsli"

static int calls;

#define SIZE 3
#define JOIN(a, b) a##b

float3 distance(float3 a, float3 b) { return a - b; }
bool Count() { return ++calls > 0; }

[numthreads(1, 1, 1)]
void Main()
{
    SAME(I(0) && Count(), false);
    SAME(I(1) || Count(), true);
    SAME(I(1) ? 7 : Count(), 7);
    SAME(calls, 0);
    SAME(select(int2(I(1), 0) > 0, 3, float2(4, 5)), float2(3, 5));
    SAME(and(bool2(I(1), true), or(bool2(false, false), bool2(true, false))), bool2(true, false));
    int i = I(9);
    for (int i = 0; i < 2; i++)
        Count();
    SAME(int2(i, calls), int2(9, 2));
    int JOIN(SIZE, _limit) = 8;
    SAME(SIZE_limit, 8);
    SAME(distance(F(1), 4.0f), 3);

    int left = I(3), sum = 0;
    while (const int each = left--)
        sum += each;
    if (int i = sum - 6)
        sum = -1;
    else
        sum += i + 1;
    SAME(int2(sum, i), int2(7, 9));
}
