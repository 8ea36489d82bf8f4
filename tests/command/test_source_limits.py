"""A shader past each limit of docs/languages.md is refused with a message that names its file."""

from pathlib import Path

import pytest

GLSL = "#version 450\nlayout(local_size_x = 1) in;\nlayout(std430) buffer B { float x; };\n"
MANY = 20000


def doubling(first, step, count):
    """`step` makes level {n} from two of level {m}."""
    return first + "".join(step.format(n=n, m=n - 1) for n in range(1, count + 1))


MACROS = doubling("#define M0 x\n", "#define M{n} M{m} M{m}\n", 40)
CALLS = doubling("void f0() { x *= x; }\n", "void f{n}() {{ f{m}(); f{m}(); }}\n", 40)
CHAIN = doubling("void f0() { x *= x; }\n", "void f{n}() {{ f{m}(); }}\n", 200)
STRUCTS = doubling("struct S0 { float a; };\n", "struct S{n} {{ S{m} a, b; }};\n", 40)

CASES = {
    "pastes.hlsl": lambda: "#define P(a) a##a\n#define D(a) P(a)\n" + "D(" * 50 + "x" + ")" * 50,
    "arguments.hlsl": lambda: "#define F(a) a\n" + "F(" * 300 + ")" * 300,
    "condition.hlsl": lambda: "#if " + "(" * MANY + "1" + ")" * MANY + "\n#endif",
    "self.hlsl": lambda: '#include "self.hlsl"\n',
    "kernels.compute": lambda: "#pragma kernel Main\n" * 1025,
    "keywords.compute": lambda: "#pragma multi_compile A B\n" * 257,
    "size.comp": lambda: " " * (16 << 20) + GLSL,
    "macros.comp": lambda: GLSL + MACROS + "M40",
    "self.comp": lambda: GLSL + '#include "self.comp"\n',
    "brackets.comp": lambda: GLSL + "void main() { x = " + "(" * MANY + "x" + ")" * MANY + "; }",
    "sum.comp": lambda: GLSL + "void main() { x = x" + " + x" * MANY + "; }",
    "commas.comp": lambda: GLSL + "void main() { if (x" + ", x" * MANY + " > 0) x = 1; }",
    "calls.comp": lambda: GLSL + CALLS + "void main() { f40(); }",
    "chain.comp": lambda: GLSL + CHAIN + "void main() { f200(); }",
    "structs.comp": lambda: GLSL + STRUCTS + "void main() { S40 s; }",
    "array.comp": lambda: GLSL + "void main() { float a[1 << 28]; x = a[int(x)]; }",
    "blocks.comp": lambda: GLSL + "void main() {" + "if (x > 0) x = 0;" * (MANY // 2) + "}",
    "else.comp": lambda: GLSL + "void main() {" + "if (x > 0) x = 0; else " * 300 + "; }",
}


@pytest.mark.parametrize("name", CASES)
def test_a_shader_past_a_limit_is_refused(treadle, name):
    Path(name).write_text(CASES[name]())
    message = treadle("info", name, code=2).stderr
    assert name in message.splitlines()[0]
    assert "limit" in message.splitlines()[0]


def test_a_long_list_is_no_deep_expression(treadle):
    numbers = ", ".join(f"-{n}." for n in range(2100))
    Path("table.comp").write_text(f"{GLSL} const float t[] = {{{numbers}}}; void main() {{ x = t[int(x)]; }}")
    assert treadle.json("info", "table.comp")["diagnostics"] == []
