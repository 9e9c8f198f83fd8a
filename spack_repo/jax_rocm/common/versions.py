"""Reads and orders versions, for code that can use neither `packaging` nor Spack's own."""

import functools
import re
from typing import Iterable, Tuple

Numbers = Tuple[int, ...]

_PEP440 = re.compile(
    r"(\d+(?:\.\d+)*)(?:(a|b|rc)(\d+))?(?:\.post(\d+))?(?:\.dev(\d+))?(?:\+(.+))?"
)


@functools.lru_cache(maxsize=4096)
def numbers(version: str) -> Numbers:
    """The leading dotted numbers: `(7, 2, 0)` for `7.2.0-43`, `()` for no version at all."""
    match = re.match(r"[0-9]{1,9}(\.[0-9]{1,9})*", version)
    return tuple(map(int, match.group().split("."))) if match else ()


def dotted(parts: Iterable[int]) -> str:
    return ".".join(map(str, parts))


def base(version: str) -> str:
    """The JAX release that a wheel belongs to: `0.9.2` for `0.9.2.post1+rocm7.2`."""
    return dotted(numbers(version))


def series(version: str) -> str:
    """Major and minor: `7.2` for `7.2.4`."""
    return dotted((*numbers(version), 0)[:2])


def is_normalized(version: str) -> bool:
    """Whether this is a version in the form that wheels are named with."""
    return bool(_PEP440.fullmatch(version) and re.fullmatch(r"[0-9a-z.+]+", version))


def sort_key(version: str) -> Tuple[Numbers, str, int, int, float, Tuple[str, ...]]:
    """Orders normalized versions as Python's packaging does."""
    match = _PEP440.fullmatch(version)
    if not match:
        raise ValueError(f"not a version: {version!r}")
    release, phase, pre, post, dev, local = match.groups()
    phase = phase or ("" if dev and not post else "z")
    # A number in a local label outranks any word, and "~" follows every letter.
    label = tuple(f"~{p:0>20}" if p.isdigit() else p for p in (local or "").split(".") if p)
    parts = trimmed(numbers(release))
    return parts, phase, int(pre or 0), int(post or -1), float(dev or "inf"), label


def to_spack(version: str) -> str:
    """Spack reads `+` as the start of a variant, so a local label follows a `-` instead."""
    return version.replace("+", "-")


def trimmed(parts: Numbers) -> Numbers:
    while len(parts) > 1 and parts[-1] == 0:
        parts = parts[:-1]
    return parts


def same_release(one: str, other: str, to_the_patch: bool = False) -> bool:
    """Whether two versions name one release. `7` and `7.2` stand for any that begins so.

    Sites declare 7.2.4 to Spack as the 7.2.0 that it knows, so a folder need agree with what was
    asked for in major and minor only. Two declarations must agree to the patch.
    """
    depth = 3 if to_the_patch else 2
    return all(a == b for a, b in zip(numbers(one)[:depth], numbers(other)[:depth]))
