# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives.hidden import LibraryCatalog

from spack.package import *

_CATALOG = LibraryCatalog("absl-py")


class PyAbslPy(LibraryPackage):
    """Abseil's flags, logging and test helpers for Python."""

    homepage = "https://github.com/abseil/abseil-py"

    license("Apache-2.0")

    install_revision = 3

    import_modules = ["absl"]

    catalog = library_versions(_CATALOG)
