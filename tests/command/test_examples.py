"""Runs every command of examples/README.md and every C example, and holds results to NumPy's."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
LISTED = re.findall(r"^\| `(.+?)` \|.*\| `treadle (.+)` \|$", (EXAMPLES / "README.md").read_text(), re.M)


@pytest.fixture
def enter(treadle, monkeypatch):
    shutil.copytree(EXAMPLES, "examples")
    return lambda folder: monkeypatch.chdir(Path("examples") / folder)


def test_every_example_is_listed():
    listed = re.findall(r"^\| `(.+?)` \|", (EXAMPLES / "README.md").read_text(), re.M)
    assert set(listed) == {path.name for path in EXAMPLES.iterdir() if path.is_dir()}


@pytest.mark.parametrize(("folder", "command"), LISTED)
def test_listed_command(treadle, enter, folder, command):
    enter(folder)
    if "draw" in command or "gles" in command:
        treadle.need("gles" if "gles" in command else "vulkan")
    treadle(*shlex.split(command), code=1 if folder == "race" else 0)


@pytest.mark.parametrize("job", ["add/add.yaml", "wave/wave.yaml", "reduction/mosaic.yaml", "particles/draw.yaml"])
def test_the_checker_finds_no_error(treadle, enter, job):
    enter(".")
    treadle("check", job)


def test_the_readme_is_true(treadle, enter, root):
    readme = (root / "README.md").read_text()
    command, printed = re.search(r"^\$ treadle (.*?)\n(.*?)```", readme, re.M | re.S).groups()
    assert treadle(*command.split(), code=1).stderr == printed
    assert (EXAMPLES / "add/add.yaml").read_text() in readme
    commands = re.findall(r"^    treadle (.*)", readme, re.M)
    assert commands
    for command in commands:
        treadle(*command.split())


def pond():
    y, x = np.mgrid[:256, :256]
    radii = [np.hypot(x - 90, y - 100), np.hypot(x - 170, y - 150)]
    previous = current = sum(np.cos(radius * 0.45) * np.exp(-(radius**2) / 200) for radius in radii)
    for _ in range(200):
        edged = np.pad(current, 1, "edge")
        around = edged[2:, 1:-1] + edged[:-2, 1:-1] + edged[1:-1, 2:] + edged[1:-1, :-2]
        previous, current = current, current + (current - previous) * 0.998 + 0.25 * (around - 4 * current)
    return current


def test_wave(treadle, enter):
    enter("wave")
    treadle("run", "wave.yaml", "-o", "Current=heights.npy")
    np.testing.assert_allclose(np.load("heights.npy").reshape(256, 256), pond(), atol=1e-3)
    assert Path("wave.png").read_bytes().startswith(b"\x89PNG")


def test_sort(treadle, enter):
    enter("sort")
    keys = np.random.default_rng(1).integers(0, 2**32, 4096, np.uint32)
    np.save("keys.npy", keys)
    treadle("run", "sort.yaml", "Keys=keys.npy", "-o", "Keys=sorted.npy")
    np.testing.assert_array_equal(np.load("sorted.npy").ravel(), np.sort(keys))


def test_mosaic(treadle, enter):
    enter("reduction")
    treadle("run", "mosaic.yaml", "-o", "Source=source.bin", "-o", "Mosaic=mosaic.bin")
    source, mosaic = (np.fromfile(name, np.uint8).reshape(36, 8, 64, 8, 4) for name in ("source.bin", "mosaic.bin"))
    assert np.abs(mosaic - source.mean(axis=(1, 3), keepdims=True)).max() <= 0.6


@pytest.fixture
def run_c(enter, build):
    def run(folder):
        enter(folder)
        emulator = [os.environ["TREADLE_EMULATOR"]] if "TREADLE_EMULATOR" in os.environ else []
        program = build / f"examples/example-{folder}{'.exe' if emulator else ''}"
        return subprocess.run([*emulator, program], stdout=subprocess.PIPE, text=True, check=True).stdout

    return run


def test_add_from_c(run_c):
    assert run_c("add") == "position 11 22 33, heading 1 1\nposition 44 55 66, heading 0 2\n"


def test_raw_buffer_from_c(run_c):
    rows = [
        f"group {g}, index {i}: thread ({4 * g + i % 4},{i // 4}) of the dispatch" for g in (0, 1) for i in range(8)
    ]
    assert run_c("raw-buffer").splitlines() == rows


def test_wave_from_c(run_c):
    assert float(run_c("wave").split()[-1]) == pytest.approx(pond().max(), abs=1e-3)


def test_unity_from_c(run_c):
    """A Julia set is the same when turned by half a circle."""
    picture = np.array([list(row) for row in run_c("unity").splitlines()])
    assert picture.shape == (20, 72)
    assert {" ", "@"} <= set(picture.ravel())
    assert np.mean(picture == picture[::-1, ::-1]) > 0.9


def test_reduction_from_c(treadle, run_c):
    treadle.need("gles")
    assert run_c("reduction").endswith(" is 63\n")


def test_particles_from_c(treadle, run_c):
    """They fill a disc, and nothing outside it."""
    treadle.need("vulkan")
    run_c("particles")
    is_lit = np.fromfile("particles.ppm", np.uint8)[-384 * 384 * 3 :].reshape(384, 384, 3).any(axis=2)
    radius = np.hypot(*(np.mgrid[:384, :384] - 191.5)) / 192
    assert is_lit.sum() > 10000
    assert radius[is_lit].max() == pytest.approx(0.95, abs=0.01)
