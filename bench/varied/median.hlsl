// The median of each 3 x 3 pixels, by an insertion sort in a local array.
#define WIDTH 960
#define HEIGHT 540

Texture2D<float>   Source   : register(t0);
RWTexture2D<float> Filtered : register(u0);

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    if (id.x >= WIDTH || id.y >= HEIGHT)
        return;
    float sorted[9];
    for (int i = 0; i < 9; i++)
    {
        float x = Source[clamp(int2(id.xy) + int2(i % 3, i / 3) - 1, 0, int2(WIDTH, HEIGHT) - 1)];
        int j = i;
        for (; j > 0; j--)
        {
            if (sorted[j - 1] <= x)
                break;
            sorted[j] = sorted[j - 1];
        }
        sorted[j] = x;
    }
    Filtered[id.xy] = sorted[4];
}
