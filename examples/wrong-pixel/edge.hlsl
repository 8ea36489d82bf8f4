// A blur of three texels, with a mistake for docs/debugger.md to find.
Texture2D<float4> Source;
RWTexture2D<float4> Blurred;
uint Width;

float4 Fetch(int2 at)
{
    int x = clamp(at.x, 0, int(Width));
    return Source[int2(x, at.y)];
}

[numthreads(8, 8, 1)]
void Blur(uint3 id : SV_DispatchThreadID)
{
    int2 at = int2(id.xy);
    float4 sum = Fetch(at - int2(1, 0));
    sum += Fetch(at);
    sum += Fetch(at + int2(1, 0));
    Blurred[at] = sum / 3;
}
