[[vk::constant_id(0)]] const uint WIDTH = 1;
[[vk::constant_id(7)]] const float scale = 1;
[[vk::constant_id(8)]] const int untouched = -3;

struct Pushed
{
    float a;
    float3 b;
    float c[2];
    [[vk::offset(32)]] float2x2 m;
};

[[vk::push_constant]] Pushed pushed;
vk::SampledTexture2D<float> Map;
RWStructuredBuffer<float> Out;

[numthreads(WIDTH, 1, 1)]
void Main(uint i : SV_DispatchThreadID)
{
    float parts[] = {untouched, pushed.b.z, pushed.c[1], pushed.m._m01, Map.SampleLevel(1.25, 0), Map[uint2(1, 0)]};
    Out[i] = parts[i] * scale;
}
