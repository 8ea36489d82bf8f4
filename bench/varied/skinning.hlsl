// Moves each vertex by a weighted blend of four of 256 bones.
struct Vertex
{
    float3 position;
    float3 normal;
};

struct Bone
{
    float4 row0, row1, row2;
};

StructuredBuffer<Vertex>   Rest    : register(t0);
StructuredBuffer<float4>   Weights : register(t1);
StructuredBuffer<uint>     Joints  : register(t2); // four bytes
StructuredBuffer<Bone>     Bones   : register(t3);
RWStructuredBuffer<Vertex> Posed   : register(u0);

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float4 weights = Weights[id.x];
    uint joints = Joints[id.x];
    float3x4 blend = 0;
    for (uint i = 0; i < 4; i++)
    {
        Bone bone = Bones[(joints >> (8 * i)) & 0xFF];
        blend += weights[i] * float3x4(bone.row0, bone.row1, bone.row2);
    }

    Vertex v = Rest[id.x];
    v.position = mul(blend, float4(v.position, 1));
    v.normal = normalize(mul((float3x3)blend, v.normal));
    Posed[id.x] = v;
}
