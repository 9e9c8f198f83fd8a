"""Tells whether JAX's wheels on sys.path are whole, belong together, and still have their ROCm."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..common.clashes import clashes
from ..common.errors import Fault
from ..common.installed import Distribution, importable
from ..common.projects import KINDS
from ..common.versions import series


def gpu_wheels() -> list[Distribution]:
    """List the plugins and pjrts that Python would import."""
    library = os.path.dirname(os.__file__)
    folders = [p for p in sys.path if p != library and not p.endswith(("lib-dynload", ".zip"))]
    found = importable(folders, lambda each: each.project.gpu).values()
    return sorted(found, key=lambda wheel: (KINDS.index(wheel.project.kind), wheel.name))


def imported(module: Any) -> Distribution:
    """Describe jax or jaxlib, which may be a checkout with no metadata."""
    return Distribution(module.__name__, module.version.__version__, Path(module.__file__).parent)


def checked_libraries(wheel: Distribution) -> list[Path]:
    """List those that loaded when this project installed the wheel."""
    loaded = wheel.receipt.loaded if wheel.receipt else None
    return [wheel.dist_info.parent / name for name in loaded or []]


def spoilers(core: Sequence[Distribution], wheels: Sequence[Distribution]) -> list[Fault]:
    """What spoils a job even if the GPU comes up. `core` is jax and jaxlib, as imported."""
    # jax has accepted its jaxlib by now.
    faults = clashes([*core, *wheels], lambda jax, jaxlib: True)
    for wheel in wheels:
        lost = [path for path in checked_libraries(wheel) if not os.path.exists(path)]
        if lost:
            cure = "install this JAX again, or ask whoever did"
            faults.append((f"{wheel} has lost its library {lost[0]}", cure))
    return faults


def loaded_hip() -> set[str]:
    """The files of HIP that this process has loaded."""
    lines = Path("/proc/self/maps").read_bytes().splitlines()
    return {os.fsdecode(line.split(maxsplit=5)[-1]) for line in lines if b"/libamdhip64." in line}


def looks_as_bound(wheel: Distribution) -> bool:
    """A glance at its ROCm or CUDA, which spares a sound job the closer look."""
    receipt = wheel.receipt
    if not receipt or not receipt.binding:
        return True
    _, version, roots = receipt.binding
    for root in map(Path, roots):
        try:
            stated = (root / ".info/version").read_text("ascii", "ignore")
        except OSError:
            stated = version if root.is_dir() else ""
        if series(stated) != series(version):
            return False
    return wheel.project.gpu != "rocm" or loaded_hip() <= set(receipt.resolved or [])
