"""One release of ROCm or CUDA on disk."""

import os
from pathlib import Path
from typing import List, NamedTuple, Optional, Tuple

from ..common.projects import TITLES
from .components import stem
from .folders import find_library, library_folders
from .version_files import stated_version


class Toolkit(NamedTuple):
    """One release of ROCm or CUDA, in one prefix or spread over several."""

    gpu: str
    version: str
    roots: Tuple[str, ...] = ()

    def __str__(self) -> str:
        others = f" and {len(self.roots) - 1} more" if len(self.roots) > 1 else ""
        place = f" at {self.roots[0]}{others}" if self.roots else ""
        return f"{TITLES[self.gpu]} {self.version}{place}"

    @property
    def folders(self) -> List[str]:
        return library_folders(self.roots)

    def root_of(self, soname: str) -> Optional[str]:
        """The prefix that holds some version of a library."""
        wanted = f"lib{stem(soname)}.so"
        return next((r for r in self.roots if find_library(wanted, library_folders([r]))), None)


def rocm_of(library: str) -> Optional[Toolkit]:
    """The ROCm that a library's file lies in, if a folder above it says."""
    home = os.path.dirname(library)
    for root in map(str, Path(library).parents):
        if home in map(os.path.realpath, library_folders([root])):
            version = stated_version("rocm", root)
            if version:
                return Toolkit("rocm", version, (root,))
    return None
