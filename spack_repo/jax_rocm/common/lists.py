"""Groups items, and drops repeated ones."""

from typing import Dict, Iterable, List, Tuple, TypeVar

K = TypeVar("K")
V = TypeVar("V")


def grouped(pairs: Iterable[Tuple[K, V]]) -> Dict[K, List[V]]:
    groups: Dict[K, List[V]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def consecutive(numbers: Iterable[int]) -> List[List[int]]:
    """`[[1, 2], [4]]` for 1, 2 and 4."""
    return list(grouped((number - index, number) for index, number in enumerate(numbers)).values())


def unique(items: Iterable[str]) -> List[str]:
    return list(dict.fromkeys(items))
