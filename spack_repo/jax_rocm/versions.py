"""Version arithmetic for code that can use neither `packaging` nor Spack's own.

A *range* is written as Spack writes it: `1.26:`, `:6.3`, `3.11:3.13,3.15`. Both ends are
inclusive, and an upper end covers every version that it is a prefix of.
"""

import re
from typing import Iterable, List, Optional, Tuple

Numbers = Tuple[int, ...]

_PEP440 = re.compile(
    r"(\d+(?:\.\d+)*)(?:(a|b|rc)(\d+))?(?:\.post(\d+))?(?:\.dev(\d+))?(?:\+(.+))?"
)
_CLAUSE = re.compile(r"(>=|<=|==|!=|~=|>|<)(\d+(?:\.\d+)*)(?:\.\*)?")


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
    return numbers(release), phase, int(pre or 0), int(post or -1), float(dev or "inf"), label


def to_spack(version: str) -> str:
    """Spack reads `+` as the start of a variant, so a local label follows a `-` instead."""
    return version.replace("+", "-")


def within(version: str, ranges: str) -> bool:
    """Whether the version's leading numbers lie in the range, or in one of several."""
    have = numbers(version)
    for part in ranges.split(","):
        low, colon, high = part.partition(":")
        top = numbers(high if colon else low)
        if have >= numbers(low) and have[: len(top)] <= top:
            return True
    return False


def _trimmed(parts: Numbers) -> Numbers:
    while len(parts) > 1 and parts[-1] == 0:
        parts = parts[:-1]
    return parts


def before(version: str) -> str:
    """The upper end that stops just short of a version: `7.1` for `7.2`, `6` for `7.0`."""
    *head, last = _trimmed(numbers(version))
    return dotted([*head, last - 1])


def after(version: str) -> str:
    """The first version that this one is not a prefix of: `7.3` for `7.2`."""
    *head, last = numbers(version)
    return dotted([*head, last + 1])


def outside(versions: Iterable[str]) -> str:
    """The range of everything but these: `:7.1,7.3:` for `7.2`."""
    ranges, low = [], ""
    for version in sorted(versions, key=numbers):
        if not low or _trimmed(numbers(low)) < _trimmed(numbers(version)):
            ranges.append(f"{low}:{before(version)}")
        low = after(version)
    return ",".join([*ranges, f"{low}:"])


def specifier_range(specifier: str) -> str:
    """A Python requirement's bounds as a range: `9.8:9` for `>=9.8,<10.0`."""
    low: Numbers = ()
    high: Optional[str] = None
    holes: List[str] = []
    for clause in filter(None, specifier.split(",")):
        match = _CLAUSE.fullmatch(clause)
        if not match:
            raise ValueError(f"not a version bound: {clause!r}")
        operator, version = match.groups()
        if operator in (">=", "==", "~=", ">"):
            low = max(low, _trimmed(numbers(after(version) if operator == ">" else version)))
        if operator == "!=":
            holes.append(version)
        elif operator not in (">=", ">"):
            top = {"<": before(version), "~=": version.rpartition(".")[0]}.get(operator, version)
            high = min(top, high or top, key=lambda end: numbers(after(end)))
    bounds = f"{dotted(low)}:{high or ''}"
    holes = [hole for hole in holes if within(hole, bounds)]
    pieces = (dotted(low) + outside(holes) + (high or "")).split(",")
    return ",".join(piece for piece in pieces if within(piece.partition(":")[0], piece))


def python_list(pythons: Iterable[str]) -> str:
    """`3.11-3.13, 3.13t` for 3.11, 3.12, 3.13 and 3.13t."""
    runs: List[List[str]] = []
    for python in sorted(pythons, key=lambda python: (python.endswith("t"), numbers(python))):
        if runs and python == after(runs[-1][-1]) + "t" * runs[-1][-1].endswith("t"):
            runs[-1].append(python)
        else:
            runs.append([python])
    return ", ".join("-".join(dict.fromkeys([run[0], run[-1]])) for run in runs)
