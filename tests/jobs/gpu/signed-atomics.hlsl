// GLSL takes the sign of an atomic from its memory, and one buffer here is compared both ways.
struct Extremes { int least, most; uint largest; };
RWStructuredBuffer<Extremes> Result;

[numthreads(8, 1, 1)]
void Main(uint i : SV_GroupIndex)
{
    int value = (int)i - 3;
    InterlockedMin(Result[0].least, value);
    InterlockedMax(Result[0].most, value);
    InterlockedMax(Result[0].largest, (uint)value);
}
