// Sorts instances into four levels of detail, each a list with an atomic counter.
#define COUNT 1048576

StructuredBuffer<float4> Spheres  : register(t0);
RWStructuredBuffer<uint> Lists    : register(u0);
RWStructuredBuffer<uint> Counters : register(u1);

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float4 sphere = Spheres[id.x];
    if (sphere.w < 0.4)
        return;

    // Nothing resets the counters between timed dispatches, so each list is a ring.
    uint level = min(3, (uint)(2.5 * length(sphere.xyz))), slot;
    InterlockedAdd(Counters[level], 1, slot);
    Lists[level * COUNT + slot % COUNT] = id.x;
}
