// Frustum culling of bounding spheres: those that can be seen are appended through an atomic counter.
#define COUNT 2097152

struct Instance
{
    float3 centre;
    float radius;
    float3 tint;
    float drawDistance;
};

StructuredBuffer<Instance> Instances : register(t0);
RWStructuredBuffer<uint>   Visible   : register(u0);
RWStructuredBuffer<uint>   Counter   : register(u1);

static const float3 Eye = float3(0.5, 0.5, 0);
static const float4 Planes[6] = {
    float4(0.8, 0, 0.6, -0.4), float4(-0.8, 0, 0.6, 0.4), float4(0, 0.8, 0.6, -0.4),
    float4(0, -0.8, 0.6, 0.4), float4(0, 0, 1, -0.05),    float4(0, 0, -1, 0.9),
};

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    if (id.x >= COUNT)
        return;

    Instance instance = Instances[id.x];
    for (uint i = 0; i < 6; i++)
        if (dot(Planes[i].xyz, instance.centre) + Planes[i].w < -0.02 * instance.radius)
            return;
    if (distance(instance.centre, Eye) > 0.5 + instance.drawDistance)
        return;

    // Nothing resets the counter between timed dispatches, so the list is a ring.
    uint slot;
    InterlockedAdd(Counter[0], 1, slot);
    Visible[slot % COUNT] = id.x;
}
