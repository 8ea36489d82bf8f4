struct Track
{
    uint length;
    float points[4];
};

StructuredBuffer<float> Source;
RWStructuredBuffer<float> Result;
RWStructuredBuffer<Track> Tracks;
Texture2D<float> Map;
SamplerState Smooth;
RWByteAddressBuffer Bytes;
ConsumeStructuredBuffer<float> Pool;
groupshared float tile[4][8];
cbuffer Settings
{
    float4 palette[4];
};

// check: --groups 1 Source=iota:8 Result=zeros:8
// check: --groups 1 Source=iota:8 Result=zeros:8 --profile vulkan
[numthreads(8, 1, 1)]
void LeftNeighbour(uint t : SV_GroupIndex)
{
    Result[t] = Source[t - 1]; // 1 warning: out-of-bounds "Source[-1], but it has 8" // 2 error: out-of-bounds
}

// check: --threads 13 Source=iota:13 Result=zeros:13
[numthreads(8, 1, 1)]
void LoadedAndDiscarded(uint3 id : SV_DispatchThreadID)
{
    float next = Source[id.x + 1];
    if (id.x < 13)
        Result[id.x] = id.x < 12 && next > 2 ? next : 0;
}

// check: --groups 1 Result=zeros:8
[numthreads(8, 1, 1)]
void PastARow(uint t : SV_GroupIndex)
{
    tile[0][t + 1] = t; // error: out-of-bounds "tile" "8"
    GroupMemoryBarrierWithGroupSync();
    Result[t] = tile[0][1];
}

// check: --groups 1 Result=zeros:8
[numthreads(8, 1, 1)]
void PastALocal(uint t : SV_GroupIndex)
{
    float stack[6] = {1, 2, 3, 4, 5, t};
    Result[t] = stack[t]; // error: out-of-bounds "stack[6]"
}

// check: --groups 1 Tracks=zeros:2
[numthreads(5, 1, 1)]
void PastAField(uint t : SV_GroupIndex)
{
    Tracks[0].points[t] = 1; // error: out-of-bounds "Tracks"
}

// check: --groups 1 Result=zeros:5 palette=1,2,3,4
[numthreads(5, 1, 1)]
void PastConstants(uint t : SV_GroupIndex)
{
    Result[t] = palette[t].x; // error: out-of-bounds "Settings"
}

// check: --groups 1 Map=iota:4x2 Smooth=linear,border Result=zeros:8
[numthreads(4, 2, 1)]
void PastATexture(uint3 id : SV_DispatchThreadID, uint t : SV_GroupIndex)
{
    Result[t] = Map.SampleLevel(Smooth, id.xy - 2.0, 0);
    Result[t] += Map[id.xy + uint2(1, 0)]; // warning: out-of-bounds "Map[4,0], but its size is 4x2"
}

// check: --groups 1 Bytes=zeros:8
[numthreads(4, 1, 1)]
void OddAddresses(uint t : SV_GroupIndex)
{
    Bytes.Store(t * 6, t); // error: misaligned "byte 6"
}

// check: --groups 1 Pool=iota:4 Result=zeros:4
[numthreads(4, 1, 1)]
void EmptyPool(uint t : SV_GroupIndex)
{
    Result[t] = Pool.Consume(); // error: counter "already at zero"
}

// check: --groups 1 Map=iota:4x2 Result=zeros:2
[numthreads(2, 1, 1)]
void PastTheMips(uint t : SV_GroupIndex)
{
    Result[t] = Map.Load(uint3(0, 0, t)); // warning: out-of-bounds "(1,0,0) reads a mip level that Map does not have"
}

// check: --groups 1 Bytes=zeros:8
[numthreads(4, 1, 1)]
void SecondWord()
{
    Bytes.InterlockedAdd(1, 1); // error: misaligned "byte 1"
}

// check: --groups 1 Source=iota:6 Result=zeros:8 --profile gles31
// check: --groups 1 Source=iota:5 Result=zeros:8 --profile gles31
[numthreads(8, 1, 1)]
void GuardedByAnOperator(uint t : SV_GroupIndex)
{
    Result[t] = t < 6 ? Source[t] : 0; // 2 error: out-of-bounds "Source[5]"
    if (t < 5 && Source[t] > 2)
        Result[t] = 1;
}
