# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives.catalog import Catalog
from spack_repo.jax_rocm.directives.hidden import Hidden

from spack.package import *

_HIDDEN = Hidden("py-diffrax")


class PyDiffrax(LibraryPackage):
    """Differentiable solvers of differential equations for JAX."""

    homepage = "https://github.com/patrick-kidger/diffrax"

    license("Apache-2.0")

    install_revision = 2

    import_modules = ["diffrax"]

    catalog, hidden = Catalog("diffrax"), _HIDDEN

    library_versions(catalog, hidden)
