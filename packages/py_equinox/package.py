# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.jax_rocm._recipe_data import Catalog, Hidden, needs
from spack_repo.jax_rocm.build_system import LibraryPackage, library_versions

from spack.package import *

_HIDDEN = Hidden("py-equinox")


class PyEquinox(LibraryPackage, CudaPackage):
    """Neural networks and other models for JAX, written as trees of arrays."""

    homepage = "https://github.com/patrick-kidger/equinox"

    license("Apache-2.0")

    install_revision = 2

    import_modules = ["equinox"]

    catalog, hidden = Catalog("equinox"), _HIDDEN

    library_versions(catalog, hidden)

    with when("+cuda build_system=wheel"), default_args(type=("build", "run")):
        depends_on("py-jax+cuda")
        for need in needs.same_nvidia_gpus("py-jax"):
            depends_on(need.spec, when=need.when)
