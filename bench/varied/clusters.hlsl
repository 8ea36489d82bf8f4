// One step of k-means: each point finds its nearest centre, and adds itself to that centre's sums.
#define CENTRES 32

StructuredBuffer<float4> Points  : register(t0);
StructuredBuffer<float4> Centres : register(t1);
RWStructuredBuffer<uint> Labels  : register(u0);
RWStructuredBuffer<uint> Sums    : register(u1);

[numthreads(256, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float3 p = Points[id.x].xyz;
    uint best = 0;
    float least = 1e9;
    for (uint i = 0; i < CENTRES; i++)
    {
        float3 apart = p - Centres[i].xyz;
        if (dot(apart, apart) < least)
        {
            least = dot(apart, apart);
            best = i;
        }
    }
    Labels[id.x] = best;
    for (uint axis = 0; axis < 3; axis++)
        InterlockedAdd(Sums[4 * best + axis], uint(255 * p[axis]));
    InterlockedAdd(Sums[4 * best + 3], 1);
}
