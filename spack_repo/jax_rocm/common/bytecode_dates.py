"""Bytecode holds the date of its source, and Python ignores it once that date has changed."""

import contextlib
import os
import time
from pathlib import Path

from .files import files_below


def _header(date: float) -> bytes:
    """The flags and the date, which follow the four bytes that name the Python."""
    return bytes(4) + (int(date) & 0xFFFFFFFF).to_bytes(4, "little")


def redated(bytecode: bytes, date: float) -> bytes:
    is_checked_by_hash = bytecode[4:8] != bytes(4)
    return bytecode if is_checked_by_hash else bytecode[:4] + _header(date) + bytecode[12:]


def is_up_to_date(path: str, bytecode: bytes) -> bool:
    cache, name = os.path.split(path)
    source = os.path.join(os.path.dirname(cache), name.partition(".")[0] + ".py")
    with contextlib.suppress(OSError):
        return bytecode[4:12] == _header(os.path.getmtime(source))
    return False


def date_today(prefix: Path) -> None:
    """A build cache dates every file 1970, which looks old to a purge and stales the bytecode."""
    now = int(time.time())
    for path in map(Path, files_below(prefix)):
        if not path.is_symlink():
            if path.suffix == ".pyc":
                path.write_bytes(redated(path.read_bytes(), now))
            os.utime(path, (now, now))
