// The nearest hit of a ray in a tree of bounding boxes, walked with a stack. Node n has the children 2n and 2n + 1.
#define WIDTH 384
#define HEIGHT 256
#define LEAVES 4096

struct Box
{
    float3 low;
    float3 high;
};

StructuredBuffer<Box> Nodes : register(t0);
RWTexture2D<float>    Depth : register(u0);

float Enter(Box box, float3 origin, float3 inverse)
{
    float3 a = (box.low - origin) * inverse, b = (box.high - origin) * inverse;
    float3 first = min(a, b), last = max(a, b);
    float enter = max(max(first.x, first.y), first.z);
    return enter <= min(min(last.x, last.y), last.z) ? enter : 1e9;
}

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float3 origin = float3(0.5, 0.5, -1);
    float3 inverse = 1 / normalize(float3((id.xy + 0.5 - 0.5 * float2(WIDTH, HEIGHT)) / HEIGHT, 1.5));
    float nearest = 100;
    uint stack[24];
    uint size = 0;
    stack[size++] = 1;
    while (size > 0)
    {
        uint node = stack[--size];
        float t = Enter(Nodes[node], origin, inverse);
        if (t >= nearest)
            continue;
        if (node >= LEAVES)
        {
            nearest = t;
        }
        else
        {
            stack[size++] = 2 * node + 1;
            stack[size++] = 2 * node;
        }
    }
    Depth[id.xy] = nearest;
}
