struct Link;
typedef vk::BufferPointer<Link> LinkPointer;

struct Link
{
    LinkPointer next;
    uint visits;
    float weights[3];
};

struct Pushed
{
    uint scale;
    LinkPointer first;
};

[[vk::push_constant]] Pushed pushed;
[[vk::ext_builtin_input(24)]] static const uint3 GroupCount;
RWStructuredBuffer<float> Out;

[numthreads(3, 1, 1)]
void Main(uint i : SV_GroupIndex, uint group : SV_GroupID)
{
    if (group)
        return;
    for (LinkPointer link = pushed.first; (uint64_t)link; link = link.Get().next) {
        link.Get().weights[i] *= pushed.scale;
        InterlockedAdd(link.Get().visits, GroupCount.x);
    }
    vk::BufferPointer<float> weight = vk::BufferPointer<float>((uint64_t)pushed.first + 12 + 4 * i);
    Out[i] = asfloat(vk::reinterpret_pointer_cast<uint, 4>(weight).Get());
}
