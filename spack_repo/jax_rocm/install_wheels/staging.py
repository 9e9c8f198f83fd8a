"""Stages any wheel: unpack, compile, bind, verify, and write its receipt."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from ..common import files
from ..common.installed import is_shared_library
from ..common.receipt import RECEIPT, Binding, Receipt
from .archive import Wheel
from .unpack import Unpacked

#: An alias module hands over the real one, so that no extension is initialized twice.
_ALIAS = "import importlib\nimport sys\n\nsys.modules[__name__] = importlib.import_module({!r})\n"

#: Takes the wheel's libraries, and returns lines for its receipt.
Step = Callable[[list[Path]], list[str]]


@dataclass(frozen=True)
class Task:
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
    #: For its receipt.
    binding: Binding | None = None
    targets: list[str] | None = None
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


def _bind_and_verify(task: Task, unpacked: Unpacked, receipt: Receipt) -> Receipt:
    libraries = [path for path in unpacked.files if is_shared_library(path.name)]
    if not libraries or sys.platform != "linux":
        return receipt
    rpath = task.bind(libraries) if task.bind else None
    with ThreadPoolExecutor(1) as pool:
        hashing = pool.map(unpacked.rehash, libraries if task.bind else ())
        resolved = task.verify(libraries)
        warnings = task.caution(libraries) if task.caution else None
        list(hashing)
    loaded = [os.path.relpath(path, unpacked.site) for path in libraries]
    return receipt._replace(
        rpath=rpath, resolved=resolved, loaded=loaded, warnings=warnings or None
    )


def _stage(task: Task, folder: Path) -> Receipt:
    wheel = task.wheel
    with ThreadPoolExecutor(1) as pool:
        hashing = pool.submit(files.sha256, wheel.path)
        unpacked = Unpacked(wheel, folder)
    receipt = Receipt(wheel.name, str(wheel.version), wheel.path.name, hashing.result())
    receipt = receipt._replace(binding=task.binding, targets=task.targets)

    # The wheel may have a package of that name already.
    if task.alias and not (unpacked.site / task.alias).exists():
        _add_alias(unpacked, wheel.name, task.alias)
        receipt = receipt._replace(alias=task.alias)
    for pattern, text in task.endings.items():
        _append(unpacked, pattern, text)
    for name, text in task.new_files.items():
        unpacked.add(name, text)

    with ThreadPoolExecutor(1) as pool:
        compiling = pool.submit(unpacked.compile)
        receipt = _bind_and_verify(task, unpacked, receipt)
        compiling.result()
    unpacked.add(f"{unpacked.dist_info}/{RECEIPT}", json.dumps(receipt.as_json(), indent=1) + "\n")
    unpacked.write_record()
    return receipt


def stage(tasks: Sequence[Task], folder: Path) -> list[Receipt]:
    """Do the tasks side by side, and return their receipts."""
    with ThreadPoolExecutor(min(len(tasks), 8)) as pool:
        early = list(pool.map(lambda task: None if task.is_late else _stage(task, folder), tasks))
    return [receipt or _stage(task, folder) for task, receipt in zip(tasks, early)]
