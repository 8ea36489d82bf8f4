// Expands compressed vertices: 16-bit positions, an octahedral normal in 2 x 8 bits, and a 10:10:10:2 colour.
struct Vertex
{
    float3 position;
    float3 normal;
    float4 colour;
};

ByteAddressBuffer          Packed   : register(t0);
RWStructuredBuffer<Vertex> Vertices : register(u0);

float3 DecodeNormal(uint bits)
{
    float2 f = float2(bits & 0xFF, bits >> 8) / 127.5 - 1.0;
    float3 n = float3(f, 1.0 - abs(f.x) - abs(f.y));
    float fold = saturate(-n.z);
    n.x += n.x >= 0 ? -fold : fold;
    n.y += n.y >= 0 ? -fold : fold;
    return normalize(n);
}

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    uint3 words = Packed.Load3(id.x * 12);
    Vertex v;
    v.position = float3(int3(words.x << 16, words.x, words.y << 16) >> 16) / 32767.0;
    v.normal = DecodeNormal(words.y >> 16);
    v.colour = float4((words.zzzz >> uint4(0, 10, 20, 30)) & 1023) / float4(1023, 1023, 1023, 3);
    Vertices[id.x] = v;
}
