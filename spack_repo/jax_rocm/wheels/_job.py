"""Stages any wheel: unpack, compile, bind, verify, and write its receipt."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import files
from . import RECEIPT, loader
from .archive import Wheel
from .unpack import Unpacked

#: An alias module hands over the real one, so that no extension is initialized twice.
_ALIAS = "import importlib\nimport sys\n\nsys.modules[__name__] = importlib.import_module({!r})\n"

#: Takes the wheel's libraries, and returns lines for its receipt.
Step = Callable[[list[Path]], list[str]]


@dataclass(frozen=True)
class Job:
    """A wheel, and all that is particular to it."""

    wheel: Wheel
    #: Raises unless the libraries load, and returns what they loaded.
    verify: Step
    #: Sets their search path, and returns it. Without this they stay as they are.
    bind: Step | None = None
    #: A second name under which its package must import.
    alias: str | None = None
    #: More files, by their paths in site-packages.
    new_files: Mapping[str, str] = field(default_factory=dict)
    #: Code for the end of those of its own packages that match a pattern.
    endings: Mapping[str, str] = field(default_factory=dict)
    #: Returns what may yet fail in a job, once the libraries load.
    caution: Step | None = None
    #: More for its receipt.
    notes: Mapping[str, Any] = field(default_factory=dict)
    #: Whether its libraries load only once the other wheels are staged.
    is_late: bool = False


def _add_alias(unpacked: Unpacked, package: str, alias: str) -> None:
    inside = (path for path in unpacked.files if path.parent == unpacked.site / package)
    modules = {path.name.partition(".")[0] for path in inside if path.suffix in (".py", ".so")}
    unpacked.add(f"{alias}/__init__.py", f'"""Another name for {package}."""\n')
    for module in sorted(modules - {"__init__"}):
        unpacked.add(f"{alias}/{module}.py", _ALIAS.format(f"{package}.{module}"))


def _append(unpacked: Unpacked, pattern: str, code: str) -> None:
    """Add code to the `__init__.py` of each of its packages that matches, or give it one."""
    for package in {path.parent for path in unpacked.files} & set(unpacked.site.glob(pattern)):
        path = package / "__init__.py"
        if path.exists():
            path.write_bytes(path.read_bytes() + code.encode())
            unpacked.rehash(path)
        else:
            unpacked.add(path.relative_to(unpacked.site).as_posix(), code.lstrip())


def _bind_and_verify(job: Job, unpacked: Unpacked) -> dict[str, list[str]]:
    libraries = [path for path in unpacked.files if loader.is_library(path.name)]
    if not libraries or sys.platform != "linux":
        return {}
    results = {}
    if job.bind:
        results["rpath"] = job.bind(libraries)
    with ThreadPoolExecutor(1) as pool:
        hashing = pool.map(unpacked.rehash, libraries if job.bind else ())
        results["resolved"] = job.verify(libraries)
        results["loaded"] = [os.path.relpath(path, unpacked.site) for path in libraries]
        if job.caution and (warnings := job.caution(libraries)):
            results["warnings"] = warnings
        list(hashing)
    return results


def _stage(job: Job, folder: Path) -> dict[str, Any]:
    wheel = job.wheel
    with ThreadPoolExecutor(1) as pool:
        hashing = pool.submit(files.sha256, wheel.path)
        unpacked = Unpacked(wheel, folder)
    receipt: dict[str, Any] = {"format": 1, "name": wheel.name, "version": str(wheel.version)}
    receipt.update(file=wheel.path.name, sha256=hashing.result())
    # The wheel may have a package of that name already.
    if job.alias and not (unpacked.site / job.alias).exists():
        _add_alias(unpacked, wheel.name, job.alias)
        receipt["alias"] = job.alias
    for pattern, text in job.endings.items():
        _append(unpacked, pattern, text)
    for name, text in job.new_files.items():
        unpacked.add(name, text)
    receipt.update(job.notes)
    with ThreadPoolExecutor(1) as pool:
        compiling = pool.submit(unpacked.compile)
        receipt.update(_bind_and_verify(job, unpacked))
        compiling.result()
    unpacked.add(f"{unpacked.dist_info}/{RECEIPT}", json.dumps(receipt, indent=1) + "\n")
    unpacked.write_record()
    return receipt


def stage(jobs: Sequence[Job], folder: Path) -> list[dict[str, Any]]:
    """Do the jobs side by side, and return their receipts."""
    with ThreadPoolExecutor(min(len(jobs), 8)) as pool:
        receipts = list(pool.map(lambda job: {} if job.is_late else _stage(job, folder), jobs))
    return [receipt or _stage(job, folder) for job, receipt in zip(jobs, receipts)]
