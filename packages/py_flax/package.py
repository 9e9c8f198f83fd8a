# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.library import LibraryPackage, library_versions
from spack_repo.jax_rocm.directives.hidden import LibraryCatalog

from spack.package import *

_CATALOG = LibraryCatalog("flax")


class PyFlax(LibraryPackage):
    """Neural networks for JAX, with the NNX and Linen interfaces."""

    homepage = "https://github.com/google/flax"

    license("Apache-2.0")

    install_revision = 3

    import_modules = ["flax", "flax.linen", "flax.nnx"]

    catalog = library_versions(_CATALOG)

    # Builtin's releases. Each has run a dense layer on the JAX before this one.
    for number, first in (("0.8.5", "0.4.36"), ("0.8.1", "0.4.31"), ("0.7.3", "0.4.24")):
        conflicts(
            f"^py-jax@{first}:",
            when=f"@={number}",
            msg=f"this release fails on JAX {first} and newer; use a newer Flax",
        )
