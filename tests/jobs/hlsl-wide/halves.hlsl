#include "../hlsl/facts.hlsli"

#define H(x) float16_t(F(x))
#define US(x) uint16_t(U(x))
#define S(x) int16_t(I(x))

int Kind(half x) { return 1; }
int Kind(float x) { return 2; }

[numthreads(1, 1, 1)]
void Main()
{
    SAME(uint3(sizeof(half), sizeof(min16float3), sizeof(min16uint)), uint3(2, 6, 2));
    SAME(__HLSL_ENABLE_16_BIT, 1);
    SAME(asuint16(H(1.5)), 0x3E00);
    SAME(asfloat16(US(0xC100)), -2.5);
    SAME(asint16(H(-2)), -16384);
    SAME((float)(H(2048) + H(1)), 2048);
    SAME((float)(H(2048) + H(3)), 2052);
    SAME(asuint16(H(0.1) * 3), 0x34CC);
    SAME(isinf(H(60000) + H(60000)), true);
    SAME(isnormal(half3(H(6.2e-5), H(6e-5), H(0))), bool3(true, false, false));
    SAME(US(65535) + 1, 0);
    SAME(US(300) * US(300), 24464);
    SAME((int)(S(32767) + S(1)), -32768);
    SAME((int)(S(-7) / S(2)), -3);
    SAME((uint)(US(1) << U(17)), 2);
    SAME((int)(S(-256) >> U(4)), -16);
    SAME(uint2(S(-1), US(65535)), uint2(0xFFFFFFFF, 0xFFFF));
    SAME(int2((int16_t)F(1e6), (uint16_t)F(-3)), int2(32767, 0));
    SAME((int)H(-65504), -65504);
    SAME(uint4(sizeof(US(1) + 1), sizeof(US(1) + S(1)), sizeof(H(1) * U(1)), sizeof(H(1) * 0.5)), 2);
    SAME(sizeof(H(1) * 0.5f), 4);
    SAME(int3(Kind(H(1)), Kind(F(1)), Kind(1.0)), int3(1, 2, 2));
    SAME(countbits(S(-1)), 16);
    SAME(firstbithigh(int16_t2(S(-1), S(-5))), uint2(~0u, 2));
    SAME(firstbitlow(uint16_t2(US(0), US(0x8000))), uint2(~0u, 15));
    SAME(reversebits(US(3)), 0xC000);
    SAME(lerp(half2(H(1), H(2)), 3, 0.25), half2(1.5, 2.25));
    SAME(frac(H(-0.25)), 0.75);
    SAME(mul(half2(H(1), H(2)), half2x2(1, 2, 3, 4)), half2(7, 10));
    SAME(dot2add(half2(H(2047), H(3)), half2(3, 1), F(0.5)), 6144.5);
    SAME(pack_u8(uint4(U(0x101), 2, 3, 0xFF)), 0xFF030201);
    SAME(pack_s8(int16_t4(S(-1), 2, -128, 4)), 0x048002FF);
    SAME(pack_clamp_u8(int4(I(-1), 300, 3, 255)), 0xFF03FF00);
    SAME(pack_clamp_s8(int4(I(-200), 300, -3, 1)), 0x01FD7F80);
    SAME(unpack_s8s32(U(0x80FF7F01)), int4(1, 127, -1, -128));
    SAME(unpack_u8u16(U(0x80FF7F01)), uint16_t4(1, 127, 255, 128));
    SAME(unpack_s8s16((int8_t4_packed)U(0xFE)).x, -2);
}
