"""What the modules that serve any wheel used to know of JAX and ROCm."""

from collections.abc import Iterable
from pathlib import Path

from ..layout import _toolkit
from ..naming import parse_name
from ..wheels import _diagnosis, _ownership, install
from ..wheels.archive import Wheel
from ..wheels.loader import Load
from ..wheels.prefix import Transaction

rocm_libraries = property(_diagnosis.rocm_libraries)
rocm_of = _toolkit.rocm_of


def explain(self: Load) -> list[str]:
    return _diagnosis.explain(self)


def refuse_other_plugins(self: Transaction, wheels: Iterable[Wheel]) -> None:
    install._refuse_other_plugins(self.prefix, wheels)


def installed(prefix: Path) -> dict[Path, str]:
    found = _ownership.distributions(prefix)
    return {folder: name for folder, name in found.items() if parse_name(name)}
