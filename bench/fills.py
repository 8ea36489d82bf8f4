"""The contents that workload.tsv can give a resource, as NAME or NAME=NUMBER. Each is the same in every run."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def binned_points(count: int, side: int) -> tuple[NDArray[np.float32], NDArray[Any]]:
    """Points in the unit cube with a fourth number each, and their cells in a grid, x fastest. Sorted by cell."""
    points = np.random.default_rng(count).random((count, 4), np.float32)
    cells = (points[:, :3] * side).astype(np.int64) @ [1, side, side * side]
    order = np.argsort(cells, kind="stable")
    return points[order], cells[order]


def box_tree(leaf_count: int) -> NDArray[np.float32]:
    """The low and high corners of boxes around points in the unit cube. Node n bounds the nodes 2n and 2n + 1."""
    points = np.random.default_rng(leaf_count).random((1, leaf_count, 3), np.float32)
    levels = [np.zeros((1, 6), np.float32)]
    for depth in range(leaf_count.bit_length()):
        points = points.reshape(2**depth, -1, 3)
        levels.append(np.hstack([points.min(1) - 0.01, points.max(1) + 0.01]))
        points = np.take_along_axis(points, np.argsort(points[:, :, [2 - depth % 3]], 1), 1)
    return np.vstack(levels)


def fill(spelling: str, count: int, scalar: type, seed: int) -> NDArray[Any]:
    """Returns `count` scalars."""
    name, _, digits = spelling.partition("=")
    number = int(digits or 0)
    generator = np.random.default_rng(seed)
    values: NDArray[Any]
    match name:
        case "zeros":
            values = np.zeros(count, scalar)
        case "random" if scalar is np.float32:
            values = generator.random(count, np.float32)
        case "random" | "below":
            values = generator.integers(0, number or (256 if scalar is np.uint8 else 2**32), count)
        case "starts":
            values = np.sort(generator.integers(0, number + 1, count))
        case "binned":
            values = binned_points(count // 4, number)[0].ravel()
        case "bins":
            values = np.searchsorted(binned_points(number, round((count - 1) ** (1 / 3)))[1], np.arange(count))
        case "boxes":
            values = box_tree(count // 12).ravel()
        case _:
            raise ValueError(f"there is no fill '{spelling}'")
    return values.astype(scalar)
