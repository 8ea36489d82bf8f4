"""Runs the examples of docs/checker.md in order: each console block must be what the command prints, and the diff
after it must make the finding go away. With $TREADLE_UPDATE set, the console blocks are rewritten."""

import os
import re
import shlex
import subprocess
from pathlib import Path

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run(treadle, command):
    arguments = shlex.split(command)[2:]
    return subprocess.run([treadle.path, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def save_sources(sources, command):
    """A job takes its name from the command, and a shader from its job or else from the command."""
    name = command.split()[3]
    for language, source in reversed(sources):
        Path(name).write_text(source)
        if language == "yaml":
            name = re.search(r"shader: (\S+)", source)[1]


def apply_fix(diff, command):
    """Changes the file that the command names, or the command itself, which it returns."""
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    path = Path(command.split()[3])
    assert old in path.read_text() or old == command + "\n"
    path.write_text(path.read_text().replace(old, new))
    return new if old == command + "\n" else command


def test_manual_is_true(treadle, root):
    page = root / "docs/checker.md"
    manual = updated = page.read_text()
    sources, command, fixes = [], "", []
    for block in BLOCK.finditer(manual):
        language, content = block.groups()
        if language == "console":
            command = content.splitlines()[0]
            save_sources(sources, command)
            sources.clear()
            updated = updated.replace(block[0], f"```console\n{command}\n{run(treadle, command).stdout}```")
        elif language == "diff":
            fixes.append(run(treadle, apply_fix(content, command) + " --strict"))
        else:
            sources.append((language, content))
    if os.environ.get("TREADLE_UPDATE"):
        page.write_text(updated)
    assert [done.stdout for done in fixes if done.returncode] == []
    assert updated == manual
    kinds = re.findall(r'X\(\w+, "([a-z-]+)", \w+, true\)', (root / "src/base/report.h").read_text())
    assert len(fixes) == len(kinds)
    assert all(f" [{kind}]\n" in manual for kind in kinds)
