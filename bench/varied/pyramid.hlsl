// Shrinks an image eight times, by three halvings in the groupshared memory of 8 x 8 threads.
Texture2D<float4>   Source : register(t0);
RWTexture2D<float4> Small  : register(u0);

groupshared float4 tile[64];

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint3 local : SV_GroupThreadID,
          uint index : SV_GroupIndex)
{
    float4 colour = Source[id.xy];
    tile[index] = colour;
    for (uint step = 1; step < 8; step *= 2)
    {
        GroupMemoryBarrierWithGroupSync();
        if (((local.x | local.y) & (2 * step - 1)) == 0)
        {
            colour = 0.25 * (colour + tile[index + step] + tile[index + 8 * step] + tile[index + 9 * step]);
            tile[index] = colour;
        }
    }
    if (index == 0)
        Small[group.xy] = colour;
}
