"""The CPU device merges the lanes that share a counter, and packs the stores of a compaction."""

import os

import numpy as np
import pytest

COUNT = 1 << 14
IDLE = 0xFFFFFFFF
IDS = np.arange(COUNT, dtype="u4")


@pytest.fixture(params=["avx512", "avx2"])
def dispatch(treadle, request):
    environment = os.environ | {"TREADLE_ISA": request.param, "TREADLE_WORKERS": "3"}
    treadle.need("cpu", env=environment)

    def run(kernel, *outputs, **arrays):
        for name, array in arrays.items():
            np.save(name, array)
        saves = [word for name in outputs for word in ("-o", f"{name}=got-{name}.npy")]
        values = [f"{name}={name}.npy" for name in arrays]
        treadle("run", "slots.hlsl", "-k", kernel, "--threads", COUNT, *values, *saves, env=environment)
        return [np.load(f"got-{name}.npy") for name in outputs]

    return run


def make_keys(key_count):
    """Stretches of idle threads, of busy ones, and of every mixture."""
    random = np.random.default_rng(key_count)
    is_busy = random.random(COUNT) < np.repeat(random.choice([0, 0.1, 0.5, 0.9, 1], COUNT // 128), 128)
    return np.where(is_busy, random.integers(0, key_count, COUNT), IDLE).astype("u4")


@pytest.mark.parametrize(
    ("kernel", "key_count"), [("Count", 1), ("Count", 7), ("Count", 300), ("CountInFew", 4), ("Reserve", 7)]
)
def test_the_ranges_taken_from_a_counter_tile_it(dispatch, kernel, key_count):
    keys = make_keys(key_count)
    sizes = 1 + IDS % 3 if kernel == "Reserve" else np.full(COUNT, 2)
    present = max(1, key_count - 1)  # the last counter lies outside the buffer
    counters, slots = dispatch(
        kernel, "Counters", "Slots", Keys=keys, Counters=np.full(present, 5, "u4"), Slots=np.zeros(COUNT, "u4")
    )
    for key in range(present):
        order = np.argsort(slots[keys == key])
        bounds = 5 + np.cumsum([0, *sizes[keys == key][order]])
        assert [*slots[keys == key][order], counters[key]] == [*bounds]
    assert not slots[keys >= present].any()


@pytest.mark.parametrize("shuffled_share", [0, 0.02, 1])
def test_a_compaction_stores_each_value_and_no_other(dispatch, shuffled_share):
    keys, random = make_keys(1), np.random.default_rng(1)
    kept = IDS[keys != IDLE]
    targets = np.arange(len(kept)) - 5  # it starts before the buffer, and ends past it
    moved = np.flatnonzero(random.random(len(kept)) < shuffled_share)
    targets[moved] = random.permutation(targets[moved])
    places = np.zeros(COUNT, "u4")
    places[kept] = targets.astype("u4")
    size = len(kept) - 11
    slots, records = dispatch(
        "Place", "Slots", "Records", Keys=keys, Places=places, Slots=np.zeros(size, "u4"), Records=np.zeros((size, 3))
    )
    wanted = kept[np.argsort(targets)][5 : 5 + size]
    assert np.array_equal(slots, wanted)
    assert np.array_equal(records, wanted[:, None] + np.arange(3))


def test_a_list_in_groupshared_memory_holds_the_busy_threads(dispatch):
    keys = make_keys(1)
    (slots,) = dispatch("ListInGroup", "Slots", Keys=keys, Slots=np.zeros(COUNT, "u4"))
    wanted = np.sort(np.where(keys != IDLE, IDS, IDLE).reshape(-1, 64))
    assert np.array_equal(np.sort(slots.reshape(-1, 64)), wanted)
    assert np.array_equal(slots.reshape(-1, 64) == IDLE, wanted == IDLE)
