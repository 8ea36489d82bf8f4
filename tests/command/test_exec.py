"""treadle exec, on programs that go through Vulkan's loader: wgpu, vulkaninfo, and treadle's own vulkan device."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="wine's loader takes no driver for Windows")

CLIENT = """
import sys, wgpu
adapters = [a for a in wgpu.gpu.enumerate_adapters_sync() if a.info["backend_type"] == "Vulkan"]
assert [a.info["device"].split()[0] for a in adapters] == ["treadle"]
device = adapters[0].request_device_sync(required_features=["subgroup", "shader-f16"])
module = device.create_shader_module(code='''
    @group(0) @binding(0) var<storage, read_write> values: array<u32>;
    @compute @workgroup_size(8) fn main(@builtin(global_invocation_id) id: vec3<u32>) { %s }''' % sys.argv[1])
pipeline = device.create_compute_pipeline(layout="auto", compute={"module": module})
values = device.create_buffer(size=64, usage="STORAGE|COPY_SRC")
group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0),
                                 entries=[{"binding": 0, "resource": {"buffer": values}}])
encoder = device.create_command_encoder()
work = encoder.begin_compute_pass()
work.set_pipeline(pipeline)
work.set_bind_group(0, group)
for groups in 2, 2, 1:
    work.dispatch_workgroups(groups)
work.end()
device.queue.submit([encoder.finish()])
print(device.queue.read_buffer(values).cast("I").tolist())
"""
COUNT = "values[id.x] += id.x;"
RACE = "values[0] += id.x;"


@pytest.fixture
def plain_driver(build):
    if "TREADLE_SANITIZE:STRING=\n" not in (build / "CMakeCache.txt").read_text():
        pytest.skip("only a sanitized program can load a sanitized driver")


@pytest.fixture
def wgpu(plain_driver):
    return lambda code: ["--", sys.executable, "-c", CLIENT, code]


def test_a_program_sees_one_device_and_gets_its_results(treadle, wgpu):
    done = treadle("exec", "--check", *wgpu(COUNT))
    assert json.loads(done.stdout) == [3 * i for i in range(8)] + [2 * i for i in range(8, 16)]
    assert "[race]" not in done.stderr


@pytest.mark.parametrize("options", [[], ["--show-formats"], ["--json", "-o", "device.json"]], ids=str)
def test_vulkaninfo_lists_everything(treadle, plain_driver, options):
    done = treadle("exec", "--", "vulkaninfo", *options)
    listed = Path("device.json").read_text() if "--json" in options else done.stdout
    assert "treadle" in listed and "maxComputeWorkGroupInvocations" in listed


def test_webgpu_gets_subgroups(treadle, wgpu):
    done = treadle("exec", *wgpu("values[id.x] = subgroupAdd(id.x);"))
    assert json.loads(done.stdout) == [sum(range(8))] * 8 + [sum(range(8, 16))] * 8


def test_a_race_is_one_finding_for_the_whole_run(treadle, wgpu):
    done = treadle("exec", "--check", "--json", "--sarif", "out.sarif", *wgpu(RACE), code=1)
    (finding,) = [each for each in json.loads(done.stdout)["diagnostics"] if each["severity"] == "error"]
    assert finding["kind"] == "race" and finding["count"] > 3 and len(finding["threads"]) == 2
    with open("out.sarif") as sarif:
        assert [result["ruleId"] for result in json.load(sarif)["runs"][0]["results"]].count("race") == 1


def test_an_endless_shader_loses_the_device_and_names_its_loop(treadle):
    client = [treadle.path, "run", "endless.hlsl", "--device", "vulkan", "--groups", "1", "Values=zeros:64"]
    done = treadle("exec", "--timeout", "0.1", "--", *client, code=3)
    assert "the loop is at %" in done.stderr and "in this loop [hang]" in done.stderr


def test_a_file_allows_findings(treadle, tmp_path):
    client = ["--", treadle.path, "run", "race.hlsl", "--device", "vulkan", "--groups", "1", "Values=zeros:4"]
    module = json.loads(treadle("exec", "--check", "--json", *client, code=1).stdout)["diagnostics"][0]["file"]
    for rules, code in [
        ("shared-race cache", 0),
        (f"\ufeff# known\r\n\r\nnan\r\nShared-Race, {module}  # meant\r\n", 0),
        (f"race\nshared-race Values\nshared-race {module[1:]}\nshared-race {module}:9", 1),
    ]:
        (tmp_path / "allow.txt").write_bytes(rules.encode())
        treadle("exec", "--check", "--allow", "allow.txt", *client, code=code)


def test_a_bad_allow_file_is_refused_before_the_program_runs(treadle, tmp_path):
    (tmp_path / "allow.txt").write_text("nan\nraces Values\n")
    done = treadle("exec", "--allow", "allow.txt", "--", "touch", "ran", code=2)
    assert "allow.txt:2:1" in done.stderr and "did you mean 'race'" in done.stderr
    assert not (tmp_path / "ran").exists()


def test_each_distinct_dispatch_becomes_a_job(treadle, wgpu, tmp_path):
    treadle("exec", "--record", "jobs", *wgpu(COUNT))
    _, second = sorted((tmp_path / "jobs").iterdir())
    (wanted,) = second.glob("*.want.bin")
    assert np.fromfile(wanted, "u4").tolist() == [3 * i for i in range(8)] + [2 * i for i in range(8, 16)]
    treadle("test", "jobs")
    wanted.write_bytes(bytes(64))
    treadle("test", "jobs", code=1)


@pytest.mark.parametrize("folder", ["texels", "hlsl-resources"])
def test_recorded_jobs_give_what_was_recorded(treadle, root, folder):
    treadle("exec", "--record", "jobs", "--", treadle.path, "test", "--device", "vulkan", root / "tests/jobs" / folder)
    treadle("test", "jobs")


def test_the_exit_code_is_the_programs_own(treadle, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    treadle("exec", "--check", "--", "sh", "-c", "exit 7", code=7, env={**os.environ, "TMPDIR": str(scratch)})
    assert not list(scratch.iterdir())
    assert "dispatched nothing" in treadle("exec", "--check", "--", "true").stderr
    assert "cannot run 'no-such-program'" in treadle("exec", "--", "no-such-program", code=2).stderr


def test_a_signal_reaches_the_program(treadle):
    command = [treadle.path, "exec", "--", "sh", "-c", "echo ready; exec sleep 100"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 128 + signal.SIGTERM
