"""Fills an empty folder with all of its files or with none. Hold its lock meanwhile."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, locks

#: Where the files lie while they are made, and once they are all there but not yet in place.
_UNFINISHED, _WHOLE = ".spack-jax-unfinished", ".spack-jax-whole"

_LITTER = {"lost+found", ".DS_Store"}


def settle(folder: Path, last: str) -> None:
    """Finish or undo the work of a killed run. `last` is the name that marks a whole folder."""
    if (folder / _WHOLE).exists():
        for path in sorted((folder / _WHOLE).iterdir(), key=lambda each: each.name == last):
            if os.path.lexists(folder / path.name):
                raise JaxSetupError(
                    f"{folder / path.name} is in the way", "move it, then run this again"
                )
            path.rename(folder / path.name)
        (folder / _WHOLE).rmdir()
    shutil.rmtree(folder / _UNFINISHED, ignore_errors=True)


def require_empty(folder: Path) -> None:
    if set(locks.contents_of(folder)) - _LITTER:
        raise JaxSetupError(f"{folder} holds files", "name an empty or new folder with --to")


@contextlib.contextmanager
def filling(folder: Path, last: str) -> Iterator[Path]:
    """Yield a folder to work in. What `keep` has taken from it is in place after the block."""
    (folder / _UNFINISHED).mkdir()
    try:
        yield folder / _UNFINISHED
    finally:
        settle(folder, last)


def keep(made: Path, folder: Path) -> None:
    made.rename(folder / _WHOLE)
