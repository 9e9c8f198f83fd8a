"""An install folder's record of what was asked for and what was installed."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm.common import JaxSetupError, locks
from spack_repo.jax_rocm.common.files import has_newer_format
from spack_repo.jax_rocm.common.lists import unique
from spack_repo.jax_rocm.common.projects import parse_name
from spack_repo.jax_rocm.rules.libraries import has_trial
from spack_repo.jax_rocm.table.entries import File

from . import generations

RECORD = "spack-jax.json"

FORMAT = 3


@dataclass(frozen=True)
class Record:
    """With no wheels, nothing is known to be installed."""

    #: The spec, the ROCm, the Python and the folder's own path.
    asked: dict[str, Any] = field(default_factory=dict)
    engine: str = ""
    #: JAX's and then the libraries', each as `name version`.
    wheels: list[str] = field(default_factory=list)
    #: The path of each one's receipt.
    receipts: list[str] = field(default_factory=list)
    format: int = FORMAT
    python: str = ""
    #: What `activate` sets.
    variables: dict[str, str] = field(default_factory=dict)
    #: The releases of each library that go with this JAX, as pip's constraints.
    bounds: list[str] = field(default_factory=list)
    #: The name, checksum and size of the wheels of NumPy and the rest.
    dependencies: list[list[Any]] = field(default_factory=list)
    #: The prefix that holds those, and the folder with spack.yaml. Both are in its generation.
    base: str = ""
    entry: str = ""
    #: That of the code that bound JAX and added the guard.
    revision: int = 0
    #: Of each file at the top of the folder, as it was written.
    checksums: dict[str, str] = field(default_factory=dict)
    #: The record of the JAX before this one.
    previous: dict[str, Any] = field(default_factory=dict)

    @property
    def versions(self) -> dict[str, str]:
        return dict(wheel.partition(" ")[::2] for wheel in self.wheels)

    @property
    def libraries(self) -> list[str]:
        return [name for name in self.versions if not parse_name(name)]

    def with_dependencies(self, wheels: Iterable[File]) -> Record:
        return dataclasses.replace(self, dependencies=[[f.name, f.sha256, f.size] for f in wheels])

    @property
    def before(self) -> Record:
        return _parsed(self.previous) or Record()

    @property
    def sites(self) -> list[str]:
        """Its site-packages folders. Before format 3 there were several."""
        of_jax = (str(Path(receipt).parents[1]) for receipt in self.receipts)
        base = Path(self.base or Path(self.asked.get("dir", os.devnull), "venv"))
        return unique([*of_jax, *map(str, base.glob("lib/python*/site-packages"))])

    def __str__(self) -> str:
        rocm = self.asked["rocm"]
        target = f"ROCm {rocm[0]} at {rocm[1]}" if rocm else "the CPU"
        tried = [wheel for wheel in self.wheels if has_trial(wheel.partition(" ")[0])]
        libraries = f", with {', '.join(tried)}" if tried else ""
        return f"{self.wheels[0]} for {target}{libraries}"


def _parsed(fields: Any) -> Record | None:
    if not isinstance(fields, dict) or "asked" not in fields:
        return None
    empty = vars(Record())
    known = {name: value for name, value in {"format": 1, **fields}.items() if name in empty}
    if any(type(value) is not type(empty[name]) for name, value in known.items()):
        return None
    record = Record(**known)
    has_request = {"spec", "rocm", "python", "dir"} <= set(record.asked)
    is_complete = has_request and record.engine in ("spack", "venv")
    return record if is_complete or not record.wheels else None


def spare_record(folder: Path) -> Path:
    """A second copy, which outlasts the venv."""
    return generations.own(folder) / "spare.json"


def find_record(folder: Path) -> Record | None:
    """The folder's record, if it has one that can be read."""
    of_format_2 = generations.own(folder) / "current/spare.json"
    for path in (folder / RECORD, spare_record(folder), of_format_2):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError, ValueError):
            fields = json.loads(path.read_bytes())
            if has_newer_format(fields, FORMAT):
                raise JaxSetupError(
                    f"a newer spack-jax made {folder}", "use that, or another --dir"
                )
            if found := _parsed(fields):
                return found
    return None


def has_lost_its_record(folder: Path) -> bool:
    """Whether it had a JAX once. A first install that was cut short has no venv."""
    had_one = all(os.path.lexists(folder / name) for name in (RECORD, "venv"))
    return had_one and not find_record(folder)


def read_record(folder: Path) -> Record:
    record, is_ours = find_record(folder), generations.own(folder).exists()
    if record or is_ours or not locks.contents_of(folder) or has_lost_its_record(folder):
        return record or Record()
    raise JaxSetupError(
        f"{folder} holds files, and no readable {RECORD} from `spack-jax install`",
        "name an empty or new folder with --dir",
    )


def record_text(record: Record) -> str:
    return json.dumps({"format": record.format, **vars(record)}, indent=1) + "\n"
