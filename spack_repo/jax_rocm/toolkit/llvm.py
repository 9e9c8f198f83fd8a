"""Finds ROCm's compiler and its device bitcode."""

import os
import re
from typing import Iterable, NamedTuple, Optional

from .folders import matching

#: Below the top of ROCm or of its LLVM: AMD's own layouts, then the distributions'.
_BITCODE = (
    "amdgcn/bitcode",
    "lib*/clang/*/lib/amdgcn/bitcode",
    "lib*/clang/*/amdgcn/bitcode",
    "lib*/amdgcn/bitcode",
    "lib/*-linux-gnu/amdgcn/bitcode",
)


class Llvm(NamedTuple):
    """ROCm's compiler: the folder above its `bin`, and its device bitcode."""

    root: str
    bitcode: Optional[str]


def _bitcode_below(*folders: str) -> Optional[str]:
    """A folder counts only if it holds the maths library."""
    patterns = [(folder, f"{place}/ocml.bc") for place in _BITCODE for folder in folders]
    found = (path for folder, pattern in patterns for path in matching(folder, pattern))
    path = next(filter(os.path.isfile, found), None)
    return os.path.realpath(os.path.dirname(path)) if path else None


def find_llvm(prefix: str) -> Optional[Llvm]:
    """Find it below ROOT, ROOT/llvm or ROOT/lib/llvm, with the same answer for each."""
    # AMD's packages link /usr/bin/amdclang into ROCm. The ld.lld beside that link is not ROCm's.
    compiler = os.path.realpath(os.path.join(prefix, "bin", "amdclang"))
    if os.path.exists(compiler):
        prefix = os.path.dirname(os.path.dirname(compiler))
    for folder in ("lib/llvm", "llvm", "lib64/rocm/llvm", ""):
        root = os.path.realpath(os.path.join(prefix, folder))
        if os.path.exists(os.path.join(root, "bin", "ld.lld")):
            top = re.sub(r"(/lib|/lib64/rocm)?/llvm$", "", root)
            # Debian's bitcode lies in a numbered LLVM, which says nothing for /usr/bin/ld.lld.
            numbered = matching(top, "lib/llvm-*") if top != root else []
            return Llvm(root, _bitcode_below(top, root, *numbered))
    return None


def _is_rocms(llvm: Llvm) -> bool:
    """Under /usr, ld.lld may well be the system's."""
    is_amds = os.path.exists(os.path.join(llvm.root, "bin", "amdclang"))
    return is_amds or bool(llvm.bitcode) or os.path.basename(llvm.root) == "llvm"


def llvm_among(roots: Iterable[str]) -> Optional[Llvm]:
    """The LLVM of a ROCm, which nobody has pointed out."""
    roots = list(roots)
    for llvm in filter(None, map(find_llvm, roots)):
        if _is_rocms(llvm):
            return llvm._replace(bitcode=llvm.bitcode or _bitcode_below(*roots))
    # Debian builds ROCm with an LLVM of its own, and keeps the bitcode inside that.
    for path in (path for root in roots for path in matching(root, "lib/llvm-*")):
        versioned = find_llvm(path)
        if versioned and versioned.bitcode:
            return versioned
    return None
