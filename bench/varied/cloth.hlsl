// One step of a cloth: eight springs pull on each node of a grid, which a flat index walks.
#define SIDE 500

struct Node
{
    float3 position;
    float mass;
    float3 velocity;
    float pinned;
};

StructuredBuffer<Node>   Nodes : register(t0);
RWStructuredBuffer<Node> Next  : register(u0);

static const int2 Springs[8] = { int2(-1, 0), int2(1, 0), int2(0, -1), int2(0, 1),
                                 int2(-1, -1), int2(1, -1), int2(-1, 1), int2(1, 1) };

[numthreads(128, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    if (id.x >= SIDE * SIDE)
        return;
    int2 cell = int2(id.x % SIDE, id.x / SIDE);
    Node node = Nodes[id.x];
    float3 force = float3(0, -9.8, 0);
    for (int i = 0; i < 8; i++)
    {
        int2 p = cell + Springs[i];
        if (any(p < 0) || any(p >= SIDE))
            continue;
        Node other = Nodes[p.y * SIDE + p.x];
        float3 apart = other.position - node.position;
        float span = length(apart);
        float3 along = apart / span;
        force += along * (40 * (span - 0.1 * length(float2(Springs[i]))) + dot(other.velocity - node.velocity, along));
    }
    if (node.pinned < 0.99)
    {
        node.velocity += 0.01 * force / (1 + node.mass);
        node.position += 0.01 * node.velocity;
    }
    Next[id.x] = node;
}
