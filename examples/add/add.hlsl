// Adds two structured buffers, element by element.
struct Motion
{
    float3 position;
    float2 heading;
};

StructuredBuffer<Motion> A;
StructuredBuffer<Motion> B;
RWStructuredBuffer<Motion> Sum;

[numthreads(32, 1, 1)]
void Add(uint id : SV_DispatchThreadID)
{
    uint count, stride;
    Sum.GetDimensions(count, stride);
    if (id >= count)
        return;
    Sum[id].position = A[id].position + B[id].position;
    Sum[id].heading = A[id].heading + B[id].heading;
}
