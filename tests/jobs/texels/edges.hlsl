Texture2D<float4> Red;
Texture2D<float4> Colour;
Buffer<float4> Packed;
RWTexture2D<uint> Counts;
RWBuffer<float> Reals;
RWStructuredBuffer<float4> Out;
int Far;

[numthreads(1, 1, 1)]
void Load()
{
    Out[0] = Red[int2(1, 1)];
    Out[1] = Red[int2(2, 0)];
    Out[2] = Red.Load(int3(0, 1, 0), int2(-1, 0));
    Out[3] = Red.Load(int3(0, 0, 1));
    Out[4] = Red.Load(int3(0, 0, 2));
    Out[5] = Red[int2(0, Far)];
    Out[6] = Colour[int2(0, 1)];
    Out[7] = Packed[1];
    Out[8] = Packed[Far];
}

[numthreads(3, 3, 1)]
void Store(uint2 id : SV_DispatchThreadID)
{
    InterlockedAdd(Counts[id], 1 + id.x + 10 * id.y);
    if (id.y == 0)
        Reals[id.x] = id.x + 0.5;
}
