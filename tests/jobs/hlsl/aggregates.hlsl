#include "facts.hlsli"

struct Inner
{
    int2 cell;
    float weights[2];
};

struct Outer
{
    Inner parts[2];
    bool is_set;

    float Total() { return parts[0].weights[1] + parts[1].weights[1]; }
    void Clear() { is_set = false; }
};

struct Base
{
    int first;
};

struct Derived : Base
{
    int second;
};

namespace Shapes
{
static const int Sides = 3;
int Corners() { return Sides + 1; }
}

typedef float2 Pair[2];
static const uint Size = 1 + 2;
static const int Table[][Size] = {{1, 2, 3}, {4, 5, 6}};
static const Inner Constant = {1, 2, 3, 4};
static int untouched;
static uint seven = zero + 7;

Inner Make(int n)
{
    Inner made = (Inner)n;
    made.weights[1] = 0.5;
    return made;
}

[numthreads(1, 1, 1)]
void Main()
{
    Outer outer = {I(1), 2, 3, 4, Make(I(5)), true};
    SAME(outer.parts[U(0)].weights[U(1)], 4);
    SAME(outer.parts[U(1)].cell, int2(5, 5));
    SAME(outer.Total(), 4.5);
    Outer copy = outer;
    outer.Clear();
    outer.parts[U(1)] = Constant;
    SAME(bool2(outer.is_set, copy.is_set), bool2(false, true));
    SAME(float2(outer.Total(), copy.Total()), float2(8, 4.5));
    SAME(((Outer)0).parts[1].cell.y, 0);
    SAME(Make(I(9)).weights[U(0)], 9);
    SAME(Table[U(1)][U(2)], 6);
    SAME(Constant.weights[U(0)], 3);

    Pair pair = {float3(F(1), 2, 3), 4};
    float flat[4] = (float[4])pair;
    SAME(pair[1], float2(3, 4));
    SAME(flat[U(2)], 3);

    Derived derived = {I(1), 2};
    SAME(((Base)derived).first + 10 * derived.second, 21);
    SAME(Shapes::Corners() * Shapes::Sides, 12);
    SAME(untouched, 0);
    SAME(seven, 7);
}
