struct Particle
{
    float3 position;
    float3 colour;
};

// Counter-clockwise, by an angle in radians.
float2 Rotate(float2 p, float angle)
{
    float s, c;
    sincos(angle, s, c);
    return float2(c * p.x - s * p.y, s * p.x + c * p.y);
}
