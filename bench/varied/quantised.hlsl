// A matrix of signed bytes, with a scale for each block of 32, times a vector: a group to a row.
#define BLOCKS 128
#define THREADS 32

StructuredBuffer<uint>    Bytes  : register(t0);
StructuredBuffer<float>   Scales : register(t1);
StructuredBuffer<float4>  X      : register(t2);
RWStructuredBuffer<float> Y      : register(u0);

groupshared float partial[THREADS];

[numthreads(THREADS, 1, 1)]
void main(uint3 group : SV_GroupID, uint tid : SV_GroupIndex)
{
    float sum = 0;
    for (uint word = tid; word < 8 * BLOCKS; word += THREADS)
    {
        int4 weights = int4(Bytes[group.x * 8 * BLOCKS + word] << uint4(24, 16, 8, 0)) >> 24;
        sum += Scales[group.x * BLOCKS + word / 8] * dot(float4(weights), X[word]);
    }
    partial[tid] = sum;
    GroupMemoryBarrierWithGroupSync();
    for (uint reach = THREADS / 2; reach > 0; reach /= 2)
    {
        if (tid < reach)
            partial[tid] += partial[tid + reach];
        GroupMemoryBarrierWithGroupSync();
    }
    if (tid == 0)
        Y[group.x] = partial[0];
}
