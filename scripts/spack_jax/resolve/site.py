"""Describes this machine as the rules see it, so that they need not touch the disk."""

from __future__ import annotations

from spack_repo.jax_rocm.common import JaxSetupError
from spack_repo.jax_rocm.common.ranges import within
from spack_repo.jax_rocm.rules.needs import BITCODE, LINKER, opened_names
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.toolkit import components
from spack_repo.jax_rocm.toolkit.bare_names import lacking_bare_names
from spack_repo.jax_rocm.toolkit.folders import find_exactly, find_library, system_folders
from spack_repo.jax_rocm.toolkit.kernels import kernel_targets
from spack_repo.jax_rocm.toolkit.llvm import llvm_among

from ..host.interpreter import Interpreter
from .rocm import rocm_for
from .spec import Request


def surveyed(site: Site, table: Table) -> Site:
    """The site with what its ROCm has and lacks filled in, if that is on this machine."""
    if site.missing is not None or not site.rocm or not site.rocm.roots:
        return site
    of_rocm = site.rocm.folders
    anywhere = of_rocm + system_folders()
    linked = {name for release in table.releases for name in release.links}
    missing = {
        name
        for name in linked
        if not find_exactly(name, of_rocm if components.rocm_owner(name) else anywhere)
    }
    opened = {name for release in table.releases for name in release.opens}
    missing |= {name for name in opened if not find_library(name, of_rocm)}
    llvm = llvm_among(site.rocm.roots)
    if not llvm:
        missing.add(LINKER)
    elif not llvm.bitcode:
        missing.add(BITCODE)
    exact = {name for release in table.releases for name in opened_names(release)}
    return site._replace(
        missing=frozenset(missing),
        unopenable=frozenset(name for name in exact if not find_exactly(name, anywhere)),
        bare_names=tuple(lacking_bare_names(of_rocm)),
        kernels=kernel_targets(site.rocm),
    )


def require_python(request: Request, python: Interpreter) -> None:
    wanted = request.versions.get("python", ":")
    is_other_build = request.free_threaded not in (None, python.free_threaded)
    if not within(python.version, wanted) or is_other_build:
        raise JaxSetupError(
            f"{python.executable} is Python {python.tag}, not what {request.text} asks for",
            "name that one with --python",
        )


def discover(request: Request, rocm_folder: str | None, python: Interpreter) -> Site:
    require_python(request, python)
    site = Site(
        python=python.tag,
        platform=python.platform,
        glibc=python.glibc,
        rocm=rocm_for(request, rocm_folder),
        gpus=request.gpus,
        older_rocm=request.older_rocm,
    )
    return surveyed(site, load_table())
