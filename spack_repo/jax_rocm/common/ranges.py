"""Ranges of versions, written as Spack writes them: `1.26:`, `:6.3`, `3.11:3.13,3.15`.

Both ends are inclusive, and an upper end covers every version that it is a prefix of.
"""

import functools
import re
from typing import Iterable, List, Tuple

from .versions import Numbers, dotted, numbers, trimmed


def range_text(ranges: str) -> str:
    """`7.1 or newer` for `7.1:`."""
    return ", ".join(map(_one_range, ranges.split(",")))


def _one_range(text: str) -> str:
    low, _, high = text.partition(":")
    if not high:
        return f"{low} or newer" if low else "any"
    if not low:
        return f"up to {high}"
    if low.startswith(f"{high}."):
        return f"{low} to {high}.x"
    is_one_version = f"{high}.0".startswith(f"{low}.0")
    return high if is_one_version else f"{low} to {high}"


_CLAUSE = re.compile(r"(>=|<=|==|!=|~=|>|<)(\d+(?:\.\d+)*)(\.\*)?")


@functools.lru_cache(maxsize=4096)
def _parts(version: str) -> Tuple[Tuple[int, str], ...]:
    """Split a version for Spack's order, in which a word comes before any number."""
    found = re.findall(r"[0-9]{1,18}|[a-zA-Z]+", version)
    return tuple((int(part), "") if part.isdigit() else (-1, part) for part in found)


def within(version: str, ranges: str) -> bool:
    """Apply Spack's rule: `0.9.1` takes in `0.9.1.post6`, and `=0.9.1` does not."""
    have = _parts(version)
    for part in filter(None, ranges.split(",")):
        low, colon, high = part.partition(":")
        top = _parts(high if colon else low)
        if part.startswith("=") and not colon:
            if have == top:
                return True
        elif have >= _parts(low) and have[: len(top)] <= top:
            return True
    return False


def before(version: str) -> str:
    """The upper end that stops just short of a version: `7.1` for `7.2`, `6` for `7.0`."""
    *head, last = trimmed(numbers(version))
    return dotted([*head, last - 1])


def after(version: str) -> str:
    """The first version that this one is not a prefix of: `7.3` for `7.2`."""
    *head, last = numbers(version)
    return dotted([*head, last + 1])


def outside(versions: Iterable[str]) -> str:
    """The range of everything but these versions or ranges: `:7.1,7.3:` for `7.2`.

    It is empty if they leave nothing out.
    """
    gaps: List[str] = []
    start: Numbers = ()  # of what no range has covered yet
    parts = [part for each in versions for part in each.split(",") if part]
    for part in sorted(parts, key=numbers):
        low, colon, high = part.partition(":")
        if trimmed(numbers(low)) > trimmed(start or (0,)):
            gaps.append(f"{dotted(start)}:{before(low)}")
        if colon and not high:
            return ",".join(gaps)
        start = max(start, numbers(after(high or low)))
    return ",".join([*gaps, f"{dotted(start)}:"])


def _refused_by(clause: str) -> str:
    """The range that one bound, such as `>=9.8`, rules out."""
    match = _CLAUSE.fullmatch(clause)
    if not match:
        raise ValueError(f"not a version bound: {clause!r}")
    operator, version, wildcard = match.groups()
    # To pip 1.2 means 1.2.0, but as the end of a range it would take in 1.2.1.
    padding = 0 if wildcard else 3 - len(numbers(version))
    last = version + ".0" * padding
    first = dotted(trimmed(numbers(version)))
    if operator == "<" and first == "0":
        raise ValueError(f"no version meets {clause!r}")
    refused = {
        ">": f":{last}",
        "<": f"{first}:",
        "!=": f"{first}:{last}",
        ">=": outside([f"{first}:"]),
        "<=": outside([f":{last}"]),
        "==": outside([f"{first}:{last}"]),
        "~=": outside([f"{first}:{version.rpartition('.')[0]}"]),
    }
    return refused[operator]


@functools.lru_cache(maxsize=1024)
def specifier_range(specifier: str) -> str:
    """A Python requirement's bounds as a range: `9.8:9` for `>=9.8,<10.0`.

    As in Spack, a fourth number counts as a rebuild: `<=0.9.0` takes in 0.9.0.1.
    """
    return outside(_refused_by(clause) for clause in specifier.split(",") if clause)


def python_list(pythons: Iterable[str]) -> str:
    """`3.11-3.13, 3.13t` for 3.11, 3.12, 3.13 and 3.13t, and `3.10 or newer` for `3.10:`."""
    runs: List[List[str]] = []
    following = ""
    for python in sorted(pythons, key=lambda python: (python.endswith("t"), numbers(python))):
        if python == following:
            runs[-1].append(python)
        else:
            runs.append([python])
        following = f"{after(python)}t" if python.endswith("t") else after(python)
    texts = (run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
    return ", ".join(texts).replace(":", " or newer")
