# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives.hidden import LibraryCatalog

from spack.package import *

_CATALOG = LibraryCatalog("lineax")


class PyLineax(LibraryPackage):
    """Linear solvers and least squares for JAX."""

    homepage = "https://github.com/google/lineax"

    license("Apache-2.0")

    install_revision = 3

    import_modules = ["lineax"]

    catalog = library_versions(_CATALOG)
