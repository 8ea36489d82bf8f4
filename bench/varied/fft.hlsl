// The Fourier transform of each row of 512 complex numbers, by radix-2 butterflies in groupshared memory.
#define LOG_SIZE 9
#define SIZE (1 << LOG_SIZE)
#define PI 3.14159265

StructuredBuffer<float2>   Signal   : register(t0);
RWStructuredBuffer<float2> Spectrum : register(u0);

groupshared float2 row[SIZE];

float2 ComplexMul(float2 a, float2 b)
{
    return float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

[numthreads(SIZE / 2, 1, 1)]
void main(uint3 group : SV_GroupID, uint tid : SV_GroupIndex)
{
    uint base = group.x * SIZE;
    for (uint i = tid; i < SIZE; i += SIZE / 2)
        row[reversebits(i) >> (32 - LOG_SIZE)] = Signal[base + i];
    GroupMemoryBarrierWithGroupSync();

    for (uint span = 1; span < SIZE; span <<= 1)
    {
        uint k = tid & (span - 1);
        uint even = ((tid - k) << 1) + k;
        float2 twiddle;
        sincos(-PI * k / span, twiddle.y, twiddle.x);
        float2 a = row[even];
        float2 b = ComplexMul(twiddle, row[even + span]);
        row[even] = a + b;
        row[even + span] = a - b;
        GroupMemoryBarrierWithGroupSync();
    }

    Spectrum[base + tid] = row[tid];
    Spectrum[base + tid + SIZE / 2] = row[tid + SIZE / 2];
}
