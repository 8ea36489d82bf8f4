RWByteAddressBuffer Arguments;
RWStructuredBuffer<uint> Total;

[numthreads(1, 1, 1)]
void Plan() { Arguments.Store3(4, uint3(Total[0] + 1, 2, 1)); }

[numthreads(1, 1, 1)]
void Count() { InterlockedAdd(Total[0], 1); }
