"""The recipes' base classes and their two builders.

Spack hashes none of this. After a change to what lands in a prefix, raise each recipe's
`install_revision`.

Before a build, builtin's recipes assign names such as `bazel` and `python` in the module of each
base class, so those modules must use none of them for anything of their own.
"""

from ._builders import BazelBuilder, WheelBuilder
from ._cuda import JaxCudaPackage
from ._jax import JaxGpuPackage, JaxPackage
from ._library import LibraryPackage, library_versions
from ._rocm import JaxRocmPackage
from ._wheel import run_shared_module

__all__ = [
    "BazelBuilder",
    "JaxCudaPackage",
    "JaxGpuPackage",
    "JaxPackage",
    "JaxRocmPackage",
    "LibraryPackage",
    "WheelBuilder",
    "library_versions",
    "run_shared_module",
]
