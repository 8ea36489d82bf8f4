// One digit of a radix sort within each group: four stable splits, each by a Hillis-Steele scan of one bit.
#define THREADS 256

StructuredBuffer<uint>   Keys   : register(t0);
RWStructuredBuffer<uint> Sorted : register(u0);

groupshared uint keys[THREADS];
groupshared uint zeros[THREADS];

[numthreads(THREADS, 1, 1)]
void main(uint3 id : SV_DispatchThreadID, uint tid : SV_GroupIndex)
{
    uint key = Keys[id.x];
    for (uint bit = 0; bit < 4; bit++)
    {
        bool isZero = ((key >> bit) & 1) == 0;
        zeros[tid] = isZero ? 1 : 0;
        GroupMemoryBarrierWithGroupSync();

        for (uint reach = 1; reach < THREADS; reach <<= 1)
        {
            uint sum = zeros[tid];
            if (tid >= reach)
                sum += zeros[tid - reach];
            GroupMemoryBarrierWithGroupSync();
            zeros[tid] = sum;
            GroupMemoryBarrierWithGroupSync();
        }

        keys[isZero ? zeros[tid] - 1 : zeros[THREADS - 1] + tid - zeros[tid]] = key;
        GroupMemoryBarrierWithGroupSync();
        key = keys[tid];
    }
    Sorted[id.x] = key;
}
