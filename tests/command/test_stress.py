"""Signals, closed pipes, full disks, read-only files and long loops."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

FILL = "RWStructuredBuffer<float> B; [numthreads(1, 1, 1)] void Fill() { B[0] = 7; }\n"
RUN = ["run", "fill.hlsl", "--groups", "1"]


@pytest.fixture(autouse=True)
def shader(treadle):
    Path("fill.hlsl").write_text(FILL)


@pytest.mark.parametrize(("name", "codes"), [("SIGINT", [130]), ("SIGTERM", [-15, 130]), ("SIGHUP", [-1, 130])])
def test_a_signal_during_a_save_leaves_the_old_file_and_no_other(treadle, name, codes):
    number = getattr(signal, name)
    Path("out").mkdir()
    Path("out/b.csv").write_text("old")
    command = [treadle.path, *RUN, "B=zeros:200000000", "-o", "B=out/b.csv"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        while len(os.listdir("out")) == 1 and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(number)
    assert process.returncode in codes
    assert os.listdir("out") == ["b.csv"] and Path("out/b.csv").read_text() == "old"


def test_a_reader_that_stops_early_loses_no_file(treadle):
    command = [treadle.path, *RUN, "B=iota:1000000", "-o", "B", "-o", "B=f.npy"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"B\n"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0
    assert np.load("f.npy")[-1] == 999999


@pytest.mark.parametrize("arguments", [[*RUN, "B=iota:100000", "-o", "B"], ["info", "fill.hlsl"], ["test", "job.yaml"]])
def test_a_failed_write_names_its_own_cause_once(treadle, arguments):
    Path("job.yaml").write_text("shader: fill.hlsl\nresources: {B: [0]}\nsteps: [dispatch: Fill, expect: {B: 7}]\n")
    with open("/dev/full", "w") as full:
        done = subprocess.run([treadle.path, *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr == "error: cannot write to standard output: No space left on device [file]\n"


@pytest.mark.parametrize("arguments", [[*RUN, "B=zeros:1", "-o", "B=b.csv"], ["compile", "fill.hlsl", "-o", "b.spv"]])
def test_a_read_only_file_is_kept(treadle, arguments):
    kept = Path(arguments[-1].split("=")[-1])
    kept.write_text("old")
    kept.chmod(0o444)
    assert "read-only" in treadle(*arguments, code=2).stderr
    assert kept.read_text() == "old"


def test_a_loop_keeps_its_first_verdicts_and_counts_the_other_failures(treadle):
    Path("job.yaml").write_text(
        "shader: fill.hlsl\nresources: {B: [0, 0]}\nsteps:\n- {dispatch: Fill, groups: 1}\n"
        "- {repeat: 5000, as: i, steps: [expect: {B: [7, 0], 'B[0]': 8, 'B[1]': {min: 0}}]}\n"
        "- {repeat: 100, as: i, steps: [expect: {'B[0]': {min: $i}}]}\n"
    )
    result = treadle.json("run", "job.yaml", code=1)
    assert len(result["expectations"]) < 100 and len(result["diagnostics"]) == 10
    assert "(round 9 of 100)" in result["diagnostics"][5]["message"]
    notes = [note["message"] for each in result["diagnostics"] for note in each["notes"]]
    assert "it fails in 4995 later rounds too" in notes and "it fails in 87 later rounds too" in notes


@pytest.mark.parametrize(
    ("text", "line"), [("B\n1\n\n3\n", 3), ("B\r\n\r\n2\r\n3\r\n", 2), ("1\r2\r\r4\r", 3), ("1,\n,\n3,\n", 2)]
)
def test_an_empty_cell_in_one_column_shifts_nothing(treadle, text, line):
    Path("b.csv").write_bytes(text.encode())
    assert f"b.csv:{line}: error: this row is empty" in treadle(*RUN, "B=b.csv", code=2).stderr


@pytest.mark.parametrize("text", ["\nTitle\n\nB\n1\n2\n\n\n", "B\r\r\n1\r\r\n2\r\r\n", "# note\n\n1\n2"])
def test_empty_rows_around_one_column_are_harmless(treadle, text):
    Path("b.csv").write_bytes(text.encode())
    assert treadle(*RUN, "B=b.csv", "-o", "B").stdout == "B\n7\n2\n"


@pytest.mark.parametrize(
    ("top", "steps", "code"),
    [
        ("", ["allow: [race]"], 0),
        ("", ["allow: [race]", ""], 1),
        ("", ["allow: [race]", "allow: [{kind: race, resource: B}]"], 0),
        ("allow: [{kind: race, resource: C}]", ["bind: {B: C}"], 0),
        ("allow: [{kind: race, resource: C}]", ["bind: {B: C}", ""], 1),
    ],
)
def test_an_allowance_ends_with_its_step(treadle, top, steps, code):
    Path("r.hlsl").write_text(
        "RWStructuredBuffer<uint> B; [numthreads(4, 1, 1)] void R(uint i : SV_GroupIndex) { B[0] = i; }\n"
    )
    listed = "".join(f"- {{dispatch: R, groups: 1, {step}}}\n" for step in steps)
    Path("job.yaml").write_text(f"shader: r.hlsl\n{top}\nresources: {{B: [0], C: [0]}}\nsteps:\n{listed}")
    assert ("[race]" in treadle("check", "job.yaml", code=code).stderr) == bool(code)
