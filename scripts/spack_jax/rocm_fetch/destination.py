"""The folder that gets a ROCm. It has all of it or none."""

from __future__ import annotations

from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError
from spack_repo.jax_rocm.common.versions import same_release
from spack_repo.jax_rocm.toolkit.version_files import stated_version

from ..host import activity, new_folder
from ..host.tar import unpack_tar

#: The SHA-256 of the archive that it came from.
_RECORD = ".spack-jax-archive"

_USE_AMDS = "nothing was unpacked; use AMD's own archive"

#: This says which ROCm it is, so it comes last.
_LAST = ".info"


def has(folder: Path, sha256: str | None) -> bool:
    """Whether that archive is there already. It raises if anything else is. Hold its lock."""
    new_folder.settle(folder, _LAST)
    record = folder / _RECORD
    if record.is_file() and record.read_text("ascii", "replace").strip() == sha256:
        return True
    new_folder.require_empty(folder)
    return False


def _require_release(top: Path, archive: Path, wanted: str | None) -> None:
    stated = stated_version("rocm", str(top))
    cure = "nothing was unpacked; name the right version, or use AMD's own archive"
    if not stated:
        raise JaxSetupError(f"{archive.name} is no ROCm: it does not state a version", cure)
    if wanted and not same_release(stated, wanted):
        raise JaxSetupError(f"{archive.name} is ROCm {stated}, not {wanted}", cure)


def fill(folder: Path, archive: Path, sha256: str, version: str | None) -> None:
    """`version` is the one that was asked for, if any."""
    try:
        with new_folder.filling(folder, _LAST) as work:
            with activity.step(f"unpacking into {folder}"):
                top = unpack_tar(archive, work, _USE_AMDS, marker="lib")
            _require_release(top, archive, version)
            (top / _RECORD).unlink(missing_ok=True)
            (top / _RECORD).write_text(f"{sha256}\n")
            new_folder.keep(top, folder)
    except OSError as error:
        error.filename = error.filename or str(folder)
        raise
