// One step of Gray and Scott's reaction and diffusion, on a texture that wraps round.
#define SIZE 1024

Texture2D<float4>   State : register(t0);
RWTexture2D<float4> Next  : register(u0);

static const float Weights[3][3] = { { 0.05, 0.2, 0.05 }, { 0.2, -1.0, 0.2 }, { 0.05, 0.2, 0.05 } };
static const float Feed = 0.055;
static const float Kill = 0.062;

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float2 laplacian = 0;
    [unroll] for (int y = 0; y < 3; y++)
        [unroll] for (int x = 0; x < 3; x++)
            laplacian += Weights[y][x] * State[(id.xy + uint2(x, y) + SIZE - 1) % SIZE].xy;

    float2 ab = State[id.xy].xy;
    float reaction = ab.x * ab.y * ab.y;
    ab += float2(laplacian.x - reaction + Feed * (1.0 - ab.x), 0.5 * laplacian.y + reaction - (Kill + Feed) * ab.y);
    Next[id.xy] = float4(saturate(ab), 0, 1);
}
