// Overloaded operators, bit fields, and the rest of what is read as DXC reads it.
#include "facts.hlsli"

struct Complex {
    float re, im;
    Complex operator+(Complex o) { Complex c = {re + o.re, im + o.im}; return c; }
    Complex operator*(Complex o) { Complex c = {re * o.re - im * o.im, re * o.im + im * o.re}; return c; }
    Complex operator*(float k) { Complex c = {re * k, im * k}; return c; }
    bool operator==(Complex o) { return re == o.re && im == o.im; }
    bool operator<(Complex o);
    float operator[](uint i) { return i ? im : re; }
    float operator()(float x, float y) { return re * x + im * y; }
    template<typename T> T operator/(T k) { return (T)re / k; }
};
bool Complex::operator<(Complex o) { return re < o.re; }
struct Holder { Complex inner; };

enum Mode { Off, Low, Middle, High };
static const uint WIDTH = 8;
struct Packed { uint small : 4; uint middle : WIDTH; int offset : 3; Mode mode : 2; float after; };
struct Word { uint low : 20, high : 12; };
struct Spilt { uint a : 20; uint b : 20; };
struct Parted { uint a : 4; uint : 0; uint b : 4; };
struct Wide { uint64_t low : 40; uint64_t high : 24; };
void Nine(inout uint x) { x = 9 + 16; }

float abs(float x) { return 7; }
namespace own { float abs(float x) { return 8; } }
static int calls;
bool Called() { return ++calls; }

RaytracingAccelerationStructure Scene;
float Cast(RayDesc ray)
{
    RayQuery<RAY_FLAG_FORCE_OPAQUE | RAY_FLAG_CULL_NON_OPAQUE> query;
    query.TraceRayInline(Scene, RAY_FLAG_NONE, 0xFF, ray);
    return query.Proceed() && query.CommittedStatus() == COMMITTED_TRIANGLE_HIT ? query.CommittedRayT() : 0;
}

[numthreads(1, 1, 1)]
void Main()
{
    Complex a = {F(1), 2}, b = {3, 4};
    Complex c = a + a * b * 2.0f;
    SAME(float2(c[0], c[U(1)]), float2(-9, 22));
    SAME(bool3(a == a, a == b, a < b), bool3(true, false, true));
    Holder holder = {b};
    SAME(float2(a(10, 100), holder.inner(1, 1)), float2(210, 7));
    SAME(float2(b / I(2), b / F(2)), float2(1, 1.5));

    Packed p = {U(1), 2, -1, High, 0.5};
    SAME(float4(p.small, p.middle, p.offset, p.after), float4(1, 2, -1, 0.5));
    SAME(p.mode, High);
    SAME(p.small = U(31), 15);
    SAME(p.offset = I(4), -4);
    p.middle += 255;
    SAME(p.middle++, 1);
    Nine(p.small);
    SAME(int3(p.small, p.middle, p.offset), int3(9, 2, -4));
    Word w = (Word)U(0xABC12345);
    SAME(uint2(w.low, w.high), uint2(0x12345, 0xABC));
    w.high = 1;
    SAME((uint)w, 0x112345);
    static const Word fixed[2] = {{1, 2}, {3, 4}};
    SAME(fixed[1].high, 4);
    SAME(uint4(sizeof(Packed), sizeof(Spilt), sizeof(Parted), sizeof(Wide)), uint4(8, 8, 8, 8));
    Wide wide = (Wide)0;
    wide.high = U(5);
    wide.low = ~0ull;
    SAME(uint2(wide.low >> 32, wide.high), uint2(255, 5));

    SAME(float2(abs(F(-1)), own::abs(F(-1))), float2(1, 8));
    SAME(U(0) && Called(), false);
    SAME(calls, 0);
    SAME(__HLSL_VERSION, 2021);
    RayDesc ray = {1, 2, 3, F(4), 5, 6, 7, 8};
    SAME(ray.TMin + ray.Direction.z + RAY_FLAG_CULL_OPAQUE, 75);
}
