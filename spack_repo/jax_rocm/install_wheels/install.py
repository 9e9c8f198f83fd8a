"""Installs some wheels into a prefix, if they go with what is there and all of them load."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..common import JaxSetupError, permissions, progress
from ..common.projects import parse_name
from ..common.receipt import Receipt
from ..rules.needs import runs_linker
from ..toolkit.model import Toolkit
from . import bind, compatibility, ownership, staging, transformer_engine
from .archive import Wheel
from .prefix import Transaction


def _refuse_other_plugins(prefix: Path, wheels: Iterable[Wheel]) -> None:
    """Refuse a second major, since JAX would take one's runtime and the other's kernels."""
    names = [each.name for each in ownership.installed_in(prefix)]
    for wheel in wheels:
        for name in names:
            other = parse_name(name)
            if other and other.gpu == wheel.project.gpu and other.major != wheel.project.major:
                raise JaxSetupError(
                    f"{prefix} holds {name}, which cannot stand beside {wheel.name}",
                    "use another prefix, or uninstall that plugin and its pjrt",
                )


def install(
    wheels: Sequence[Wheel],
    prefix: Path,
    toolkit: Toolkit | None = None,
    extra: Sequence[str] = (),
    targets: Sequence[str] = (),
) -> list[Receipt]:
    """Install them for the running Python. `staging.Task` explains the arguments."""
    bind.search_path(toolkit, extra)  # refuses a path that an RPATH cannot hold
    if any(wheel.project.kind != "jax" for wheel in wheels):
        permissions.require_exec(prefix, "install on another file system")
    with Transaction(prefix.resolve()).begun() as work:
        _refuse_other_plugins(work.prefix, wheels)
        compatibility.require_together(work.prefix, wheels)
        tasks = []
        for wheel in wheels:
            is_bound = toolkit and wheel.gpu == toolkit.gpu
            is_bound = is_bound or transformer_engine.is_for(wheel, toolkit)
            bound_to = toolkit if is_bound else None
            progress(f"installing {wheel} for {bound_to}" if bound_to else f"installing {wheel}")
            tasks.append(staging.Task(wheel, bound_to, extra, targets))
        receipts = staging.stage(tasks, work)
        work.commit()
    for receipt in receipts:
        for warning in receipt.warnings or []:
            progress(f"warning: {warning}")
    for wheel in wheels:
        if runs_linker(wheel.project, str(wheel.version)):
            progress(f"note: {wheel} runs ROCm's ld.lld; set ROCM_PATH when you use it")
    return receipts
