"""Buffers and textures that stay on a device."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import treadle

DOUBLE = (
    "RWStructuredBuffer<int> Values; [numthreads(4, 1, 1)] void main(uint i : SV_DispatchThreadID) { Values[i] *= 2; }"
)


def open_or_skip(name):
    try:
        return treadle.Device(name)
    except treadle.DeviceError as error:
        pytest.skip(str(error))


def test_a_buffer_stays_between_dispatches_and_shaders(device):
    values = device.buffer(np.arange(128, dtype=np.int32))
    device.compile(DOUBLE).dispatch(Values=values)
    device.compile(DOUBLE).dispatch(Values=values[64:])
    assert_array_equal(values.read(), np.arange(128) * np.repeat([2, 4], 64))
    values[:2].write(values[126:])
    values[2:3].write(np.int32([-1]))
    assert_array_equal(values[:4].read(), [504, 508, -1, 6])


def test_a_buffer_is_held_to_its_dtype_and_device(device):
    shader = device.compile(DOUBLE)
    with pytest.raises(treadle.UsageError, match=r"(?s)int32.*float32"):
        shader.set(Values=device.buffer(shape=4))
    with pytest.raises(treadle.UsageError, match=r"(?s)int32, shape \(4,\).*int64, shape \(4,\)"):
        device.buffer(shape=4, dtype=np.int32).write(np.arange(4, dtype=np.int64))
    with pytest.raises(treadle.UsageError, match="another device"):
        shader.set(Values=treadle.Device().buffer(shape=4, dtype=np.int32))


def test_counters_and_indirect_dispatch(device):
    shader = device.compile("""
        AppendStructuredBuffer<uint> Odd;
        [numthreads(4, 1, 1)] void main(uint i : SV_DispatchThreadID) { if (i & 1) Odd.Append(i); }""")
    with pytest.raises(treadle.UsageError, match="counter"):
        shader.set(Odd=np.zeros(8, np.uint32))
    odd = device.buffer(shape=8, dtype=shader.dtype("Odd"))
    odd.counter = 1
    shader.dispatch(groups=device.buffer(np.uint32([2, 1, 1])), Odd=odd)
    assert sorted(odd.read()[: odd.counter]) == [0, 1, 3, 5, 7]


def test_mip_levels(device):
    texture = device.texture(np.float32([[0, 2, 4, 6], [2, 4, 6, 8]]), mips=3)
    assert (texture.format, texture.shape, texture.level(1).shape) == ("r32f", (2, 4), (1, 2))
    assert texture.level(1).read().tolist() == [[2, 6]]
    shader = device.compile("""
        Texture2D<float> Above; RWTexture2D<float> Below;
        [numthreads(1, 1, 1)] void main() { Below[uint2(0, 0)] = max(Above[uint2(0, 0)], Above[uint2(1, 0)]); }""")
    shader.dispatch(Above=texture.level(1), Below=texture.level(2))
    twin = device.texture(shape=(2, 4), format="r32f", mips=3)
    twin.write(texture)
    assert twin.level(2).read().tolist() == [[6]]


def test_a_texture_holds_its_formats_codes(device):
    shader = device.compile(
        "RWTexture2D<float4> Result; [numthreads(1, 1, 1)] void main() { Result[uint2(2, 1)] = float4(1, .2, 0, 2); }"
    )
    texture = device.texture(shape=(2, 3), format="rgba8")
    shader.dispatch(groups=1, Result=texture)
    assert texture.read()[1, 2].tolist() == [255, 51, 0, 255]
    with pytest.raises(treadle.UsageError, match=r"(?s)uint8.*float32"):
        texture.write(np.zeros((2, 3, 4), np.float32))
    with pytest.raises(treadle.UsageError, match="did you mean 'rgba8'"):
        device.texture(shape=(1, 1), format="rbga8")


def test_drawing(device):
    shader = device.compile("""
        StructuredBuffer<float2> Corners; float4 tint;
        float4 Place(uint i : SV_VertexID) : SV_Position { return float4(Corners[i], 0, 1); }
        float4 main() : SV_Target { return tint; }""")
    shader.set(Corners=np.float32([[-1, -1], [-1, 1], [0, -1], [0, 1]]), tint=(1, 0, 0, 1))
    target = device.texture(shape=(1, 2), format="rgba8")
    stages = {"vertex": (shader, "Place"), "pixel": shader}
    if not device.info.can_draw:
        with pytest.raises(treadle.UnsupportedError, match="cannot draw"):
            device.draw(target, "triangle-strip", 4, **stages)
        return
    device.draw(target, "triangle-strip", 4, **stages, clear=(0, 0, 1, 1))
    assert target.read().tolist() == [[[255, 0, 0, 255], [0, 0, 255, 255]]]


@pytest.mark.parametrize("name", ["cpu", "vulkan", "gles"])
def test_a_mapped_buffer_is_the_memory_that_kernels_use(name):
    device = open_or_skip(name)
    shader = device.compile(
        "RWStructuredBuffer<uint> A; [numthreads(4, 1, 1)] void M(uint i : SV_GroupIndex) { A[i] *= 2; }"
    )
    buffer = device.buffer(np.arange(4, dtype=np.uint32), mappable=True)
    values = buffer.map()
    values[0] = 50
    shader.dispatch(groups=1, A=buffer)
    assert np.shares_memory(buffer[1:].map(), values)
    del buffer, shader
    assert values.tolist() == [100, 2, 4, 6]
    with pytest.raises(treadle.Error, match="mappable"):
        device.buffer(shape=4).map()


@pytest.mark.parametrize("name", ["vulkan", "gles"])
def test_a_draw_takes_vertices_and_indices(name, root):
    device = open_or_skip(name)
    shader = device.load(root / "tests/jobs/draw/mesh.hlsl")
    screen = device.texture(shape=(2, 4), format="r32f")
    device.draw(
        screen,
        "points",
        2,
        vertex=(shader, "Moved"),
        pixel=(shader, "Smooth"),
        clear=(0, 0, 0, 0),
        vertex_buffer=device.buffer([[9, 9], [0.5, 0.5], [1.5, 0.5], [2.5, 0.5]], dtype=np.float32)[1:],
        index_buffer=device.buffer([1, 2, 0], dtype=np.uint16)[1:],
        attributes={
            "COLOR": device.buffer(np.full((3, 4), 255, np.uint8)),
            "TEXCOORD1": treadle.Attribute(device.buffer([[7, 1, 1]], dtype=np.int32), offset=4, per_instance=True),
        },
    )
    assert screen.read().tolist() == [[0, 0, 0, 0], [0, 1, 0, 21]]
