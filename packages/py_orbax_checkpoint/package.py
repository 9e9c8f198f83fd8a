# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives.hidden import LibraryCatalog

from spack.package import *

_CATALOG = LibraryCatalog("orbax-checkpoint")


class PyOrbaxCheckpoint(LibraryPackage):
    """Saves and restores JAX arrays, sharded ones included."""

    homepage = "https://github.com/google/orbax"

    license("Apache-2.0")

    install_revision = 3

    import_modules = ["orbax.checkpoint"]

    catalog = library_versions(_CATALOG)
