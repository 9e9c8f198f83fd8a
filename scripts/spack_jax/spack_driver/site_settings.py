"""The settings that `spack-jax externals` prints for a site's own Spack."""

import shlex
from collections.abc import Iterable

from spack_repo.jax_rocm.common import progress, versions
from spack_repo.jax_rocm.common.lists import grouped
from spack_repo.jax_rocm.common.projects import CPU_KINDS, GPU_KINDS, Project
from spack_repo.jax_rocm.common.requirements import without_extras
from spack_repo.jax_rocm.rules.needs import RUN_PACKAGES, packages_at_run_time
from spack_repo.jax_rocm.table.entries import Release, requirement_package
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.toolkit import components
from spack_repo.jax_rocm.toolkit.model import Toolkit

from ..host.interpreter import Interpreter
from . import externals
from .command import Spack
from .fence import fence_around
from .manifest import QUICK_SOLVE, with_fence
from .settings import yaml_text

#: Only old releases need importlib-metadata, under Python 3.9.
PYTHON_NEEDS = [
    name for name in (*RUN_PACKAGES, *externals.BUILD_PACKAGES) if name != "importlib-metadata"
]

_FOR_AN_ENVIRONMENT = (
    "These settings forbid building most packages, so add them to JAX's own environment and "
    "never to a site's shared settings."
)


def general_libraries() -> list[str]:
    """What the table's libraries need, and neither it has nor JAX needs."""
    libraries = load_table().libraries()
    needs = (need for some in libraries.values() for release in some for need in release.requires)
    met = {"python", *CPU_KINDS, *libraries, *RUN_PACKAGES}
    return sorted({need.name for need in needs if without_extras(need.name) not in met})


def report_missing(rocm: Toolkit) -> None:
    present, major = set(externals.of_rocm([rocm])), versions.numbers(rocm.version)[0]
    releases = (each for each in load_table().releases if each.project[1:] == ("rocm", major))
    needed_by = grouped((name, r.version) for r in releases for name in packages_at_run_time(r))
    progress(f"found {rocm}")
    for name in sorted(set(needed_by) - present):
        wheels = ", ".join(sorted(set(map(versions.base, needed_by[name])), key=versions.numbers))
        progress(f"  missing: {name}, which the wheels of JAX {wheels} need")
    others = sorted(set(components.ROCM) - present - set(needed_by))
    if others:
        progress(f"  missing, but of no matter to its wheels: {', '.join(others)}")


def of_python(executable: str, is_wheels_only: bool) -> externals.Packages:
    general = general_libraries()
    packages = externals.of_python(Interpreter.at(executable), others=general)
    lacking = [name for name in general if requirement_package(name) not in packages]
    if is_wheels_only and lacking:
        command = shlex.join([executable, "-m", "pip", "install", *lacking])
        progress(f"note: for Flax and the other libraries, first run `{command}`")
    if not is_wheels_only:  # other software may need other versions of these
        for name in set(general) - set(lacking):
            del packages[requirement_package(name)]["buildable"]
    return packages


def for_wheels(packages: externals.Packages, releases: Iterable[Release]) -> externals.Packages:
    """Leave out the components that none of these wheels needs. Each costs the solver time."""
    unneeded = set(components.ROCM).difference(*map(packages_at_run_time, releases))
    return {name: rules for name, rules in packages.items() if name not in unneeded}


def wheels_only_text(spack: Spack, packages: externals.Packages) -> str:
    packages = for_wheels(packages, load_table().releases)
    projects = [Project(kind) for kind in (*CPU_KINDS, *load_table().libraries())]
    if "hip" in packages:
        projects += [Project(kind, "rocm") for kind in GPU_KINDS]
    inside = [*packages, *(project.package for project in projects), "python-venv", "gcc"]
    fenced = fence_around(spack, inside)
    settings = {
        "concretizer": QUICK_SOLVE,
        "packages": with_fence(packages, ["gcc", *fenced]),
    }
    progress(f"note: {_FOR_AN_ENVIRONMENT}")
    # `spack config add -f` takes two sections only as an environment's.
    return f"# {_FOR_AN_ENVIRONMENT}\n{yaml_text({'spack': settings})}"
