"""Compiling, and diagnostics as exceptions and warnings."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

import treadle

RACE = """RWStructuredBuffer<uint> Total;
[numthreads(8, 1, 1)] void main(uint i : SV_DispatchThreadID)
{
    Total[0] = i;
}"""


def test_loading_with_defines_and_include_folders(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/base.hlsli").write_text("#define BASE 100\n")
    (tmp_path / "sum.hlsl").write_text('#include "base.hlsli"\nint Sum() { return BASE + TENS + FLAG + BARE; }')
    defines = {"TENS": 20, "FLAG": True, "BARE": None}
    shader = treadle.load(tmp_path / "sum.hlsl", defines=defines, include_folders=[tmp_path / "shared"])
    assert shader.call("Sum") == 122
    assert len(shader.info.files) == 2


def test_reflection():
    kernel = treadle.compile(RACE, device="none").kernel("main")
    assert kernel.group_size == (8, 1, 1)
    assert [(each.name, each.writable, each.stride_bytes) for each in kernel.resources] == [("Total", True, 4)]


def test_a_compile_error_carries_its_diagnostics():
    with pytest.raises(treadle.CompileError, match=r"typo\.hlsl:4:5: error") as caught:
        treadle.compile(RACE.replace("Total[0]", "Totl[0]"), "typo.hlsl")
    (diagnostic,) = pickle.loads(pickle.dumps(caught.value)).diagnostics
    assert diagnostic.location == treadle.Location("typo.hlsl", 4, 5, 4, "    Totl[0] = i;")
    assert "Total" in diagnostic.help


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda: treadle.load("missing.hlsl"), treadle.CompileError, "missing.hlsl"),
        (lambda: treadle.Device("vulcan"), treadle.UsageError, "did you mean 'vulkan'"),
        (lambda: treadle.Device(profile="metal"), ValueError, "gles31"),
        (lambda: treadle.compile(RACE, chekc=True), TypeError, "chekc"),
        (lambda: treadle.compile(RACE, device=treadle.Device(), check=True), treadle.UsageError, "open already"),
        (lambda: treadle.compile(RACE).dispatch("mian", threads=1), treadle.UsageError, "did you mean 'main'"),
        (lambda: treadle.compile(RACE).dispatch(), treadle.UsageError, "nothing is bound"),
        (lambda: treadle.compile(RACE).dispatch(threads=-1), ValueError, "-1"),
        (lambda: treadle.compile(RACE).dispatch(threads=(1, 1, 1, 1)), treadle.UsageError, "three axes"),
        (lambda: treadle.compile(RACE).dispatch(threads=1, groups=1), treadle.UsageError, "not both"),
    ],
)
def test_mistakes_are_named(action, error, message):
    with pytest.raises(error, match=message):
        action()


def test_a_missing_llvm_is_named(tmp_path):
    script = "import treadle; treadle.compile('int One() { return 1; }').call('One')"
    environment = os.environ | {"TREADLE_LLVM": str(tmp_path / "absent.so"), "TREADLE_CACHE": str(tmp_path)}
    message = subprocess.run([sys.executable, "-B", "-c", script], env=environment, capture_output=True).stderr
    assert b"treadle.DeviceError" in message and b"set TREADLE_LLVM" in message


def test_a_race_raises_every_time_until_it_is_allowed():
    shader = treadle.compile(RACE, check=True)
    for _ in range(2):
        with pytest.raises(treadle.CheckError, match=r"\[race\]") as caught:
            shader.dispatch(threads=8, Total=np.zeros(1, np.uint32))
    (finding,) = caught.value.diagnostics
    assert (finding.kind, finding.resource, finding.location.line, len(finding.threads)) == ("race", "Total", 4, 2)
    shader.device.allow("race", "Total")
    shader.dispatch(threads=8)


def test_a_warning_points_at_the_callers_line():
    shader, total = treadle.compile(RACE.replace("Total[0]", "Total[i]"), check=True), np.zeros(5, np.uint32)
    with pytest.warns(treadle.ShaderWarning) as caught:
        shader.dispatch(Total=total)
    assert (caught[0].message.diagnostics[0].kind, caught[0].filename) == ("out-of-bounds", __file__)
    assert total.tolist() == [0, 1, 2, 3, 4]


def test_printf_goes_to_sys_stdout(capsys):
    source = '[numthreads(2, 1, 1)] void main(uint i : SV_DispatchThreadID) { printf("thread %u\\n", i); }'
    treadle.compile(source).dispatch(groups=1)
    assert capsys.readouterr().out == "thread 0\nthread 1\n"


@pytest.mark.filterwarnings("error")
def test_the_checker_tries_other_wave_sizes():
    source = "RWStructuredBuffer<uint> Data;\n[numthreads(4, 1, 1)] %s\n"
    source += "void main(uint t : SV_GroupIndex) { Data[t] += WaveGetLaneCount(); }"
    data = np.ones(4, np.uint32)
    with pytest.raises(treadle.CheckError, match=r"\[wave-size\]"):
        treadle.compile(source % "", check=True).dispatch(Data=data)
    assert data.tolist() == [33] * 4
    treadle.compile(source % "// treadle: allow nan, wave-size", check=True).dispatch(Data=data)
