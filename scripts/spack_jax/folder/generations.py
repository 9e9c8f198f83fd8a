"""A folder's venvs, `.spack-jax/NUMBER`, and the one link that says which is in use.

Every other file at the top of the folder is a link through that one, so all change in one step.
"""

import contextlib
import ctypes
import os
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.common.site_index import SHARE

#: Nothing shows that a job on another node still runs, so a generation outlasts any time limit.
KEPT_DAYS = 30

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def own(folder: Path) -> Path:
    return folder / ".spack-jax"


def _numbered(folder: Path, beyond: int = 1) -> Path:
    numbers = (int(path.name) for path in own(folder).glob("*") if path.name.isdecimal())
    return own(folder) / str(max(numbers, default=0) + beyond)


def _link(folder: Path, place: Path, target: str) -> None:
    if not place.is_symlink() or os.readlink(place) != target:
        made = own(folder) / "link"
        made.unlink(missing_ok=True)
        made.symlink_to(target)
        made.replace(place)


def settle(folder: Path) -> None:
    """Finish or undo the work of a killed run.

    `next` is the link to a generation that nobody has used yet. Where the venv was a plain folder,
    that ends up as `next` or `replaced`, and becomes the generation before the new one.
    """
    venv, coming = folder / "venv", own(folder) / "next"
    for path in (coming, own(folder) / "replaced"):
        if path.is_dir() and not path.is_symlink():
            path.rename(own(folder) / str(int(venv.resolve().name) - 1) if venv.exists() else venv)
    if coming.is_symlink():
        shutil.rmtree(folder / os.readlink(coming), ignore_errors=True)
        coming.unlink()


def place_after_switch(folder: Path, new: Path) -> Path:
    """Say where the venv that is in use now will lie."""
    venv = folder / "venv"
    return venv.resolve() if venv.is_symlink() else new.with_name(str(int(new.name) - 1))


@contextlib.contextmanager
def building(folder: Path) -> Iterator[Path]:
    """Yield the path of a new generation, which goes again unless the block switches to it."""
    is_plain = (folder / "venv").is_dir() and not (folder / "venv").is_symlink()
    new = _numbered(folder, beyond=2 if is_plain else 1)
    (own(folder) / "next").symlink_to(new.relative_to(folder))
    try:
        yield new
    finally:
        settle(folder)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two paths in one step. NFS and Lustre cannot, nor can a glibc before 2.28."""
    call = getattr(ctypes.CDLL(None), "renameat2", None)
    arguments = _AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _RENAME_EXCHANGE
    return bool(call and call(*arguments) == 0)


def switch(folder: Path, names: Iterable[str]) -> None:
    """Put the new generation to use. `names` are its files that show at the top of the folder."""
    venv, coming = folder / "venv", own(folder) / "next"
    for name in names:
        place, behind = folder / name, venv / SHARE / name
        # An editor or an earlier release has left another file here. Its text holds until the end.
        if place.is_file() and venv.is_dir() and place.resolve() != behind.resolve():
            behind.parent.mkdir(parents=True, exist_ok=True)
            files.write_text(behind, place.read_text("utf-8", "surrogateescape"))
        _link(folder, place, str(behind.relative_to(folder)))
    if venv.exists():
        os.utime(venv)  # when its last job can have started
    if venv.is_symlink() or not venv.exists():
        coming.replace(venv)
    elif not _exchange(coming, venv):
        venv.rename(own(folder) / "replaced")
        coming.rename(venv)


def remove_dead_links(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_symlink() and not path.exists() and SHARE in os.readlink(path):
            path.unlink()


def prune(folder: Path, needed: Collection[str]) -> None:
    """Remove the generations that were replaced long ago, but for those with a needed path."""
    long_ago = time.time() - KEPT_DAYS * 24 * 3600
    for path in own(folder).iterdir():
        is_generation = path.name.isdecimal() or path.name == "store"  # format 2 may have one
        is_needed = any(Path(each).is_relative_to(path) for each in needed)
        if is_generation and not is_needed and path.stat().st_mtime < long_ago:
            shutil.rmtree(path, ignore_errors=True)
