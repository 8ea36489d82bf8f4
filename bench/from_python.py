"""Times the Python package beside plain NumPy, and beside slangpy where it is installed and runs. See README.md."""

import importlib
import multiprocessing
import sys
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import treadle

Array = NDArray[Any]
Result = tuple[float, Array]  # the least seconds, and the output
SHADERS = Path(__file__).parent / "everyday"
ROUNDS = 3

ADD = """
StructuredBuffer<float> A; RWStructuredBuffer<float> B; float scale;
[numthreads(64, 1, 1)] void Add(uint i : SV_DispatchThreadID) { B[i] += A[i] * scale; }
"""


def least_seconds(work: Callable[[], object], batch: int = 1, repeats: int = 10) -> float:
    work()
    return min(timeit.repeat(work, number=batch, repeat=repeats)) / batch


def wave_in_numpy(arrays: dict[str, Array]) -> Array:
    height, edged = arrays["Curr"], np.pad(arrays["Curr"], 1, mode="edge")
    laplacian = edged[1:-1, :-2] + edged[1:-1, 2:] + edged[:-2, 1:-1] + edged[2:, 1:-1] - 4 * height
    return np.asarray(0.995 * (2 * height - arrays["Prev"] + 0.25 * laplacian))


def corner(cell_x: Array, cell_y: Array, x: Array, y: Array) -> Array:
    mixed: Array = cell_x * np.uint32(0x9E3779B1) + cell_y * np.uint32(0x85EBCA6B)
    mixed = (mixed ^ (mixed >> 15)) * np.uint32(0xC2B2AE35)
    mixed ^= mixed >> 13
    slope_x, slope_y = (half.astype(np.float32) / 32768 - 1 for half in (mixed & 0xFFFF, mixed >> 16))
    return np.asarray(slope_x * x + slope_y * y)


def noise(x: Array, y: Array) -> Array:
    cell_x, cell_y = x.astype(np.uint32), y.astype(np.uint32)
    x, y = x - np.floor(x), y - np.floor(y)
    a, b, c, d = (corner(cell_x + i, cell_y + j, x - i, y - j) for j in (0, 1) for i in (0, 1))
    weight_x, weight_y = x * x * (3 - 2 * x), y * y * (3 - 2 * y)
    low, high = a + (b - a) * weight_x, c + (d - c) * weight_x
    return np.asarray(low + (high - low) * weight_y)


def noise_in_numpy(arrays: dict[str, Array]) -> Array:
    v, u = (np.indices(arrays["Heights"].shape, np.float32) + 0.5) / 1024
    x, y, total = 8 * u + 1, 8 * v + 1, np.zeros_like(u)
    for octave in range(6):
        total += float(np.exp(-0.7 * octave)) * noise(x, y)
        x, y = 2 * x + 0.3 * np.sin(y) + 1, 2 * y + 0.3 * np.sin(x) + 1
    island = np.exp(-4 * ((u - 0.5) ** 2 + (v - 0.5) ** 2))
    return np.asarray(island * (0.55 + 0.45 * np.sin(6.2831853 * (u + total))) ** 2.2)


# The side, the arrays with the output last, and the same work in NumPy.
KERNELS = {"wave": (2048, ["Prev", "Curr", "Next"], wave_in_numpy), "noise": (1024, ["Heights"], noise_in_numpy)}


def make_arrays(name: str) -> dict[str, Array]:
    side, names, _ = KERNELS[name]
    return {each: np.random.default_rng(seed).random((side, side), np.float32) for seed, each in enumerate(names)}


def time_treadle(name: str) -> Result:
    shader, arrays = treadle.load(SHADERS / f"{name}.hlsl"), make_arrays(name)
    output = list(arrays.values())[-1]
    shader.set(arrays)
    return least_seconds(lambda: shader.dispatch(threads=output.shape), repeats=50), output


def time_numpy(name: str) -> Result:
    arrays, work = make_arrays(name), KERNELS[name][2]
    return least_seconds(lambda: work(arrays), repeats=3), work(arrays)


def time_slangpy(name: str) -> Result:
    """The resources stay on the device, so no copy is timed."""
    spy = importlib.import_module("slangpy")
    device = spy.Device(type=spy.DeviceType.vulkan)
    module = device.load_module_from_source(name, (SHADERS / f"{name}.hlsl").read_text())
    kernel = device.create_compute_kernel(device.link_program([module], [module.entry_point("main")]))
    side = KERNELS[name][0]

    def upload(array: Array) -> object:
        if name == "noise":
            return device.create_buffer(usage=spy.BufferUsage.unordered_access, data=array)
        usage = spy.TextureUsage.shader_resource | spy.TextureUsage.unordered_access
        return device.create_texture(format=spy.Format.r32_float, width=side, height=side, usage=usage, data=array)

    resources: dict[str, Any] = {each: upload(array) for each, array in make_arrays(name).items()}
    seconds = least_seconds(lambda: (kernel.dispatch([side, side, 1], vars=resources), device.wait()))
    return seconds, list(resources.values())[-1].to_numpy().view(np.float32).reshape(side, side)


def time_slangpy_apart(name: str) -> Result:
    """In a process of its own, since it can crash on a driver that it does not know."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(time_slangpy, name).result()


def compare_kernel(name: str) -> bool:
    sides = {"treadle": time_treadle, "NumPy": time_numpy, "slangpy": time_slangpy_apart}
    results: dict[str, list[Result]] = {}
    for _ in range(ROUNDS):
        for side, measure in list(sides.items()):
            try:
                result = measure(name)
            except (ImportError, RuntimeError) as reason:
                print(f"{name}: {side} does not run: {str(reason).splitlines()[0]}")
                del sides[side]
            else:
                results.setdefault(side, []).append(result)
    least = {side: min(seconds for seconds, _ in rounds) for side, rounds in results.items()}
    agrees = {side: np.allclose(each[0][1], results["NumPy"][0][1], atol=2e-3) for side, each in results.items()}
    for side, seconds in least.items():
        verdict = "" if agrees[side] else "  DIFFERS from NumPy"
        print(f"{name:>6} {side:>8} {seconds * 1e3:9.2f} ms {seconds / least['treadle']:7.1f}x treadle's time{verdict}")
    return agrees["treadle"]


def compare_small_dispatch() -> None:
    shader = treadle.compile(ADD)
    a, b, c, d = np.zeros((4, 64), np.float32)

    def with_other_arrays() -> None:
        shader.dispatch("Add", threads=64, A=a, B=b, scale=2.0)
        shader.dispatch("Add", threads=64, A=c, B=d, scale=2.0)

    works: dict[str, tuple[Callable[[], object], int]] = {
        "NumPy's a + b": (lambda: a + b, 1),
        "a dispatch, same arrays": (lambda: shader.dispatch("Add", threads=64, A=a, B=b, scale=2.0), 1),
        "a dispatch, other arrays": (with_other_arrays, 2),
    }
    rounds = [[least_seconds(work, batch=200) / count for work, count in works.values()] for _ in range(10 * ROUNDS)]
    least = np.min(rounds, axis=0)
    for title, seconds in zip(works, least, strict=True):
        print(f"{title:>25} {seconds * 1e6:6.2f} us {seconds / least[0]:5.1f} additions of 64 floats")


if __name__ == "__main__":
    compare_small_dispatch()
    verdicts = [compare_kernel(name) for name in KERNELS]
    sys.exit(0 if all(verdicts) else 1)
