// Averages each value with the next one in its group. It has a bug on purpose, for `treadle check` to find.
RWStructuredBuffer<float> Values;
groupshared float cache[64];

[numthreads(64, 1, 1)]
void Smooth(uint id : SV_DispatchThreadID, uint i : SV_GroupIndex)
{
    cache[i] = Values[id];
    Values[id] = (cache[i] + cache[min(i + 1, 63)]) / 2;
}
