"""What will fail in a job though every library loads, unless the job's variables cure it."""

import importlib.util
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..common.errors import Fault
from ..toolkit.model import Toolkit
from . import diagnosis, loader, opened
from .archive import Wheel


def _in_a_job(wheel: Wheel, paths: list[Path]) -> Iterator[Fault]:
    """Loads them again with the caller's variables and after NumPy, which JAX imports first."""
    is_steered = os.environ.get("LD_LIBRARY_PATH") or os.environ.get("LD_PRELOAD")
    if is_steered or importlib.util.find_spec("numpy"):
        (load,) = loader.load([paths], environment=os.environ, imports=["numpy"])
        if load.error:
            *causes, _ = diagnosis.explain(load)
            fault = f"{wheel} loads alone, but not after NumPy in this environment: {causes[0]}"
            yield fault, diagnosis.LOADED_FIRST


def job_warnings(
    wheel: Wheel, paths: list[Path], toolkit: Toolkit, extra: Sequence[str]
) -> list[str]:
    faults = list(_in_a_job(wheel, paths))
    faults += opened.faults(wheel.name, str(wheel.version), paths[0], [*toolkit.folders, *extra])
    return [f"{fault}; {cure}" for fault, cure in faults]
