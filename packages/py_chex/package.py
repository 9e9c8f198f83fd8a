# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives.catalog import Catalog
from spack_repo.jax_rocm.directives.hidden import Hidden

from spack.package import *

_HIDDEN = Hidden("py-chex")


class PyChex(LibraryPackage):
    """Assertions and test tools for code that uses JAX."""

    homepage = "https://github.com/google-deepmind/chex"

    license("Apache-2.0")

    install_revision = 2

    import_modules = ["chex"]

    catalog, hidden = Catalog("chex"), _HIDDEN

    library_versions(catalog, hidden)
