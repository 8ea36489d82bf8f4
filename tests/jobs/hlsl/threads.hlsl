RWStructuredBuffer<int> Results;
RWByteAddressBuffer Words;
RWTexture2D<uint> Hits;
groupshared int partial[2][4];
groupshared int lowest;
groupshared uint bits;

struct Ids
{
    uint3 group : SV_GroupID;
    int2 thread : SV_GroupThreadID;
};

int SumOverGroup(uint index, int value)
{
    partial[index / 4][index % 4] = value;
    for (uint reach = 4; reach > 0; reach >>= 1) {
        GroupMemoryBarrierWithGroupSync();
        if (index < reach)
            partial[0][index] += partial[(index + reach) / 4][(index + reach) % 4];
    }
    GroupMemoryBarrierWithGroupSync();
    return partial[0][0];
}

[numthreads(4, 2, 1)]
void Main(Ids ids, uint index : SV_GroupIndex, uint2 id : SV_DispatchThreadID)
{
    if (index == 0)
        lowest = bits = 0;
    int sum = SumOverGroup(index, id.x + 10 * id.y);
    InterlockedMin(lowest, ids.thread.y - ids.thread.x);
    InterlockedOr(bits, 1u << index);
    InterlockedAdd(Hits[uint2(id.x % 2, 0)], id.x);
    uint before;
    Words.InterlockedCompareExchange(0, 0, 7, before);
    if (before == 0)
        Words.InterlockedAdd(4, 1);
    GroupMemoryBarrierWithGroupSync();
    if (index < 3)
        Results[3 * ids.group.x + index] = int3(sum, lowest, bits)[index];
}
