#include "factor.hlsli"
#ifndef GROUP_SIZE
#define GROUP_SIZE 4
#endif
RWStructuredBuffer<float> Values;

[numthreads(GROUP_SIZE, 1, 1)]
void Scale(uint id : SV_DispatchThreadID)
{
    Values[id] *= FACTOR;
}
