# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives.catalog import Catalog
from spack_repo.jax_rocm.directives.hidden import Hidden

from spack.package import *

_HIDDEN = Hidden("py-numpyro")


class PyNumpyro(LibraryPackage):
    """Probabilistic programming and Bayesian inference on JAX."""

    homepage = "https://github.com/pyro-ppl/numpyro"

    license("Apache-2.0")

    install_revision = 2

    import_modules = ["numpyro"]

    catalog, hidden = Catalog("numpyro"), _HIDDEN

    library_versions(catalog, hidden)
