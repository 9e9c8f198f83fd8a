# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_system import JaxPackage
from spack_repo.jax_rocm.directives import Releases, pass_down
from spack_repo.jax_rocm.variants import (
    AMDGPU_TARGETS,
    CUDA_ARCHS,
    build_systems,
    cuda_variants,
    rocm_variants,
    source_variants,
)

from spack.package import *


class PyJax(JaxPackage):
    """Array computing with automatic differentiation and compilation for CPUs and GPUs."""

    license("Apache-2.0")

    tags = ["e4s"]

    install_revision = 1

    releases = Releases("jax")
    releases.declare_versions()

    build_systems("wheel", "python_pip", "bazel")
    # These were published as source alone. It is pure Python, so pip takes seconds.
    build_systems("python_pip", default="python_pip", when="@:0.4.15,0.4.32")
    source_variants()

    variant("rocm", default=False, description="Run on AMD GPUs")
    variant("cuda", default=False, description="Run on NVIDIA GPUs")
    rocm_variants(when="+rocm")
    cuda_variants(when="+cuda")

    with default_args(type=("build", "run")):
        # Each release's own metadata gives the bounds.
        releases.depends_on("python")
        releases.depends_on("py-numpy")
        releases.depends_on("py-scipy")
        releases.depends_on("py-ml-dtypes")
        releases.depends_on("py-opt-einsum")
        releases.depends_on("py-importlib-metadata")
        releases.depends_on("py-jaxlib")

        # https://github.com/jax-ml/jax/issues/19246
        depends_on("py-numpy@:1", when="@:0.4.25")
        # jax.scipy.linalg wraps scipy.linalg.tril, which SciPy 1.13 removed.
        depends_on("py-scipy@:1.12", when="@:0.4.23")

        # In both directions, so that `py-jax ^py-jaxlib+rocm` means `py-jax+rocm`.
        for flag in ("+rocm", "~rocm", "+cuda", "~cuda"):
            depends_on(f"py-jaxlib{flag}", when=flag)

        with when("+rocm"):
            depends_on("py-jaxlib+older_rocm", when="+older_rocm")
            pass_down("py-jaxlib", "amdgpu_target", AMDGPU_TARGETS)
            depends_on("py-jax-rocm-plugin build_system=bazel", when="build_system=bazel")

        with when("+cuda"):
            pass_down("py-jaxlib", "cuda_arch", CUDA_ARCHS)
            depends_on("py-jax-cuda-plugin build_system=bazel", when="build_system=bazel")

    # AMD tests each plugin with the jax of the same release only.
    releases.tie(Releases("jaxlib"), when="+rocm", having=Releases("plugin", "rocm"))

    with when("build_system=python_pip"):
        depends_on("py-pip", type="build")
        depends_on("py-setuptools", type="build")
        depends_on("py-wheel", type="build")

    releases.depends_on_bazel()
    with when("build_system=bazel"):
        depends_on("llvm+clang", when="~rocm platform=linux", type="build")
        depends_on("llvm-amdgpu", when="+rocm", type="build")
        depends_on("c", when="platform=darwin", type="build")

    releases.refuse_missing_wheels()
    releases.refuse_missing_trees()
    for other in ("platform=darwin", "platform=windows", "target=aarch64:", "target=ppc64le:"):
        conflicts(other, when="+rocm", msg="ROCm is for Linux on x86_64 only")
    conflicts("+rocm+cuda", msg="choose +rocm or +cuda; each needs an install of its own")
    conflicts("platform=windows", when="build_system=bazel", msg="use a wheel on Windows")

    def build_py_args(self) -> List[str]:
        return [
            "build",
            "--wheels=jax",
            f"--clang_path={self.clang()}",
            *self.bazel_options("--repo_env=ML_WHEEL_TYPE=release"),
            *self.common_build_py_args(),
        ]

    def test_doctor(self) -> None:
        """run the checks of spack-jax doctor"""
        self.run_module("doctor", "--expect-cpu")
