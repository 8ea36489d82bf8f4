import json
import os
import pty
import select
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

SCALE = ["scale.hlsl", "Values=iota:4"]
ENDLESS = ["endless.hlsl", "Values=zeros:1"]


def read_until(descriptor, wanted):
    seen = b""
    while wanted not in seen:
        assert select.select([descriptor], [], [], 120)[0], seen
        piece = os.read(descriptor, 1)
        assert piece, seen
        seen += piece
    return seen


@pytest.fixture
def start(treadle):
    started = []

    def start_process(*arguments, **options):
        started.append(subprocess.Popen([treadle.path, *arguments], **options))
        return started[-1]

    yield start_process
    for process in started:
        process.kill()
        process.communicate()


def test_prints_csv_and_saves_files(treadle):
    done = treadle("run", *SCALE, "-o", "Values", "-o", "Values=out.npy")
    assert done.stdout.split()[1:] == ["0", "2", "4", "6"]
    assert np.load("out.npy").ravel().tolist() == [0, 2, 4, 6]


@pytest.mark.parametrize("options", ["-DFACTOR=3 --threads=4", "-D FACTOR=3 --groups 1x1", "--define FACTOR=3 -kScale"])
def test_spellings_of_options(treadle, options):
    assert treadle("run", *options.split(), *SCALE, "-oValues").stdout.split()[1:] == ["0", "3", "6", "9"]


def test_language_and_include_folder(treadle):
    Path("elsewhere").mkdir()
    Path("scale.hlsl").rename("elsewhere/scale.txt")
    done = treadle("run", "elsewhere/scale.txt", "--language", "hlsl", "-I", ".", "Values=iota:4", "-o", "Values")
    assert done.stdout.split()[-1] == "6"


def test_json_holds_the_outputs(treadle):
    (output,) = treadle.json("run", *SCALE, "-o", "Values")["outputs"]
    assert output["name"] == "Values"
    assert output["rows"] == [[0], [2], [4], [6]]


def test_a_full_disk_is_an_error(treadle):
    with open("/dev/full", "w") as full:
        assert subprocess.run([treadle.path, "run", *SCALE, "-o", "Values"], stdout=full).returncode == 2


def test_a_missing_device_is_no_fallback(treadle):
    assert treadle("run", *SCALE, "-o", "Values", "--device", "vulkan:99", code=3).stdout == ""


def test_timeout(treadle):
    assert "[hang]" in treadle("run", *ENDLESS, "--timeout", "0.2", code=3).stderr


@pytest.mark.parametrize("index", ["id.y * 64 + id.x", "id.x * 64 + id.y", "id.x * 64 + id.z"])
def test_a_timeout_names_the_thread_whichever_axis_is_fastest(treadle, index):
    Path("spin.hlsl").write_text(f"""
        RWStructuredBuffer<uint> Values;
        [numthreads(4, 4, 4)] void Spin(uint3 id : SV_DispatchThreadID) {{
            uint state = Values[{index}];
            while (all(id == uint3(5, 22, 11)) && state != 1) state = state * 6 + 2;
            Values[{index}] = state;
        }}""")
    done = treadle("run", "spin.hlsl", "Values=zeros:4096", "--threads", "24,24,12", "--timeout", "0.2", code=3)
    assert "thread (5,22,11)" in done.stderr


def test_progress_shows_on_a_terminal_and_ctrl_c_stops(start):
    screen, terminal = pty.openpty()
    process = start("run", *ENDLESS, "-o", "Values=out.csv", stderr=terminal, env=os.environ | {"TERM": "xterm"})
    read_until(screen, b"step")  # wine's console draws a space as a move of the cursor
    process.send_signal(signal.SIGINT)
    assert process.wait(120) == 130
    assert not Path("out.csv").exists()


def test_colour_only_when_wanted(treadle):
    assert "\033[" not in treadle("run", "missing.hlsl", code=2).stderr
    assert "\033[" in treadle("run", "missing.hlsl", "--color", "always", code=2).stderr


def test_watch_follows_an_include_through_an_error(start):
    process = start("run", *SCALE, "-o", "Values", "--watch", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output = process.stdout.fileno()
    assert b"\n6\n" in read_until(output, b"watching")
    Path("factor.hlsli").write_text("#error not yet\n")
    assert b"not yet" in read_until(output, b"watching")
    Path("factor.hlsli").write_text("#define FACTOR 100\n")
    assert b"\n300\n" in read_until(output, b"watching")
    process.send_signal(signal.SIGINT)
    assert process.wait(120) == 130


def test_watch_is_not_woken_by_an_image_that_the_job_saves_over(treadle, start):
    Path("brighten.hlsl").write_text(
        "RWTexture2D<float> Image; [numthreads(1, 1, 1)] void main() { Image[int2(0, 0)]++; }"
    )
    treadle("run", "brighten.hlsl", "Image=zeros:1x1", "-o", "Image=image.exr")
    arguments = "brighten.hlsl", "Image=image.exr", "-o", "Image=image.exr", "--watch"
    process = start("run", *arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    read_until(process.stdout.fileno(), b"watching")
    Path("brighten.hlsl").write_text("#error edited\n")
    assert b"image.exr changed" not in read_until(process.stdout.fileno(), b"edited")


@pytest.mark.parametrize("option", ["--workers", "--schedule"])
def test_an_option_of_one_number_refuses_a_size(treadle, option):
    assert "takes a whole number" in treadle("run", *SCALE, option, "2x3", code=2).stderr


def test_check_finds_a_race_that_run_lets_pass(treadle):
    treadle("run", "race.hlsl", "Values=iota:4")
    done = treadle("check", "race.hlsl", "Values=iota:4", "--sarif", "out.sarif", code=1)
    assert "[shared-race]" in done.stderr
    assert [result["ruleId"] for result in json.loads(Path("out.sarif").read_text())["runs"][0]["results"]] == [
        "shared-race"
    ]
    (finding,) = treadle.json("check", "race.hlsl", "Values=iota:4", code=1)["diagnostics"]
    assert finding["line"] in (7, 8)


def test_strict_fails_on_a_warning(treadle):
    arguments = ["check", "scale.hlsl", "Values=iota:3"]
    assert "warning" in treadle(*arguments).stderr
    treadle(*arguments, "--strict", code=1)
    treadle("check", *SCALE, "--strict")


def test_a_refusal_is_a_finding_only_for_check(treadle):
    assert "[unbound]" in treadle("run", "scale.hlsl", "--groups", "1", code=2).stderr
    assert "[unbound]" in treadle("check", "scale.hlsl", "--groups", "1", code=1).stderr
    treadle("check", *SCALE, "-DFACTOR=+", code=2)


def test_trace_keeps_out_of_the_csv(treadle):
    assert "scale.hlsl:10" in treadle("run", *SCALE, "--trace", "3").stdout
    done = treadle("run", *SCALE, "--trace", "3,0,0", "-o", "Values")
    assert "scale.hlsl:10" in done.stderr
    assert len(done.stdout.splitlines()) == 5


def test_a_result_that_depends_on_the_wave_size(treadle):
    arguments = ["check", "waves.hlsl", "Total=zeros:1", "--groups", "1", "-k"]
    assert "[wave-size]" in treadle(*arguments, "AssumesThirtyTwo", code=1).stderr
    treadle(*arguments, "AssumesThirtyTwo", "--wave-size", "32")
    assert treadle(*arguments, "Portable", "-o", "Total").stdout.split()[1:] == [str(sum(range(128)))]


def test_a_job_may_allow_it(treadle):
    Path("job.yaml").write_text(
        "shader: waves.hlsl\nallow: [{kind: wave-size}]\nresources: {Total: 'zeros:1'}\n"
        "steps: [{dispatch: AssumesThirtyTwo, groups: [1]}]\n"
    )
    treadle("check", "job.yaml")


def test_an_empty_cache_variable(treadle):
    usual = {name: value for name, value in os.environ.items() if name != "TREADLE_CACHE"}
    usual["XDG_CACHE_HOME"] = str(Path("caches").absolute())
    treadle("run", *SCALE, env=usual | {"TREADLE_CACHE": ""})
    assert not Path("caches/treadle").exists()
    treadle("run", *SCALE, env=usual)
    assert any(Path("caches/treadle").iterdir())
