struct Pair
{
    float first;
    float2 rest;
};

struct Holder
{
    float weight;
    Texture2D<float> maps[2];
};

struct Scale
{
    float factor;
};

Texture2D<Pair> Pairs;
RWBuffer<Pair> Copies;
Buffer<float2x2> Matrices;
Holder Holders[3];
ConstantBuffer<Scale> Scales;
sampler Old;
RWStructuredBuffer<float> Out;

[numthreads(1, 1, 1)]
void Main()
{
    ConstantBuffer<Scale> local = Scales;
    Copies[0] = Pairs[uint2(1, 0)];
    Out[0] = Pairs.Load(int3(0, 0, 0)).rest.y;
    Out[1] = Matrices[0][1][1];
    Out[2] = Holders[2].maps[1][uint2(0, 0)] * local.factor;
    Out[3] = tex2Dlod(Old, float4(0.75, 0.5, 0, 0)).x;
}
