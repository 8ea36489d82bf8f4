#include "facts.hlsli"

// Shows that a false fact is caught.
[numthreads(1, 1, 1)]
void Main()
{
    SAME(U(1), 2);
    SAME(float2(1, F(2)), float2(1, 3));
    NEAR(F(1), 1.01);
    SAME(I(-1), -1);
}
