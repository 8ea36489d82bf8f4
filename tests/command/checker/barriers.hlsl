RWStructuredBuffer<uint> Data;
groupshared uint more;

// check: --groups 1 Data=iota:40
[numthreads(40, 1, 1)]
void InBranch(uint t : SV_GroupIndex)
{
    if (Data[t] < 33)
    {
        GroupMemoryBarrierWithGroupSync(); // error: barrier-divergence "33 of the 40" "(33,0,0) goes the other way"
        Data[t] = 0;
    }
}

// check: --groups 1 Data=iota:40
[numthreads(40, 1, 1)]
void UnevenLoop(uint t : SV_GroupIndex)
{
    for (uint i = t; i < 50; i += 40)
    {
        Data[t] += i;
        GroupMemoryBarrierWithGroupSync(); // error: barrier-divergence "10 of the 40" "leaves the loop"
    }
}

// check: --groups 2 Data=iota:80
[numthreads(40, 1, 1)]
void UniformAtRunTime(uint3 id : SV_DispatchThreadID, uint t : SV_GroupIndex)
{
    if (id.x >= 40 && Data[id.x] < 1000)
        return;
    do
    {
        GroupMemoryBarrierWithGroupSync();
        more = 0;
        GroupMemoryBarrierWithGroupSync();
        if (Data[id.x] > 0)
            more = 1;
        Data[id.x] /= 2;
        GroupMemoryBarrierWithGroupSync();
    } while (more);
    if (t > 3)
        return;
    Data[id.x] = t;
}

// check: --groups 1 Data=iota:40
[numthreads(40, 1, 1)]
void EarlyReturn(uint t : SV_GroupIndex)
{
    if (t > 5)
        return;
    GroupMemoryBarrierWithGroupSync(); // error: barrier-divergence "(6,0,0) leaves here" "return only after"
    Data[t] = 0;
}

// check: --groups 1 Data=iota:40
[numthreads(40, 1, 1)]
void EarlyBreak(uint t : SV_GroupIndex)
{
    for (uint i = 0; i < 2; i++)
    {
        if (t + i == 40)
            break;
        GroupMemoryBarrierWithGroupSync(); // error: barrier-divergence "(39,0,0) leaves the loop here"
        Data[t] += i;
    }
}
