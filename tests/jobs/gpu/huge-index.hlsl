// Each index, times the stride in words or in bytes, wraps around to the start of the buffer.
RWStructuredBuffer<uint4> Quads;
RWStructuredBuffer<uint4> Seen;
uint4 Indices;

[numthreads(4, 1, 1)]
void Main(uint i : SV_GroupIndex)
{
    Seen[i] = Quads[Indices[i]];
    Quads[Indices[i]] = 9;
    InterlockedMin(Quads[Indices[i]].y, 0);
    Quads[0x3FFFFFFF] = Quads[0xFFFFFFFF];
}
