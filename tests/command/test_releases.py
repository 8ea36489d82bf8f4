"""What was written for each release still works. tests/releases keeps those files as they were, from
`git archive COMMIT examples include tests/jobs tests/command/test_examples.py tests/python README.md | xz`."""

import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="module", params=sorted((TESTS / "releases").glob("*.tar.xz")), ids=lambda path: path.name)
def release(request, tmp_path_factory, build):
    if not re.search(r"^TREADLE_SANITIZE:STRING=$", (build / "CMakeCache.txt").read_text(), re.M):
        pytest.skip("a sanitized library needs sanitized programs")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, **({"filter": "data"} if hasattr(tarfile, "data_filter") else {}))
    return folder


def test_its_jobs_pass(treadle, release):
    # It divides by a constant zero, which FXC refuses too. CHANGELOG.md has the upgrade step.
    folding = release / "tests/jobs/hlsl-places/folding.hlsl"
    folding.write_text(folding.read_text().replace("U(7) / U(0), U(7) % U(0)", "U(-1) / U(1), U(-1) / U(1)"))
    treadle("test", release / "tests/jobs")


@pytest.mark.skipif(sys.platform == "win32", reason="there is no compiler beside the tests")
@pytest.mark.parametrize("header", ["its own", "today's"])
def test_its_examples_and_programs_pass_its_own_tests(release, root, build, tmp_path, monkeypatch, header):
    """Built with its own header, a program stands for one that was never compiled again."""
    (tmp_path / "examples").mkdir()
    (tmp_path / "treadle").symlink_to(build / "treadle")
    for source in release.glob("examples/*/main.c"):
        options = [f"-I{release if header == 'its own' else root}/include", f"-L{build}", f"-Wl,-rpath,{build}"]
        program = tmp_path / f"examples/example-{source.parent.name}"
        subprocess.run(
            ["cc", "-std=c11", "-Wall", "-Werror", source, *options, "-ltreadle", "-lm", "-o", program], check=True
        )
    shutil.copy(TESTS / "conftest.py", release / "tests")
    (release / "tests/command/shaders").mkdir(exist_ok=True)
    monkeypatch.setenv("TREADLE_BUILD", str(tmp_path))
    # A report's wording is no promise, and the old README quotes one.
    chosen = ["-k", "not readme", "tests/python", "examples/heat"] if header == "its own" else ["-k", "from_c"]
    command = [sys.executable, "-B", "-m", "pytest", "-q", "tests/command/test_examples.py", *chosen]
    done = subprocess.run(command, cwd=release, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
