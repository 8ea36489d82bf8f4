"""Numbers of 8 to 64 bits, heaps and addresses, through files, constants, jobs and `call`."""

from pathlib import Path

import numpy as np
import pytest

HEAD = "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\nlayout(local_size_x = 1) in;\n"
RECORD = np.dtype([("a", "u8"), ("b", "i8"), ("c", "f2"), ("d", "i2"), ("e", "u1"), ("f", "i1")])
ROWS = [(2**64 - 2, -(2**63), 0.1, -32768, 255, -128), (2**53 + 1, 2**63 - 1, -65504, 32767, 0, 127)]
TEXT = "a,b,c,d,e,f\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS)
RUN = ["run", "wide.comp", "--groups", "1"]


@pytest.fixture(autouse=True)
def shader(treadle):
    Path("wide.comp").write_text(
        HEAD + "struct R { uint64_t a; int64_t b; float16_t c; int16_t d; uint8_t e; int8_t f; };\n"
        "layout(binding = 0, std430) buffer B { R items[]; };\nlayout(binding = 1) uniform U { uint64_t add; };\n"
        "void main() { items[0].a += add; }\n"
    )
    Path("in.csv").write_text(TEXT)


def test_csv_and_npy_keep_every_value(treadle):
    assert treadle(*RUN, "B=in.csv", "-o", "B", "-o", "B=out.npy").stdout == TEXT
    assert np.load("out.npy").tobytes() == np.array(ROWS, RECORD).tobytes()
    Path("point.csv").write_text(TEXT.replace(str(2**53 + 1), f"{2**53 + 1}.0"))
    assert treadle(*RUN, "B=point.csv", "-o", "B").stdout == TEXT
    np.save("big.npy", np.array(ROWS, RECORD).astype(RECORD.newbyteorder(">")))
    assert treadle(*RUN, "B=big.npy", "-o", "B").stdout == TEXT
    assert treadle.json(*RUN, "B=in.csv", "add=1", "-o", "B.a")["outputs"][0]["rows"] == [[2**64 - 1], [2**53 + 1]]


@pytest.mark.parametrize(
    ("column", "value"), [(0, 2**64), (0, -1), (1, 2**63), (1, -(2**63) - 1), (2, 70000), (3, 32768), (5, -129)]
)
def test_a_value_just_out_of_range_is_refused(treadle, column, value):
    row = ",".join(str(value if i == column else 0) for i in range(6))
    assert f"does not fit '{'abcdef'[column]}'" in treadle(*RUN, f"B={row}", code=2).stderr


def test_expectations_tell_neighbours_apart(treadle):
    def expect(entries, code):
        Path("job.yaml").write_text(
            "shader: wide.comp\nresources: {B: in.csv}\nsteps:\n"
            f"- {{repeat: 2, steps: [{{dispatch: main, groups: 1, set: {{add: {{from: {2**63}, step: 1}}}}}}]}}\n"
            f"- expect: {{{entries}}}"
        )
        return treadle("run", "job.yaml", code=code).stderr

    expect(f"B.a: [{2**64 - 1}, {2**53 + 1}], B.b: {{sum: -1, sorted: true}}, B.c: [0.1, -65504]", 0)
    assert f"wanted {2**53}, got {2**53 + 1}" in expect(f"B.a: [{2**64 - 1}, {2**53}]", 1)
    expect(f"B.a: {{max: {2**64 - 2}}}", 1)


def test_call_takes_and_prints_wide_numbers(treadle):
    Path("f.hlsl").write_text(
        "uint64_t step; uint64_t Next(uint64_t x) { return x + step; } int Next(int x) { return -x; }\n"
        "half Third(half x) { return x / 3; }"
    )
    assert treadle("call", "f.hlsl", "Next", 2**53 + 1, f"step={2**63 + 2}").stdout == f"{2**63 + 2**53 + 3}\n"
    assert treadle("call", "f.hlsl", "Next", 5).stdout == "-5\n"
    assert treadle("call", "f.hlsl", "Third", 1, "--16bit-types").stdout == f"{np.float16(1) / np.float16(3)!s}\n"


def test_a_job_stores_addresses(treadle):
    Path("a.comp").write_text(
        HEAD + "#extension GL_EXT_buffer_reference : require\n"
        "layout(buffer_reference, buffer_reference_align = 4) buffer Cell { float value; };\n"
        "layout(binding = 0) buffer Table { Cell cells[]; }; layout(push_constant) uniform P { Cell sum; };\n"
        "void main() { sum.value = cells[0].value + cells[1].value; }\n"
    )
    Path("job.yaml").write_text(
        "shader: a.comp\nresources: {Table: [In.address, In.address+8], In: {as: float, data: [1, 2, 4]},\n"
        "  Out: {as: float, count: 2}}\n"
        "steps: [{dispatch: main, groups: 1, set: {sum: Out.address+4}}, expect: {Out: [0, 5]}]"
    )
    treadle("check", "job.yaml")


def test_a_job_fills_a_heap_for_one_step_or_for_all(treadle):
    Path("h.hlsl").write_text(
        "RWStructuredBuffer<float> Out; Texture2D<float> Maps[];\n[numthreads(1, 1, 1)] void K() {\n"
        "StructuredBuffer<float> a = ResourceDescriptorHeap[2]; StructuredBuffer<int> b = ResourceDescriptorHeap[3];\n"
        "Texture2D<float> t = ResourceDescriptorHeap[7];\n"
        "Out[0] = a[0] + b[0] + t[uint2(0, 0)] + Maps[(uint)a[0]][uint2(0, 0)]; }"
    )
    text = """shader: h.hlsl
resources:
  Out: [0]
  ResourceDescriptorHeap[2]: {as: float, data: [1]}
  ResourceDescriptorHeap[3]: {as: int, data: [20]}
  ResourceDescriptorHeap[7]: {size: [1, 1], fill: 300}
  Map: {size: [1, 1], fill: 4000}
steps:
  - {dispatch: K, groups: 1, bind: {Maps: [Map, Map]}}
  - expect: {Out: 4321}
  - {dispatch: K, groups: 1}
  - expect: {Out: 321}
"""
    Path("job.yaml").write_text(text)
    treadle("run", "job.yaml")
    Path("job.yaml").write_text(text.replace("as: int, ", ""))
    assert "could be either" in treadle("run", "job.yaml", code=2).stderr


def test_long_names_stay_whole(treadle):
    a, b = "n" * 2000 + "a", "n" * 2000 + "b"
    Path("n.hlsl").write_text(
        f"struct S {{ int {a}, {b}; }}; RWStructuredBuffer<S> {a}; int {b};\n"
        f"[numthreads(1, 1, 1)] void K() {{ {a}[0].{b} += {b}; }}"
    )
    assert treadle("run", "n.hlsl", f"{a}=1,2", f"{b}=5", "-o", f"{a}.{b}").stdout == f"{b}\n7\n"
