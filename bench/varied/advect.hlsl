// Carries dye backwards along a swirl, with filtered reads of two float textures.
#define SIZE 768

Texture2D<float4>   Velocity    : register(t0);
Texture2D<float4>   Dye         : register(t1);
SamplerState        LinearClamp : register(s0);
RWTexture2D<float4> Next        : register(u0);

[numthreads(16, 16, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float2 uv = (id.xy + 0.5) / SIZE;
    float2 swirl = 0.02 * float2(0.5 - uv.y, uv.x - 0.5);
    float2 drift = 0.004 * (Velocity.SampleLevel(LinearClamp, uv - 0.5 * swirl, 0).xy - 0.5);
    Next[id.xy] = 16 + 0.99 * Dye.SampleLevel(LinearClamp, uv - swirl - drift, 0);
}
