"""How a ROCm or CUDA differs from what it was when a wheel was bound to it.

A difference is a fault and its cure.
"""

import os
from typing import Any, Iterable, Optional, Tuple

from .._one_release import same_release
from ..naming import TITLES
from ._folders import find_library
from ._toolkit import Toolkit, rocm_of
from ._version import stated_version


def bound_toolkit(gpu: str, wheels: Iterable[Any]) -> Optional[Toolkit]:
    """From the first of these wheels whose `receipt` names one."""
    bound = next(filter(None, (wheel.receipt.get(gpu) for wheel in wheels)), None)
    return Toolkit(gpu, bound["version"], tuple(bound["roots"])) if bound else None


def version_now(bound: Toolkit) -> Optional[str]:
    return next(filter(None, (stated_version(bound.gpu, root) for root in bound.roots)), None)


def on_disk(bound: Toolkit) -> Optional[Tuple[str, str]]:
    title = TITLES[bound.gpu]
    cure = f"put {title} {bound.version} back, or install JAX again for a {title} that is there"
    gone = [root for root in bound.roots if not os.path.isdir(root)]
    if gone:
        return f"JAX is bound to {bound}, and {gone[0]} is gone", cure
    now = version_now(bound)
    if now and not same_release(now, bound.version):
        return f"JAX is bound to {bound}, which has become {title} {now}", cure
    return None


def in_use(bound: Toolkit, hips: Iterable[str]) -> Optional[Tuple[str, str]]:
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
