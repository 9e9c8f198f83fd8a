"""Looks once at what a site's ROCm lacks, so that the rules need not touch the disk."""

from __future__ import annotations

from dataclasses import replace

from spack_repo.jax_rocm import components, layout
from spack_repo.jax_rocm.fit._needs import LINKER
from spack_repo.jax_rocm.fit._site import Site
from spack_repo.jax_rocm.table import Table

from . import externals


def surveyed(site: Site, table: Table) -> Site:
    """The site with `missing` filled in, if its ROCm is on this machine."""
    if site.missing is not None or not site.rocm or not site.rocm.roots:
        return site
    of_rocm = site.rocm.folders
    anywhere = of_rocm + externals.system_folders()
    missing = set()
    for soname in {name for release in table.releases for name in release.links + release.opens}:
        folders = of_rocm if components.rocm_owner(soname) else anywhere
        if not layout.find_library(soname, folders):
            missing.add(soname)
    if not externals.llvm_of(site.rocm):
        missing.add(LINKER)
    return replace(site, missing=frozenset(missing))
