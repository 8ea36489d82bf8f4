// Ripples on a pond: the wave equation, stepped on three height textures that take turns.
Texture2D<float> Previous;
Texture2D<float> Current;
RWTexture2D<float> Next;
RWTexture2D<unorm float4> Picture;

static const float SPEED_SQUARED = 0.25; // in texels per step; stable up to 0.5
static const float DAMPING = 0.998;

// The shore reflects: beyond it, the height is that of the nearest texel.
float Height(int2 texel)
{
    int2 size;
    Current.GetDimensions(size.x, size.y);
    return Current[clamp(texel, 0, size - 1)];
}

float Ripple(float2 texel, float2 centre)
{
    float radius = distance(texel, centre);
    return cos(radius * 0.45) * exp(-radius * radius / 200);
}

[numthreads(16, 8, 1)]
void Drop(uint2 id : SV_DispatchThreadID)
{
    Next[id] = Ripple(id, float2(90, 100)) + Ripple(id, float2(170, 150));
}

[numthreads(16, 8, 1)]
void Step(int2 id : SV_DispatchThreadID)
{
    float here = Current[id];
    float around = Height(id + int2(1, 0)) + Height(id - int2(1, 0)) + Height(id + int2(0, 1)) + Height(id - int2(0, 1));
    Next[id] = here + (here - Previous[id]) * DAMPING + SPEED_SQUARED * (around - 4 * here);
}

[numthreads(16, 8, 1)]
void Shade(int2 id : SV_DispatchThreadID)
{
    float2 slope = float2(Height(id + int2(1, 0)) - Height(id - int2(1, 0)),
                          Height(id + int2(0, 1)) - Height(id - int2(0, 1)));
    float light = saturate(dot(normalize(float3(-5 * slope, 1)), normalize(float3(-1, -1, 1.5))));
    float3 water = lerp(float3(0.01, 0.08, 0.22), float3(0.12, 0.52, 0.72), light * light);
    Picture[id] = float4(water + 0.55 * pow(light, 24), 1);
}
