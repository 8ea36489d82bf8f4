"""Each bad HLSL shader gets its own diagnostic: the kind, the place, the cause and the likely fix."""

from pathlib import Path

import pytest

PRELUDE = (
    "RWStructuredBuffer<float4> Out; StructuredBuffer<float> In; Texture2D Map; SamplerState Smooth; float Gain; "
    "struct Particle { float3 position; }; float Twice(float x) { return 2 * x; }\n"
)
KERNEL = "[numthreads(1, 1, 1)] void Main(uint3 id : SV_DispatchThreadID) {{ {} }}\n"


def body(statements, before=""):
    return before + "\n" + KERNEL.format(statements)


# The source, with @ before the place that is blamed; the kind; a part of the message; a part of the help.
CASES = [
    (body("Out[0] = @Gian;"), "name", "no variable named 'Gian'", "'Gain'"),
    (body("Out[0] = @satruate(Gain);"), "name", "no function named 'satruate'", "'saturate'"),
    (body("Out[0] = @mix(0, 1, Gain);"), "name", "no function named 'mix'", "'lerp'"),
    (body("@flaot3 v;"), "name", "no type named 'flaot3'", "'float3'"),
    (body("Particle p; p.@postion = 0;"), "name", "Particle has no member 'postion'", "'position'"),
    (body("Out[0] = Map.@SampleLevle(Smooth, 0, 0);"), "name", "no method 'SampleLevle'", "'SampleLevel'"),
    (body("Out[0] = id.@w;"), "name", "uint3 has no component 'w'", "'xyz'"),
    (body("@Later();") + "void Later() {}", "name", "no function named 'Later'", "move it up"),
    (body("float a; int @a;"), "name", "'a' is already defined", ""),
    (body("@Promised();", "void Promised();"), "name", "never defined", ""),
    (body("switch (id.x) { case 1: break; @case 1: break; }"), "name", "already has this label", ""),
    ("[@numthread(1, 1, 1)] void Main() {}", "name", "no attribute named 'numthread'", "'numthreads'"),
    ("[numthreads(1, 1, 1)] void Main(uint i : @SV_GroupIdex) {}", "name", "no input", "'SV_GroupIndex'"),
    (body("Out[0] = 1@\nOut[1] = 2;"), "syntax", "expected ';'", ""),
    ("struct S { float a; }@\nfloat b;", "syntax", "expected ';' after the struct", ""),
    (body("Out[0] = (1 + 2@;"), "syntax", "expected ')'", ""),
    (body("Out[0] = 1 + @;"), "syntax", "expected an expression", ""),
    (body("if (Gain) Out[0] = 1; Out[1] = 1; @else Out[0] = 2;"), "syntax", "follows no 'if'", "braces"),
    (body("Out[0] = @id;"), "type", "cannot convert uint3 to float4", "float4(value, 0)"),
    (body("Out[0] = @float4(1, 2, 3);"), "type", "takes 4 numbers, but is given 3", ""),
    (body("Particle p = @0;"), "type", "cannot convert int to Particle", "(Particle)"),
    (body("@In[0] = 1;"), "type", "cannot be written", "RWStructuredBuffer"),
    ("[numthreads(1, 1, 1)] void Main() { float a <int b = 1 @}", "syntax", "expected ';', but found '}'", ""),
    (body("@F(id.x, 1.5f);", "template<typename T> void F(T a, T b) {}"), "type", "no instance", "F<float>"),
    (body("F(Gain);", "template<typename T> T F(T a) { return a @& 1; }"), "type", "needs integers", ""),
    (body("@Box<3> b;", "template<typename T> struct Box { T t; };"), "type", "needs a type for 'T'", ""),
    (body("@Box<> b;", "template<typename T> struct Box { T t; };"), "type", "needs an argument", ""),
    ("template<typename T> struct Box { T t; }; @Box b;", "name", "'Box' is not a type", "Box<float>"),
    ("template<typename T> struct Loop { Loop<T> @t; }; Loop<int> b;", "type", "a member cannot be Loop<int>", ""),
    ("template<> struct @Box<int> {};", "name", "no template named 'Box'", ""),
    ('@_Static_assert(sizeof(Particle) == 16, "pad it");', "compile", "assertion fails: pad it", ""),
    ("struct S { S @operator+=(S o) { return o; } };", "syntax", "'operator +='", ""),
    ("int @operator+(Particle a, Particle b) { return 0; }", "type", "must be a member", ""),
    ("struct S { uint a : @33; };", "type", "width must be from 1 to 32", ""),
    ("struct S { float @a : 3; };", "type", "a bit field is an integer", ""),
    (body("InterlockedOr(@s.a, 1);", "struct S { uint a : 3; }; groupshared S s;"), "type", "on a bit field", ""),
    (body("RayQuery<RAY_FLAG_NONE> @q;"), "unsupported", "'RayQuery' belongs to ray tracing", ""),
    (body("@DispatchMesh(1, 1, 1, id);"), "unsupported", "belongs to mesh shaders", ""),
    ('[Shader("node")] [NumThreads(1, 1, 1)] void @Node() {}', "unsupported", "belongs to work graphs", ""),
    (body("WaveMatrixLeft<float, 16, 16> @m; WaveGetLaneCount();"), "unsupported", "cooperative matrices", ""),
    ("struct S { void F(int a @b, int c) {} };", "syntax", "expected ')'", ""),
    ("void F(int a, [@) {}", "syntax", "for the attribute", ""),
    (body("@Gain = 1;"), "type", "a constant that the host sets", "static"),
    (body("const int k = 1; @k++;"), "type", "'k' is const", ""),
    (body("@Out[0].xx = 1;"), "type", "names a component twice", ""),
    (body("if (id @> 0) return;"), "type", "must be one value", "any()"),
    (body("Out[0] = Gain @& 1;"), "type", "needs integers", "asuint"),
    (body("float4x4 m = 0; Out[0] = m @* Out[1];"), "type", "cannot combine", "mul(a, b)"),
    (body("Out[0] = @Twice(1, 2);"), "type", "takes 1 argument, but is given 2", ""),
    (body("Out[0] = Twice(@Map);"), "type", "argument 1 of 'Twice' must be float", ""),
    (body("@F(1, 1);", "void F(int a, float b) {} void F(float a, int b) {}"), "type", "more than one", "cast"),
    (body("Out[0] = Map.@SampleLevel(Smooth, 0);"), "type", "cannot take 2 arguments", ""),
    (body("float a[@Count];", "const int Count = 4;"), "type", "must be a constant", "static const"),
    (body("float a[2]; @a[2] = 0;"), "type", "the index 2 is outside", ""),
    (body("InterlockedAdd(@Out[0].x, 1);"), "type", "one int or uint", "integers"),
    (body("uint n = 0; InterlockedAdd(@n, 1);"), "type", "each thread's own", "groupshared"),
    (body("InterlockedAdd(@(uint)Out[0].x, 1);"), "type", "but this is float", "integers"),
    (body("InterlockedMin(@(int)n, 1);", "groupshared uint n;"), "type", "own type, which is uint", ""),
    (body("S s = {Map};", "struct S { Texture2D t; @Missing m; };"), "name", "no type named 'Missing'", ""),
    (
        body("A a = (A)0; B b = @a;", "struct A { int x; float y; }; struct B { float x; int y; };"),
        "type",
        "A to B",
        "(B)",
    ),
    (body("float2 v; @(float4)v.x = 1;"), "type", "a value, not a variable", ""),
    (body("if (int k = id.x) {} Out[0] = @k;"), "name", "no variable named 'k'", ""),
    (body("@break;"), "type", "inside a loop or a switch", ""),
    ("float @F() { }", "type", "no return statement", ""),
    ("[numthreads(1, 1, 1)] void Main(uint3 @id) {}", "type", "needs a semantic", "SV_DispatchThreadID"),
    (
        body("Out[0] = a;", "cbuffer C { float4 a : packoffset(c0); float @b : packoffset(c0.y); }"),
        "type",
        "inside 'a'",
        "",
    ),
    (body("Out[0] = Map.@Sample(Smooth, 0);"), "compile", "needs quads", "SampleLevel"),
    (body("F();", "void @F() { F(); }"), "compile", "no recursion", "loop"),
    (body("Texture2D t; Out[0] = @t[id.xy];"), "compile", "no resource is ever assigned", ""),
    (body("F();", "void F() { uint i = @InstanceID(); }"), "unsupported", "ray tracing", ""),
]


@pytest.mark.parametrize(("source", "kind", "message", "advice"), CASES, ids=[case[2] for case in CASES])
def test_a_mistake_is_explained(treadle, source, kind, message, advice):
    before, after = (PRELUDE + source).split("@")
    Path("bad.hlsl").write_text(before + after)
    (found,) = treadle.json("info", "bad.hlsl", code=2)["diagnostics"]
    assert (found["kind"], found["line"], found["column"]) == (
        kind,
        before.count("\n") + 1,
        len(before.split("\n")[-1]) + 1,
    )
    assert message in found["message"]
    assert advice in (found.get("help") or "")


def test_one_run_reports_each_mistake(treadle):
    Path("bad.hlsl").write_text(PRELUDE + body("Out[0] = (;\nOut[1] = Gian + Gian;\nfor (;;+) {}\nIn[0] = 1;"))
    found = treadle.json("info", "bad.hlsl", code=2)["diagnostics"]
    assert [(each["line"], each["kind"]) for each in found] == [(3, "syntax"), (4, "name"), (5, "syntax"), (6, "type")]


def test_what_no_kernel_reaches_is_no_mistake(treadle):
    others = """
        float4 Shade(float2 uv : TEXCOORD) : SV_Target { clip(uv.x); return Map.Sample(Smooth, uv) + ddx(uv.x); }
        [maxvertexcount(3)] void Grow(point Particle p[1], inout TriangleStream<Particle> s) { s.Append(p[0]); }
        RaytracingAccelerationStructure Scene;
        [shader("raygeneration")] void Cast() { RayDesc r; Particle p; TraceRay(Scene, 0, 1, 0, 0, 0, r, p); }
        [outputtopology("line")] [numthreads(1, 1, 1)] void Mesh(out indices uint2 i[1]) { SetMeshOutputCounts(0, 0); }
        [numthreads(1, 1, 1)] void Amplify() { Particle p; DispatchMesh(1, 1, 1, p); }
    """
    Path("mixed.hlsl").write_text(PRELUDE + body("Out[0] = 1;", others))
    assert treadle.json("info", "mixed.hlsl")["diagnostics"] == []


def doubling(first, step, count):
    return first + "".join(step.format(n=n, m=n - 1) for n in range(1, count + 1))


TOO_LARGE = {
    "brackets": body("Out[0] = " + "(" * 600 + "1" + ")" * 600 + ";"),
    "blocks": body("{" * 600 + "}" * 600),
    "sum": body("Out[0] = Gain" + " + Gain" * 2100 + ";"),
    "rank": body("float a" + "[1]" * 65 + ";"),
    "array": body("float a[65537];"),
    "structs": doubling("struct S0 { float a; };", "struct S{n} {{ S{m} a, b; }};", 40),
    "constants": "cbuffer C { float a[4097]; }",
    "resources": "struct S { Texture2D map; }; S maps[300][300];",
    "overloads": "".join(f"void F(float a[{n + 1}]);" for n in range(1025)),
    "matches": body(
        "F(1);" * 700, "".join(f"void F(int a, int b[{n + 1}]{', int' * 99});" for n in range(999)) + "void F(int a) {}"
    ),
    "chain": body("F200();", doubling("void F0() {}", "void F{n}() {{ F{m}(); }}", 200)),
    "endless struct": "template<int N> struct S { S<N + 1> s; }; S<0> s;",
    "endless function": body("F<0>();", "template<int N> void F() { F<N + 1>(); }"),
    "growing type": body(
        "F(1);", "template<class A, class B> struct P {}; template<class T> void F(T t) { P<T, T> p; F(p); }"
    ),
    "many instances": body(
        "F<30, 0>();",
        "template<int D, int K> struct S { static const int n = S<D - 1, 2 * K>::n + S<D - 1, 2 * K + 1>::n; };"
        "template<int K> struct S<0, K> { static const int n = 1; };"
        "template<int D, int K> int F() { return S<D, K>::n; }",
    ),
    "nested arguments": "template<class T> struct S {};" + "S<" * 600 + "int" + ">" * 600 + " s;",
    "inlined": body("F40();", doubling("void F0() { Out[0] += 1; }", "void F{n}() {{ F{m}(); F{m}(); }}", 40)),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_shader_past_a_limit_is_refused(treadle, name):
    Path("large.hlsl").write_text(PRELUDE + TOO_LARGE[name])
    (found,) = treadle.json("info", "large.hlsl", code=2)["diagnostics"]
    assert (found["kind"], found["file"]) == ("too-large", "large.hlsl")
    assert "limit" in found["message"]
