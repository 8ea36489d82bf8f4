"""Accesses with no pattern: each size of element is gathered in its own way, and atomics go to workers' copies."""

import os
from pathlib import Path

import numpy as np
import pytest

ATOMICS = {
    "Add": ("uint", np.add),
    "And": ("uint", np.bitwise_and),
    "Or": ("uint", np.bitwise_or),
    "Xor": ("uint", np.bitwise_xor),
    "Min": ("uint", np.minimum),
    "Max": ("int", np.maximum),
}


@pytest.mark.parametrize("words", [3, 5, 6, 7, 8, 11])
def test_structs_are_gathered_up_to_the_last_and_zeros_past_it(treadle, words):
    Path("gather.hlsl").write_text(f"""
        struct Item {{ uint words[{words}]; }};
        StructuredBuffer<Item> Items; StructuredBuffer<uint> Picks; RWStructuredBuffer<Item> Got;
        [numthreads(64, 1, 1)] void Main(uint id : SV_DispatchThreadID) {{ Got[id] = Items[Picks[id]]; }}""")
    generator = np.random.default_rng(words)
    for count in (1, 2, 3, 40):
        items = generator.integers(1, 2**32, (count, words), np.uint32)
        picks = generator.integers(0, count + 2, 256, np.uint32)
        items.tofile("items.bin")
        picks.tofile("picks.bin")
        values = ["Items=items.bin", "Picks=picks.bin", "Got=zeros:256"]
        treadle("run", "gather.hlsl", "--threads", 256, *values, "-o", "Got=got.bin")
        wanted = np.vstack([items, np.zeros((2, words), np.uint32)])[picks]
        assert np.array_equal(np.fromfile("got.bin", np.uint32).reshape(-1, words), wanted)


@pytest.mark.parametrize("name", ATOMICS)
def test_scattered_atomics_agree_however_the_work_is_shared(treadle, name):
    scalar, operation = ATOMICS[name]
    threads, cells, repeats = 1 << 17, 20011, 9
    Path("splat.hlsl").write_text(f"""
        StructuredBuffer<uint2> Items; RWStructuredBuffer<{scalar}> Grid;
        [numthreads(64, 1, 1)] void Main(uint id : SV_DispatchThreadID) {{
            if (id % 5) Interlocked{name}(Grid[Items[id].x], ({scalar})Items[id].y);
        }}""")
    Path("splat.yaml").write_text(f"""
        shader: splat.hlsl
        resources: {{Items: items.bin, Grid: grid.bin}}
        steps: [{f"{{dispatch: Main, threads: [{threads}]}}, " * repeats} {{save: {{Grid: got.bin}}}}]""")
    generator = np.random.default_rng(0)
    items = generator.integers(0, [3 * cells // 2, 2**32], (threads, 2)).astype(np.uint32)
    kind = np.int32 if scalar == "int" else np.uint32
    grid = generator.integers(0, 2**32, cells, np.uint32).view(kind)
    items.tofile("items.bin")
    grid.tofile("grid.bin")
    treadle("run", "splat.yaml", env=os.environ | {"TREADLE_WORKERS": "3"})
    made = items[(np.arange(threads) % 5 > 0) & (items[:, 0] < cells)]
    for _ in range(repeats):
        operation.at(grid, made[:, 0], made[:, 1].view(kind))
    assert np.array_equal(np.fromfile("got.bin", kind), grid)
