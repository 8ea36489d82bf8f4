// An edge-preserving 5 x 5 filter of an 8-bit image.
#define RADIUS 2

Texture2D<float4>         Source   : register(t0);
RWTexture2D<unorm float4> Filtered : register(u0);

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    uint width, height;
    Source.GetDimensions(width, height);
    if (id.x >= width || id.y >= height)
        return;

    float4 centre = Source[id.xy];
    float3 sum = 0;
    float total = 0;
    for (int y = -RADIUS; y <= RADIUS; y++)
    {
        for (int x = -RADIUS; x <= RADIUS; x++)
        {
            int2 p = clamp(int2(id.xy) + int2(x, y), int2(0, 0), int2(width, height) - 1);
            float3 colour = Source.Load(int3(p, 0)).rgb;
            float3 difference = colour - centre.rgb;
            float weight = exp(-(x * x + y * y) / 8.0 - dot(difference, difference) / 0.18);
            sum += weight * colour;
            total += weight;
        }
    }
    Filtered[id.xy] = float4(sum / total, centre.a);
}
