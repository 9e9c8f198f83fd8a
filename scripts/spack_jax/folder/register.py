"""The install folders that `spack-jax install` has been run on, one file for each."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.common.messages import progress

from ..host import home


def _home() -> Path:
    return home.home_folder() / "folders"


def _file(folder: Path) -> Path:
    return _home() / f"{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}.json"


def add(folder: Path, uses: Iterable[str]) -> None:
    """What it `uses` of the store is noted for the times when the folder cannot be read."""
    record = {"folder": str(folder), "uses": sorted(set(uses))}
    try:
        _home().mkdir(parents=True, exist_ok=True)
        files.write_text(_file(folder), json.dumps(record))
    except OSError as error:
        progress(
            f"warning: `list`, `gc` and `doctor --all` will not know this folder: "
            f"{_home()}: {error.strerror}"
        )


def forget(folder: Path) -> None:
    _file(folder).unlink(missing_ok=True)


def known() -> dict[Path, list[str]]:
    """Each folder, with what it used when it was last seen."""
    found = {}
    for path in _home().glob("[0-9a-f]" * 16 + ".json"):
        try:
            record = json.loads(path.read_bytes())
            found[Path(record["folder"])] = list(record["uses"])
        except (ValueError, TypeError, KeyError):
            raise JaxSetupError(
                f"{path} is damaged", "remove it, and run `spack-jax install` on each folder again"
            ) from None
    return dict(sorted(found.items()))
