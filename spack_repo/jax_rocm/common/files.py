"""File operations that stay whole under a kill, a full disk or a second process."""

import contextlib
import errno
import hashlib
import json
import os
import sys
from pathlib import Path
from typing import Any, Iterator

from .messages import progress

LOCK = ".spack-jax.lock"

#: Lustre is often mounted without locks.
NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)

try:
    _STARTED_IN = os.getcwd()
except OSError:
    _STARTED_IN = os.sep


def as_given(path: str) -> str:
    """A path that the user set, made absolute. Spack moves into the stage before it builds."""
    return os.path.join(_STARTED_IN, path)


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        for block in iter(lambda: stream.read(1 << 20), b""):
            digest.update(block)
    return digest.hexdigest()


def fingerprint(value: object, digits: int = 12) -> str:
    """Name a file or folder for what it holds. A change here would orphan what is stored."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:digits]


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path, which takes the place of `path` if the block succeeds."""
    path = path.resolve()
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        if path.exists():  # before anything is in it, since it may be private
            scratch.touch(0o600)
        yield scratch
        if path.exists():
            scratch.chmod(path.stat().st_mode)
        scratch.replace(path)
    finally:
        if os.path.lexists(scratch):
            scratch.unlink()


def write_text(path: Path, text: str) -> None:
    """Replace a file in one step. One that already holds the text is left alone."""
    data = text.encode("utf-8", "surrogateescape")
    if not path.is_file() or path.read_bytes() != data:
        with replacing(path) as scratch:
            scratch.write_bytes(data)


def _lock(descriptor: int, folder: Path) -> None:
    if sys.platform == "win32":
        return
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        progress(f"waiting for another run to finish in {folder}")
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except OSError as error:
        if error.errno not in NO_LOCKS:
            raise


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder against other runs. It is made if need be, and unmade if it stays empty."""
    folder = folder.absolute()
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    path = folder / LOCK
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        except FileNotFoundError:
            continue
        _lock(descriptor, folder)
        # The run that held the lock removes its file, so the one in hand may be a dead one.
        with contextlib.suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                break
        os.close(descriptor)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            path.unlink()
            for empty in made:
                empty.rmdir()
        os.close(descriptor)


def has_newer_format(record: Any, known: int) -> bool:
    stated = record.get("format") if isinstance(record, dict) else None
    return isinstance(stated, int) and stated > known
