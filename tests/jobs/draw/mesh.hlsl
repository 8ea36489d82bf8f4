// An ordinary vertex shader. Positions count pixels of a target of 4 x 2.
struct Vertex
{
    float2 position : POSITION;
    float4 colour : COLOR;
};

float4 ToClip(float2 at) { return float4(at.x / 2 - 1, 1 - at.y, 0, 1); }

float4 Plain(Vertex v, out float4 colour : COLOR) : SV_Position
{
    colour = v.colour;
    return ToClip(v.position);
}

float4 Moved(Vertex v, int2 shift : TEXCOORD1, uint id : SV_VertexID, uint instance : SV_InstanceID,
             out float4 colour : COLOR) : SV_Position
{
    colour = v.colour + 10 * id + 100 * instance;
    return ToClip(v.position + shift);
}

float Smooth(float4 at : SV_Position, float4 colour : COLOR) : SV_Target { return colour.r; }
float Flat(float4 at : SV_Position, nointerpolation float4 colour : COLOR) : SV_Target { return colour.r; }
float Facing(bool isFront : SV_IsFrontFace) : SV_Target { return isFront ? 1 : 2; }
