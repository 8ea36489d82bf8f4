"""Messages about GLSL. What good shaders compute is in jobs/glsl."""

import subprocess
from pathlib import Path

import pytest

START = "#version 450\nlayout(local_size_x = 1) in;\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("uniform float speed;\nvoid main() { float x = sped; }", "bad.comp:4:25: error: 'sped': undeclared"),
        ("uniform float speed;\nvoid main() { float x = sped; }", "did you mean 'speed'?"),
        ('#include "part.glsl"', "part.glsl:2:"),
        ('#include "absent.glsl"', "absent.glsl"),
        ("[numthreads(1, 1, 1)] void main() {}", "this looks like HLSL"),
        ("uniform sampler2DRect t; void main() { texture(t, vec2(0)); }", "rectangle textures are not supported"),
        ("uint f(atomic_uint c) { return atomicCounter(c); } void main() {}", "3:8: error: an atomic counter as a"),
        ("float helper(int x); void main() { helper(1); }", "found: helper"),
    ],
)
def test_a_fault_names_its_place_and_cause(treadle, source, message):
    Path("part.glsl").write_text("\nint x = ;\n")
    Path("bad.comp").write_text(START + source + "\n")
    assert message in treadle("info", "bad.comp", code=2).stderr


def test_a_sampler_in_a_struct_is_refused_or_works(treadle):
    """Newer versions of glslang take it out of the struct."""
    Path("held.comp").write_text(
        START + "struct S { sampler2D t; }; uniform S s; buffer Out { float got[]; };\n"
        "void main() { got[0] = texelFetch(s.t, ivec2(1, 0), 0).g; }\n"
    )
    if subprocess.run([treadle.path, "info", "held.comp"], capture_output=True).returncode:
        assert "inside a struct" in treadle("info", "held.comp", code=2).stderr
    else:
        assert treadle("run", "held.comp", "s.t=iota:2x1", "Out=zeros:1", "-o", "Out").stdout.split()[1] == "5"


def test_a_file_saved_on_windows_compiles(treadle):
    Path("saved.comp").write_bytes((START + "void main() {} // é").replace("\n", "\r\n").encode("utf-8-sig"))
    assert treadle.json("info", "saved.comp")["kernels"][0]["group_size"] == [1, 1, 1]


def test_an_error_before_the_group_size_is_no_crash(treadle):
    Path("bad.comp").write_text("#version 450\nconst uvec3 gl_WorkGroupSize;\nlayout(local_size_x = 2) in;\n")
    assert "bad.comp:2:" in treadle("info", "bad.comp", code=2).stderr


def test_a_godot_file_compiles(treadle):
    Path("godot.glsl").write_text("// A title.\n#[compute]\n" + START + "void main() {}\n")
    assert treadle.json("info", "godot.glsl")["diagnostics"] == []


def test_comments_before_an_es_version_are_a_warning(treadle):
    start = "/* A licence,\n on two lines. */\n// More.\n#version 310 es\nlayout(local_size_x = 3) in;\n"
    Path("late.comp").write_text(start + "void main() {}\n")
    info = treadle.json("info", "late.comp")
    assert info["kernels"][0]["group_size"] == [3, 1, 1]
    assert [(each["severity"], each["line"]) for each in info["diagnostics"]] == [("warning", 4)]
    Path("late.comp").write_text(start + "void main() { absent = 1; }\n")
    assert "late.comp:6:15: error" in treadle("info", "late.comp", code=2).stderr


def test_unused_elements_of_an_array_can_be_bound(treadle):
    Path("array.comp").write_text(START + "uniform sampler2D t[3]; void main() { texture(t[1], vec2(0)); }\n")
    info = treadle.json("info", "array.comp")
    assert [resource["name"] for resource in info["resources"]] == ["t[0]", "t[1]", "t[2]"]
    assert info["kernels"][0]["resources"] == ["t[1]"]


def test_only_a_uniform_with_no_initialiser_counts_as_unset(treadle):
    Path("unset.comp").write_text(
        START + "uniform float gain = 2.0;\nuniform float bias;\nbuffer Sum { float sum; };\n"
        "void main() { sum = gain + bias; }\n"
    )
    message = treadle("check", "unset.comp", "--groups", 1, "Sum=0").stderr
    assert "'bias', which was never set" in message and "'gain'" not in message


def test_a_define_picks_one_of_godots_versions(treadle):
    versions = '#[versions]\n\nsmall = "#define N 2";\nlarge = "#define M 4\\n#define N (M * 2)";\n\n'
    compute = "#[compute]\n#version 450\n#VERSION_DEFINES\nlayout(local_size_x = N) in;\nvoid main() { int large; }\n"
    Path("godot.glsl").write_text(versions + "#[vertex]\n#version 450\nvoid main() {}\n" + compute)
    assert treadle.json("info", "godot.glsl")["kernels"][0]["group_size"] == [2, 1, 1]
    assert treadle.json("info", "godot.glsl", "-D", "large")["kernels"][0]["group_size"] == [8, 1, 1]


@pytest.mark.parametrize(
    ("version", "declaration", "is_for_vulkan"),
    [
        ("430", "", False),
        ("430", "layout(set = 1, binding = 0) buffer B { uint b; };", True),
        ("450", "layout(binding = 0) uniform highp sampler2D s; uniform U { float u; };", True),
        ("450", "uniform highp vec2 offsets[2];", False),
        ("460", "layout(binding = 0) uniform atomic_uint n;", False),
        ("310 es", "", False),
    ],
)
def test_only_a_shader_for_vulkan_sees_its_macro(treadle, version, declaration, is_for_vulkan):
    size = "#ifdef VULKAN\nlayout(local_size_x = 2) in;\n#else\nlayout(local_size_x = 1) in;\n#endif\n"
    Path("a.comp").write_text(f"#version {version}\n{size}{declaration}\nvoid main() {{}}\n")
    assert treadle.json("info", "a.comp")["kernels"][0]["group_size"][0] == 1 + is_for_vulkan


@pytest.mark.parametrize(
    ("start", "code"), [("430", 2), ("450", 2), ("310 es", 2), ("450\nlayout(push_constant) uniform P { uint p; };", 0)]
)
def test_a_missing_group_size_is_reported(treadle, start, code):
    Path("a.comp").write_text(f"#version {start}\nvoid main() {{}}\n")
    assert "has no group size" in treadle("info", "a.comp", code=code).stderr


def test_a_cubes_faces_stay_top_row_first(treadle):
    Path("paint.hlsl").write_text(
        "RWTexture2D<unorm float4> P; "
        "[numthreads(2, 1, 1)] void Main(uint2 i : SV_DispatchThreadID) { P[i] = i.y % 2; }"
    )
    treadle("run", "paint.hlsl", "P=zeros:2x12:rgba8", "-o", "P=sky.png")
    Path("look.comp").write_text(
        START + "uniform samplerCube Sky; buffer Out { float seen[]; };\n"
        "void main() { seen[0] = textureLod(Sky, vec3(1, 0.5, 0.5), 0).r; }"
    )
    assert treadle("run", "look.comp", "Sky=sky.png", "Out=iota:1", "-o", "Out").stdout.split()[-1] == "0"


def test_a_vector_of_64_bit_integers_keeps_its_initialiser(treadle):
    Path("wide.comp").write_text(
        "#version 450\n#extension GL_ARB_gpu_shader_int64 : require\nlayout(local_size_x = 1) in;\n"
        "uniform i64vec2 pair = i64vec2(5, 7);\nbuffer Out { int sum; };\n"
        "void main() { sum = int(pair.x * 10 + pair.y); }\n"
    )
    assert treadle("run", "wide.comp", "--groups", 1, "Out=0", "-o", "Out").stdout.split()[-1] == "57"
