// Particles start along three spokes. The inner ones orbit faster, which winds the spokes into a spiral.
#include "particle.hlsli"

RWStructuredBuffer<Particle> Particles;

cbuffer Frame
{
    float dt;
};

float Random(uint seed)
{
    seed = (seed ^ (seed >> 16)) * 0x45d9f3b;
    seed = (seed ^ (seed >> 16)) * 0x45d9f3b;
    return (seed >> 8) / 16777216.0;
}

[numthreads(128, 1, 1)]
void Scatter(uint id : SV_DispatchThreadID)
{
    float radius = 0.95 * Random(3 * id + 1);
    float spread = Random(3 * id + 2) + Random(3 * id + 3) - 1;
    float angle = radians(120) * (id % 3) + spread * abs(spread) * 1.1;
    Particles[id].position = float3(Rotate(float2(radius, 0), angle), 0.5);
    Particles[id].colour = lerp(float3(0.5, 0.3, 0.12), float3(0.25, 0.45, 1), radius);
}

[numthreads(128, 1, 1)]
void Move(uint id : SV_DispatchThreadID)
{
    float2 position = Particles[id].position.xy;
    Particles[id].position.xy = Rotate(position, dt / (length(position) + 0.25));
}
