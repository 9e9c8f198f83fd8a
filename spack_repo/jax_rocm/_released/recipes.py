"""The functions that one recipe used to import from another."""

import importlib
from typing import Any, List

from spack.package import resource, when

from .._recipe_data import options, refusals, source_needs
from .directives import Releases, declare_needs, declare_refusals


def _source_needs(releases: Releases, gpu: str, tools: Any, libraries: Any = ()) -> None:
    releases.depends_on_bazel()
    declare_refusals([refusals.unnamed_gpus(gpu)])
    with when("build_system=bazel"):
        declare_needs(libraries)
        declare_needs(tools, type="build")
        declare_refusals(refusals.other_platforms(gpu))


def rocm_source_needs(releases: Releases) -> None:
    _source_needs(releases, "rocm", source_needs.ROCM_TOOLS, source_needs.ROCM_LIBRARIES)
    pinned = "xla=pinned" if releases.project.kind == "pjrt" else "^py-jax-rocm-pjrt xla=pinned"
    resource(when=f"{options.WITH_ROCM_XLA} build_system=bazel {pinned}", **options.ROCM_XLA)


def cuda_source_needs(releases: Releases) -> None:
    _source_needs(releases, "cuda", source_needs.CUDA_TOOLS)


def _borrow(gpu: str, method: str, pkg: Any) -> List[str]:
    """Call a method of a pjrt's recipe on any package."""
    module = importlib.import_module(f"spack_repo.jax_rocm.packages.py_jax_{gpu}_pjrt.package")
    recipe = getattr(module, f"PyJax{gpu.title()}Pjrt")
    return list(getattr(recipe(pkg.spec), method)(pkg))


def rocm_build_py_args(pkg: Any) -> List[str]:
    return _borrow("rocm", "_arguments_for", pkg)


def cuda_build_py_args(pkg: Any) -> List[str]:
    return _borrow("cuda", "_arguments_for", pkg)


def cuda_args(pkg: Any) -> List[str]:
    return _borrow("cuda", "_cuda_arguments_for", pkg)
