#!/usr/bin/env python3
"""Turn the rows of `run.sh` into a Markdown table, or an SVG chart of speed-ups.

chart.py table|svg TIMES.tsv [PREFIX]...
"""

import math
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

# A generous width for a character of the chart, in pixels.
CHARACTER = 7


class Row(NamedTuple):
    workload: str
    ours: float
    peer: str
    theirs: float

    @property
    def speed_up(self) -> float:
        return self.theirs / self.ours


def read(path: Path, prefixes: tuple[str, ...]) -> list[Row]:
    """Each workload that Warpwise and a peer both ran, beside the fastest peer."""
    times: dict[str, dict[str, float]] = defaultdict(dict)
    for line in path.read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        workload, who, milliseconds, *_ = line.split("\t")
        times[workload][who] = float(milliseconds)
    rows = []
    for workload, peers in times.items():
        ours = peers.pop("warpwise", None)
        if ours is not None and peers and workload.startswith(prefixes):
            best = min(peers, key=peers.__getitem__)
            rows.append(Row(workload, ours, best, peers[best]))
    return rows


def number(value: float, digits: int = 4) -> str:
    return f"{float(f'{value:.{digits}g}'):,g}"


def table(rows: list[Row]) -> str:
    lines = ["| Workload | Warpwise, ms | Fastest peer | Peer, ms | Speed-up |"]
    lines.append("|---|--:|---|--:|--:|")
    for row in rows:
        cells = [f"`{row.workload}`", number(row.ours), row.peer, number(row.theirs)]
        lines.append(f"| {' | '.join(cells)} | {number(row.speed_up, 3)} |")
    return "\n".join(lines)


def label(row: Row) -> str:
    return f"{number(row.speed_up, 3)}× {row.peer}"


def svg(rows: list[Row]) -> str:
    """A bar for each row, on a logarithmic axis that starts where the two are level."""
    level, pitch, top = 400, 18, 50
    width, height = 900, top + pitch * len(rows) + 10
    # The scale is the largest at which every bar and its label fit.
    lengths = [math.log10(row.speed_up) for row in rows]
    rooms = [width - level - CHARACTER * len(label(row)) - 10 for row in rows]
    fits = [room / length for room, length in zip(rooms, lengths, strict=True) if length > 0]
    decade = min([250.0, *fits])
    names = level - max(40, 5 - decade * min(lengths))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"'
        ' font-family="sans-serif" font-size="12">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<text x="{level}" y="16" font-weight="bold">Speed-up over the fastest peer</text>',
    ]
    for power in range(int((width - level - 20) / decade) + 1):
        x = round(level + decade * power)
        parts.append(f'<path d="M{x} {top - 8}V{height}" stroke="#ccc"/>')
        parts.append(f'<text x="{x}" y="{top - 12}" text-anchor="middle">{10**power}×</text>')
    for index, row in enumerate(rows):
        y, length = top + pitch * index, decade * math.log10(row.speed_up)
        parts += [
            f'<text x="{names:.0f}" y="{y + 11}" text-anchor="end">{escape(row.workload)}</text>',
            f'<rect x="{level + min(length, 0):.1f}" y="{y}" width="{max(abs(length), 1):.1f}"'
            f' height="13" fill="{"#2a6fb0" if length >= 0 else "#c0392b"}"/>',
            f'<text x="{level + max(length, 0) + 5:.1f}" y="{y + 11}">{escape(label(row))}</text>',
        ]
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in ("table", "svg"):
        sys.exit(__doc__)
    draw = table if sys.argv[1] == "table" else svg
    chosen = read(Path(sys.argv[2]), tuple(sys.argv[3:] or [""]))
    if not chosen:
        sys.exit("no such workload has both a time of Warpwise's and a peer's")
    print(draw(chosen))
