"""Uses what `make dist` left in dist/, on systems that have nothing else. A package that is not there is skipped."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("TREADLE_BUILD_CACHE", Path.home() / ".cache/treadle-build"))
WINE = ROOT / "tools/wine"
PACKAGES = {
    "tarball": "treadle-*-linux-*.tar.gz",
    "deb": "treadle_*.deb",
    "linux wheel": "treadle-*-manylinux_2_28_*.whl",
    "zip": "treadle-*-windows-x86_64.zip",
    "windows wheel": "treadle-*-win_amd64.whl",
}
FIRST_COMMAND = re.findall(r"^    treadle (run .*)", (ROOT / "README.md").read_text(), re.M)[0]
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0"}
WINDOWS = {"kernel32", "advapi32", "msvcrt", "ntdll", "ole32", "shell32", "user32", "ws2_32"}


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def package(kind):
    found = sorted((ROOT / "dist").glob(PACKAGES[kind]), key=os.path.getmtime)
    return found[-1] if found else pytest.skip(f"dist/ has no {kind}")


def unpack(kind, folder):
    path = package(kind)
    if kind == "deb":
        run("dpkg-deb", "--extract", path, folder)
    else:
        with tarfile.open(path) if kind == "tarball" else zipfile.ZipFile(path) as archive:
            archive.extractall(folder)
    return folder


def binaries(folder, magic):
    return [path for path in folder.rglob("*") if path.is_file() and path.read_bytes().startswith(magic)]


@pytest.mark.parametrize("kind", PACKAGES)
def test_each_is_small_and_has_its_licences(kind, tmp_path):
    assert package(kind).stat().st_size < 35e6
    licences = next(unpack(kind, tmp_path).rglob("licences"))
    for name in ("llvm", "glslang", "spirv-tools", "spirv-cross", "libcsv", "libpng", "libyaml", "zlib", "gcc"):
        assert sum(path.stat().st_size for path in (licences / name).iterdir()) > 500


@pytest.mark.parametrize("kind", ["tarball", "linux wheel"])
def test_linux_needs_only_an_old_glibc_and_hides_what_it_carries(kind, tmp_path):
    files = binaries(unpack(kind, tmp_path), b"\x7fELF")
    assert len(files) >= 3
    for path in files:
        headers = run("objdump", "--private-headers", path)
        needed = {name for name in re.findall(r"NEEDED +(\S+)", headers) if not name.startswith(("ld-", "libtreadle"))}
        assert needed <= GLIBC, path
        assert all(int(minor) <= 28 for minor in re.findall(r"GLIBC_2\.(\d+)", headers)), path
        assert not re.search(r"PATH +(.*:)?/", headers), path
        if ".so" in path.name:
            exported = re.findall(r"^\w+ \w (\S+)$", run("nm", "--dynamic", "--defined-only", path), re.M)
            assert [name for name in exported if not name.startswith(("treadle_", "vk_icd", "PyInit"))] == [], path


@pytest.mark.parametrize("kind", ["zip", "windows wheel"])
def test_windows_needs_only_its_own_libraries(kind, tmp_path):
    files = binaries(unpack(kind, tmp_path), b"MZ")
    assert len(files) >= 3
    for path in files:
        needed = re.findall(r"dll name: (\S+)\.dll", run("objdump", "--private-headers", path).lower())
        assert set(needed) <= WINDOWS | {"treadle", "python3"}, path


@pytest.fixture(scope="module")
def bare_root(tmp_path_factory):
    """Debian with Python and nothing more: no compiler, no LLVM. Returns the folder, and a way to run things in it."""
    if os.geteuid():
        pytest.skip("debootstrap needs root")
    package("tarball")
    folder = tmp_path_factory.mktemp("root")
    mirrors = run("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)").split()
    mirror = next(name for name in mirrors if name.endswith("/debian/"))
    run("debootstrap", "--variant=minbase", "--include=python3-venv", "bookworm", folder, mirror)
    assert not list(folder.rglob("libLLVM*")) and not (folder / "usr/bin/cc").exists()
    shutil.copytree(ROOT / "examples", folder / "examples")
    # The loader finds $ORIGIN through /proc.
    enter = ["unshare", "--mount", "--pid", "--fork", f"--root={folder}", "--mount-proc", "sh", "-c"]
    return folder, lambda script: run(*enter, script, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root"})


def use_on_a_bare_system(bare_root, command):
    folder, inside = bare_root
    inside(f"rm -rf julia.png ~/.cache && {command} {FIRST_COMMAND}")
    assert (folder / "julia.png").read_bytes().startswith(b"\x89PNG")
    assert inside(f"{command} test examples/add").endswith(" 0 failed\n")


def test_the_tarball_on_a_bare_system(bare_root):
    unpack("tarball", bare_root[0] / "opt")
    use_on_a_bare_system(bare_root, "/opt/treadle-*/bin/treadle")


def test_the_deb_on_a_bare_system(bare_root):
    folder, inside = bare_root
    shutil.copy(package("deb"), folder)
    inside("dpkg --install *.deb")
    use_on_a_bare_system(bare_root, "treadle")


def test_the_wheel_on_a_bare_system(bare_root):
    folder, inside = bare_root
    shutil.copy(package("linux wheel"), folder)
    run(sys.executable, "-m", "pip", "download", "--python-version=3.11", "--no-deps", "--dest", folder, "numpy")
    inside("python3 -m venv venv && venv/bin/pip install --no-index --no-compile *.whl")
    use_on_a_bare_system(bare_root, "venv/bin/treadle")
    program = "import treadle; print(treadle.compile('int Twice(int x) { return 2 * x; }').call('Twice', 21))"
    assert inside(f'venv/bin/python -c "{program}"') == "42\n"


@pytest.fixture
def awkward(tmp_path, monkeypatch):
    folder = tmp_path / "내 셰이더"
    shutil.copytree(ROOT / "examples/add", folder)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TREADLE_CACHE", str(folder / "캐시"))
    return folder


def test_the_zip_in_a_folder_with_a_space_and_korean_letters(awkward):
    (prefix,) = unpack("zip", awkward / "도구").iterdir()
    job = "Z:" + str(awkward).replace("/", "\\") + "\\add.yaml"
    assert run(WINE, prefix / "bin/treadle.exe", "test", job, "--check").endswith("1 passed, 0 failed\n")
    assert run(WINE, prefix / "bin/treadle.exe", "test", "*.yaml").endswith("1 passed, 0 failed\n")
    (prefix / "bin/treadle-llvm.dll").unlink()
    assert run(WINE, prefix / "bin/treadle.exe", "test", "add.yaml").endswith("1 passed, 0 failed\n"), "cached"


def test_the_header_and_import_library_suit_microsofts_tools(awkward):
    """Clang and LLD stand in for them, with no C library."""
    (prefix,) = unpack("zip", awkward / "unpacked").iterdir()
    (awkward / "main.c").write_text(
        "#include <treadle.h>\n"
        "static treadle_error error;\n"
        'int start(void) { return !treadle_device_open("cpu", &error) || *treadle_version() != *TREADLE_VERSION; }\n'
    )
    clang = ["clang", "--target=x86_64-pc-windows-msvc", "-ffreestanding", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    run(*clang, f"-I{prefix}/include", "-fsyntax-only", "-xc++", "main.c")
    run(*clang, f"-I{prefix}/include", "-c", "main.c")
    program = prefix / "bin/main.exe"
    run("lld-link", "/entry:start", "/subsystem:console", f"/out:{program}", "main.o", prefix / "lib/treadle.lib")
    run(WINE, program)


def test_the_windows_wheel_passes_the_python_tests(awkward, monkeypatch):
    wheel, python = package("windows wheel"), [WINE, CACHE / "python-windows/python.exe", "-B", "-m"]
    run(*python, "pip", "install", "--no-index", "--no-deps", "--no-compile", "--prefix", "installed", wheel)
    monkeypatch.setenv("PYTHONPATH", str(awkward / "installed/Lib/site-packages"))
    assert run(WINE, "installed/Scripts/treadle.exe", "test", "add.yaml").endswith("1 passed, 0 failed\n")
    run(*python, "pytest", "-q", "-p", "no:cacheprovider", ROOT / "tests/python")
