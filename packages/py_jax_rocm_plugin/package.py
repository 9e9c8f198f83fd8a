# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm import fit
from spack_repo.jax_rocm.build_system import JaxRocmPackage
from spack_repo.jax_rocm.directives import Releases, pass_down
from spack_repo.jax_rocm.packages.py_jax_rocm_pjrt.package import (
    rocm_build_py_args,
    rocm_source_needs,
)
from spack_repo.jax_rocm.variants import AMDGPU_TARGETS, _xla_rocm, follow_pjrt_xla

from spack.package import *


class PyJaxRocmPlugin(JaxRocmPackage):
    """JAX's solver, sparse and other kernels for AMD GPUs."""

    license("Apache-2.0")

    install_revision = 1

    releases = Releases("plugin", "rocm")
    releases.declare_versions()

    releases.depends_on("python", type=("build", "run"))

    # Without its pjrt, JAX falls back to the CPU and says nothing.
    releases.depends_on_pjrt()
    depends_on("py-jax-rocm-pjrt+older_rocm", when="+older_rocm", type=("build", "run"))
    pass_down("py-jax-rocm-pjrt", "amdgpu_target", AMDGPU_TARGETS)

    # Its version is the ROCm release.
    releases.depends_on("hip")

    # Each of these, for the wheels that link one of its libraries.
    releases.depends_on("comgr")
    releases.depends_on("hipblas")
    releases.depends_on("hipsolver")
    releases.depends_on("hipsparse")
    releases.depends_on("hipsparselt")
    releases.depends_on("hsa-rocr-dev")
    releases.depends_on("miopen-hip")
    releases.depends_on("numactl")
    releases.depends_on("rocblas")
    releases.depends_on("rocm-core")
    releases.depends_on("rocm-smi-lib")
    releases.depends_on("rocprofiler-register")
    releases.depends_on("rocsolver")
    releases.depends_on("rocsparse")

    rocm_source_needs(releases)
    follow_pjrt_xla("py-jax-rocm-pjrt")
    _xla_rocm(when="^py-jax-rocm-pjrt xla=pinned")

    releases.refuse_missing_wheels()
    releases.refuse_missing_trees()
    releases.refuse_unfit_rocm()
    releases.refuse_missing_gpus(AMDGPU_TARGETS)
    releases.refuse_mixed_rocm(name for row in releases.rows for name in fit.needed_packages(row))

    def build_py_args(self) -> List[str]:
        # The function lies in the pjrt's recipe, whose hash is part of this package's.
        return rocm_build_py_args(self)
