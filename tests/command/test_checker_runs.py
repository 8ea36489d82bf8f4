"""The ways in which a dispatch is run: screened on all workers, in other orders, and at low precision."""

import os
import random
from pathlib import Path

import numpy as np
import pytest

HEAD = """
RWStructuredBuffer<uint> A; RWStructuredBuffer<uint2> B; RWStructuredBuffer<float> F; StructuredBuffer<uint> In;
groupshared uint tile[24]; groupshared uint2 pairs[24];
[numthreads(24, 1, 1)] void main(uint i : SV_DispatchThreadID, uint t : SV_GroupIndex, uint g : SV_GroupID) {
uint x = In[i]; tile[t] = x; pairs[t] = x; GroupMemoryBarrierWithGroupSync();
"""
SAFE = [
    "A[i] += x;",
    "x += A[i];",
    "B[143 - i].x = x;",
    "x ^= B[143 - i].y;",
    "F[i] = sqrt(x);",
    "x += tile[23 - t]; GroupMemoryBarrierWithGroupSync();",
    "tile[t] += x; GroupMemoryBarrierWithGroupSync();",
]
RISKY = [
    "if (i == {n}) A[{m}] = x;",
    "if (i == {n}) x += A[{m}];",
    "if (i == {n}) InterlockedAdd(A[{m}], 1);",
    "if (i == {n}) B[{m}].y = x;",
    "if (i == {n}) {{ uint2 b = B[{m}]; b.x++; B[{m}] = b; }}",
    "if (g == {n} % 6) x += tile[(t + {m}) % 25];",
    "if (i == {n}) tile[{m} % 24] = x;",
    "if (i != {n}) GroupMemoryBarrierWithGroupSync();",
    "x += In[i + {m} % 3];",
    "F[i] = sqrt(float(i) - {n});",
    "uint y{m}; if (i != {n}) y{m} = 1; x += y{m};",
    "if (i > {n}) return;",
    "if (i == {n}) pairs[{m} % 24] = x; x += pairs[t].y;",
    "for (uint k{m} = 0; k{m} < 3; k{m}++) {{ GroupMemoryBarrierWithGroupSync(); if (i == {n}) break; }}",
    "for (uint k{m} = 0; k{m} < 3; k{m}++) {{ GroupMemoryBarrierWithGroupSync(); if (i == {n}) return; }}",
]


@pytest.mark.parametrize("seed", range(22))
def test_the_screen_changes_no_report_and_no_result(treadle, seed):
    """A trace needs the hooks in every group, so it turns the screen off."""
    chance = random.Random(seed)
    risky = RISKY[seed : seed + 1] or chance.sample(RISKY, k=seed % 2 * 2)
    lines = chance.choices(SAFE, k=5) + risky
    chance.shuffle(lines)
    body = "\n".join(line.format(n=chance.randrange(144), m=chance.randrange(144)) for line in lines)
    Path("random.hlsl").write_text(HEAD + body + "\nF[i] = x; A[i] = x; B[143 - i].x = x; }")
    fill = ", fill: iota" if seed % 4 or seed < len(RISKY) else ""
    Path("job.yaml").write_text(
        "shader: random.hlsl\n"
        f"resources: {{In: 'iota:144', A: {{count: 144{fill}}}, B: 'iota:144', F: {{count: 144{fill}}}}}\n"
        "steps: [{repeat: 2, steps: [{dispatch: main, groups: [6]}]}, {save: {A: a.bin, B: b.bin}}]"
    )
    outcomes = []
    for options in [[], ["--trace", "999,0,0"]]:
        done = treadle("check", "job.yaml", *options, code=None, env={**os.environ, "TREADLE_WORKERS": "4"})
        outcomes.append((done.returncode, done.stderr, Path("a.bin").read_bytes(), Path("b.bin").read_bytes()))
    assert outcomes[0] == outcomes[1]
    assert outcomes[0][0] in ((0, 1) if risky or not fill else (0,))


def test_one_race_among_many_workers_is_always_found(treadle):
    Path("far.hlsl").write_text(
        "RWStructuredBuffer<uint> A;\n[numthreads(64, 1, 1)] void main(uint i : SV_DispatchThreadID) {\n"
        "A[i == 16000 ? 7 : i ^ 1] = i; }"
    )
    environment = {**os.environ, "TREADLE_WORKERS": "8"}
    [finding] = treadle.json("check", "far.hlsl", "A=zeros:16384", code=1, env=environment)["diagnostics"]
    assert finding["message"] == "thread (16000,0,0) writes A[7] while thread (6,0,0) writes another value to it"


def test_the_screen_uses_every_worker(treadle):
    Path("one.hlsl").write_text("RWStructuredBuffer<uint> A; [numthreads(1, 1, 1)] void main() { A[0] = 1; }")
    done = treadle("bench", "one.hlsl", "--check", "A=zeros:1", env={**os.environ, "TREADLE_WORKERS": "3"})
    assert "3 workers" in done.stdout


WAIT = """globallycoherent RWStructuredBuffer<uint> Done;
[numthreads(1, 1, 1)] void main(uint g : SV_GroupID) { uint seen = g == 0;
while (!seen) InterlockedOr(Done[g - 1], 0, seen); %s
InterlockedOr(Done[g], 1); }"""


def test_waiting_for_a_lower_group_id_is_a_hang_with_no_timeout(treadle):
    Path("wait.hlsl").write_text(WAIT % "")
    [finding] = treadle.json("check", "wait.hlsl", "--groups", 3, "Done=zeros:3", code=3)["diagnostics"]
    assert (finding["kind"], finding["line"]) == ("hang", 3)
    assert "group (2,0,0)" in finding["message"]


def test_a_wait_can_be_allowed(treadle):
    Path("wait.hlsl").write_text(WAIT % "// treadle: allow hang")
    assert treadle("check", "wait.hlsl", "--groups", 3, "Done=zeros:3", "-o", "Done").stdout.split()[1:] == ["1"] * 3


def test_a_schedule_shuffles_groups_and_waves_repeatably(treadle):
    Path("turns.hlsl").write_text(
        "AppendStructuredBuffer<uint> Order;\n"
        "[numthreads(100, 1, 1)] void main(uint i : SV_DispatchThreadID) { Order.Append(i); }"
    )

    def order(seed):
        done = treadle("run", "turns.hlsl", "--groups", 7, "Order=zeros:700", "--schedule", seed, "-o", "Order")
        return np.array(done.stdout.split()[1:], int)

    first = order(1)
    assert sorted(first) == list(range(700))
    assert (np.diff(first[::100] // 100) < 0).any()
    assert (np.diff(first[:100]) < 0).any()
    assert (order(1) == first).all()
    assert (order(2) != first).any()


@pytest.mark.parametrize(
    ("name", "source"),
    [
        (
            "sum.comp",
            "#version 310 es\nlayout(local_size_x = 1) in; layout(std430) buffer Data { float data[]; };\n"
            "void main() { mediump float sum = 0.0;\n"
            "for (int i = 0; i < 200; i++) { mediump float x = data[i] * 0.7; sum += x; } data[0] = sum; }",
        ),
        (
            "sum.hlsl",
            "RWStructuredBuffer<float> Data; [numthreads(1, 1, 1)] void main() { half sum = 0;\n"
            "for (int i = 0; i < 200; i++) { half x = Data[i] * 0.7; sum += x; } Data[0] = sum; }",
        ),
    ],
)
def test_low_precision_computes_in_halves(treadle, name, source):
    Path(name).write_text(source)
    wanted = np.float16(0)
    for x in np.arange(200, dtype=np.float32) * np.float32(0.7):
        wanted += np.float16(x)
    arguments = ["run", name, "--groups", 1, "Data=iota:200", "-o", "Data"]
    assert float(treadle(*arguments).stdout.split()[1]) == pytest.approx(13930)
    assert float(treadle(*arguments, "--precision", "low").stdout.split()[1]) == float(wanted) != 13930


def test_float_bits_in_an_integer_constant(treadle):
    Path("count.hlsl").write_text(
        "cbuffer P { uint count; uint seed; }; RWStructuredBuffer<uint> A;\n"
        "[numthreads(1, 1, 1)] void main() { A[0] = count + seed; }"
    )
    job = "shader: count.hlsl\nresources: {A: 'zeros:1'}\n"
    job += "steps: [{dispatch: main, groups: [1], raw: {P: [%s, 1103515245]}}]"
    Path("job.yaml").write_text(job % "100.0")
    [finding] = treadle.json("check", "job.yaml")["diagnostics"]
    assert finding["kind"] == "constant-layout"
    assert f"reads as {np.float32(100).view(np.uint32)}" in finding["message"]
    Path("job.yaml").write_text(job % "100")
    assert treadle.json("check", "job.yaml")["diagnostics"] == []
