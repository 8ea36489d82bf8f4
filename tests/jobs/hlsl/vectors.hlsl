#include "facts.hlsli"

[numthreads(1, 1, 1)]
void Main()
{
    float4 v = float4(F(1), 2, 3, 4);
    SAME(v.wzyx.xy, float2(4, 3));
    SAME(v.bgr, float3(3, 2, 1));
    SAME(v[U(2)], 3);
    SAME(F(5).xxx, float3(5, 5, 5));
    SAME(2.xx + 0.5.xx, float2(2.5, 2.5));
    SAME((float2)v, float2(1, 2));
    SAME(v > 2 ? v : -v, float4(-1, -2, 3, 4));
    SAME(v > 1 && v < 4, bool4(false, true, true, false));
    SAME(!int2(I(0), 7), bool2(true, false));
    SAME(bool2(any(v > 3), all(v - 1)), bool2(true, false));
    v.zx = v.xz;
    SAME(v, float4(3, 2, 1, 4));
    v.wy.y += 10;
    v[U(3)]--;
    SAME(v, float4(3, 12, 1, 3));
    vector<int, 3> converted = {v.xy * 0.5, true};
    SAME(converted, int3(1, 6, 1));

    float2x3 m = {F(1), 2, 3, 4, 5, 6};
    SAME(m[U(1)], float3(4, 5, 6));
    SAME(m[U(0)][U(2)], 3);
    SAME(m._m01_m10, float2(2, 4));
    SAME(m._23, 6);
    SAME(mul(m, float3(1, 0, -1)), float2(-2, -2));
    SAME(mul(float2(1, -1), m), float3(-3, -3, -3));
    SAME(mul(m, transpose(m)), float2x2(14, 32, 32, 77));
    SAME(mul(m[0], m[1]), 32);
    SAME(mul(2, m), m + m);
    SAME((m * m)[1], float3(16, 25, 36));
    SAME((float2x2)m, float2x2(1, 2, 4, 5));
    SAME((float4)(float2x2)m, float4(1, 2, 4, 5));
    SAME(determinant((float2x2)m), -3);
    SAME(determinant(float3x3(m, 7, 8, 10)), -3);
    SAME(determinant(float4x4(F(1), 0, 2, -1, 3, 0, 0, 5, 2, 1, 4, -3, 1, 0, 5, 0)), 30);
    SAME(max(m, 3)[0], float3(3, 3, 3));
    SAME(mul((int2x2)m, int2(1, 1)), int2(3, 9));
    m._11_22 = float2(-1, -5);
    m[U(1)].z = 0;
    SAME(m, float2x3(-1, 2, 3, 4, -5, 0));
}
