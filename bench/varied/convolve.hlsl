// A 3 x 3 layer of a neural network, padded with zeros: a thread for each pixel of each output channel.
#define SIDE 56
#define CHANNELS 32

StructuredBuffer<float>   Input   : register(t0);
StructuredBuffer<float>   Weights : register(t1);
RWStructuredBuffer<float> Output  : register(u0);

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float sum = 0;
    for (uint channel = 0; channel < CHANNELS; channel++)
    {
        for (int y = 0; y < 3; y++)
        {
            for (int x = 0; x < 3; x++)
            {
                int2 p = int2(id.xy) + int2(x, y) - 1;
                if (p.x >= 0 && p.x < SIDE && p.y >= 0 && p.y < SIDE)
                    sum += Input[(channel * SIDE + p.y) * SIDE + p.x] *
                           Weights[((id.z * CHANNELS + channel) * 3 + y) * 3 + x];
            }
        }
    }
    Output[(id.z * SIDE + id.y) * SIDE + id.x] = max(sum - 40, 0);
}
