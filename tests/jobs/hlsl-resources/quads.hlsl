RWTexture2D<float4> Out;
Texture2D<float> Levels;
SamplerState Point;

// The derivatives of x * x * y are told apart by where they are taken.
[numthreads(6, 2, 1)]
void Square(uint2 id : SV_DispatchThreadID, uint2 place : SV_GroupThreadID, uint index : SV_GroupIndex)
{
    float f = id.x * id.x * (id.y + 1);
    Out[id] = float4(ddx_fine(f), ddx_coarse(f), ddy_fine(f), QuadReadAcrossY(index) + 100 * (index - 6 * place.y));
}

[numthreads(4, 1, 1)]
void Row(uint i : SV_DispatchThreadID)
{
    float2 uv = float2(i % 2, i / 2) * 0.25;
    Out[uint2(i, 0)] = float4(fwidth(3.0 * i), Levels.Sample(Point, uv), Levels.SampleBias(Point, uv, -1),
                              Levels.Sample(Point, uv, 0, 2));
}
