Texture2D Colours;
Texture2D<float> Levels;
TextureCube<float> Sky;
SamplerComparisonState Less;
SamplerState Point;
RWStructuredBuffer<float4> Out;

[numthreads(1, 1, 1)]
void Main()
{
    Out[0] = Colours.GatherCmpGreen(Less, 0.5, 4);
    Out[1] = Colours.GatherCmpAlpha(Less, 0.5, 8);
    float2 texel = float2(1.0 / 8, 0);
    Out[2] = float4(Levels.SampleGrad(Point, 0, texel, 0, 0, 1), Levels.SampleGrad(Point, 0, 4 * texel, 0, 0, 1), 0, 0);
    // A face is 2 wide at a distance of 1, so this step is two texels of the face at +x.
    Out[2].z = Sky.SampleGrad(Point, float3(2, 1.9, 1.9), float3(0, 2, 0), 0, 0.25);
}
