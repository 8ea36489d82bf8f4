// Traces diffuse bounces among spheres, with a hash for random numbers.
#define WIDTH 512
#define HEIGHT 256
#define SPHERES 32
#define BOUNCES 4

StructuredBuffer<float4> Spheres : register(t0);
RWTexture2D<float4>      Image   : register(u0);

struct Ray
{
    float3 origin;
    float3 direction;
};

struct Hit
{
    float t;
    float3 normal;
    float3 albedo;
};

float Random(inout uint state)
{
    state = state * 747796405u + 2891336453u;
    uint word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
    return ((word >> 22) ^ word) / 4294967296.0;
}

float3 RandomDirection(inout uint state)
{
    float z = 2.0 * Random(state) - 1.0;
    float angle = 6.2831853 * Random(state);
    return float3(sqrt(1.0 - z * z) * float2(cos(angle), sin(angle)), z);
}

void Intersect(Ray ray, float4 sphere, inout Hit best)
{
    float radius = 0.04 + 0.1 * sphere.w;
    float3 d = ray.origin - sphere.xyz;
    float b = -dot(ray.direction, d);
    float discriminant = b * b - dot(d, d) + radius * radius;
    if (discriminant < 0)
        return;
    float t = b - sqrt(discriminant);
    if (t > 0.001 && t < best.t)
    {
        best.t = t;
        best.normal = normalize(d + t * ray.direction);
        best.albedo = 0.3 + 0.6 * sphere.xyz;
    }
}

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    uint state = id.y * WIDTH + id.x;
    Ray ray;
    ray.origin = float3(0.5, 0.5, -0.6);
    ray.direction = normalize(float3((id.xy - 0.5 * float2(WIDTH, HEIGHT)) / HEIGHT, 1.2));

    float3 energy = 1;
    float3 colour = 0;
    for (int bounce = 0; bounce < BOUNCES; bounce++)
    {
        Hit hit = (Hit)0;
        hit.t = 1e9;
        for (uint i = 0; i < SPHERES; i++)
            Intersect(ray, Spheres[i], hit);
        if (hit.t == 1e9)
        {
            colour = energy * lerp(float3(1, 1, 1), float3(0.5, 0.7, 1), 0.5 - 0.5 * ray.direction.y);
            break;
        }
        energy *= hit.albedo;
        ray.origin += hit.t * ray.direction;
        ray.direction = normalize(hit.normal + 0.99 * RandomDirection(state));
    }
    Image[id.xy] = float4(colour, 1);
}
