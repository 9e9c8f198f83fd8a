"""Which GPUs a ROCm's own libraries have kernels for. A library loads well without any."""

import os
import re
from typing import Dict, Iterable, List, Mapping, Set

from .folders import matching
from .model import Toolkit

#: The libraries that keep a folder of kernels beside them, with the variable that names another.
_TENSILE = {"rocblas": "ROCBLAS_TENSILE_LIBPATH", "hipblaslt": "HIPBLASLT_TENSILE_LIBPATH"}

#: TheRock moves the GPU code of these libraries into one archive for each GPU.
_KPACKS = {"rocblas": "blas_lib", "rocfft": "fft_lib"}

#: pip's ROCm has host code alone in this folder, until a device wheel is installed into it.
_HOST_ONLY = "_rocm_sdk_libraries"


def _targets(paths: Iterable[str]) -> Set[str]:
    pattern = r"gfx[0-9]+(?:-[0-9])?-generic|gfx[0-9a-f]{3,4}(?![0-9a-zA-Z])"
    return {name for path in paths for name in re.findall(pattern, os.path.basename(path))}


def _tensile_folders(rocm: Toolkit, package: str, env: Mapping[str, str]) -> List[str]:
    if env.get(_TENSILE[package]):
        return [env[_TENSILE[package]]]
    # A distribution puts a version in between.
    patterns = (f"{package}/library", f"{package}/*/library")
    return [
        path for folder in rocm.folders for each in patterns for path in matching(folder, each)
    ]


def kernel_targets(rocm: Toolkit, env: Mapping[str, str] = os.environ) -> Dict[str, Set[str]]:
    """List them by Spack package. One whose kernels lie in no known place is left out."""
    found: Dict[str, Set[str]] = {}
    for package in _TENSILE:
        for folder in _tensile_folders(rocm, package, env):
            # In the folder itself or in one for each GPU, as .dat, .dat.zlib, .yaml or .co.
            files = matching(folder, "TensileLibrary*") + matching(folder, "*/TensileLibrary*")
            if _targets(files) or not files:  # an old one has a single file for all GPUs
                found.setdefault(package, set()).update(_targets(files))
    for package, name in _KPACKS.items():
        packs = [path for root in rocm.roots for path in matching(root, f".kpack/{name}_*.kpack")]
        if _targets(packs):  # a kernel needs both its archive and its Tensile files
            found[package] = found.get(package, _targets(packs)) & _targets(packs)
    if not found and _HOST_ONLY in map(os.path.basename, rocm.roots):
        return {"rocblas": set()}
    return found
