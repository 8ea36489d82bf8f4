#include "facts.hlsli"

// What the older compiler lets people write.
struct Light
{
    float3 colour;
};

struct Node
{
    uint children[2];
    bool is_leaf;
    float2x2 turn;
};

cbuffer Settings : register(b0)
{
    static const int Width = 2;
    float4 Packed[Width];
}

const float Scale;
ConstantBuffer<Light> Lights;
StructuredBuffer<unsigned int> Left : register(t0), Right : register(t1);
RWStructuredBuffer<Node> Nodes;
RWBuffer<uint2> Typed;
RWStructuredBuffer<uint> Counted;
static float Unpacked[8] = (float[8])Packed;
static const float2 Corners[2] = {float2(1, 2), {3, 4},};
static const float Root = sqrt(16.0) * cos(0);

static struct
{
    int hits;
} Statistics;

inline uint Pick(in const StructuredBuffer<uint> from, uniform uint index) { return from[index]; }
void Grow(inout Node node) { node.children[1] += 10; }
void Fill(out float values[2]) { values[0] = values[1] = 3; }
float Unused(Texture2D picture, SamplerState how, float2 uv) { clip(uv); return ddx(picture.Sample(how, uv).r); }

[numthreads(1, 1, 1)]
void Main(uint3 id : sv_dispatchthreadid)
{
    SAME(Unpacked[U(5)] * Scale, 12);
    SAME(Corners[U(1)].y * Root, 16);
    SAME(Lights.colour.z, 3);
    SAME(Pick(Left, U(1)) + Pick(Right, U(0)), 5);
    StructuredBuffer<uint> alias = Right;
    SAME(alias.Load(I(1)), 4);
    SAME(Left[F(1.5)], 2);

    float sample = F(1), filter = 2., point_ = .5h, linear_ = 1e+1F;
    SAME(sample + filter + point_ + linear_, 13.5);
    float truncated = float3(F(4), 5, 6);
    int2 narrowed = float4(F(1.5), -1.5, 0, 0);
    SAME(float3(truncated, narrowed), float3(4, 1, -1));
    SAME((float4(F(1), 2, 3, 4) + float2(1, 1)), float2(2, 3));
    SAME((I(1), I(2)), 2);
    SAME((bool2)int2(I(0), 3) * 2.5, float2(0, 2.5));
    SAME(-(I(2) > 1), -1);
    SAME(float1(F(2)).x * float1x1(3)._11, 6);
    SAME(min16float(F(1.5)) + min16int(I(2)) + dword(1), 4.5);
    SAME(lerp(I(0), I(1), 0.5), 0.5);
    SAME(max(I(1), 1.5), 1.5);
    SAME(floor(I(3) / 2.0), 1);
    SAME(asuint(1.#INF), 0x7f800000);
    SAME(D3DCOLORtoUBYTE4(float4(F(1), 0, 0.2, 1)), int4(51, 0, 255, 255));
    SAME(msad4(U(0x01020304), uint2(0x01020304, 0), uint4(1, 0, 0, 0)).x, 1);
    SAME(++Statistics.hits, 1);

    float values[2];
    Fill(values);
    SAME(values[U(1)], 3);
    Node saved = Nodes[1];
    Grow(Nodes[U(1)]);
    Nodes[U(1)].turn[1] = float2(-1, -2);
    Nodes[U(1)].turn._m00_m01 *= 2;
    SAME(Nodes[1].children[U(1)], 18);
    SAME(Nodes[1].turn, float2x2(20, 22, -1, -2));
    SAME(Nodes[1].is_leaf + 1, 2);
    Nodes[1] = saved;
    SAME(Typed[U(1)], uint2(2, 3));
    Counted[Counted.IncrementCounter() % 2] = 7;
    SAME(Counted[FOLDED], 7);
}
