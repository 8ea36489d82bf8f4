// Draws one point for each particle, straight from the buffer that the compute shader wrote.
#include "particle.hlsli"

StructuredBuffer<Particle> Particles;

struct Varying
{
    float4 position : SV_Position;
    float3 colour : COLOR;
};

Varying Vertex(uint id : SV_VertexID)
{
    Varying result = {float4(Particles[id].position, 1), Particles[id].colour};
    return result;
}

float4 Pixel(Varying input) : SV_Target
{
    return float4(input.colour, 1);
}
