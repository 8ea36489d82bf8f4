// Draws the pond as a grid whose vertices rise with the computed heights. There is no vertex buffer.
Texture2D<float> Current;
Texture2D Picture;

SamplerState Smooth
{
    Filter = MIN_MAG_MIP_LINEAR;
    AddressU = Clamp;
    AddressV = Clamp;
};

static const uint CELLS = 255;
static const uint2 CORNERS[6] = {uint2(0, 0), uint2(1, 0), uint2(0, 1), uint2(0, 1), uint2(1, 0), uint2(1, 1)};

struct Varying
{
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
};

Varying Vertex(uint id : SV_VertexID)
{
    uint cell = id / 6;
    uint2 texel = uint2(cell % CELLS, cell / CELLS) + CORNERS[id % 6];
    float2 ground = texel / float(CELLS) * 2 - 1;
    float depth = 2.6 - ground.y * 0.8;

    Varying result;
    result.position = float4(ground.x * 1.7, 0.45 - ground.y * 1.5 + Current[texel] * 0.7, depth - 1, depth);
    result.uv = (texel + 0.5) / (CELLS + 1);
    return result;
}

float4 Pixel(Varying input) : SV_Target
{
    return Picture.Sample(Smooth, input.uv);
}
