// Vertices are given in pixels of a 4 x 4 target, from its top left corner.
struct Vertex { float2 pixel; float depth; float value; };
StructuredBuffer<Vertex> Vertices;
float2 InstanceStep;
float Alpha;

struct Varyings
{
    float4 position : SV_Position;
    float value : TEXCOORD3;
    float3 pixel : TEXCOORD1;
    uint id : ID;
};

Varyings Place(uint id : SV_VertexID, uint instance : SV_InstanceID)
{
    Vertex vertex = Vertices[id];
    Varyings result;
    result.pixel = float3(vertex.pixel + instance * InstanceStep, 0);
    // A w of 2 shows whether the pixel shader gets w or its reciprocal.
    result.position = 2 * float4(result.pixel.x / 2 - 1, 1 - result.pixel.y / 2, vertex.depth, 1);
    result.value = vertex.value + 10 * instance;
    result.id = id;
    return result;
}

float4 Value(Varyings input) : SV_Target { return float4(input.value, 0, 0, Alpha); }
float4 Position(float4 position : SV_Position) : SV_Target { return position; }
float4 Facing(bool isFront : SV_IsFrontFace) : SV_Target { return isFront ? 1 : 2; }
uint4 FirstVertex(uint id : ID) : SV_Target { return id + 1; }

// Takes the varyings in another order, and fewer components of one.
float4 Slopes(float2 pixel : TEXCOORD1, float value : TEXCOORD3) : SV_Target
{
    float4 result = float4(ddx(pixel.x), ddy(pixel.y), ddy_fine(value), value);
    clip(pixel.x - 2);
    return result;
}
