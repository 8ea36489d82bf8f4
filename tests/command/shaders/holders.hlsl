// Gives types to data files. The kernel leaves them all as they are.
struct Agent
{
    float2 pos;
    int team;
    uint age;
};

RWStructuredBuffer<Agent> Agents;
RWStructuredBuffer<float> Floats;
RWStructuredBuffer<float3> Points;
RWStructuredBuffer<float2x3> Matrices;
RWByteAddressBuffer Words;
Texture2D<float4> Picture;
Texture2D<float> Heights;
Texture3D<float> Volume;

[numthreads(1, 1, 1)]
void Nothing()
{
}
