struct Agent
{
    float2 pos;
    uint age;
};

RWStructuredBuffer<float> Values;
StructuredBuffer<float> Source;
RWStructuredBuffer<Agent> Agents;
AppendStructuredBuffer<Agent> Old;
RWByteAddressBuffer Words;
RWBuffer<float4> Colours;
Texture2D<float> Larger;
RWTexture2D<float> Smaller;

cbuffer Settings
{
    float amount;
    uint slot;
    float2 shift;
    float weights[2];
};

#ifndef FACTOR
#define FACTOR 1
#endif

[numthreads(4, 1, 1)]
void Add(uint i : SV_DispatchThreadID) { Values[i] += amount * FACTOR; }

[numthreads(1, 1, 1)]
void Put() { Values[slot] = amount; }

[numthreads(4, 1, 1)]
void Double(uint i : SV_DispatchThreadID) { Values[i] = 2 * Source[i]; }

[numthreads(4, 1, 1)]
void Weigh(uint i : SV_DispatchThreadID) { Values[i] = i < 2 ? weights[i] : shift[i - 2]; }

[numthreads(4, 1, 1)]
void Move(uint i : SV_DispatchThreadID)
{
    Agents[i].pos += shift;
    Agents[i].age += 1;
}

[numthreads(1, 1, 1)]
void KeepOld(uint i : SV_DispatchThreadID)
{
    if (Agents[i].age >= slot)
        Old.Append(Agents[i]);
}

[numthreads(1, 1, 1)]
void Negate()
{
    Words.Store(0, asuint(-asfloat(Words.Load(0))));
    Words.Store(4, asuint(-asint(Words.Load(4))));
}

[numthreads(2, 1, 1)]
void Paint(uint i : SV_DispatchThreadID) { Colours[i] = float4(0.2, 0.4, i, 1); }

[numthreads(1, 1, 1)]
void Shrink(uint2 at : SV_DispatchThreadID) { Smaller[at] = Larger[2 * at + 1]; }
