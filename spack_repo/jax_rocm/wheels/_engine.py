"""What is particular to TransformerEngine's wheels, which are bound as JAX's are."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from .. import _transformer_engine as engine
from .. import versions
from ..errors import JaxSetupError
from ..layout import Toolkit
from . import _ownership, bind
from .archive import Wheel
from .prefix import Transaction


def is_for(wheel: Wheel, toolkit: Toolkit | None) -> bool:
    """Whether it is one of them, with a ROCm to be bound to. A core of another major raises."""
    if not toolkit or toolkit.gpu != "rocm" or not engine.is_part(wheel.name):
        return False
    if engine.core_major(wheel.name) not in (None, versions.numbers(toolkit.version)[0]):
        cure = f"use {engine.core_name(toolkit.version)}"
        raise JaxSetupError(f"{wheel} is not for {toolkit}", cure)
    return True


def is_extension(wheel: Wheel) -> bool:
    return wheel.name == engine.EXTENSION


def _core_in(prefix: Path) -> list[Path]:
    """In the places where TransformerEngine itself looks."""
    site = Path(_ownership.scheme_of(prefix)["platlib"])
    folders = (site, site / engine.WHOLE, site / engine.WHOLE / "wheel_lib")
    return [path for folder in folders for path in folder.glob(engine.CORE_LIBRARY)]


def verify(
    wheel: Wheel,
    toolkit: Toolkit | None,
    extra: Sequence[str],
    work: Transaction,
    paths: list[Path],
) -> list[str]:
    core = _core_in(work.stage) or _core_in(work.prefix)
    if not core:
        fault = f"{wheel} has no {engine.CORE_LIBRARY} beside it"
        raise JaxSetupError(fault, "install TransformerEngine's core into the same prefix")
    # The core first: if that does not load, what the others then lack says nothing.
    in_order = sorted(paths, key=lambda path: path not in core)
    return bind.verify(wheel, in_order, toolkit, extra, shared=core)
