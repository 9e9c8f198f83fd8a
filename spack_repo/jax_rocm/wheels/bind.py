"""Binds an unpacked wheel's libraries to a ROCm or CUDA, and proves that they load."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from .. import components, layout, table
from ..errors import JaxSetupError, progress
from ..layout import Toolkit
from ..versions import series
from . import loader
from .archive import Wheel
from .elf import Library


def search_path(toolkit: Toolkit | None, extra: Sequence[str]) -> list[str]:
    folders = layout.unique([*(toolkit.folders if toolkit else []), *map(os.path.abspath, extra)])
    for folder in folders:
        if ":" in folder or "$" in folder:
            raise JaxSetupError(
                f"{folder} cannot go into an RPATH, where : and $ have a meaning",
                "move or mount it at a path without them",
            )
    return [folder for folder in folders if not layout.is_system_folder(folder)]


def _cannot_load(wheel: object, toolkit: Toolkit | None, *details: str) -> JaxSetupError:
    return JaxSetupError(
        f"{wheel} cannot load" + (f" with {toolkit}" if toolkit else ""), *details
    )


def require_libraries(
    wheel: object, sonames: Sequence[str], toolkit: Toolkit, extra: Sequence[str] = ()
) -> None:
    """Refuse a toolkit that lacks a library, even if the system has one of that name elsewhere."""
    folders = [*toolkit.folders, *extra]
    missing = [name for name in sorted(set(sonames)) if not layout.find_library(name, folders)]
    if missing:
        raise _cannot_load(
            wheel,
            toolkit,
            *(f"missing: {components.describe(name)}" for name in missing),
            "install what is missing, or use a release that has it"
            + "; `spack-jax versions` lists what fits" * (toolkit.gpu == "rocm"),
        )


def _opened(wheel: Wheel) -> list[str]:
    """What a wheel opens at run time, and so does not link."""
    if wheel.project.gpu == "cuda":
        return [f"lib{stem}.so" for stem in components.CUDA_OPENED]
    release = table.load().get(wheel.name, str(wheel.version))
    return release.opens if release else []


def _verify_opened(wheel: Wheel, first: Path, toolkit: Toolkit, extra: Sequence[str]) -> None:
    """An opened library does not inherit the RPATH: it must find its own dependencies."""
    folders = [*toolkit.folders, *extra]
    found = filter(None, (layout.find_library(name, folders) for name in _opened(wheel)))
    (load,) = loader.load([[first, *map(Path, found)]])
    try:
        require_libraries(wheel, _opened(wheel), toolkit, extra)
        if load.error:
            raise _cannot_load(wheel, toolkit, f"library: {load.library}", *load.explain())
    except JaxSetupError as error:
        if toolkit.gpu == "cuda":
            raise
        # For ROCm the list is inferred from strings in the wheel, so it only earns a warning.
        progress(f"warning: some operations may fail, since {error}")


def _forgotten_links(library: Library, toolkit: Toolkit) -> Iterator[str]:
    """Some kernel modules of the ROCm 6 wheels call ROCm and link none of it.

    They cannot load as they are, and jaxlib goes on without their kernels.
    """
    if toolkit.gpu != "rocm" or any(map(components.rocm_owner, library.needed)):
        return
    symbols = library.undefined_symbols()
    for pattern, stem in ((r"_*hip[A-Z]", "amdhip64"), (r"miopen[A-Z]", "MIOpen")):
        path = layout.find_library(f"lib{stem}.so", toolkit.folders)
        if path and any(re.match(pattern, symbol) for symbol in symbols):
            yield Library(Path(path)).soname


def bind(
    wheel: Wheel, paths: list[Path], toolkit: Toolkit | None, extra: Sequence[str]
) -> list[str]:
    """Replace each library's search path. Returns the folders that all of them now search."""
    folders = search_path(toolkit, extra)
    libraries = [Library(path) for path in paths]
    own = {path.name: path.parent for path in paths}
    if toolkit:
        needed = [name for library in libraries for name in library.needed if name not in own]
        require_libraries(wheel, [n for n in needed if components.rocm_owner(n)], toolkit, extra)
    for library in libraries:
        siblings = (
            os.path.relpath(own[n], library.path.parent) for n in library.needed if n in own
        )
        inside = (f"$ORIGIN/{folder}" for folder in siblings if folder != ".")
        library.set_rpath(layout.unique(["$ORIGIN", *inside, *folders]))
        for soname in list(_forgotten_links(library, toolkit)) if toolkit else ():
            library.link(soname)
    return folders


def verify(
    wheel: Wheel, paths: list[Path], toolkit: Toolkit | None, extra: Sequence[str]
) -> list[str]:
    """Load every library. Returns the ROCm libraries that came with them."""
    # jaxlib's modules share one large library, and loading it once for each would take seconds.
    loads = loader.load([[path] for path in paths] if toolkit else [paths])
    for load in loads:
        if load.error:
            name = os.path.basename(load.library)
            raise _cannot_load(wheel, toolkit, f"library: {name}", *load.explain())
    resolved = sorted({path for load in loads for path in load.rocm_libraries})
    for path in resolved:
        other = loader.rocm_of(path)
        if toolkit and other and not f"{series(other.version)}.".startswith(_series(toolkit)):
            raise _cannot_load(
                wheel,
                toolkit,
                f"missing: {components.describe(os.path.basename(path))}",
                f"the loader took it from {other}",
                "install it in the ROCm that you bind to",
            )
    if toolkit and _opened(wheel):
        _verify_opened(wheel, paths[0], toolkit, extra)
    return resolved


def _series(toolkit: Toolkit) -> str:
    """`7.2.`, or `7.` where only the major was given."""
    return (series(toolkit.version) if "." in toolkit.version else toolkit.version) + "."
