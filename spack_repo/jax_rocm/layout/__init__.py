"""Reads a ROCm or CUDA installation: its folders, its version and its tools."""

from ._folders import find_library, is_system_folder, library_folders, unique
from ._llvm import Llvm, find_llvm
from ._roots import DEFAULT_ROCM, default_rocm_folder, rocm_releases
from ._toolkit import Toolkit, open_toolkit
from ._version import stated_version

__all__ = [
    "DEFAULT_ROCM",
    "Llvm",
    "Toolkit",
    "default_rocm_folder",
    "find_library",
    "find_llvm",
    "is_system_folder",
    "library_folders",
    "open_toolkit",
    "rocm_releases",
    "stated_version",
    "unique",
]
