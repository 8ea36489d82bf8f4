// FXC takes these offsets because it unrolls the loop first.
Texture2D<float> Ramp;
SamplerState Nearest;
RWStructuredBuffer<float> Out;

[numthreads(1, 1, 1)]
void Main()
{
    [unroll] for (int x = -1; x <= 1; x++) {
        Out[x + 1] = Ramp.SampleLevel(Nearest, float2(0.375, 0.25), 0, int2(x, 1));
        Out[x + 4] = Ramp.SampleLevel(Nearest, float2(0.25, 0.5), 1, int2(x, 0));
    }
}
