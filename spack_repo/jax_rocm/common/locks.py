"""Holds a folder against other runs, also on a file system that has no locks."""

import contextlib
import errno
import os
import socket
import sys
import time
from pathlib import Path
from typing import Callable, Iterator, List, Optional

from .messages import progress

LOCK = ".spack-jax.lock"
_OWNER = f"{LOCK}.owner"

#: Lustre is often mounted without locks.
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)

Release = Callable[[], None]


def _is_dead(owner: str) -> bool:
    """Nothing can be known of a process on another machine."""
    host, _, number = owner.rpartition(":")
    try:
        os.kill(int(number), 0)
    except (OSError, ValueError) as error:
        return host == socket.gethostname() and isinstance(error, ProcessLookupError)
    return False


def _take_link(path: Path) -> Optional[Release]:
    """Making a symbolic link is atomic on every file system, and its target names the owner."""
    try:
        path.symlink_to(f"{socket.gethostname()}:{os.getpid()}")
        return path.unlink
    except FileExistsError:
        owner = os.readlink(path)
    # Only one run may clear a dead owner's link, or it could remove that of the next owner.
    release = _take_link(Path(f"{path}.clearing")) if _is_dead(owner) else None
    if not release:
        return None
    try:
        if os.readlink(path) == owner:
            path.unlink()
    finally:
        release()
    return _take_link(path)


def _take_flock(path: Path) -> Optional[Release]:
    if sys.platform == "win32":
        return lambda: None
    import fcntl

    with contextlib.ExitStack() as stack, contextlib.suppress(BlockingIOError):
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        stack.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The run that held the lock removes its file, so the one in hand may be a dead one.
        if os.path.samestat(os.fstat(descriptor), path.stat()):
            stack.callback(path.unlink)
            return stack.pop_all().close
    return None


def take(folder: Path) -> Optional[Release]:
    """Lock a folder unless another run has it. Returns what lets it go."""
    try:
        return _take_flock(folder / LOCK)
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
    with contextlib.suppress(FileNotFoundError):
        (folder / LOCK).unlink()
    return _take_link(folder / _OWNER)


def has_flock(folder: Path) -> bool:
    with locked(folder / ".probe"):
        return not (folder / ".probe" / _OWNER).is_symlink()


def contents_of(folder: Path) -> List[str]:
    """List a folder, without the files of its lock."""
    return [name for name in os.listdir(folder) if not name.startswith(LOCK)]


def _tell_of_waiting(folder: Path) -> None:
    progress(f"waiting for another run to finish in {folder}")
    with contextlib.suppress(OSError):
        link = folder / _OWNER
        progress(f"  it is {os.readlink(link)}; if that process has ended, delete {link}")


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder against other runs. It is made if need be, and unmade if it stays empty."""
    folder = folder.absolute()
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    release, tries = None, 0
    while not release:
        time.sleep(min(tries / 200, 0.2))
        tries += 1
        if tries == 20:
            _tell_of_waiting(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileNotFoundError):  # the last owner has just cleaned up
            release = take(folder)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            release()
            for empty in made:
                empty.rmdir()
