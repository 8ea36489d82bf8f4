"""Kernels as handles, names that are no keywords, wide numbers, heaps and addresses."""

import numpy as np
import pytest

import treadle


def test_a_kernel_carries_its_own_options():
    shader = treadle.compile(
        "RWStructuredBuffer<uint> threads; uint timeout;"
        "[numthreads(1, 1, 1)] void Lanes(uint i : SV_GroupID) { threads[i] = WaveGetLaneCount() + timeout; }"
        "[numthreads(1, 1, 1)] void Spin() { while (threads[0]) InterlockedOr(threads[0], 1); }"
    )
    lanes = np.zeros(2, np.uint32)
    shader.dispatch("Lanes", {"threads": lanes}, timeout=100)
    shader.dispatch(shader.kernel("Lanes", wave_size=8), threads=1)
    assert lanes.tolist() == [108, 132]
    with pytest.raises(treadle.TimedOutError):
        shader.dispatch(shader.kernel("Spin", timeout=0.05), groups=1)
    with pytest.raises(treadle.UsageError, match="another shader"):
        treadle.compile("[numthreads(1, 1, 1)] void Lanes() {}").dispatch(shader.kernel("Lanes"), groups=1)


def test_wide_and_narrow_numbers_are_exact():
    shader = treadle.compile(
        "struct R { uint64_t big; half small; int16_t whole; }; RWStructuredBuffer<R> B; uint64_t2 add; half scale;"
        "[numthreads(1, 1, 1)] void K() { B[0].big += add.x + add.y; B[0].small *= scale; B[0].whole--; }"
        "int64_t Twice(int64_t x) { return 2 * x; } float Twice(float x) { return 0; }"
        "uint64_t Same(uint64_t x) { return x; }",
        types_16bit=True,
    )
    records = np.array([(1, 3, -32767)], shader.dtype("R"))
    shader.dispatch(B=records, add=[2**63 + 1, 2], scale=0.5)
    shader.dispatch(add=(np.uint64(2**53 + 1), 0))
    assert records.tolist() == [(2**63 + 2**53 + 5, 0.75, 32767)]
    assert shader.call("Twice", 2**60 + 1) == 2**61 + 2
    assert shader.call("Same", [2**64 - 1, 1]).tolist() == [2**64 - 1, 1]
    for wrong in (2**64, -1, 0.5):
        with pytest.raises(treadle.UsageError, match="cannot hold"):
            shader.set(add=(wrong, 0))


def test_a_heap_and_an_address():
    shader = treadle.compile(
        "RWStructuredBuffer<float> Out; uint64_t at; [numthreads(1, 1, 1)] void K() {"
        "StructuredBuffer<float> a = ResourceDescriptorHeap[2]; Texture2D<float> t = ResourceDescriptorHeap[9];"
        "SamplerState s = SamplerDescriptorHeap[0];"
        "Out[0] = a[1] + t.SampleLevel(s, 1.25, 0) + vk::RawBufferLoad<float>(at); }"
    )
    out, pointed = np.zeros(1, np.float32), shader.device.buffer(np.float32([0, 300]))
    heap = {2: np.float32([0, 9, 1, 9])[::2], 9: shader.device.texture(np.float32([[20, 40]]))}
    shader.dispatch(Out=out, at=pointed[1:].address, ResourceDescriptorHeap=heap, SamplerDescriptorHeap=["point,wrap"])
    assert out[0] == 321


def test_a_trace_has_headers_and_limits(capsys):
    source = "RWStructuredBuffer<int> B;\n[numthreads(1, 1, 1)] void K() {\nint a = B[0];\nB[0] = a + 1;\n}"
    shader = treadle.compile(source, trace=0, trace_steps=2, trace_lines=(4, 4))
    shader.set(B=np.int32([5]))
    for _ in range(3):
        shader.dispatch()
    assert capsys.readouterr().out == "== step 2, thread (0,0,0): K\n<source>:4: B[0] = a + 1;\n    B[0] = 7\n"
