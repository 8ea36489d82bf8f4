#include "facts.hlsli"

static int calls;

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
}
