"""JAX's wheels on sys.path. importlib.metadata would open a file of every distribution."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._together import Fault, clashes
from ..naming import _RECEIPT, _SIGNPOST, KINDS, Project, normalize, parse_name
from ..versions import series


class Distribution(NamedTuple):
    name: str
    version: str
    project: Project
    #: The folder on sys.path that holds it.
    site: Path
    #: Empty unless this project installed it.
    receipt: Mapping[str, Any]

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @property
    def libraries(self) -> list[Path]:
        return [self.site / name for name in self.receipt.get("loaded", [])]


def read_receipt(dist_info: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((dist_info / _RECEIPT).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def gpu_wheels() -> list[Distribution]:
    """The plugins and pjrts. Of two with one name, the one that Python would import."""
    found: dict[str, Distribution] = {}
    for site in map(Path, sys.path):
        with contextlib.suppress(OSError):
            for entry in os.listdir(site):
                if not (entry.startswith("jax") and entry.endswith(".dist-info")):
                    continue
                name, _, version = entry.removesuffix(".dist-info").partition("-")
                name, project = normalize(name), parse_name(name)
                is_new = name not in found and not (site / entry / _SIGNPOST).exists()
                if project and project.gpu and is_new:
                    receipt = read_receipt(site / entry)
                    found[name] = Distribution(name, version, project, site, receipt)
    return sorted(found.values(), key=lambda wheel: (KINDS.index(wheel.project.kind), wheel.name))


def imported(module: Any) -> Distribution:
    """jax or jaxlib, which may be a checkout with no metadata."""
    name, site = module.__name__, Path(module.__file__).parents[1]
    return Distribution(name, module.version.__version__, Project(name), site, {})


def spoilers(core: Sequence[Distribution], wheels: Sequence[Distribution]) -> list[Fault]:
    """What spoils a job even if the GPU comes up. `core` is jax and jaxlib, as imported."""
    # jax has accepted its jaxlib by now.
    faults = clashes([*core, *wheels], lambda jax, jaxlib: True)
    for wheel in wheels:
        lost = [path for path in wheel.libraries if not os.path.exists(path)]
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
    bound = wheel.receipt.get(wheel.project.gpu)
    if not bound:
        return True
    for root in map(Path, bound["roots"]):
        try:
            stated = (root / ".info/version").read_text("ascii", "ignore")
        except OSError:
            stated = bound["version"] if root.is_dir() else ""
        if series(stated) != series(bound["version"]):
            return False
    return wheel.project.gpu != "rocm" or loaded_hip() <= set(wheel.receipt.get("resolved", []))
