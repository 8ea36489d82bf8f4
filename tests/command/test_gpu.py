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
