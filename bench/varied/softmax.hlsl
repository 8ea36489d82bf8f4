// The softmax of each row of a matrix, a group to a row, with two reductions in groupshared memory.
#define COLUMNS 1000
#define THREADS 128

StructuredBuffer<float>   Logits : register(t0);
RWStructuredBuffer<float> Shares : register(u0);

groupshared float partial[THREADS];

[numthreads(THREADS, 1, 1)]
void main(uint3 group : SV_GroupID, uint tid : SV_GroupIndex)
{
    uint row = group.x * COLUMNS, i, reach;
    float most = -1e30;
    for (i = tid; i < COLUMNS; i += THREADS)
        most = max(most, 20 * Logits[row + i]);
    partial[tid] = most;
    GroupMemoryBarrierWithGroupSync();
    for (reach = THREADS / 2; reach > 0; reach >>= 1)
    {
        if (tid < reach)
            partial[tid] = max(partial[tid], partial[tid + reach]);
        GroupMemoryBarrierWithGroupSync();
    }
    most = partial[0];
    GroupMemoryBarrierWithGroupSync();

    float sum = 0;
    for (i = tid; i < COLUMNS; i += THREADS)
        sum += exp(20 * Logits[row + i] - most);
    partial[tid] = sum;
    GroupMemoryBarrierWithGroupSync();
    for (reach = THREADS / 2; reach > 0; reach >>= 1)
    {
        if (tid < reach)
            partial[tid] += partial[tid + reach];
        GroupMemoryBarrierWithGroupSync();
    }

    for (i = tid; i < COLUMNS; i += THREADS)
        Shares[row + i] = exp(20 * Logits[row + i] - most) / partial[0];
}
