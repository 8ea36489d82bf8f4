// A sparse matrix in compressed rows times a vector, one row to a thread.
StructuredBuffer<uint>    RowStart : register(t0);
StructuredBuffer<uint>    Columns  : register(t1);
StructuredBuffer<float>   Entries  : register(t2);
StructuredBuffer<float>   X        : register(t3);
RWStructuredBuffer<float> Y        : register(u0);

[numthreads(128, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float sum = 0;
    for (uint i = RowStart[id.x]; i < RowStart[id.x + 1]; i++)
        sum += Entries[i] * X[Columns[i]];
    Y[id.x] = sum;
}
