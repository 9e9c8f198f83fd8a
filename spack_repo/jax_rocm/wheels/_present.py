"""Holds new wheels to the distributions that stay in their prefix."""

from __future__ import annotations

import contextlib
import importlib.metadata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion, Version

from .._distributions import is_library, project_of
from .._together import clashes
from ..errors import JaxSetupError
from ..naming import Project, normalize
from . import _ownership
from .archive import Wheel


@dataclass(frozen=True)
class _Present:
    name: str
    version: Version
    project: Project
    dist_info: Path

    def __str__(self) -> str:
        return f"the installed {self.name} {self.version}"

    @property
    def requirements(self) -> Iterator[Requirement]:
        for text in importlib.metadata.Distribution.at(self.dist_info).requires or ():
            with contextlib.suppress(InvalidRequirement):
                yield Requirement(text)


def _staying(prefix: Path, wheels: Sequence[Wheel]) -> Iterator[_Present]:
    replaced = {wheel.name for wheel in wheels}
    for folder, name in _ownership.distributions(prefix).items():
        if name not in replaced:
            with contextlib.suppress(InvalidVersion):
                version = Version(folder.stem.partition("-")[2])
                yield _Present(name, version, project_of(name), folder)


def _unmet(wheel: Wheel | _Present, other: Wheel | _Present) -> Requirement | None:
    for need in wheel.requirements:
        applies = not need.marker or need.marker.evaluate({"extra": ""})
        is_met = need.specifier.contains(other.version, prereleases=True)
        if normalize(need.name) == other.name and applies and not is_met:
            return need
    return None


def _accepts(jax: Wheel | _Present, jaxlib: Wheel | _Present) -> bool:
    return not _unmet(jax, jaxlib)


def require_together(prefix: Path, wheels: Sequence[Wheel]) -> None:
    """A mixture that is there already, and that these wheels are no part of, is left alone."""
    staying = list(_staying(prefix, wheels))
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
