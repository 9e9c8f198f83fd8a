"""Splits ROCm's releases into a few groups that tell any two of them apart."""

import itertools
from typing import List, Sequence, TypeVar

T = TypeVar("T")

#: The patch numbers that the solver tells apart. Installing checks the rest.
_PATCHES = range(6)


def release_groups(minors: Sequence[str]) -> List[List[str]]:
    """Groups of versions, such that two lie in all the same groups only if they are one release.

    Spack cannot say "the same version as hip", but it can say "if hip is in this group, so is
    that". `minors` are such as `7.2`.
    """
    groups = _telling_apart(minors)
    for patches in _telling_apart(_PATCHES):
        groups.append([f"{minor}.{patch}" for minor in minors for patch in patches])
    return groups


def _telling_apart(items: Sequence[T]) -> List[List[T]]:
    """A few groups, such that for any two items some group has the first and not the second.

    Each item joins a different half of the groups. Seven groups do for 35 items.
    """
    for count in itertools.count(2):
        halves = list(itertools.combinations(range(count), count // 2))
        if len(halves) >= len(items):
            break
    groups = ([item for item, half in zip(items, halves) if n in half] for n in range(count))
    return [group for group in groups if group]
