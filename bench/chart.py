"""Draws speed-ups as an SVG bar chart on a logarithmic scale."""

import math
from html import escape
from pathlib import Path

LABEL_WIDTH, DECADE_WIDTH, ROW_HEIGHT, TOP = 100, 220, 20, 56


def write_chart(path: Path, speedups: dict[str, tuple[float, float | None]]) -> None:
    """For each kernel: treadle's speed, and ISPC's where it has a twin, as multiples of the best lavapipe's."""
    most = max(value for pair in speedups.values() for value in pair if value)
    decades = max(1, math.ceil(math.log10(most)))
    width, height = LABEL_WIDTH + decades * DECADE_WIDTH + 40, TOP + len(speedups) * ROW_HEIGHT + 10

    def place(speedup: float) -> float:
        return LABEL_WIDTH + DECADE_WIDTH * max(math.log10(speedup), 0)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"',
        'font-family="sans-serif" font-size="12">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<text x="{LABEL_WIDTH}" y="18">Speed over lavapipe: treadle (bars), ISPC by hand (rings)</text>',
    ]
    for tick in (10**power for power in range(decades + 1)):
        parts.append(f'<path d="M{place(tick):.0f} {TOP - 8}V{height}" stroke="#ddd"/>')
        parts.append(f'<text x="{place(tick):.0f}" y="{TOP - 14}" text-anchor="middle" fill="#555">{tick}x</text>')
    for row, (name, (treadle, ispc)) in enumerate(speedups.items()):
        y = TOP + row * ROW_HEIGHT
        parts.append(f'<text x="{LABEL_WIDTH - 8}" y="{y + 11}" text-anchor="end">{escape(name)}</text>')
        parts.append(
            f'<rect x="{LABEL_WIDTH}" y="{y}" width="{place(treadle) - LABEL_WIDTH:.0f}" height="14" fill="#9cc7ee"/>'
        )
        parts.append(f'<text x="{LABEL_WIDTH + 4}" y="{y + 11}">{treadle:.1f}</text>')
        if ispc:
            parts.append(
                f'<circle cx="{place(ispc):.0f}" cy="{y + 7}" r="4" fill="none" stroke="#b3541e" stroke-width="2"/>'
            )
    path.write_text("\n".join([*parts, "</svg>\n"]))
