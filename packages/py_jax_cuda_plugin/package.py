# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_system import JaxCudaPackage
from spack_repo.jax_rocm.directives import Releases, pass_down
from spack_repo.jax_rocm.packages.py_jax_cuda_pjrt.package import (
    cuda_build_py_args,
    cuda_source_needs,
)
from spack_repo.jax_rocm.variants import CUDA_ARCHS, follow_pjrt_xla

from spack.package import *


class PyJaxCudaPlugin(JaxCudaPackage):
    """JAX's solver, sparse and other kernels for NVIDIA GPUs."""

    license("Apache-2.0")

    install_revision = 1

    releases = Releases("plugin", "cuda")
    releases.declare_versions()

    releases.depends_on("python", type=("build", "run"))

    # Without its pjrt, JAX falls back to the CPU and says nothing.
    releases.depends_on_pjrt()
    depends_on("py-jax-cuda-pjrt+nccl", when="+nccl", type=("build", "run"))
    depends_on("py-jax-cuda-pjrt~nccl", when="~nccl", type=("build", "run"))
    pass_down("py-jax-cuda-pjrt", "cuda_arch", CUDA_ARCHS)

    # Its major names the wheel.
    releases.depends_on("cuda")

    # Each release's own metadata gives the bounds.
    releases.depends_on("cudnn")
    with when("+nccl"):
        releases.depends_on("nccl")

    cuda_source_needs(releases)
    follow_pjrt_xla("py-jax-cuda-pjrt")

    # Abseil fails to compile on aarch64: https://github.com/abseil/abseil-cpp/pull/1732
    patch(
        "https://raw.githubusercontent.com/spack/spack-packages/d4f7c711a6a42f1c4d551c8fd10fce9a11340a81/repos/spack_repo/builtin/packages/py_jaxlib/jaxxlatsl.patch",
        sha256="2c5386e409fd5b6b16f3dfb52feeca22ba816fa9efda69074e7fd7aebc2af521",
        when="@:0.4.32 build_system=bazel target=aarch64:",
    )

    releases.refuse_missing_wheels()
    releases.refuse_missing_trees()

    def build_py_args(self) -> List[str]:
        # The function lies in the pjrt's recipe, whose hash is part of this package's.
        return cuda_build_py_args(self)
