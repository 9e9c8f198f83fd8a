"""Decides what to install, or refuses, without starting Spack or fetching anything."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from spack_repo.jax_rocm import fit, layout, table, versions
from spack_repo.jax_rocm.errors import JaxSetupError, progress
from spack_repo.jax_rocm.layout import Toolkit
from spack_repo.jax_rocm.table import File, Release

from .. import externals
from ..interpreter import Interpreter
from ..offers import Judge, Site, Verdict
from .request import JAX, Request, satisfies


@dataclass(frozen=True)
class Plan:
    request: Request
    python: Interpreter
    rocm: Toolkit | None
    #: jax and jaxlib, then with a ROCm the plugin and the pjrt.
    releases: Sequence[Release]
    #: The newer releases that the request allows and the machine does not.
    passed_over: Sequence[Verdict]

    def file(self, release: Release) -> File:
        file = release.wheel(self.python.tag, self.python.platform)
        assert file
        return file

    @property
    def requirements(self) -> list[str]:
        """NumPy and the rest, for pip."""
        needs = (need for release in self.releases for need in release.requires)
        stated = {
            need.name + need.specifier
            for need in needs
            if need.name not in ("python", "jaxlib")
            and versions.within(self.python.tag, need.python)
        }
        return sorted({*stated, *fit.caps(self.releases[0].version)})

    @property
    def variables(self) -> dict[str, str]:
        """What the recipes set as well."""
        needed = self.rocm and fit.uses_external_linker(self.releases[0].version)
        llvm = externals.llvm_of(self.rocm) if self.rocm and needed else None
        return fit.linker_variables(self.rocm.roots[0], llvm) if self.rocm and llvm else {}


def _find_rocm(request: Request, folder: str | None) -> Toolkit | None:
    if request.rocm is False:
        if folder is not None:
            raise JaxSetupError("--rocm contradicts ~rocm", "drop one of them")
        return None
    folder = layout.default_rocm_folder() if folder is None else folder
    if folder is None:
        if request.rocm:
            raise JaxSetupError(
                f"{request.text} needs a ROCm, and there is none at $ROCM_PATH or /opt/rocm",
                "name its folder with --rocm",
            )
        progress("found no ROCm at $ROCM_PATH or /opt/rocm, so this installs JAX for the CPU")
        return None
    first = layout.open_toolkit("rocm", [folder])
    wanted = request.versions.get("hip", ":")
    for roots in layout.rocm_releases(folder):
        rocm = layout.open_toolkit("rocm", roots[:1])
        if satisfies(rocm.version, wanted):
            return rocm
    raise JaxSetupError(f"^hip@{wanted} is not {first}", "name that ROCm's folder with --rocm")


def _refusal(request: Request, site: Site, verdicts: list[Verdict]) -> JaxSetupError:
    if not verdicts:
        return JaxSetupError(
            f"there is no {JAX}@{request.versions.get(JAX, '')} in the release table",
            "`spack-jax versions` lists what there is",
        )
    near = [verdict for verdict in verdicts if verdict.is_near]
    other = next((v for v in Judge(table.load(), site).verdicts() if v.releases), None)
    return JaxSetupError(
        f"{request.text} has no wheels for {site.rocm or 'the CPU'} and Python {site.python}",
        *(f"{v.version}: {v.reason}" for v in (near or verdicts)[:10]),
        f"use {JAX}@{other.version} here, or another --rocm or --python"
        if other
        else "use another --rocm or --python, or build from source: see docs/source-builds.md",
    )


def decide(request: Request, rocm_folder: str | None, python: Interpreter) -> Plan:
    wanted = request.versions.get("python", ":")
    is_other_build = request.free_threaded not in (None, python.free_threaded)
    if not satisfies(python.version, wanted) or is_other_build:
        raise JaxSetupError(
            f"{python.executable} is Python {python.tag}, not what {request.text} asks for",
            "name that one with --python",
        )
    rocm = _find_rocm(request, rocm_folder)
    site = Site(python.tag, python.platform, rocm, request.gpus, request.older_rocm)
    verdicts = Judge(table.load(), site, request.allows).verdicts()
    for index, verdict in enumerate(verdicts):
        if verdict.releases:
            return Plan(request, python, rocm, verdict.releases, verdicts[:index])
    raise _refusal(request, site, verdicts)
