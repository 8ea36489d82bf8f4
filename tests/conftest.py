"""Fixtures for the suites that use treadle from outside. $TREADLE_BUILD names the CMake tree."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TREADLE_BUILD", ROOT / "build")).resolve()

# What the command for Windows, under wine, cannot take part in: a suite or a test, and why.
NOT_UNDER_WINE = {
    "test_exec": "wine's Vulkan loader takes no driver for Windows",
    "test_import": "RenderDoc's replay here is for Linux",
    "test_releases": "it builds programs for Linux",
    "test_an_empty_cache_variable": "Windows has no empty variables",
    "test_shadow_memory_that_cannot_be_had": "it limits wine's own memory too",
    "test_a_signal_during_a_save_leaves_the_old_file_and_no_other": "signals",
}


def pytest_collection_modifyitems(items):
    for item in items if (BUILD / "treadle.exe").exists() else []:
        if reason := NOT_UNDER_WINE.get(item.path.stem) or NOT_UNDER_WINE.get(item.originalname):
            item.add_marker(pytest.mark.skip(reason=reason))


class Treadle:
    """Runs the command in the test's own folder, and holds it to an exit code."""

    path = BUILD / "treadle"
    emulator = [os.environ["TREADLE_EMULATOR"]] if "TREADLE_EMULATOR" in os.environ else []

    def __call__(self, *arguments, code=0, **options):
        command = [self.path, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=300, **options)
        assert code is None or done.returncode == code, done.stdout + done.stderr
        return done

    def json(self, *arguments, code=0, **options):
        done = self(*arguments, "--json", code=code, **options)
        assert done.stderr == ""
        result = json.loads(done.stdout)
        assert result["exit_code"] == code
        return result

    def need(self, device, **options):
        if subprocess.run([self.path, "devices", device], capture_output=True, **options).returncode == 3:
            pytest.skip(f"there is no {device} device")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture
def treadle(tmp_path, monkeypatch):
    """The test starts in a copy of command/shaders."""
    shutil.copytree(ROOT / "tests/command/shaders", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return Treadle()
