"""A small dispatch starts on a draft of its code. The cache, which keeps both kinds, shows which was made."""

import os
from pathlib import Path

import numpy as np
import pytest

SHADER = """
    RWStructuredBuffer<uint> Sums; uint Trips;
    [numthreads(64, 1, 1)] void Main(uint id : SV_DispatchThreadID) {{
        [loop] for (uint i = 0; i < {trips}; i++) Sums[id] += id ^ i;
    }}"""


def run(treadle, trips="100", threads=64, repeats=1, drafts="1"):
    """Returns how many kernels the cache then holds."""
    Path("sum.hlsl").write_text(SHADER.format(trips=trips))
    Path("sum.yaml").write_text(f"""
        shader: sum.hlsl
        resources: {{Sums: "zeros:{threads}"}}
        steps:
          - set: {{Trips: 100}}
          - {{repeat: {repeats}, steps: [{{dispatch: Main, threads: [{threads}]}}]}}
          - save: {{Sums: sums.bin}}""")
    treadle("run", "sum.yaml", env=os.environ | {"TREADLE_CACHE": "kernels", "TREADLE_DRAFTS": drafts})
    wanted = (np.arange(threads)[:, None] ^ np.arange(100)).sum(1) * repeats
    assert np.array_equal(np.fromfile("sums.bin", np.uint32), wanted)
    return len(list(Path("kernels").iterdir()))


def test_a_draft_is_kept_and_gives_way_to_a_larger_dispatch(treadle):
    assert [run(treadle), run(treadle), run(treadle, threads=1 << 16), run(treadle, threads=128)] == [1, 1, 2, 2]


def test_a_draft_gives_way_after_many_dispatches(treadle):
    assert run(treadle, repeats=2000) == 2


@pytest.mark.parametrize("options", [{"trips": "Trips"}, {"drafts": "0"}], ids=["unbounded", "turned-off"])
def test_no_draft_is_made(treadle, options):
    assert run(treadle, repeats=2000, **options) == 1
