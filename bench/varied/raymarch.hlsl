// Sphere tracing of a signed distance field, with normals from its gradient and soft shadows.
#define WIDTH 512
#define HEIGHT 288
#define FAR 20.0

RWTexture2D<float4> Image : register(u0);

float Box(float3 p, float3 extent)
{
    float3 q = abs(p) - extent;
    return length(max(q, 0.0)) + min(max(q.x, max(q.y, q.z)), 0.0);
}

float Torus(float3 p, float2 radii)
{
    return length(float2(length(p.xz) - radii.x, p.y)) - radii.y;
}

float SmoothMin(float a, float b, float k)
{
    float h = saturate(0.5 + 0.5 * (b - a) / k);
    return lerp(b, a, h) - k * h * (1.0 - h);
}

float Scene(float3 p)
{
    float3 tiled = float3(frac(p.x / 3.0 + 0.5) * 3.0 - 1.5, p.y, frac(p.z / 3.0 + 0.5) * 3.0 - 1.5);
    float shape = SmoothMin(length(tiled - float3(0, 0.9, 0)) - 0.45, Box(tiled, float3(0.4, 0.5, 0.4)), 0.2);
    return min(min(shape, Torus(tiled - float3(0, 0.2, 0), float2(0.9, 0.12))), p.y);
}

float3 Normal(float3 p)
{
    float2 e = float2(0.01, 0);
    return normalize(float3(Scene(p + e.xyy) - Scene(p - e.xyy),
                            Scene(p + e.yxy) - Scene(p - e.yxy),
                            Scene(p + e.yyx) - Scene(p - e.yyx)));
}

float Shadow(float3 origin, float3 direction)
{
    float light = 1.0;
    float t = 0.05;
    for (int i = 0; i < 24 && t < 4.0; i++)
    {
        float d = Scene(origin + t * direction);
        if (d < 0.001)
            return 0.0;
        light = min(light, 8.0 * d / t);
        t += d;
    }
    return light;
}

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float2 uv = (2.0 * (id.xy + 0.5) - float2(WIDTH, HEIGHT)) / HEIGHT;
    float3 eye = float3(1.2, 2.4, -4.0);
    float3 ray = normalize(float3(uv.x, -uv.y - 0.7, 1.8));

    float t = 0.0;
    for (int i = 0; i < 96; i++)
    {
        float d = Scene(eye + t * ray);
        if (d < 0.001 || t > FAR)
            break;
        t += d;
    }

    float3 sky = float3(0.6, 0.75, 0.9);
    float3 colour = sky;
    if (t < FAR)
    {
        float3 p = eye + t * ray;
        float3 n = Normal(p);
        float3 sun = normalize(float3(0.5, 0.8, -0.3));
        float diffuse = saturate(dot(n, sun)) * Shadow(p, sun);
        float specular = pow(saturate(dot(reflect(ray, n), sun)), 16.0);
        colour = lerp(sky, float3(0.9, 0.7, 0.5) * (0.15 + diffuse) + specular * diffuse, exp(-0.01 * t * t));
    }
    Image[id.xy] = float4(pow(colour, 1.0 / 2.2), 1.0);
}
