RWTexture2D<float4> Computed;
Texture2D<float4> Picture;
SamplerState Nearest;
cbuffer Shared { float Gain; };

[numthreads(2, 2, 1)]
void Paint(uint2 id : SV_DispatchThreadID)
{
    Computed[id] = float4(id, 0.2, 1);
}

void Cover(uint id : SV_VertexID, out float2 uv : TEXCOORD, out float gain : GAIN, out float4 position : SV_Position)
{
    uv = 2 * float2(id & 1, id >> 1);
    gain = Gain;
    position = float4(2 * uv.x - 1, 1 - 2 * uv.y, 0, 1);
}

float4 Show(float2 uv : TEXCOORD0, float gain : GAIN0) : SV_Target
{
    return Picture.Sample(Nearest, uv) * float4(1, 1, gain + Gain, 1);
}
