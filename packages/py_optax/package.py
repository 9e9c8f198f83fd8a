# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives.hidden import LibraryCatalog

from spack.package import *

_CATALOG = LibraryCatalog("optax")


class PyOptax(LibraryPackage):
    """Optimizers and gradient transformations for JAX."""

    homepage = "https://github.com/google-deepmind/optax"

    license("Apache-2.0")

    install_revision = 3

    import_modules = ["optax"]

    catalog = library_versions(_CATALOG)
