struct Ray
{
    float2 origin, direction;
};

float gain;

float Luma(float3 colour) { return dot(colour, float3(0.25, 0.5, 0.25)); }
float Amplify(float x) { return x * gain; }
int Half(int x) { return x / 2; }
float Half(float x) { return x / 2; }
float2 At(Ray ray, float t) { return ray.origin + t * ray.direction; }
float2 Apply(float2x2 m, float2 v) { return mul(m, v); }

uint Divide(uint a, uint b, out uint remainder)
{
    remainder = a % b;
    return a / b;
}
