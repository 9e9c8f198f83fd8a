"""Stages a wheel: unpack, add the guard, compile, bind, load, and write its receipt."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ..common import files
from ..common.installed import Distribution, distribution_at, is_shared_library
from ..common.receipt import RECEIPT, Binding, Receipt
from ..common.wheel_names import plugin_alias
from ..rules.transformer_engine import EXTENSION
from ..table.loading import is_on_the_index, load_table
from ..toolkit.model import Toolkit
from . import bind, cautions, guard_files, prepared, transformer_engine
from .archive import Wheel
from .placing import Placer, prefix_of
from .prefix import Transaction
from .unpack import Unpacked

#: An alias module hands over the real one, so that no extension is initialized twice.
_ALIAS = "import importlib\nimport sys\n\nsys.modules[__name__] = importlib.import_module({!r})\n"


class Task(NamedTuple):
    """A wheel, and what it is bound to."""

    wheel: Wheel
    #: Only the wheels that call a GPU's libraries have one.
    toolkit: Toolkit | None
    #: More folders for the RPATH, after the toolkit's.
    extra: Sequence[str]
    #: The GPUs that a source build was for. They are only recorded.
    targets: Sequence[str]

    @property
    def is_guarded(self) -> bool:
        return bool(self.toolkit and self.wheel.project.gpu)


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


def _bind_and_load(task: Task, unpacked: Unpacked, work: Transaction, receipt: Receipt) -> Receipt:
    wheel, toolkit, extra, _ = task
    libraries = [path for path in unpacked.files if is_shared_library(path.name)]
    if not libraries or sys.platform != "linux":
        return receipt
    rpath, changed = None, libraries
    if toolkit or extra:
        rpath = bind.bind(wheel, libraries, toolkit, extra)
    else:
        changed = bind.drop_bazels_folders(libraries) if wheel.name == "jaxlib" else []
    core = transformer_engine.core_for(wheel, work) if toolkit and not wheel.gpu else []
    with ThreadPoolExecutor(1) as pool:
        hashing = pool.map(unpacked.rehash, changed)
        resolved = bind.verify(wheel, libraries, toolkit, extra, shared=core)
        if toolkit and task.is_guarded:
            folders = [*toolkit.folders, *extra]
            warnings = cautions.job_warnings(wheel.name, receipt.version, libraries, folders)
            receipt = receipt._replace(warnings=warnings or None)
        list(hashing)
    loaded = [os.path.relpath(path, unpacked.site) for path in libraries]
    return receipt._replace(rpath=rpath, resolved=resolved, loaded=loaded)


def _take_over(ready: Distribution, task: Task, work: Transaction) -> None:
    """Its large files become hard links. It must still load, since ROCm may have changed."""
    Placer(work.stage, known_as=work.prefix).add_distributions([ready])
    placed = distribution_at(work.stage / ready.dist_info.relative_to(prefix_of(ready)))
    if placed.libraries and sys.platform == "linux":
        bind.verify(task.wheel, placed.libraries, task.toolkit, task.extra)


def _stage(task: Task, work: Transaction) -> Receipt:
    wheel, binding = task.wheel, Binding(*task.toolkit) if task.toolkit else None
    version, sha256 = str(wheel.version), files.sha256(wheel.path)
    ready = prepared.find(sha256, binding, bind.search_path(task.toolkit, task.extra))
    if ready and ready.receipt:
        _take_over(ready, task, work)
        return ready.receipt

    unpacked = Unpacked(wheel, work.stage, is_on_the_index(wheel.name, version, sha256))
    receipt = Receipt(wheel.name, version, wheel.path.name, sha256, binding=binding)

    alias = plugin_alias(wheel.name, version)
    if alias and not (unpacked.site / alias).exists():  # the wheel may have that package already
        _add_alias(unpacked, wheel.name, alias)
        receipt = receipt._replace(alias=alias)
    if task.is_guarded:
        _append(unpacked, *guard_files.hook(wheel))
        for name, text in guard_files.new_files(wheel).items():
            unpacked.add(name, text)
        receipt = receipt._replace(targets=list(task.targets) or None)

    with ThreadPoolExecutor(1) as pool:
        compiling = pool.submit(unpacked.compile)
        receipt = _bind_and_load(task, unpacked, work, receipt)
        compiling.result()
    unpacked.add(f"{unpacked.dist_info}/{RECEIPT}", json.dumps(receipt.as_json(), indent=1) + "\n")
    unpacked.write_record()
    return receipt


def stage(tasks: Sequence[Task], work: Transaction) -> list[Receipt]:
    """Do the tasks side by side. TransformerEngine's extension has to wait for its core."""
    load_table()  # or each thread would, before any had filled the cache
    early = [task for task in tasks if task.wheel.name != EXTENSION]
    with ThreadPoolExecutor(4) as pool:
        receipts = {each.name: each for each in pool.map(lambda task: _stage(task, work), early)}
    return [receipts.get(task.wheel.name) or _stage(task, work) for task in tasks]
