"""Installs a plan through a Spack environment in which nothing can be compiled."""

from __future__ import annotations

import hashlib
import json
import shutil
from collections.abc import Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm import files, fit, versions

from .. import REPOSITORY, externals, pinned, process, text, tools
from ..interpreter import Interpreter
from ..pinned import Spack
from .plan import Plan

_HEADER = (
    "# Written by `spack-jax install`, which writes it anew when it is asked for another JAX.\n"
)


#: Spack will not solve until it knows a compiler, and would search the machine for one.
NO_COMPILER = {
    "spec": "gcc@0 languages=c",
    "prefix": "/nothing-is-compiled",
    "extra_attributes": {"compilers": {"c": "/nothing-is-compiled/gcc"}},
}


def fence(spack: Spack, inside: Iterable[str]) -> list[str]:
    """The direct dependencies of some packages, less those packages."""
    names = sorted(set(inside))
    recipes = [
        path.read_text("utf-8") for path in sorted(REPOSITORY.glob("packages/*/package.py"))
    ]
    digest = hashlib.sha256(json.dumps([spack.identity, names, recipes]).encode()).hexdigest()
    path = tools.home() / "fences" / f"{digest[:16]}.json"
    if not path.exists():
        with process.step("reading Spack's recipes"):
            script = Path(__file__).with_name("fence.py")
            output = spack.run(
                "Spack cannot read its recipes", "use --engine venv", "python", script, *names
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write_text(path, output.splitlines()[-1])
    return list(json.loads(path.read_text()))


def _rocm_packages(plan: Plan) -> set[str]:
    needed = {name for release in plan.releases for name in fit.needed_packages(release)}
    return needed | {"llvm-amdgpu"} if plan.variables else needed


def fence_for(spack: Spack, plan: Plan) -> list[str]:
    python = [f"py-{name}" for name in externals.RUN_PACKAGES + externals.BUILD_PACKAGES[:-1]]
    if not any(need.startswith("importlib") for need in plan.requirements):
        python.remove("py-importlib-metadata")
    ours = [release.project.package for release in plan.releases]
    return fence(
        spack, [*ours, *python, *_rocm_packages(plan), "python", "python-venv", "patchelf", "gcc"]
    )


def root_spec(plan: Plan) -> str:
    jax, *below = (f"{r.project.package}@={versions.to_spack(r.version)}" for r in plan.releases)
    flags = ["+rocm" if plan.rocm else "~rocm", "+older_rocm" * plan.request.older_rocm]
    if plan.request.gpus:
        flags.append(f"amdgpu_target={','.join(plan.request.gpus)}")
    return " ".join(filter(None, [jax, *flags, *(f"^{spec}" for spec in below)]))


def manifest(plan: Plan, venv: Path, tools_venv: Path, fenced: Iterable[str]) -> dict[str, Any]:
    packages = externals.of_python(Interpreter.at(str(tools.venv_python(venv))), tools_venv)
    if plan.rocm:
        needed = _rocm_packages(plan)
        packages.update({k: v for k, v in externals.of_rocm([plan.rocm]).items() if k in needed})
    packages["gcc"] = {"buildable": False, "externals": [NO_COMPILER]}
    for release in plan.releases:
        # Spack then skips what only a source build or CUDA needs.
        flavour = " ~cuda" * (not release.project.gpu)
        packages[release.project.package] = {"require": [f"build_system=wheel{flavour}"]}
    packages.update({name: {"buildable": False} for name in fenced if name not in packages})
    return {
        "specs": [root_spec(plan)],
        "view": False,
        "repos": {"jax_rocm": str(REPOSITORY)},
        "config": {"source_cache": str(pinned.source_cache())},
        "concretizer": {"reuse": False, "unify": True, "static_analysis": True},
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
        cure = "--engine venv installs the same wheels without Spack"
        with process.step("solving with Spack"):
            spack.run("Spack found no solution", cure, "-e", work, "concretize")
        fetched.result()
        with process.step("installing with Spack"):
            spack.run("Spack could not install it", cure, "-e", work, "install", "--no-cache")
        found = spack.run(
            "Spack cannot list it", cure, "-e", work, "find", "--format", "{name} {prefix}"
        )
        prefixes = dict(
            line.split(" ", 1) for line in found.splitlines() if line.startswith("py-jax")
        )
        for name in ("spack.yaml", "spack.lock"):
            (work / name).replace(folder / name)
    finally:
        shutil.rmtree(work, ignore_errors=True)
    return [Path(prefix) for prefix in prefixes.values()]
