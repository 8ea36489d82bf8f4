// One generation of Conway's Life on a torus.
#define WIDTH 2000
#define HEIGHT 1200

StructuredBuffer<uint>   Cells : register(t0);
RWStructuredBuffer<uint> Next  : register(u0);

uint Cell(int x, int y)
{
    return Cells[((y + HEIGHT) % HEIGHT) * WIDTH + (x + WIDTH) % WIDTH];
}

[numthreads(16, 16, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    int2 p = int2(id.xy);
    uint neighbours = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx != 0 || dy != 0)
                neighbours += Cell(p.x + dx, p.y + dy);

    bool isAlive = Cell(p.x, p.y) == 1;
    Next[id.y * WIDTH + id.x] = (neighbours == 3 || (isAlive && neighbours == 2)) ? 1 : 0;
}
