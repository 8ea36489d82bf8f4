// Data that passes between groups through fences and atomics.
#ifndef COHERENT
#define COHERENT globallycoherent
#endif
#ifndef RELEASE
#define RELEASE DeviceMemoryBarrier()
#endif
#ifndef ACQUIRE
#define ACQUIRE DeviceMemoryBarrier()
#endif

COHERENT RWStructuredBuffer<uint> Sums;
globallycoherent RWStructuredBuffer<uint> Flags;
RWStructuredBuffer<uint> Result;
groupshared uint ticket;

// check: --groups 8 Sums=zeros:8 Flags=zeros:1 Result=zeros:8
// check: --groups 8 Sums=zeros:8 Flags=zeros:1 Result=zeros:8 -D RELEASE=
// check: --groups 8 Sums=zeros:8 Flags=zeros:1 Result=zeros:8 -D ACQUIRE=
// check: --groups 8 Sums=zeros:8 Flags=zeros:1 Result=zeros:8 -D COHERENT=
[numthreads(8, 1, 1)]
void LastGroupFinishes(uint3 group : SV_GroupID, uint t : SV_GroupIndex)
{
    if (t == 0)
    {
        Sums[group.x] = group.x + 1;
        RELEASE;
        InterlockedAdd(Flags[0], 1, ticket);
    }
    GroupMemoryBarrierWithGroupSync();
    if (ticket != 7)
        return;
    ACQUIRE;
    if (t < 7)
        Result[t] = Sums[t]; // 2 error: race // 3 warning: race "does not fence" // 4 error: coherence "globallycoherent"
    if (t == 0)
        Flags[0] = 0;
}

// check: --groups 4 Sums=zeros:32 Flags=zeros:1 Result=zeros:8
[numthreads(8, 1, 1)]
void WholeGroupReleases(uint3 id : SV_DispatchThreadID, uint t : SV_GroupIndex)
{
    Sums[id.x] = id.x;
    AllMemoryBarrierWithGroupSync();
    if (t == 3)
        InterlockedAdd(Flags[0], 1, ticket);
    AllMemoryBarrierWithGroupSync();
    if (ticket == 3)
        Result[t] = Sums[t] + Sums[t + 8] + Sums[t + 16] + Sums[t + 24];
}

// check: --groups 4 Sums=zeros:32 Flags=zeros:1 Result=zeros:8
[numthreads(8, 1, 1)]
void OneThreadReleasesTooEarly(uint3 id : SV_DispatchThreadID, uint t : SV_GroupIndex)
{
    Sums[id.x] = id.x;
    DeviceMemoryBarrier();
    if (t == 0)
        InterlockedAdd(Flags[0], 1, ticket);
    AllMemoryBarrierWithGroupSync();
    if (ticket == 3)
        Result[t] = Sums[t]; // error: race "Sums[1]"
}

// check: --groups 16 Sums=zeros:16 Flags=zeros:16
[numthreads(1, 1, 1)]
void ChainedScan(uint3 group : SV_GroupID)
{
    uint ready = group.x == 0, sum = 1;
    [allow_uav_condition] while (!ready) // treadle: allow hang
        InterlockedOr(Flags[group.x - 1], 0, ready);
    DeviceMemoryBarrier();
    for (uint i = 0; i < group.x; i++)
        sum += Sums[i];
    Sums[group.x] = sum;
    DeviceMemoryBarrier();
    InterlockedOr(Flags[group.x], 1);
}

// check: --groups 4 Sums=zeros:4 Flags=zeros:4
[numthreads(1, 1, 1)]
void PollsWithLoads(uint3 group : SV_GroupID)
{
    [allow_uav_condition] while (group.x > 0 && !Flags[max(group.x, 1) - 1]) // treadle: allow hang // warning: race "Flags[0]"
        DeviceMemoryBarrier();
    DeviceMemoryBarrier();
    Sums[group.x] = Sums[max(group.x, 1) - 1] + 1;
    DeviceMemoryBarrier();
    InterlockedOr(Flags[group.x], 1);
}

// check: --groups 4 Sums=zeros:1 Flags=zeros:1
[numthreads(8, 1, 1)]
void Lock(uint t : SV_GroupIndex)
{
    bool is_done = false;
    [allow_uav_condition] while (!is_done)
    {
        uint held;
        InterlockedCompareExchange(Flags[0], 0, 1, held);
        if (held == 0)
        {
            DeviceMemoryBarrier();
            Sums[0] = Sums[0] * 3 + t;
            DeviceMemoryBarrier();
            InterlockedExchange(Flags[0], 0, held);
            is_done = true;
        }
    }
}

// check: --groups 2 Sums=zeros:16 Flags=zeros:16
[numthreads(8, 1, 1)]
void SecondChildClimbs(uint3 id : SV_DispatchThreadID)
{
    uint value = id.x;
    for (uint node = (id.x + 16) / 2; node > 0; node /= 2)
    {
        uint arrivals;
        DeviceMemoryBarrier();
        InterlockedAdd(Flags[node], 1, arrivals);
        if (arrivals == 0)
            return;
        DeviceMemoryBarrier();
        Sums[node] = node >= 8 ? value : Sums[min(node * 2, 15) * (node < 8)] + Sums[(node * 2 + 1) * (node < 8)];
    }
}

// check: --groups 2 Sums=zeros:2 Result=zeros:1
[numthreads(1, 1, 1)]
void SharedWordsHandNothingOver(uint3 group : SV_GroupID)
{
    uint old;
    Sums[group.x] = 1;
    ticket = 0;
    DeviceMemoryBarrier();
    InterlockedAdd(ticket, 1, old);
    DeviceMemoryBarrier();
    if (group.x == 1)
        Result[0] = Sums[0] + old; // error: race
}
