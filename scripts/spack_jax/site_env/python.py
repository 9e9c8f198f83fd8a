"""Gives an environment a venv with NumPy and the rest, at versions that the site allows."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, required_tools
from spack_repo.jax_rocm.common.ranges import after
from spack_repo.jax_rocm.common.requirements import split_requirement, without_extras
from spack_repo.jax_rocm.common.versions import numbers
from spack_repo.jax_rocm.table.entries import requirement_package

from ..folder import dependencies, store
from ..host import tools
from ..host.interpreter import Interpreter
from .site import Bound


def _specifier(ranges: str) -> str:
    """Give pip the last of some ranges, since it has no `or`."""
    last = max(ranges.split(","), key=lambda part: numbers(part.lstrip("=")))
    if last.startswith("="):
        return f"={last}"
    low, colon, high = last.partition(":")
    high = high if colon else low
    return ",".join(filter(None, [low and f">={low}", high and f"<{after(high)}"]))


def _within(python: Interpreter, needs: list[str], bounds: Sequence[Bound]) -> list[str]:
    """Add to the requirements the site's rules, and its preferences if they can be met too."""
    names = (without_extras(split_requirement(text)[0]) for text in needs)
    by_package = {requirement_package(name): name for name in names}
    by_package[required_tools.PATCHELF.package] = required_tools.PATCHELF.name
    bounds = [bound for bound in bounds if bound.package in by_package]
    required = [bound for bound in bounds if not bound.is_preference]
    for some in filter(None, (bounds, required)):
        bounded = [*needs, *(by_package[each.package] + _specifier(each.ranges) for each in some)]
        with contextlib.suppress(JaxSetupError):
            dependencies.choose(python, bounded)
            return bounded
    if required:
        dependencies.choose(python, needs)  # if this fails too, no rule is to blame
        raise JaxSetupError(
            f"pip finds no wheels for Python {python.tag} that suit both JAX and the site",
            *(bound.reason for bound in required),
            "change that rule, or leave Python's packages to Spack with --python spack",
        )
    return needs


def provide(top: Path, python: Interpreter, needs: list[str], bounds: Sequence[Bound]) -> Path:
    """Return a venv below `top`. One that is there never changes, since installs use it."""
    needs = _within(python, [*needs, *tools.WHEEL_TOOLS.values()], bounds)
    wheels = dependencies.choose(python, needs)
    venv = dependencies.entry(top, python, wheels)
    with dependencies.on_trial(python, needs):
        store.fill(venv, wheels, python, None, dependencies.TITLE)
    return venv
