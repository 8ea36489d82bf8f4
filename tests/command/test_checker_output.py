"""printf, the trace, and what the checker keeps from one step of a job to the next."""

import resource
import subprocess
from pathlib import Path

import pytest


def write_kernel(body, size=4):
    Path("kernel.hlsl").write_text(f"""RWStructuredBuffer<uint> Data, Copy;
[numthreads({size}, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{{
{body}
}}
""")


def test_printf_comes_in_thread_order(treadle):
    write_kernel('printf("%u a", id.x); GroupMemoryBarrierWithGroupSync(); printf("%u b\\n", id.x);', size=40)
    printed = treadle("run", "kernel.hlsl", "--groups", 3).stdout
    assert printed == "".join(f"{thread} a\n{thread} b\n" for thread in range(120))


def test_printf_keeps_the_first_threads_lines(treadle):
    write_kernel('for (uint i = 0; i < 30; i++) printf("%u %u", id.x, i);', size=100)
    lines = treadle("run", "kernel.hlsl", "--groups", 2).stdout.splitlines()
    assert lines[:-1] == [f"{n // 30} {n % 30}" for n in range(1000)]
    assert lines[-1] == "... and 5000 more lines from printf in main"


def test_printf_conversions(treadle):
    calls = {
        '"%5.2f|%-4d|%04x|%e|100%%", 3.14159, -7, 255u, 1500.0': " 3.14|-7  |00ff|1.500000e+03|100%",
        '"%v3f and %v2u", float3(1, 2, 3), uint2(4, 5)': "1.000000, 2.000000, 3.000000 and 4, 5",
        '"%d %.1f %u", 2.75, 3, true': "2 3.0 1",
        '"%.12f", 1.0L / 3': "0.333333333333",
        '"%s %n %d", 1': "%s %n 1",
        '"at", float2(0.1, -2)': "at (0.1, -2)",
    }
    write_kernel("\n".join(f"printf({arguments});" for arguments in calls), size=1)
    assert treadle("run", "kernel.hlsl", "--groups", 1).stdout.splitlines() == list(calls.values())


def test_trace_follows_one_thread(treadle):
    write_kernel("float2 v = id.x * float2(0.5, -1);\nif (id.x == 6)\nv.x = 9;\nelse\nv.y = 7;\nData[id.x] = v.x;")
    lines = treadle("run", "kernel.hlsl", "--trace", "6,0,0", "Data=zeros:8").stdout.splitlines()
    assert [line for line in lines if line.startswith("kernel.hlsl:")][-4:] == [
        "kernel.hlsl:5: float2 v = id.x * float2(0.5, -1);",
        "kernel.hlsl:6: if (id.x == 6)",
        "kernel.hlsl:7: v.x = 9;",
        "kernel.hlsl:10: Data[id.x] = v.x;",
    ]
    assert {"    v = (3, -6)", "    v.x = 9", "    Data[6] = 9"} <= set(lines)
    assert "no thread (8,0,0)" in treadle("run", "kernel.hlsl", "--trace", "8,0,0", "Data=zeros:8").stdout


def test_trace_prints_values_in_their_declared_type(treadle):
    Path("types.hlsl").write_text(
        "struct P { float f; int i; }; RWStructuredBuffer<P> A; RWStructuredBuffer<uint> U;\n"
        "[numthreads(1, 1, 1)] void main() { A[0].f = 1.5; A[0].i = -3; A[1] = A[0]; U[0] = asuint(A[0].f); }"
    )
    lines = treadle(
        "run", "types.hlsl", "--groups", 1, "A=zeros:2", "U=zeros:1", "--trace", "0,0,0"
    ).stdout.splitlines()
    assert [line.strip() for line in lines[-3:]] == ["A[1].f = 1.5", "A[1].i = -3", "U[0] = 1069547520"]


def test_assert_counts_its_failures(treadle):
    write_kernel("assert(id.x % 3 != 2);")
    (finding,) = treadle.json("check", "kernel.hlsl", "--groups", 3, code=1)["diagnostics"]
    assert (finding["message"], finding["count"]) == ("assert(id.x % 3 != 2) fails in thread (2,0,0)", 4)


def test_unwritten_words_are_followed_across_steps(treadle):
    write_kernel("#ifdef FILL\nif (id.x != 5) Data[id.x] = 1;\n#else\nData[id.x] = Copy[id.x];\n#endif")
    Path("job.yaml").write_text("""shader: kernel.hlsl
resources: {Data: {count: 8}, Fresh: {count: 8}, Copy: {count: 8, fill: 3}}
steps:
  - {dispatch: main, groups: [2]}
  - {dispatch: main, groups: [2], defines: {FILL: 1}, bind: {Data: Fresh}}
  - copy: {from: Fresh, to: Copy}
  - repeat: 2
    steps: [{dispatch: main, groups: [2]}]
""")
    (finding,) = treadle.json("check", "job.yaml", code=1)["diagnostics"]
    assert (finding["kind"], finding["count"]) == ("uninitialized", 2)
    assert "Copy[5]" in finding["message"]


def test_two_views_of_one_buffer_race(treadle):
    write_kernel("Data[id.x] = 1; Copy[id.x] = 2;")
    job = """shader: kernel.hlsl
resources: {Data: {count: 8}}
steps: [{dispatch: main, groups: [1], bind: {Data: {resource: Data}, Copy: {resource: Data, offset: %d}}}]
allow: [{kind: alias}, {kind: too-few-threads}]
"""
    Path("job.yaml").write_text(job % 12)
    (finding,) = treadle.json("check", "job.yaml", code=1)["diagnostics"]
    assert (finding["kind"], finding["notes"][-1]["message"]) == ("race", "one resource is bound to both Copy and Data")
    Path("job.yaml").write_text(job % 16)
    assert treadle.json("check", "job.yaml")["diagnostics"] == []


def test_shadow_memory_that_cannot_be_had(treadle):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))

    if subprocess.run([treadle.path, "--version"], preexec_fn=limit_memory, capture_output=True).returncode:
        pytest.skip("a sanitizer needs more address space than this")
    write_kernel("Data[0] = 1;", size=1)
    Path("job.yaml").write_text(
        "shader: kernel.hlsl\nresources: {Data: {count: 100663296}}\nsteps: [{dispatch: main, groups: [1]}]"
    )
    assert "checking main takes 3072 MiB" in treadle("check", "job.yaml", code=3, preexec_fn=limit_memory).stderr


def kinds(treadle, *arguments, code=0):
    findings = treadle.json("check", *arguments, code=code)["diagnostics"]
    return [(finding["severity"], finding["kind"]) for finding in findings]


@pytest.mark.parametrize(
    ("groups", "count", "severity"), [([0], 8, "warning"), ([0], 3, "error"), ([2, 1, 0], 8, "error")]
)
def test_no_groups(treadle, groups, count, severity):
    write_kernel("Data[id.x] = 1;")
    Path("job.yaml").write_text(
        f"shader: kernel.hlsl\nresources: {{Data: {{count: {count}}}}}\nsteps: [{{dispatch: main, groups: {groups}}}]"
    )
    assert kinds(treadle, "job.yaml", code=int(severity == "error")) == [(severity, "too-few-threads")]


@pytest.mark.parametrize("written", [2, 3])
def test_indirect_counts_must_be_written(treadle, written):
    write_kernel(f"for (uint i = 0; i < {written}; i++) Data[i] = 1;", size=1)
    Path("job.yaml").write_text("""shader: kernel.hlsl
resources: {Data: {count: 3}, Other: {count: 3}}
steps: [{dispatch: main, groups: [1]}, {dispatch: main, indirect: Data, bind: {Data: Other}}]
""")
    assert kinds(treadle, "job.yaml", code=3 - written) == [("error", "uninitialized")] * (3 - written)


@pytest.mark.parametrize(("words", "found"), [("[3.0, 2]", []), ("[3, 2]", [("warning", "constant-layout")])])
def test_an_integer_where_a_float_belongs(treadle, words, found):
    Path("kernel.hlsl").write_text("""cbuffer Step { float time; uint count; }
RWStructuredBuffer<float> Data;
[numthreads(1, 1, 1)] void main() { Data[0] = time * count; }
""")
    step = f"{{dispatch: main, groups: [1], raw: {{Step: {words}}}}}"
    Path("job.yaml").write_text(f"shader: kernel.hlsl\nresources: {{Data: {{count: 1}}}}\nsteps: [{step}]")
    assert kinds(treadle, "job.yaml") == found


@pytest.mark.parametrize(("x", "found"), [(0.25, []), (0.3, [("error", "uninitialized")])])
def test_a_texel_of_no_weight_is_not_used(treadle, x, found):
    Path("kernel.hlsl").write_text(f"""RWTexture2D<unorm float4> Target;
Texture2D Source;
SamplerState linear_clamp;
[numthreads(1, 1, 1)] void Fill() {{ Target[uint2(0, 0)] = 1; }}
[numthreads(1, 1, 1)] void Read() {{ Target[uint2(0, 0)] = Source.SampleLevel(linear_clamp, float2({x}, 0.5), 0); }}
""")
    Path("job.yaml").write_text("""shader: kernel.hlsl
resources: {Source: {size: [2, 1], format: rgba8}, Target: {size: [1, 1], format: rgba8}, linear_clamp: "linear,clamp"}
steps: [{dispatch: Fill, groups: [1], bind: {Target: Source}}, {dispatch: Read, groups: [1]}]
""")
    assert kinds(treadle, "job.yaml", code=len(found)) == found


def test_a_job_that_gives_a_wave_size_is_checked_at_that_size_alone(treadle):
    write_kernel("Data[id.x] = WaveGetLaneCount();")
    job = "shader: kernel.hlsl\nresources: {Data: 'zeros:4'}\nsteps: [{dispatch: main, groups: [1]}]\n"
    Path("job.yaml").write_text(job)
    assert kinds(treadle, "job.yaml", code=1) == [("error", "wave-size")]
    Path("job.yaml").write_text(job + "wave_size: 32\n")
    assert kinds(treadle, "job.yaml") == []


@pytest.mark.parametrize(("value", "found"), [("id.x + 64 * i", []), ("lanes", [("warning", "wave-size")])])
def test_waves_may_append_in_any_order(treadle, value, found):
    write_kernel(
        f"""for (uint i = 0; i < 2; i++) {{
uint first, lanes = WaveActiveCountBits(true);
if (WaveIsFirstLane()) InterlockedAdd(Copy[0], lanes, first);
Data[WaveReadLaneFirst(first) + WavePrefixCountBits(true)] = {value};
}}""",
        size=64,
    )
    assert kinds(treadle, "kernel.hlsl", "--groups", 1, "Data=zeros:128", "Copy=zeros:1") == found
