"""Calling one function."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import treadle

LIBRARY = """
struct Ray { float3 origin; float3 direction; };
struct Hit { bool found; float2 where; };
float gain;
StructuredBuffer<float> Table;
float Luma(float3 colour) { return dot(colour, float3(0.25, 0.5, 0.25)); }
float3 Mix(float3 a, float3 b, float t) { return lerp(a, b, t); }
float2 Apply(float2x3 m, float3 v) { return mul(m, v); }
float3x2 Turn(float2x3 m) { return transpose(m); }
float Total(float values[4]) { return values[0] + values[1] + values[2] + values[3]; }
bool Split(int n, out int half_, inout uint rest) { half_ = n / 2; rest += n % 2; return n > 4; }
Hit Trace(Ray ray) { Hit hit = {ray.direction.z < 0, ray.origin.xy + ray.direction.xy}; return hit; }
uint Hash(uint x) { return x * 0x9e3779b1u; }
float Look(uint i) { return Table[i] * gain; }
int Which(float x) { return 1; }
int Which(int x) { return 2; }
int Which(float3 x) { return 3; }
int Tie(float a, int b) { return 1; }
int Tie(int a, float b) { return 2; }
float Answer() { return 42; }
"""


@pytest.fixture(scope="module")
def library(device):
    return device.compile(LIBRARY, "library.hlsli")


def test_once_for_each_row(library):
    colours = np.random.default_rng(1).random((5, 70, 3))
    luma = library.call("Luma", colours)
    assert (luma.dtype, luma.shape) == (np.float32, (5, 70))
    assert_allclose(luma, colours @ [0.25, 0.5, 0.25], rtol=1e-6)
    assert library.call("Luma", [4, 2, 0]) == 2
    assert library.call("Luma", np.zeros((0, 3))).shape == (0,)
    assert library.call("Answer") == 42


def test_broadcasting(library):
    a, t = np.arange(6).reshape(2, 1, 3), np.array([0, 0.25, 0.5, 1])
    assert_array_equal(library.call("Mix", a, 8, t), a + (8 - a) * t[:, None])


def test_matrices_and_arrays(library):
    m = np.arange(12).reshape(2, 2, 3)
    assert_array_equal(library.call("Apply", m, [1, 10, 100]), m @ [1, 10, 100])
    assert_array_equal(library.call("Turn", m), m.swapaxes(1, 2))
    assert_array_equal(library.call("Total", m.reshape(3, 4)), [6, 22, 38])


def test_out_parameters_follow_the_result(library):
    large, half, rest = library.call("Split", [3, 8], 10)
    assert (large.tolist(), half.tolist(), rest.tolist()) == ([False, True], [1, 4], [11, 10])
    assert large.dtype == bool


def test_structs(library):
    rays = np.zeros(2, library.dtype("Ray"))
    rays["origin"], rays["direction"] = [1, 2, 3], [[1, 1, -1], [2, 2, 1]]
    listed = [{"origin": [1, 2, 3], "direction": direction} for direction in rays["direction"]]
    for given in rays, listed, {"origin": [1, 2, 3], "direction": rays["direction"]}:
        hits = library.call("Trace", given)
        assert (hits["found"].tolist(), hits["where"].tolist()) == ([1, 0], [[2, 3], [3, 4]])


def test_integers_are_exact(library):
    assert library.call("Hash", 0xFFFFFFFF) == 0xFFFFFFFF * 0x9E3779B1 % 2**32


def test_keywords_set_globals(library):
    assert_array_equal(library.call("Look", [2, 0], Table=np.float32([1, 2, 3]), gain=2), [6, 2])


def test_overloads(library):
    assert [library.call("Which", value) for value in (1.0, 1, [1, 2, 3])] == [1, 2, 3]
    assert library.call("Which", [1.0, 2.0]).tolist() == [1, 1]
    assert library.call("Which(float)", [1, 2, 3]).tolist() == [1, 1, 1]
    assert library.call("int Tie(int a, float b)", 1, 1) == 2


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("Lume", [1], "did you mean 'Luma'"),
        ("Luma", [], "takes 1 argument, not 0"),
        ("Luma", [np.zeros((3, 4))], r"shape \(\.\.\., 3\), not \(3, 4\)"),
        ("Luma", ["red"], "takes numbers"),
        ("Hash", [-1], "cannot hold -1"),
        ("Hash", [0.5], "cannot hold 0.5"),
        ("Mix", [np.zeros((2, 3)), 0, np.zeros(5)], "do not broadcast"),
        ("Trace", [{"origin": 0}], "fields"),
        ("Tie", [1, 1], "several overloads"),
    ],
)
def test_wrong_arguments_are_refused(library, name, arguments, message):
    with pytest.raises(treadle.UsageError, match=message):
        library.call(name, *arguments)
