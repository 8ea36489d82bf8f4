// Each thread records its four ids in a raw buffer, which is addressed in bytes.
RWByteAddressBuffer Ids;

struct ThreadIds
{
    uint3 group : SV_GroupID;
    uint3 inGroup : SV_GroupThreadID;
    uint3 inDispatch : SV_DispatchThreadID;
    uint index : SV_GroupIndex;
};

static const uint THREADS_PER_GROUP = 4 * 2;
static const uint BYTES_PER_ROW = 10 * 4;

[numthreads(4, 2, 1)]
void Record(ThreadIds ids)
{
    // SV_GroupIndex starts again in each group, so alone it would make the groups overwrite each other.
    uint address = (ids.group.x * THREADS_PER_GROUP + ids.index) * BYTES_PER_ROW;
    Ids.Store3(address, ids.group);
    Ids.Store3(address + 12, ids.inGroup);
    Ids.Store3(address + 24, ids.inDispatch);
    Ids.Store(address + 36, ids.index);
}

technique11 Main
{
    pass First
    {
        SetComputeShader(CompileShader(cs_5_0, Record()));
    }
}
