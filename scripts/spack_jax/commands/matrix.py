import argparse
import json
from collections.abc import Callable, Collection, Sequence

from spack_repo.jax_rocm.common import JaxSetupError, progress, user_input, versions
from spack_repo.jax_rocm.common.command_line import Parser
from spack_repo.jax_rocm.common.projects import TITLES, Project
from spack_repo.jax_rocm.common.wheel_names import name_number
from spack_repo.jax_rocm.rules.transformer_engine import PROJECT
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.table.wheel_tags import PLATFORMS

from ..release.matrix import PROJECTS, Matrix, Row

HELP = "print the CI matrix, in the JSON form that GitHub takes"
EXAMPLE = "spack-jax matrix --jax 0.10.0 --rocm 7.2.0,10.0.0 --python 3.12,3.14t"

_GITHUB_LIMIT = 256
_PROJECTS = [*PROJECTS, PROJECT]


def _listing(choices: Collection[str] = ()) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        items = user_input.words(text.lower())
        if choices and not set(items) <= set(choices):
            raise argparse.ArgumentTypeError(f"choose from {', '.join(choices)}")
        return items

    return parse


def configure(parser: Parser) -> None:
    def add(name: str, text: str, choices: Collection[str] = ()) -> None:
        parser.value(name, "LIST", text or ", ".join(choices), type=_listing(choices), default=[])

    add("--jax", "releases, or series such as 0.10")
    add("--rocm", "ROCm versions, known to the table or not; keeps only ROCm's rows")
    add("--cuda", "CUDA versions; keeps only CUDA's rows")
    add("--python", "such as 3.12, or 3.14t for a free-threaded build")
    add("--platform", "", PLATFORMS)
    add("--artifact", "", [project.artifact for project in _PROJECTS])
    text = "bazel, cmake: can be built; wheel: is only published"
    add("--build-system", text, ("wheel", "bazel", "cmake"))


def _is_wanted(row: Row, args: argparse.Namespace) -> bool:
    if args.python and row.python not in map(user_input.python_tag, args.python):
        return False
    exact = ("platform", "build_system")
    if any(getattr(args, key) and getattr(row, key) not in getattr(args, key) for key in exact):
        return False
    names = versions.numbers(row.jax), versions.numbers(versions.series(row.jax))
    return not args.jax or any(versions.numbers(wanted) in names for wanted in args.jax)


def _projects(artifacts: list[str], toolkits: dict[str, Sequence[str]]) -> list[Project]:
    """Choose the named artifacts. With none named, a named toolkit keeps only its own."""
    if artifacts:
        return [project for project in _PROJECTS if project.artifact in artifacts]
    if any(toolkits.values()):
        of_jax = [project for project in PROJECTS if toolkits.get(project.gpu)]
        return [*of_jax, PROJECT] if toolkits["rocm"] else of_jax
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
    toolkits = {gpu: getattr(args, gpu) for gpu in TITLES}
    for gpu, given in toolkits.items():
        for version in given:
            name_number(gpu, version)
    matrix = Matrix(load_table(), toolkits)
    rows: dict[tuple[str, ...], Row] = {}
    for project in _projects(args.artifact, toolkits):
        found = matrix.transformer_engine_rows() if project == PROJECT else matrix.rows(project)
        for row in found:
            if _is_wanted(row, args):
                rows.setdefault(_job(project, row), row)
    if not rows:
        raise JaxSetupError(
            "nothing fits these filters", "loosen one; see docs/reference/releases.md"
        )
    if len(rows) > _GITHUB_LIMIT:
        progress(f"note: {len(rows)} rows, and GitHub takes {_GITHUB_LIMIT}; add a filter")
    print(json.dumps({"include": list(map(vars, rows.values()))}))
    return 0
