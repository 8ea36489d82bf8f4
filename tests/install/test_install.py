"""Installs treadle, moves the tree, and builds an outside program against it in each way that the docs offer."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

SUM = "position 11 22 33, heading 1 1\nposition 44 55 66, heading 0 2\n"


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def libraries(prefix):
    return next(prefix.rglob("libtreadle.a")).parent


@pytest.fixture
def outside(root, tmp_path, monkeypatch):
    shutil.copytree(root / "examples/add", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_command_and_its_files(prefix, outside):
    assert run(prefix / "bin/treadle", "test", "add.yaml").endswith("1 passed, 0 failed\n")
    assert (prefix / "share/man/man1/treadle.1").read_text().startswith(".TH TREADLE 1")
    assert "complete" in (prefix / "share/bash-completion/completions/treadle").read_text()
    assert (prefix / "share/treadle/job.schema.json").exists()


@pytest.mark.parametrize(("library", "table"), [("libtreadle.so", "--dynamic"), ("libtreadle.a", "--extern-only")])
def test_the_libraries_export_exactly_the_header(prefix, libraries, library, table):
    declared = re.findall(r"^TREADLE_API [^(]*\b(treadle_\w+)\(", (prefix / "include/treadle.h").read_text(), re.M)
    exported = re.findall(r"^\w+ \w (\S+)$", run("nm", table, "--defined-only", libraries / library), re.M)
    assert sorted(exported) == sorted(declared)


def test_the_carried_llvm_has_every_pass_that_is_asked_for(root):
    source = (root / "src/cpu/codegen/codegen.c").read_text()
    tidying = re.search(r'#define TIDYING "(.*)"', source)[1]
    lists = re.findall(r'"function\((.*)\)"', source.replace('" TIDYING "', tidying))
    offered = re.findall(r'name == "([^"]*)"', (root / "packaging/llvm_passes.cpp").read_text())
    assert {name for names in lists for name in names.split(",")} == set(offered)


def pkg_config(libraries, *options):
    environment = os.environ | {"PKG_CONFIG_PATH": str(libraries / "pkgconfig")}
    return shlex.split(run("pkg-config", "--cflags", "--libs", *options, "treadle", env=environment))


def test_pkg_config(libraries, outside):
    run("cc", "main.c", *pkg_config(libraries), f"-Wl,-rpath,{libraries}")
    assert run("./a.out") == SUM


def test_pkg_config_static(libraries, outside):
    run("cc", "main.c", *(flag.replace("-ltreadle", "-l:libtreadle.a") for flag in pkg_config(libraries, "--static")))
    assert run("./a.out") == SUM


def test_the_header_is_cpp_too(prefix, libraries, outside):
    (outside / "main.cpp").write_text(
        '#include <treadle.h>\n#include <cstdio>\nint main() { std::printf("treadle %s\\n", treadle_version()); }\n'
    )
    strictly = ["-std=c++11", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    run("c++", *strictly, "main.cpp", *pkg_config(libraries), f"-Wl,-rpath,{libraries}")
    assert run("./a.out") == run(prefix / "bin/treadle", "--version")


def configure(outside, finding, target, *options):
    (outside / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.22)\nproject(outside C)\n{finding}\n"
        f"add_executable(add main.c)\ntarget_link_libraries(add PRIVATE {target})\n"
    )
    run("cmake", "-G", "Ninja", "-B", "out", *options)


@pytest.mark.parametrize("target", ["treadle::treadle", "treadle::static"])
def test_find_package(prefix, outside, target):
    configure(outside, "find_package(treadle 0.1 REQUIRED)", target, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "out")
    assert run("out/add") == SUM


@pytest.fixture(scope="module")
def url(root, tmp_path_factory):
    """Of a repository that holds the working tree, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    git = ["git", f"--git-dir={folder}", f"--work-tree={root}"]
    run("git", "init", "--bare", "--initial-branch=main", folder)
    run(*git, "add", "--all", cwd=root)
    run(*git, "-c", "user.name=test", "-c", "user.email=test", "commit", "--message=Snapshot")
    return folder.as_uri()


def test_pip(url, outside):
    """Unoptimised, only to build sooner."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--no-compile", f"git+{url}", env=environment | {"SKBUILD_CMAKE_BUILD_TYPE": "None"})
    program = "import treadle; print(treadle.compile('int Twice(int x) { return 2 * x; }').call('Twice', 21))"
    assert run("venv/bin/python", "-c", program, env=environment) == "42\n"
    run("venv/bin/treadle", "test", "add.yaml")


def test_fetch_content(url, outside):
    finding = (
        "include(FetchContent)\n"
        f"FetchContent_Declare(treadle GIT_REPOSITORY {url} GIT_TAG main)\n"
        "FetchContent_MakeAvailable(treadle)"
    )
    configure(outside, finding, "treadle::treadle")
    run("cmake", "--build", "out", "--target", "add")
    assert run("out/add") == SUM


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="not a Debian system")
def test_the_deb_declares_its_dependencies(build, outside):
    run("cpack", "-G", "DEB", "--config", build / "CPackConfig.cmake", "-B", outside)
    (package,) = outside.glob("*.deb")
    dependencies = run("dpkg-deb", "--field", package, "Depends")
    for name in ("libllvm", "libyaml", "libc6"):
        assert name in dependencies
    run("dpkg-deb", "--extract", package, "unpacked")
    run("unpacked/usr/bin/treadle", "test", "add.yaml")
