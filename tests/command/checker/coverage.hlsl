RWStructuredBuffer<uint> Result;
StructuredBuffer<uint> Source;
RWByteAddressBuffer Bytes;
RWTexture2D<float> Image;
uint count;

// check: --groups 12 Result=zeros:100
// check: --groups 2 Result=zeros:100
[numthreads(8, 1, 1)]
void Fill(uint3 id : SV_DispatchThreadID)
{
    Result[id.x] = 1; // 1 error: too-few-threads "96 of its 100" "(13,1,1)" // 2 warning: too-few-threads
}

// check: --groups 12 Result=zeros:100 count=90
// check: --groups 12 Result=zeros:100 count=96
// check: --groups 12 Result=zeros:100 count=100
// check: --groups 100 Result=zeros:100 count=100
[numthreads(8, 1, 1)] // 4 warning: too-many-groups "13 of the 100"
void FillSome(uint3 id : SV_DispatchThreadID)
{
    if (id.x < count)
        Result[id.x] = 1; // 3 error: too-few-threads
}

// check: --groups 2 Result=zeros:100
[numthreads(8, 1, 1)]
void GridStride(uint3 id : SV_DispatchThreadID)
{
    for (uint i = id.x; i < 100; i += 16)
        Result[i] = 1;
}

// check: --groups 64 Result=zeros:20 count=20
// check: --groups 64 Result=zeros:60 count=60
[numthreads(8, 1, 1)]
void WideGridForASmallInput(uint3 id : SV_DispatchThreadID)
{
    for (uint i = id.x; i < count; i += 64 * 8)
        Result[i] = 1;
}

// check: --groups 64 Result=zeros:20 count=512
[numthreads(8, 1, 1)]
void StrideFromTheHost(uint3 id : SV_DispatchThreadID)
{
    for (uint i = id.x; i < 20; i += count)
        Result[i] = 1;
}

// check: --groups 64 Result=zeros:128 count=128
[numthreads(8, 1, 1)] // warning: too-many-groups "8 of the 64"
void RunOfNeighbours(uint3 id : SV_DispatchThreadID)
{
    for (uint i = id.x * 2; i < min(id.x * 2 + 2, count); i++)
        Result[i] = 1;
}

// check: --groups 2,1 Result=zeros:60
[numthreads(5, 4, 1)]
void Rows(uint3 id : SV_DispatchThreadID)
{
    Result[id.y * 10 + id.x] = 1; // error: too-few-threads "10x4 of its 10x6" "(2,2,1)"
}

// check: --groups 2 Bytes=zeros:40
[numthreads(8, 1, 1)]
void Pairs(uint3 id : SV_DispatchThreadID)
{
    Bytes.Store2(id.x * 8, id.xy); // error: too-few-threads "16 of its 20 runs of 2 words"
}

// check: --groups 2 Image=zeros:16x4
[numthreads(8, 1, 1)]
void TopEdge(uint3 id : SV_DispatchThreadID)
{
    Image[id.xy] = 1;
}

// check: --groups 8,8 Image=zeros:64x64
[numthreads(8, 8, 1)]
void BrushInACorner(uint3 id : SV_DispatchThreadID)
{
    if (length(id.xy) < 5)
        Image[id.xy] = 1;
}

// check: --groups 2,2 Image=zeros:17x17 count=17
// check: --groups 2,2 Image=zeros:17x17 count=16
[numthreads(8, 8, 1)]
void FloatCoordinates(uint3 id : SV_DispatchThreadID)
{
    float2 pixel = id.xy;
    if (all(pixel < (float)count))
        Image[pixel] = 1; // 1 error: too-few-threads "16x16 of its 17x17"
}

// check: --groups 2,2,2 Result=zeros:125
[numthreads(2, 2, 2)]
void Volume(uint3 id : SV_DispatchThreadID)
{
    Result[id.x * 25 + id.y * 5 + id.z] = 1; // error: too-few-threads "4x4x4 of its 5x5x5" "(3,3,3)"
}

// check: --groups 1 Result=zeros:30 count=3
// check: --groups 1 Result=zeros:30 count=2
[numthreads(8, 1, 1)]
void Triangles(uint3 id : SV_DispatchThreadID)
{
    for (uint corner = 0; corner < count; corner++)
        Result[id.x * 3 + corner] = 1; // 1 error: too-few-threads "8 of its 10 runs of 3 elements"
}

// check: --groups 3 Image=zeros:5x5
[numthreads(8, 1, 1)]
void TextureAsAList(uint3 id : SV_DispatchThreadID)
{
    Image[uint2(id.x % 5, id.x / 5)] = 1; // error: too-few-threads "24 of its 25 texels" "(4,1,1)"
}

// check: --groups 1 Result=zeros:9
[numthreads(1, 1, 1)]
void OneThread(uint3 id : SV_DispatchThreadID)
{
    Result[id.x] = 1; // warning: too-few-threads "(9,1,1)"
}

// check: --groups 1 Result=zeros:12 count=0
[numthreads(8, 1, 1)]
void FirstOfSeveralParts(uint3 id : SV_DispatchThreadID)
{
    Result[count + id.x] = 1;
}

// check: --groups 1 Result=zeros:12
[numthreads(8, 1, 1)]
void Fold(uint3 id : SV_DispatchThreadID)
{
    Result[id.x] += id.x % 2 ? Result[id.x / 2 + 8] : 1;
}

// check: --groups 1 Result=zeros:9 count=9
[numthreads(8, 1, 1)]
void LastIsLeftOut(uint3 id : SV_DispatchThreadID)
{
    if (id.x != count - 1)
        Result[id.x] = 1;
}

// check: --groups 16 Source=iota:128 Result=zeros:1
[numthreads(8, 1, 1)]
void SearchEndsEarly(uint3 id : SV_DispatchThreadID)
{
    if (Source[id.x] == 5)
        Result[0] = id.x;
}
