"""Writes one run's figures into a Markdown page, each table between `<!-- NAME -->` and `<!-- end -->`."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

# Their twins change the algorithm.
RESTRUCTURED = {"blur", "matmul", "reduce", "bitonic"}


@dataclass
class Result:
    least_ms: dict[str, float]  # by who ran the kernel
    is_right: bool | None  # None where no peer ran it

    def best(self, peer: str, side: str = "treadle") -> float | None:
        """The fastest peer whose name starts with `peer`, among those whose vectors are no wider than `side`'s."""
        names = [name for name in self.least_ms if name.startswith(peer)]
        return min((self.least_ms[name] for name in names if side == "treadle" or "512" not in name), default=None)

    def speedup(self, over: str, side: str = "treadle") -> float | None:
        peer_ms = self.best(over, side)
        return peer_ms / self.least_ms[side] if peer_ms and side in self.least_ms else None


def speedups(results: dict[str, Result], over: str, side: str = "treadle") -> dict[str, float]:
    return {name: speedup for name, result in results.items() if (speedup := result.speedup(over, side))}


def mean_and_weakest(ratios: dict[str, float]) -> str:
    weakest = min(ratios, key=ratios.__getitem__, default=None)
    return f"**{geometric_mean(ratios.values()):.1f}** ({weakest}: {ratios[weakest]:.1f})" if weakest else ""


def table(*rows: list[str]) -> str:
    rule = ["---", *["---:"] * (len(rows[0]) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (rows[0], rule, *rows[1:]))


def summary(workloads: dict[str, dict[str, Result]]) -> str:
    rows = [
        [
            f"{len(results)} {name}",
            *(mean_and_weakest(speedups(results, "lavapipe", side)) for side in ("treadle", "avx2")),
        ]
        for name, results in workloads.items()
    ]
    return table(["shaders", "AVX-512", "AVX2"], *rows)


def details(results: dict[str, Result]) -> str:
    over_ispc = speedups(results, "ispc")
    rows = [["kernel", "treadle", "lavapipe", "times lavapipe", "with AVX2", "times lavapipe", "ISPC"]]
    for name, result in results.items():
        figures = [result.least_ms["treadle"], result.best("lavapipe"), result.speedup("lavapipe")]
        figures += [result.least_ms.get("avx2"), result.speedup("lavapipe", "avx2"), result.best("ispc")]
        rows.append([name, *(f"{figure:.3g}" if figure else "" for figure in figures)])
    if not over_ispc:
        return table(*(row[:-1] for row in rows))
    alike = [speedup for name, speedup in over_ispc.items() if name not in RESTRUCTURED]
    return (
        f"{table(*rows)}\ntreadle takes {1 / geometric_mean(over_ispc.values()):.2f} times ISPC's time, "
        f"and {1 / geometric_mean(alike):.2f} times on the {len(alike)} with the same algorithm.\n"
    )


def write_tables(page: Path, workloads: dict[str, dict[str, Result]]) -> None:
    text = page.read_text()
    blocks = {"summary": summary(workloads)} | {name: details(results) for name, results in workloads.items()}
    for name, block in blocks.items():
        text, count = re.subn(f"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", f"\n{block}\n", text)
        if not count:
            sys.exit(f"{page} has no place for '{name}'")
    page.write_text(text)
