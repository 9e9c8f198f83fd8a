"""The install folders that `spack-jax install` has been run on, for `list` and the doctor."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

from spack_repo.jax_rocm.common import files, progress

from ..host import home


def _file(folder: Path) -> Path:
    name = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
    return home.home_folder() / f"folders/{name}.json"


def add(folder: Path) -> None:
    try:
        _file(folder).parent.mkdir(parents=True, exist_ok=True)
        files.write_text(_file(folder), json.dumps({"folder": str(folder)}))
    except OSError as error:
        progress(f"warning: `list` will not know this folder: {error}")


def forget(folder: Path) -> None:
    _file(folder).unlink(missing_ok=True)


def known() -> list[Path]:
    found = []
    for path in home.home_folder().glob("folders/" + "[0-9a-f]" * 16 + ".json"):
        with contextlib.suppress(ValueError, TypeError, KeyError):  # `install` writes it anew
            found.append(Path(json.loads(path.read_bytes())["folder"]))
    return sorted(found)
