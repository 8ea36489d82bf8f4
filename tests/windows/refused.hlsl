#include "refused.hlsli"

RWStructuredBuffer<uint> Out;

[numthreads(1, 1, 1)]
void Main(uint id : SV_DispatchThreadID)
{
    Out[id] = Choose(id);
}
