Texture2DMS<float> Source;
RWTexture2DMS<float> Target;
RWStructuredBuffer<float4> Out;

[numthreads(4, 1, 1)]
void Main(uint i : SV_DispatchThreadID)
{
    uint width, height, count;
    Source.GetDimensions(width, height, count);
    Out[i] = float4(Source.Load(int2(1, 0), i), width + 10 * count, 16 * Source.GetSamplePosition(i));
    Target.sample[3 - i][uint2(0, 0)] = Source.sample[i][uint2(0, 0)];
}
