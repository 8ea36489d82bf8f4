// Finds each key's place in a sorted list, by halving.
#define COUNT 65536

StructuredBuffer<uint>   Sorted : register(t0);
StructuredBuffer<uint>   Keys   : register(t1);
RWStructuredBuffer<uint> Places : register(u0);

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    uint key = Keys[id.x], low = 0, high = COUNT;
    while (low < high)
    {
        uint middle = (low + high) / 2;
        if (Sorted[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    Places[id.x] = low;
}
