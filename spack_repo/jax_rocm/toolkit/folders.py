"""Where an installation keeps its libraries."""

import glob
import os
import platform
from typing import Iterable, List, Optional

from ..common.lists import unique

_MULTIARCH = f"lib/{platform.machine()}-linux-gnu"
_LIBRARY_FOLDERS = (
    "lib",
    "lib64",
    _MULTIARCH,
    "lib/rocm_sysdeps/lib",
    "extras/CUPTI/lib64",
    "nvvm/lib64",
)
_SYSTEM_FOLDERS = {f"{top}/{lib}" for top in ("", "/usr") for lib in ("lib", "lib64", _MULTIARCH)}


def matching(root: str, pattern: str) -> List[str]:
    return sorted(glob.glob(os.path.join(glob.escape(root), pattern)))


def library_folders(roots: Iterable[str]) -> List[str]:
    folders = (os.path.join(root, folder) for root in roots for folder in _LIBRARY_FOLDERS)
    return unique(folder for folder in folders if os.path.isdir(folder))


def is_system_folder(folder: str) -> bool:
    """Whether the loader searches it unasked. In an RPATH it would outrank Spack's libraries."""
    return os.path.realpath(folder) in _SYSTEM_FOLDERS


def find_library(soname: str, folders: Iterable[str]) -> Optional[str]:
    """A library's file. A name that ends in `.so` stands for any version of it."""
    pattern = glob.escape(soname)
    if soname.endswith(".so"):
        pattern += "*"
    paths = (path for folder in folders for path in matching(folder, pattern))
    return next((path for path in paths if os.path.isfile(path)), None)


def find_exactly(name: str, folders: Iterable[str]) -> Optional[str]:
    """A library's file as the loader finds it: under this very name."""
    paths = (os.path.join(folder, name) for folder in folders)
    return next(filter(os.path.isfile, paths), None)


def system_folders() -> List[str]:
    return library_folders(["/usr", "/"])
