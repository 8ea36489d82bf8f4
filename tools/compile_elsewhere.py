"""Compiles the C sources of a configured tree for macOS on Apple silicon, and for Linux on AArch64.

Nothing is linked, since the libraries are not here. Their headers are those that the tree for Windows uses.
Usage: compile_elsewhere.py BUILD WINDOWS_BUILD
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "src"
APPLE_HEADERS = distribution("ziglang").locate_file("ziglang/lib/libc/include/any-macos-any")
COMPILERS = [
    ["aarch64-linux-gnu-gcc"],
    ["clang", "--target=arm64-apple-macos12", "-nostdlibinc", "-isystem", str(APPLE_HEADERS)],
]


def read_commands(build: str) -> dict[Path, list[str]]:
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): shlex.split(entry["command"]) for entry in entries}
    return {path: words for path, words in commands.items() if path.suffix == ".c" and SOURCES in path.parents}


def main(build: str, windows_build: str) -> int:
    windows = read_commands(windows_build)[SOURCES / "base/arena.c"]
    headers = [f"-isystem{windows[i + 1]}" for i, word in enumerate(windows) if word == "-isystem"]
    commands = []
    for path, words in read_commands(build).items():
        flags = [word for word in words if word.startswith(("-D", "-I", "-W", "-std"))]
        # Only these folders have assembly or calls to the system.
        goal = ["-c", "-o", os.devnull] if path.parent.name in ("base", "posix", "cpu") else ["-fsyntax-only"]
        commands += [[*compiler, *flags, *headers, *goal, str(path)] for compiler in COMPILERS]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return any(list(pool.map(subprocess.call, commands)))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
