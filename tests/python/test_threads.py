"""The GIL, Ctrl-C, timeouts, and threads that share a device."""

import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import treadle

# Flags[0] says that the kernel has started, and it runs until Flags[1] is set.
WAIT = """
globallycoherent RWStructuredBuffer<uint> Flags;
[numthreads(1, 1, 1)] void main()
{
    uint released = 0;
    InterlockedOr(Flags[0], 1);
    [loop] while (!released)
        InterlockedOr(Flags[1], 0, released);
    Flags[2] = 7;
}"""


def run_until(shader, action):
    """Another thread acts once it sees the kernel's write, which takes both a free GIL and an array with no copy."""
    flags = np.zeros(3, np.uint32)

    def watch():
        deadline = time.monotonic() + 60
        while not flags[0] and time.monotonic() < deadline:
            time.sleep(0.001)
        action(flags)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        shader.dispatch(groups=1, Flags=flags)
    finally:
        watcher.join()
    return flags[2]


def release(flags):
    flags[1] = 1


by_signal = pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C there is an event of the whole console")


def interrupt(_):
    signal.raise_signal(signal.SIGINT)


@pytest.fixture
def waiter():
    outer = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield treadle.compile(WAIT, timeout=60)
    signal.signal(signal.SIGINT, outer)


def test_python_runs_beside_a_kernel_and_shares_its_memory(waiter):
    assert run_until(waiter, release) == 7


@by_signal
def test_ctrl_c_stops_a_kernel(waiter):
    with pytest.raises(KeyboardInterrupt):
        run_until(waiter, interrupt)
    assert run_until(waiter, release) == 7


@by_signal
def test_the_programs_own_handler_still_runs(waiter):
    seen = []
    signal.signal(signal.SIGINT, lambda number, _: seen.append(number))
    with pytest.raises(treadle.CancelledError):
        run_until(waiter, interrupt)
    assert seen == [signal.SIGINT]
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    assert run_until(waiter, lambda flags: (interrupt(flags), release(flags))) == 7


def test_cancel_from_another_thread(waiter):
    with pytest.raises(treadle.CancelledError):
        run_until(waiter, lambda _: waiter.device.cancel())
    assert run_until(waiter, release) == 7


def test_objects_may_be_dropped_while_their_device_works(waiter):
    others = [waiter.device.buffer(shape=1 << 20), waiter.device.compile(WAIT)]
    assert run_until(waiter, lambda flags: (others.clear(), release(flags))) == 7


def test_a_timeout():
    with pytest.raises(treadle.TimedOutError) as caught:
        treadle.compile(WAIT, timeout=0.05).dispatch(groups=1, Flags=np.zeros(3, np.uint32))
    assert caught.value.diagnostics[0].kind == "hang"


def test_threads_that_share_a_shader_take_turns(device):
    shader = device.compile(
        "RWStructuredBuffer<int> Values; int step;"
        "[numthreads(8, 1, 1)] void main(uint i : SV_DispatchThreadID) { Values[i] += step; }"
    )

    def count_by(step):
        values = np.zeros(64, np.int32)
        for _ in range(50):
            shader.dispatch(Values=values, step=step)
        return set(values.tolist())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count_by, range(4))) == [{0}, {50}, {100}, {150}]
