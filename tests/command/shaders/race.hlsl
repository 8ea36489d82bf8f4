RWStructuredBuffer<uint> Values;
groupshared uint cache[4];

[numthreads(4, 1, 1)]
void Rotate(uint i : SV_GroupIndex)
{
    cache[i] = Values[i];
    Values[i] = cache[(i + 1) % 4];
}
