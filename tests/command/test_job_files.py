"""Jobs that must fail, and how. Those that must pass are in jobs/steps."""

from pathlib import Path

import pytest

RESOURCES = """\
resources:
  Values: iota:4
  Agents: {count: 4, fill: iota}
  Old: {count: 4, counter: 2, data: [[1, 2, 3], [4, 5, 6]]}
  Larger: {size: [2, 2], data: [0, 0.2, 0.4, 1]}
"""
FIRST_LINE = 9  # of the steps that a test gives


@pytest.fixture
def write_job(treadle, root):
    def write(*steps, resources=""):
        lines = "".join(f"  - {step}\n" for step in ["{dispatch: Add, set: {amount: 0}}", *steps])
        shader = root / "tests/jobs/steps/kernels.hlsl"
        Path("job.yaml").write_text(f"shader: {shader}\n{RESOURCES}{resources}steps:\n{lines}")

    return write


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("{dispatch: Add, thraeds: 4}", "did you mean 'threads'?"),
        ("dispach: Add", "did you mean 'dispatch'?"),
        ("{dispatch: Add, groups: 1, groups: 2}", "'groups' is repeated"),
        ("{dispatch: Add, groups: many}", "whole number"),
        ("{dispatch: Add, groups: 1, threads: 1}", "only one of"),
        ("{dispatch: Add, tolerance: 1}", "does not belong"),
        ("{dispatch: Add, groups: [1}", "not valid YAML"),
        ("dispatch: Dubble", "'Double'"),
        ("dispatch: Double", "nothing is bound"),
        ("{dispatch: Double, bind: {Source: Values}}", "[alias]"),
        ("{dispatch: Add, bind: {Values: {resource: Values, stride: 8}}}", "[stride]"),
        ("{dispatch: Add, bind: {Valeus: Values}}", "'Values'"),
        ("{dispatch: Add, bind: {Values: Valeus}}", "did you mean 'Values'?"),
        ("{dispatch: Shrink, bind: {Smaller: Values}}", "is a buffer"),
        ("{dispatch: Add, set: {amuont: 1}}", "did you mean 'amount'?"),
        ("{dispatch: Add, set: {shift: [1, 2, 3]}}", "takes 2 numbers"),
        ("{dispatch: Add, set: {slot: 1.5}}", "does not fit"),
        ("{dispatch: Add, set: {amount: $i}}", "'$i'"),
        ("{dispatch: Add, shader: absent.hlsl}", "absent.hlsl"),
        ("{dispatch: Add, allow: [rase]}", "did you mean 'race'?"),
        ("dispatch: KeepOld", "how many threads"),
        ("{for: {n: [1, 2.5]}, steps: [{dispatch: Put, groups: 1, set: {slot: $n}}]}", "2.5 does not fit"),
        ("swap: [Values, Larger]", "is a texture"),
        ("counter: {Larger: 0}", "is a texture"),
        ("copy: {from: Agents, to: Values}", "16 bytes, too few for 48"),
        ("save: {Values: out.png}", "not a texture"),
        ("save: {Values: out.xlsx}", "what kind of file"),
        ("save: {Larger@1: out.png}", "last mip level is 0"),
        ("expect: {Agents.aeg: {min: 0}}", "did you mean 'age'?"),
        ("expect: {'Agents[4]': [1, 2, 3]}", "has 4 elements"),
        ("expect: {Agents: [[1, 2, 3], [1, 2]]}", "this row has 2 numbers"),
        ("expect: {Values: absent.csv}", "--update"),
        ("expect: {Values: {}}", "nothing is expected"),
    ],
)
def test_a_fault_stops_the_job_before_it_runs(treadle, write_job, step, words):
    write_job("save: {Values: early.csv}", step)
    message = treadle("run", "job.yaml", code=2).stderr
    assert f"job.yaml:{FIRST_LINE + 1}:" in message and words in message
    assert not Path("early.csv").exists()


@pytest.mark.parametrize(
    ("resource", "words"),
    [
        ("Source: {cuont: 4}", "did you mean 'count'?"),
        ("Source: zeroes:4", "did you mean 'zeros'?"),
        ("Source: {fill: 1}", "how large"),
        ("Source: {count: 3, data: [1, 2]}", "its data has 2"),
        ("Source: {count: 4, mips: 2}", "no 'mips'"),
        ("Source: {count: 4, fields: {x: 1}}", "no field 'x'"),
        ("Source: zeros:68719476736", "limit"),
        ("Source: absent.csv", "absent.csv"),
        ("Smaller: zeros:4x4:rgab8", "did you mean 'rgba8'?"),
        ("Smaller: {size: [2, 2], data: [1, 2, 3]}", "is 2x2"),
        ("Words: {count: 4, as: Agent}", "no whole number of Agent"),
        ("amount: zeros:4", "is a constant"),
    ],
)
def test_a_bad_resource(treadle, write_job, resource, words):
    write_job(resources=f"  {resource}\n")
    message = treadle("run", "job.yaml", code=2).stderr
    assert "job.yaml:7:" in message and words in message


@pytest.mark.parametrize(
    ("passing", "failing", "words"),
    [
        ("Values: [0, 1, 2, 3]", "Values: [0, 1, 2, 3.0000002]", "Values[3]: wanted 3.0000002, got 3"),
        ("Values: [0, 1, 2, 3]", "Values: [0, 1, 2]", "has 4 elements, but the job gives 3"),
        ("Values: [-0.0, 1, 2, 3]", "Values: [.nan, 1, 2, 3]", "wanted nan"),
        ("'Values[0]': {data: 0.1, tolerance: 0.11}", "'Values[0]': {data: 0.2, tolerance: 0.11}", "wanted 0.2"),
        ("'Values[3]': {data: 3.3, tolerance: 0.1}", "'Values[3]': {data: .inf, tolerance: 0.1}", "wanted inf"),
        ("Agents.age: [2, 5, 8, 11]", "Agents.pos.y: [1, 4, 0, 0]", "Agents[2].pos.y: wanted 0, got 7"),
        ("Larger: [0, 0.2, 0.4, 1]", "Larger: [0, 0.2, 0, 1]", "Larger[0,1]"),
        ("Old.counter: 2", "Old.counter: {data: 3, tolerance: 1}", "Old.counter: wanted 3, got 2"),
        ("Old.age: {data: [6, 3], unordered: true}", "Old.age: {data: [3, 3], unordered: true}", "wanted 3, got 6"),
        ("Old.age: [3, 6]", "Old.age: {data: [3, 6, 0, 0], unordered: true}", "2 elements below its counter"),
        ("Larger: {min: 0, max: 1}", "Larger: {max: 0.2}", "2 of 4 values"),
        ("Old.age: {min: 3}", "Values: {min: 1}", "wanted >= 1, got 0"),
        ("Values: {sum: 6}", "Values: {sum: 7}", "is 6, not 7"),
        ("Agents: {sorted: true}", "Values: {sorted: false}", "is sorted"),
        ("Values: {data: [0, 1, 2, 4], rmse: 0.5}", "Values: {data: [0, 1, 2, 4], rmse: 0.49}", "is 0.5"),
    ],
)
def test_an_expectation_can_fail(treadle, write_job, passing, failing, words):
    write_job(f"expect: {{{passing}}}", f"expect: {{{failing}}}")
    (message,) = treadle("run", "job.yaml", code=1).stderr.split("job.yaml:")[1:]
    assert message.startswith(f"{FIRST_LINE + 1}:") and words in message


def test_nan_has_no_property(treadle, write_job):
    rules = ["finite: true", "min: -.inf", "max: 9", "sorted: true", "sum: 1", "data: [1, 0], rmse: 9"]
    write_job(*(f"expect: {{Source: {{{rule}}}}}" for rule in rules), resources="  Source: [1, .nan]\n")
    assert treadle("run", "job.yaml", code=1).stderr.count("[expect]") == len(rules)


def test_unordered_pairs_what_a_tolerance_reorders(treadle, write_job):
    wanted = "{data: [[1.001, 5, 0], [1, 9, 0]], unordered: true, tolerance: 0.01}"
    write_job(f"expect: {{Spare: {wanted}}}", resources="  Spare: {as: Agent, data: [[1, 5, 0], [1.001, 9, 0]]}\n")
    treadle("test", "job.yaml")


def test_pictures_update_and_show_their_difference(treadle, write_job):
    write_job("expect: {Larger: want/larger.png}")
    assert "larger.png" in treadle("test", "job.yaml", "--update").stdout
    assert "larger.png" not in treadle("test", "job.yaml", "--update").stdout
    treadle("run", "job.yaml", "Larger=0,0.2001,0.4,1:2x2")
    assert "is 4x1, but want/larger.png is 2x2" in treadle("run", "job.yaml", "Larger=zeros:4x1", code=1).stderr
    assert "want/larger.diff.png" in treadle("run", "job.yaml", "Larger=0,0.9,0.4,1:2x2", code=1).stderr
    shown = treadle("run", "holders.hlsl", "--groups", 1, "Picture=want/larger.diff.png", "-o", "Picture.r").stdout
    assert [red == "1" for red in shown.split()[1:]] == [False, True, False, False]


def test_numbered_frames_warn_once(treadle, write_job):
    write_job('{repeat: 3, as: i, steps: [{save: {Larger: "frames/f${i:3}.png"}}]}')
    assert treadle("run", "job.yaml", "Larger=iota:2x2").stderr.count("warning") == 1
    assert sorted(path.name for path in Path("frames").iterdir()) == ["f000.png", "f001.png", "f002.png"]


def test_the_command_line_wins(treadle, write_job):
    write_job("{dispatch: Add, defines: {FACTOR: 2}, set: {amount: 5}}")
    done = treadle("run", "job.yaml", "Values=1,1,1,1", "amount=1", "-DFACTOR=10", "-o", "Values")
    assert done.stdout.split()[1:] == ["21"] * 4
    assert "did you mean 'amount'?" in treadle("run", "job.yaml", "amout=1", code=2).stderr
    assert "is a constant" in treadle("run", "job.yaml", "amount=1", "-o", "amount", code=2).stderr
    assert treadle("run", "job.yaml", "Values=[1, 2]", "-o", "Values").stdout.split()[1:] == ["11", "12"]
    assert "no folder" in treadle("run", "job.yaml", "-o", "Values=absent/out.csv", code=2).stderr


def test_a_seed_picks_the_sequence(treadle, write_job):
    def draw(seed):
        write_job(resources=f"  Source: {{count: 8, fill: random, seed: {seed}}}\n")
        return treadle("run", "job.yaml", "-o", "Source").stdout

    assert draw(1) == draw(1) != draw(2)


def test_allow_takes_the_jobs_name_for_a_resource(treadle, write_job):
    write_job("{dispatch: Add, groups: 2, bind: {Values: Short}}", resources="  Short: zeros:4\n")
    assert "[out-of-bounds]" in treadle("check", "job.yaml").stderr
    with open("job.yaml", "a") as job:
        job.write("allow: [{kind: out-of-bounds, resource: Short}]\n")
    assert "[out-of-bounds]" not in treadle("check", "job.yaml").stderr


@pytest.mark.parametrize(
    "text",
    [
        "steps: " + "[" * 100000,
        "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)),
        "shader: a.hlsl\nsteps: [{repeat: 100000, steps: [{repeat: 100000, steps: [dispatch: A]}]}]",
    ],
    ids=["nesting", "aliases", "rounds"],
)
def test_limits(treadle, text):
    Path("job.yaml").write_text(text)
    assert "limit" in treadle("run", "job.yaml", code=2).stderr


def test_variants_of_a_shader_warn_once(treadle):
    Path("cut.hlsl").write_text("[numthreads(N, 1, 1)] void Main(uint3 id : SV_GroupID) { uint x = id; }")
    steps = "[{for: {n: [1, 2]}, steps: [{dispatch: Main, groups: 1, defines: {N: $n}}]}]"
    Path("job.yaml").write_text(f"shader: cut.hlsl\nsteps: {steps}")
    assert treadle("run", "job.yaml").stderr.count("warning") == 1
