"""Picks wheels by requirements as pip writes them, and holds them to each other's bounds."""

from collections.abc import Iterable, Sequence
from email.message import Message

from packaging.requirements import InvalidRequirement, Requirement

from ..common import JaxSetupError
from ..common.projects import canonical, is_library, normalize, project_of
from . import tags
from .archive import Wheel, needs_on, unmet


def merged(texts: Iterable[str]) -> list[Requirement]:
    """The requirements that a user gave, with each distribution once."""
    found: dict[str, Requirement] = {}
    for text in texts:
        try:
            requirement = Requirement(text.strip())
        except InvalidRequirement:
            raise JaxSetupError(
                f"{text!r} is not a requirement",
                "give one such as flax, flax==0.12.8 or etils[epath]",
            ) from None
        if not is_library(project_of(requirement.name)):
            raise JaxSetupError(
                f"{requirement.name} is one of JAX's own wheels",
                "it is chosen without being named",
            )
        first = found.setdefault(normalize(requirement.name), requirement)
        first.specifier &= requirement.specifier
        first.extras |= requirement.extras
    return list(found.values())


def require_extras(release: str, metadata: Message, extras: Iterable[str]) -> None:
    offered = sorted(map(canonical, metadata.get_all("Provides-Extra", [])))
    unknown = sorted(extra for extra in extras if canonical(extra) not in offered)
    if unknown:
        cure = f"name one of {', '.join(offered)}" if offered else "leave that out"
        raise JaxSetupError(f"{release} has no extra {', '.join(unknown)}", cure)


def pick(wheels: Sequence[Wheel], wanted: Requirement) -> Wheel:
    named = [wheel for wheel in wheels if wheel.name == normalize(wanted.name)]
    fitting = [w for w in named if wanted.specifier.contains(w.version, prereleases=True)]
    if not fitting:
        raise JaxSetupError(
            f"there is no wheel of {wanted}", *tags.listing(named), "add one, or change --with"
        )
    wheel = tags.best(fitting, f"choose one with --with {wanted.name}==VERSION")
    require_extras(str(wheel), wheel.metadata, wanted.extras)
    return wheel


def require_together(wheels: Sequence[Wheel], wanted: Iterable[Requirement]) -> None:
    """Follow the wanted wheels' requirements, and their extras', as far as these wheels go."""
    by_name = {wheel.name: wheel for wheel in wheels}
    pending, seen = list(wanted), set()
    while pending:
        requirement = pending.pop()
        wheel = by_name[normalize(requirement.name)]
        for extra in ["", *requirement.extras]:
            if (wheel.name, extra) not in seen:
                seen.add((wheel.name, extra))
                for other in wheels:
                    if need := unmet(wheel, other, extra):
                        raise JaxSetupError(
                            f"{wheel} needs {need.name}{need.specifier}, not {other}",
                            f"use another version of {wheel.name} or of {other.name}",
                        )
                    pending += needs_on(wheel, other, extra)
