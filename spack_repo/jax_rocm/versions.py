"""Version arithmetic for code that can use neither `packaging` nor Spack's own.

A *range* is written as Spack writes it: `1.26:`, `:6.3`, `3.11:3.13,3.15`. Both ends are
inclusive, and an upper end covers every version that it is a prefix of.
"""

import functools
import re
from typing import Iterable, List, Tuple

Numbers = Tuple[int, ...]

_PEP440 = re.compile(
    r"(\d+(?:\.\d+)*)(?:(a|b|rc)(\d+))?(?:\.post(\d+))?(?:\.dev(\d+))?(?:\+(.+))?"
)
_CLAUSE = re.compile(r"(>=|<=|==|!=|~=|>|<)(\d+(?:\.\d+)*)(\.\*)?")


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
    parts = _trimmed(numbers(release))
    return parts, phase, int(pre or 0), int(post or -1), float(dev or "inf"), label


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
    """The range of everything but these versions or ranges: `:7.1,7.3:` for `7.2`.

    It is empty if they leave nothing out.
    """
    gaps: List[str] = []
    start: Numbers = ()  # of what no range has covered yet
    parts = [part for each in versions for part in each.split(",") if part]
    for part in sorted(parts, key=numbers):
        low, colon, high = part.partition(":")
        if _trimmed(numbers(low)) > _trimmed(start or (0,)):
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
    first = dotted(_trimmed(numbers(version)))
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
