"""The arguments of the `variant()` and `resource()` lines that several recipes have.

The variants are sticky, so that the solver never settles a conflict by dropping a GPU or a check,
or by turning a missing wheel into a source build. Do not narrow one with `requires`: a
requirement unsticks each value that it names.
"""

import os
from typing import Any, Dict, List

from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage

from spack.package import any_combination_of

from ..common import versions
from ..common.lists import unique
from ..rules.gpus import GENERIC_TARGETS
from ..rules.source_trees import ROCM_XLA_RELEASES, takes_local_version
from ..table.loading import load_table
from . import builtin
from .catalog import Catalog
from .hidden import Variant

Arguments = Dict[str, Any]

_OF_WHEELS = [target for release in load_table().releases for target in release.targets]
AMDGPU_TARGETS = unique([*ROCmPackage.amdgpu_targets, *GENERIC_TARGETS, *_OF_WHEELS])
CUDA_ARCHS = CudaPackage.cuda_arch_values


def _is_local_version(value: str) -> bool:
    """Whether it can follow the `+` of a version. It may bring that `+` along."""
    version = f"0{value}" if value.startswith("+") else f"0+{value}"
    return version.count("+") == 1 and versions.is_normalized(version)


#: For `variant("build_system")`. The `build_system()` directive cannot be sticky.
BUILD_SYSTEM: Arguments = {
    "sticky": True,
    "description": "Install upstream's wheel, or build from source",
}

AMDGPU_TARGET: Arguments = {
    "values": any_combination_of(*AMDGPU_TARGETS),
    "sticky": True,
    "description": "AMD GPUs to build for, or that the wheel must have code for",
}

OLDER_ROCM: Arguments = {
    "default": False,
    "sticky": True,
    "description": "Allow a wheel on an older ROCm than it was built on, if its libraries exist",
}

CUDA_ARCH: Arguments = {
    "values": any_combination_of(*CUDA_ARCHS),
    "sticky": True,
    "description": "NVIDIA GPUs to build for",
}

NCCL: Arguments = {"default": True, "description": "Use NCCL for work across GPUs"}

XLA: Arguments = {
    "default": "pinned",
    "values": lambda value: value in ("pinned", "main") or os.path.isabs(value),
    "sticky": True,
    "description": "The release's own XLA (pinned), XLA's main branch (main), or a local tree",
}

LOCAL_VERSION: Arguments = {
    "default": "none",
    "values": _is_local_version,
    "sticky": True,
    "description": "A label for the wheel's version: rocm7.15.0 gives 0.10.0+rocm7.15.0",
}

LABEL: Arguments = {"default": True, "description": "The local version label of a site's wheel"}

#: Where in the source tree `xla=main` puts XLA.
XLA_MAIN = "xla-main"

MAIN_XLA: Arguments = {
    "name": "xla",
    "git": "https://github.com/openxla/xla.git",
    "branch": "main",
    "placement": XLA_MAIN,
}

#: The commit that builtin builds the releases of WITH_ROCM_XLA with.
ROCM_XLA: Arguments = {
    "name": "xla-rocm",
    "url": "https://github.com/ROCm/xla/archive/07543ab117699a57c1267b453a62f89b1d5953fd.tar.gz",
    "sha256": "cee377479654201c61cc3f230d89603cd589525fea2faf44564a23c70ba1448d",
    "placement": "xla-rocm",
}
WITH_ROCM_XLA = f"@{ROCM_XLA_RELEASES}"


def with_local_version(catalog: Catalog) -> str:
    """The releases whose source build takes `local_version`."""
    return catalog.span(tree.version for tree in catalog.trees if takes_local_version(tree))


BUILTINS_ONLY = "only builtin's recipe can build this variant; put `builtin.` before the name"


def only_in_builtin(package: str) -> List[Variant]:
    """List the variants that builtin's recipe of this name has, and ours has not."""
    return builtin.HIDDEN[package].variants
