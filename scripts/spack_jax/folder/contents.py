"""The files that show at the top of an install folder, and a user's edits to them."""

import shutil
from pathlib import Path

from spack_repo.jax_rocm.common import files, progress
from spack_repo.jax_rocm.common.site_index import FOR_PIP
from spack_repo.jax_rocm.venvs.activation import ACTIVATE, SCRIPTS

from . import migrations
from .record import FORMAT, Record

OF_SPACK = ("spack.yaml", "spack.lock")


def checksums(folder: Path, share: Path, old: Record) -> dict[str, str]:
    """Choose the files of a new generation that shall show, and note how each was written."""
    found = {}
    for name in (*SCRIPTS, FOR_PIP, *OF_SPACK):
        # A file that a user has put under one of the lesser names stays theirs.
        path, is_ours = folder / name, name in (ACTIVATE, *OF_SPACK, *old.checksums)
        if path.exists() and not (is_ours or path.is_symlink() or migrations.had_file(path)):
            progress(f"warning: {path} is not ours, so it stays as it is")
        elif (share / name).exists():
            found[name] = files.sha256(share / name)
    return found


def save_edit(path: Path, folder: Path) -> None:
    copy = shutil.copyfile(path, folder / f"{path.name}.edited-{files.sha256(path)[:6]}")
    progress(f"warning: {path} is replaced; the edited one is now {copy.name}")


def save_edits(folder: Path, old: Record, new: Record) -> list[str]:
    """Keep aside what the switch would lose. Returns the names that it must take over."""
    names = list(new.checksums)
    names += OF_SPACK if old.engine == "spack" and new.engine != "spack" else ()
    for path in filter(Path.is_file, map(folder.joinpath, names)):
        is_known = files.sha256(path) in (each.checksums.get(path.name) for each in (old, new))
        if not is_known and (old.format == FORMAT or migrations.is_edited(path, old)):
            save_edit(path, folder)
    return names
