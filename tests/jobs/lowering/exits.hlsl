RWStructuredBuffer<uint> Left;

// The second test holds for every thread of most batches, so there it becomes a plain break.
[numthreads(64, 1, 1)]
void Main(uint i : SV_DispatchThreadID)
{
    uint mark = 5;
    for (uint trip = 0; trip < 3; trip++) {
        if (i % 4 >= 2) {
            if (i % 2)
                break;
            mark = 9;
            if (i != 0)
                break;
        }
    }
    Left[i - 124] = mark; // out of bounds for the rest
}
