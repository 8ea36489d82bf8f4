// Ambient occlusion from a depth image: twelve taps on a spiral that each pixel turns by its own angle.
#define WIDTH 640
#define HEIGHT 360
#define TAPS 12

Texture2D<float>   Depth       : register(t0);
SamplerState       LinearClamp : register(s0);
RWTexture2D<float> Light       : register(u0);

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float2 texel = 1.0 / float2(WIDTH, HEIGHT);
    float2 uv = (id.xy + 0.5) * texel;
    float centre = Depth[id.xy];
    float turn = ((id.x * 3 + id.y * 7) & 15) * 0.3927;
    float hidden = 0;
    for (int i = 0; i < TAPS; i++)
    {
        float angle = turn + 2.4 * i;
        float2 offset = float2(cos(angle), sin(angle)) * (2 + i) * texel;
        float rise = centre - Depth.SampleLevel(LinearClamp, uv + offset, 0);
        hidden += smoothstep(0.0, 0.5, rise);
    }
    Light[id.xy] = 16 - hidden / TAPS;
}
