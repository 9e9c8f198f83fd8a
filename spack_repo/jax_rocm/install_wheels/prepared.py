"""Finds a wheel that `spack-jax install` has unpacked, bound and compiled while Spack solved."""

from __future__ import annotations

import os
from pathlib import Path

from ..common.installed import Distribution
from ..common.receipt import Binding
from .ownership import installed_in

#: Lists the prefixes that hold such wheels. That command sets it for its own Spack.
VARIABLE = "SPACK_JAX_PREPARED"


def _suits_any_prefix(wheel: Distribution) -> bool:
    """A script names its Python, and a warning may be due to the shell that prepared it."""
    has_scripts = any(name.startswith("..") for name, *_ in wheel.rows)
    return not has_scripts and not (wheel.receipt and wheel.receipt.warnings)


def find(sha256: str, binding: Binding | None, rpath: list[str]) -> Distribution | None:
    """Return it only if unpacking and binding that wheel now would give the same files."""
    for prefix in filter(None, os.environ.get(VARIABLE, "").split(os.pathsep)):
        for wheel in installed_in(Path(prefix)):
            made = wheel.receipt
            if made and (made.sha256, made.binding, made.rpath or []) == (sha256, binding, rpath):
                return wheel if _suits_any_prefix(wheel) else None
    return None
