RWStructuredBuffer<uint> Result;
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
    Bytes.Store2(id.x * 8, id.xy); // error: too-few-threads "16 of its 20"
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
