"""Installs wheels, with what is particular to JAX's: their ROCm or CUDA, aliases and guard."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .. import _access
from ..errors import JaxSetupError, progress
from ..fit._needs import runs_linker
from ..layout import Toolkit
from ..naming import parse_name, plugin_alias
from . import _cautions, _engine, _guarding, _job, _ownership, _present, bind
from .archive import Wheel
from .prefix import transaction


def _job_for(
    wheel: Wheel, toolkit: Toolkit | None, extra: Sequence[str], targets: Sequence[str]
) -> _job.Job:
    binding = functools.partial(bind.bind, wheel, toolkit=toolkit, extra=extra)
    job = _job.Job(
        wheel,
        verify=functools.partial(bind.verify, wheel, toolkit=toolkit, extra=extra),
        bind=binding if toolkit or extra else None,
        alias=plugin_alias(wheel.name, str(wheel.version)),
    )
    if not toolkit:
        return job
    bound = {"version": toolkit.version, "roots": list(toolkit.roots)}
    notes: dict[str, Any] = {toolkit.gpu: bound}
    if not wheel.project.gpu:
        return dataclasses.replace(job, notes=notes)
    if targets:
        notes["targets"] = list(targets)
    return dataclasses.replace(
        job,
        new_files=_guarding.new_files(wheel),
        endings=_guarding.endings(wheel),
        caution=functools.partial(_cautions.cautions, wheel, toolkit=toolkit, extra=extra),
        notes=notes,
    )


def _refuse_other_plugins(prefix: Path, wheels: Iterable[Wheel]) -> None:
    """With two, JAX takes the runtime of one and the kernels of the other."""
    names = _ownership.distributions(prefix).values()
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
) -> list[dict[str, Any]]:
    """Install wheels for the running Python, and return their receipts.

    The prefix is touched only once all of them load. `extra` folders go into the RPATH after the
    toolkit's. `targets` are only recorded.
    """
    bind.search_path(toolkit, extra)  # refuses a path that an RPATH cannot hold
    if any(wheel.project.kind != "jax" for wheel in wheels):
        _access.require_exec(prefix, "install on another file system")
    with transaction(prefix.resolve()) as work:
        _refuse_other_plugins(work.prefix, wheels)
        _present.require_together(work.prefix, wheels)
        jobs = []
        for wheel in wheels:
            is_engine = _engine.is_for(wheel, toolkit)
            bound_to = toolkit if wheel.project.gpu or is_engine else None
            progress(f"installing {wheel} for {bound_to}" if bound_to else f"installing {wheel}")
            job = _job_for(wheel, bound_to, extra, targets)
            if is_engine:
                verify = functools.partial(_engine.verify, wheel, toolkit, extra, work)
                job = dataclasses.replace(job, verify=verify, is_late=_engine.is_extension(wheel))
            jobs.append(job)
        receipts = _job.stage(jobs, work.stage)
        work.commit()
    for receipt in receipts:
        for warning in receipt.get("warnings", []):
            progress(f"warning: {warning}")
    for wheel in wheels:
        if runs_linker(wheel.project, str(wheel.version)):
            progress(f"note: {wheel} runs ROCm's ld.lld; set ROCM_PATH when you use it")
    return receipts
