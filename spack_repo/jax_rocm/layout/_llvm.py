"""Finds ROCm's compiler and its device bitcode."""

import os
import re
from typing import NamedTuple, Optional

from ._folders import matching


class Llvm(NamedTuple):
    """ROCm's compiler: the folder above its `bin`, and its device bitcode."""

    root: str
    bitcode: Optional[str]


def find_llvm(prefix: str) -> Optional[Llvm]:
    """The same answer for a prefix of ROOT, ROOT/llvm or ROOT/lib/llvm."""
    for folder in ("lib/llvm", "llvm", ""):
        root = os.path.realpath(os.path.join(prefix, folder))
        if os.path.exists(os.path.join(root, "bin", "ld.lld")):
            top = re.sub(r"(/lib)?/llvm$", "", root)
            places = matching(top, "amdgcn/bitcode") + matching(root, "amdgcn/bitcode")
            places += matching(root, "lib/clang/*/lib/amdgcn/bitcode")
            return Llvm(root, os.path.realpath(places[0]) if places else None)
    return None
