"""How a ROCm or CUDA differs from what it was when a wheel was bound to it."""

import os
from typing import Iterable, Optional

from ..common.errors import Fault
from ..common.installed import Distribution
from ..common.projects import TITLES
from ..common.versions import same_release
from .folders import find_library
from .model import Toolkit, rocm_of
from .version_files import stated_version


def bound_toolkit(wheels: Iterable[Distribution]) -> Optional[Toolkit]:
    """Find the one that the first of these wheels was bound to, if any was."""
    bindings = (wheel.receipt.binding for wheel in wheels if wheel.receipt)
    return next((Toolkit(*binding) for binding in bindings if binding), None)


def version_now(bound: Toolkit) -> Optional[str]:
    return next(filter(None, (stated_version(bound.gpu, root) for root in bound.roots)), None)


def change_on_disk(bound: Toolkit) -> Optional[Fault]:
    title = TITLES[bound.gpu]
    cure = f"put {title} {bound.version} back, or install JAX again for a {title} that is there"
    gone = [root for root in bound.roots if not os.path.isdir(root)]
    if gone:
        return f"JAX is bound to {bound}, and {gone[0]} is gone", cure
    now = version_now(bound)
    if now and not same_release(now, bound.version):
        return f"JAX is bound to {bound}, which has become {title} {now}", cure
    return None


def change_in_process(bound: Toolkit, hips: Iterable[str]) -> Optional[Fault]:
    """`hips` are the files of libamdhip64 that a process has loaded."""
    folders = bound.folders
    for path in hips:
        own = find_library("libamdhip64.so", folders)
        if not own or os.path.dirname(os.path.realpath(own)) != os.path.dirname(path):
            return (
                f"JAX takes HIP from {rocm_of(path) or path}, and not from {bound}",
                "look for that one in LD_LIBRARY_PATH, and in what is imported before JAX",
            )
    return None
