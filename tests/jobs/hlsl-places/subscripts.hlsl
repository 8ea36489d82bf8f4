// Rows and components that are chosen at run time, in each kind of memory.
struct Record { float2x3 columns; row_major float2x3 rows; float3 v; };
RWStructuredBuffer<Record> Records;
RWTexture2D<float4> Image;
RWStructuredBuffer<float> Out;
cbuffer Params { float2x3 Columns; row_major float2x3 Rows; float4 V; uint One, Two; };
groupshared float2x3 Shared;
groupshared uint Tally[2];

void Count(inout uint tally[2], uint slot) { InterlockedAdd(tally[slot], 3); }
float3 Triple() { return V.xyz; }

[numthreads(1, 1, 1)]
void Main()
{
    uint at = 0;
    Out[at++] = Columns[One][Two];
    Out[at++] = Rows[One][Two];
    Out[at++] = V.wxz[Two];
    Out[at++] = Columns._m12_m00_m10[Two];
    Out[at++] = Triple()[One];

    Out[at++] = Records[0].columns[One][Two - 1];
    Out[at++] = Records[0].rows[One].zx[One];
    Records[0].columns[One].xz = float2(-1, -2);
    Records[0].rows[0][Two] = -3;
    Records[0].v.zyx[Two] = -4;

    Shared = Columns;
    Shared._m01_m12[One] += 10;
    Shared[One].yx[One] *= 2;
    Out[at++] = Shared._m12;
    Out[at++] = Shared._m10;

    Image[uint2(0, 0)][Two] = 30;
    Image[uint2(1, 0)].wy = float2(80, 60);

    Tally[1] = 4;
    Count(Tally, One);
    Out[at++] = Tally[1];
}
