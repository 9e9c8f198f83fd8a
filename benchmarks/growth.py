"""What a larger table or wheelhouse costs."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import Case, Comparison, interleave
from waits import OUR_SPEC, SPACK_JAX, clearing, solving, vendor_site

from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.common.projects import is_library
from spack_repo.jax_rocm.table.entries import Release
from spack_repo.jax_rocm.table.loading import SITE_VARIABLE, load_table
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.table.writing import table_text
from support import SCRIPTS, copy_of_project, environment, spacks, tiny

_OURS = ["py-jax", "py-jaxlib", "py-jax-rocm-plugin", "py-jax-rocm-pjrt"]


def _moved(version: str, copy: int) -> str:
    major, dot, rest = version.partition(".")
    return f"{int(major) + 100 * copy}{dot}{rest}"


def _copy_of(release: Release, copy: int) -> object:
    text, old = json.dumps(release.row), release.version.partition(".")[0]
    for lead in ('"version": "', '"pjrt": "', f"{release.name}-", '"jaxlib", "<='):
        text = text.replace(f"{lead}{old}.", lead + _moved(f"{old}.", copy))
    return json.loads(re.sub(r'("jaxlib", "[^"]*>=)0\.', rf"\g<1>{_moved('0.', copy)}", text))


def _tenfold(path: Path) -> Path:
    """A site table with nine more copies of every release and trial, as JAX 100.x to 900.x."""
    known, copies = load_table(), range(1, 10)
    rows = [_copy_of(release, copy) for copy in copies for release in known.releases]
    trials = [
        {
            "name": trial.name,
            "version": _moved(trial.version, copy),
            "passed": [_moved(version, copy) for version in trial.passed],
            "failed": {},
        }
        for copy in copies
        for trial in known.trials
    ]
    path.write_text(json.dumps({"format": 1, "releases": rows, "trials": trials}))
    return path


def table_size(work: Path, runs: int) -> Iterator[Comparison]:
    larger = {SITE_VARIABLE: _tenfold(work / "tenfold.json")}
    command = [*SPACK_JAX, "versions", "--rocm=7.2.0"]
    cases = Case("tenfold", command, environment(**larger)), Case("today's table", command)
    interleave(runs, *cases)
    yield Comparison("`versions`, ten times the table", *cases)

    site = {**vendor_site(work), **spacks.python()}
    del site["llvm"]
    known = load_table()
    rocm = {versions.base(r.version) for r in known.select("plugin", "rocm")}
    rocm.add(known.select("jax")[-1].version)
    of_jax = (r for r in known.releases if not is_library(r.project) and r.project.gpu != "cuda")
    few = [r for r in of_jax if versions.base(r.version) in rocm]
    few += [release for some in known.libraries().values() for release in some]
    trees = [tree for tree in known.sources if "rocm" in tree.builds]
    project = copy_of_project(work / "project")
    (project / "spack_repo/jax_rocm/releases.json").write_text(
        table_text(Table(few, trees, known.trials))
    )
    three = [
        spacks.Spack(work / name, site, stub=False, fence=_OURS, **options)
        for name, options in (("small", {"project": project}), ("usual", {}), ("large", larger))
    ]
    three[0]("providers", "mpi")
    names = "ROCm's releases alone", "today's table", "tenfold"
    small, usual, large = (solving(name, spack, OUR_SPEC) for name, spack in zip(names, three))
    interleave(runs, small, usual, large)
    yield Comparison("A restricted solve, with CUDA and every JAX", usual, small)
    yield Comparison("A restricted solve, ten times the table", large, usual)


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
        yield Comparison(f"{wait} 2,000 wheels", many, fewer)
