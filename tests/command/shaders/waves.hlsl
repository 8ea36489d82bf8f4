RWStructuredBuffer<uint> Total;

[numthreads(128, 1, 1)]
void AssumesThirtyTwo(uint i : SV_GroupIndex)
{
    uint sum = WaveActiveSum(i);
    if (i % 32 == 0)
        InterlockedAdd(Total[0], sum);
}

[numthreads(128, 1, 1)]
void Portable(uint i : SV_GroupIndex)
{
    uint sum = WaveActiveSum(i);
    if (WaveIsFirstLane())
        InterlockedAdd(Total[0], sum);
}
