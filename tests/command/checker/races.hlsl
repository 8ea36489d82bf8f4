// Races, and the correct code that lies nearest to each. test_checker.py explains the comments.
struct Body
{
    float mass, x;
};

RWStructuredBuffer<uint> Data, Result;
RWStructuredBuffer<Body> Bodies;
RWByteAddressBuffer Bytes;
RWTexture2D<float4> Image;
groupshared uint cache[64], total;

// check: --groups 2 Data=iota:128
[numthreads(64, 1, 1)]
void LockstepTail(uint t : SV_GroupIndex, uint3 id : SV_DispatchThreadID)
{
    cache[t] = Data[id.x];
    GroupMemoryBarrierWithGroupSync();
    if (t < 2) cache[t] += cache[t + 2];
    if (t < 1) cache[t] += cache[t + 1]; // error: shared-race "reads cache[1] while thread (1,0,0) writes it" "lockstep"
    if (t == 0) Data[id.x] = cache[0];
}

// check: --groups 1 Result=zeros:64
[numthreads(64, 1, 1)]
void TileReused(uint t : SV_GroupIndex)
{
    uint sum = 0;
    for (uint turn = 0; turn < 2; turn++)
    {
        cache[t] = t + turn;
        GroupMemoryBarrierWithGroupSync();
        sum += cache[63 - t]; // error: shared-race "before the loop comes round"
    }
    Result[t] = sum;
}

// check: --groups 1 Result=zeros:64
[numthreads(64, 1, 1)]
void FenceAlone(uint t : SV_GroupIndex)
{
    cache[t] = t;
    GroupMemoryBarrier();
    Result[t] = cache[63 - t]; // error: shared-race
}

// check: --groups 1 Data=zeros:64 Result=zeros:64
[numthreads(64, 1, 1)]
void WrongBarrier(uint t : SV_GroupIndex)
{
    Data[t] = t;
    GroupMemoryBarrierWithGroupSync();
    Result[t] = Data[63 - t]; // error: race "does not order buffers" "AllMemoryBarrierWithGroupSync"
}

// check: --groups 2 Data=zeros:128 Result=zeros:128
[numthreads(64, 1, 1)]
void RightBarriers(uint3 id : SV_DispatchThreadID)
{
    Data[id.x] = id.x;
    DeviceMemoryBarrierWithGroupSync();
    Result[id.x] = Data[id.x ^ 63];
    DeviceMemoryBarrier();
    GroupMemoryBarrierWithGroupSync();
    Data[id.x] = Result[id.x ^ 1];
}

// check: --groups 2 Data=zeros:128 Result=zeros:128
[numthreads(64, 1, 1)]
void BarrierBetweenGroups(uint3 id : SV_DispatchThreadID)
{
    Data[id.x] = id.x;
    AllMemoryBarrierWithGroupSync();
    Result[id.x] = Data[127 - id.x]; // error: race "no barrier orders groups" "two dispatches"
}

// check: --groups 1 Result=zeros:1
[numthreads(64, 1, 1)]
void LostUpdate()
{
    Result[0] += 1; // error: race "InterlockedAdd"
}

// check: --groups 1 Result=zeros:64
[numthreads(64, 1, 1)]
void ClearMeetsAtomic(uint t : SV_GroupIndex)
{
    if (t == 0) total = 0;
    InterlockedAdd(total, t); // error: shared-race "atomically updates total"
    GroupMemoryBarrierWithGroupSync();
    Result[t] = total;
}

// check: --groups 2 Result=zeros:1
[numthreads(64, 1, 1)]
void PeekBeforeAtomic(uint3 id : SV_DispatchThreadID)
{
    if (Result[0] < id.x) // warning: race
        InterlockedMax(Result[0], id.x);
}

// check: --groups 2 Data=iota:128 Result=zeros:2
[numthreads(64, 1, 1)]
void AtomicsAndEqualStores(uint3 id : SV_DispatchThreadID)
{
    total = 0;
    GroupMemoryBarrierWithGroupSync();
    InterlockedAdd(total, Data[id.x]);
    GroupMemoryBarrierWithGroupSync();
    InterlockedMax(Result[0], total);
    if (Data[id.x] % 3 == 0)
        Result[1] = 1;
}

// check: --groups 2 Result=zeros:1
[numthreads(4, 1, 1)]
void EqualOnlyInTheEnd()
{
    Result[0] = 1; // error: race "another value"
    Result[0] = 2; // error: race "another value"
}

// check: --groups 2 Bodies=iota:16
[numthreads(8, 1, 1)]
void DisjointFields(uint3 id : SV_DispatchThreadID)
{
    Body self = Bodies[id.x], other = Bodies[15 - id.x];
    self.x += other.mass;
    Bodies[id.x] = self;
}

float Pull(uint i)
{
    return Bodies[i].x;
}

// check: --groups 2 Bodies=iota:16
float Neighbour(uint i)
{
    return Bodies[15 - i].x; // error: race "Bodies[7].x" "is in Neighbour, which is called here"
}

[numthreads(8, 1, 1)]
void SameField(uint3 id : SV_DispatchThreadID)
{
    Bodies[id.x].x = Pull(id.x) + Neighbour(id.x);
}

// check: --groups 1 Bytes=zeros:16
[numthreads(4, 1, 1)]
void OverlappingRows(uint t : SV_GroupIndex)
{
    Bytes.Store3(t * 8, uint3(t, t, t)); // error: race "Bytes at byte 8"
}

// check: --groups 2,2 Image=zeros:4x4
[numthreads(4, 4, 1)]
void ManyPixelsToOne(uint3 id : SV_DispatchThreadID)
{
    Image[id.xy / 2] = id.x; // error: race "Image[0,0]"
}

// check: --groups 1 Result=zeros:1
[numthreads(64, 1, 1)]
void AnyWinner(uint t : SV_GroupIndex)
{
    Result[0] = t; // treadle: allow race
}

// check: --groups 2 Data=iota:3 Result=zeros:128
[numthreads(64, 1, 1)]
void RacyLoadsAreDropped(uint3 id : SV_DispatchThreadID)
{
    uint level = Data[0];
    level = level * 2 + 1;
    Result[id.x] = (id.x == 0 ? Data[1] : 7) + (id.x != 0 || Data[2] > 0);
    if (id.x == 0)
        Data[0] = Data[1] = Data[2] = level;
}

// check: --groups 2 Data=iota:2 Result=zeros:128
[numthreads(64, 1, 1)]
void RacyLoadsAreKept(uint3 id : SV_DispatchThreadID)
{
    uint level = Data[0]; // error: race "thread (70,0,0) reads"
    Result[id.x] = id.x != 9 ? 7 : Data[1]; // error: race "thread (9,0,0) reads"
    if (id.x % 70 == 0)
        Result[id.x] += level;
    if (id.x == 0)
        Data[0] = Data[1] = 5;
}

// check: --groups 1 Result=zeros:64 --wave-size 32
[numthreads(64, 1, 1)]
void OneLaneIsHeard(uint t : SV_GroupIndex)
{
    cache[t] = t;
    GroupMemoryBarrierWithGroupSync();
    if (t >= 32)
        cache[t] += WaveReadLaneAt(cache[t - 1], 0);
    GroupMemoryBarrierWithGroupSync();
    if (t >= 32)
        cache[t] += WaveReadLaneAt(cache[t - 1], 1); // error: shared-race "thread (33,0,0) reads cache[32]"
    Result[t] = cache[t];
}

// check: --groups 1 Result=zeros:64 -D VALUE=7
// check: --groups 1 Result=zeros:64 -D VALUE=t
#ifdef VALUE
[numthreads(64, 1, 1)]
void ReadsItsOwnStore(uint t : SV_GroupIndex)
{
    total = VALUE; // 2 error: shared-race "another value"
    Result[t] = total; // 1 warning: shared-race "harmless" // 2 error: shared-race
}
#endif

// check: --groups 1 Result=zeros:64
[numthreads(64, 1, 1)]
void OwnStoreIsBeforeTheBarrier(uint t : SV_GroupIndex)
{
    total = 7;
    GroupMemoryBarrierWithGroupSync();
    Result[t] = total; // error: shared-race
    if (t == 9) total = 8;
}

// check: --groups 1 Data=iota:64 -D KEPT=cache[t]
// check: --groups 1 Data=iota:64 -D KEPT=local
#ifdef KEPT
[numthreads(64, 1, 1)]
void ReversedInPlace(uint t : SV_GroupIndex)
{
    uint local;
    KEPT = Data[t]; // 1 warning: race "should work" // 2 error: race
    GroupMemoryBarrierWithGroupSync();
    Data[63 - t] = KEPT;
}
#endif

// check: --groups 2 Image=random:16x1 -D READ=x
// check: --groups 2 Image=random:16x1:rgba16f -D READ=x
// check: --groups 2 Image=random:16x1:rgba8 -D READ=y
#ifdef READ
[numthreads(8, 1, 1)]
void DisjointChannels(uint3 id : SV_DispatchThreadID)
{
    float4 own = Image[id.xy];
    own.y = Image[uint2(15 - id.x, 0)].READ; // 3 error: race
    Image[id.xy] = own;
}
#endif

// check: --groups 2 Data=iota:2 Result=zeros:128
[numthreads(64, 1, 1)]
void AtomicsThatDisturbNothing(uint3 id : SV_DispatchThreadID)
{
    uint level = Data[0], seen;
    InterlockedOr(Data[1], 0, seen);
    Result[id.x] = seen + Data[1];
    if (id.x == 0)
        Data[0] = level + 1;
}

// check: --groups 2 Result=zeros:1
[numthreads(1, 1, 1)]
void EqualStoresAroundAnAtomic()
{
    Result[0] = 1; // error: race "atomically updates it"
    InterlockedAdd(Result[0], 1);
}

// check: --groups 1 Data=iota:64
[numthreads(64, 1, 1)]
void DroppedInAndBehindACondition(uint t : SV_GroupIndex)
{
    uint own = Data[t], other = Data[t ^ 32];
    if (t < 32 && other > own)
        Data[t] = other;
}
