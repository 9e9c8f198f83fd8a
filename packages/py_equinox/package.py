# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives import needs
from spack_repo.jax_rocm.directives.hidden import LibraryCatalog

from spack.package import *

_CATALOG = LibraryCatalog("equinox")


class PyEquinox(LibraryPackage, CudaPackage):
    """Neural networks and other models for JAX, written as trees of arrays."""

    homepage = "https://github.com/patrick-kidger/equinox"

    license("Apache-2.0")

    install_revision = 3

    import_modules = ["equinox"]

    catalog = library_versions(_CATALOG)

    with when("+cuda build_system=wheel"):
        depends_on("py-jax+cuda", type=("build", "run"))
        for tie in needs.same_nvidia_gpus("py-jax"):
            requires(tie.spec, when=tie.when, msg=tie.message)
