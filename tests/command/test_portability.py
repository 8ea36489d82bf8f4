"""How what only some compilers or APIs take is reported. unit/hlsl_verdicts.c has the rules themselves."""

import struct
from pathlib import Path

import pytest

KERNEL = "RWStructuredBuffer<float> Out;\n{}\n[numthreads(1, 1, 1)] void Main(uint id : SV_GroupID) {{\n{}\n}}\n"
FALLS_THROUGH = "switch (id) { case 0: Out[0] = 1; case 1: Out[1] = 2; break; }"


def findings(treadle, command, name, body, *options, before="", code=0):
    Path(name).write_text(KERNEL.format(before, body))
    return [
        (each["severity"], each["kind"]) for each in treadle.json(command, name, *options, code=code)["diagnostics"]
    ]


def test_what_fxc_refuses_is_an_error_only_where_fxc_is_needed(treadle):
    error, run = [("error", "portability")], ["Out=zeros:2", "--groups", "1"]
    assert findings(treadle, "info", "a.hlsl", FALLS_THROUGH) == [("warning", "portability")]
    assert findings(treadle, "info", "a.fx", FALLS_THROUGH, code=2) == error
    assert findings(treadle, "info", "a.hlsl", FALLS_THROUGH, "--profile", "d3d11", code=1) == error
    assert findings(treadle, "run", "a.hlsl", FALLS_THROUGH, "--profile", "d3d11", *run, code=2) == error
    assert findings(treadle, "info", "a.fx", FALLS_THROUGH + " // treadle: allow portability") == []


def test_the_checker_runs_what_fxc_refuses(treadle):
    found = findings(treadle, "check", "a.fx", "float x; Out[0] = x;", "Out=zeros:1", "--groups", "1", code=1)
    assert sorted(found) == [("error", "portability"), ("error", "uninitialized")]


def test_a_file_for_dxc_is_no_finding_unless_fxc_would_get_it(treadle):
    body = "Out[0] = select(id, 1, 2);" + FALLS_THROUGH
    assert findings(treadle, "info", "a.hlsl", body) == []
    assert findings(treadle, "info", "a.hlsl", body, "--profile", "d3d11", code=1) == [("error", "portability")]
    unity = "#pragma kernel Main\n"
    assert findings(treadle, "info", "a.compute", body, before=unity) == [("warning", "portability")]
    assert findings(treadle, "info", "a.compute", body, before=unity + "#pragma use_dxc") == []


@pytest.mark.parametrize(
    ("body", "differs"),
    [
        ("Out[0] = 3000000000;", True),
        ("Out[0] = id * 747796405 + 2891336453;", False),
        ("Out[0] = ((int)id & 0xFF) - 128;", True),
        ("Out[0] = ((int)id >> 8 & 0xFF) / 255.0;", False),
        ("int a[2] = {0, 0}, i = 0; a[i] = ++i; Out[0] = a[id];", True),
    ],
)
def test_a_value_on_which_the_compilers_differ_is_a_warning(treadle, body, differs):
    assert findings(treadle, "info", "a.fx", body) == [("warning", "portability")] * differs


def many(declaration, use, count):
    return "".join(declaration.format(n) for n in range(count)), "".join(
        f"Out[0] += {use};".format(n) for n in range(count)
    )


NEEDS = {
    "doubles": ("", "Out[0] = (double)Out[1] * Out[2];", "d3d11 gles31 vulkan"),
    "wave operations": ("", "Out[0] = WaveActiveSum(Out[1]);", "d3d11 gles31 vulkan"),
    "typed buffers": ("RWBuffer<float> B;", "B[0] = 1;", "gles31"),
    "13 constant buffers": (*many("cbuffer C{0} {{ float c{0}; }}", "c{}", 13), "gles31 vulkan"),
    "15 constant buffers": (*many("cbuffer C{0} {{ float c{0}; }}", "c{}", 15), "d3d11 gles31 vulkan"),
    "17 textures": (*many("Texture2D<float> T{};", "T{}[uint2(0, 0)]", 17), "gles31 vulkan"),
    "17 samplers": (
        "Texture2D<float> T;" + many("SamplerState S{};", "", 17)[0],
        many("", "T.SampleLevel(S{}, 0, 0)", 17)[1],
        "d3d11 gles31 vulkan",
    ),
}


@pytest.mark.parametrize("profile", ["d3d11", "gles31", "vulkan"])
@pytest.mark.parametrize("need", NEEDS)
def test_a_profile_holds_a_kernel_to_features_and_counts(treadle, need, profile):
    before, body, lacking = NEEDS[need]
    Path("a.hlsl").write_text(KERNEL.format(before, body))
    found = treadle.json("info", "a.hlsl", "--profile", profile, code=int(profile in lacking))["diagnostics"]
    assert any(each["kind"] == "limit" and need in each["message"] for each in found) == (profile in lacking)


def test_a_register_does_not_place_a_uniform_parameter(treadle):
    Path("a.hlsl").write_text("[numthreads(1, 1, 1)] void Main(uniform float a : register(c1)) {}")
    (block,) = treadle.json("info", "a.hlsl")["resources"]
    assert block["size"] == 16


def test_constants_lie_where_fxc_puts_them(treadle):
    """The offsets are those of FXC's listing. Each constant reads back the index of its own word."""
    Path("a.hlsl").write_text("""
        typedef float2x2 Early[1];
        #pragma pack_matrix(row_major)
        struct Maps { Texture2D map; };
        struct Mixed { float before; Maps maps; float after; };
        float placed : register(c1[1]);
        Early early;
        Mixed mixed;
        RWStructuredBuffer<float4> Out;
        [numthreads(1, 1, 1)] void Main() { Out[0] = float4(placed, early[0]._m01, mixed.before, mixed.after); }
    """)
    Path("words.bin").write_bytes(struct.pack("28f", *range(28)))
    Path("a.yaml").write_text("""
        shader: a.hlsl
        resources: {Out: {count: 1}}
        steps:
          - {dispatch: Main, groups: 1, raw: {$Globals: words.bin}}
          - expect: {Out: [8, 16, 20, 24]}
    """)
    treadle("test", "a.yaml")
