"""The install folders that `spack-jax install` has been run on, one file for each."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from spack_repo.jax_rocm import files
from spack_repo.jax_rocm.errors import progress

from .. import tools


def _home() -> Path:
    return tools.home() / "folders"


def add(folder: Path) -> None:
    name = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
    try:
        _home().mkdir(parents=True, exist_ok=True)
        files.write_text(_home() / f"{name}.path", str(folder))
    except OSError as error:
        progress(f"warning: `doctor --all` will not know this folder: {_home()}: {error.strerror}")


def known() -> list[Path]:
    return sorted(Path(os.fsdecode(path.read_bytes())) for path in _home().glob("*.path"))
