"""Counts of the lines and branches that shaders ran."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from . import _native

_entered: list[Coverage] = []


class Coverage:
    """Give it to any number of devices. Inside a `with` block, every new "cpu" device counts into it."""

    def __init__(self) -> None:
        self._handle = _native.coverage_create()

    def __enter__(self) -> Coverage:
        _entered.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _entered.remove(self)

    def lcov(self) -> str:
        """The counts so far, as an lcov tracefile."""
        return os.fsdecode(_native.coverage_lcov(self._handle))

    def write(self, path: str | os.PathLike[str]) -> None:
        with tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(_native.coverage_lcov(self._handle))
            draft.replace(path)


def choose_coverage(given: Coverage | None, device: str) -> object:
    chosen = given or (_entered[-1] if _entered and _native.device_can_observe(device) else None)
    return chosen and chosen._handle
