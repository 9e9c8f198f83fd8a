from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Collection, Sequence

from spack_repo.jax_rocm import _values, naming, table, versions
from spack_repo.jax_rocm._transformer_engine import PROJECT as _ENGINE
from spack_repo.jax_rocm.errors import JaxSetupError, progress
from spack_repo.jax_rocm.naming import Project

from .. import _engine_matrix
from ..matrix import PROJECTS, Matrix, Row

HELP = "print the CI matrix, in the JSON form that GitHub takes"
EXAMPLE = "spack-jax matrix --jax 0.10.0 --rocm 7.2.0,10.0.0 --python 3.12,3.14t"

_GITHUB_LIMIT = 256
_PROJECTS = [*PROJECTS, _ENGINE]


def _listing(choices: Collection[str] = ()) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        items = _values.words(text.lower())
        if choices and not set(items) <= set(choices):
            raise argparse.ArgumentTypeError(f"choose from {', '.join(choices)}")
        return items

    return parse


def configure(parser: argparse.ArgumentParser) -> None:
    artifacts = [project.artifact for project in _PROJECTS]
    for name, choices, text in (
        ("jax", (), "releases, or series such as 0.10"),
        ("rocm", (), "ROCm versions, known to the table or not; keeps only ROCm's rows"),
        ("cuda", (), "CUDA versions; keeps only CUDA's rows"),
        ("python", (), "such as 3.12, or 3.14t for a free-threaded build"),
        ("platform", table.PLATFORMS, ", ".join(table.PLATFORMS)),
        ("artifact", artifacts, ", ".join(artifacts)),
        (
            "build-system",
            ("wheel", "bazel", "cmake"),
            "bazel, cmake: can be built; wheel: is only published",
        ),
    ):
        parser.add_argument(
            f"--{name}", type=_listing(choices), default=[], metavar="LIST", help=text
        )


def _is_wanted(row: Row, args: argparse.Namespace) -> bool:
    if args.python and row.python not in map(_values.python_tag, args.python):
        return False
    exact = ("platform", "build_system")
    if any(getattr(args, key) and getattr(row, key) not in getattr(args, key) for key in exact):
        return False
    names = versions.numbers(row.jax), versions.numbers(versions.series(row.jax))
    return not args.jax or any(versions.numbers(wanted) in names for wanted in args.jax)


def _projects(artifacts: list[str], toolkits: dict[str, Sequence[str]]) -> list[Project]:
    """Those that are named. With none named, a toolkit keeps only its own."""
    if artifacts:
        return [project for project in _PROJECTS if project.artifact in artifacts]
    if any(toolkits.values()):
        of_jax = [project for project in PROJECTS if toolkits.get(project.gpu)]
        return [*of_jax, _ENGINE] if toolkits["rocm"] else of_jax
    return _PROJECTS


def _job(project: Project, row: Row) -> tuple[str, ...]:
    """Rows that agree in this make the same file."""
    job = row.artifact, row.jax, row.rocm, row.cuda
    if project.kind == "jax":  # one serves everything
        return job
    if project.kind == "pjrt":  # one serves every Python
        return *job, row.platform
    return *job, row.platform, row.python


def run(args: argparse.Namespace) -> int:
    toolkits = {gpu: getattr(args, gpu) for gpu in naming.TITLES}
    for gpu, given in toolkits.items():
        for version in given:
            naming.name_number(gpu, version)
    matrix = Matrix(table.load(), toolkits)
    rows: dict[tuple[str, ...], Row] = {}
    for project in _projects(args.artifact, toolkits):
        of_engine = _engine_matrix.rows(table.load(), toolkits["rocm"])
        for row in of_engine if project == _ENGINE else matrix.rows(project):
            if _is_wanted(row, args):
                rows.setdefault(_job(project, row), row)
    if not rows:
        raise JaxSetupError("nothing fits these filters", "loosen one; see docs/releases.md")
    if len(rows) > _GITHUB_LIMIT:
        progress(f"note: {len(rows)} rows, and GitHub takes {_GITHUB_LIMIT}; add a filter")
    print(json.dumps({"include": list(map(vars, rows.values()))}))
    return 0
