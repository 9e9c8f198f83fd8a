# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives.catalog import Catalog
from spack_repo.jax_rocm.directives.hidden import Hidden

from spack.package import *

_HIDDEN = Hidden("py-jaxtyping")


class PyJaxtyping(LibraryPackage):
    """Type annotations that state an array's shape and dtype."""

    homepage = "https://github.com/patrick-kidger/jaxtyping"

    license("MIT")

    install_revision = 2

    import_modules = ["jaxtyping"]

    catalog, hidden = Catalog("jaxtyping"), _HIDDEN

    library_versions(catalog, hidden)
