"""Finds and removes what `spack-jax install` has put into the store and no folder uses."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.common.messages import progress
from spack_repo.jax_rocm.table.entries import File

from ..host import downloads
from ..resolve.spec import JAX, library_packages
from ..rocm_fetch import download
from ..spack_driver.command import Spack, spacks_with_stores
from . import register, store
from .record import find_record


class _Prefix(NamedTuple):
    name: str
    digest: str
    path: str
    #: The venv that it was installed on top of.
    venv: str


@dataclass
class Garbage:
    #: Folders that have been deleted.
    gone: list[Path] = field(default_factory=list)
    entries: list[Path] = field(default_factory=list)
    prefixes: list[tuple[Spack, list[_Prefix]]] = field(default_factory=list)
    #: Archives of ROCm that were never unpacked count as these too.
    wheels: list[Path] = field(default_factory=list)

    @property
    def paths(self) -> list[Path]:
        of_spack = (Path(prefix.path) for _, some in self.prefixes for prefix in some)
        return [*of_spack, *self.entries, *self.wheels]


def _is_deleted(folder: Path) -> bool:
    """A folder whose parent is missing too may lie on a disk that is not mounted here."""
    with contextlib.suppress(OSError):
        siblings = os.listdir(folder.parent)
        return folder.name not in siblings or not os.listdir(folder)
    return False


def _uses(folder: Path, last_seen: list[str]) -> list[str]:
    with contextlib.suppress(OSError, JaxSetupError):
        if record := find_record(folder):
            return record.uses
    progress(f"cannot read {folder}, so what it used stays; `gc --forget` gives that up")
    return last_seen


def _prefixes(spack: Spack) -> Iterator[_Prefix]:
    fields = "{name}\t{hash}\t{prefix}\t{^python-venv.prefix}"
    fault, cure = "Spack cannot list its store", "mend it; nothing was removed"
    # It fails if nothing matches, so first see whether anything does.
    if "python-venv" in spack.run(fault, cure, "find", "--format", "{name}").split():
        listing = spack.run(fault, cure, "find", "--format", fields, "^python-venv")
        yield from (_Prefix(*line.split("\t")) for line in listing.splitlines() if "\t" in line)


def _cached_wheels(prefixes: Iterable[str | Path]) -> set[Path]:
    receipts = (wheel.receipt for prefix in prefixes for wheel in store.wheels_in(Path(prefix)))
    return {downloads.cached(File("", receipt.sha256, 0)) for receipt in receipts if receipt}


def find(forgotten: Collection[Path]) -> Garbage:
    garbage, used, known = Garbage(), set(), register.known()
    for folder, last_seen in known.items():
        if folder in forgotten or _is_deleted(folder):
            garbage.gone.append(folder)
        else:
            used.update(_uses(folder, last_seen))
    # What Spack installed on top of one of these, it installed for us. In format 1 that was the
    # folder's own venv.
    venvs = {str(folder / "venv") for folder in known}
    for spack in spacks_with_stores():
        unused = []
        for prefix in _prefixes(spack):
            is_ours = prefix.venv in venvs or Path(prefix.venv).parent == store.shared_store()
            is_wheel = prefix.name.startswith(JAX) or prefix.name in library_packages()
            if is_ours and is_wheel and prefix.path not in used:
                unused.append(prefix)
            elif Path(prefix.path, ".spack").is_dir():  # no external
                used.update([prefix.path, prefix.venv])
        if unused:
            garbage.prefixes.append((spack, unused))
    garbage.entries = [entry for entry in store.store_entries() if str(entry) not in used]
    wheels = _cached_wheels(garbage.paths) - _cached_wheels(used)
    garbage.wheels = sorted([*filter(Path.exists, wheels), *download.unfinished()])
    return garbage


def remove(garbage: Garbage) -> None:
    for spack, prefixes in garbage.prefixes:
        specs = (f"/{prefix.digest}" for prefix in prefixes)
        cure = "uninstall what needs it, then run this again"
        spack.run("Spack keeps a JAX that no folder uses", cure, "uninstall", "-y", *specs)
    for entry in garbage.entries:
        shutil.rmtree(entry)
    for wheel in garbage.wheels:
        wheel.unlink()
    for folder in garbage.gone:
        register.forget(folder)
    # The next install asks the index for the newest NumPy again.
    downloads.forget_resolutions()
