"""All that concerns what earlier releases stored. tests/stored has a record of each.

In format 1 the venv was a plain folder that held NumPy, and without Spack JAX too. In format 2 it
held only the user's packages, and pointed to the rest in a store. Either is taken over as any
change is made: its packages go into a new generation.
"""

import contextlib
import dataclasses
import filecmp
import os
import re
import shutil
from pathlib import Path

from . import generations
from .record import Record

#: Each line that they wrote into a script or into constraints.txt has one of these.
_OUR_LINE = re.compile(
    r"^# (Source this|For `pip)|^jax\w*==|venv/bin/activate|VIRTUAL_(ENV|PATH)|UV_CONSTRAINT"
    r"|_spack_jax_|^(function )?deactivate|^(}|end|endif|rehash)$"
)


def had_file(path: Path) -> bool:
    return (generations.own(path.parent) / "current" / path.name).exists()


def is_edited(path: Path, old: Record) -> bool:
    """Their records have no checksums of the files at the top."""
    if path.name.startswith("spack."):
        original = Path(old.entry, path.name)
        return not (old.entry and original.exists() and filecmp.cmp(original, path, False))
    lines = path.read_text("utf-8", "replace").splitlines()
    lines = [line for line in lines if not any(each in line for each in old.variables.values())]
    return not all(map(_OUR_LINE.search, lines))


def with_venv_at(record: Record, venv: Path, place: Path) -> Record:
    """Say where a record's packages lie once its plain venv has moved. Format 1 has no `base`."""
    receipts = [path.replace(f"{venv}/", f"{place}/") for path in record.receipts]
    return dataclasses.replace(record, receipts=receipts, base=record.base or str(place))


def clear_away(folder: Path) -> None:
    """Remove what format 2 kept beside its venv. Its own store stays as long as a generation."""
    own = generations.own(folder)
    if (own / "current").is_symlink():
        for name in ("a", "b"):
            shutil.rmtree(own / name, ignore_errors=True)
        with contextlib.suppress(FileNotFoundError):
            os.utime(own / "store")
        (own / "current").unlink()
