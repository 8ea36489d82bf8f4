#include "facts.hlsli"

// Word n of the buffer holds n, so each member shows its own offset.
cbuffer Packed
{
    float a;
    float2 b, c;
    float d[2];
    float e;
};

cbuffer Placed
{
    float late : packoffset(c1.z);
    float2 early : packoffset(c0);
};

struct Record
{
    float3 position;
    float2x2 by_columns;
    row_major float2x2 by_rows;
};

StructuredBuffer<Record> Records;
ByteAddressBuffer Words;

[numthreads(1, 1, 1)]
void Main()
{
    SAME(float3(a, b), float3(0, 1, 2));
    SAME(c, float2(4, 5));
    SAME(float3(d[U(0)], d[U(1)], e), float3(8, 12, 13));
    SAME(float3(late, early), float3(1, 2, 3));
    SAME(Records[U(1)].by_columns[U(1)], float2(16, 17));
    SAME(Records[U(1)].by_rows._m01, 19);
    SAME(Records[U(2)].position, 0);
    SAME(Words.Load3(U(4)), uint3(1, 2, 3));
    SAME(Words.Load4(U(16)), uint4(4, 5, 0, 0));

    uint count, stride, size;
    Records.GetDimensions(count, stride);
    Words.GetDimensions(size);
    SAME(uint3(count, stride, size), uint3(2, 44, 24));
}
