"""Any wheel's requirements, in the table's form: a name, its bounds, and perhaps Pythons."""

from __future__ import annotations

from collections.abc import Iterator
from email.message import Message

from packaging.requirements import Requirement
from packaging.specifiers import Specifier, SpecifierSet
from packaging.utils import canonicalize_name

from spack_repo.jax_rocm.common import versions

_MINORS = range(9, 30)
_LINUX = {"sys_platform": "linux", "platform_system": "Linux", "platform_machine": "x86_64"}


def declared(metadata: Message) -> Iterator[Requirement]:
    return map(Requirement, metadata.get_all("Requires-Dist", []))


def _applies(requirement: Requirement, minor: int, extra: str) -> bool:
    python = {"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.0"}
    marker = requirement.marker
    return not marker or marker.evaluate({**_LINUX, **python, "extra": extra})


def pythons(requirement: Requirement, extra: str = "") -> str | None:
    """The range of Python versions that a requirement applies to, if any."""
    minors = [minor for minor in _MINORS if _applies(requirement, minor, extra)]
    if not minors:
        return None
    low = "" if min(minors) == min(_MINORS) else f"3.{min(minors)}"
    high = "" if max(minors) == max(_MINORS) else f"3.{max(minors)}"
    return f"{low}:{high}"


def _bound(specifier: Specifier) -> str:
    """Spack orders suffixes in its own way, so only the numbers are kept."""
    operator, numbers = specifier.operator.replace("===", "=="), versions.base(specifier.version)
    if specifier.version.endswith(".*"):
        return f"{operator}{numbers}.*"
    if operator in ("==", "!="):  # in a table, a shorter one stands for a whole series
        while numbers.count(".") < 2:
            numbers += ".0"
    return operator + numbers


def bounds(specifiers: SpecifierSet) -> str:
    return ",".join(sorted(_bound(Specifier(str(each))) for each in specifiers))


def _entry(requirement: Requirement, applies_to: str) -> list[str]:
    name = str(canonicalize_name(requirement.name))
    if requirement.extras:
        name += f"[{','.join(sorted(map(canonicalize_name, requirement.extras)))}]"
    entry = [name, bounds(requirement.specifier)]
    return entry if applies_to == ":" else [*entry, applies_to]


def requires(metadata: Message) -> list[list[str]]:
    """Python itself, and all that is needed with no extra."""
    entries = []
    if "Requires-Python" in metadata:
        entries.append(["python", bounds(SpecifierSet(metadata["Requires-Python"]))])
    for requirement in declared(metadata):
        if applies_to := pythons(requirement):
            entries.append(_entry(requirement, applies_to))
    return sorted(entries)


def of_extra(metadata: Message, extra: str) -> list[list[str]]:
    """What an extra needs besides, with what the wheel's other extras that it names need."""
    own = canonicalize_name(metadata["Name"])
    entries, extras = set(), [extra]
    for each in extras:  # grows as it goes
        for requirement in declared(metadata):
            applies_to = pythons(requirement, each)
            if not applies_to or pythons(requirement):
                continue
            if canonicalize_name(requirement.name) == own:
                extras += [name for name in sorted(requirement.extras) if name not in extras]
            else:
                entries.add(tuple(_entry(requirement, applies_to)))
    return sorted(map(list, entries))
