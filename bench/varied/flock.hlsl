// Boids steer by their neighbours, which they find through a list of indices that is sorted by cell.
#define COUNT 32768
#define GRID 16

struct Boid
{
    float3 position;
    float3 velocity;
};

StructuredBuffer<Boid>   Boids     : register(t0);
StructuredBuffer<uint>   Order     : register(t1);
StructuredBuffer<uint>   CellStart : register(t2);
RWStructuredBuffer<Boid> Moved     : register(u0);

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    Boid self = Boids[id.x];
    int3 home = int3(self.position * GRID);
    float3 centre = 0, heading = 0, away = 0;
    uint seen = 0;
    for (int z = max(home.z - 1, 0); z <= min(home.z + 1, GRID - 1); z++)
    for (int y = max(home.y - 1, 0); y <= min(home.y + 1, GRID - 1); y++)
    {
        uint row = GRID * (y + GRID * z);
        uint end = CellStart[row + min(home.x + 2, GRID)];
        for (uint slot = CellStart[row + max(home.x - 1, 0)]; slot < end; slot++)
        {
            uint index = Order[slot];
            if (index == id.x)
                continue;
            Boid other = Boids[index];
            float3 apart = self.position - other.position;
            float span = length(apart);
            if (span > 0.4)
                continue;
            centre += other.position;
            heading += other.velocity;
            away += apart / (span + 0.01);
            seen++;
        }
    }
    if (seen > 0)
        self.velocity += 0.1 * (centre / seen - self.position) + (0.05 * heading + 0.02 * away) / seen;
    self.position += 0.01 * self.velocity;
    Moved[id.x] = self;
}
