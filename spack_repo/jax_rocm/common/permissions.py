"""Who can read what we install, and whether its libraries may run where they lie."""

import contextlib
import os
import stat
import tempfile
from pathlib import Path
from typing import Iterator, Optional, Tuple

from .errors import JaxSetupError
from .messages import progress


@contextlib.contextmanager
def readable() -> Iterator[None]:
    """What is made within can be read by whoever can reach it. The umask still rules writing."""
    before = os.umask(0o022)
    os.umask(before & 0o022)
    try:
        yield
    finally:
        os.umask(before)


def _folders_down_to(path: Path) -> Iterator[Path]:
    path = path.resolve()
    return filter(os.path.isdir, [*reversed(path.parents), path])


def require_exec(folder: Path, cure: str) -> None:
    *_, nearest = _folders_down_to(folder)
    if hasattr(os, "ST_NOEXEC") and os.statvfs(nearest).f_flag & os.ST_NOEXEC:
        raise JaxSetupError(
            f"{folder} is on a file system that is mounted noexec, where no library can load", cure
        )


def _closed(path: Path) -> Iterator[Tuple[Path, Optional[int]]]:
    """Each folder on the way that not everyone may enter, with the group that may."""
    for folder in _folders_down_to(path):
        facts = folder.stat()
        if not facts.st_mode & stat.S_IXOTH:
            yield folder, facts.st_gid if facts.st_mode & stat.S_IXGRP else None


def barrier(shared: Path, needed: Path) -> Optional[Path]:
    """A folder that keeps from `needed` some users who can reach `shared`. ACLs are not read."""
    groups = {group for _, group in _closed(shared)}
    if None in groups:
        return None
    return next((folder for folder, group in _closed(needed) if group not in groups), None)


def _is_personal(folder: Path) -> bool:
    """Tell whether it lies in the user's home, in a place like /scratch/USER, or in /tmp."""
    return Path.home().name in folder.parts or Path(tempfile.gettempdir()) in folder.parents


def tell_of_barrier(folder: Path, python: Path) -> None:
    """Say so if a folder seems to be for other users, and they cannot reach its Python."""
    closed = barrier(folder, python)
    if closed and not _is_personal(folder):
        cure = "to share it, use a --python that they can run"
        progress(f"note: other users can enter {folder} and not {closed}; {cure}")
