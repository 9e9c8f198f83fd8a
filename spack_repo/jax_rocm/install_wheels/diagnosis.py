"""What the loader's answer means for ROCm: whose library is missing, and whose were taken."""

import os
from collections.abc import Iterable

from ..toolkit import components
from .loader import Load

#: The cure where a library loads alone and not in a job.
LOADED_FIRST = (
    "an older copy of a library, often libstdc++, is loaded first; take it off "
    "LD_LIBRARY_PATH and LD_PRELOAD, or put a newer one there"
)


def explain(load: Load) -> list[str]:
    """Why it failed. The last line is the cure."""
    if load.missing:
        return [
            f"missing: {components.describe(load.missing)}",
            "install it, or use a release that has it; `spack-jax versions` lists what fits",
        ]
    cause = load.error.replace(os.path.dirname(load.library) + os.sep, "")
    if "failed to map segment" in cause:
        return [
            cause,
            "its file system is mounted noexec, or `ulimit -v` leaves too little memory",
            "use another file system, or raise that limit",
        ]
    if load.needs_newer_system:
        return [
            cause,
            "this system's glibc or libstdc++ is older than the wheel needs",
            "use a newer system or JAX release, or build from source with build_system=bazel",
        ]
    return [cause, "use the release it was built on; `spack-jax versions` lists what fits"]


def rocm_libraries(loads: Iterable[Load]) -> list[str]:
    mapped = {path for load in loads for path in load.mapped}
    return sorted(path for path in mapped if components.rocm_owner(os.path.basename(path)))
