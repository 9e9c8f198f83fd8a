"""Holds new wheels to the distributions that stay in their prefix."""

from __future__ import annotations

import contextlib
import importlib.metadata
from collections.abc import Iterator, Sequence
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from ..common import JaxSetupError
from ..common.clashes import clashes
from ..common.installed import Distribution
from ..common.projects import is_library
from . import ownership
from .archive import Wheel, unmet


class _Staying(Distribution):
    def __str__(self) -> str:
        return f"the installed {super().__str__()}"

    @property
    def requirements(self) -> Iterator[Requirement]:
        for text in importlib.metadata.Distribution.at(self.dist_info).requires or ():
            with contextlib.suppress(InvalidRequirement):
                yield Requirement(text)


def _accepts(jax: Wheel | _Staying, jaxlib: Wheel | _Staying) -> bool:
    return not unmet(jax, jaxlib)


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
            if need := unmet(library, other):
                raise JaxSetupError(
                    f"{library} needs {need.name}{need.specifier}, not {other} in {prefix}",
                    f"use another version of {library.name}, or install that {other.name} with it",
                )
