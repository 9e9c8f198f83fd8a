"""ROCm and CUDA laid out as upstream's Bazel rules expect them, in trees of links."""

import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Sequence

from ...common.errors import JaxSetupError
from ...common.lists import unique
from ...toolkit import components
from ...toolkit.discovery import pip_devel
from ...toolkit.folders import library_folders
from ...toolkit.llvm import Llvm

#: The folders that the rules take from LOCAL_CUDA_PATH, LOCAL_CUDNN_PATH and LOCAL_NCCL_PATH.
_NVIDIA_FOLDERS = {
    "cuda": ("include", "lib", "bin", "nvvm"),
    "cudnn": ("include", "lib"),
    "nccl": ("include", "lib"),
}


def rocm_tree_path(prefixes: Sequence[str], stage_root: str) -> str:
    """The vendor's prefix, or where the merged tree goes.

    That path is part of Bazel's cache keys, so packages on one ROCm must agree on it.
    """
    devel = pip_devel(prefixes[0])
    if devel:
        return devel
    distinct = sorted({os.path.realpath(prefix) for prefix in prefixes})
    if len(distinct) == 1:
        return prefixes[0]
    digest = hashlib.sha256(os.fsencode(":".join(distinct))).hexdigest()[:12]
    return os.path.join(stage_root, f"spack-stage-jax-rocm-tree-{digest}")


def _link(source: str, target: Path) -> None:
    if not os.path.lexists(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        target.symlink_to(source)


def _merge(prefix: str, tree: Path) -> None:
    """Spack's LinkTree will not do: it leaves a folder that is a link empty."""
    for folder, subfolders, names in os.walk(prefix, followlinks=True):
        relative = Path(folder).relative_to(prefix)
        real = os.path.realpath(folder) + os.sep
        subfolders[:] = [
            name
            for name in subfolders
            if name != ".spack"
            and not (tree / relative / name).is_symlink()
            # A link to a folder above itself would never end.
            and not real.startswith(os.path.realpath(os.path.join(folder, name)) + os.sep)
        ]
        if Path("lib64") in (relative, *relative.parents):  # the configure step looks in lib alone
            relative = "lib" / relative.relative_to("lib64")
        for name in names:
            _link(os.path.join(folder, name), tree / relative / name)


def merge_rocm(prefixes: Sequence[str], llvm: Llvm, release: str, tree: str) -> None:
    """Link every file of the prefixes into one tree, which appears only when it is whole."""
    if os.path.isdir(tree):
        return
    scratch = Path(tempfile.mkdtemp(prefix=os.path.basename(tree), dir=os.path.dirname(tree)))
    try:
        _link(llvm.root, scratch / "llvm")
        _link(llvm.root, scratch / "lib" / "llvm")
        if llvm.bitcode:
            _link(os.path.dirname(llvm.bitcode), scratch / "amdgcn")
        (scratch / ".info").mkdir()
        (scratch / ".info" / "version").write_text(f"{release}\n")
        for prefix in unique(prefixes):
            _merge(prefix, scratch)
        try:
            scratch.rename(tree)
        except OSError:
            if not os.path.isdir(tree):  # else another build was quicker
                raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def require_headers(tree: str, names: Sequence[str]) -> None:
    markers = {name: components.ROCM[name].marker for name in names}
    headers = {name: marker for name, marker in markers.items() if marker.endswith(".h")}
    missing = [name for name, header in headers.items() if not Path(tree, header).exists()]
    if missing:
        raise JaxSetupError(
            f"the ROCm at {tree} lacks headers that a source build needs",
            *(f"missing: {headers[name]} (Spack package {name})" for name in missing),
            "install ROCm's development packages; from pip, rocm[devel], then run `rocm-sdk init`",
        )


def require_plain_paths(*paths: str) -> None:
    """XLA's toolchain pastes the paths of ROCm and its Clang into a shell command, unquoted."""
    for path in paths:
        special = re.search(r"[^\w/.,:+@%=~-]", path)
        if special:
            raise JaxSetupError(
                f"a source build cannot use {path}: XLA would hand its {special.group()!r} "
                "to a shell",
                "move or mount it at a path without that, or install a wheel",
            )


def link_nvidia(name: str, prefix: str, tree: str) -> None:
    """One include and one lib folder, where NVIDIA has lib64 and keeps CUPTI apart."""
    sources = {
        "include": [f"{prefix}/include", f"{prefix}/extras/CUPTI/include"],
        "lib": [f for f in library_folders([prefix]) if not f.endswith("/nvvm/lib64")],
    }
    shutil.rmtree(tree, ignore_errors=True)
    for folder in _NVIDIA_FOLDERS[name]:
        if folder in sources:
            for source in filter(os.path.isdir, sources[folder]):
                for entry in os.listdir(source):
                    _link(os.path.join(source, entry), Path(tree, folder, entry))
        else:  # linked whole, since nvcc looks for its parts beside its own folder
            _link(os.path.join(prefix, folder), Path(tree, folder))
        if not Path(tree, folder).is_dir():
            raise JaxSetupError(
                f"the {name} at {prefix} has no {folder} folder, which a source build needs",
                f"install the whole of it, or correct {name}'s prefix in packages.yaml",
            )
