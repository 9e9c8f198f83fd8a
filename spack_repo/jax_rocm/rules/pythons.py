"""Which Pythons and platforms a wheel suits."""

import functools
from typing import List, Sequence

from ..common.ranges import before, outside, python_list, range_text
from ..table.entries import Release
from ..table.wheel_tags import ANY, oldest_glibc
from .limit import Bound, Kind, Limit

#: What installs a wheel runs under the Python that the wheel is for, and needs this one.
OLDEST_PYTHON = "3.9"


def _without(ranges: Sequence[str], others: Sequence[str]) -> str:
    return outside([outside(ranges), *others])


@functools.lru_cache(maxsize=256)
def other_pythons(*pythons: str) -> Sequence[Bound]:
    """Every Python but these, which are such as `3.12`, `3.14t` and `3.10:`."""
    free = [python.rstrip("t") for python in pythons if python.endswith("t")]
    usual = [python for python in pythons if not python.endswith("t")]
    # Spack's older Pythons have no variant for free threading, so the first leaves it open.
    bounds = [
        Bound(python=outside(usual + free)),
        Bound(python=_without(usual, free), free_threaded=True),
        Bound(python=_without(free, usual), free_threaded=False),
    ]
    return [bound for bound in bounds if bound.python]


def wheel_gaps(release: Release, platform: str) -> List[Limit]:
    """The Pythons that a release has no wheel for on a platform, which may be all."""
    wheel, pythons = str(release), release.pythons(platform)
    if not pythons:
        cause = f"has no wheel for {platform}" if release.wheels else "has no wheel"
        return [Limit(Kind.PLATFORM, Bound(platform=platform), wheel, cause)]
    if ANY in pythons:
        return []
    cause = f"is for Python {python_list(pythons)}"
    return [
        Limit(Kind.PYTHON, bound._replace(platform=platform), wheel, cause)
        for bound in other_pythons(*pythons)
    ]


def glibc_limits(release: Release, python: str, platform: str) -> List[Limit]:
    """The systems that are too old for the wheel that this Python would get."""
    file = release.wheel(python, platform)
    floor = oldest_glibc(file.name) if file else None
    if not floor:
        return []
    bound = Bound(glibc=f":{before(floor)}")
    cure = "use a newer system, or build from source"
    return [Limit(Kind.GLIBC, bound, str(release), f"needs glibc {floor} or newer", cure)]


def stated_python_limits(release: Release) -> List[Limit]:
    allowed = release.range_of("python")
    if allowed == ":":
        return []
    cause = f"needs Python {range_text(allowed)}"
    return [Limit(Kind.REQUIRES_PYTHON, Bound(python=outside([allowed])), str(release), cause)]
