"""RCCL's network plugin, without which it sends over Slingshot by sockets."""

import os
from pathlib import Path

from ..common import JaxSetupError
from .folders import library_folders, matching

#: RCCL takes the library's path from this.
VARIABLE = "NCCL_NET_PLUGIN"


def library_in(place: str) -> str:
    """Find it by its own path, its folder or its prefix."""
    path = os.path.abspath(place)
    folders = [path, *library_folders([path])]
    found = [each for folder in folders for each in matching(folder, "lib[rn]ccl-net*.so")]
    for library in filter(os.path.isfile, [path, *sorted(found, key=len)]):
        with open(library, "rb") as stream:
            is_library = stream.read(4) == b"\x7fELF"
        if is_library and b"ncclNetPlugin_v" in Path(library).read_bytes():
            if "," in library:
                fault = f"{library} holds a comma, at which RCCL splits {VARIABLE}"
                raise JaxSetupError(fault, "move it to a path without one")
            return library
    raise JaxSetupError(
        f"found no network plugin for RCCL at {path}",
        "name aws-ofi-nccl's librccl-net.so, or the prefix that holds it",
    )
