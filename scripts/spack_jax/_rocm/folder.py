"""The folder that gets a ROCm. It has all of it or none."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from spack_repo.jax_rocm import files, layout
from spack_repo.jax_rocm._one_release import same_release
from spack_repo.jax_rocm.errors import JaxSetupError

from .. import process
from .unpack import unpack

#: The SHA-256 of the archive that it came from.
_RECORD = ".spack-jax-archive"

#: The tree while it is unpacked, and once it is whole but not yet all in its place.
_UNFINISHED, _WHOLE = ".spack-jax-unfinished", ".spack-jax-whole"

_LITTER = {files.LOCK, "lost+found", ".DS_Store"}


def _settle(folder: Path) -> None:
    """Ends the last run's work, which a kill may have cut short."""
    if (folder / _WHOLE).exists():
        # What says which ROCm this is comes last.
        for path in sorted((folder / _WHOLE).iterdir(), key=lambda each: each.name == ".info"):
            path.rename(folder / path.name)
        (folder / _WHOLE).rmdir()
    shutil.rmtree(folder / _UNFINISHED, ignore_errors=True)


def has(folder: Path, sha256: str | None) -> bool:
    """Whether that archive is there already. It raises if anything else is. Hold its lock."""
    _settle(folder)
    record = folder / _RECORD
    if record.is_file() and record.read_text("ascii", "replace").strip() == sha256:
        return True
    if set(os.listdir(folder)) - _LITTER:
        raise JaxSetupError(f"{folder} holds files", "name an empty or new folder with --to")
    return False


def _require_release(top: Path, archive: Path, wanted: str | None) -> None:
    stated = layout.stated_version("rocm", str(top))
    cure = "nothing was unpacked; name the right version, or use AMD's own archive"
    if not stated:
        raise JaxSetupError(f"{archive.name} is no ROCm: it does not state a version", cure)
    if wanted and not same_release(stated, wanted):
        raise JaxSetupError(f"{archive.name} is ROCm {stated}, not {wanted}", cure)


def fill(folder: Path, archive: Path, sha256: str, version: str | None) -> None:
    """`version` is the one that was asked for, if any."""
    (folder / _UNFINISHED).mkdir()
    try:
        with process.step(f"unpacking into {folder}"):
            top = unpack(archive, folder / _UNFINISHED)
        _require_release(top, archive, version)
        (top / _RECORD).unlink(missing_ok=True)
        (top / _RECORD).write_text(f"{sha256}\n")
        top.rename(folder / _WHOLE)
    except OSError as error:
        error.filename = error.filename or str(folder)
        raise
    finally:
        _settle(folder)
