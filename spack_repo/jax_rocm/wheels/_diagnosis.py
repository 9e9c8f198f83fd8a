"""What the loader's answer means for ROCm: whose library is missing, and whose were taken."""

from __future__ import annotations

import os
from pathlib import Path

from .. import components, layout
from .loader import Load


def explain(load: Load) -> list[str]:
    """Why it failed. The last line is the cure."""
    if load.missing:
        return [
            f"missing: {components.describe(load.missing)}",
            "install it, or use a release that has it; `spack-jax versions` lists what fits",
        ]
    cause = load.error.replace(os.path.dirname(load.library) + os.sep, "")
    if load.needs_newer_system:
        return [
            cause,
            "this system's glibc or libstdc++ is older than the wheel needs",
            "use a newer system or JAX release, or build from source with build_system=bazel",
        ]
    return [cause, "use the release it was built on; `spack-jax versions` lists what fits"]


def rocm_libraries(load: Load) -> list[str]:
    return [path for path in load.mapped if components.rocm_owner(os.path.basename(path))]


def rocm_of(library: str) -> layout.Toolkit | None:
    """The ROCm that a library's file lies in, if a folder above it says."""
    home = os.path.dirname(library)
    for root in map(str, Path(library).parents):
        if home in map(os.path.realpath, layout.library_folders([root])):
            version = layout.stated_version("rocm", root)
            if version:
                return layout.Toolkit("rocm", version, (root,))
    return None
