globallycoherent RWStructuredBuffer<uint> Count;
RWStructuredBuffer<uint> List;
groupshared uint bits[4];

// check: --groups 2 Count=iota:1
// check: --groups 1 Count=iota:1
[numthreads(4, 1, 1)]
void ResetByFirstThread(uint id : SV_DispatchThreadID)
{
    uint old;
    if (id == 0)
        InterlockedExchange(Count[0], 0, old);
    DeviceMemoryBarrierWithGroupSync();
    InterlockedAdd(Count[0], 1); // 1 error: race "resets it" "a dispatch of its own"
}

// check: --groups 2 Count=zeros:1 List=zeros:8
[numthreads(4, 1, 1)]
void ResetBeforeAppending(uint id : SV_DispatchThreadID)
{
    uint slot;
    if (id == 0)
        Count[0] = 0; // error: race "with the last group first"
    DeviceMemoryBarrierWithGroupSync();
    InterlockedAdd(Count[0], 1, slot); // warning: race
    List[slot] = 1;
}

// check: --groups 1 List=zeros:4 -D SYNC=
// check: --groups 1 List=zeros:4
#ifndef SYNC
#define SYNC GroupMemoryBarrierWithGroupSync()
#endif
[numthreads(4, 1, 1)]
void ClearedByAtomics(uint t : SV_GroupIndex)
{
    InterlockedAnd(bits[t], 0);
    SYNC;
    InterlockedOr(bits[3 - t], t + 1); // 1 error: shared-race
    GroupMemoryBarrierWithGroupSync();
    List[t] = bits[t];
}

// check: --groups 4 Count=zeros:2
[numthreads(4, 1, 1)]
void ResetByLastGroup(uint t : SV_GroupIndex)
{
    uint finished = 0, old;
    if (t == 0)
        InterlockedAdd(Count[0], 1, finished);
    if (finished == 3)
        InterlockedExchange(Count[0], 0, old);
}

// check: --groups 4 Count=zeros:5
[numthreads(1, 1, 1)]
void WaitsForEarlierTicket()
{
    uint ticket, before = 1, old;
    InterlockedAdd(Count[4], 1, ticket);
    do {
        if (ticket > 0)
            InterlockedOr(Count[ticket - 1], 0, before);
    } while (before == 0);
    InterlockedExchange(Count[ticket], before + 1, old);
}

// check: --groups 4 Count=zeros:4
[numthreads(1, 1, 1)]
void GivesUpWaiting(uint group : SV_GroupID)
{
    uint before = 0, old;
    for (uint spins = 0; group > 0 && before == 0 && spins < 1000; spins++)
        InterlockedOr(Count[group - 1], 0, before);
    InterlockedExchange(Count[group], group + 1, old);
}

// check: --groups 2 Count=zeros:2 List=iota:8
// check: --groups 1 Count=zeros:2 List=iota:4
[numthreads(4, 1, 1)]
void TakesTotalsTooSoon(uint id : SV_DispatchThreadID)
{
    uint total;
    InterlockedMax(Count[0], List[id]);
    InterlockedAdd(Count[1], 1);
    AllMemoryBarrierWithGroupSync();
    List[id] *= Count[0]; // 1 error: race "a dispatch of its own"
    InterlockedOr(Count[1], 0, total); // 1 error: race "reads Count[1]"
    List[id] += total;
}
