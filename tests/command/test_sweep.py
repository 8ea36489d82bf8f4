"""HLSL gives one result on every device: each operator, intrinsic and format, over every mix of edge operands.

The expected values are Direct3D 11's rules, written in NumPy. The sign of a zero and the bits of a NaN are free."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest

F, U = np.float32, np.uint32
TINY, HUGE = np.finfo(F).tiny, np.finfo(F).max
REALS = [
    0,
    -0.0,
    1e-40,
    -1e-40,
    TINY,
    1e-10,
    -1e-10,
    0.1,
    0.3,
    0.5,
    -0.5,
    0.9,
    1,
    -1,
    1.5,
    2,
    -2,
    2.5,
    3,
    -7.5,
    20,
    213,
]
REALS += [65520, 1e7, 2**31, -(2**31), 2**32, 1e30, HUGE, -HUGE, np.inf, -np.inf, np.nan]
WORDS = [0, 1, 2, 3, 7, 31, 32, 33, 0x3FF, 0x7C00, 0xFC01, 0xFFFF, 2**24 + 1, 2**31 - 1, 2**31, 2**31 + 1, -7, -2, -1]
DEVICES = ["cpu", "vulkan", "gles"]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def flushed(x):
    x = np.asarray(x).astype(F)
    return np.where(np.abs(x) < TINY, np.copysign(F(0), x), x)


def wide(x):
    return x.astype(np.float64)


def to_integer(x, least, most):
    return np.clip(np.trunc(np.nan_to_num(wide(x))), least, most).astype(np.int64)


def to_half(x):
    """Towards zero."""
    near = x.astype(np.float16)
    return np.where(np.abs(near) > np.abs(x), np.nextafter(near, np.float16(0)), near)


def remainder(x, y):
    """The dividend less the largest multiple of the divisor, rounded to a float, that does not pass it."""
    a, b = np.abs(x), np.abs(y)
    count = np.rint(wide(a) / b).astype(F)
    rest = flushed(a - np.where(count * b > a, count - 1, count) * b)
    return np.copysign(np.where((rest < 0) | (rest >= b), 0, rest), x)


def power(x, y):
    return np.exp2(wide(flushed(y * np.log2(wide(x)))))


def saturate(x):
    return np.fmin(np.fmax(x, 0), 1)


def smoothstep(low, high, x):
    t = saturate(flushed(x - low) / flushed(high - low))
    return t * t * (3 - 2 * t)


def each(function, x):
    return np.array([function(int(word)) for word in x])


def divide(a, b):
    return np.where(b == 0, -1, np.abs(a) // np.maximum(np.abs(b), 1) * np.sign(a) * np.sign(b))


def real_cases(x, y, z):
    """Each is an expression, its value, and perhaps its relative and absolute error and the operands that have one."""
    a = wide(x)
    has_reciprocal = ~np.isfinite(y) | (np.abs(y) < 2.0**126)  # a quotient may be a product with it
    small = ~np.isfinite(x) | (np.abs(x) < 100 * np.pi)
    moderate = ~(np.abs(np.stack([x, y, z])) > 1e18).any(axis=0)  # or fusing decides whether a product overflows
    length = np.sqrt(wide(flushed(a * a)) + flushed(wide(y) * y))
    exact = {
        "x + y": x + y, "x - y": x - y, "x * y": x * y, "-x": -x, "abs(x)": np.abs(x),
        "x < y": x < y, "x <= y": x <= y, "x > y": x > y, "x >= y": x >= y, "x == y": x == y, "x != y": x != y,
        "!(x < y)": ~(x < y), "!(x <= y)": ~(x <= y), "!(x > 1)": ~(x > 1), "!(x >= 1)": ~(x >= 1), "!x": x == 0,
        "x != x": x != x, "x == x": x == x, "(bool)x": x != 0, "x < y ? x : y": np.where(x < y, x, y),
        "x > y ? x : y": np.where(x > y, x, y), "Unless(x, y)": ~(x <= y),
        "any(!(float2(x, z) < y))": ~(x < y) | ~(z < y),
        "min(x, y)": np.fmin(x, y), "max(x, y)": np.fmax(x, y), "clamp(x, y, z)": np.fmin(np.fmax(x, y), z),
        "saturate(x)": saturate(x), "sign(x)": (x > 0) * 1 - (x < 0), "step(x, y)": ~(y < x),
        "floor(x)": np.floor(x), "ceil(x)": np.ceil(x), "trunc(x)": np.trunc(x), "round(x)": np.rint(x),
        "frac(x)": np.minimum(x - np.floor(x), np.nextafter(F(1), F(0))), "modf(x, spare)": x - np.trunc(x),
        "isnan(x)": np.isnan(x), "isinf(x)": np.isinf(x), "isfinite(x)": np.isfinite(x),
        "(int)x": to_integer(x, -(2**31), 2**31 - 1), "(uint)x": to_integer(x, 0, 2**32 - 1),
        "f16tof32(f32tof16(x))": to_half(x),
    }  # fmt: skip
    return [
        *exact.items(),
        ("x / y", a / y, 2**-21, TINY, has_reciprocal),
        ("rcp(y)", 1 / wide(y), 2**-21, TINY),
        ("x % y", remainder(x, y), 0, TINY, has_reciprocal & ~(np.abs(a / y) > 2**22)),
        ("fmod(x, 0.3)", remainder(x, F(0.3)), 0, 0, ~(np.abs(a) > 2**21)),
        ("abs(x % y) >= abs(y) || (x % y) * sign(x) < 0", np.zeros_like(x)),
        ("sqrt(x)", np.sqrt(a), 2**-21),
        ("rsqrt(x)", 1 / np.sqrt(a), 2**-21),
        ("exp2(x)", np.exp2(a), 2**-20),
        ("exp(x)", np.exp(a), 2**-17),
        ("log2(x)", np.log2(a), 2**-20, 2**-20),
        ("log(x)", np.log(a), 2**-20, 2**-20),
        ("log10(x)", np.log10(a), 2**-20, 2**-20),
        ("ldexp(x, y)", x * flushed(np.exp2(y)), 2**-20, TINY),
        ("pow(x, y)", power(x, y), 2**-14, TINY, ~np.isclose(np.abs(y * np.log2(a)), 127, atol=1.5)),
        *[(f"pow(x, {n})", a**n, 2**-18, 4 * TINY, moderate) for n in (0, 1, 2, 3, 20, -1, -2)],
        ("pow(x, 2.5)", power(x, F(2.5)), 2**-14, TINY),
        ("sin(x)", np.sin(a), 0, 8e-4, small),
        ("cos(x)", np.cos(a), 0, 8e-4, small),
        ("tan(x)", np.tan(a), 1e-3, 8e-4, small),
        ("asin(x)", np.arcsin(a), 0, 8e-4),
        ("acos(x)", np.arccos(a), 0, 8e-4),
        ("atan(x)", np.arctan(a), 0, 1e-4),
        ("atan2(x, y)", np.arctan2(a + 0, y + 0), 0, 1e-4),
        ("sinh(x)", np.sinh(a), 2**-17, 2**-20),
        ("cosh(x)", np.cosh(a), 2**-17),
        ("tanh(x)", np.tanh(a), 0, 2**-19),
        ("degrees(x)", np.degrees(a), 2**-22),
        ("radians(x)", np.radians(a), 2**-22),
        ("mad(x, y, z)", a * y + z, 2**-22, np.abs(a * y) * 2**-22 + TINY, moderate),
        ("lerp(x, y, z)", a + z * wide(y - x), 2**-22, np.abs(a) * 2**-21 + TINY, moderate),
        ("dot(float2(x, y), float2(z, 1))", a * z + y, 2**-22, np.abs(a * z) * 2**-22 + TINY, moderate),
        ("smoothstep(x, y, z)", smoothstep(x, y, z), 0, 2**-19, ~(np.abs(y - x) > 2.0**126)),
        ("length(float2(x, y))", length, 2**-20, 0, moderate),
        ("normalize(float2(x, y)).x", a / length, 2**-20, TINY, moderate),
    ]


def word_cases(u, v, w):
    i, j = (word.astype(U).astype(np.int32).astype(np.int64) for word in (u, v))
    halves = (u & 0x3FFF).astype(np.uint16).view(np.float16)
    return list({
        "u + v": u + v, "u - v": u - v, "u * v": u * v, "-i": -i, "~u": ~u, "u & v": u & v,
        "u | v": u | v, "u ^ v": u ^ v,
        "u / v": divide(u, v), "u % v": np.where(v == 0, -1, u - divide(u, v) * v), "u % 7": u % 7, "u / 7": u // 7,
        "i / j": divide(i, j), "i % j": np.where(j == 0, -1, i - divide(i, j) * j), "i % 7": np.fmod(i, 7),
        "i / -2": divide(i, np.int64(-2)), "i % -2": np.fmod(i, -2),
        "u << v": u << (v & 31), "u >> v": u >> (v & 31), "i >> j": i >> (j & 31),
        "u < v": u < v, "i < j": i < j, "i >= j": i >= j, "i == j": i == j, "!u": u == 0,
        "min(u, v)": np.minimum(u, v), "max(i, j)": np.maximum(i, j), "abs(i)": np.abs(i), "sign(i)": np.sign(i),
        "clamp(u, v, w)": np.minimum(np.maximum(u, v), w), "mad(u, v, w)": u * v + w,
        "asuint((float)u)": u.astype(F).view(U), "asuint((float)i)": i.astype(F).view(U),
        "countbits(u) * 100000": each(int.bit_count, u) * 100000,
        "firstbithigh(u) << 20": each(lambda word: word.bit_length() - 1, u) << 20,
        "firstbithigh(i) + 70000": each(lambda word: max(word, ~word).bit_length() - 1, i) + 70000,
        "firstbitlow(u) ^ 0x70000": each(lambda word: (word & -word).bit_length() - 1, u) ^ 0x70000,
        "reversebits(u)": each(lambda word: int(f"{word:032b}"[::-1], 2), u),
        "(uint)(f16tof32(u & 0x3FFF) * 1048576.0 * 3)": wide(halves) * 3 * 2**20,
    }.items())  # fmt: skip


def evaluate(treadle, device, kind, declarations, operands, cases):
    """Gives a row of words for each case."""
    count = len(operands)
    stores = "".join(f"Out[{row * count} + id] = {case[0]};\n" for row, case in enumerate(cases))
    Path("sweep.hlsl").write_text(
        f"StructuredBuffer<{kind}3> In; RWStructuredBuffer<{kind}> Out;\n"
        "float Unless(float x, float y) { if (!(x <= y)) return 1; return 0; }\n"
        f"[numthreads(64, 1, 1)] void Main(uint id : SV_DispatchThreadID) {{\n"
        f"if (id >= {count}) return;\n{declarations}\n{stores}}}"
    )
    operands.tofile("in.bin")
    arguments = "In=in.bin", f"Out=zeros:{count * len(cases)}", "-o", "Out=out.bin"
    treadle("run", "sweep.hlsl", "--device", device, "--threads", count, *arguments)
    return np.fromfile("out.bin", operands.dtype).reshape(len(cases), count)


def describe(name, operands, got, want, is_wrong):
    used = [axis for axis, letters in enumerate(("xui", "yvj", "zw")) if set(letters) & set(re.findall(r"\w+", name))]
    lines = {
        f"{' '.join(map(str, operands[at, used]))} gives {got[at]!s}, not {want[at]!s}"
        for at in np.flatnonzero(is_wrong)
    }
    return [f"{name}: {len(lines)} wrong: " + "; ".join(sorted(lines)[:6])] if lines else []


@pytest.mark.parametrize("device", DEVICES)
def test_floats(treadle, device):
    treadle.need(device)
    operands = np.array(list(itertools.product(REALS, repeat=3)), F)
    cases = real_cases(*flushed(operands).T)
    declarations = "float x = In[id].x, y = In[id].y, z = In[id].z, spare;"
    results = flushed(evaluate(treadle, device, "float", declarations, operands, cases))

    def judge(got, name, want, relative=0, absolute=0, applies=True):
        want = flushed(want)
        is_near = np.isfinite(want) & (np.abs(wide(got) - want) <= relative * np.abs(wide(want)) + absolute)
        return describe(
            name, operands, got, want, applies & ~(is_near | (got == want) | np.isnan(got) & np.isnan(want))
        )

    faults = [line for got, case in zip(results, cases, strict=True) for line in judge(got, *case)]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("device", DEVICES)
def test_integers(treadle, device):
    treadle.need(device)
    operands = np.array(list(itertools.product(WORDS, repeat=3))).astype(U)
    cases = word_cases(*operands.astype(np.int64).T)
    declarations = "uint u = In[id].x, v = In[id].y, w = In[id].z; int i = u, j = v;"
    faults = []
    for got, (name, want) in zip(evaluate(treadle, device, "uint", declarations, operands, cases), cases, strict=True):
        words = want.astype(np.int64).astype(U)
        faults += describe(name, operands, got, words, got != words)
    assert not faults, "\n".join(faults)


def stored(name, bits, words):
    """What a channel of that many bits holds after a store, and how far from it a device may round."""
    x = flushed(words.view(F))
    if name.endswith("ui"):
        return np.minimum(words, 2**bits - 1), 0
    if name.endswith("i"):
        return np.clip(words.view(np.int32), -(2 ** (bits - 1)), 2 ** (bits - 1) - 1), 0
    if name == "rg11b10f":
        kept = np.uint16(0xFFFF << (15 - bits) & 0xFFFF)
        return np.where(np.isnan(x), x, (to_half(np.maximum(x, 0)).view(np.uint16) & kept).view(np.float16)), np.where(
            x < 2**-14, 2**-14, 0
        )  # Mesa flushes its denormals too
    if name.endswith("f"):
        return (x if bits == 32 else to_half(x)), 0
    is_signed = name.endswith("snorm")
    return np.clip(np.nan_to_num(x), -1 if is_signed else 0, 1), 0.6 / (2 ** (bits - is_signed) - 1)


FORMATS = [
    (f"{channels}{bits}{suffix}", [bits] * len(channels))
    for channels in ("r", "rg", "rgba")
    for bits, suffixes in ((8, ("", "-snorm", "ui", "i")), (16, ("", "-snorm", "ui", "i", "f")), (32, ("ui", "i", "f")))
    for suffix in suffixes
] + [("rgb10a2", [10, 10, 10, 2]), ("rgb10a2ui", [10, 10, 10, 2]), ("rg11b10f", [11, 11, 10])]


@pytest.mark.parametrize("device", DEVICES)
def test_formats(treadle, device):
    """One kernel stores to each format, and another loads what it stored."""
    treadle.need(device)
    reals = np.array([*REALS, 0.999, 1.0009, 6e-5, 1e-7, 65000], F).view(U)
    inputs = {"float": reals, "uint": np.resize(np.array(WORDS).astype(U), len(reals))}
    inputs["int"] = inputs["uint"]
    kinds = ["uint" if name.endswith("ui") else "int" if name.endswith("i") else "float" for name, _ in FORMATS]
    source, resources, steps = "", "", ""
    for kind, words in inputs.items():
        words.tofile(f"{kind}.bin")
        source += f"StructuredBuffer<{kind}> In_{kind}; RWStructuredBuffer<{kind}4> Out_{kind};\n"
        resources += f"  In_{kind}: {kind}.bin\n  Out_{kind}: zeros:{len(reals) * len(FORMATS)}\n"
        source += f"RWTexture2D<{kind}4> To_{kind}; Texture2D<{kind}4> From_{kind}; uint first_{kind};\n"
        head = f"[numthreads({len(reals)}, 1, 1)] void %s_{kind}(uint i : SV_GroupIndex)"
        source += head % "Store" + f" {{ To_{kind}[uint2(i, 0)] = In_{kind}[i]; }}\n"
        source += head % "Load" + f" {{ Out_{kind}[first_{kind} + i] = From_{kind}[uint2(i, 0)]; }}\n"
    for row, ((name, _), kind) in enumerate(zip(FORMATS, kinds, strict=True)):
        resources += f"  T{row}: zeros:{len(reals)}x1:{name}\n"
        steps += f"  - {{dispatch: Store_{kind}, groups: [1], bind: {{To_{kind}: T{row}}}}}\n"
        steps += f"  - {{dispatch: Load_{kind}, groups: [1], bind: {{From_{kind}: T{row}}}, "
        steps += f"set: {{first_{kind}: {row * len(reals)}}}}}\n"
    steps += "".join(f"  - save: {{Out_{kind}: out-{kind}.bin}}\n" for kind in inputs)
    Path("formats.hlsl").write_text(source)
    Path("formats.yaml").write_text(f"shader: formats.hlsl\nresources:\n{resources}steps:\n{steps}")
    treadle("run", "formats.yaml", "--device", device)

    faults = []
    for row, ((name, widths), kind) in enumerate(zip(FORMATS, kinds, strict=True)):
        dtype = {"float": F, "uint": U, "int": np.int32}[kind]
        texels = np.fromfile(f"out-{kind}.bin", dtype).reshape(len(FORMATS), -1, 4)[row]
        for channel, got in enumerate(texels.T):
            absent = np.full(len(got), channel == 3), 0
            want, slack = stored(name, widths[channel], inputs[kind]) if channel < len(widths) else absent
            is_right = (
                (np.abs(wide(got) - want) <= np.maximum(slack, TINY)) | (got == want) | np.isnan(got) & np.isnan(want)
            )
            faults += describe(f"x in {name}[{channel}]", inputs[kind].view(dtype)[:, None], got, want, ~is_right)
    assert not faults, "\n".join(faults)
