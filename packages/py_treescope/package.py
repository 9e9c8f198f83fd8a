# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives.hidden import LibraryCatalog

from spack.package import *

_CATALOG = LibraryCatalog("treescope")


class PyTreescope(LibraryPackage):
    """Shows models and arrays, as text or in a notebook."""

    homepage = "https://github.com/google-deepmind/treescope"

    license("Apache-2.0")

    install_revision = 3

    import_modules = ["treescope"]

    catalog = library_versions(_CATALOG)
