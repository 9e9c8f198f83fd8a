"""Holds new wheels to the distributions that stay in their prefix."""

from __future__ import annotations

import contextlib
import importlib.metadata
from collections.abc import Iterator, Sequence
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion, Version

from ..common.clashes import clashes
from ..common.errors import JaxSetupError
from ..common.installed import Distribution
from ..common.projects import is_library, normalize
from . import ownership
from .archive import Wheel


class _Staying(Distribution):
    def __str__(self) -> str:
        return f"the installed {super().__str__()}"


def _requirements(wheel: Wheel | Distribution) -> Iterator[Requirement]:
    if isinstance(wheel, Wheel):
        yield from wheel.requirements
        return
    for text in importlib.metadata.Distribution.at(wheel.dist_info).requires or ():
        with contextlib.suppress(InvalidRequirement):
            yield Requirement(text)


def _unmet(wheel: Wheel | Distribution, other: Wheel | Distribution) -> Requirement | None:
    for need in _requirements(wheel):
        applies = not need.marker or need.marker.evaluate({"extra": ""})
        if normalize(need.name) == other.name and applies:
            with contextlib.suppress(InvalidVersion):
                if not need.specifier.contains(Version(str(other.version)), prereleases=True):
                    return need
    return None


def _accepts(jax: Wheel | Distribution, jaxlib: Wheel | Distribution) -> bool:
    return not _unmet(jax, jaxlib)


def require_together(prefix: Path, wheels: Sequence[Wheel]) -> None:
    """A mixture that is there already, and that these wheels are no part of, is left alone."""
    replaced = {wheel.name for wheel in wheels}
    present = (each for each in ownership.installed_in(prefix) if each.name not in replaced)
    staying = [_Staying(each.name, each.version, each.dist_info) for each in present]
    of_jax = [each for each in staying if not is_library(each.project)]
    before = clashes(of_jax, _accepts)
    for fault, cure in clashes([*of_jax, *wheels], _accepts):
        if (fault, cure) not in before:
            raise JaxSetupError(
                f"in {prefix}, {fault}", f"{cure} in one run, or use another prefix"
            )
    for library in (wheel for wheel in wheels if is_library(wheel.project)):
        for other in of_jax:
            if need := _unmet(library, other):
                raise JaxSetupError(
                    f"{library} needs {need.name}{need.specifier}, not {other} in {prefix}",
                    f"use another version of {library.name}, or install that {other.name} with it",
                )
