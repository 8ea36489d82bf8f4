// The density step of a particle fluid: each particle visits those in the 27 cells of a grid around its own.
#define COUNT 65536
#define GRID 24

StructuredBuffer<float4>  Positions : register(t0); // sorted by cell
StructuredBuffer<uint>    CellStart : register(t1);
RWStructuredBuffer<float> Density   : register(u0);

static const float Radius = 1.0 / GRID;

float Poly6(float distanceSquared)
{
    float x = 1.0 - distanceSquared / (Radius * Radius);
    return x * x * x;
}

[numthreads(128, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    if (id.x >= COUNT)
        return;

    float3 position = Positions[id.x].xyz;
    int3 home = int3(floor(position * GRID));
    float density = 0;
    for (int z = -1; z <= 1; z++)
    for (int y = -1; y <= 1; y++)
    for (int x = -1; x <= 1; x++)
    {
        int3 cell = home + int3(x, y, z);
        if (any(cell < 0) || any(cell >= GRID))
            continue;

        uint index = cell.x + GRID * (cell.y + GRID * cell.z);
        uint end = CellStart[index + 1];
        for (uint j = CellStart[index]; j < end; j++)
        {
            float4 other = Positions[j];
            float3 apart = other.xyz - position;
            float distanceSquared = dot(apart, apart);
            if (distanceSquared < Radius * Radius)
                density += other.w * Poly6(distanceSquared);
        }
    }
    Density[id.x] = density;
}
