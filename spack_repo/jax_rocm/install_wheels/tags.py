"""Picks the one of a distribution's wheels that suits the running Python."""

import functools
import platform
from collections.abc import Sequence

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import Tag, sys_tags

from ..common import JaxSetupError
from .archive import Wheel

_MOST_SHOWN = 12


def listing(wheels: Sequence[Wheel]) -> list[str]:
    """Lines for an error message."""
    lines = [f"found: {wheel.path.name}" for wheel in wheels[:_MOST_SHOWN]]
    if len(wheels) > _MOST_SHOWN:
        lines.append(f"and {len(wheels) - _MOST_SHOWN} more")
    return lines


@functools.cache
def _ranks() -> dict[Tag, int]:
    """Every tag that this Python and its glibc accept, the stable ABI's too. The best is 0."""
    return {tag: rank for rank, tag in enumerate(dict.fromkeys(sys_tags()))}


def best(wheels: Sequence[Wheel], how_to_choose: str) -> Wheel:
    """`how_to_choose` is the cure for finding several versions."""
    ranks = _ranks()
    usable = [wheel for wheel in wheels if not wheel.tags.isdisjoint(ranks)]
    if not usable:
        system = " ".join(platform.libc_ver()).strip() or platform.platform()
        raise JaxSetupError(
            f"no {wheels[0].name} wheel fits this Python ({next(iter(ranks))}, {system})",
            *listing(wheels),
            "run this with the Python and on the system that the wheel's tags name",
        )
    if len({wheel.version for wheel in usable}) > 1:
        raise JaxSetupError(
            f"there are several versions of {usable[0].name}", *listing(usable), how_to_choose
        )
    return min(usable, key=lambda wheel: min(ranks.get(tag, len(ranks)) for tag in wheel.tags))


def require_this_python(wheel: Wheel) -> None:
    """Its metadata may rule out a Python that its tags allow."""
    pythons = wheel.metadata.get("Requires-Python", "")
    try:
        allowed = SpecifierSet(pythons)
    except InvalidSpecifier as error:
        raise wheel.damaged(error) from None
    if not allowed.contains(platform.python_version().rstrip("+"), prereleases=True):
        raise JaxSetupError(
            f"{wheel} needs Python {pythons}, and this is {platform.python_version()}",
            "run this with such a Python",
        )
