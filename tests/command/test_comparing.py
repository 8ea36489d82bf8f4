"""diff of two shaders or jobs, the headers and limits of a trace, and the rows of bench."""

from pathlib import Path

import pytest

SHADER = """RWStructuredBuffer<int> B;
[numthreads(4, 1, 1)] void Double(uint i : SV_DispatchThreadID) { B[i] *= 2; }
[numthreads(4, 1, 1)] void Add(uint i : SV_DispatchThreadID)
{
    int old = B[i];
    B[i] = old + 1;
}
"""
JOB = """shader: old.hlsl
resources: {B: "iota:4"}
steps:
  - dispatch: Double
  - {repeat: 2, steps: [dispatch: Add]}
"""


@pytest.fixture(autouse=True)
def files(treadle):
    Path("old.hlsl").write_text(SHADER)
    Path("same.hlsl").write_text(SHADER.replace("*= 2", "<<= 1"))
    Path("new.hlsl").write_text(SHADER.replace("old + 1", "old | 1"))
    Path("job.yaml").write_text(JOB)


def test_two_shaders(treadle):
    assert "agree" in treadle("diff", "old.hlsl", "same.hlsl", "-k", "Double", "B=iota:4").stdout
    (difference,) = treadle.json("diff", "old.hlsl", "new.hlsl", "-k", "Add", "B=0,2,5,6", code=1)["differences"]
    assert [(each["place"], each["wanted"], each["got"]) for each in difference["mismatches"]] == [("B[2]", "6", "5")]
    Path("pairs.hlsl").write_text(SHADER.replace("<int>", "<int2>").replace("int old", "int2 old"))
    printed = treadle("diff", "old.hlsl", "pairs.hlsl", "-k", "Add", "B=iota:4", code=1).stdout
    assert "4 elements of 1 in the first, and 4 elements of 2" in printed


def test_a_job_with_another_shader(treadle):
    treadle("diff", "job.yaml", "same.hlsl")
    printed = treadle("diff", "job.yaml", "new.hlsl", code=1).stdout
    assert printed.startswith(
        "job.yaml:5: job.yaml and new.hlsl first differ after step 3, dispatch Add (round 2 of 2)"
    )


def test_two_jobs_are_compared_at_their_ends(treadle):
    Path("other.yaml").write_text(JOB.split("steps")[0] + "steps: [dispatch: Add, dispatch: Double]")
    assert treadle("diff", "job.yaml", "other.yaml", "--only", "B", "-o", "B").stdout.split()[:5] == list("B2468")
    Path("other.yaml").write_text(JOB.replace("repeat: 2", "repeat: 3"))
    assert "4 of 4 values of B differ, by up to 1" in treadle("diff", "job.yaml", "other.yaml", code=1).stdout
    assert "'C'" in treadle("diff", "job.yaml", "other.yaml", "--only", "C", code=2).stderr
    Path("other.yaml").write_text("shader: old.hlsl\nresources: {C: [1]}\nsteps: [{dispatch: Add, bind: {B: C}}]")
    assert "no resource of the same name" in treadle("diff", "job.yaml", "other.yaml", code=2).stderr


@pytest.mark.parametrize(
    ("limits", "steps"),
    [
        ([], [1, 2, 3]),
        (["--trace-steps", "2"], [2]),
        (["--trace-steps", "2-"], [2, 3]),
        (["--trace-kernel", "Double"], [1]),
    ],
)
def test_a_trace_has_a_header_for_each_step_within_its_limits(treadle, limits, steps):
    places = ["4: dispatch Double", "5: dispatch Add (round 1 of 2)", "5: dispatch Add (round 2 of 2)"]
    lines = treadle("check", "job.yaml", "--trace", "3,0,0", *limits).stdout.splitlines()
    assert [line for line in lines if line.startswith("==")] == [
        f"== step {step}, thread (3,0,0): job.yaml:{places[step - 1]}" for step in steps
    ]
    assert [line for line in lines if line.startswith("    B")] == [f"    B[3] = {5 + step}" for step in steps]


def test_a_trace_of_some_lines(treadle):
    arguments = ["run", "job.yaml", "--trace", "3,0,0", "--trace-steps", "1-2", "--trace-lines"]
    assert treadle(*arguments, "old.hlsl:5").stdout.splitlines()[1:] == ["old.hlsl:5: int old = B[i];", "    old = 6"]
    assert "ran no line" in treadle(*arguments, "d.hlsl:5").stderr
    treadle(*arguments, "6-5", code=2)


def test_bench_tells_its_rows_apart(treadle):
    Path("job.yaml").write_text(
        JOB.split("steps")[0] + "steps: [dispatch: Add, {dispatch: Add, shader: new.hlsl},\n"
        "  {for: {n: [1, 2]}, steps: [{dispatch: Add, defines: {N: $n}}]}]"
    )
    assert [line.split("  ")[0] for line in treadle("bench", "job.yaml").stdout.splitlines()[2:6]] == [
        "Add, step 1 at line 3",
        "Add in new.hlsl, step 2 at line 3",
        "Add with N=1, step 3 at line 4",
        "Add with N=2, step 3 at line 4",
    ]
