RWStructuredBuffer<uint> Values;

[numthreads(1, 1, 1)]
void Spin()
{
    uint state = Values[0];
    while (state != 1)
        state = state * 6 + 2;
    Values[0] = state;
}
