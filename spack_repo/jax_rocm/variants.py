"""The values that the recipes' variants take."""

from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage

from . import fit, layout, table

AMDGPU_TARGETS = layout.unique(
    [
        *ROCmPackage.amdgpu_targets,
        *fit.GENERIC_TARGETS,
        *(target for release in table.load().releases for target in release.targets),
    ]
)
CUDA_ARCHS = CudaPackage.cuda_arch_values

#: Where in the source tree `xla=main` puts XLA.
XLA_MAIN = "xla-main"
