# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm._recipe_data import Catalog, Hidden
from spack_repo.jax_rocm.build_system import LibraryPackage, library_versions

from spack.package import *

_HIDDEN = Hidden("py-absl-py")


class PyAbslPy(LibraryPackage):
    """Abseil's flags, logging and test helpers for Python."""

    homepage = "https://github.com/abseil/abseil-py"

    license("Apache-2.0")

    install_revision = 2

    import_modules = ["absl"]

    catalog, hidden = Catalog("absl-py"), _HIDDEN

    library_versions(catalog, hidden)
