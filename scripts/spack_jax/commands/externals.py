from __future__ import annotations

import argparse
import shlex

from spack_repo.jax_rocm import _values, components, fit, layout, table, versions
from spack_repo.jax_rocm._distributions import without_extras
from spack_repo.jax_rocm.errors import JaxSetupError, progress
from spack_repo.jax_rocm.fit._needs import LINKER_PACKAGE, runs_linker
from spack_repo.jax_rocm.layout import Toolkit
from spack_repo.jax_rocm.naming import CPU_KINDS, GPU_KINDS, Project

from .. import externals, pinned, text
from ..interpreter import Interpreter
from ..setup import spack_engine

HELP = "print the packages.yaml of a ROCm installation, or of several side by side"
EXAMPLE = "spack-jax externals /opt/rocm-7.2.0 --python my-venv/bin/python > packages.yaml"

#: Only old releases need importlib-metadata, under Python 3.9.
_WANTED = [
    name
    for name in (*externals.RUN_PACKAGES, *externals.BUILD_PACKAGES)
    if name != "importlib-metadata"
]

_FOR_AN_ENVIRONMENT = (
    "These settings forbid building most packages, so add them to JAX's own environment and "
    "never to a site's shared settings."
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders",
        nargs="*",
        type=_values.place,
        metavar="ROCM_DIR",
        help="a ROCm, or a folder that holds several (default: $ROCM_PATH, then /opt/rocm)",
    )
    parser.add_argument(
        "--python", type=_values.place, metavar="EXE", help="add this interpreter and its packages"
    )
    parser.add_argument(
        "--wheels-only",
        action="store_true",
        help="add what keeps Spack from building anything around JAX; this needs --python, and "
        "belongs in an environment, not in a site's shared settings",
    )


def _general_libraries() -> list[str]:
    """What the table's libraries need, and neither it has nor JAX needs."""
    libraries = table.load().libraries()
    needs = (need for some in libraries.values() for release in some for need in release.requires)
    met = {"python", *CPU_KINDS, *libraries, *externals.RUN_PACKAGES}
    return sorted({need.name for need in needs if without_extras(need.name) not in met})


def _releases(folders: list[str]) -> list[Toolkit]:
    found: dict[str, Toolkit] = {}
    for folder in folders:
        layout.open_toolkit("rocm", [folder])  # refuses a folder that is no ROCm, by its own name
        for root, *_ in layout.rocm_releases(folder):
            rocm = layout.open_toolkit("rocm", [root])
            if found.setdefault(rocm.version, rocm) != rocm:
                progress(f"left out {rocm}: Spack could not tell it from {found[rocm.version]}")
    return list(found.values())


def _report_missing(rocm: Toolkit) -> None:
    present, major = set(externals.of_rocm([rocm])), versions.numbers(rocm.version)[0]
    needed_by: dict[str, set[str]] = {}
    for release in table.load().releases:
        if (release.project.gpu, release.project.major) == ("rocm", major):
            names = fit.needed_packages(release)
            if runs_linker(release.project, release.version):
                names.append(LINKER_PACKAGE)
            for name in names:
                needed_by.setdefault(name, set()).add(versions.base(release.version))
    progress(f"found {rocm}")
    for name in sorted(set(needed_by) - present):
        wheels = ", ".join(sorted(needed_by[name], key=versions.numbers))
        progress(f"  missing: {name}, which the wheels of JAX {wheels} need")
    others = sorted(set(components.ROCM) - present - set(needed_by))
    if others:
        progress(f"  missing, but of no matter to its wheels: {', '.join(others)}")


def _of_python(executable: str, is_wheels_only: bool) -> externals.Packages:
    general = _general_libraries()
    packages = externals.of_python(Interpreter.at(executable), others=general)
    lacking = [name for name in general if table.requirement_package(name) not in packages]
    if is_wheels_only and lacking:
        command = shlex.join([executable, "-m", "pip", "install", *lacking])
        progress(f"note: for Flax and the other libraries, first run `{command}`")
    if not is_wheels_only:  # other software may need other versions of these
        for name in set(general) - set(lacking):
            del packages[table.requirement_package(name)]["buildable"]
    return packages


def _of_no_wheel() -> set[str]:
    """ROCm's components that only a source build needs. Each costs the solver time."""
    of_rocm = (release for release in table.load().releases if release.project.gpu == "rocm")
    needed = {name for release in of_rocm for name in fit.needed_packages(release)}
    return set(components.ROCM) - needed - {LINKER_PACKAGE}


def _wheels_only(packages: externals.Packages) -> str:
    unneeded = _of_no_wheel()
    packages = {name: rules for name, rules in packages.items() if name not in unneeded}
    projects = [Project(kind) for kind in (*CPU_KINDS, *table.load().libraries())]
    if "hip" in packages:
        projects += [Project(kind, "rocm") for kind in GPU_KINDS]
    inside = [*packages, *(project.package for project in projects), "python-venv", "gcc"]
    fenced = spack_engine.fence(pinned.locate(), inside)
    settings = {
        "concretizer": spack_engine._QUICK_SOLVE,
        "packages": spack_engine._wheels_only(packages, projects, ["gcc", *fenced]),
    }
    progress(f"note: {_FOR_AN_ENVIRONMENT}")
    # `spack config add -f` takes two sections only as an environment's.
    return f"# {_FOR_AN_ENVIRONMENT}\n{text.yaml({'spack': settings})}"


def run(args: argparse.Namespace) -> int:
    folders = args.folders or list(filter(None, [layout.default_rocm_folder()]))
    is_wheels_only = args.wheels_only
    if is_wheels_only and not args.python:
        raise JaxSetupError(
            "--wheels-only needs a Python that has NumPy and the rest",
            f"make a venv, `pip install {' '.join(_WANTED)}`, and name it with --python",
        )
    if not folders and not args.python:
        raise JaxSetupError("found no ROCm at $ROCM_PATH or /opt/rocm", "name its folder")
    releases = _releases(folders)
    for rocm in releases:
        if "hip" not in externals.rocm_prefixes(rocm):
            progress(f"warning: {rocm} has no libamdhip64, so no JAX will run on it")
        _report_missing(rocm)
    packages = externals.of_rocm(releases)
    if args.python:
        python = _of_python(args.python, is_wheels_only)
        packages.update(python)
        lacking = [name for name in _WANTED if not {name, f"py-{name}"} & set(python)]
        if lacking and is_wheels_only:
            raise JaxSetupError(
                f"{args.python} lacks {', '.join(lacking)}, which Spack would have to build",
                f"run `{shlex.quote(args.python)} -m pip install {' '.join(lacking)}`",
            )
        if lacking:
            progress(f"{args.python} lacks {', '.join(lacking)}; Spack will build them")
    print(_wheels_only(packages) if is_wheels_only else text.yaml({"packages": packages}), end="")
    return 0
