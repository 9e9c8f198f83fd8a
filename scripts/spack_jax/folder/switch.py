"""Changes all of a folder's files in one step.

Each is a link into `.spack-jax/current`, which is a link to one of two sides. The other side is
written, and then that one link is replaced. A node whose NFS cache still has the old link finds
the old side whole.
"""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from spack_repo.jax_rocm.common import files


def own(folder: Path) -> Path:
    return folder / ".spack-jax"


def current(folder: Path) -> Path:
    return own(folder) / "current"


def fresh(folder: Path, name: str) -> Path:
    """An empty folder among our own."""
    path = own(folder) / name
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    return path


def _link(folder: Path, place: Path, target: str) -> None:
    if not place.is_symlink() or os.readlink(place) != target:
        made = fresh(folder, "link") / "link"
        made.symlink_to(target)
        made.replace(place)
        made.parent.rmdir()


def _lead_to_current(folder: Path, place: Path) -> None:
    _link(folder, place, os.path.relpath(current(folder) / place.name, place.parent.resolve()))


def _adopt(folder: Path, place: Path) -> None:
    """Turn a plain file into a link to the same text. Editors and format 1 leave such files."""
    if not current(folder).exists():
        _link(folder, current(folder), fresh(folder, "b").name)
    with files.replacing(current(folder) / place.name) as copy:
        shutil.copyfile(place, copy)
    _lead_to_current(folder, place)


def switch_files(folder: Path, texts: Mapping[str, str], places: list[Path]) -> None:
    """Each place then reads as the text of its name, or is gone if there is none."""
    if current(folder).is_dir() and not current(folder).is_symlink():  # a copy followed the link
        shutil.rmtree(current(folder))
    for place in places:
        if place.is_file() and not place.is_symlink():
            _adopt(folder, place)
    side = fresh(folder, "b" if current(folder).resolve().name == "a" else "a")
    for name, text in texts.items():
        with open(side / name, "w", encoding="utf-8") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
    # A link to a file that the old side lacks reads as no file.
    for place in places:
        if place.name in texts:
            _lead_to_current(folder, place)
    _link(folder, current(folder), side.name)
    for place in places:
        if place.is_symlink() and not place.exists():
            place.unlink()
