"""Moves staged wheels into a prefix: all of them, or none."""

from __future__ import annotations

import contextlib
import csv
import json
import os
import shutil
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

from .. import files
from ..errors import JaxSetupError
from ..naming import normalize, parse_name
from .archive import Wheel

WORK = ".spack-jax-work"

#: Folders that several distributions fill.
_SHARED = ("jax_plugins", "__pycache__")


def scheme_of(prefix: Path) -> dict[str, str]:
    name = "nt" if os.name == "nt" else "posix_prefix"
    paths = sysconfig.get_paths(name, vars={"base": str(prefix), "platbase": str(prefix)})
    return {
        **{key: paths[key] for key in ("purelib", "platlib", "scripts", "data")},
        "headers": str(prefix / "include"),
    }


def _sites(prefix: Path) -> set[Path]:
    scheme = scheme_of(prefix)
    return {Path(scheme[key]) for key in ("purelib", "platlib")}


def installed(prefix: Path) -> dict[Path, str]:
    """The .dist-info folder and the name of each JAX wheel in a prefix."""
    folders = (folder for site in _sites(prefix) for folder in site.glob("*.dist-info"))
    names = {folder: normalize(folder.name.split("-")[0]) for folder in folders}
    return {folder: name for folder, name in names.items() if parse_name(name)}


def _units(dist_info: Path, prefix: Path) -> set[Path]:
    """The largest folders, and the loose files, that belong to one distribution alone."""
    site, units = dist_info.parent, {dist_info}
    with contextlib.suppress(FileNotFoundError):
        text = (dist_info / "RECORD").read_text("utf-8", "replace")
        for row in filter(None, csv.reader(text.splitlines())):
            path = Path(os.path.normpath(site / row[0]))
            if site in path.parents:
                parts = path.relative_to(site).parts
                units.add(site.joinpath(*parts[: 2 if parts[0] in _SHARED else 1]))
            elif prefix in path.parents and not path.is_dir():
                units.add(path)
    return {unit.relative_to(prefix) for unit in units if unit.name not in _SHARED}


class Transaction:
    """Wheels are staged inside the prefix, so that each later step is a rename.

    The renames are written down before the first is made. A run that finds such a journal
    finishes it, and one that finds a stage without it throws the stage away.
    """

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        self._work = prefix / WORK
        self.stage = self._work / "new"
        self._journal = self._work / "journal.json"

    def refuse_other_plugins(self, wheels: Iterable[Wheel]) -> None:
        """With two, JAX takes the runtime of one and the kernels of the other."""
        for wheel in (wheel for wheel in wheels if wheel.project.gpu):
            for name in installed(self.prefix).values():
                other = parse_name(name)
                if other and other.gpu == wheel.project.gpu and other.major != wheel.project.major:
                    raise JaxSetupError(
                        f"{self.prefix} holds {name}, which cannot stand beside {wheel.name}",
                        "use another prefix, or uninstall that plugin and its pjrt",
                    )

    def commit(self) -> None:
        staged = installed(self.stage)
        new = {unit for folder in staged for unit in _units(folder, self.stage)}
        replaced = [f for f, name in installed(self.prefix).items() if name in staged.values()]
        old = new.union(*(_units(folder, self.prefix) for folder in replaced))
        # lib64 is often a link to lib, so one folder may go by two names.
        present = {
            (self.prefix / unit).parent.resolve() / unit.name: unit
            for unit in old
            if os.path.lexists(self.prefix / unit)
        }
        moves = [(str(unit), f"{WORK}/old/{n}") for n, unit in enumerate(sorted(present.values()))]
        moves += [(f"{WORK}/new/{unit}", str(unit)) for unit in sorted(new)]
        files.write_text(self._journal, json.dumps(moves))
        self._apply(moves)

    def _apply(self, moves: list[tuple[str, str]]) -> None:
        done: list[tuple[Path, Path]] = []
        made: list[Path] = []
        try:
            for source, target in ((self.prefix / a, self.prefix / b) for a, b in moves):
                if os.path.lexists(source) and not os.path.lexists(target):
                    made = [folder for folder in target.parents if not folder.exists()] + made
                    target.parent.mkdir(parents=True, exist_ok=True)
                    source.rename(target)
                    done.append((source, target))
        except BaseException:
            for source, target in reversed(done):
                target.rename(source)
            for folder in filter(Path.exists, made):
                folder.rmdir()
            self._journal.unlink()
            raise
        self._journal.unlink()

    def recover(self) -> None:
        if self._journal.exists():
            self._apply(json.loads(self._journal.read_text()))
        self.discard()

    def discard(self) -> None:
        if not self._journal.exists():
            shutil.rmtree(self._work, ignore_errors=True)


@contextlib.contextmanager
def transaction(prefix: Path) -> Iterator[Transaction]:
    with files.locked(prefix):
        work = Transaction(prefix)
        work.recover()
        try:
            yield work
        finally:
            work.discard()
