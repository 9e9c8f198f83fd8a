# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives.catalog import Catalog
from spack_repo.jax_rocm.directives.hidden import Hidden

from spack.package import *

_HIDDEN = Hidden("py-treescope")


class PyTreescope(LibraryPackage):
    """Shows models and arrays, as text or in a notebook."""

    homepage = "https://github.com/google-deepmind/treescope"

    license("Apache-2.0")

    install_revision = 2

    import_modules = ["treescope"]

    catalog, hidden = Catalog("treescope"), _HIDDEN

    library_versions(catalog, hidden)
