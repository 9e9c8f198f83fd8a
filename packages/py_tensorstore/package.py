# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives import needs
from spack_repo.jax_rocm.directives.hidden import LibraryCatalog

from spack.package import *

_CATALOG = LibraryCatalog("tensorstore")


class PyTensorstore(LibraryPackage):
    """Storage for arrays of many dimensions, which Orbax writes its checkpoints with."""

    homepage = "https://github.com/google/tensorstore"

    license("Apache-2.0")

    install_revision = 3

    import_modules = ["tensorstore"]

    catalog = library_versions(_CATALOG)

    depends_on(needs.PATCHELF, when="build_system=wheel", type="build")

    @when("build_system=python_pip")
    def patch(self) -> None:
        """Bazelisk hands over to tools/bazel, which makes the build use Spack's."""
        super().patch()
        symlink(self.spec["bazel"].prefix.bin.bazel, "tools/bazel")
