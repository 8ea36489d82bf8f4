// Particles that age, fall and start again, each field updated where it lies, as Unity's tutorials do it.
#define DT 0.016

struct Particle
{
    float3 position;
    float3 velocity;
    float  life;
    float  size;
};

RWStructuredBuffer<Particle> Particles : register(u0);

float Hash(uint n)
{
    n ^= n << 13;
    return ((n * (n * n * 15731u + 789221u) + 1376312589u) >> 8) / 16777216.0;
}

[numthreads(256, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    Particles[id.x].life -= DT;
    Particles[id.x].velocity.y -= 0.1 * DT;
    Particles[id.x].position += Particles[id.x].velocity * DT;
    if (Particles[id.x].life < 0)
    {
        Particles[id.x].position = float3(0.5, 0, 0.5);
        Particles[id.x].velocity = float3(Hash(id.x) - 0.5, 1, Hash(id.x + 1) - 0.5);
        Particles[id.x].life = 0.1 + Hash(7 * id.x);
    }
}
