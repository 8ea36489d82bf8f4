// HLSL 2021's templates, read with no flag. The values follow from C++'s rules.
#include "facts.hlsli"

template<typename T> T Divide(T a, T b) { return a / b; }
template<typename T, int N> T Sum(vector<T, N> v) { T sum = 0; for (int i = 0; i < N; i++) sum += v[i]; return sum; }
template<typename T, int R, int C> int Cells(matrix<T, R, C> m) { return 10 * R + C; }
template<typename T, uint N> uint Count(T items[N]) { return N; }
template<typename To, typename From> To Cast(From x) { return (To)x; }
template<int N = 3, typename T = float> T Times(T x) { return N * x; }
template<typename T> uint Stride(RWStructuredBuffer<T> buffer) { return sizeof(T); }
template<typename T> void Swap(inout T a, inout T b) { T c = a; a = b; b = c; }

template<typename T> int Which(T x) { return 1; }
template<typename T> int Which(vector<T, 2> x) { return 2; }
template<> int Which<uint>(uint x) { return 3; }
template<> int Which(bool x) { return 4; }
int Which(int3 x) { return 5; }

template<typename T> T Later(T x, int step = 1);
int UsesLater(int x) { return Later(x); }
template<typename U> U Later(U y, int by) { return y + by; }

template<uint N> uint Power(uint x) { return x * Power<N - 1>(x); }
template<> uint Power<0>(uint x) { return 1; }

template<int N> struct Factorial { static const int value = N * Factorial<N - 1>::value; };
template<> struct Factorial<0> { static const int value = 1; };

template<typename A, typename B> struct IsSame { static const bool value = false; };
template<typename A> struct IsSame<A, A> { static const bool value = true; };

template<typename T> struct Traits { using Scalar = T; static const int size = 1; };
template<typename T, int N> struct Traits<vector<T, N> > { using Scalar = T; static const int size = N; };
template<typename T> struct Traits<vector<T, 4> > { using Scalar = T; static const int size = -4; };
template<typename T> typename Traits<T>::Scalar First(T v) { return (typename Traits<T>::Scalar)v; }

template<bool B, typename T = void> struct EnableIf {};
template<typename T> struct EnableIf<true, T> { using type = T; };
template<typename T> typename EnableIf<(sizeof(T) > 4), int>::type Wide(T x) { return 1; }
template<typename T> typename EnableIf<sizeof(T) <= 4, int>::type Wide(T x) { return 0; }

template<typename T, uint N = 2> struct Stack {
    T items[N];
    uint count;
    static Stack Empty() { Stack s = (Stack)0; return s; }
    void Push(T item) { items[count++] = item; }
    T Pop();
    T Masked() { return items[0] & 1; } // wrong for a float, and never called for one
    template<typename V> V TopAs() { return (V)items[count - 1]; }
    template<int K> T At();
    Stack<T, N + 1> Grown() { Stack<T, N + 1> s = Stack<T, N + 1>::Empty(); s.count = count; return s; }
};
template<typename E, uint M> E Stack<E, M>::Pop() { return items[--count]; }
template<typename E, uint M> template<int K> E Stack<E, M>::At() { return items[K]; }

template<typename T> struct Box { T content; int Kind() { return 0; } };
template<> int Box<bool>::Kind() { return 7; }
template<typename T> struct Labelled : Box<T> { int label; };
template<typename T> T Open(Box<T> box) { return box.content; }
template<template<typename> class Holder> struct Two { Holder<int> a; Holder<float> b; };
template<typename T> using Pair = vector<T, 2>;
template<typename T> static const T half_of_seven = 3.5;

struct Plain { int Apply(int x) { return x; } };
struct Negated { int Apply(int x) { return -x; } };
template<typename Map = Plain> int Mapped(int x, Map map = (Plain)0) { return map.Apply(x); }
struct Kinds : Box<int> { using Box<int>::Kind; int Kind(int extra) { return Kind() + extra; } };

namespace shapes {
template<bool IsLeft> int Sign() { return IsLeft ? -1 : 1; }
struct Square { float side; };
float Area(Square s) { return s.side * s.side; }
}
template<typename T> float Doubled(T shape) { return 2 * Area(shape); }
template<typename T> int Next() { static int count = 0; return ++count; }

_Static_assert(sizeof(Stack<float3, 4>) == 52, "four vectors and a count");

[RootSignature("UAV(u0), CBV(b0)")]
[numthreads(1, 1, 1)]
void Main()
{
    SAME(Divide(I(7), I(2)), 3);
    SAME(Divide(F(7), F(2)), 3.5);
    SAME(Divide<float>(I(7), 2), 3.5);
    SAME(Sum(int3(I(1), 2, 3)), 6);
    SAME(Cells((float2x3)F(1)), 23);
    float five[5] = {1, 2, 3, 4, 5};
    SAME(Count(five), 5);
    SAME(Cast<int2>(F(2.75)), int2(2, 2));
    SAME(float2(Times(F(2)), Times<5>(I(2))), float2(6, 10));
    SAME(Stride(Tally), 4);
    float2 a = F(1), b = 2;
    Swap(a, b);
    SAME(float2(a.x, b.y), float2(2, 1));
    SAME(int4(Which(F(1)), Which(a), Which(U(1)), Which(a.x > 0)), int4(1, 2, 3, 4));
    SAME(int2(Which(int3(1, 2, 3)), Which<int3>(int3(1, 2, 3))), int2(5, 1));
    SAME(UsesLater(I(4)), 5);
    SAME(Power<5>(U(3)), 243);
    SAME(Factorial<10>::value, 3628800);
    SAME(bool2(IsSame<uint, dword>::value, IsSame<int, uint>::value), bool2(true, false));
    SAME(int3(Traits<int>::size, Traits<float3>::size, Traits<uint4>::size), int3(1, 3, -4));
    SAME(First(float3(F(1.5), 2, 3)), 1.5);
    SAME(int2(Wide(a), Wide(a.x)), int2(1, 0));

    Stack<float> stack = Stack<float, 2>::Empty();
    stack.Push(F(1.5));
    stack.Push(2.5);
    SAME(stack.TopAs<int>(), 2);
    SAME(stack.template At<0>(), 1.5);
    SAME(stack.Grown().count, 2);
    SAME(stack.Pop(), 2.5);
    SAME(stack.count, 1);

    Box<Box<vector<int, 1 << 1> > > nested = {I(8), 16};
    SAME(Open(Open(nested)) >> 2, int2(2, 4));
    struct Box<bool> flag = {true};
    SAME(int2(flag.Kind(), nested.Kind()), int2(7, 0));
    Labelled<float> labelled = {F(0.5), 3};
    SAME(labelled.content * labelled.label, 1.5);
    Two<Box> two = {F(1.5), 1.5};
    SAME(two.a.content + two.b.content, 2.5);
    Pair<int> pair = half_of_seven<float>;
    __decltype(pair) copy = pair;
    SAME(copy + half_of_seven<int>, int2(6, 6));
    Negated negated;
    SAME(int2(Mapped(I(3)), Mapped(I(3), negated)), int2(3, -3));
    SAME(((Kinds)0).Kind(I(4)), 4);
    SAME(shapes::Sign<(2 > 1)>(), -1);
    shapes::Square square = {F(3)};
    SAME(Doubled(square), 18);
    SAME(int3(Next<int>(), Next<int>(), Next<float>()), int3(1, 2, 1));
}
