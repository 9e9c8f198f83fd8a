"""Looks once at what a site's ROCm lacks, so that the rules need not touch the disk."""

from __future__ import annotations

from dataclasses import replace

from spack_repo.jax_rocm import components, layout
from spack_repo.jax_rocm.fit._needs import BITCODE, LINKER, opened_names
from spack_repo.jax_rocm.fit._site import Site
from spack_repo.jax_rocm.layout._bare_names import lacking_bare_names
from spack_repo.jax_rocm.layout._folders import find_exactly
from spack_repo.jax_rocm.layout._kernels import kernel_targets
from spack_repo.jax_rocm.table import Table

from . import externals


def surveyed(site: Site, table: Table) -> Site:
    """The site with what its ROCm has and lacks filled in, if that is on this machine."""
    if site.missing is not None or not site.rocm or not site.rocm.roots:
        return site
    of_rocm = site.rocm.folders
    anywhere = of_rocm + externals.system_folders()
    linked = {name for release in table.releases for name in release.links}
    missing = {
        name
        for name in linked
        if not find_exactly(name, of_rocm if components.rocm_owner(name) else anywhere)
    }
    opened = {name for release in table.releases for name in release.opens}
    missing |= {name for name in opened if not layout.find_library(name, of_rocm)}
    llvm = externals.llvm_of(site.rocm)
    if not llvm:
        missing.add(LINKER)
    elif not llvm.bitcode:
        missing.add(BITCODE)
    exact = {name for release in table.releases for name in opened_names(release)}
    return replace(
        site,
        missing=frozenset(missing),
        unopenable=frozenset(name for name in exact if not find_exactly(name, anywhere)),
        bare_names=tuple(lacking_bare_names(of_rocm)),
        kernels=kernel_targets(site.rocm),
    )
