# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm._recipe_data import Catalog, Hidden
from spack_repo.jax_rocm.build_system import LibraryPackage, library_versions

from spack.package import *

_HIDDEN = Hidden("py-optax")


class PyOptax(LibraryPackage):
    """Optimizers and gradient transformations for JAX."""

    homepage = "https://github.com/google-deepmind/optax"

    license("Apache-2.0")

    install_revision = 2

    import_modules = ["optax"]

    catalog, hidden = Catalog("optax"), _HIDDEN

    library_versions(catalog, hidden)
