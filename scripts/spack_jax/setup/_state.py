"""An install folder's record of what was asked for and what was installed."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm import files, naming
from spack_repo.jax_rocm.errors import JaxSetupError

STATE = "spack-jax.json"
_FORMAT = 1


@dataclass(frozen=True)
class State:
    """With no wheels, it only marks the folder as ours."""

    #: The spec, the ROCm, the Python and the folder's own path.
    asked: dict[str, Any] = field(default_factory=dict)
    engine: str = ""
    #: Each as `name version`.
    wheels: list[str] = field(default_factory=list)
    #: The path of each wheel's receipt.
    receipts: list[str] = field(default_factory=list)

    @property
    def plugin(self) -> str | None:
        """The name of the GPU plugin, if there is one."""
        for wheel in self.wheels:
            name = wheel.partition(" ")[0]
            project = naming.parse_name(name)
            if project and project.kind == "plugin":
                return name
        return None


def read(folder: Path) -> State:
    try:
        record = json.loads((folder / STATE).read_bytes())
    except (FileNotFoundError, ValueError):
        record = None
    if not isinstance(record, dict):
        raise JaxSetupError(
            f"{folder} holds files, and no readable {STATE} from `spack-jax install`",
            "name an empty or new folder with --dir",
        )
    if record.get("format", _FORMAT) != _FORMAT:
        raise JaxSetupError(f"a newer spack-jax made {folder}", "use that, or another --dir")
    names = {each.name for each in dataclasses.fields(State)}
    return State(**{name: value for name, value in record.items() if name in names})


def write(folder: Path, state: State) -> None:
    record = {"format": _FORMAT, **dataclasses.asdict(state)}
    files.write_text(folder / STATE, json.dumps(record, indent=1) + "\n")
