"""Seeded random GLSL programs over numbers of every width, against Python's integers and NumPy's floats.

Each thread reads one struct and writes another, in scalar layout, so narrow fields lie beside wide ones.
"""

import math
import operator
import os
import platform
import random
import re
import subprocess
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

THREADS = 61
STATEMENTS = 120
SEEDS = range(int(os.environ.get("TREADLE_SEEDS", "3")))
INTEGERS = {f"{sign}int{bits}_t": np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)}
REALS = {f"float{bits}_t": np.dtype(f"float{bits}") for bits in (16, 32, 64)}
TYPES = INTEGERS | REALS
SETS = ["avx512", "avx2", "sse2"] if platform.machine() in ("x86_64", "AMD64") else ["neon"]


def bits_of(name):
    return 8 * TYPES[name].itemsize


def wrap(name, x):
    low = int(np.iinfo(TYPES[name]).min)
    return (x - low) % 2 ** bits_of(name) + low


def nearest(name, x):
    """One rounding, of an integer or a double. A float's denormals are flushed."""
    if isinstance(x, int):
        spare = 2 ** max(abs(x).bit_length() - np.finfo(TYPES[name]).nmant - 1, 0)
        x = float(round(Fraction(x, spare)) * spare)
    rounded = float(TYPES[name].type(x))
    return math.copysign(0, x) if name == "float32_t" and abs(rounded) < 2**-126 else rounded


def convert(name, x):
    if name in REALS:
        return nearest(name, x)
    if isinstance(x, int):
        return wrap(name, x)
    limits = np.iinfo(TYPES[name])
    return 0 if math.isnan(x) else int(min(max(x, int(limits.min)), int(limits.max)))


def quotient(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


def pick_input(rng, name):
    if name in REALS:
        edges = [0, -0.0, 1, -1, 0.1, 2**-24, 2**-14, 1 + 2**-11, 1 + 2**-11 + 2**-40, 65504, 65520, 2**31, -(2**63)]
        usual = rng.uniform(-1, 1) * 2 ** rng.choice([0, 3, 8, 14, 40, 64])
        return nearest(name, float(rng.choice([*edges, math.inf, math.nan]) if rng.random() < 0.3 else usual))
    edge = rng.choice([1, -1]) * 2 ** rng.choice([0, 7, 8, 15, 24, 31, 32, 53, 63]) + rng.choice([-1, 0, 1])
    return wrap(name, edge if rng.random() < 0.4 else rng.getrandbits(rng.randint(1, 64)))


def integer_operations(name):
    """Each is a GLSL expression of a and b, and its value before wrapping."""
    bits, nonzero = bits_of(name), f"(b == {name}(0) ? {name}(3) : b)"
    return [
        ("a + b", operator.add),
        ("a - b", operator.sub),
        ("a * b", operator.mul),
        ("(a & b) ^ ~a", lambda a, b: (a & b) ^ ~a),
        ("-a | b", lambda a, b: -a | b),
        (f"a / {nonzero}", lambda a, b: quotient(a, b or 3)),
        (f"a % {nonzero}", lambda a, b: a % (b or 3)),
        (f"a / {name}(16)", lambda a, b: quotient(a, 16)),
        (f"a << (b & {name}({bits - 1}))", lambda a, b: a << b % bits),
        (f"a >> (b & {name}({bits - 1}))", lambda a, b: a >> b % bits),
        (f"a >> {bits // 2} ^ b << {bits - 3}", lambda a, b: a >> bits // 2 ^ b << bits - 3),
        ("min(a, b)", min),
        ("max(a, b)", max),
        ("int(a < b) + 2 * int(a >= b) + 4 * int(a == b)", lambda a, b: (a < b) + 2 * (a >= b) + 4 * (a == b)),
        *([("abs(a) + sign(b)", lambda a, b: abs(a) + (b > 0) - (b < 0))] if name[0] == "i" else []),
    ]


def real_operations(name):
    def then(first, second):
        return lambda a, b: second(np.float64(nearest(name, first(a, b))), b)

    return [
        ("a + b", operator.add),
        ("a - b", operator.sub),
        ("a * b + b", then(operator.mul, operator.add)),
        ("a / b", operator.truediv),
        ("sqrt(abs(a))", lambda a, b: np.sqrt(abs(a))),
        ("floor(a) - b", lambda a, b: np.floor(a) - b),
        ("a < b ? a : -b", lambda a, b: a if a < b else -b),
    ]


class Program:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        names = [*TYPES, *TYPES]
        self.rng.shuffle(names)
        self.values = [(name, [pick_input(self.rng, name) for _ in range(THREADS)]) for name in names]
        self.input_count = len(names)
        self.lines = [f"{name} v{i} = inputs[id].v{i};" for i, name in enumerate(names)]
        for _ in range(STATEMENTS):
            self.rng.choice([self.operate] * 5 + [self.convert] * 2 + [self.repack, self.iterate])()

    def pick(self, name):
        index = self.rng.choice([i for i, (other, _) in enumerate(self.values) if other == name])
        return f"v{index}", self.values[index][1]

    def define(self, name, code, values):
        self.lines.append(f"precise {name} v{len(self.values)}; {{ {code.replace('@', f'v{len(self.values)}')} }}")
        self.values.append((name, values))

    def operation(self, name):
        if name in INTEGERS:
            code, compute = self.rng.choice(integer_operations(name))
            return code, lambda a, b: wrap(name, compute(a, b))
        code, compute = self.rng.choice(real_operations(name))
        return code, lambda a, b: nearest(name, compute(np.float64(a), np.float64(b)))

    def operate(self):
        name = self.rng.choice(list(TYPES))
        (a, xs), (b, ys), (code, compute) = self.pick(name), self.pick(name), self.operation(name)
        self.define(name, f"{name} a = {a}, b = {b}; @ = {name}({code});", list(map(compute, xs, ys)))

    def iterate(self):
        """Through an array that a loop indexes, whose trips differ between threads."""
        name = self.rng.choice(list(TYPES))
        (a, xs), (b, ys), (code, compute) = self.pick(name), self.pick(name), self.operation(name)
        values = list(xs)
        for thread in range(THREADS):
            for _ in range(thread % 4):
                values[thread] = compute(values[thread], ys[thread])
        size = self.rng.choice([4, 12])
        loop = f"for (uint i = 0; i < id % 4; i++) {{ {name} a = t[i]; t[i + 1] = {name}({code}); }}"
        self.define(name, f"precise {name} t[{size}], b = {b}; t[0] = {a}; {loop} @ = t[id % 4];", values)

    def convert(self):
        name, (source, xs) = self.rng.choice(list(TYPES)), self.pick(self.rng.choice(list(TYPES)))
        self.define(name, f"@ = {name}({source});", [convert(name, x) for x in xs])

    def repack(self):
        bits, piece = self.rng.choice([(16, 8), (32, 8), (32, 16), (64, 16), (64, 32)])
        name, (source, xs) = f"uint{bits}_t", self.pick(f"uint{bits}_t")
        swizzle = "yx" if bits == 2 * piece else "yzwx"
        values = [wrap(name, x >> piece | x << bits - piece) for x in xs]
        self.define(name, f"@ = pack{bits}(unpack{piece}({source}).{swizzle});", values)

    def rows(self, count):
        rows = np.zeros(THREADS, np.dtype([(f"v{i}", TYPES[self.values[i][0]]) for i in range(count)], align=True))
        for i in range(count):
            rows[f"v{i}"] = np.array(self.values[i][1], TYPES[self.values[i][0]])
        return rows

    def source(self):
        fields = [f"{name} v{i};" for i, (name, _) in enumerate(self.values)]
        return "\n".join(
            [
                "#version 450",
                "#extension GL_EXT_shader_explicit_arithmetic_types : require",
                "#extension GL_EXT_scalar_block_layout : require",
                f"layout(local_size_x = {THREADS}) in;",
                f"struct Given {{ {' '.join(fields[: self.input_count])} }};",
                f"struct Found {{ {' '.join(fields)} }};",
                "layout(scalar, binding = 0) readonly buffer Inputs { Given inputs[]; };",
                "layout(scalar, binding = 1) buffer Outputs { Found outputs[]; };",
                "void main() { uint id = gl_GlobalInvocationID.x;",
                *self.lines,
                *(f"outputs[id].v{i} = v{i};" for i in range(len(self.values))),
                "}",
            ]
        )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mode", [*SETS, "checked"])
def test_random_programs(treadle, seed, mode):
    environment = os.environ | ({} if mode == "checked" else {"TREADLE_ISA": mode})
    treadle.need("cpu", env=environment)
    with np.errstate(all="ignore"):
        program = Program(seed)
    wanted = program.rows(len(program.values))
    Path("random.comp").write_text(program.source())
    Path("inputs.bin").write_bytes(program.rows(program.input_count).tobytes())
    Path("random.yaml").write_text(f"""
shader: random.comp
resources: {{Inputs: inputs.bin, Outputs: {{count: {THREADS}}}}}
steps: [{{dispatch: main, groups: [1]}}, {{save: {{Outputs: outputs.bin}}}}]
""")
    command = [treadle.path, "check" if mode == "checked" else "run", "random.yaml"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode in (0, 1), done.stderr
    assert set(re.findall(r"\[([a-z-]+)\]$", done.stderr, re.M)) <= {"nan", "undefined", "precision"}, done.stderr
    found = np.frombuffer(Path("outputs.bin").read_bytes(), wanted.dtype)
    for name, line in zip(wanted.dtype.names, program.lines, strict=True):
        np.testing.assert_array_equal(found[name], wanted[name], line)
