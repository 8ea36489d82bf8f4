import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import treadle

SOURCE = """RWStructuredBuffer<float> A;
[numthreads(8, 1, 1)] void main(uint i : SV_DispatchThreadID) {
    if (i < 3)
        for (uint k = 0; k < A[7]; k++) A[i] = sin(A[i] + k);
    else
        A[i] += 0.5;
}
"""


def test_devices_count_into_one_coverage(tmp_path):
    with treadle.Coverage() as coverage:
        treadle.compile(SOURCE).dispatch(groups=1, A=np.zeros(8, np.float32))
    treadle.compile(SOURCE).dispatch(groups=1, A=np.zeros(8, np.float32))
    treadle.compile(SOURCE, coverage=coverage).dispatch(groups=2, A=np.zeros(16, np.float32))
    coverage.write(tmp_path / "out.info")
    assert {"DA:3,24", "DA:6,18", "BRDA:3,0,0,6"} <= set((tmp_path / "out.info").read_text("utf-8").split())


def test_a_call_counts_its_rows():
    with treadle.Coverage() as coverage:
        treadle.compile("float Half(float x) {\n return x / 2;\n}").call("Half", np.zeros(5, np.float32))
    assert " ".join(coverage.lcov().splitlines()[2:-1]) == "FN:1,Half FNDA:5,Half FNF:1 FNH:1 DA:1,5 DA:2,5 LF:2 LH:2"


def test_pytest_has_an_option_for_it(tmp_path):
    (tmp_path / "a.hlsl").write_text(SOURCE)
    (tmp_path / "test_a.py").write_text(
        "import numpy, treadle\ndef test(): treadle.load('a.hlsl').dispatch(groups=1, A=numpy.zeros(8, 'f'))\n"
    )
    folders = [Path(treadle.__file__).parents[1], Path(__file__).parents[2] / "python"]
    settings = {"PYTHONPATH": os.pathsep.join(map(str, folders)), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-p", "treadle_pytest", "--shader-coverage", "out.info"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | settings, check=True)
    assert "DA:6,5" in (tmp_path / "out.info").read_text().split()


def test_lines_are_timed():
    device = treadle.Device(time_lines=True)
    shader = device.compile(SOURCE)
    while sum(line.sample_count for line in device.line_times()) < 50:
        shader.dispatch(groups=1, A=np.full(8, 1e5, np.float32))
    hottest = max(device.line_times(), key=lambda line: line.share)
    assert (hottest.location.line, hottest.location.source_line) == (4, SOURCE.splitlines()[3])


def test_a_recording_says_which_thread_and_line_wrote_a_value():
    shader, values = treadle.compile(SOURCE), np.arange(16, dtype=np.float32)
    events = shader.record(1, groups=2, A=values).events
    writes = [each for each in events if each.kind == "write" and each.variable == "A"]
    assert [(each.thread, each.offset_bytes, each.location.line) for each in writes] == [
        (i, 32 + 4 * i, 6) for i in range(8)
    ]
    assert np.uint32(writes[0].bits).view(np.float32) == values[8] == 8.5
    with pytest.raises(treadle.UsageError, match="no group"):
        shader.record(2, groups=2, A=values)
