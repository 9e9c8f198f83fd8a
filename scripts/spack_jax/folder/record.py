"""An install folder's record of what was asked for and what was installed."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.common.files import has_newer_format
from spack_repo.jax_rocm.common.projects import parse_name
from spack_repo.jax_rocm.rules.libraries import has_trial

from . import switch

RECORD = "spack-jax.json"

#: A second copy, out of the user's way.
SPARE_RECORD = "spare.json"

FORMAT = 2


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
    #: The entry of the store that holds those, and the one for JAX.
    base: str = ""
    entry: str = ""
    #: The .dist-info folders that format 1 put into the venv.
    inherited: list[str] = field(default_factory=list)
    #: The record of the JAX before this one.
    previous: dict[str, Any] = field(default_factory=dict)

    @property
    def plugin(self) -> str | None:
        """The name of the GPU plugin, if there is one."""
        for wheel in self.wheels:
            name = wheel.partition(" ")[0]
            project = parse_name(name)
            if project and project.kind == "plugin":
                return name
        return None

    @property
    def of_jax(self) -> dict[str, str]:
        """The version of each of JAX's own wheels."""
        pairs = (wheel.partition(" ")[::2] for wheel in self.wheels)
        return {name: version for name, version in pairs if parse_name(name)}

    @property
    def libraries(self) -> list[str]:
        return [wheel for wheel in self.wheels if wheel.partition(" ")[0] not in self.of_jax]

    @property
    def before(self) -> Record:
        return _parsed(self.previous) or Record()

    @property
    def sites(self) -> list[str]:
        """The folders of the store that Python imports from."""
        of_jax = (str(Path(receipt).parents[1]) for receipt in self.receipts)
        of_base = Path(self.base).glob("lib/python*/site-packages") if self.base else ()
        return list(dict.fromkeys([*of_jax, *map(str, of_base)]))

    @property
    def uses(self) -> list[str]:
        """The entries and prefixes that this JAX needs, and the one before it."""
        prefixes = [str(Path(receipt).parents[4]) for receipt in self.receipts]
        earlier = self.before.uses if self.previous else []
        return sorted(filter(None, {self.base, self.entry, *prefixes, *earlier}))

    def __str__(self) -> str:
        rocm = self.asked["rocm"]
        target = f"ROCm {rocm[0]} at {rocm[1]}" if rocm else "the CPU"
        tried = [wheel for wheel in self.libraries if has_trial(wheel.partition(" ")[0])]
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


def find_record(folder: Path) -> Record | None:
    """The folder's record, if it has one that can be read."""
    found = None
    for path in (folder / RECORD, switch.current(folder) / SPARE_RECORD):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError, ValueError):
            fields = json.loads(path.read_bytes())
            if has_newer_format(fields, FORMAT):
                raise JaxSetupError(
                    f"a newer spack-jax made {folder}", "use that, or another --dir"
                )
            found = _parsed(fields) or found
    return found


def has_lost_its_record(folder: Path) -> bool:
    """Whether it had a JAX once. A first install that was cut short has our own folder only."""
    had_one = os.path.lexists(switch.current(folder)) or not switch.own(folder).exists()
    is_ours = os.path.lexists(folder / RECORD) and (folder / "venv").is_dir()
    return had_one and is_ours and not find_record(folder)


def read_record(folder: Path) -> Record:
    record = find_record(folder)
    is_unused = not set(os.listdir(folder)) - {files.LOCK}
    if record or is_unused or switch.own(folder).exists() or has_lost_its_record(folder):
        return record or Record()
    raise JaxSetupError(
        f"{folder} holds files, and no readable {RECORD} from `spack-jax install`",
        "name an empty or new folder with --dir",
    )


def record_text(record: Record) -> str:
    return json.dumps({"format": record.format, **dataclasses.asdict(record)}, indent=1) + "\n"
