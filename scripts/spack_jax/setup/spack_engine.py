"""Installs a plan through a Spack environment in which nothing can be compiled."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm import _tools, files, fit, table, versions
from spack_repo.jax_rocm._distributions import is_library
from spack_repo.jax_rocm.fit._libraries import needs_of
from spack_repo.jax_rocm.fit._needs import LINKER_PACKAGE
from spack_repo.jax_rocm.naming import Project
from spack_repo.jax_rocm.table import File, Release

from .. import REPOSITORY, externals, pinned, process, text, tools
from ..interpreter import distributions
from ..pinned import Spack
from . import _excerpt
from .plan import Plan

_HEADER = (
    "# Written by `spack-jax install`, which writes it anew when it is asked for another JAX.\n"
)

_CURE = "--engine venv installs the same wheels without Spack"

#: With reuse, static analysis makes Spack 1.0 crash.
_QUICK_SOLVE = {"reuse": False, "static_analysis": True}

#: Spack will not solve until it knows a compiler, and would search the machine for one.
NO_COMPILER = {
    "spec": "gcc@0 languages=c",
    "prefix": "/nothing-is-compiled",
    "extra_attributes": {"compilers": {"c": "/nothing-is-compiled/gcc"}},
}


def _recipe_checksums() -> list[str]:
    """What our recipes say follows from their code and from the tables."""
    sources = [*REPOSITORY.rglob("*.py"), *REPOSITORY.glob("packages/*/package.py")]
    sources += map(Path, [table.BUILTIN, *table.site_paths()])
    return sorted({files.sha256(path) for path in sources})


def _read_recipes(spack: Spack, script: str, names: Sequence[str]) -> Any:
    path, cure = Path(__file__).with_name(script), "mend it, or use another Spack"
    with process.step("reading Spack's recipes"):
        output = spack.run("Spack cannot read its recipes", cure, "python", path, *names)
    return json.loads(output.splitlines()[-1])


def _kept(spack: Spack, about: object, find: Callable[[], Any]) -> Any:
    """An answer that holds until Spack or a recipe changes."""
    question = [spack.identity, spack.version, about, _recipe_checksums()]
    digest = hashlib.sha256(json.dumps(question).encode()).hexdigest()
    path = tools.home() / "fences" / f"{digest[:16]}.json"
    if not path.exists():
        answer = find()
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write_text(path, json.dumps(answer))
    return json.loads(path.read_text())


def fence(spack: Spack, inside: Iterable[str]) -> list[str]:
    """The direct dependencies of some packages, less those packages. fence.py says why."""
    names = sorted(set(inside))
    return list(_kept(spack, names, lambda: _read_recipes(spack, "fence.py", names)))


def _rocm_packages(plan: Plan) -> set[str]:
    needed = {name for release in plan.releases for name in fit.needed_packages(release)}
    return needed | {LINKER_PACKAGE} if plan.variables else needed


def _inside(plan: Plan) -> list[str]:
    needs = needs_of(plan.releases, plan.python.tag)
    required = {table.requirement_package(need.name) for need in needs}
    ours = [release.project.package for release in plan.releases]
    tool_packages = [tool.package for tool in _tools.FOR_WHEELS]
    others = [*_rocm_packages(plan), "python", "python-venv", "gcc"]
    return sorted({*ours, *required, *tool_packages, *others})


def fence_for(spack: Spack, plan: Plan) -> list[str]:
    return fence(spack, _inside(plan))


def _prepared(spack: Spack, plan: Plan) -> tuple[Spack, list[str]]:
    """The Spack to run for a plan, and its fence. A site's own has indexed its recipes already."""
    if not spack._is_pinned:
        return spack, fence_for(spack, plan)
    inside = _inside(plan)

    def find() -> list[list[str]]:
        # The solver checks each variant against its recipe, even one that it cannot use.
        dependencies, with_variants = _read_recipes(spack, "_mentions.py", inside)
        return [with_variants, sorted(_excerpt.packages_for(dependencies) - set(inside))]

    with_variants, fenced = _kept(spack, {"excerpt": inside}, find)
    return _excerpt.spack_with(spack, [*inside, *with_variants]), fenced


def _exact(release: Release) -> str:
    return f"{release.project.package}@={versions.to_spack(release.version)}"


def root_spec(plan: Plan) -> str:
    words = [_exact(plan.jax), "+rocm" if plan.rocm else "~rocm"]
    if plan.request.older_rocm:
        words.append("+older_rocm")
    if plan.request.gpus:
        # Spack has a value with :xnack for some GPUs only, and a wheel's code serves both.
        targets = sorted({gpu.partition(":")[0] for gpu in plan.request.gpus})
        words.append(f"amdgpu_target={','.join(targets)}")
    below = (each for each in plan.releases if each not in (plan.jax, *plan.libraries))
    return " ".join([*words, *(f"^{_exact(release)}" for release in below)])


def _wheels_only(
    packages: externals.Packages, projects: Iterable[Project], fenced: Iterable[str]
) -> externals.Packages:
    """The same settings, under which nothing else can be built."""
    packages = dict(packages)
    for project in projects:
        # Spack then skips what only a source build or CUDA needs.
        has_cuda = not project.gpu and not is_library(project)
        required = "build_system=wheel ~cuda" if has_cuda else "build_system=wheel"
        packages[project.package] = {"require": [required]}
    return {**packages, **{name: {"buildable": False} for name in fenced if name not in packages}}


def _manifest_ahead(
    plan: Plan, venv: Path, wheels: Iterable[File], tools_venv: Path, fenced: Iterable[str]
) -> dict[str, Any]:
    """Write the environment's settings, for a venv that may not have these wheels yet."""
    python = dataclasses.replace(plan.python, prefix=os.path.realpath(venv))
    site = str(venv / tools.site_packages(tools_venv).relative_to(tools_venv))
    names = (wheel.name.split("-") for wheel in wheels)
    own = {name.lower().replace("_", "-"): (version, site) for name, version, *_ in names}
    helpers = distributions(str(tools.venv_python(tools_venv)))
    return _manifest(plan, externals._of_python(python, own, helpers, plan.requirements), fenced)


def _manifest(plan: Plan, packages: externals.Packages, fenced: Iterable[str]) -> dict[str, Any]:
    if plan.rocm:
        needed = _rocm_packages(plan)
        packages.update({k: v for k, v in externals.of_rocm([plan.rocm]).items() if k in needed})
    packages["gcc"] = {"buildable": False, "externals": [NO_COMPILER]}
    packages = _wheels_only(packages, (release.project for release in plan.releases), fenced)
    # Spack's default, which the doubled colon below drops. Prefixes would be their owner's alone.
    packages["all"] = {"permissions": {"read": "world", "write": "user"}}
    return {
        "specs": [root_spec(plan), *map(_exact, plan.libraries)],
        "view": False,
        "repos": {"jax_rocm": str(REPOSITORY)},
        "config": {"source_cache": str(pinned.source_cache())},
        "concretizer": {**_QUICK_SOLVE, "unify": True},
        # The doubled colon keeps the site's own externals and preferences out.
        "packages:": packages,
    }


def install(
    spack: Spack, settings: dict[str, Any], folder: Path, fetched: Future[None]
) -> list[Path]:
    """Solve and install, and return the prefixes. The folder's files change only on success."""
    work = folder / ".next"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    try:
        (work / "spack.yaml").write_text(_HEADER + text.yaml({"spack": settings}), "utf-8")
        with process.step("solving with Spack"):
            spack.run("Spack found no solution", _CURE, "-e", work, "concretize")
        fetched.result()
        with process.step("installing with Spack"):
            spack.run("Spack could not install it", _CURE, "-e", work, "install", "--no-cache")
        found = spack.run(
            "Spack cannot list it", _CURE, "-e", work, "find", "--format", "{namespace} {prefix}"
        )
        for name in ("spack.yaml", "spack.lock"):
            (work / name).replace(folder / name)
    finally:
        shutil.rmtree(work, ignore_errors=True)
    return list(map(Path, dict.fromkeys(re.findall("(?m)^jax_rocm (.+)", found))))


def _install_anew(spack: Spack, folder: Path, packages: Sequence[str]) -> None:
    options = ["--no-cache", "--overwrite", "--yes-to-all"]
    with process.step("installing with Spack"):
        spack.run(
            "Spack could not install it", _CURE, "-e", folder, "install", *options, *packages
        )
