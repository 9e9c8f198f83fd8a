"""What a larger table or wheelhouse costs."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import Case, Comparison, interleave
from waits import OUR_SPEC, SPACK_JAX, clearing, solving, vendor_site

from spack_repo.jax_rocm import table, versions
from support import SCRIPTS, copy_of_project, environment, spacks, tables, tiny

_OURS = ["py-jax", "py-jaxlib", "py-jax-rocm-plugin", "py-jax-rocm-pjrt"]


def _tenfold(path: Path) -> Path:
    """A site table with nine more copies of every row, as JAX 1.x to 9.x."""
    rows = []
    for major in range(1, 10):
        for release in table.load().releases:
            text = json.dumps(release.row)
            for lead in ('"version": "', '"pjrt": "', f"{release.name}-", '"jaxlib", "<='):
                text = text.replace(f"{lead}0.", f"{lead}{major}.")
            text = re.sub(r'("jaxlib", "[^"]*>=)0\.', rf"\g<1>{major}.", text)
            rows.append(json.loads(text))
    path.write_text(json.dumps({"format": 1, "releases": rows}))
    return path


def table_size(work: Path, runs: int) -> Iterator[Comparison]:
    larger = {table.SITE_VARIABLE: _tenfold(work / "tenfold.json")}
    command = [*SPACK_JAX, "versions", "--rocm=7.2.0"]
    cases = Case("tenfold", command, environment(**larger)), Case("today's table", command)
    interleave(runs, *cases)
    yield Comparison("`versions`, ten times the table", *cases, 10)

    # Each jax takes every jaxlib before it, and none is for this Python.
    command = [*SPACK_JAX, "versions", "--python=3.13"]
    sized = []
    for count in (20_000, 2_000):
        made_up = [each for n in range(count) for each in tables.release(f"1.{n}.0", "1.0.0")]
        path = tables.write(work / f"{count}.json", made_up)
        sized.append(Case(f"{count} releases", command, environment(SPACK_JAX_RELEASES=path)))
    many, fewer = sized
    interleave(runs, many, fewer)
    yield Comparison("`versions`, 20,000 releases", many, fewer, 10)

    site = {**vendor_site(work), **spacks.python()}
    del site["llvm"]
    known = table.load()
    rocm = {versions.base(r.version) for r in known.select("plugin", "rocm")}
    rocm.add(known.select("jax")[-1].version)
    few = [
        r for r in known.releases if versions.base(r.version) in rocm and r.project.gpu != "cuda"
    ]
    trees = [tree for tree in known.sources if "rocm" in tree.builds]
    project = copy_of_project(work / "project")
    (project / "spack_repo/jax_rocm/releases.json").write_text(
        table.dumps(table.Table(few, trees))
    )
    three = [
        spacks.Spack(work / name, site, stub=False, fence=_OURS, **options)
        for name, options in (("small", {"project": project}), ("usual", {}), ("large", larger))
    ]
    three[0]("providers", "mpi")
    names = "ROCm's releases alone", "today's table", "tenfold"
    small, usual, large = (solving(name, spack, OUR_SPEC) for name, spack in zip(names, three))
    interleave(runs, small, usual, large)
    yield Comparison("`install`'s solve, with CUDA and every JAX", usual, small, 1.5)
    yield Comparison("`install`'s solve, ten times the table", large, usual, 10)


def wheelhouse_size(work: Path, runs: int) -> Iterator[Comparison]:
    choosing, promoting = [], []
    for count in (2000, 200):
        wheels, name = work / str(count), f"{count} files"
        for number in range(count // 4):
            tiny.release(wheels, f"0.{number}.0")
        options = ["--prefix=unused", "--dry-run", "--rocm-version=7.2.0", "--jax-version=0.9.0"]
        choosing.append(
            Case(name, [sys.executable, SCRIPTS / "install_wheels.py", wheels, *options])
        )
        command = [*SPACK_JAX, "promote", wheels, "--to", work / "index"]
        promoting.append(Case(name, command, prepare=lambda: clearing(work / "index")))
    interleave(runs, *choosing, *promoting)
    for wait, (many, fewer) in {"Choose from": choosing, "Promote": promoting}.items():
        yield Comparison(f"{wait} 2,000 wheels", many, fewer, 10)
