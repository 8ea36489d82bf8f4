// What FXC accepts and shaders in use rely on.
#pragma pack_matrix(row_major)
typedef float2x2 ByRows;
#pragma pack_matrix(column_major)

cbuffer Params { ByRows turn : register(c4); };
RWStructuredBuffer<uint> Out;

struct Body { float3 position; float mass; uint flags[2]; };
struct Stored { float4 packed; uint2 flags; };

[numthreads(16, 1, 1)]
uint Helper(Stored stored) { return stored.packed.w + stored.flags.y; }

[numthreads(1, 1, 1)]
void Main()
{
    Body body = {1, 2, 3, 40, 5, 6};
    Out[0] = Helper(body);
    Out[1] = 0x1300000007U + 1;
    Out[2] = turn[0][1];
}
