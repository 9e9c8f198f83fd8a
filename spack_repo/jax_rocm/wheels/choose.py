"""Chooses wheels from a folder by name, version and tag."""

from __future__ import annotations

import platform
from collections.abc import Sequence
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import Tag, sys_tags
from packaging.version import InvalidVersion, Version

from ..errors import JaxSetupError
from ..layout import Toolkit
from ..naming import GPU_KINDS, KINDS, TITLES, misnaming, wheel_name
from .archive import Wheel


def scan(wheelhouse: Path) -> list[Wheel]:
    if not wheelhouse.is_dir():
        raise JaxSetupError(
            f"{wheelhouse} is not a folder", "name the folder that holds the wheels"
        )
    wheels = [wheel for wheel in map(Wheel.at, sorted(wheelhouse.iterdir())) if wheel]
    if not wheels:
        raise JaxSetupError(
            f"{wheelhouse} holds no JAX wheel", "name the folder that holds the wheels"
        )
    return wheels


def _files(wheels: Sequence[Wheel], most: int = 12) -> list[str]:
    more = [f"and {len(wheels) - most} more"] if len(wheels) > most else []
    return [f"found: {wheel.path.name}" for wheel in wheels[:most]] + more


def _named(wheels: list[Wheel], kind: str, toolkit: Toolkit | None) -> list[Wheel]:
    of_kind = [wheel for wheel in wheels if wheel.project.kind == kind]
    folder = wheels[0].path.parent
    if kind not in GPU_KINDS:
        name = kind
    elif toolkit:
        name = wheel_name(kind, toolkit.gpu, toolkit.version)
    else:
        gpu = of_kind[0].project.gpu if of_kind else "rocm"
        raise JaxSetupError(
            f"the {kind} wheel needs a {TITLES[gpu]} to be bound to",
            f"name one with --{gpu} DIR, or install for the CPU with --only jax,jaxlib",
        )
    named = [wheel for wheel in of_kind if wheel.name == name]
    if not named:
        faults = {
            f"{w.name} is misnamed: {why}" for w in of_kind for why in [misnaming(w.name)] if why
        }
        need = f", which {toolkit} needs" if kind in GPU_KINDS else ""
        raise JaxSetupError(
            f"{folder} has no {name} wheel{need}",
            *_files(of_kind),
            *sorted(faults),
            f"add a {name} wheel" + ("; a plugin does nothing without it" * (kind == "pjrt")),
        )
    return named


def _of_version(wheels: list[Wheel], wanted: Version) -> list[Wheel]:
    """The closest matches: 0.9.2 also stands for 0.9.2.post1 and 0.9.2+local."""
    exact = [w for w in wheels if w.version == wanted]
    public = [w for w in wheels if Version(w.version.public) == Version(wanted.public)]
    release = [w for w in wheels if w.version.release == wanted.release]
    return exact or public or release


def _best(wheels: list[Wheel], ranks: dict[Tag, int]) -> Wheel:
    usable = [wheel for wheel in wheels if not wheel.tags.isdisjoint(ranks)]
    if not usable:
        raise JaxSetupError(
            f"no {wheels[0].name} wheel fits this Python ({next(iter(ranks))}, "
            f"{' '.join(platform.libc_ver()).strip() or platform.platform()})",
            *_files(wheels),
            "run this with the Python and on the system that the wheel's tags name",
        )
    if len({wheel.version for wheel in usable}) > 1:
        raise JaxSetupError(
            f"there are several versions of {usable[0].name}",
            *_files(usable),
            "choose one with --jax-version",
        )
    return min(usable, key=lambda w: min(ranks.get(tag, len(ranks)) for tag in w.tags))


def _check_together(chosen: dict[str, Wheel]) -> None:
    """jaxlib does not check a ROCm plugin's version, and a mismatch runs without a warning."""
    jax, jaxlib, plugin, pjrt = map(chosen.get, KINDS)
    pairs = [(gpu, jaxlib) for gpu in (plugin, pjrt) if gpu and jaxlib]
    clashes = [(a, b) for a, b in pairs if a.version.release != b.version.release]
    if (
        jax
        and jaxlib
        and (not jax.accepts(jaxlib) or jaxlib.version.release > jax.version.release)
    ):
        clashes.append((jax, jaxlib))
    if plugin and pjrt and plugin.version.release != pjrt.version.release:
        clashes.append((plugin, pjrt))
    if clashes:
        raise JaxSetupError(
            "{} does not go with {}".format(*clashes[0]), "use the wheels of one JAX release"
        )
    for wheel in chosen.values():
        pythons = wheel.metadata.get("Requires-Python", "")
        try:
            fits = SpecifierSet(pythons).contains(platform.python_version().rstrip("+"), True)
        except InvalidSpecifier as error:
            raise wheel.damaged(error) from None
        if not fits:
            raise JaxSetupError(
                f"{wheel} needs Python {pythons}, and this is {platform.python_version()}",
                "run this with such a Python",
            )


def choose(
    wheelhouse: Path,
    toolkit: Toolkit | None,
    only: Sequence[str] = (),
    jax_version: str | None = None,
) -> list[Wheel]:
    """One wheel of each kind in `only`, or of each kind that is there, for the running Python."""
    try:
        wanted = Version(jax_version) if jax_version is not None else None
    except InvalidVersion:
        raise JaxSetupError(
            f"{jax_version!r} is not a version", "give one such as 0.10.2"
        ) from None
    wheels = scan(wheelhouse)
    kinds = set(only) or {wheel.project.kind for wheel in wheels}
    if not only and "plugin" in kinds:
        kinds.add("pjrt")
    ranks = {tag: rank for rank, tag in enumerate(dict.fromkeys(sys_tags()))}
    chosen: dict[str, Wheel] = {}
    for kind in (kind for kind in KINDS if kind in kinds):
        candidates = named = _named(wheels, kind, toolkit)
        if kind == "pjrt" and "plugin" in chosen:
            plugin = chosen["plugin"]
            candidates = [wheel for wheel in named if plugin.accepts(wheel)]
            if not candidates:
                raise JaxSetupError(
                    f"{plugin} needs {plugin.requirement_on(named[0].name)}",
                    *_files(named),
                    "add that wheel; a plugin does nothing without it",
                )
        if wanted:
            candidates = _of_version(candidates, wanted)
            if not candidates:
                raise JaxSetupError(
                    f"{wheelhouse} has no {named[0].name} {wanted}",
                    *_files(named),
                    "add it, or change --jax-version",
                )
        chosen[kind] = _best(candidates, ranks)
    _check_together(chosen)
    return list(chosen.values())
