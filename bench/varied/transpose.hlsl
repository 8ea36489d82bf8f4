// Transposes a matrix through padded tiles of groupshared memory.
#define SIZE 2048
#define TILE 16

StructuredBuffer<float>   Source     : register(t0);
RWStructuredBuffer<float> Transposed : register(u0);

groupshared float tile[TILE][TILE + 1];

[numthreads(TILE, TILE, 1)]
void main(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint3 local : SV_GroupThreadID)
{
    tile[local.y][local.x] = Source[id.y * SIZE + id.x];
    GroupMemoryBarrierWithGroupSync();
    uint2 to = group.yx * TILE + local.xy;
    Transposed[to.y * SIZE + to.x] = tile[local.x][local.y];
}
