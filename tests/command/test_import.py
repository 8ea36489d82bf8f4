"""`treadle import`, on captures of the programs in tests/captures."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

SOURCES = Path(__file__).parent.parent / "captures"


@pytest.fixture(scope="module")
def capture(build, tmp_path_factory):
    """Gives a function that runs one of the programs under RenderDoc."""
    if subprocess.run(
        ["/usr/bin/python3", "-c", "from renderdoc import ResultDetails"], capture_output=True
    ).returncode:
        pytest.skip("python3-renderdoc is missing or too old")
    folder = tmp_path_factory.mktemp("captures")

    def compiled(name, *options):
        subprocess.run(["glslangValidator", "-V", *options, SOURCES / name, "-o", folder / f"{name}.spv"], check=True)
        return folder / f"{name}.spv"

    def take(api, has_race=False):
        stem = folder / f"{api}-{has_race}"
        if not (build / "tests/captures" / f"captured_{api}").exists():
            pytest.skip("librenderdoc-dev is not installed")
        if not Path(f"{stem}_capture.rdc").exists():
            if api == "vulkan":
                macros = [] if has_race is None else [f"-DRACE={has_race:d}"]
                shaders = compiled("smooth.comp", "-g", *macros), compiled("paint.comp", "-g0")
                variables = {"ENABLE_VULKAN_RENDERDOC_CAPTURE": "1"}
            else:
                smooth = (SOURCES / "smooth-es.comp").read_text()
                shaders = smooth.replace("barrier();", "") if has_race else smooth, (SOURCES / "paint.comp").read_text()
                variables = {"LD_PRELOAD": "librenderdoc.so", "EGL_PLATFORM": "surfaceless"}
            command = [build / "tests/captures" / f"captured_{api}", stem, *shaders]
            subprocess.run(command, env=os.environ | variables, check=True, timeout=120)
        return Path(f"{stem}_capture.rdc")

    return take


def smoothed(values, reach):
    groups = values.reshape(2, 32)
    return (groups + 0.5 * np.roll(groups, -reach, axis=1)).ravel()


@pytest.mark.parametrize("api", ["vulkan", "gles"])
def test_a_capture_becomes_a_job_that_passes(treadle, capture, api):
    treadle.need(api)
    result = treadle.json("import", capture(api), "-o", "job")
    assert (result["dispatches"], result["diagnostics"]) == (4, [])
    treadle("test", "job/job.yaml", "--check")

    values = smoothed(smoothed(np.arange(64.0), 1), 2)
    values[0] = 100
    treadle("run", "job/job.yaml", "-o", "Values_2=last.bin")
    assert np.array_equal(np.fromfile("last.bin", np.float32), smoothed(values, 3))

    source = next(Path("job/shader1").iterdir())
    source.write_text(source.read_text().replace("tile[i] + ", "tile[i] - "))
    assert "values of Values differ" in treadle("test", "job/job.yaml", code=1).stderr
    assert "is not empty" in treadle("import", capture(api), "-o", "job", code=2).stderr


@pytest.mark.parametrize("api", ["vulkan", "gles"])
def test_a_race_in_a_capture_is_found_at_its_line(treadle, capture, api):
    treadle.need(api)
    treadle("import", capture(api, has_race=True), "-o", "job")
    findings = treadle("check", "job/job.yaml", code=1).stderr
    assert "[shared-race]" in findings
    assert "tile[i] = values[gl_GlobalInvocationID.x];" in findings


def test_a_source_whose_macros_are_unknown_gives_way_to_its_spirv(treadle, capture):
    treadle.need("vulkan")
    assert "tests the macro RACE" in treadle("import", capture("vulkan", has_race=None), "-o", "job").stderr
    assert "smooth.comp" not in Path("job/job.yaml").read_text()
    treadle("test", "job/job.yaml")


def test_events_and_sources_can_be_chosen(treadle, capture):
    treadle.need("vulkan")
    listed = treadle("import", capture("vulkan"), "-o", "none", "--events", 0, code=2).stderr
    last = listed.split(" [")[0].split()[-1]
    shutil.copy(SOURCES / "paint.comp", "mine.comp")
    treadle("import", capture("vulkan"), "-o", "job", "--events", f"{last}-999", "--shader", f"{last}=mine.comp")
    assert Path("job/job.yaml").read_text().count("shader: ") == 1
    assert "../mine.comp" in Path("job/job.yaml").read_text()
    treadle("test", "job/job.yaml")


@pytest.mark.parametrize("damage", ["empty", "text", "cut short", "overwritten"])
def test_a_damaged_capture_is_refused(treadle, capture, damage):
    treadle.need("vulkan")
    whole = capture("vulkan").read_bytes()
    damaged = {"empty": b"", "text": b"no capture" * 50, "cut short": whole[: len(whole) // 2]}
    Path("bad.rdc").write_bytes(damaged.get(damage, whole[:400] + b"\xff" * 2000 + whole[2400:]))
    assert "bad.rdc: error: RenderDoc" in treadle("import", "bad.rdc", "-o", "job", code=2).stderr
    assert not [*Path().glob("job"), *Path().glob(".importing*")]


def test_a_missing_renderdoc_says_what_to_install(treadle):
    done = treadle("import", "scale.hlsl", "-o", "job", code=3, env=os.environ | {"TREADLE_RENDERDOC": "./absent"})
    assert "install" in done.stderr


MENU = """
import sys, types
sys.path.insert(0, sys.argv[1])
sys.modules["qrenderdoc"] = types.SimpleNamespace(WindowMenu=types.SimpleNamespace(Tools="Tools"))
import treadle_import
with treadle_import.capture.opened(sys.argv[2]) as capture:
    items = {}
    window = types.SimpleNamespace(
        RegisterWindowMenu=lambda menu, path, action: items.update({path[-1]: action}),
        OpenDirectoryName=lambda *_: "job", MessageDialog=print)
    replay = types.SimpleNamespace(BlockInvoke=lambda work: work(capture.controller))
    context = types.SimpleNamespace(Extensions=lambda: window, Replay=lambda: replay, IsCaptureLoaded=lambda: True,
                                    CurEvent=lambda: capture.dispatches()[1].eventId)
    treadle_import.register("1.24", context)
    items["Selected Dispatch..."](context, {})
"""


def test_the_menu_exports_the_selected_dispatch(treadle, capture, root):
    """The replay is RenderDoc's own, and its window is a stand-in."""
    treadle.need("vulkan")
    command = ["/usr/bin/python3", "-B", "-c", MENU, root / "editors/renderdoc", capture("vulkan")]
    done = subprocess.run(command, env=os.environ | {"TREADLE": str(treadle.path)}, capture_output=True, text=True)
    assert "Dispatches: 1." in done.stdout, done.stderr
    treadle("test", "job/job.yaml")
