"""--coverage against a model of each thread, and bench --lines on a kernel with one hot loop."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

HEADS = {
    "hlsl": "RWStructuredBuffer<uint> Steps; groupshared uint sums[20];\n"
    "#define KERNEL [numthreads(20, 1, 1)] void main(uint i : SV_DispatchThreadID)\n"
    "#define barrier GroupMemoryBarrierWithGroupSync\n\n",
    "comp": "#version 450\nlayout(local_size_x = 20) in; buffer Steps { uint found[]; }; shared uint sums[20];\n"
    "#define KERNEL void main()\n#define i gl_GlobalInvocationID.x\n",
}
BODY = """uint Next(uint n)
{
    if (n % 2 == 0)                     // parity
        return n / 2;                   // even
    return 3 * n + 1;                   // odd
}
KERNEL
{
    uint n = i + 1, steps = 0;          // start
    while (n != 1) {                    // while
        n = Next(n);                    // next
        if (n == 40)                    // forty
            continue;                   // continue
        if (++steps == 50) {            // limit
            break;                      // break
        }
    }
    switch (i % 4) {                    // switch
    case 0:
        steps += 1000;                  // first
        break;
    case 1:
    case 2:
        steps += 2000;                  // second
        break;
    }
#if TOGETHER
    for (uint k = 0; k < 3; k++) {      // for
        sums[i % 20] = steps;           // share
        barrier();
        if (i % 20 < 7)                 // few
            steps += sums[i % 20 + k];  // add
        barrier();
    }
#endif
    do
        n += 2;                         // do
    while (n < i);
    if (i > 1000)                       // far
        steps = 0;                      // never
    OUT[i] = steps + n;                 // end
}
"""


def model(thread_count, together):
    lines, branches = Counter(never=0), Counter()

    def test(name, holds):
        lines[name] += 1
        branches[name, 0] += holds
        branches[name, 1] += not holds
        return holds

    for i in range(thread_count):
        lines.update(["start", "switch", "end"])
        n, steps = i + 1, 0
        while test("while", n != 1):
            lines.update(["next", "even" if test("parity", n % 2 == 0) else "odd"])
            n = 3 * n + 1 if n % 2 else n // 2
            if test("forty", n == 40):
                lines["continue"] += 1
                continue
            steps += 1
            if test("limit", steps == 50):
                lines["break"] += 1
                break
        branches["switch", [0, 1, 1, 2][i % 4]] += 1
        lines.update([["first"], ["second"], ["second"], []][i % 4])
        k = 0
        while together and test("for", k < 3):
            k += 1
            lines["share"] += 1
            lines["add"] += test("few", i % 20 < 7)
        lines["do"] += max(1, (i - n + 1) // 2)
        test("far", False)
    return lines, branches


def write_shader(suffix):
    text = HEADS[suffix] + BODY.replace("OUT", "Steps" if suffix == "hlsl" else "found")
    Path(f"steps.{suffix}").write_text(text)
    return {number: line.split("// ")[1] for number, line in enumerate(text.splitlines(), 1) if "// " in line}


def read_report(names):
    report = Path("out.info").read_text()
    lines = {names.get(int(line)): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", report, re.M)}
    found = re.findall(r"^BRDA:(\d+),0,(\d+),(\d+)", report, re.M)
    branches = {(names[int(line)], int(way)): int(count) for line, way, count in found if int(line) in names}
    del lines[None]
    return lines, branches, {name: int(count) for count, name in re.findall(r"^FNDA:(\d+),(.*)", report, re.M)}


@pytest.mark.parametrize(
    ("suffix", "together", "command", "groups"),
    [("hlsl", 0, "run", 49), ("hlsl", 1, "run", 49), ("comp", 1, "run", 5), ("hlsl", 1, "check", 5)],
)
def test_counts_are_those_of_each_thread_added_up(treadle, suffix, together, command, groups):
    names = write_shader(suffix)
    given = ["-D", f"TOGETHER={together}", "--groups", groups, f"Steps=zeros:{20 * groups}"]
    treadle(command, f"steps.{suffix}", *given, "--coverage", "out.info")
    lines, branches = model(20 * groups, together)
    assert read_report(names) == (dict(lines), dict(branches), {"main": 20 * groups, "Next": lines["next"]})


def test_jobs_and_variants_are_merged_and_genhtml_renders_them(treadle):
    names = write_shader("hlsl")
    with open("steps.hlsl", "a") as shader:
        shader.write("float Spare(float x) { return x; }\n[numthreads(1, 1, 1)] void Idle() { Steps[0] = 1; }\n")
    for together in (0, 1):
        Path(f"{together}.yaml").write_text(
            f"shader: steps.hlsl\ndefines: {{TOGETHER: {together}}}\nresources:\n  Steps: {{count: 40, fill: zeros}}\n"
            "steps:\n  - {dispatch: main, groups: 2}\n  - expect: {Steps: {min: 0}}\n"
        )
    treadle("test", ".", "--coverage", "out.info")
    lines, _, calls = read_report(names)
    wanted = model(40, 0)[0]
    wanted.update(model(40, 1)[0])
    assert (lines, calls) == (dict(wanted), {"main": 80, "Next": wanted["next"], "Spare": 0, "Idle": 0})
    # The command for Windows names a drive, which this system's genhtml does not know.
    Path("out.info").write_text(re.sub(r"(?m)^SF:[A-Z]:", "SF:", Path("out.info").read_text()))
    subprocess.run(["genhtml", "-q", "--branch-coverage", "out.info", "-o", "pages"], check=True)
    assert "steps += 2000" in next(Path("pages").rglob("steps.hlsl.gcov.html")).read_text()


@pytest.mark.parametrize("suffix", HEADS)
def test_a_function_that_no_kernel_calls_is_at_zero(treadle, suffix):
    write_shader(suffix)
    first = len(Path(f"steps.{suffix}").read_text().splitlines()) + 1
    with open(f"steps.{suffix}", "a") as shader:
        shader.write("uint Spare(uint n) {\n  if (n > 3)\n    return Next(n);\n  return n;\n}\n")
    treadle("run", f"steps.{suffix}", "--groups", 1, "Steps=zeros:20", "--coverage", "out.info")
    wanted = {"FNDA:0,Spare", "FNDA:20,main", f"BRDA:{first + 1},0,0,-", *(f"DA:{first + k},0" for k in range(4))}
    assert wanted <= set(Path("out.info").read_text().split())


def test_only_the_cpu_counts(treadle):
    write_shader("hlsl")
    Path("out.info").write_text("earlier")
    given = ["--groups", 1, "Steps=zeros:20", "--device", "vulkan", "--coverage", "out.info"]
    assert "coverage needs the device 'cpu'" in treadle("run", "steps.hlsl", *given, code=2).stderr
    assert Path("out.info").read_text() == "earlier"


def test_the_hot_loop_has_the_time_and_shows_its_idle_lanes(treadle):
    Path("hot.hlsl").write_text("""RWStructuredBuffer<float> Values;
        [numthreads(64, 1, 1)] void main(uint i : SV_DispatchThreadID) {
            float x = cos(Values[i]);
            if (i % 4 == 0)
                for (uint k = 0; k < 2000 + i % 2; k++)
                    x = sin(x + k);
            Values[i] = exp(x);
        }""")
    found = json.loads(treadle("bench", "hot.hlsl", "--groups", 64, "Values=zeros:4096", "--lines", "--json").stdout)
    loop = [row for row in found["lines"] if row["line"] in (5, 6)]
    assert sum(row["share"] for row in loop) > 0.8
    assert loop[-1]["lanes_on"] == pytest.approx(0.25, abs=0.03)
