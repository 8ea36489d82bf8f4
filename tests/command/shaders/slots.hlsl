// Threads take slots from counters, or store where a prefix sum says.
StructuredBuffer<uint> Keys, Places;
RWStructuredBuffer<uint> Counters, Slots;
RWStructuredBuffer<uint3> Records;
groupshared uint listed, list[64];

[numthreads(64, 1, 1)] void Count(uint id : SV_DispatchThreadID)
{
    if (Keys[id] != ~0u)
        InterlockedAdd(Counters[Keys[id]], 2, Slots[id]);
}

[numthreads(64, 1, 1)] void CountInFew(uint id : SV_DispatchThreadID)
{
    if (Keys[id] != ~0u)
        InterlockedAdd(Counters[Keys[id] % 4], 2, Slots[id]);
}

[numthreads(64, 1, 1)] void Reserve(uint id : SV_DispatchThreadID)
{
    if (Keys[id] != ~0u)
        InterlockedAdd(Counters[Keys[id]], 1 + id % 3, Slots[id]);
}

[numthreads(64, 1, 1)] void Place(uint id : SV_DispatchThreadID)
{
    if (Keys[id] != ~0u) {
        Slots[Places[id]] = id;
        Records[Places[id]] = uint3(id, id + 1, id + 2);
    }
}

[numthreads(64, 1, 1)] void ListInGroup(uint id : SV_DispatchThreadID, uint index : SV_GroupIndex)
{
    list[index] = ~0u;
    if (index == 0)
        listed = 0;
    GroupMemoryBarrierWithGroupSync();
    if (Keys[id] != ~0u) {
        uint slot;
        InterlockedAdd(listed, 1, slot);
        list[slot] = id;
    }
    GroupMemoryBarrierWithGroupSync();
    Slots[id] = list[index];
}
