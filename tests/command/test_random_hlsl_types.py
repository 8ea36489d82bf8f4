"""Seeded random HLSL mixes numbers of every width, and must leave what NumPy computes from the same tree.

Parts of it are constants, so the front end's folding is held to the same results.
TREADLE_RANDOM_SEEDS=FIRST,COUNT tries other seeds.
"""

import math
import operator
import os
import random
from pathlib import Path

import numpy as np
import pytest

FIRST, COUNT = map(int, os.environ.get("TREADLE_RANDOM_SEEDS", "0,8").split(","))
THREADS = 40
# In the order in which one wins over another.
TYPES = {
    "int16_t": np.int16,
    "uint16_t": np.uint16,
    "int": np.int32,
    "uint": np.uint32,
    "int64_t": np.int64,
    "uint64_t": np.uint64,
    "float16_t": np.float16,
    "float": np.float32,
    "double": np.float64,
}
NAMES = list(TYPES)
INTEGERS = NAMES[:6]
RECORD = np.dtype([(f"v_{name}", kind) for name, kind in TYPES.items()], align=True)


def bits(name):
    return 8 * np.dtype(TYPES[name]).itemsize


def convert(x, name):
    """Integers are Python's, and wrap; a float that becomes one is held to its range."""
    if name not in INTEGERS:
        return (
            np.array(x, np.int64 if x < 0 else np.uint64).astype(TYPES[name])[()] if type(x) is int else TYPES[name](x)
        )
    limits = np.iinfo(TYPES[name])
    if type(x) is not int:
        return 0 if math.isnan(x) else int(min(max(float(x), limits.min), limits.max))
    return (x - limits.min) % 2 ** bits(name) + limits.min


def quotient(x, y):
    return -1 if y == 0 else abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


ON_ALL = {"({} + {})": operator.add, "({} - {})": operator.sub, "({} * {})": operator.mul}
ON_INTEGERS = {
    **ON_ALL,
    "({} / {})": quotient,
    "({} % {})": lambda x, y: x - y * quotient(x, y) if y else -1,
    "({} ^ {})": operator.xor,
    "({} & {})": operator.and_,
    "min({}, {})": min,
    "max({}, {})": max,
}
ON_REALS = {**ON_ALL, "({} / {})": operator.truediv}
ON_BITS = {
    "countbits({})": lambda x, width: (x % 2**width).bit_count(),
    "firstbithigh({})": lambda x, width: (~x if x < 0 else x).bit_length() - 1,
    "firstbitlow({})": lambda x, width: (x & -x).bit_length() - 1,
}


class Generator:
    """An expression is its text, its type, and a function of one thread's variables."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def number(self, name):
        if name not in INTEGERS:
            return convert(self.random.uniform(-1, 1) * self.random.choice([2, 300, 6e4]), name)
        edge = 2 ** self.random.randrange(65) + self.random.randrange(-1, 2)
        return convert(self.random.choice([self.random.randrange(-9, 9), edge, self.random.getrandbits(64)]), name)

    def leaf(self, names):
        name = self.random.choice(names)
        if self.random.randrange(3):
            return f"r.v_{name}", name, lambda t: t[name]
        x = self.number(name)
        return f"{name}({x % 2**64}ull)" if name in INTEGERS else f"{name}({float(x)!r}L)", name, lambda t: x

    def meet(self, names, depth):
        (a, first, x), (b, second, y) = self.value(names, depth), self.value(names, depth)
        name = max(first, second, key=NAMES.index)
        if name.startswith("int") and "u" in (first[0], second[0]):
            name = f"u{name}"  # unlike in C, even where the signed one is wider
        return a, b, name, lambda t: (convert(x(t), name), convert(y(t), name))

    def condition(self, depth):
        a, b, _, both = self.meet(NAMES, depth)
        sign, compare = self.random.choice([("<", operator.lt), (">=", operator.ge), ("!=", operator.ne)])
        return f"{a} {sign} {b}", lambda t: compare(*both(t))

    def value(self, names, depth):
        pick = self.random.randrange(9) if depth else 0
        if pick == 0:
            return self.leaf(names)
        if pick == 1:
            (text, _, x), name = self.value(NAMES, depth - 1), self.random.choice(names)
            return f"(({name}){text})", name, lambda t: convert(x(t), name)
        if pick == 2:
            (a, name, x), (b, _, y) = self.value(INTEGERS, depth - 1), self.value(INTEGERS, 0)
            sign, shift = self.random.choice([("<<", operator.lshift), (">>", operator.rshift)])
            return f"({a} {sign} {b})", name, lambda t: convert(shift(x(t), y(t) % bits(name)), name)
        if pick == 3:
            (text, name, x), (form, count) = self.value(INTEGERS, depth - 1), self.random.choice(list(ON_BITS.items()))
            return f"((int){form.format(text)})", "int", lambda t: count(x(t), bits(name))
        a, b, name, both = self.meet(names, depth - 1)
        if pick == 4:
            test, holds = self.condition(0)
            return f"({test} ? {a} : {b})", name, lambda t: both(t)[0 if holds(t) else 1]
        form, apply = self.random.choice(list((ON_INTEGERS if name in INTEGERS else ON_REALS).items()))
        if name in INTEGERS and form[4] in "/%":
            b = f"({b} ^ (int16_t)zero)"  # a constant zero would be an error
            form = form.format(f"({name}){{}}", f"({name}){{}}")
        return form.format(a, b), name, lambda t: convert(apply(*both(t)), name)

    def statement(self, depth):
        pick = self.random.randrange(4) if depth else 3
        if pick > 1:
            name = self.random.choice(NAMES)
            text, _, x = self.value(self.random.choice([NAMES, INTEGERS, [name]]), 3)
            return f"r.v_{name} = {text};", lambda t: t.update({name: convert(x(t), name)})
        parts = [self.statement(depth - 1) for _ in range(2)]
        body = "{\n" + "\n".join(text for text, _ in parts) + "\n}"
        test, holds = self.condition(1)
        trips = (lambda t: int(holds(t))) if pick else (lambda t: t["i"] % 3)
        head = f"if ({test})" if pick else f"for (uint k{depth} = 0; k{depth} < i % 3; k{depth}++)"
        return f"{head} {body}", lambda t: [run(t) for _ in range(trips(t)) for _, run in parts]

    def program(self):
        """Returns the source, the records that it takes, and those that it must leave after each statement."""
        statements = [self.statement(2) for _ in range(10)]
        members = " ".join(f"{name} v_{name};" for name in NAMES)
        source = "\n".join(
            [
                f"struct Record {{ {members} }};",
                "StructuredBuffer<Record> In; RWStructuredBuffer<Record> Out; int zero;",
                f"[numthreads({THREADS}, 1, 1)] void Main(uint i : SV_DispatchThreadID) {{ precise Record r;",
                *(f"r = In[i]; {text} Out[i * 10 + {n}] = r;" for n, (text, _) in enumerate(statements)),
                "}",
            ]
        )
        given, wanted = [tuple(self.number(name) for name in NAMES) for _ in range(THREADS)], []
        for i, record in enumerate(given):
            for _, run in statements:
                t = dict(zip(NAMES, record, strict=True), i=i)
                run(t)
                wanted.append(tuple(t[name] for name in NAMES))
        return source, np.array(given, RECORD), np.array(wanted, RECORD)


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_a_random_program_leaves_what_numpy_computes(treadle, seed):
    with np.errstate(all="ignore"):
        source, given, wanted = Generator(seed).program()
    Path("random.hlsl").write_text(source)
    given.tofile("in.bin")
    values = ["In=in.bin", f"Out=zeros:{len(wanted)}", "zero=0", "-o", "Out=out.bin"]
    treadle("run", "random.hlsl", "--threads", THREADS, *values)
    found = np.fromfile("out.bin", RECORD)
    for name in RECORD.names:
        np.testing.assert_array_equal(found[name], wanted[name], name)
