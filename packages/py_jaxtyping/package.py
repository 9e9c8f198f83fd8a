# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives.hidden import LibraryCatalog

from spack.package import *

_CATALOG = LibraryCatalog("jaxtyping")


class PyJaxtyping(LibraryPackage):
    """Type annotations that state an array's shape and dtype."""

    homepage = "https://github.com/patrick-kidger/jaxtyping"

    license("MIT")

    install_revision = 3

    import_modules = ["jaxtyping"]

    catalog = library_versions(_CATALOG)
