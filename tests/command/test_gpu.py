"""What the GPU devices refuse, and the GLSL that `treadle compile` writes."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ES = "#version 310 es\nlayout(local_size_x = 1) in;\n"


def under(**variables):
    return os.environ | variables


@pytest.fixture
def mesa(treadle):
    """Mesa can be told to offer less than it has."""
    treadle.need("gles")
    if "Mesa" not in treadle("devices", "gles").stdout:
        pytest.skip("the gles device is not Mesa's")


def test_a_missing_driver_says_what_to_install(treadle):
    nothing = under(
        VK_DRIVER_FILES="none.json", VK_ICD_FILENAMES="none.json", __EGL_VENDOR_LIBRARY_FILENAMES="none.json"
    )
    for device in ("vulkan", "gles"):
        done = treadle("devices", device, code=3, env=nothing)
        assert "install" in done.stdout + done.stderr


@pytest.mark.usefixtures("mesa")
def test_an_old_driver_is_refused(treadle):
    done = treadle("devices", "gles", code=3, env=under(MESA_GLES_VERSION_OVERRIDE="3.0"))
    assert "need OpenGL ES 3.1" in done.stdout + done.stderr


@pytest.mark.usefixtures("mesa")
@pytest.mark.parametrize(
    ("declaration", "value", "extension"),
    [
        ("RWTexture2D<float2> Out; #define AT uint2(0, 0)", "zeros:1x1", "GL_NV_image_formats"),
        ("RWBuffer<float> Out; #define AT 0", "zeros:1", "GL_EXT_texture_buffer"),
    ],
)
def test_a_missing_extension_is_named(treadle, declaration, value, extension):
    Path("a.hlsl").write_text(declaration.replace("#", "\n#") + "\n[numthreads(1, 1, 1)] void Main() { Out[AT] = 1; }")
    lacking = under(MESA_GLES_VERSION_OVERRIDE="3.1", MESA_EXTENSION_OVERRIDE=f"-{extension}")
    assert extension in treadle("run", "a.hlsl", "--device", "gles", f"Out={value}", code=2, env=lacking).stderr


def test_wave_intrinsics_are_refused_on_gles(treadle):
    treadle.need("gles")
    Path("a.hlsl").write_text("RWBuffer<uint> Out; [numthreads(1, 1, 1)] void Main() { Out[0] = WaveActiveSum(1); }")
    assert "needs wave intrinsics" in treadle("run", "a.hlsl", "--device", "gles", "Out=zeros:1", code=2).stderr


def test_blocks_that_share_a_binding_are_reported_and_still_run(treadle):
    treadle.need("gles")
    blocks = "layout(std430) buffer A { uint a[]; };\nlayout(std430) buffer B { uint b[]; };\n"
    Path("a.comp").write_text(ES + blocks + "void main() { b[0] = a[1] + 4u; }")
    done = treadle("run", "a.comp", "--device", "gles", "--groups", 1, "A=iota:2", "B=zeros:1", "-o", "B")
    assert "share binding 0" in done.stderr
    assert done.stdout.split()[-1] == "5"


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="glslangValidator is not installed")
def test_exported_glsl_is_valid_version_310(treadle, root):
    treadle("compile", root / "tests/jobs/gpu/signed-atomics.hlsl", "-o", "atomics.glsl")
    treadle("compile", root / "tests/jobs/draw/textured.hlsl", "-o", "paint.glsl")
    for name in ("atomics.glsl", "paint.glsl"):
        assert Path(name).read_text().startswith("#version 310 es\n")
        subprocess.run(["glslangValidator", "-S", "comp", name], check=True)


@pytest.mark.parametrize("device", ["vulkan", "gles"])
@pytest.mark.parametrize(
    ("pixel", "message"),
    [
        ("float4 P(float2 uv : TEXCOORD1) : SV_Target { return uv.x; }", "reads TEXCOORD1, which"),
        ("float4 P(float3 uv : TEXCOORD0) : SV_Target { return uv.z; }", "with more components"),
        ("uint4 P() : SV_Target { return 1; }", "returns uint, but a target of rgba8 takes float"),
    ],
)
def test_stages_that_do_not_fit_are_refused(treadle, device, pixel, message):
    treadle.need(device)
    Path("a.hlsl").write_text("float4 V(out float2 uv : TEXCOORD0) : SV_Position { uv = 0; return 1; }\n" + pixel)
    Path("a.yaml").write_text(
        "shader: a.hlsl\nresources: {Screen: {size: [1, 1], format: rgba8}}\n"
        "steps: [{draw: points, vertices: 1, vertex: {entry: V}, pixel: {entry: P}, target: Screen}]"
    )
    assert message in treadle("run", "a.yaml", "--device", device, code=2).stderr


@pytest.mark.parametrize("device", ["cpu", "vulkan", "gles"])
def test_an_indirect_dispatch_over_the_limit_is_refused(treadle, device):
    treadle.need(device)
    Path("a.hlsl").write_text("RWBuffer<uint> Out; [numthreads(1, 1, 1)] void Far() { Out[0] = 1; }")
    Path("a.yaml").write_text(
        "shader: a.hlsl\nresources: {Out: {count: 1}, Counts: {data: [1, 4000000000, 4000000000]}}\n"
        "steps: [{dispatch: Far, indirect: Counts}]"
    )
    done = treadle("run", "a.yaml", "--device", device, code=2)
    assert "'Far' asks for 1 x 4000000000 x 4000000000 groups" in done.stderr


LONG_LOOPS = {
    "a.hlsl": "RWStructuredBuffer<uint> Out; uint trips;\n[numthreads(1, 1, 1)] void main() {\n"
    "uint x = 1; for (uint i = 0; i < trips; i++) { x = x * 3 + 1; if (x == 77) return; } Out[0] = x; }",
    "a.comp": ES + "layout(std430) buffer Out { uint o[]; }; uniform uint trips;\n"
    "void main() { uint x = 1u; for (uint i = 0u; i < trips; i++) x = x * 3u + 1u; o[0] = x; }",
}


@pytest.mark.parametrize("device", ["vulkan", "gles"])
@pytest.mark.parametrize("name", LONG_LOOPS)
@pytest.mark.parametrize("trips", [60000, 70000])
def test_a_long_loop_is_right_or_fails(treadle, device, name, trips):
    treadle.need(device)
    Path(name).write_text(LONG_LOOPS[name])
    is_cut = trips > 65535 and "llvmpipe" in treadle("devices", device).stdout
    arguments = "--groups", 1, f"trips={trips}", "Out=zeros:1", "-o", "Out"
    done = treadle("run", name, "--device", device, *arguments, code=3 if is_cut else 0)
    if is_cut:
        assert "ended the loops of 'main' early" in done.stderr
    else:
        assert int(done.stdout.split()[-1]) == (3 ** (trips + 1) - 1) // 2 % 2**32


@pytest.mark.parametrize("device", ["cpu", "vulkan", "gles"])
def test_what_is_stored_out_of_range_cannot_be_read_back(treadle, device):
    treadle.need(device)
    Path("a.hlsl").write_text(
        "RWStructuredBuffer<uint> A; RWTexture2D<uint> T; RWStructuredBuffer<uint2> R;\n"
        "[numthreads(4, 1, 1)] void Main(uint i : SV_GroupIndex) {\n"
        "A[i] = 7; T[uint2(i, 0)] = 8; R[i] = uint2(A[i], T[uint2(i, 0)]); }"
    )
    done = treadle(
        "run", "a.hlsl", "--device", device, "--groups", 1, "A=zeros:2", "T=zeros:1x1", "R=zeros:4", "-o", "R"
    )
    assert done.stdout.split()[1:] == ["7,8", "7,0", "0,0", "0,0"]


def test_exported_glsl_keeps_precise(treadle):
    Path("a.hlsl").write_text(
        "RWStructuredBuffer<float> A;\n"
        "[numthreads(1, 1, 1)] void M() { precise float x = A[0] * A[1] + A[2]; A[0] = x; }"
    )
    treadle("compile", "a.hlsl", "-o", "a.glsl")
    text = Path("a.glsl").read_text()
    assert text.startswith("#version 310 es\n#extension GL_EXT_gpu_shader5 : require\n")
    assert "precise float" in text
    treadle("info", "a.glsl")


def test_vulkan_gets_no_capability_that_was_not_enabled(treadle):
    treadle.need("vulkan")
    Path("a.comp").write_text(
        "#version 450\n#extension GL_EXT_shader_atomic_float2 : require\nlayout(local_size_x = 2) in;\n"
        "layout(std430) buffer A { float a[]; };\nvoid main() { atomicMin(a[0], -1.5 - gl_LocalInvocationIndex); }"
    )
    command = [treadle.path, "run", "a.comp", "--device", "vulkan", "--groups", "1", "A=zeros:1", "-o", "A"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.split()[-1:] == ["-2.5"] or (done.returncode == 2 and "does not offer" in done.stderr)


@pytest.mark.parametrize("device", ["vulkan", "gles"])
@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("vertices: 3", "takes POSITION0, and the draw has no buffer for it"),
        ("vertices: 4, vertex_buffer: Dots", "reads the POSITION0 of vertex 3, and its buffer ends after 3"),
        ("vertex_buffer: Dots, index_buffer: Far", "reads the POSITION0 of vertex 7, and its buffer ends after 3"),
        ("vertices: 3, vertex_buffer: Dots, index_buffer: Far", "takes 3 indices from number 0 on, and there are 2"),
        ("vertex_buffer: Dots, attributes: {COLOUR: Far}", "has no input COLOUR"),
        ("vertex_buffer: Dots, attributes: {COLOR: {format: rgba8ui}}", "so it cannot come from rgba8ui"),
        ("vertex_buffer: {resource: Dots, stride: 20}", "a vertex has 20 bytes in its buffer, and the inputs"),
    ],
)
def test_vertices_that_do_not_fit_are_refused(treadle, root, device, keys, message):
    treadle.need(device)
    Path("a.yaml").write_text(
        f"shader: {root}/tests/jobs/draw/mesh.hlsl\n"
        "resources: {Screen: {size: [4, 2], format: r32f}, Dots: zeros:3, Far: {data: [0, 7]}}\n"
        f"steps: [{{draw: points, vertex: Plain, pixel: Smooth, target: Screen, {keys}}}]"
    )
    assert message in treadle("run", "a.yaml", "--device", device, code=2).stderr
