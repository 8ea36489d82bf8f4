// Exclusive prefix sums of blocks of 512 values, by Blelloch's sweep up and down a tree.
#define THREADS 256
#define BLOCK (2 * THREADS)

StructuredBuffer<uint>   Values : register(t0);
RWStructuredBuffer<uint> Sums   : register(u0);

groupshared uint tree[BLOCK];

[numthreads(THREADS, 1, 1)]
void main(uint3 group : SV_GroupID, uint tid : SV_GroupIndex)
{
    uint base = group.x * BLOCK;
    tree[2 * tid] = Values[base + 2 * tid];
    tree[2 * tid + 1] = Values[base + 2 * tid + 1];

    uint offset = 1;
    for (uint up = THREADS; up > 0; up >>= 1)
    {
        GroupMemoryBarrierWithGroupSync();
        if (tid < up)
            tree[offset * (2 * tid + 2) - 1] += tree[offset * (2 * tid + 1) - 1];
        offset *= 2;
    }

    if (tid == 0)
        tree[BLOCK - 1] = 0;

    for (uint down = 1; down < BLOCK; down *= 2)
    {
        offset >>= 1;
        GroupMemoryBarrierWithGroupSync();
        if (tid < down)
        {
            uint left = offset * (2 * tid + 1) - 1;
            uint right = offset * (2 * tid + 2) - 1;
            uint carried = tree[left];
            tree[left] = tree[right];
            tree[right] += carried;
        }
    }
    GroupMemoryBarrierWithGroupSync();

    Sums[base + 2 * tid] = tree[2 * tid];
    Sums[base + 2 * tid + 1] = tree[2 * tid + 1];
}
