Texture2D<float> Ramp; // texel (x, y) holds x + 4 * y
Texture2D<float> Depth;
SamplerState Clamp, Wrap, Mirror, Blocky, Smooth;
SamplerComparisonState Nearer;
RWStructuredBuffer<float4> Out;

float4 Along(SamplerState state)
{
    return float4(Ramp.SampleLevel(state, float2(0, 0.125), 0), Ramp.SampleLevel(state, float2(-0.375, 0.125), 0),
                  Ramp.SampleLevel(state, float2(1.25, 0.5), 0), Ramp.SampleLevel(state, 0.125, 0, int2(5, 1)));
}

[numthreads(1, 1, 1)]
void main()
{
    Out[0] = Along(Clamp);
    Out[1] = Along(Wrap);
    Out[2] = Along(Mirror);
    Out[3] = float4(Ramp.SampleLevel(Clamp, 0.125, 1), Ramp.SampleLevel(Clamp, 0.125, 0.5),
                    Ramp.SampleLevel(Clamp, 0.125, 9), Ramp.SampleGrad(Clamp, 0.125, float2(0.5, 0), float2(0, 0.5)));
    Out[4] = Ramp.Gather(Clamp, float2(0.5, 0.25));
    Out[5] = Ramp.GatherRed(Wrap, 0.25, int2(0, 0), int2(1, 0), int2(2, 1), int2(-1, -1));
    Out[6] = Depth.GatherCmp(Nearer, 0.5, 0.5);
    float2 uv = float2(0.3125, 0.125);
    Out[7] = float4(Ramp.SampleLevel(Blocky, uv, 0), Ramp.SampleLevel(Blocky, uv, 1), Ramp.SampleLevel(Smooth, uv, 0),
                    Ramp.SampleLevel(Smooth, uv, 1));
}
