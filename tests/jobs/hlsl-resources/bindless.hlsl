struct Material
{
    uint texture, sampler_index;
};

struct Scale
{
    float factor;
};

Texture2D<float> Maps[] : register(t0, space1);
RWStructuredBuffer<uint> Lists[][2] : register(u0, space2);
ByteAddressBuffer Many[1000];
StructuredBuffer<uint> Choices;
RWStructuredBuffer<float> Out;
Texture2D<float> Fallback;

float First(Texture2D<float> maps[], uint index)
{
    Texture2D<float> map = index ? maps[NonUniformResourceIndex(index)] : Fallback;
    return map[uint2(0, 0)];
}

void Append(RWStructuredBuffer<uint> pair[2], uint value)
{
    pair[1][pair[1].IncrementCounter()] = value + pair[0][0];
}

[numthreads(4, 1, 1)]
void Arrays(uint i : SV_DispatchThreadID)
{
    uint size;
    Many[NonUniformResourceIndex(998 + i % 2)].GetDimensions(size);
    Out[i] = First(Maps, Choices[i]) + size;
    if (i < 2)
        Append(Lists[NonUniformResourceIndex(i)], 10 * i);
}

[numthreads(2, 1, 1)]
void Heaps(uint i : SV_DispatchThreadID)
{
    StructuredBuffer<Material> materials = ResourceDescriptorHeap[0];
    ConstantBuffer<Scale> scale = ResourceDescriptorHeap[1];
    Texture2D<float> maps[] = {ResourceDescriptorHeap[NonUniformResourceIndex(materials[i].texture)]};
    float texel = maps[0].SampleLevel(SamplerDescriptorHeap[NonUniformResourceIndex(materials[i].sampler_index)], 1.25, 0);
    ((RWByteAddressBuffer)ResourceDescriptorHeap[70000]).Store<float>(4 * i, texel * scale.factor);
}
