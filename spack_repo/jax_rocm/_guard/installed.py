"""JAX's wheels on sys.path. importlib.metadata would open a file of every distribution."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..layout import Toolkit
from ..naming import _RECEIPT, KINDS, Project, normalize, parse_name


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


def bound_toolkit(gpu: str, receipt: Mapping[str, Any]) -> Toolkit | None:
    bound = receipt.get(gpu)
    return Toolkit(gpu, bound["version"], tuple(bound["roots"])) if bound else None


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
                if project and project.gpu and name not in found:
                    receipt = read_receipt(site / entry)
                    found[name] = Distribution(name, version, project, site, receipt)
    return sorted(found.values(), key=lambda wheel: (KINDS.index(wheel.project.kind), wheel.name))


def imported(module: Any) -> Distribution:
    """jax or jaxlib, which may be a checkout with no metadata."""
    name, site = module.__name__, Path(module.__file__).parents[1]
    return Distribution(name, module.version.__version__, Project(name), site, {})
