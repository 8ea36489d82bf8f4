struct Mixed
{
    half a;
    uint16_t3 b;
    uint64_t c;
};

cbuffer Constants
{
    half scale;
    half3 bias;
    int64_t start;
    half2x2 turn;
    half after;
};

RWStructuredBuffer<Mixed> Records;
RWStructuredBuffer<half> Halves;
RWByteAddressBuffer Bytes;
RWStructuredBuffer<uint> Words;
Texture2D<half2> Pairs;
RWBuffer<uint64_t2> Longs;
RWStructuredBuffer<uint64_t> Totals;
RWStructuredBuffer<float> Sums;

[numthreads(3, 1, 1)]
void Structs(uint i : SV_DispatchThreadID)
{
    Mixed record = {Halves[i] * scale + bias[i], uint16_t3(i, 1, 65535), start + i};
    Records[i] = record;
    Halves[i] = Pairs[uint2(i, 0)].y + Halves[i + 3];
}

// Neighbouring threads write the two halves of one word.
[numthreads(4, 1, 1)]
void Raw(uint i : SV_DispatchThreadID)
{
    if (i)
        Bytes.Store<uint16_t>(2 * i, Bytes.Load<uint16_t>(2 * i) + (uint16_t)i);
    else
        Bytes.Store<uint64_t>(12, Bytes.Load<uint64_t>(12) + 1);
    Bytes.Store<half>(20 + 2 * i, 1);
    Words[i] = Bytes.Load<uint16_t>(20 + 2 * i);
}

[numthreads(1, 1, 1)]
void Typed()
{
    Longs[0] = Longs[0].yx + 1;
    Halves[0] = turn._m11 + after;
}

groupshared uint64_t highest;
groupshared struct { uint count; float2 sum; } tally;

[numthreads(64, 1, 1)]
void Atomics(uint i : SV_DispatchThreadID)
{
    if (i == 0) {
        highest = 0;
        tally.count = 0;
        tally.sum = 0.5;
    }
    GroupMemoryBarrierWithGroupSync();
    InterlockedMax(highest, (uint64_t)i << 40 | (63 - i));
    InterlockedAdd(Totals[0], 0x80000000);
    Bytes.InterlockedOr64(8, 1ull << i);
    InterlockedCompareStoreFloatBitwise(tally.sum.y, 0.5, 2.5);
    InterlockedCompareStoreFloatBitwise(Sums[1], -0.0, 7);
    InterlockedAdd(tally.count, 1);
    Barrier(GROUP_SHARED_MEMORY, GROUP_SCOPE | GROUP_SYNC);
    if (i == 0) {
        Totals[1] = highest;
        Sums[0] = tally.sum.x + tally.sum.y + tally.count;
    }
}
