"""A trace shows what HLSL stores in the type that the source gave it."""

from pathlib import Path

SOURCE = """
struct Item { float weight; int step; };
StructuredBuffer<Item> In;
RWStructuredBuffer<Item> Copies;
RWStructuredBuffer<uint> Bits;
RWByteAddressBuffer Raw;
[numthreads(1, 1, 1)] void Main()
{
    Copies[0] = In[0];
    Bits[0] = asuint(In[0].weight);
    Raw.Store<Item>(0, In[0]);
    Raw.Store<half>(8, (float16_t)In[0].weight);
    int64_t wide = (int64_t)In[0].step << 40;
}
"""


def test_stored_values_keep_their_types(treadle):
    Path("typed.hlsl").write_text(SOURCE)
    values = ["In=1.5,-3", "Copies=zeros:1", "Bits=zeros:1", "Raw=zeros:3"]
    lines = treadle("run", "typed.hlsl", "--groups", 1, "--trace", "0,0,0", *values).stdout.splitlines()
    assert [line.strip() for line in lines if line.startswith(" ")] == [
        "Copies[0].weight = 1.5",
        "Copies[0].step = -3",
        "Bits[0] = 1069547520",
        "Raw at byte 0 = 1.5",
        "Raw at byte 4 = -3",
        "Raw at byte 8 = 1.5",
        "wide = -3298534883328",
    ]
