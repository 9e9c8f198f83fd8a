"""What will fail in a job though every library loads, unless the job's variables cure it."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..common.errors import Fault
from ..common.projects import project_of
from ..rules.needs import opened_names
from ..table.loading import load_table
from ..toolkit import components
from ..toolkit.bare_names import lacking_bare_names
from ..toolkit.folders import find_exactly, find_library
from . import diagnosis, loader


def _fault(opener: str, name: str, load: loader.Load, folders: Sequence[str]) -> Fault:
    start = f"some operations will fail: {opener} opens {name}"
    if load.missing == name:
        other = find_library(f"lib{components.stem(name)}.so", folders)
        fault = f"{start} by that very name, and no file has it"
        if other and name.endswith(".so"):
            return fault, f"make it a link to {other}, as the development packages do"
        return fault, f"install {components.describe(name)}"
    if not load.missing:
        return f"{start}, which does not load: {load.error}", f"install {name} again"
    fault = f"{start}, which cannot find {components.describe(load.missing)}"
    found = find_exactly(load.missing, folders)
    if found:  # an opened library does not inherit the RPATH
        return fault, f"put {os.path.dirname(found)} on each job's LD_LIBRARY_PATH"
    return fault, f"install {load.missing}"


def _opened_by(name: str, version: str) -> list[str]:
    """List what a wheel opens, less what its plugin links: `import jax` has loaded that."""
    known = load_table()
    release = known.get(name, version)
    if not release:
        return []
    plugins = [each for each in known.select("plugin", "rocm") if known.pjrt_of(each) is release]
    linked = {soname for plugin in plugins for soname in plugin.links}
    return [soname for soname in opened_names(release) if soname not in linked]


def of_opened(
    name: str,
    version: str,
    library: Path,
    folders: Sequence[str],
    environment: Mapping[str, str] | None = None,
) -> list[Fault]:
    """Try what a wheel opens at run time, after one of its libraries, from a toolkit's folders."""
    openers = dict.fromkeys(_opened_by(name, version), f"{name} {version}")
    if project_of(name).kind != "plugin":  # once is enough
        openers.update(lacking_bare_names(folders))
    if not openers:
        return []
    # A bare name leaves the search to the loader, which may know another place.
    groups = [[Path(find_exactly(each, folders) or each)] for each in openers]
    loads = loader.load(groups, environment=environment, after=[library])
    return [
        _fault(opener, each, load, folders)
        for (each, opener), load in zip(openers.items(), loads)
        if load.error
    ]


def _in_a_job(wheel: str, paths: list[Path]) -> Iterator[Fault]:
    """Loads them again with the caller's variables and after NumPy, which JAX imports first."""
    is_steered = os.environ.get("LD_LIBRARY_PATH") or os.environ.get("LD_PRELOAD")
    if is_steered or importlib.util.find_spec("numpy"):
        (load,) = loader.load([paths], environment=os.environ, imports=["numpy"])
        if load.error:
            *causes, _ = diagnosis.explain(load)
            fault = f"{wheel} loads alone, but not after NumPy in this environment: {causes[0]}"
            yield fault, diagnosis.LOADED_FIRST


def job_warnings(name: str, version: str, paths: list[Path], folders: Sequence[str]) -> list[str]:
    faults = [*_in_a_job(f"{name} {version}", paths), *of_opened(name, version, paths[0], folders)]
    return [f"{fault}; {cure}" for fault, cure in faults]
