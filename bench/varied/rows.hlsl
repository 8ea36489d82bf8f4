// The first pass of a summed-area table: each thread adds up one row of an image.
#define WIDTH 1920

Texture2D<float>   Source : register(t0);
RWTexture2D<float> Sums   : register(u0);

[numthreads(60, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float sum = 0;
    for (uint x = 0; x < WIDTH; x++)
    {
        sum += Source[uint2(x, id.x)];
        Sums[uint2(x, id.x)] = sum;
    }
}
