"""Looks once at what a site's ROCm lacks, so that the rules need not touch the disk."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from spack_repo.jax_rocm import _values, components, layout
from spack_repo.jax_rocm.fit._needs import BITCODE, LINKER, opened_names
from spack_repo.jax_rocm.fit._site import Site
from spack_repo.jax_rocm.layout import Toolkit
from spack_repo.jax_rocm.layout._bare_names import lacking_bare_names
from spack_repo.jax_rocm.layout._folders import find_exactly
from spack_repo.jax_rocm.layout._kernels import kernel_targets
from spack_repo.jax_rocm.table import Table

from . import externals


def named_rocm(given: str | None) -> Toolkit | None:
    """The ROCm of `--rocm DIR|VERSION`, or with none given the machine's own, if it has one."""
    if given is None:
        folder = layout.default_rocm_folder()
        return layout.open_toolkit("rocm", [folder]) if folder else None
    if not os.path.isdir(given) and re.match(r"[0-9]|$", _values.clean(given)):
        return layout.open_toolkit("rocm", [], _values.clean(given))
    return layout.open_toolkit("rocm", [_values.place(given)])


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
