"""One release of ROCm or CUDA on disk."""

import os
from pathlib import Path
from typing import Iterable, List, NamedTuple, Optional, Tuple

from .._one_release import same_release
from ..components import stem
from ..errors import JaxSetupError
from ..naming import TITLES, name_number
from ._folders import find_library, library_folders, unique
from ._roots import rocm_releases
from ._version import stated_version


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


def open_toolkit(
    gpu: str, folders: Iterable[str], version: Optional[str] = None, flag: str = ""
) -> Toolkit:
    """The toolkit in the given folders.

    `version` is needed only if none of them states one. `flag` gives it, if the command has one.
    """
    title = TITLES[gpu]
    roots: List[str] = []
    for folder in folders:
        if not os.path.isdir(folder):
            raise JaxSetupError(
                f"there is no {title} at {folder}: no such folder",
                f"name the prefix that holds {title}'s lib folder",
            )
        roots += rocm_releases(folder)[0] if gpu == "rocm" else [os.path.realpath(folder)]
    claims = [("the version asked for", version)] if version is not None else []
    for root in roots:
        stated = stated_version(gpu, root)
        if stated:
            claims.append((root, stated))
    if not claims:
        files = ".info/version, rocm_version.h or librocm-core" if gpu == "rocm" else "cuda.h"
        other_cure = f"give the version with {flag}" if flag else "install what states its version"
        raise JaxSetupError(
            f"{', '.join(roots)} does not say which {title} it is: found no version in {files}",
            f"name the top of a {title} installation, or {other_cure}",
        )
    first, version = claims.pop(0)
    name_number(gpu, version)  # refuses one that JAX has no plugin for
    for place, other in claims:
        if not same_release(version, other):
            raise JaxSetupError(
                f"{first} is {title} {version}, but {place} is {title} {other}",
                f"use the folders of one {title} release, under its own version",
            )
    return Toolkit(gpu, version, tuple(unique(roots)))


def rocm_of(library: str) -> Optional[Toolkit]:
    """The ROCm that a library's file lies in, if a folder above it says."""
    home = os.path.dirname(library)
    for root in map(str, Path(library).parents):
        if home in map(os.path.realpath, library_folders([root])):
            version = stated_version("rocm", root)
            if version:
                return Toolkit("rocm", version, (root,))
    return None
