"""Installs wheels, with what is particular to JAX's: their ROCm or CUDA, aliases and guard."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..common import permissions
from ..common.errors import JaxSetupError
from ..common.messages import progress
from ..common.projects import parse_name
from ..common.receipt import Binding, Receipt
from ..common.wheel_names import plugin_alias
from ..rules.needs import runs_linker
from ..toolkit.model import Toolkit
from . import bind, cautions, compatibility, guard_files, ownership, staging, transformer_engine
from .archive import Wheel
from .prefix import transaction


def _task_for(
    wheel: Wheel, toolkit: Toolkit | None, extra: Sequence[str], targets: Sequence[str]
) -> staging.Task:
    binding = functools.partial(bind.bind, wheel, toolkit=toolkit, extra=extra)
    task = staging.Task(
        wheel,
        verify=functools.partial(bind.verify, wheel, toolkit=toolkit, extra=extra),
        bind=binding if toolkit or extra else None,
        alias=plugin_alias(wheel.name, str(wheel.version)),
        binding=Binding(*toolkit) if toolkit else None,
    )
    if not toolkit or not wheel.project.gpu:
        return task
    return dataclasses.replace(
        task,
        new_files=guard_files.new_files(wheel),
        endings=guard_files.endings(wheel),
        caution=functools.partial(cautions.job_warnings, wheel, toolkit=toolkit, extra=extra),
        targets=list(targets) or None,
    )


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
    """Install wheels for the running Python, and return their receipts.

    The prefix is touched only once all of them load. `extra` folders go into the RPATH after the
    toolkit's. `targets` are only recorded.
    """
    bind.search_path(toolkit, extra)  # refuses a path that an RPATH cannot hold
    if any(wheel.project.kind != "jax" for wheel in wheels):
        permissions.require_exec(prefix, "install on another file system")
    with transaction(prefix.resolve()) as work:
        _refuse_other_plugins(work.prefix, wheels)
        compatibility.require_together(work.prefix, wheels)
        tasks = []
        for wheel in wheels:
            is_engine = transformer_engine.is_for(wheel, toolkit)
            bound_to = toolkit if wheel.project.gpu or is_engine else None
            progress(f"installing {wheel} for {bound_to}" if bound_to else f"installing {wheel}")
            task = _task_for(wheel, bound_to, extra, targets)
            if is_engine:
                verify = functools.partial(transformer_engine.verify, wheel, toolkit, extra, work)
                task = dataclasses.replace(
                    task, verify=verify, is_late=transformer_engine.is_extension(wheel)
                )
            tasks.append(task)
        receipts = staging.stage(tasks, work.stage)
        work.commit()
    for receipt in receipts:
        for warning in receipt.warnings or []:
            progress(f"warning: {warning}")
    for wheel in wheels:
        if runs_linker(wheel.project, str(wheel.version)):
            progress(f"note: {wheel} runs ROCm's ld.lld; set ROCM_PATH when you use it")
    return receipts
