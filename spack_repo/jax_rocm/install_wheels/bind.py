"""Binds an unpacked wheel's libraries to a ROCm or CUDA, and proves that they load."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..common import JaxSetupError
from ..common.lists import unique
from ..common.versions import same_release
from ..toolkit import components
from ..toolkit.folders import find_library, is_system_folder
from ..toolkit.model import Toolkit, rocm_of
from . import diagnosis, loader
from .archive import Wheel
from .elf import ORIGIN, Library


def search_path(toolkit: Toolkit | None, extra: Sequence[str]) -> list[str]:
    folders = unique([*(toolkit.folders if toolkit else []), *map(os.path.abspath, extra)])
    for folder in folders:
        if ":" in folder or "$" in folder:
            raise JaxSetupError(
                f"{folder} cannot go into an RPATH, where : and $ have a meaning",
                "move or mount it at a path without them",
            )
    return [folder for folder in folders if not is_system_folder(folder)]


def _relative_entries(library: Library) -> list[Path]:
    """List the folders that its `$ORIGIN` entries lead to."""
    entries = (entry for entry in library.search_path if ORIGIN.match(entry))
    return [Path(os.path.normpath(library.path.parent / ORIGIN.sub("", e))) for e in entries]


def _set_rpath(library: Library, paths: Sequence[Path], folders: Sequence[str]) -> None:
    """It searches its wheel's own folders, then `folders`, and nothing else.

    An entry that leaves the wheel goes, or a ROCm that pip has put beside it would be used. None
    is added that it does not need, since each costs a job some 40 file calls.
    """
    homes = {path.name: path.parent for path in paths}
    inside = {path.parent for path in paths}
    own = [folder for folder in _relative_entries(library) if folder in inside]
    own += [homes[name] for name in library.needed if name in homes]
    steps = (os.path.relpath(folder, library.path.parent) for folder in own)
    entries = (f"$ORIGIN/{step}".removesuffix("/.") for step in steps)
    library.set_rpath(unique([*entries, *folders]) or ["$ORIGIN"])


def drop_bazels_folders(paths: Sequence[Path]) -> list[Path]:
    """jaxlib's modules look for its main library in those first. Returns the files it changed."""
    names, changed = {path.name for path in paths}, []
    for library in map(Library, paths):
        if names.intersection(library.needed) and "_solib_" in "".join(library.search_path):
            _set_rpath(library, paths, [])
            changed.append(library.path)
    return changed


def _cannot_load(wheel: object, toolkit: Toolkit | None, *details: str) -> JaxSetupError:
    fault = f"{wheel} cannot load with {toolkit}" if toolkit else f"{wheel} cannot load"
    return JaxSetupError(fault, *details)


def require_libraries(
    wheel: object, sonames: Sequence[str], toolkit: Toolkit, extra: Sequence[str] = ()
) -> None:
    """Refuse a toolkit that lacks a library, even if the system has one of that name elsewhere."""
    folders = [*toolkit.folders, *extra]
    missing = [name for name in sorted(set(sonames)) if not find_library(name, folders)]
    if missing:
        cure = "install what is missing, or use a release that has it"
        if toolkit.gpu == "rocm":
            cure += "; `spack-jax versions` lists what fits"
        lines = (f"missing: {components.describe(name)}" for name in missing)
        raise _cannot_load(wheel, toolkit, *lines, cure)


def _verify_cuda(wheel: Wheel, first: Path, toolkit: Toolkit, extra: Sequence[str]) -> None:
    """XLA opens all of it. Each library must find its own dependencies, without our RPATH."""
    names = [f"lib{stem}.so" for stem in components.CUDA_OPENED]
    require_libraries(wheel, names, toolkit, extra)
    found = filter(None, (find_library(name, [*toolkit.folders, *extra]) for name in names))
    (load,) = loader.load([[first, *map(Path, found)]])
    if load.error:
        raise _cannot_load(wheel, toolkit, f"library: {load.library}", *diagnosis.explain(load))


def _forgotten_links(library: Library, toolkit: Toolkit) -> Iterator[str]:
    """Some kernel modules of the ROCm 6 wheels call ROCm and link none of it.

    They cannot load as they are, and jaxlib goes on without their kernels.
    """
    if toolkit.gpu != "rocm" or any(map(components.rocm_owner, library.needed)):
        return
    symbols = library.undefined_symbols()
    for pattern, stem in ((r"_*hip[A-Z]", "amdhip64"), (r"miopen[A-Z]", "MIOpen")):
        path = find_library(f"lib{stem}.so", toolkit.folders)
        if path and any(re.match(pattern, symbol) for symbol in symbols):
            yield Library(Path(path)).soname


def bind(
    wheel: Wheel, paths: list[Path], toolkit: Toolkit | None, extra: Sequence[str]
) -> list[str]:
    """Replace each library's search path. Returns the folders that all of them now search."""
    folders = search_path(toolkit, extra)
    libraries = [Library(path) for path in paths]
    if toolkit:
        needed = {name for library in libraries for name in library.needed}
        needed -= {path.name for path in paths}
        require_libraries(wheel, list(filter(components.rocm_owner, needed)), toolkit, extra)
    for library in libraries:
        _set_rpath(library, paths, folders)
    if toolkit:
        for library in libraries:
            for soname in list(_forgotten_links(library, toolkit)):
                library.link(soname)
    return folders


def _require_one_rocm(wheel: Wheel, resolved: Sequence[str], toolkit: Toolkit) -> None:
    for path in resolved:
        other = rocm_of(path)
        if other and not same_release(other.version, toolkit.version):
            raise _cannot_load(
                wheel,
                toolkit,
                f"missing: {components.describe(os.path.basename(path))}",
                f"the loader took it from {other}",
                "install it in the ROCm that you bind to",
            )


def verify(
    wheel: Wheel,
    paths: list[Path],
    toolkit: Toolkit | None,
    extra: Sequence[str],
    shared: Sequence[Path] = (),
) -> list[str]:
    """Load every library, each after `shared`. Returns the ROCm libraries that came with them."""
    if toolkit:
        # The shared ones first: if one does not load, what the others then lack says nothing.
        groups = [[path] for path in sorted(paths, key=lambda path: path not in shared)]
    else:
        # In one process, since jaxlib's modules share a library that takes long to load. What
        # auditwheel has copied into NAME.libs may load only through the modules, so it goes last.
        groups = [sorted(paths, key=lambda path: path.parent.suffix == ".libs")]
    loads = loader.load(groups, shared=shared)
    for load in loads:
        if load.error:
            name = os.path.basename(load.library)
            raise _cannot_load(wheel, toolkit, f"library: {name}", *diagnosis.explain(load))
    resolved = diagnosis.rocm_libraries(loads)
    if toolkit:
        _require_one_rocm(wheel, resolved, toolkit)
        if toolkit.gpu == "cuda":
            _verify_cuda(wheel, paths[0], toolkit, extra)
    return resolved
