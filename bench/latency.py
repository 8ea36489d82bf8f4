"""Times what small jobs feel: an empty dispatch beside PoCL's, and edit to result beside glslangValidator."""

import argparse
import json
import tempfile
import time
from pathlib import Path

from peers import find_peers, run

EVERYDAY = Path(__file__).resolve().parent / "everyday"
ROUNDS = 15


def time_empty_dispatch(treadle: str, scratch: Path) -> None:
    shader, twin, word = scratch / "empty.hlsl", scratch / "empty.cl", scratch / "word.bin"
    shader.write_text("[numthreads(1, 1, 1)] void main() {}")
    twin.write_text("__attribute__((reqd_work_group_size(1, 1, 1))) kernel void empty(global int *unused) {}")
    word.write_bytes(bytes(4))
    ours_ms = json.loads(run(treadle, "bench", shader, "--groups", "1", "--json"))["min_ms"]
    print(f"an empty dispatch: {1000 * ours_ms:.2f} us")
    for peer in find_peers(EVERYDAY, scratch):
        if peer.name == "pocl":
            theirs_ms = float(run(peer.runner, "empty", twin, "1,1,1", 0, scratch / "out", f"0,0,0,1,1,{word}"))
            print(f"  {ours_ms / theirs_ms:.3f} of PoCL's {1000 * theirs_ms:.2f} us")


def process_ms(*command: object, cache: Path | None = None) -> float:
    start = time.perf_counter()
    run(*command, environment={"TREADLE_CACHE": str(cache)})
    return 1000 * (time.perf_counter() - start)


def time_edit_to_result(treadle: str, scratch: Path) -> None:
    shader = EVERYDAY / "blur.hlsl"
    ours = [treadle, "run", shader, "Src=random:64x64", "Dst=zeros:64x64", "-o", f"Dst={scratch / 'out.npy'}"]
    theirs = ["glslangValidator", "-D", "-V", "-S", "comp", "-e", "main", "-o", scratch / "out.spv", shader]
    rounds = [
        (
            process_ms(*theirs),
            process_ms(*ours, cache=scratch / str(number)),
            process_ms(*ours, cache=scratch / str(number)),
        )
        for number in range(ROUNDS)
    ]
    glslang_ms, uncached_ms, cached_ms = map(min, zip(*rounds, strict=True))
    print(f"blur.hlsl as a whole process, beside glslangValidator's {glslang_ms:.1f} ms only to compile it:")
    print(f"  uncached {uncached_ms:.1f} ms ({uncached_ms / glslang_ms:.2f}x)")
    print(f"  cached {cached_ms:.1f} ms ({cached_ms / glslang_ms:.2f}x)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treadle", help="the command to time")
    treadle = parser.parse_args().treadle
    with tempfile.TemporaryDirectory() as scratch:
        time_empty_dispatch(treadle, Path(scratch))
        time_edit_to_result(treadle, Path(scratch))


if __name__ == "__main__":
    main()
