# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives.hidden import LibraryCatalog

from spack.package import *

_CATALOG = LibraryCatalog("numpyro")


class PyNumpyro(LibraryPackage):
    """Probabilistic programming and Bayesian inference on JAX."""

    homepage = "https://github.com/pyro-ppl/numpyro"

    license("Apache-2.0")

    install_revision = 3

    import_modules = ["numpyro"]

    catalog = library_versions(_CATALOG)
