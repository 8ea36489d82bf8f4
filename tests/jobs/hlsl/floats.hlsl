#include "facts.hlsli"

[numthreads(1, 1, 1)]
void Main()
{
    SAME(round(float4(F(0.5), 1.5, 2.5, -2.5)), float4(0, 2, 2, -2));
    SAME(float3(floor(F(-1.5)), ceil(F(-1.5)), trunc(F(-1.5))), float3(-2, -1, -1));
    SAME(frac(F(-0.25)), 0.75);
    SAME(frac(F(-1e-10)) < 1, true);
    NEAR(fmod(F(-5.5), F(2)), -1.5);
    NEAR(F(5.5) % F(-2), 1.5);
    NEAR(pow(F(-3), 2), 9);
    NEAR(pow(float2(F(4), 9), F(0.5)), float2(2, 3));
    NEAR(float4(exp(F(1)), exp2(F(3)), log(F(10)), log10(F(1000))), float4(2.71828, 8, 2.30259, 3));
    NEAR(float3(sqrt(F(2)), rsqrt(F(16)), rcp(F(8))), float3(1.41421, 0.25, 0.125));
    NEAR(float3(sin(F(1)), cos(F(1)), tan(F(1))), float3(0.84147, 0.54030, 1.55741));
    NEAR(float3(asin(F(0.5)), acos(F(0.5)), atan(F(2))), float3(0.52360, 1.04720, 1.10715));
    NEAR(float3(sinh(F(1)), cosh(F(1)), tanh(F(1))), float3(1.17520, 1.54308, 0.76159));
    NEAR(atan2(float2(F(1), -1), F(-1)), float2(2.35619, -2.35619));
    NEAR(float2(degrees(F(0.5)), radians(F(90))), float2(28.6479, 1.57080));
    SAME(step(F(1), float3(0, 1, 2)), float3(0, 1, 1));
    NEAR(smoothstep(F(2), 6, float3(0, 3, 9)), float3(0, 0.15625, 1));
    SAME(lerp(float2(F(2), 4), 10, 0.25), float2(4, 5.5));
    NEAR(ldexp(F(3), F(4)), 48);
    NEAR(length(float3(F(2), 3, 6)), 7);
    NEAR(distance(F(2), F(-3)), 5);
    NEAR(normalize(float2(F(3), -4)), float2(0.6, -0.8));
    SAME(cross(float3(F(1), 2, 3), float3(4, 5, 6)), float3(-3, 6, -3));
    SAME(reflect(float2(F(1), -1), float2(0, 1)), float2(1, 1));
    NEAR(refract(float2(F(0.6), -0.8), float2(0, 1), 0.5), float2(0.3, -0.95394));
    SAME(faceforward(float2(F(1), 2), float2(0, 1), float2(0, 1)), float2(-1, -2));
    NEAR(lit(F(0.5), F(0.25), F(2)), float4(1, 0.5, 0.0625, 1));
    SAME(dst(float4(F(0), 2, 3, 0), float4(0, 5, 0, 7)), float4(1, 10, 3, 7));
    SAME(f32tof16(float3(F(1), 1.0009, 1e6)), uint3(0x3c00, 0x3c00, 0x7bff));
    SAME(f16tof32(U(0xffffc100)), -2.5);
    SAME(half(F(1.0001)), 1.0001f);
    SAME(I(1) / I(2) + F(1) / 2, 0.5);

    float sine, cosine, whole, exponent;
    sincos(F(2), sine, cosine);
    NEAR(float2(sine, cosine), float2(0.90930, -0.41615));
    SAME(modf(F(-2.25), whole), -0.25);
    SAME(whole, -2);
    NEAR(frexp(F(12), exponent), 0.75);
    SAME(exponent, 4);

    float not_a_number = asfloat(U(0x7fc00000)), infinity = asfloat(U(0x7f800000));
    SAME(float3(min(not_a_number, 2), max(3, not_a_number), saturate(not_a_number)), float3(2, 3, 0));
    SAME(int(not_a_number), 0);
    SAME(bool3(isnan(not_a_number), isinf(-infinity), isfinite(infinity)), bool3(true, true, false));
}
