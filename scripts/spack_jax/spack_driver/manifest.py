"""Writes the spack.yaml of a plan, under which nothing can be compiled."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm.common import required_tools, versions
from spack_repo.jax_rocm.common.gpus import bare_target
from spack_repo.jax_rocm.common.installed import Distribution, importable
from spack_repo.jax_rocm.common.projects import is_library
from spack_repo.jax_rocm.common.wheel_names import split_file_name
from spack_repo.jax_rocm.install_wheels.placing import site_packages
from spack_repo.jax_rocm.rules.libraries import needs_of
from spack_repo.jax_rocm.rules.needs import LINKER_PACKAGE, needed_packages
from spack_repo.jax_rocm.table.entries import File, Release, requirement_package

from .. import REPOSITORY
from ..host import downloads
from ..resolve.plan import Plan
from . import externals

#: With reuse, static analysis makes Spack 1.0 crash.
QUICK_SOLVE = {"reuse": False, "static_analysis": True}

#: Spack will not solve until it knows a compiler, and would search the machine for one.
NO_COMPILER = {
    "spec": "gcc@0 languages=c",
    "prefix": "/nothing-is-compiled",
    "extra_attributes": {"compilers": {"c": "/nothing-is-compiled/gcc"}},
}


def _rocm_packages(plan: Plan) -> set[str]:
    needed = {name for release in plan.releases for name in needed_packages(release)}
    return needed | {LINKER_PACKAGE} if plan.linker_variables else needed


def packages_of(plan: Plan) -> list[str]:
    needs = needs_of(plan.releases, plan.python.tag)
    required = {requirement_package(need.name) for need in needs}
    ours = [release.project.package for release in plan.releases]
    tool_packages = [tool.package for tool in required_tools.FOR_WHEELS]
    others = [*_rocm_packages(plan), "python", "python-venv", "gcc"]
    return sorted({*ours, *required, *tool_packages, *others})


def _exact(release: Release) -> str:
    return f"{release.project.package}@={versions.to_spack(release.version)}"


def root_spec(plan: Plan) -> str:
    words = [_exact(plan.jax), "+rocm" if plan.rocm else "~rocm"]
    if plan.request.older_rocm:
        words.append("+older_rocm")
    if plan.request.gpus:
        # Spack has a value with :xnack for some GPUs only, and a wheel's code serves both.
        targets = sorted({bare_target(gpu) for gpu in plan.request.gpus})
        words.append(f"amdgpu_target={','.join(targets)}")
    below = (each for each in plan.releases if each not in (plan.jax, *plan.libraries))
    return " ".join([*words, *(f"^{_exact(release)}" for release in below)])


def with_fence(packages: externals.Packages, fenced: Iterable[str]) -> externals.Packages:
    """Add to some settings what keeps Spack from building anything else.

    It adds no `require`, which would take the place of a site's rules for all packages.
    """
    return {**packages, **{name: {"buildable": False} for name in fenced if name not in packages}}


def manifest_for(
    plan: Plan, venv: Path, wheels: Iterable[File], tools_venv: Path, fenced: Iterable[str]
) -> dict[str, Any]:
    """Write the environment's settings, for a venv that may not have these wheels yet."""
    python = dataclasses.replace(plan.python, prefix=os.path.realpath(venv))
    site = venv / site_packages(tools_venv).relative_to(tools_venv)
    tools = importable(
        [site_packages(tools_venv)], lambda each: each.name in externals.BUILD_PACKAGES
    )
    coming = (Distribution(*split_file_name(wheel.name), site / wheel.name) for wheel in wheels)
    installed = {**tools, **{each.name: each for each in coming}}
    packages = externals.of_python(python, plan.requirements, installed)
    if plan.rocm:
        needed = _rocm_packages(plan)
        packages.update({k: v for k, v in externals.of_rocm([plan.rocm]).items() if k in needed})
    packages["gcc"] = {"buildable": False, "externals": [NO_COMPILER]}
    for project in (release.project for release in plan.releases):
        # Spack then skips what only a source build or CUDA needs.
        has_cuda = not project.gpu and not is_library(project)
        required = "build_system=wheel ~cuda" if has_cuda else "build_system=wheel"
        packages[project.package] = {"require": [required]}
    packages = with_fence(packages, fenced)
    # Spack's default, which the doubled colon below drops. Prefixes would be their owner's alone.
    packages["all"] = {"permissions": {"read": "world", "write": "user"}}
    return {
        "specs": [root_spec(plan), *map(_exact, plan.libraries)],
        "view": False,
        "repos": {"jax_rocm": str(REPOSITORY)},
        "config": {"source_cache": str(downloads.source_cache())},
        "concretizer": {**QUICK_SOLVE, "unify": True, "duplicates": {"strategy": "none"}},
        # The doubled colon keeps the site's own externals and preferences out.
        "packages:": packages,
    }
