"""Chooses from a folder the wheels of JAX that go with a toolkit and with each other."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from packaging.version import InvalidVersion, Version

from ..common import JaxSetupError
from ..common.clashes import clashes, same_build
from ..common.projects import GPU_KINDS, KINDS, TITLES, is_library
from ..common.wheel_names import misnaming, wheel_name
from ..toolkit.model import Toolkit
from . import requested, tags
from .archive import Wheel, unmet


def scan(wheelhouse: Path, jax_only: bool = True) -> list[Wheel]:
    cure = "name the folder that holds the wheels"
    if not wheelhouse.is_dir():
        raise JaxSetupError(f"{wheelhouse} is not a folder", cure)
    found = (Wheel.at(path, jax_only) for path in sorted(wheelhouse.iterdir()))
    wheels = [wheel for wheel in found if wheel]
    if not wheels:
        raise JaxSetupError(f"{wheelhouse} holds no JAX wheel", cure)
    return wheels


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
    if named:
        return named
    fault, cure = f"{folder} has no {name} wheel", f"add a {name} wheel"
    if kind in GPU_KINDS:
        fault += f", which {toolkit} needs"
    if kind == "pjrt":
        cure += "; a plugin does nothing without it"
    misnamed = sorted({wheel.name for wheel in of_kind if misnaming(wheel.name)})
    causes = (f"{each} is misnamed: {misnaming(each)}" for each in misnamed)
    raise JaxSetupError(fault, *tags.listing(of_kind), *causes, cure)


def _of_version(wheels: list[Wheel], wanted: Version) -> list[Wheel]:
    """The closest matches: 0.9.2 also stands for 0.9.2.post1 and 0.9.2+local."""
    exact = [w for w in wheels if w.version == wanted]
    public = [w for w in wheels if Version(w.version.public) == Version(wanted.public)]
    release = [w for w in wheels if w.version.release == wanted.release]
    return exact or public or release


def _choose_jax(
    wheels: list[Wheel], toolkit: Toolkit | None, only: Sequence[str], wanted: Version | None
) -> list[Wheel]:
    kinds = set(only) or {wheel.project.kind for wheel in wheels if not is_library(wheel.project)}
    if not only and "plugin" in kinds:
        kinds.add("pjrt")
    chosen: dict[str, Wheel] = {}
    for kind in sorted(kinds.intersection(KINDS), key=KINDS.index):
        candidates = named = _named(wheels, kind, toolkit)
        if kind == "pjrt" and "plugin" in chosen:
            plugin = chosen["plugin"]
            candidates = [wheel for wheel in named if plugin.accepts(wheel)]
            if not candidates:
                raise JaxSetupError(
                    f"{plugin} needs {unmet(plugin, named[0])}",
                    *tags.listing(named),
                    "add that wheel; a plugin does nothing without it",
                )
            # Where none is of the plugin's build, the clash below names both.
            candidates = [wheel for wheel in candidates if same_build(plugin, wheel)] or candidates
        if wanted:
            candidates = _of_version(candidates, wanted)
            if not candidates:
                raise JaxSetupError(
                    f"{named[0].path.parent} has no {named[0].name} {wanted}",
                    *tags.listing(named),
                    "add it, or change --jax-version",
                )
        chosen[kind] = tags.best(candidates, "choose one with --jax-version")
    faults = clashes(list(chosen.values()), Wheel.accepts)
    if faults:
        raise JaxSetupError(*faults[0])
    return list(chosen.values())


def choose(
    wheelhouse: Path,
    toolkit: Toolkit | None,
    only: Sequence[str] = (),
    jax_version: str | None = None,
    others: Sequence[str] = (),
) -> list[Wheel]:
    """One wheel of each kind in `only`, or of each kind that is there, for the running Python.

    `others` are requirements, such as `flax==0.12.8`, for wheels that are no part of JAX.
    """
    try:
        wanted = Version(jax_version) if jax_version is not None else None
    except InvalidVersion:
        raise JaxSetupError(
            f"{jax_version!r} is not a version", "give one such as 0.10.2"
        ) from None
    requirements = requested.merged(others)
    wheels = scan(wheelhouse, jax_only=not others)
    chosen = _choose_jax(wheels, toolkit, only, wanted)
    chosen += [requested.pick(wheels, requirement) for requirement in requirements]
    requested.require_together(chosen, requirements)
    for wheel in chosen:
        tags.require_this_python(wheel)
    return chosen
