#include "facts.hlsli"

Texture2D<float4> Flat;
Texture2DArray<float> Layers;
Texture3D<uint> Volume;
TextureCube<float> Sky;
Texture2D Smooth;
SamplerState Point, Linear;

[numthreads(1, 1, 1)]
void Main()
{
    SAME(Flat[uint2(U(1), 1)], float4(5, 0, 0, 1));
    SAME(Flat[uint2(U(4), 0)], float4(0, 0, 0, 1));
    SAME(Smooth[int2(I(-1), 0)], 0);
    SAME(Flat.Load(int3(I(1), 0, 1)).x, 4.5);
    SAME(Flat.Load(int3(I(1), 0, 0), int2(1, 1)).x, 6);
    SAME(Flat.mips[U(1)][uint2(0, 0)].x, 2.5);
    SAME(Flat.SampleLevel(Point, float2(F(-0.125), 0.25), 0).x, 3);
    SAME(Flat.SampleLevel(Point, float2(F(0.125), 0.25), 0, int2(1, 1)).x, 5);
    SAME(Flat.Gather(Point, float2(F(0.5), 0.5)), float4(5, 6, 2, 1));
    SAME(Layers.SampleLevel(Point, float3(F(0.75), 0.5, 9), 0), 5);
    SAME(Volume[uint3(U(1), 0, 1)], 5);
    SAME(Sky.SampleLevel(Point, float3(F(0), -1, 0), 0), 3);
    NEAR(Smooth.SampleLevel(Linear, float2(F(0.5), 0.5), 0).ga, float2(0.2, 1));
    NEAR(Smooth.GatherGreen(Linear, float2(F(0.5), 0.5)), float4(0, 0.4, 0.4, 0));

    uint width, height, levels;
    float3 size;
    Flat.GetDimensions(U(1), width, height, levels);
    Layers.GetDimensions(size.x, size.y, size.z);
    SAME(uint3(width, height, levels), uint3(2, 1, 2));
    SAME(size, float3(2, 1, 3));
}
