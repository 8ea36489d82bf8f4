// A Jacobi step of a fluid's pressure, in a volume whose z is the fastest index.
#define SIDE 128

StructuredBuffer<float>   Pressure : register(t0);
RWStructuredBuffer<float> Next     : register(u0);

uint Index(uint3 cell)
{
    return (cell.x * SIDE + cell.y) * SIDE + cell.z;
}

float Pair(uint3 cell, uint3 axis)
{
    return Pressure[Index(cell - axis)] + Pressure[Index(cell + axis)];
}

[numthreads(8, 8, 8)]
void main(uint3 id : SV_DispatchThreadID)
{
    if (any(id == 0) || any(id >= SIDE - 1))
        return;
    Next[Index(id)] = (Pair(id, uint3(1, 0, 0)) + Pair(id, uint3(0, 1, 0)) + Pair(id, uint3(0, 0, 1))) / 6;
}
