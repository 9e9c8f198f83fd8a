"""Runs the benchmarks, prints a Markdown table and draws a chart.

scripts/dev benchmarks/run.py [GROUP ...] [--runs N] [--chart FILE]
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import growth
import waits
from matplotlib.figure import Figure
from measure import Comparison

_GROUPS = [waits.helper, waits.install, waits.guard, waits.solves, waits.refusal]
_GROUPS += [growth.table_size, growth.wheelhouse_size]


def _chart(results: list[Comparison], path: Path) -> None:
    figure = Figure(figsize=(9, 1.2 + 0.4 * len(results)), layout="constrained")
    axes, rows = figure.subplots(), range(len(results))
    labels = [f"{each.wait} / {each.peer.name}".replace("`", "") for each in results]
    axes.plot([each.ratio for each in results], rows, "o", label="measured")
    axes.plot([each.goal for each in results], rows, "|", color="black", ms=14, label="goal")
    for row, each in zip(rows, results):
        axes.annotate(
            f"{each.ratio:.2g}",
            (each.ratio, row),
            (-7, -3),
            textcoords="offset points",
            ha="right",
        )
    axes.axvline(1, color="grey", linewidth=0.6)
    axes.set(xscale="log", xlabel="time as a ratio to the peer; less is better")
    axes.margins(x=0.2)
    axes.set_yticks(rows, labels)
    axes.invert_yaxis()
    axes.legend(loc="upper left")
    figure.savefig(path, dpi=90)


def main() -> None:
    groups = {group.__name__: group for group in _GROUPS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(groups))
    parser.add_argument(
        "--runs", type=int, default=3, help="of the slow cases; quick ones get more"
    )
    parser.add_argument("--chart", type=Path, help="a PNG file to write")
    args = parser.parse_args()
    if not set(args.groups) <= set(groups) or args.runs < 1:
        parser.error(f"the groups are {', '.join(groups)}, and --runs is at least 1")
    results: list[Comparison] = []
    print("| Wait | Ours | Peer | Its time | Ratio | Goal |\n" + "|---" * 6 + "|")
    for name in args.groups or groups:
        with tempfile.TemporaryDirectory() as work:
            for each in groups[name](Path(work), args.runs):
                results.append(each)
                ratio = f"{each.ratio:.3f}" if 1 < each.goal < 1.1 else f"{each.ratio:.2g}"
                if each.peer.median >= each.peer.limit:
                    ratio = f"under {ratio}"
                cells = each.wait, each.ours, each.peer.name, each.peer, ratio, each.goal
                print(f"| {' | '.join(map(str, cells))} |", flush=True)
    if args.chart:
        _chart(results, args.chart)


if __name__ == "__main__":
    main()
