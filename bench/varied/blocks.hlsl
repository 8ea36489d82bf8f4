// Decodes BC1: each thread expands one block of 8 bytes to 4 x 4 texels.
#define BLOCKS_ACROSS 512

StructuredBuffer<uint2>   Blocks : register(t0);
RWTexture2D<unorm float4> Image  : register(u0);

float4 Expand565(uint c)
{
    return float4((c >> 11) / 31.0, ((c >> 5) & 63) / 63.0, (c & 31) / 31.0, 1.0);
}

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    uint2 block = Blocks[id.y * BLOCKS_ACROSS + id.x];
    uint c0 = block.x & 0xFFFF;
    uint c1 = block.x >> 16;

    float4 palette[4];
    palette[0] = Expand565(c0);
    palette[1] = Expand565(c1);
    if (c0 > c1)
    {
        palette[2] = lerp(palette[0], palette[1], 1.0 / 3.0);
        palette[3] = lerp(palette[0], palette[1], 2.0 / 3.0);
    }
    else
    {
        palette[2] = 0.5 * (palette[0] + palette[1]);
        palette[3] = 0;
    }

    for (uint i = 0; i < 16; i++)
        Image[id.xy * 4 + uint2(i % 4, i / 4)] = palette[(block.y >> (2 * i)) & 3];
}
