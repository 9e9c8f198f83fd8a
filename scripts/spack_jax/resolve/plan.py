"""What to install. It is decided, or refused, before Spack starts or anything is fetched."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from spack_repo.jax_rocm.common.projects import canonical, is_library
from spack_repo.jax_rocm.common.ranges import within
from spack_repo.jax_rocm.common.requirements import without_extras
from spack_repo.jax_rocm.rules.libraries import needs_of
from spack_repo.jax_rocm.rules.needs import linker_variables, uses_external_linker, version_caps
from spack_repo.jax_rocm.table.entries import File, Release
from spack_repo.jax_rocm.toolkit.components import ROCM_FOR_A_PLUGIN
from spack_repo.jax_rocm.toolkit.llvm import llvm_among
from spack_repo.jax_rocm.toolkit.model import Toolkit
from spack_repo.jax_rocm.toolkit.net_plugin import VARIABLE

from ..host.interpreter import Interpreter
from .choice import select
from .site import discover
from .spec import Request
from .verdicts import Verdict


def pip_requirements(releases: Sequence[Release], python: str) -> list[str]:
    met = {"python", "jaxlib", *(canonical(release.name) for release in releases)}
    needs = needs_of(releases, python)
    stated = {n.name + n.specifier for n in needs if without_extras(n.name) not in met}
    jax = next(release for release in releases if release.project.kind == "jax")
    return sorted({*stated, *version_caps(jax.version)})


def takes_a_net_plugin(rocm: Toolkit | None) -> bool:
    return bool(rocm and within(rocm.version, ROCM_FOR_A_PLUGIN))


@dataclass(frozen=True)
class Plan:
    request: Request
    python: Interpreter
    rocm: Toolkit | None
    #: jax and jaxlib, then with a ROCm the plugin and the pjrt, then any libraries.
    releases: Sequence[Release]
    #: The newer releases that the request allows and the machine does not.
    passed_over: Sequence[Verdict]
    #: The path of RCCL's network plugin, if any.
    net_plugin: str = ""

    @property
    def jax(self) -> Release:
        return next(release for release in self.releases if release.project.kind == "jax")

    @property
    def asked(self) -> dict[str, object]:
        rocm = [self.rocm.version, *self.rocm.roots] if self.rocm else None
        return {"spec": self.request.text, "rocm": rocm, "python": self.python.key}

    @property
    def libraries(self) -> list[Release]:
        return [release for release in self.releases if is_library(release.project)]

    def file(self, release: Release) -> File:
        file = release.wheel(self.python.tag, self.python.platform)
        assert file
        return file

    @property
    def requirements(self) -> list[str]:
        """NumPy and the rest, for pip."""
        return pip_requirements(self.releases, self.python.tag)

    @property
    def linker_variables(self) -> dict[str, str]:
        """What the recipes set as well."""
        if not self.rocm or not uses_external_linker(self.jax.version):
            return {}
        llvm = llvm_among(self.rocm.roots)
        return linker_variables(self.rocm.roots[0], llvm) if llvm else {}

    @property
    def variables(self) -> dict[str, str]:
        """What `activate` sets."""
        has_plugin = self.net_plugin and takes_a_net_plugin(self.rocm)
        return {**self.linker_variables, **({VARIABLE: self.net_plugin} if has_plugin else {})}


def decide(request: Request, rocm_folder: str | None, python: Interpreter) -> Plan:
    site = discover(request, rocm_folder, python)
    selection = select(request, site)
    return Plan(request, python, site.rocm, selection.releases, selection.passed_over)
