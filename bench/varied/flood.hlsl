// One step of jump flooding: each pixel keeps the nearest of the seeds that nine others know.
#define SIZE 1024
#define JUMP 8

StructuredBuffer<float2>   Seeds   : register(t0);
RWStructuredBuffer<float2> Nearest : register(u0);

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float2 here = float2(id.xy) / SIZE, best = -1;
    float least = 1e9;
    for (int y = -1; y <= 1; y++)
    {
        for (int x = -1; x <= 1; x++)
        {
            int2 p = int2(id.xy) + JUMP * int2(x, y);
            if (p.x < 0 || p.y < 0 || p.x >= SIZE || p.y >= SIZE)
                continue;
            float2 seed = Seeds[p.y * SIZE + p.x];
            if (seed.x < 0.1)
                continue;
            float apart = distance(seed, here);
            if (apart < least)
            {
                least = apart;
                best = seed;
            }
        }
    }
    Nearest[id.y * SIZE + id.x] = best;
}
