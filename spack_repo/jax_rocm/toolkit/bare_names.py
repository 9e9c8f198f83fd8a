"""What ROCm's own libraries open under a name that only its development packages bring."""

import mmap
import os
from typing import Dict, Sequence

from .folders import find_exactly, find_library

#: Each name, with the library that may open it: hiprtc for MIOpen's and rocFFT's kernels, and
#: RCCL as it starts.
_OPENERS = {"libamdhip64.so": "libhiprtc.so", "libhsa-runtime64.so": "librccl.so"}


def _spells(path: str, name: str) -> bool:
    if not os.path.getsize(path):
        return False
    with open(path, "rb") as stream:
        with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return data.find(name.encode() + b"\0") >= 0


def lacking_bare_names(folders: Sequence[str]) -> Dict[str, str]:
    """Each such name that no file has, with the library that opens it. Not every ROCm's does."""
    found = {}
    for name, opener in _OPENERS.items():
        path = find_library(opener, folders)
        if path and not find_exactly(name, folders) and _spells(path, name):
            found[name] = os.path.basename(path)
    return found
