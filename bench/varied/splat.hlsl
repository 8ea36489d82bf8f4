// Spreads each particle's mass over 27 cells of a grid, in fixed point, as the material point method does.
#define SIDE 64

StructuredBuffer<float4> Particles : register(t0);
RWStructuredBuffer<uint> Grid      : register(u0);

[numthreads(128, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float4 particle = Particles[id.x];
    float3 place = particle.xyz * (SIDE - 3) + 1;
    int3 corner = int3(place - 0.5);
    float3 f = place - corner;
    float3 weights[3] = { 0.5 * (1.5 - f) * (1.5 - f), 0.75 - (f - 1) * (f - 1), 0.5 * (f - 0.5) * (f - 0.5) };
    for (int z = 0; z < 3; z++)
    for (int y = 0; y < 3; y++)
    for (int x = 0; x < 3; x++)
    {
        int3 cell = corner + int3(x, y, z);
        float share = weights[x].x * weights[y].y * weights[z].z;
        InterlockedAdd(Grid[(cell.z * SIDE + cell.y) * SIDE + cell.x], uint(share * particle.w * 64));
    }
}
