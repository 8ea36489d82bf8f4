RWStructuredBuffer<uint> Data;
RWStructuredBuffer<float> Reals;
RWTexture2D<float4> Image;
Texture2D<float4> Source;
SamplerState Smooth;
Texture2D<float> Maps[2];
uint n;

// check: --groups 1 Data=zeros:4 n=0
// check: --groups 1 Data=zeros:4 n=0 --profile vulkan
[numthreads(4, 1, 1)]
void DefinedByDirect3D(uint t : SV_GroupIndex)
{
    Data[t] = t / n; // 2 error: undefined "by zero"
}

// check: --groups 1 Reals=iota:2 --hlsl-2021
// check: --groups 1 Reals=iota:2
// check: --groups 1 Reals=iota:2 --profile gles31
[numthreads(1, 1, 1)]
void Powers()
{
    Reals[0] = pow(Reals[0] - 2, 2); // 3 error: nan
    Reals[1] = pow(Reals[1] - 2, 5); // 1 error: nan "power 5" // 3 error: nan
}

// check: --groups 1 Reals=iota:2 n=300
// check: --groups 1 Reals=iota:2 n=200
// check: --groups 1 Reals=iota:2 n=300 --16bit-types
[numthreads(1, 1, 1)]
void Halves()
{
    half side = n;
    min16float sum = 0;
    for (uint i = 0; i < n; i++)
        sum += (min16float)side; // 1 error: precision // 3 error: precision
    Reals[0] = sum;
    Reals[1] = side * side; // 1 error: precision "65504" // 3 error: precision
}

// check: --groups 1 Data=iota:3 n=70000
// check: --groups 1 Data=iota:3 n=70000 --checks overflow
// check: --groups 1 Data=iota:3 n=60000 --checks overflow
[numthreads(1, 1, 1)]
void Wraps()
{
    Data[0] = n * n / 2; // 2 error: overflow "70000 and 70000"
    Data[1] = int(n) * -35000; // 2 error: overflow
    Data[2] = n * 2654435761u > 5;
}

// check: --groups 1 Reals=zeros:64 Maps[0]=zeros:1x1 Maps[1]=zeros:1x1 -D INDEX=t/32
// check: --groups 1 Reals=zeros:64 Maps[0]=zeros:1x1 Maps[1]=zeros:1x1 -D INDEX=t/32 --wave-size 32
// check: --groups 1 Reals=zeros:64 Maps[0]=zeros:1x1 Maps[1]=zeros:1x1 -D INDEX=NonUniformResourceIndex(t%2)
// check: --groups 1 Reals=zeros:64 Maps[0]=zeros:1x1 Maps[1]=zeros:1x1 -D INDEX=t/64
#ifndef INDEX
#define INDEX 0
#endif
[numthreads(64, 1, 1)]
void Chooses(uint t : SV_GroupIndex)
{
    Reals[t] = Maps[INDEX][uint2(0, 0)]; // 1 error: nonuniform "Maps[0]" "Maps[1]" "NonUniformResourceIndex" // treadle: allow portability
}

// check: --groups 1 Image=zeros:1x1:rgba16f --profile d3d11
// check: --groups 1 Image=zeros:1x1:r32f --profile d3d11
// check: --groups 1 Image=zeros:1x1:rgba16f --profile gles31
// check: --groups 1 Image=zeros:1x1:rgba16f --profile vulkan
[numthreads(1, 1, 1)]
void LoadsTyped(uint2 id : SV_DispatchThreadID)
{
    float4 old = Image[id]; // 1 error: limit "loads from 'Image' as rgba16f" // 3 error: limit "both loads"
    Image[id] = old + 1;
}

// check: --groups 1 Image=zeros:1x1:rg16f Source=zeros:2x2 Smooth=linear,clamp --profile gles31
// check: --groups 1 Image=zeros:1x1:rgba8 Source=zeros:2x2 Smooth=point,clamp --profile gles31
// check: --groups 1 Image=zeros:1x1:rgba8-srgb Source=zeros:2x2 Smooth=linear,clamp --profile d3d11
[numthreads(1, 1, 1)]
void Filters(uint2 id : SV_DispatchThreadID)
{
    float4 colour = Source.SampleLevel(Smooth, 0.5, 0); // 1 warning: limit "filters 'Source' as rgba32f"
    Image[id] = colour; // 1 error: limit "stores to 'Image' as rg16f" // 3 error: limit
}

void KeepLeast(out uint least, uint other)
{
    if (other < 1)
        least = other;
}

// check: --groups 1 Data=iota:2
[numthreads(2, 1, 1)]
void OutForInout(uint t : SV_GroupIndex)
{
    uint least = 9;
    KeepLeast(least, Data[t]);
    Data[t] = least; // error: uninitialized "declare it inout"
}
