struct Row { uint first; uint rest[3]; };
RWStructuredBuffer<Row> Rows;
RWByteAddressBuffer Words;
RWStructuredBuffer<uint4> Out;
uint Wrapping; // times four words, it comes round to element 1

[numthreads(1, 1, 1)]
void main()
{
    Out[0] = uint4(Rows[1].rest[Wrapping & 3], Rows[Wrapping].first, Rows[2].first, Rows[-1].rest[2]);
    Out[1] = Words.Load4(4);
    Rows[Wrapping].first = 99;
    Words.Store3(8, uint3(7, 8, 9));
}
