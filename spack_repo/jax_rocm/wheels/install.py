"""Unpack, compile, bind, verify, and only then touch the prefix."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .. import files, fit
from ..errors import progress
from ..layout import Toolkit
from ..naming import plugin_alias
from . import RECEIPT, bind, loader
from .archive import Wheel
from .prefix import transaction
from .unpack import Unpacked

#: An alias module hands over the real one, so that no extension is initialized twice.
_ALIAS = "import importlib\nimport sys\n\nsys.modules[__name__] = importlib.import_module({!r})\n"


def _add_alias(wheel: Wheel, unpacked: Unpacked) -> str | None:
    alias = plugin_alias(wheel.name, str(wheel.version))
    # AMD's own builds may already carry the package.
    if not alias or (unpacked.site / alias).exists():
        return None
    inside = (path for path in unpacked.files if path.parent == unpacked.site / wheel.name)
    modules = {path.name.split(".")[0] for path in inside if path.suffix in (".py", ".so")}
    unpacked.add(f"{alias}/__init__.py", f'"""Leads jaxlib to {wheel.name}."""\n')
    for module in sorted(modules - {"__init__"}):
        unpacked.add(f"{alias}/{module}.py", _ALIAS.format(f"{wheel.name}.{module}"))
    return alias


def _stage(
    wheel: Wheel,
    stage: Path,
    toolkit: Toolkit | None,
    extra: Sequence[str],
    targets: Sequence[str],
) -> dict[str, Any]:
    unpacked = Unpacked(wheel, stage)
    receipt: dict[str, Any] = {"format": 1, "name": wheel.name, "version": str(wheel.version)}
    receipt.update(file=wheel.path.name, sha256=files.sha256(wheel.path))
    if alias := _add_alias(wheel, unpacked):
        receipt["alias"] = alias
    if toolkit:
        receipt[toolkit.gpu] = {"version": toolkit.version, "roots": list(toolkit.roots)}
        if targets:
            receipt["targets"] = list(targets)
    libraries = [path for path in unpacked.files if loader.is_library(path.name)]
    with ThreadPoolExecutor(1) as pool:
        compiling = pool.submit(unpacked.compile)
        if libraries and sys.platform == "linux":
            if toolkit or extra:
                receipt["rpath"] = bind.bind(wheel, libraries, toolkit, extra)
                for library in libraries:
                    unpacked.rehash(library)
            receipt["resolved"] = bind.verify(wheel, libraries, toolkit, extra)
            receipt["loaded"] = [str(path.relative_to(unpacked.site)) for path in libraries]
        compiling.result()
    unpacked.add(f"{unpacked.dist_info}/{RECEIPT}", json.dumps(receipt, indent=1) + "\n")
    unpacked.write_record()
    return receipt


def install(
    wheels: Sequence[Wheel],
    prefix: Path,
    toolkit: Toolkit | None = None,
    extra: Sequence[str] = (),
    targets: Sequence[str] = (),
) -> list[dict[str, Any]]:
    """Install wheels for the running Python, and return their receipts.

    `extra` folders go into the RPATH after the toolkit's. `targets` are only recorded.
    """
    bind.search_path(toolkit, extra)  # refuses a path that an RPATH cannot hold
    with transaction(prefix.resolve()) as work, ThreadPoolExecutor(len(wheels)) as pool:
        work.refuse_other_plugins(wheels)
        staging = []
        for wheel in wheels:
            gpu = toolkit if wheel.project.gpu else None
            progress(f"installing {wheel}" + (f" for {gpu}" if gpu else ""))
            staging.append(pool.submit(_stage, wheel, work.stage, gpu, extra, targets))
        receipts = [future.result() for future in staging]
        work.commit()
    for wheel in (wheel for wheel in wheels if wheel.project[:2] == ("pjrt", "rocm")):
        if fit.uses_external_linker(str(wheel.version)):
            progress(f"note: {wheel} runs ROCm's ld.lld; set ROCM_PATH when you use it")
    return receipts
