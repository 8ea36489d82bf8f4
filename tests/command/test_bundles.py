"""Kernels ahead of time: `treadle compile -o FILE.treadle`, and the run-time library."""

import platform
import subprocess
import sys
from pathlib import Path

import pytest

SAMPLE = """
Texture2D<float> Source; SamplerState Edge; RWTexture2D<float> Result;
[numthreads(8, 8, 1)] void Shift(uint2 id : SV_DispatchThreadID)
{
    Result[id] = Source.SampleLevel(Edge, float2((id.x + 1.5) / 4, 0.5), 0);
}
"""


def shift(treadle, source="{size: [4, 1], format: r8, data: [0, 1, 0, 1]}", edge="point,wrap", code=0):
    Path("job.yaml").write_text(
        f"shader: shift.treadle\nresources:\n  Source: {source}\n  Edge: {edge}\n  Result: zeros:4x1\n"
        "steps: [{dispatch: Shift}]\n"
    )
    done = treadle("run", "job.yaml", "-o", "Result", code=code)
    return done.stderr if code else [float(value) for value in done.stdout.replace(",", " ").split()[1:]]


@pytest.fixture
def bundle(treadle):
    treadle("compile", "scale.hlsl", "-o", "scale.treadle")
    return Path("scale.treadle")


def test_a_bundle_has_the_formats_and_samplers_that_were_named(treadle):
    Path("shift.hlsl").write_text(SAMPLE)
    treadle("compile", "shift.hlsl", "Source=r8", "Edge=point,wrap", "Edge=point,clamp", "-o", "shift.treadle")
    Path("shift.hlsl").unlink()
    assert shift(treadle) == [1, 0, 1, 0]
    assert shift(treadle, edge="point,clamp") == [1, 0, 1, 1]
    assert shift(treadle, "{size: [4, 1], format: r8, mips: 3, data: [0, 1, 0, 1]}") == [1, 0, 1, 0]
    assert shift(treadle, "{size: [1, 1], format: r8, data: [1]}") == [1, 1, 1, 1]
    assert "Source=r16f" in shift(treadle, "zeros:4x1:r16f", code=2)
    assert "sampler that 'Edge' has" in shift(treadle, edge="linear,mirror", code=2)


@pytest.mark.parametrize("isa", ["sse2", "avx2", "avx512"] if platform.machine() in ("x86_64", "AMD64") else ["neon"])
def test_it_runs_with_no_compiler_at_each_width(treadle, root, monkeypatch, isa):
    monkeypatch.setenv("TREADLE_ISA", isa)
    treadle.need("cpu")
    monkeypatch.delenv("TREADLE_ISA")
    treadle("compile", root / "examples/bundle/fall.hlsl", "-o", "fall.treadle")
    monkeypatch.setenv("TREADLE_ISA", isa)
    monkeypatch.setenv("TREADLE_LLVM", "no-such-library")
    for order in [], ["--serial"]:
        done = treadle("run", "fall.treadle", "Bodies=9,1", "seconds=0.5", "-o", "Bodies", *order)
        assert done.stdout.split() == ["height,speed", "6,6"]


def test_it_describes_itself_as_its_source_does_and_holds_no_line_of_that(treadle):
    treadle("compile", "layouts.compute", "-o", "a.treadle")
    assert treadle.json("info", "a.treadle")["kernels"] == treadle.json("info", "layouts.compute")["kernels"]
    assert treadle.json("info", "a.treadle")["resources"] == treadle.json("info", "layouts.compute")["resources"]
    assert b"numthreads" not in Path("a.treadle").read_bytes()


def test_damage_and_other_versions_are_refused(treadle, bundle):
    whole = bundle.read_bytes()
    flipped = [
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (40, 70, len(whole) // 2, len(whole) - 1)
    ]
    for contents, words in [
        (b"", "not a bundle"),
        (whole[:8] + b"9.9.9".ljust(24, b"\0") + whole[32:], "written by treadle 9.9.9"),
        (whole[:20], "ends early"),
        (whole[:-8], "ends early"),
        (whole + b"\n", "damaged"),
        *[(each, "damaged") for each in flipped],
    ]:
        bundle.write_bytes(contents)
        assert words in treadle("info", bundle, code=2).stderr


def test_what_needs_the_source_is_refused(treadle, bundle):
    assert "source" in treadle("check", bundle, code=2).stderr
    assert "already compiled" in treadle("info", bundle, "-DFAST", code=2).stderr
    assert "no source" in treadle("compile", bundle, "-o", "again.spv", code=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it needs GNU's binutils")
def test_the_run_time_library_has_the_whole_api_and_no_compiler(treadle, build, root):
    def words(*command):
        return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())

    def exports(library):
        lister = ["objdump", "--private-headers"] if treadle.emulator else ["nm", "--dynamic", "--defined-only"]
        return {word for word in words(*lister, library) if word.startswith("treadle_")}

    pattern = "{}.dll" if treadle.emulator else "lib{}.so"
    small, full = (build / pattern.format(name) for name in ("treadle-runtime", "treadle"))
    assert "treadle_dispatch" in exports(small) and exports(small) == exports(full)
    compilers = {"hlsl_parse", "import_kernel", "codegen_kernel", "spirv_validate"}
    assert compilers <= words("nm", full) and not compilers & words("nm", small)
    example = next((build / "examples").glob("example-bundle*"))
    command = [*treadle.emulator, example, root / "examples/bundle/fall.hlsl"]
    assert "only runs bundles" in subprocess.run(command, capture_output=True, text=True).stderr
