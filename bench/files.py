"""Times treadle's data files beside NumPy's, and measures the memory that a 1 GiB array takes."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SHADER = """#version 310 es
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Values { vec4 values[]; };
void main() { values[0].x += 1.0; }
"""


def measure(*command: str) -> tuple[float, float]:
    """Processor seconds, and peak MiB. A child's peak starts from its parent's, so this process stays small."""
    child = subprocess.Popen(command)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def best(*command: str) -> tuple[float, float]:
    return min(measure(*command) for _ in range(3))


def numpy(statements: str) -> list[str]:
    return [sys.executable, "-c", f"import numpy as np; {statements}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treadle", type=Path)
    run = [str(parser.parse_args().treadle.resolve()), "run", "touch.comp", "--groups", "1"]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("touch.comp").write_text(SHADER)
        start_seconds, start_mib = best(*run, "Values=zeros:1")
        numpy_start_seconds, _ = best(*numpy(""))
        print("processor seconds and peak memory beyond the start-up, best of 3")

        def compare(title: str, arguments: list[str], statements: str) -> None:
            seconds, mib = best(*run, *arguments)
            peer_seconds = best(*numpy(statements))[0] - numpy_start_seconds
            print(
                f"{title:36} {seconds - start_seconds:6.2f} s {mib - start_mib:6.0f} MiB   NumPy {peer_seconds:6.2f} s"
            )

        def make_array(count: int) -> None:
            measure(*numpy(f"np.save('in.npy', np.random.default_rng(1).random(({count // 4}, 4), 'f4'))"))

        for count in (1_000_000, 10_000_000):
            make_array(count)
            write = "np.savetxt('peer.csv', np.load('in.npy'), '%.9g', ',')"
            compare(f"write a CSV of {count:,} floats", ["Values=in.npy", "-o", "Values=out.csv"], write)
            compare("read it", ["Values=out.csv"], "np.loadtxt('out.csv', 'f4', delimiter=',', skiprows=1)")
        make_array(1 << 28)
        copy = "np.save('out.npy', np.load('in.npy'))"
        compare("read and write a .npy of 1 GiB", ["Values=in.npy", "-o", "Values=out.npy"], copy)


if __name__ == "__main__":
    main()
