// A store outside a buffer is dropped, so the load that follows it reads 0. An index may run over an array of
// constants into the next member, and past their buffer it reads 0.
RWStructuredBuffer<uint> Short;
RWByteAddressBuffer Raw;
RWStructuredBuffer<uint3> Out;
cbuffer Table { uint first[2]; uint4 next; };

[numthreads(4, 1, 1)]
void main(uint i : SV_DispatchThreadID)
{
    Short[i] = 7;
    Raw.Store(4 * i, 8);
    Out[i] = uint3(Short[i], Raw.Load(4 * i), first[i]);
}
