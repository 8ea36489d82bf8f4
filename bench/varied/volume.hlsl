// Composites a cloud front to back, with trilinear reads from a grid, until the ray is opaque or outside.
#define WIDTH 256
#define HEIGHT 192
#define SIDE 64

StructuredBuffer<float> Density : register(t0);
RWTexture2D<float4>     Image   : register(u0);

float Voxel(int3 p)
{
    p = clamp(p, 0, SIDE - 1);
    return Density[(p.z * SIDE + p.y) * SIDE + p.x];
}

float Trilinear(float3 p)
{
    int3 c = int3(floor(p));
    float3 f = p - c;
    float front = lerp(lerp(Voxel(c), Voxel(c + int3(1, 0, 0)), f.x),
                       lerp(Voxel(c + int3(0, 1, 0)), Voxel(c + int3(1, 1, 0)), f.x), f.y);
    float back = lerp(lerp(Voxel(c + int3(0, 0, 1)), Voxel(c + int3(1, 0, 1)), f.x),
                      lerp(Voxel(c + int3(0, 1, 1)), Voxel(c + int3(1, 1, 1)), f.x), f.y);
    return lerp(front, back, f.z);
}

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float3 ray = normalize(float3((id.xy - 0.5 * float2(WIDTH, HEIGHT)) / HEIGHT, 2));
    float3 p = float3(0.5, 0.5, -1) + ray / ray.z + float3(0, 0, 0.001);
    float4 sum = 0;
    for (int i = 0; i < 96 && all(p > 0) && all(p < 1); i++)
    {
        float density = Trilinear(p * SIDE - 0.5);
        if (density > 0.5)
        {
            float alpha = 1 - exp(0.6 - 1.2 * density);
            sum += (1 - sum.a) * alpha * float4(density, 0.6, 1 - density, 1);
            if (sum.a > 0.95)
                break;
        }
        p += ray / 80;
    }
    Image[id.xy] = sum;
}
