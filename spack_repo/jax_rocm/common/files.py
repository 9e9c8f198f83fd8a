"""File operations that stay whole under a kill, a full disk or a second process."""

import base64
import contextlib
import hashlib
import json
import os
from pathlib import Path
from typing import Any, Iterable, Iterator, List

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
        for block in iter(lambda: stream.read(1 << 16), b""):
            digest.update(block)
    return digest.hexdigest()


def record_digest(path: Path) -> str:
    """Give a file's checksum as a wheel's RECORD has it."""
    return "sha256=" + base64.urlsafe_b64encode(bytes.fromhex(sha256(path))).decode().rstrip("=")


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


def write_listing(listing: Path, top: Path, paths: Iterable[Any]) -> None:
    """Note which files a folder has, since sites purge old ones from their scratch disks."""
    write_text(listing, "".join(f"{os.path.relpath(path, top)}\n" for path in paths))


def is_as_listed(listing: Path, top: Path) -> bool:
    """Tell whether the listing is there, and every file in it. Bytecode may come and go."""
    names = listing.read_text("utf-8", "surrogateescape").splitlines() if listing.exists() else []
    needed = (os.path.join(top, name) for name in names if not name.endswith(".pyc"))
    return bool(names) and all(map(os.path.lexists, needed))


def files_below(folder: Path) -> List[str]:
    return [os.path.join(top, name) for top, _, names in os.walk(str(folder)) for name in names]


def has_newer_format(record: Any, known: int) -> bool:
    stated = record.get("format") if isinstance(record, dict) else None
    return isinstance(stated, int) and stated > known
