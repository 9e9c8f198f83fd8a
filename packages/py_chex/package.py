# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives.hidden import LibraryCatalog

from spack.package import *

_CATALOG = LibraryCatalog("chex")


class PyChex(LibraryPackage):
    """Assertions and test tools for code that uses JAX."""

    homepage = "https://github.com/google-deepmind/chex"

    license("Apache-2.0")

    install_revision = 3

    import_modules = ["chex"]

    catalog = library_versions(_CATALOG)
