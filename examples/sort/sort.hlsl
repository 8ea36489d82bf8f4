// Bitonic sort. Distances within a group are handled in groupshared memory; each longer one takes a dispatch.
RWStructuredBuffer<uint> Keys;

cbuffer Stage
{
    uint level;  // the length of the runs that are being made, which rise and fall in turn
    uint stride; // the distance between the keys that Exchange compares
};

#define GROUP_SIZE 128
#define BLOCK_SIZE (2 * GROUP_SIZE)

groupshared uint block[BLOCK_SIZE];

// The lower index of the pair that a thread compares.
uint Lower(uint thread, uint apart)
{
    return 2 * thread - (thread & (apart - 1));
}

void Order(inout uint low, inout uint high, bool rising)
{
    uint least = min(low, high), most = max(low, high);
    low = rising ? least : most;
    high = rising ? most : least;
}

// Takes a group's block through the short distances of each level from `first` to `last`.
void MergeBlock(uint group, uint thread, uint first, uint last)
{
    uint base = group * BLOCK_SIZE;
    block[thread] = Keys[base + thread];
    block[thread + GROUP_SIZE] = Keys[base + thread + GROUP_SIZE];
    for (uint run = first; run <= last; run *= 2) {
        for (uint apart = min(run / 2, GROUP_SIZE); apart > 0; apart /= 2) {
            GroupMemoryBarrierWithGroupSync();
            uint i = Lower(thread, apart);
            Order(block[i], block[i + apart], ((base + i) & run) == 0);
        }
    }
    GroupMemoryBarrierWithGroupSync();
    Keys[base + thread] = block[thread];
    Keys[base + thread + GROUP_SIZE] = block[thread + GROUP_SIZE];
}

[numthreads(GROUP_SIZE, 1, 1)]
void SortBlocks(uint group : SV_GroupID, uint thread : SV_GroupIndex)
{
    MergeBlock(group, thread, 2, BLOCK_SIZE);
}

[numthreads(GROUP_SIZE, 1, 1)]
void Exchange(uint thread : SV_DispatchThreadID)
{
    if (stride >= level)
        return;
    uint i = Lower(thread, stride);
    Order(Keys[i], Keys[i + stride], (i & level) == 0);
}

[numthreads(GROUP_SIZE, 1, 1)]
void FinishLevel(uint group : SV_GroupID, uint thread : SV_GroupIndex)
{
    MergeBlock(group, thread, level, level);
}
