import re
import subprocess

import pytest

COMMANDS = ["run", "check", "test", "diff", "bench", "info", "init", "compile", "call", "devices"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_for_each_command(treadle, command):
    assert f"\n  treadle {command}" in treadle("--help").stdout
    assert f"\n  treadle {command}" in treadle(command, "--help").stdout


def test_the_manual_names_every_option(treadle, root):
    page = (root / "docs/command-line.md").read_text()
    man = treadle("help", "--man").stdout.replace("\\-", "-")
    for command in COMMANDS:
        for option in re.findall(r"^  (?:-\w, )?(--[\w-]+)", treadle(command, "--help").stdout, re.M):
            assert option in page
            assert option in man


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rnu scale.hlsl", "did you mean 'run'?"),
        ("scale.hlsl", "did you mean 'treadle run scale.hlsl'?"),
        ("run", "needs SHADER"),
        ("run scale.hlsl --thread 4", "did you mean '--threads'?"),
        ("run scale.hlsl -threads 4", "did you mean '--threads'?"),
        ("run scale.hlsl --threads", "needs a value"),
        ("run scale.hlsl --threads 0", "whole numbers from 1"),
        ("run scale.hlsl --groups 1,2,3,4", "one to three"),
        ("run scale.hlsl --groups 4294967296", "whole numbers"),
        ("run scale.hlsl --threads 4 --groups 1", "not both"),
        ("run scale.hlsl --timeout soon", "takes a number"),
        ("run scale.hlsl --wave-size 24", "4 8 16 32 64 128"),
        ("run scale.hlsl --serial=yes", "takes no value"),
        ("run scale.hlsl --junit out.xml", "'run' does not take --junit"),
        ("run scale.hlsl Values", "NAME=VALUE"),
        ("run missing.hlsl", "missing.hlsl"),
        ("run scale.hlsl Valeus=iota:4", "Values"),
        ("run scale.hlsl -k Scal Values=iota:4", "Scale"),
        ("diff scale.hlsl", "two devices"),
        ("info scale.hlsl race.hlsl", "'race.hlsl' is too much"),
        ("compile scale.hlsl -o out.txt", ".spv"),
        ("bench scale.hlsl --sweep GROUP_SIZE", "SIZE=32,64,128"),
    ],
)
def test_bad_usage_names_the_cause(treadle, arguments, message):
    done = treadle(*arguments.split(), code=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_bad_usage_is_json_when_asked(treadle):
    assert treadle.json("run", "--nonsense", code=2)["diagnostics"][0]["kind"] == "usage"


@pytest.mark.parametrize(
    ("line", "offers"),
    [("ch", ["check"]), ("test --ju", ["--junit"]), ("run --ju", []), ("info --profile g", ["gles31"])],
)
def test_bash_completion(treadle, line, offers):
    script = treadle("completion", "bash").stdout
    script += f"COMP_WORDS=(treadle {line}); COMP_CWORD={len(line.split())}; _treadle; echo ${{COMPREPLY[@]}}"
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.split() == offers


def test_devices(treadle):
    devices = {device["name"]: device for device in treadle.json("devices")["devices"]}
    assert devices["cpu"]["limits"]["group_thread_count"] >= 1024
    assert not devices["cpu"]["can_draw"]
    assert "unavailable" in treadle("devices", "vulkan:99", code=3).stdout
