"""Reads a folder's workload.tsv, and writes each kernel's inputs as files that treadle and the peers all read."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from fills import fill
from numpy.typing import NDArray

# In the order of the enums in runners/peer.h.
KINDS = ["buffer", "texture", "written texture", "sampler"]
TEXEL_FORMATS = ["r32f", "r32ui", "rgba32f", "rgba8"]
# Registers become bindings of one descriptor set.
FIRST_BINDING = {"t": 0, "u": 16, "s": 32}


@dataclass
class Resource:
    name: str
    kind: str
    binding: int
    width: int
    height: int
    form: str  # a texel format, or floatN or uintN for a buffer's element
    filling: str

    @staticmethod
    def parse(text: str) -> "Resource":
        name, register, declaration, size, form, filling = text.split(":")
        if "Texture" in declaration:
            kind = "written texture" if register[0] == "u" else "texture"
        else:
            kind = "sampler" if register[0] == "s" else "buffer"
        width, _, height = size.partition("x")
        binding = FIRST_BINDING[register[0]] + int(register[1:])
        return Resource(name, kind, binding, int(width), int(height or 1), form, filling)

    @property
    def scalar(self) -> type:
        return np.uint8 if self.form == "rgba8" else np.uint32 if "ui" in self.form else np.float32

    def contents(self, seed: int) -> NDArray[Any]:
        if self.kind == "buffer":
            channels = int(self.form.removeprefix("float").removeprefix("uint") or 1)
        else:
            channels = 4 if self.form.startswith("rgba") else 1
        shape = (self.height, self.width, channels)
        return fill(self.filling, math.prod(shape), self.scalar, seed).reshape(shape)


@dataclass
class Kernel:
    name: str
    shader: Path
    groups: str
    resources: list[Resource]
    output: Resource
    is_ordered: bool  # false where the output is a set of integers

    def write_inputs(self, folder: Path) -> tuple[list[str], list[str]]:
        """Returns the arguments that name the inputs for treadle, and for a peer's runner."""
        for_treadle, for_peer = [], []
        for seed, resource in enumerate(self.resources):
            path = folder / f"{resource.name}.bin"
            if resource.kind == "sampler":
                value = "linear,clamp"
            else:
                contents = resource.contents(seed)
                contents.tofile(path)
                value = str(path)
                if resource.kind != "buffer":
                    np.save(path.with_suffix(".npy"), contents)
                    value = f"{path.with_suffix('.npy')}:{resource.form}"
            texel = TEXEL_FORMATS.index(resource.form) if "texture" in resource.kind else 0
            fields = [KINDS.index(resource.kind), texel, resource.binding, resource.width, resource.height, path]
            for_treadle.append(f"{resource.name}={value}")
            for_peer.append(",".join(map(str, fields)))
        return for_treadle, for_peer


def read_workload(folder: Path) -> list[Kernel]:
    kernels = []
    for row in (folder / "workload.tsv").read_text().splitlines()[1:]:
        name, groups, output, listed = row.split("\t")
        resources = {resource.name: resource for resource in map(Resource.parse, listed.split())}
        output, _, order = output.partition(":")
        shader = folder / f"{name}.hlsl"
        kernels.append(Kernel(name, shader, groups, list(resources.values()), resources[output], order != "unordered"))
    return kernels
