struct Hit
{
    float distance;
    uint object;
};

StructuredBuffer<float> Source;
RWStructuredBuffer<float> Result;
RWStructuredBuffer<Hit> Hits;
RWTexture2D<unorm float4> Image;
groupshared float cache[16];
groupshared uint flags;

// check: --groups 1 Source=iota:8 Result=zeros:8
[numthreads(8, 1, 1)]
void OnePathMisses(uint t : SV_GroupIndex)
{
    float best;
    if (Source[t] != 5)
        best = t;
    Result[t] = best * 2; // error: uninitialized "thread (5,0,0) uses best"
}

// check: --groups 1 Source=iota:8 Hits=zeros:8
[numthreads(8, 1, 1)]
void FieldForgotten(uint t : SV_GroupIndex)
{
    Hit hit;
    hit.distance = Source[t];
    Hits[t] = hit; // error: uninitialized "hit.object"
}

// check: --groups 2 Source=iota:8 Result=zeros:2
[numthreads(8, 1, 1)]
void GarbageThroughSharedMemory(uint3 group : SV_GroupID, uint t : SV_GroupIndex)
{
    if (group.x == 0 || t != 6)
        cache[t] = Source[t];
    for (uint step = 4; step > 0; step /= 2)
    {
        GroupMemoryBarrierWithGroupSync();
        if (t < step)
            cache[t] += cache[t + step];
    }
    if (t == 0)
        Result[group.x] = cache[0]; // error: uninitialized "thread (8,0,0) uses cache[6]" "(10,0,0) reads it here"
}

// check: --groups 1 Source=iota:8 Result=zeros:8
bool Find(float x, out float root)
{
    if (x < 3)
        return false;
    root = sqrt(x - 3);
    return true;
}

[numthreads(8, 1, 1)]
void NeverUsed(uint t : SV_GroupIndex)
{
    cache[t] = Source[t];
    GroupMemoryBarrierWithGroupSync();
    float next = cache[t + 1], root, stack[4];
    float4 partial;
    partial.y = t < 7 && next > 0 ? next : 0;
    stack[t % 4] = partial.y;
    bool found = Find(Source[t], root);
    Result[t] = stack[t % 4] + (found ? root : 0);
}

// check: --groups 1 Source=iota:8 Result=zeros:8
[numthreads(8, 1, 1)]
void LocalArray(uint t : SV_GroupIndex)
{
    float sums[4];
    for (uint i = 0; i < t; i++)
        sums[i % 4] = i;
    if (sums[t % 2] > 1) // error: uninitialized "sums[0]" "a branch"
        Result[t] = 1;
}

// check: --groups 1 Source=iota:8 Result=zeros:8
[numthreads(8, 1, 1)]
void FirstNanIsBlamed(uint t : SV_GroupIndex)
{
    float angle = acos(Source[t] / 6); // error: nan "thread (7,0,0)" "acos"
    cache[t] = sqrt(angle) * 2;
    GroupMemoryBarrierWithGroupSync();
    Result[t] = cache[t] + 1;
}

// check: --groups 1 Source=iota:8 Result=zeros:8
[numthreads(8, 1, 1)]
void Infinity(uint t : SV_GroupIndex)
{
    Result[t] = 1 / Source[t]; // warning: nan "an infinity to Result[0]"
}

// check: --groups 1 Source=iota:8 Result=zeros:8
[numthreads(8, 1, 1)]
void NanIsHandled(uint t : SV_GroupIndex)
{
    float x = Source[t], ratio = x / x;
    float slab = min(1 / x, 10);
    float root = x >= 4 ? sqrt(x - 4) : 0;
    Result[t] = t == 3 ? asfloat(0x7f800000) : (isnan(ratio) ? 1 : ratio) + slab + root + saturate(ratio);
}

// check: --groups 1 Source=iota:8 Image=zeros:8x1:rgba8
[numthreads(8, 1, 1)]
void BlackPixel(uint t : SV_GroupIndex)
{
    Image[uint2(t, 0)] = pow(Source[t] - 1, 2.2); // error: nan "Image[0,0]" "pow"
}

// check: --groups 1 Source=iota:8 Result=zeros:8
[numthreads(8, 1, 1)]
void DeclaredInALoop(uint t : SV_GroupIndex)
{
    for (uint i = 0; i < 2; i++)
    {
        float weight;
        if (i == 0)
            weight = Source[t];
        Result[t] += weight; // error: uninitialized "uses weight" "declared here"
    }
}

// check: --groups 1 Source=iota:8 Result=zeros:8
[numthreads(8, 1, 1)]
void LastStepOfAFunctionIsSkipped(uint t : SV_GroupIndex)
{
    float2 heading = normalize(Source[t].xx) + 1; // error: nan "thread (0,0,0)" "normalize"
    float angle = asin(Source[t] / 6); // error: nan "thread (7,0,0)" "asin"
    if (t < 4)
        Result[t] = heading.x;
    else
        Result[t] = angle;
}

// check: --groups 1 Result=zeros:8 -D CLEAR=0
// check: --groups 1 Result=zeros:8 -D CLEAR=1
#ifdef CLEAR
[numthreads(8, 1, 1)]
void ClearedByAnAtomic(uint t : SV_GroupIndex)
{
    InterlockedAnd(flags, CLEAR);
    GroupMemoryBarrierWithGroupSync();
    Result[t] = flags; // 2 error: uninitialized
}
#endif

// check: --groups 1 Result=zeros:8 --wave-size 8 -D LANE=0
// check: --groups 1 Result=zeros:8 --wave-size 8 -D LANE=1
#ifdef LANE
[numthreads(8, 1, 1)]
void IdleLane(uint t : SV_GroupIndex)
{
    if (t > 0)
        Result[t] = WaveReadLaneAt(t, LANE); // 1 error: undefined "a lane that is not active"
}
#endif
