"""Seeded random HLSL goes through the whole pipeline, and must leave what Python computes from the same tree.

Each piece is made as its text and a function that runs it for one thread.
TREADLE_RANDOM_SEEDS=FIRST,COUNT tries other seeds.
"""

import operator
import os
import random
from pathlib import Path

import numpy as np
import pytest

FIRST, COUNT = map(int, os.environ.get("TREADLE_RANDOM_SEEDS", "0,16").split(","))
THREADS, INPUTS, ROW, LOCAL, NAMES = 192, 300, 8, 70, "abcd"
WORD = 0xFFFFFFFF


def signed(x):
    return x - (x >> 31 << 32)


OPERATORS = {
    "({} + {})": operator.add,
    "({} - {})": operator.sub,
    "({} * {})": operator.mul,
    "({} ^ {})": operator.xor,
    "({} & {})": operator.and_,
    "({} >> ({} & 7u))": lambda x, y: x >> (y & 7),
    "({} / ({} | 1u))": lambda x, y: x // (y | 1),
    "({} % ({} | 3u))": lambda x, y: x % (y | 3),
    "min({}, {})": min,
    "(uint)max((int){}, (int){})": lambda x, y: max(signed(x), signed(y)),
}
COMPARISONS = {
    "{} < {}": operator.lt,
    "{} >= {}": operator.ge,
    "(int){} <= (int){}": lambda x, y: signed(x) <= signed(y),
    "({} & 3u) == ({} & 3u)": lambda x, y: x & 3 == y & 3,
    "(({} ^ {}) & 1u) != 0": lambda x, y: (x ^ y) & 1,
}


class Generator:
    """A statement's function returns None, or the word by which it leaves: break, continue or return."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.inputs = [
            self.random.choice([self.random.randrange(9), self.random.getrandbits(32)]) for _ in range(INPUTS)
        ]
        self.functions, self.counters, self.budget = [], [], 0

    def pair(self, table, depth):
        form, apply = self.random.choice(list(table.items()))
        (left, x), (right, y) = self.value(depth), self.value(depth)
        return form.format(left, right), lambda t: apply(x(t), y(t)) & WORD

    def value(self, depth=2):
        pick = self.random.randrange(9 if depth else 4)
        if pick == 0:
            number = self.random.choice([0, 1, 2, 3, 5, 16, 31, 100, WORD])
            return f"{number}u", lambda t: number
        if pick < 4:
            name = self.random.choice([NAMES, ["i", "i", "group"], self.counters or ["i"]][pick - 1])
            return name, lambda t: t[name]
        if pick > 6:
            return self.pair(OPERATORS, depth - 1)
        text, x = self.value(depth - 1)
        if pick == 4:
            return f"In[{text} % 320u]", lambda t: self.inputs[x(t) % 320] if x(t) % 320 < INPUTS else 0
        if pick == 5:
            return f"own[{text} % {LOCAL}u]", lambda t: t["own"][x(t) % LOCAL]
        (test, holds), (other, y) = self.pair(COMPARISONS, 0), self.value(depth - 1)
        return f"({test} ? {text} : {other})", lambda t: x(t) if holds(t) else y(t)

    def assignment(self):
        name, (text, x) = self.random.choice(NAMES), self.value()
        factor = self.random.choice([0, 1, 3])
        return f"{name} = {name} * {factor}u + {text};", lambda t: t.update({name: (t[name] * factor + x(t)) & WORD})

    def store(self):
        (place, where), (text, x) = self.value(1), self.value()
        if self.random.randrange(2):
            return f"own[{place} % {LOCAL}u] = {text};", lambda t: operator.setitem(t["own"], where(t) % LOCAL, x(t))
        return f"Out[i * {ROW} + 4 + {place} % 4u] = {text};", lambda t: operator.setitem(t["out"], where(t) % 4, x(t))

    def copy(self):
        place, where = self.value(1)

        def run(t):
            t["a"] = t["own"][where(t) % LOCAL]
            t["own"][:] = [t["b"]] * LOCAL

        return f"{{ uint old[{LOCAL}] = own; a = old[{place} % {LOCAL}u]; own = (uint[{LOCAL}])b; }}", run

    def branch(self, exits, depth):
        test, holds = self.pair(COMPARISONS, 1)
        (yes, first), (no, second) = self.block(exits, depth, 0.5), self.block(exits, depth, 0.2, least=0)
        return f"if ({test}) {yes} else {no}", lambda t: first(t) if holds(t) else second(t)

    def loop(self, exits, depth):
        name, (bound, trips) = f"k{self.budget}", self.value(self.random.randrange(2))
        most, tests_last = self.random.choice([3, 5, 12]), self.random.randrange(4) == 0
        self.counters.append(name)
        body, run_body = self.block(["break", "break", "continue", "return"], depth, 0.05)
        self.counters.pop()

        def run(t):
            for trip in range(max(trips(t) % most, tests_last)):
                t[name] = trip
                way = run_body(t)
                if way in ("break", "return"):
                    return None if way == "break" else way
            return None

        head = f"uint {name} = 0, end{name} = {bound} % {most}u;"
        if tests_last:
            return f"{{ {head} do {body} while (++{name} < end{name}); }}", run
        return f"{{ {head} {self.random.choice(['', '[loop]'])} for (; {name} < end{name}; {name}++) {body} }}", run

    def switch(self, exits, depth):
        count, (selector, select) = self.random.choice([2, 4, 40]), self.value(1)
        labels = [*self.random.sample(range(count + 2), count), "default"]
        self.random.shuffle(labels)
        bodies, text = {}, ""
        for label in reversed(labels):
            if not text or self.random.randrange(4):
                body, run_body = self.block([*exits, "break"], depth if count < 9 else 0, 0.2)
                text = f"{body} break;\n{text}"
            bodies[label], text = run_body, f"{'' if label == 'default' else 'case '}{label}: {text}"

        def run(t):
            way = bodies.get(select(t) % (count + 2), bodies["default"])(t)
            return None if way == "break" else way

        return f"switch ({selector} % {count + 2}u) {{\n{text}}}", run

    def call(self, exits, depth):
        counters, self.counters = self.counters, []
        body, run_body = self.block(["return"], depth, 0)
        self.counters, name = counters, f"f{len(self.functions)}"
        parameters = ", ".join(f"inout uint {each}" for each in NAMES)
        self.functions.append(f"void {name}(uint i, uint group, {parameters}) {body}")
        return f"{name}(i, group, {', '.join(NAMES)});", lambda t: run_body(t) and None

    def statement(self, exits, depth):
        self.budget -= 1
        if depth and self.budget > 0 and self.random.randrange(3):
            kinds = [self.branch, self.loop, self.switch, self.call]
            return self.random.choices(kinds, [8, 4, 1, 1])[0](exits, depth - 1)
        return self.random.choices([self.assignment, self.store, self.copy], [20, 5, 0.3])[0]()

    def block(self, exits, depth, leaving, least=1):
        parts = [self.statement(exits, depth) for _ in range(self.random.randint(least, 3 if depth else 1))]
        if self.random.random() < leaving:
            way = self.random.choice(exits)
            parts.append((f"{way};", lambda t: way))
        text = "{\n" + "\n".join(text for text, _ in parts) + "\n}"
        return text, lambda t: next(filter(None, (run(t) for _, run in parts)), None)

    def program(self):
        """Returns the source, and what it must leave."""
        self.budget = self.random.choice([8, 20, 40])
        calls = [self.call([], 5) for _ in range(2)]
        source = "\n".join(
            [
                f"StructuredBuffer<uint> In; RWStructuredBuffer<uint> Out; static uint own[{LOCAL}];",
                *self.functions,
                "[numthreads(64, 1, 1)] void Main(uint i : SV_DispatchThreadID, uint group : SV_GroupID) {",
                "uint a = 1, b = i, c = group, d = In[i];",
                self.random.choice(["", "", "GroupMemoryBarrierWithGroupSync();"]).join(text for text, _ in calls),
                *(f"Out[i * {ROW} + {place}] = {name};" for place, name in enumerate(NAMES)),
                "}",
            ]
        )
        rows = []
        for i in range(THREADS):
            t = dict(i=i, group=i // 64, a=1, b=i, c=i // 64, d=self.inputs[i], own=[0] * LOCAL, out=[0] * 4)
            for _, run in calls:
                run(t)
            rows += [t[name] for name in NAMES] + t["out"]
        return source, rows


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_a_random_program_leaves_what_python_computes(treadle, seed):
    generator = Generator(seed)
    source, wanted = generator.program()
    Path("random.hlsl").write_text(source)
    np.array(generator.inputs, np.uint32).tofile("in.bin")
    values = ["In=in.bin", f"Out=zeros:{THREADS * ROW}", "-o", "Out=out.bin"]
    treadle("run", "random.hlsl", "--threads", THREADS, *values)
    assert np.fromfile("out.bin", np.uint32).tolist() == wanted
