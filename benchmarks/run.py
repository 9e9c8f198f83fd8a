"""Runs the benchmarks, prints a Markdown table and draws a chart.

scripts/dev benchmarks/run.py [GROUP ...] [--runs N] [--chart FILE]
"""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

import end_to_end
import growth
import waits
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator
from measure import Calls, Comparison

_GROUPS = [end_to_end.jax, end_to_end.flax, end_to_end.imports]
_GROUPS += [waits.guard, waits.solves, waits.refusal, growth.table_size, growth.wheelhouse_size]


def _chart(results: list[Comparison], path: Path) -> None:
    figure = Figure(figsize=(9, 1.2 + 0.33 * len(results)), layout="constrained")
    axes, rows = figure.subplots(), range(len(results))
    labels = [f"{each.wait} / {each.peer.name}".replace("`", "") for each in results]
    axes.hlines(rows, *zip(*(each.spread for each in results)))
    axes.plot([each.ratio for each in results], rows, "o", label="measured, with its range")
    axes.axvline(1, color="grey", linewidth=0.6)
    axes.set(xscale="log", xlabel="ratio to what it is compared with; less is better")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_yticks(rows, labels)
    axes.invert_yaxis()
    figure.legend(loc="outside upper right")
    figure.savefig(path, dpi=90)


def _row(each: Comparison) -> str:
    digits = 3 if each.ratio < 0.1 or 0.97 < each.ratio < 1.03 else 2
    ratio = "{:.{n}f} ({:.{n}f}–{:.{n}f})".format(each.ratio, *each.spread, n=digits)
    if not isinstance(each.peer, Calls) and each.peer.median >= each.peer.limit:
        ratio = f"under {ratio}"
    cells = each.wait, each.ours, each.peer.name, each.peer, ratio
    return f"| {' | '.join(map(str, cells))} |"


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
    # Many containers set this, and few clusters.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    results: list[Comparison] = []
    print("| Wait | This project | Compared with | Its figure | Ratio |\n" + "|---" * 5 + "|")
    for name in args.groups or groups:
        with tempfile.TemporaryDirectory() as work:
            for each in groups[name](Path(work), args.runs):
                results.append(each)
                print(_row(each), flush=True)
    if args.chart:
        _chart(results, args.chart)


if __name__ == "__main__":
    main()
