// A network's 3 x 3 max pooling with a stride of 2. Threads take a flat index apart, by sizes that come at run time.
StructuredBuffer<float>   Input  : register(t0);
StructuredBuffer<uint>    Extra  : register(t1);
RWStructuredBuffer<float> Output : register(u0);

[numthreads(256, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    uint side = 112 + Extra[0], window = 3 + Extra[1];
    uint x = id.x % side, y = id.x / side % side, channel = id.x / (side * side);
    float most = 0;
    for (uint j = 0; j < window; j++)
    for (uint i = 0; i < window; i++)
    {
        uint u = 2 * x + i - 1, v = 2 * y + j - 1;
        if (u < 2 * side && v < 2 * side)
            most = max(most, Input[(channel * 2 * side + v) * 2 * side + u]);
    }
    Output[id.x] = most;
}
