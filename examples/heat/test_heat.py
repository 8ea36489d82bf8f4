"""Tests a Unity shader against NumPy. `pytest` runs the tests, and `python test_heat.py` plots heat.png."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import treadle

RATE, STEPS = 0.2, 60


def load_shader():
    # Under the checker, a race or a NaN fails the test that causes it.
    return treadle.load(Path(__file__).with_name("heat.compute"), check=True)


def hot_ring():
    """The size is no multiple of the group's, so the kernels' guards are tested too."""
    y, x = np.indices((75, 100))
    return (abs(np.hypot(x - 60, y - 25) - 20) < 5).astype(np.float32)


def spread_with_shader(shader, plate):
    before, after = plate.copy(), np.empty_like(plate)
    for _ in range(STEPS):
        shader.dispatch("Spread", Before=before, After=after, rate=RATE)
        before, after = after, before
    return before


def spread_with_numpy(plate):
    plate = plate.astype(np.float64)
    for _ in range(STEPS):
        edged = np.pad(plate, 1, mode="edge")
        plate += RATE * (edged[1:-1, :-2] + edged[1:-1, 2:] + edged[:-2, 1:-1] + edged[2:, 1:-1] - 4 * plate)
    return plate


def plot(shader, path):
    plate = spread_with_shader(shader, hot_ring())
    picture = np.empty((*plate.shape, 4), np.uint8)
    shader.dispatch("Paint", Before=plate, Picture=picture)
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.imshow(picture, origin="lower")  # Unity's row 0 is the bottom one
    left.set_title(f"The shader after {STEPS} steps")
    figure.colorbar(right.imshow(plate - spread_with_numpy(hot_ring()), origin="lower", cmap="coolwarm"))
    right.set_title("Its difference from NumPy")
    figure.savefig(path)
    return picture


@pytest.fixture
def shader():
    return load_shader()


def test_spreading_matches_numpy(shader):
    assert_allclose(spread_with_shader(shader, hot_ring()), spread_with_numpy(hot_ring()), atol=1e-5)


def test_no_heat_is_lost(shader):
    assert spread_with_shader(shader, hot_ring()).sum() == pytest.approx(hot_ring().sum(), rel=1e-5)


def test_one_function_alone(shader):
    assert_allclose(shader.call("Glow", [0, 0.5, 1]), [[0, 0, 0], [1, 0.5, 0], [1, 1, 1]])


def test_the_picture(shader, tmp_path):
    red = plot(shader, tmp_path / "heat.png")[..., 0]
    assert_allclose(red, 255 * np.clip(3 * spread_with_numpy(hot_ring()), 0, 1), atol=0.51)


if __name__ == "__main__":
    plot(load_shader(), "heat.png")
