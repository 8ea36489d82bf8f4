// Marching squares: each cell looks its segments up in a table, and appends them through an atomic counter.
#define SIDE 1024
#define CAPACITY 1048576

StructuredBuffer<float>    Noise    : register(t0);
RWStructuredBuffer<float4> Segments : register(u0);
RWStructuredBuffer<uint>   Counter  : register(u1);

static const uint2 Corners[4] = { uint2(0, 0), uint2(1, 0), uint2(1, 1), uint2(0, 1) };
static const int Edges[16][5] = {
    { -1, -1, -1, -1, -1 }, { 3, 0, -1, -1, -1 }, { 0, 1, -1, -1, -1 }, { 3, 1, -1, -1, -1 },
    { 1, 2, -1, -1, -1 },   { 3, 0, 1, 2, -1 },   { 0, 2, -1, -1, -1 }, { 3, 2, -1, -1, -1 },
    { 2, 3, -1, -1, -1 },   { 2, 0, -1, -1, -1 }, { 0, 1, 2, 3, -1 },   { 2, 1, -1, -1, -1 },
    { 1, 3, -1, -1, -1 },   { 1, 0, -1, -1, -1 }, { 0, 3, -1, -1, -1 }, { -1, -1, -1, -1, -1 },
};

float2 Crossing(float3 a, float3 b)
{
    return lerp(a.xy, b.xy, a.z / (a.z - b.z));
}

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    if (any(id.xy >= SIDE - 1))
        return;
    float3 corners[4];
    uint shape = 0;
    for (uint i = 0; i < 4; i++)
    {
        uint2 p = id.xy + Corners[i];
        float2 tiled = frac(p / 64.0) - 0.5;
        corners[i] = float3(p, dot(tiled, tiled) - 0.1 - 0.02 * Noise[p.y * SIDE + p.x]);
        if (corners[i].z < 0)
            shape |= 1 << i;
    }
    for (uint k = 0; Edges[shape][k] != -1; k += 2)
    {
        int from = Edges[shape][k], to = Edges[shape][k + 1];
        // Nothing resets the counter between timed dispatches, so the list is a ring.
        uint slot;
        InterlockedAdd(Counter[0], 1, slot);
        Segments[slot % CAPACITY] = float4(Crossing(corners[from], corners[(from + 1) % 4]),
                                           Crossing(corners[to], corners[(to + 1) % 4]));
    }
}
