"""What is particular to TransformerEngine's wheels, which are bound as JAX's are."""

from __future__ import annotations

from pathlib import Path

from ..common import JaxSetupError, versions
from ..rules import transformer_engine
from ..toolkit.model import Toolkit
from . import ownership
from .archive import Wheel
from .prefix import Transaction


def is_for(wheel: Wheel, toolkit: Toolkit | None) -> bool:
    """Whether it is one of them, with a ROCm to be bound to. A core of another major raises."""
    if not toolkit or toolkit.gpu != "rocm" or not transformer_engine.is_part(wheel.name):
        return False
    major = versions.numbers(toolkit.version)[0]
    if transformer_engine.core_major(wheel.name) not in (None, major):
        cure = f"use {transformer_engine.core_name(toolkit.version)}"
        raise JaxSetupError(f"{wheel} is not for {toolkit}", cure)
    return True


def _core_in(prefix: Path) -> list[Path]:
    """Look for the core where TransformerEngine itself does."""
    site = Path(ownership.scheme_of(prefix)["platlib"])
    folders = site, site / transformer_engine.WHOLE, site / transformer_engine.WHOLE / "wheel_lib"
    return [path for folder in folders for path in folder.glob(transformer_engine.CORE_LIBRARY)]


def core_for(wheel: Wheel, work: Transaction) -> list[Path]:
    """Find the library whose symbols the others use without linking it."""
    core = _core_in(work.stage) or _core_in(work.prefix)
    if not core:
        fault = f"{wheel} has no {transformer_engine.CORE_LIBRARY} beside it"
        raise JaxSetupError(fault, "install TransformerEngine's core into the same prefix")
    return core
