"""A job's vars and arithmetic, its version, the options of one step, and `treadle init`."""

import math
import random
from pathlib import Path

import pytest

SHADER = """RWStructuredBuffer<double> B; double x;
[numthreads(4, 1, 1)] void Put(uint i : SV_DispatchThreadID) { B[i] = x; }
"""


@pytest.fixture
def job(treadle):
    def run(text, *options, code=0):
        Path("put.hlsl").write_text(SHADER)
        Path("job.yaml").write_text(f"shader: put.hlsl\n{text}\n")
        return treadle("run", "job.yaml", *options, code=code)

    return run


def test_vars_reach_resources_steps_and_loops_and_can_be_overridden(job):
    text = """vars: {n: 6, size: [2, 3], half: "${n / 2}"}
resources: {B: {count: $n, fill: "${size[1]}"}}
steps:
- {repeat: $half, as: i, steps: [{dispatch: Put, groups: ["${n // 4}"], set: {x: "${i * size[0] + 0.5}"}}]}
- save: {"B[${n - 1}]": "last${half:3}.csv"}"""
    assert job(text, "-o", "B").stdout.split() == ["B", *["4.5"] * 4, "3", "3"]
    assert job(text, "-o", "B", "--var", "n=8", "--var", "size=1,9").stdout.split() == ["B", *["3.5"] * 8]
    assert Path("last003.csv").read_text() == "B\n3\n" and Path("last004.csv").exists()
    assert "did you mean 'size'" in job(text, "--var", "siez=1", code=2).stderr


def expression(source, depth):
    if not depth:
        return source.choice(["n", "2.5", "1e-2", "0x10", "pi", str(source.randrange(1, 20))])
    a, b = expression(source, depth - 1), expression(source, source.randrange(depth))
    forms = [f"{a} {operator} {b}" for operator in ["+", "-", "*", "/", "//", "%"]]
    return source.choice([*forms, f"({forms[1]})", f"-{a}", f"ceil({a})", f"max({a}, {b})", f"abs({a}) ** 2"])


def test_arithmetic_is_pythons(job):
    source, cases = random.Random(1), {"-2 ** 2": -4, "2 ** 3 ** 2": 512, "1 << 2 + 3": 32, "-9 >> 1": -5}
    while len(cases) < 300:
        text = expression(source, 3)
        try:
            cases[text] = eval(text, {"n": -7, "pi": math.pi, "ceil": math.ceil})
        except ZeroDivisionError:
            continue
    data = ", ".join(f'"${{{text}}}"' for text in cases)
    printed = job(f"vars: {{n: -7}}\nresources: {{B: [{data}]}}\nsteps: [{{dispatch: Put, groups: 0}}]", "-o", "B")
    assert dict(zip(cases, map(float, printed.stdout.split()[1:]), strict=True)) == pytest.approx(cases, rel=1e-9)


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("n +", 3, "is missing here"),
        ("1 + m", 4, "no variable '$m'"),
        ("2 * (n / 0)", 5, "divides by zero"),
        ("cel(n)", 0, "did you mean 'ceil'"),
        ("2 ** 64", 0, "does not fit in 64 bits"),
        ("sqrt(-n)", 0, "not a finite number"),
        ("(n", 2, "')' is missing"),
        ("n n", 2, "operator is missing"),
        ("n[0]", 0, "no such item"),
        ("(" * 100, 64, "nests too deeply"),
    ],
)
def test_bad_arithmetic_is_shown_where_it_is(job, text, column, message):
    errors = job(f'vars: {{n: 1}}\nresources:\n  B: "${{{text}}}"\nsteps: [dispatch: Put]', code=2).stderr
    assert errors.startswith(f"job.yaml:4:{9 + column}: error") and message in errors and errors.count("error:") == 1


def test_a_job_without_vars_keeps_its_dollar_signs(job):
    Path("a$b.csv").write_text("1\n")
    job("resources: {B: a$b.csv}\nsteps: [{dispatch: Put, groups: 0}, expect: {B: 1}]")


def test_a_later_version_is_refused_before_its_keys(job):
    job("version: 1\nresources: {B: [0]}\nsteps: [dispatch: Put]")
    errors = job("version: 2\nnovelty: 1", code=2).stderr
    assert "up to version 1" in errors and "novelty" not in errors


def test_mean(job):
    text = "resources: {B: [1, 2, 6]}\nsteps: [{dispatch: Put, groups: 0}, expect: {B: {mean: %s}}]"
    job(text % 3)
    assert "the mean of B is 3, not 2" in job(text % 2, code=1).stderr


def test_a_step_has_its_own_wave_size_and_timeout(job):
    Path("w.hlsl").write_text(
        "RWStructuredBuffer<uint> B; [numthreads(1, 1, 1)] void Lanes() { B[0] = WaveGetLaneCount(); }\n"
        "[numthreads(1, 1, 1)] void Spin() { while (B[0]) InterlockedOr(B[0], 1); }"
    )
    steps = "".join(
        f"- {{shader: w.hlsl, dispatch: Lanes, {option}}}\n- expect: {{B: {lanes}}}\n"
        for option, lanes in [("wave_size: 8", 8), ("", 16), ("wave_size: 128", 128)]
    )
    text = f"wave_size: 16\nworkers: 1\nresources: {{B: [0]}}\nsteps:\n{steps}"
    done = job(text + "- {shader: w.hlsl, dispatch: Spin, timeout: 0.05}", code=3)
    assert "timeout of 0.05" in done.stderr and "[expect]" not in done.stderr


def test_a_unity_vector_takes_four_numbers(treadle):
    source = "RWStructuredBuffer<float3> B; float2 v; float w; [numthreads(1, 1, 1)] void K() { B[0] = float3(v, w); }"
    Path("v.hlsl").write_text(source)
    Path("v.compute").write_text(f"#pragma kernel K\n{source}")
    arguments = ["B=zeros:1", "w=9", "v=1,2,3,4", "-o", "B"]
    assert treadle("run", "v.compute", *arguments).stdout == "x,y,z\n1,2,9\n"
    assert "takes 2 numbers" in treadle("run", "v.hlsl", *arguments, code=2).stderr


def test_a_failure_that_depends_on_order_says_so(treadle):
    Path("a.hlsl").write_text(
        "AppendStructuredBuffer<uint> A; RWStructuredBuffer<uint> B;\n"
        "[numthreads(1, 1, 1)] void K(uint i : SV_GroupID) { A.Append(i); B[i] = i; }"
    )
    wanted = list(range(15, -1, -1))
    Path("job.yaml").write_text(
        "shader: a.hlsl\nresources: {A: {count: 16}, B: {count: 16}}\n"
        f"steps: [{{dispatch: K, groups: 16}}, expect: {{A: {wanted}, B: {wanted}}}]"
    )
    appended, placed = treadle.json("run", "job.yaml", code=1)["diagnostics"]
    assert "depends on the order of groups" in appended["message"] and "unordered: true" in appended["help"]
    assert "order" not in placed["message"]


@pytest.mark.parametrize(
    "path", ["unity/julia.compute", "raw-buffer/thread_ids.fx", "reduction/mosaic.comp", "particles/move.hlsl"]
)
def test_init_writes_a_job_that_runs(treadle, root, path):
    Path("job.yaml").write_text(treadle("init", root / "examples" / path).stdout)
    assert treadle("run", "job.yaml", "--var", "n=100").stderr == ""


def test_init_gives_each_type_of_a_variable_its_own_resource(treadle):
    Path("t.compute").write_text(
        "#pragma kernel A KIND=RWTexture2D AT=uint2\n#pragma kernel B KIND=RWTexture3D AT=uint3\nKIND<float> T;\n"
        "[numthreads(1, 1, 1)] void A() { T[(AT)0] = 1; } [numthreads(1, 1, 1)] void B() { T[(AT)0] = 2; }"
    )
    Path("job.yaml").write_text(treadle("init", "t.compute").stdout)
    assert treadle("run", "job.yaml", "-o", "T[0]", "-o", "T_2[0]").stdout.split() == ["T", "1", "T_2", "2"]


def test_init_keeps_options_odd_names_and_initialisers(treadle):
    Path("it's $5.fx").write_text(
        "struct L { float2 at; }; L lights[9]; float4x4 m; float gain = 2.5; RWStructuredBuffer<float> B;\n"
        "[numthreads(1, 1, 1)] void K() { B[0] = gain * m._m11 * SCALE * lights[0].at.x; }"
    )
    Path("job.yaml").write_text(treadle("init", "it's $5.fx", "-D", "SCALE=(1 + 1)").stdout)
    assert treadle("run", "job.yaml", "--var", "n=1", "-o", "B").stdout == "B\n5\n"
