// Tiled shading: a group lists the lights that reach its tile, and then each pixel adds them up.
#define WIDTH 640
#define HEIGHT 368
#define TILE 16
#define LIGHTS 512

StructuredBuffer<float4> Lights  : register(t0);
Texture2D<float4>        Surface : register(t1); // a normal and a depth
RWTexture2D<float4>      Image   : register(u0);

groupshared uint nearest, farthest, count;
groupshared uint list[LIGHTS];

[numthreads(TILE, TILE, 1)]
void main(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint index : SV_GroupIndex)
{
    if (index == 0)
    {
        nearest = 0x7F7FFFFF;
        farthest = 0;
        count = 0;
    }
    GroupMemoryBarrierWithGroupSync();

    float4 surface = Surface[id.xy];
    float3 position = float3(id.xy / float2(WIDTH, HEIGHT), 0.4 + 0.2 * surface.w);
    InterlockedMin(nearest, asuint(position.z));
    InterlockedMax(farthest, asuint(position.z));
    GroupMemoryBarrierWithGroupSync();

    float3 low = float3(group.xy * TILE / float2(WIDTH, HEIGHT), asfloat(nearest));
    float3 high = float3((group.xy + 1) * TILE / float2(WIDTH, HEIGHT), asfloat(farthest));
    for (uint i = index; i < LIGHTS; i += TILE * TILE)
    {
        float4 light = Lights[i];
        if (distance(clamp(light.xyz, low, high), light.xyz) < 0.1 + 0.1 * light.w)
        {
            uint slot;
            InterlockedAdd(count, 1, slot);
            list[slot] = i;
        }
    }
    GroupMemoryBarrierWithGroupSync();

    float3 normal = normalize(surface.xyz - 0.5), colour = 0;
    for (uint j = 0; j < count; j++)
    {
        float4 light = Lights[list[j]];
        float3 towards = light.xyz - position;
        float span = length(towards);
        float fade = saturate(1 - span / (0.1 + 0.1 * light.w));
        colour += light.zxy * fade * fade * saturate(dot(normal, towards / span));
    }
    Image[id.xy] = float4(colour, 1);
}
