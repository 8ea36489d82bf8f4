#include "../hlsl/facts.hlsli"

#if FOLDED
#define UL(x) uint64_t(x)
#else
#define UL(x) (uint64_t(x) ^ zero)
#endif
#define L(x) int64_t(UL(x))

int Kind(int x) { return 1; }
int Kind(int64_t x) { return 2; }
int Kind(uint64_t x) { return 3; }

[numthreads(1, 1, 1)]
void Main()
{
    SAME(UL(0xFFFFFFFF) + 1, 0x100000000);
    SAME(UL(9007199254740993) * 3, 27021597764222979ull);
    SAME(UL(18446744073709551615ull) / UL(10), 1844674407370955161ull);
    SAME(UL(18446744073709551615ull) % UL(10), 5);
    SAME(L(-9007199254740993) / L(2), -4503599627370496);
    SAME(L(-7) % L(4), -3);
    SAME(UL(7) / uint64_t(zero), ~0ull);
    SAME(UL(1) << U(40), 1 << 40);
    SAME(UL(1) << U(65), 2);
    SAME(L(-1099511627776) >> U(39), -2);
    SAME(UL(9007199254740993) > UL(9007199254740992), true);
    SAME(L(-1) < L(0) && UL(-1) > UL(0), true);
    SAME(UL(0x1FFFFFFFF) & ~0x80000000, 0x17FFFFFFF);
    SAME((uint64_t)I(-2), 0xFFFFFFFFFFFFFFFEull);
    SAME((int64_t)U(0xFFFFFFFE), 4294967294);
    SAME((int)UL(0x1FFFFFFFF), -1);
    SAME((float)UL(0x8000008000000001ull), 9223373136366403584.0f);
    SAME((int64_t)F(-1e10), -10000000000);
    SAME(int64_t2(F(1e30), F(-1e30)), int64_t2(0x7FFFFFFFFFFFFFFF, 0x8000000000000000));
    SAME((uint64_t)F(-5), 0);
    SAME(max(L(9007199254740993), L(9007199254740992)), 9007199254740993);
    SAME(abs(L(-5000000000)) * sign(L(-5000000000)), -5000000000);
    SAME(countbits(UL(0xF00000001)), 5);
    SAME(firstbithigh(uint64_t3(UL(0), UL(5), UL(0x500000000))), uint3(~0u, 2, 34));
    SAME(firstbithigh(int64_t3(L(-1), L(-5), L(-0x500000000))), uint3(~0u, 2, 34));
    SAME(firstbitlow(uint64_t3(UL(0), UL(0x100000004), UL(0x400000000))), uint3(~0u, 2, 34));
    SAME(reversebits(UL(0x100000002)), 0x4000000080000000);
    SAME(dot(int64_t2(L(1 << 31), 2), int64_t2(4, L(-3))), 8589934586);
    SAME(int3(Kind(I(1)), Kind(L(1)), Kind(UL(1))), int3(1, 2, 3));
    SAME(uint4(sizeof(1l), sizeof(1ll), sizeof(U(1) + 5000000000), sizeof(1u << UL(1))), uint4(4, 8, 4, 4));
    SAME(float3(0x1p-32f, 0x1.8P+1, 0x.Cp2) * float3(UL(1 << 32), 1, 1), float3(1, 3, 3));
    SAME((L(-8) + U(0)) >> 62, 3);
    SAME(Kind(U(1)), 3);
    switch (UL(0x100000001)) {
    case 1: SAME(0, 1); break;
    case 0x100000001: SAME(1, 1); break;
    }
}
