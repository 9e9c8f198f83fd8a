"""The values that `amdgpu_target` and `cuda_arch` take."""

from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage

from ..common.lists import unique
from ..rules.gpus import GENERIC_TARGETS
from ..table.loading import load_table

AMDGPU_TARGETS = unique(
    [
        *ROCmPackage.amdgpu_targets,
        *GENERIC_TARGETS,
        *(target for release in load_table().releases for target in release.targets),
    ]
)
CUDA_ARCHS = CudaPackage.cuda_arch_values
