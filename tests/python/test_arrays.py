"""Arrays and constants under a shader's names."""

import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import treadle

ADD = """
StructuredBuffer<float> A;
RWStructuredBuffer<float> B;
float scale;
[numthreads(64, 1, 1)] void Add(uint i : SV_DispatchThreadID) { B[i] += A[i] * scale; }
"""

STRUCTS = """
struct Particle { float3 position; uint id; float2x3 frame; float weights[2]; };
struct Pair { float2 a; float b; };
RWStructuredBuffer<Particle> Particles;
RWStructuredBuffer<Pair> Pairs;
RWStructuredBuffer<float3> Points;
RWStructuredBuffer<float2x3> Matrices;
[numthreads(4, 1, 1)] void Move(uint i : SV_DispatchThreadID)
{
    Particles[i].position += Particles[i].frame[1] * Particles[i].weights[1];
    Particles[i].id = i;
}
[numthreads(4, 1, 1)] void Sum(uint i : SV_DispatchThreadID) { Pairs[i].b = Pairs[i].a.x + Pairs[i].a.y; }
[numthreads(4, 1, 1)] void Swap(uint i : SV_DispatchThreadID) { Points[i] = Matrices[i][0]; Matrices[i][1][2] = -1; }
"""


def floats(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


@pytest.fixture
def add(device):
    return device.compile(ADD)


def test_an_array_is_updated_in_place(add):
    a, b = floats(100), np.ones(100, np.float32)
    add.dispatch("Add", threads=len(b), A=a, B=b, scale=2.0)
    assert_array_equal(b, 1 + 2 * floats(100))
    assert_array_equal(a, floats(100))


def test_values_last_and_arrays_are_read_afresh(add):
    a, b = floats(8), np.zeros(8, np.float32)
    add.set(A=a, B=b, scale=1)
    add.dispatch(groups=1)
    a[:] = 10
    add.dispatch()
    assert_array_equal(b, floats(8) + 10)


@pytest.mark.parametrize("scale", [3, 3.0, np.float32(3), np.int64(3), (3,), [3], np.array(3)])
def test_a_value_is_the_same_the_second_time(add, scale):
    b = np.zeros(2, np.float32)
    add.dispatch(A=floats(2), B=b, scale=scale)
    add.dispatch(scale=1)
    add.dispatch(scale=scale)
    assert b[1] == 7


def test_arrays_take_turns(add):
    a, b = np.ones(4, np.float32), np.ones(4, np.float32)
    for _ in range(5):
        add.dispatch(A=a, B=b, scale=1.0)
        a, b = b, a
    assert (a[0], b[0]) == (13, 8)


def test_an_array_lives_as_long_as_it_is_bound(device):
    shader, a = device.compile(ADD), floats(8)
    watcher = weakref.ref(a)
    gc.disable()
    try:
        shader.dispatch(A=a, B=floats(8), scale=1)
        del a
        assert watcher() is not None
        del shader
        assert watcher() is None
    finally:
        gc.enable()


def test_an_array_of_another_length_follows(add):
    for length in 4, 100, 2:
        b = np.zeros(length, np.float32)
        add.dispatch(A=floats(length), B=b, scale=1)
        assert_array_equal(b, floats(length))


def test_an_input_may_be_strided_or_read_only(add):
    a, b = floats(8, 2), np.zeros(8, np.float32)
    add.dispatch(A=a[::-1, 1], B=b, scale=1)
    assert_array_equal(b, a[::-1, 1])
    add.dispatch(A=np.frombuffer(floats(8).tobytes(), np.float32), B=b)
    assert_array_equal(b, np.arange(15, 7, -1))


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros(8), ["float32", "float64", "astype(np.float32)"]),
        (np.zeros(8, np.int32), ["float32", "int32"]),
        (np.zeros(8, ">f4"), ["float32", ">f4"]),
        (floats(16)[::2], ["strides (4,)", "strides (8,)"]),
        (np.zeros(33, np.uint8)[1:].view(np.float32), ["not aligned"]),
        (np.frombuffer(bytes(32), np.float32), ["read-only"]),
        (np.zeros(0, np.float32), ["empty"]),
        ([1.0, 2.0], ["NumPy array", "list"]),
    ],
)
@pytest.mark.parametrize("earlier", [None, floats(8)])
def test_a_wrong_array_is_refused_with_both_sides(add, earlier, array, words):
    add.set(B=earlier)
    with pytest.raises(treadle.UsageError) as caught:
        add.dispatch(threads=8, A=floats(8), B=array, scale=1)
    assert all(word in str(caught.value) for word in ["RWStructuredBuffer<float>", *words])
    assert caught.value.diagnostics[0].resource == "B"
    assert caught.value.diagnostics[0].location.line == 3


def test_an_array_is_judged_again_each_time_it_is_given(add):
    b = floats(8)
    add.dispatch(A=floats(8), B=b, scale=1)
    b.flags.writeable = False
    with pytest.raises(treadle.UsageError, match="read-only"):
        add.dispatch(B=b)


def test_overlapping_arrays_are_refused(add):
    both = floats(12)
    with pytest.raises(treadle.UsageError) as caught:
        add.dispatch(A=both[:8], B=both[4:], scale=1)
    assert caught.value.diagnostics[0].kind == "alias"
    add.dispatch(A=both[:6], B=both[6:])
    assert_array_equal(both[6:], [6, 8, 10, 12, 14, 16])


def test_a_dtype_has_the_shaders_offsets(device):
    shader = device.compile(STRUCTS)
    dtype = shader.dtype("Particle")
    assert {name: field[1] for name, field in dtype.fields.items()} == dict(position=0, id=12, frame=16, weights=40)
    assert dtype.itemsize == 48
    assert dtype == shader.dtype("Particles")
    particles = np.zeros(4, dtype)
    particles["frame"]["columns"] = floats(2, 3).T
    particles["weights"] = [0, 2]
    shader.dispatch("Move", Particles=particles)
    assert_array_equal(particles["position"], [[6, 8, 10]] * 4)
    assert_array_equal(particles["id"], range(4))


def test_another_struct_of_the_same_size_is_refused(device):
    swapped = np.zeros(4, [("b", "f4"), ("a", "f4", 2)])
    with pytest.raises(treadle.UsageError, match=r"(?s)a: float32\[2\] at 0, b: float32 at 8.*b: float32 at 0"):
        device.compile(STRUCTS).set(Pairs=swapped)


def test_plain_arrays_for_structs_vectors_and_matrices(device):
    shader = device.compile(STRUCTS)
    pairs, points, matrices = floats(4, 3), floats(4, 3), floats(4, 2, 3)
    shader.dispatch("Sum", Pairs=pairs)
    assert_array_equal(pairs[:, 2], [1, 7, 13, 19])
    shader.dispatch("Swap", Points=points, Matrices=matrices)
    expected = floats(4, 2, 3)
    expected[:, 1, 2] = -1
    assert_array_equal(points, expected[:, 0])
    assert_array_equal(matrices, expected)
    for wrong in floats(12), floats(3, 4):
        with pytest.raises(treadle.UsageError, match=r"shape \(\.\.\., 3\)"):
            shader.set(Points=wrong)


def test_glsl_padding_and_headers(device):
    shader = device.compile(
        """#version 310 es
        layout(local_size_x = 2) in;
        struct Body { vec2 speed; vec3 place; };
        layout(std430, binding = 0) buffer World { uint count; Body bodies[]; } world;
        layout(std430, binding = 1) buffer Places { vec3 places[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            places[i] = world.bodies[i].place * float(world.count);
        }"""
    )
    world, places = np.zeros(1, shader.dtype("world", 2)), np.zeros(2, shader.dtype("Places"))
    assert (world.itemsize, world.dtype.fields["items"][1], places.shape) == (16 + 2 * 32, 16, (2, 4))
    world["count"] = 2
    world["items"]["place"] = floats(2, 3)
    shader.dispatch(threads=2, world=world, Places=places)
    assert_array_equal(places[:, :3], 2 * floats(2, 3))


def test_raw_and_typed_buffers(device):
    shader = device.compile("""
        ByteAddressBuffer Bytes; Buffer<float2> Codes; RWBuffer<uint> Out;
        [numthreads(2, 1, 1)] void main(uint i : SV_DispatchThreadID) { Out[i] = Bytes.Load(4 * i) + Codes[i].y; }""")
    out = np.zeros(2, np.uint32)
    shader.dispatch(Bytes=np.array([1, 1, 0, 0, 5, 0, 0, 0], np.uint8), Codes=np.uint8([[0, 255], [9, 0]]), Out=out)
    assert_array_equal(out, [258, 5])


TEXTURES = """
Texture2D<float4> Source; RWTexture2D<float4> Result; RWTexture3D<uint> Volume; SamplerState Filter;
[numthreads(8, 8, 1)] void Flip(uint2 id : SV_DispatchThreadID) { Result[id] = Source[id].wzyx; }
[numthreads(1, 1, 1)] void Pick() { Result[uint2(0, 0)] = Source.SampleLevel(Filter, float2(1, 0), 0); }
[numthreads(2, 2, 2)] void Count(uint3 id : SV_DispatchThreadID) { Volume[id] = id.x + 10 * id.y + 100 * id.z; }
"""


def test_textures_take_their_format_from_the_array(device):
    shader = device.compile(TEXTURES)
    source, result = floats(3, 5, 4).astype(np.uint8), floats(3, 5, 4)
    shader.dispatch("Flip", Source=source, Result=result)
    assert_allclose(result, source[..., ::-1] / 255, rtol=1e-6)
    volume = np.zeros((2, 3, 4), np.uint32)
    shader.dispatch("Count", Volume=volume)
    z, y, x = np.indices(volume.shape)
    assert_array_equal(volume, x + 10 * y + 100 * z)


@pytest.mark.parametrize(
    "array", [floats(4, 4), floats(4, 4, 3), floats(16), np.zeros((4, 4, 4)), np.uint32([[[0] * 4]])]
)
def test_a_wrong_texture_is_refused(cpu, array):
    with pytest.raises(treadle.UsageError, match=r"float32.*shape \(height, width, 4\)"):
        cpu.compile(TEXTURES).set(Result=array)


@pytest.mark.parametrize(
    ("sampler", "red"),
    [
        ("linear,clamp", 4),
        ("wrap", 2),
        (treadle.Sampler("point", "wrap"), 0),
        (treadle.Sampler("point", "wrap", mag_filter="linear"), 2),
    ],
)
def test_samplers(device, sampler, red):
    result = floats(1, 1, 4)
    device.compile(TEXTURES).dispatch("Pick", Source=floats(1, 2, 4), Result=result, Filter=sampler)
    assert result[0, 0, 0] == red


CONSTANTS = """
struct Light { float3 colour; int id; };
cbuffer Params { float2x3 frame; float weights[3]; Light lights[2]; bool flag; uint threads; };
RWStructuredBuffer<float> Out;
[numthreads(1, 1, 1)] void main()
{
    Out[0] = frame[0][2]; Out[1] = weights[2]; Out[2] = lights[1].colour.y; Out[3] = lights[0].id;
    Out[4] = flag; Out[5] = threads;
}
"""


def test_constants(device):
    shader, out = device.compile(CONSTANTS), floats(6)
    lights = [{"id": -3}, {"colour": (1, 2, 3)}]
    shader.set(threads=np.uint32(9))
    shader.dispatch(groups=1, Out=out, frame=floats(2, 3), weights=[4, 5, 6], lights=lights, flag=True)
    assert_array_equal(out, [2, 6, 2, -3, 1, 9])
    shader.set({"lights[1].colour.y": 7})
    shader.dispatch(groups=1, Params={"flag": False})
    assert_array_equal(out, [2, 6, 7, -3, 0, 9])

    block = np.zeros((), shader.dtype("Params"))
    block["weights"][2, 0], block["lights"]["id"], block["threads"] = 1, 2, 3
    for value in block, block.tobytes(), device.buffer(block):
        out[:] = -1
        shader.dispatch(groups=1, Params=value)
        assert_array_equal(out, [0, 1, 0, 2, 0, 3])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"frame": floats(3, 2)}, r"shape \(2, 3\), not \(3, 2\)"),
        ({"frame": [1, 2]}, "6 numbers, not 2"),
        ({"threads": 1.5}, "cannot hold 1.5"),
        ({"threads": -1}, "cannot hold -1"),
        ({"flag": "yes"}, "takes numbers"),
        ({"flag": None}, "takes numbers"),
        ({"wieghts": 1}, "did you mean 'weights'"),
        ({"out": floats(4)}, "did you mean 'Out'"),
        ({"lights": [{"color": 1}]}, "did you mean 'colour'"),
    ],
)
def test_a_wrong_constant_is_refused(cpu, values, message):
    with pytest.raises(treadle.UsageError, match=message):
        cpu.compile(CONSTANTS).set(values)


def test_a_name_has_the_type_that_its_kernel_gives_it(device):
    source = """
        #pragma kernel Reals T=float
        #pragma kernel Whole T=int
        RWStructuredBuffer<T> Values;
        [numthreads(2, 1, 1)] void Reals(uint i : SV_DispatchThreadID) { Values[i] /= 2; }
        [numthreads(2, 1, 1)] void Whole(uint i : SV_DispatchThreadID) { Values[i] /= 2; }"""
    shader, reals, whole = device.compile(source, "both.compute"), np.float32([3, 5]), np.int32([3, 5])
    shader.dispatch("Reals", Values=reals)
    shader.dispatch(1, Values=whole)
    assert (reals.tolist(), whole.tolist()) == ([1.5, 2.5], [1, 2])
    with pytest.raises(treadle.UsageError, match="int32"):
        shader.dispatch("Reals")


def test_an_array_of_resources_takes_a_list(device):
    shader = device.compile("""
        Texture2D<float> Maps[2]; RWStructuredBuffer<float> Out;
        [numthreads(1, 1, 1)] void main() { Out[0] = Maps[0][uint2(1, 0)] * Maps[1][uint2(0, 1)]; }""")
    out = floats(1)
    shader.dispatch(Maps=[floats(2, 2) + 2, floats(2, 2)], Out=out)
    assert out[0] == 6
