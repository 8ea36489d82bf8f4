"""Times treadle beside its peers in interleaved rounds, and checks its output against theirs. See README.md."""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from chart import write_chart
from peers import Peer, find_peers, has_avx512, run
from tables import Result, write_tables
from workload import Kernel, read_workload


def agree(got_file: Path, wanted_file: Path, kernel: Kernel) -> bool:
    """Loose enough for another order of rounding: 3/255 in a picture, or a few borderline items in a count."""
    scalar = kernel.output.scalar
    got, wanted = (np.fromfile(path, scalar).astype(float) for path in (got_file, wanted_file))
    if got.shape != wanted.shape:
        return False
    if not kernel.is_ordered:
        return np.setxor1d(got, wanted).size <= np.unique(wanted).size // 10000
    if scalar is np.float32:
        slack = 1e-3 * np.maximum(np.abs(wanted), 0.1)
    elif scalar is np.uint8:
        slack = np.full_like(wanted, 3)
    else:
        slack = wanted // 10000 if wanted.size < 16 else np.zeros_like(wanted)
    return bool(np.mean(np.abs(got - wanted) <= slack) >= 0.995)


def own_sides(options: argparse.Namespace) -> dict[str, dict[str, str]]:
    return {"treadle": {}} | ({"avx2": {"TREADLE_ISA": "avx2"}} if has_avx512() and not options.check else {})


def measure(kernel: Kernel, peers: list[Peer], options: argparse.Namespace, scratch: Path) -> Result:
    values, resources = kernel.write_inputs(scratch)
    arguments = [kernel.shader, "--groups", kernel.groups, *values]
    output_index = kernel.resources.index(kernel.output)
    runnable = [(peer, code) for peer in peers if (code := peer.code_for(kernel))]
    times: dict[str, list[float]] = {}
    for _ in range(options.rounds):
        for side, environment in own_sides(options).items():
            flags = ["--json", *(["--check"] if options.check else [])]
            report = run(options.treadle, "bench", *arguments, *flags, environment=environment)
            times.setdefault(side, []).append(json.loads(report)["min_ms"])
        for peer, code in runnable:
            task = [kernel.name, code, kernel.groups, output_index, scratch / f"{peer.name}.out", *resources]
            if (peer_ms := peer.time(*task)) is not None:
                times.setdefault(peer.name, []).append(peer_ms)

    got = scratch / "treadle.bin"
    run(options.treadle, "run", *arguments, "-o", f"{kernel.output.name}={got}")
    judges = [peer.name for peer in peers if peer.name in times]
    is_right = agree(got, scratch / f"{judges[0]}.out", kernel) if judges else None
    return Result({name: min(samples) for name, samples in times.items()}, is_right)


def print_row(*cells: str | float | None) -> None:
    print(*(f"{cell:13.3f}" if isinstance(cell, float) else f"{cell or '-':>13}" for cell in cells), flush=True)


def compare_folder(folder: Path, options: argparse.Namespace) -> dict[str, Result]:
    kernels = [
        kernel for kernel in read_workload(folder) if not options.names or {folder.name, kernel.name} & {*options.names}
    ]
    if not kernels:
        return {}
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        peers = find_peers(folder, Path(scratch))
        names = [*own_sides(options), *(peer.name for peer in peers)]
        print(f"\n{folder.name}: least milliseconds per dispatch")
        print_row("kernel", *names, "x lavapipe", "output")
        for kernel in kernels:
            result = measure(kernel, peers, options, Path(scratch))
            verdict = {True: "right", False: "WRONG", None: "unchecked"}[result.is_right]
            print_row(kernel.name, *map(result.least_ms.get, names), result.speedup("lavapipe"), verdict)
            results.append(result)
    for peer, title in {"lavapipe": "the best lavapipe", "pocl": "PoCL", "ispc": "ISPC"}.items():
        if speedups := [speedup for result in results if (speedup := result.speedup(peer))]:
            print(f"{geometric_mean(speedups):.2f}x the speed of {title} (geometric mean of {len(speedups)})")
    return {kernel.name: result for kernel, result in zip(kernels, results, strict=True)}


def draw(path: Path, results: dict[str, Result]) -> None:
    speedups = {}
    for name, result in results.items():
        over_lavapipe, over_ispc = result.speedup("lavapipe"), result.speedup("ispc")
        if over_lavapipe:
            speedups[name] = over_lavapipe, over_lavapipe / over_ispc if over_ispc else None
    if not speedups:
        sys.exit("a chart needs lavapipe")
    write_chart(path, speedups)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treadle", help="the command to time")
    parser.add_argument("names", nargs="*", help="only these kernels, or those of these workloads")
    parser.add_argument("--folder", type=Path, action="append", help="other shaders and their workload.tsv")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--check", action="store_true", help="time treadle under its checker")
    parser.add_argument("--chart", type=Path, help="also draw the speed-ups in this SVG file")
    parser.add_argument("--tables", type=Path, help="also write the figures into this Markdown page")
    options = parser.parse_intermixed_args()
    folders = options.folder or sorted(path.parent for path in Path(__file__).parent.glob("*/workload.tsv"))
    known = {name for folder in folders for kernel in read_workload(folder) for name in (folder.name, kernel.name)}
    if unknown := set(options.names) - known:
        parser.error(f"there is no kernel {', '.join(sorted(unknown))}")
    workloads = {folder.name: found for folder in folders if (found := compare_folder(folder, options))}
    results = {name: result for found in workloads.values() for name, result in found.items()}
    if options.tables:
        write_tables(options.tables, workloads)
    if options.chart:
        draw(options.chart, results)
    sys.exit(any(result.is_right is False for result in results.values()))


if __name__ == "__main__":
    main()
