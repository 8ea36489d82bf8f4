"""What a pool of batches must keep: each append's own data and order, and the name of a thread that it has moved."""

import os
from pathlib import Path

import numpy as np
import pytest

THREADS = 20000


def run(treadle, source, threads, *values, workers=3):
    Path("pool.hlsl").write_text(source)
    outputs = [word for value in values for name in [value.split("=")[0]] for word in ("-o", f"{name}={name}.bin")]
    environment = os.environ | {"TREADLE_WORKERS": str(workers)}
    treadle("run", "pool.hlsl", "--threads", threads, *values, *outputs, env=environment)
    return [np.fromfile(f"{value.split('=')[0]}.bin", np.uint32) for value in values]


@pytest.mark.parametrize("workers", [1, 3])
def test_appends_fill_the_first_slots_with_each_threads_data(treadle, workers):
    source = """
        RWStructuredBuffer<uint> Count; RWStructuredBuffer<uint2> List;
        [numthreads(50, 1, 1)] void Main(uint id : SV_DispatchThreadID) {
            if (id % 7 > 2) return;
            uint slot;
            InterlockedAdd(Count[0], 1, slot);
            List[slot] = uint2(id, id * id);
        }"""
    count, rows = run(treadle, source, THREADS, "Count=zeros:1", f"List=zeros:{THREADS}", workers=workers)
    wanted = [[i, i * i] for i in range(THREADS) if i % 7 <= 2]
    got = rows.reshape(-1, 2)[: count[0]].tolist()
    assert (got if workers == 1 else sorted(got)) == wanted


def test_each_counter_of_several_gives_runs_of_the_length_asked_for(treadle):
    source = """
        RWStructuredBuffer<uint> Counts, Starts;
        [numthreads(64, 1, 1)] void Main(uint id : SV_DispatchThreadID) {
            uint start;
            InterlockedAdd(Counts[(id >> 2) % 3], 1 + id % 4, start);
            Starts[id] = start;
        }"""
    counts, starts = run(treadle, source, 64 * 200, "Counts=zeros:3", "Starts=zeros:12800")
    ids = np.arange(12800)
    for counter in range(3):
        own = ids[(ids >> 2) % 3 == counter]
        own = own[np.argsort(starts[own])]
        ends = np.cumsum(1 + own % 4)
        assert starts[own].tolist() == [0, *ends[:-1]]
        assert counts[counter] == ends[-1]


LOOP = """
    RWStructuredBuffer<uint> Count; RWStructuredBuffer<uint2> List;
    [numthreads(1, 1, 1)] void Main(uint id : SV_DispatchThreadID) {{
        [loop] for (uint i = 0; i < {trips}; i++) {{
            uint slot;
            InterlockedAdd(Count[0], 1, slot);
            List[slot % {size}] = uint2(id, i);
        }}
    }}"""


def test_appends_in_a_loop_keep_each_threads_order(treadle):
    count, rows = run(treadle, LOOP.format(trips="id % 9", size=99999), THREADS, "Count=zeros:1", "List=zeros:99999")
    rows = rows.reshape(-1, 2)[: count[0]]
    by_thread = rows[np.argsort(rows[:, 0], kind="stable")]
    assert by_thread.tolist() == [[thread, i] for thread in range(THREADS) for i in range(thread % 9)]


def test_a_ring_that_one_thread_fills_holds_its_last_appends(treadle):
    count, rows = run(treadle, LOOP.format(trips=10000, size=100), 1, "Count=zeros:1", "List=zeros:100")
    assert count[0] == 10000
    assert rows[1::2].tolist() == list(range(9900, 10000))


def test_a_timeout_names_a_thread_that_was_packed_into_another_batch(treadle):
    Path("march.hlsl").write_text("""
        RWStructuredBuffer<float> Depths;
        [numthreads(8, 8, 1)] void March(uint2 id : SV_DispatchThreadID) {
            float t = id.x, rate = all(id == uint2(301, 13)) ? 0 : 100;
            while (t < 1000) t += rate * (4 + sin(t) + cos(t * t) + exp(-t));
            Depths[id.y * 512 + id.x] = t;
        }""")
    done = treadle("run", "march.hlsl", "Depths=zeros:8192", "--threads", "512,16", "--timeout", "0.5", code=3)
    assert "thread (301,13,0)" in done.stderr
