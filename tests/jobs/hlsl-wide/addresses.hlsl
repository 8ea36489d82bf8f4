struct Node
{
    uint64_t next;
    float weight;
    half2 pair;
};

uint64_t first;
RWStructuredBuffer<float> Out;
RWTexture2D<uint64_t> Deepest;

[numthreads(2, 1, 1)]
void Main(uint i : SV_DispatchThreadID)
{
    Node node = vk::RawBufferLoad<Node>(first, 8);
    uint64_t address = node.next + 4 * i;
    vk::RawBufferStore<float>(address, vk::RawBufferLoad<float>(address) * node.weight + (float16_t)node.pair[i]);
    Out[i] = vk::RawBufferLoad<Node>(first).pair.y + vk::RawBufferLoad(node.next + 8);
    InterlockedMax(Deepest[uint2(0, 0)], (uint64_t)(2 - i) << 32 | i);
}
