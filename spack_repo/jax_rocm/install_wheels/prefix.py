"""Moves staged wheels into a prefix: all of them, or none."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from ..common import files, locks
from .ownership import installed_in, outermost, recorded, units, with_folders

WORK = ".spack-jax-work"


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

    def _plan(self) -> tuple[list[str], list[str]]:
        """What leaves the prefix, and what enters it."""
        staged, present = installed_in(self.stage), installed_in(self.prefix)
        names = {each.name for each in staged}
        replaced = [each for each in present if each.name in names]
        staying = (recorded(each, self.prefix) for each in present if each.name not in names)
        of_others = with_folders({path for paths in staying for path in paths})

        new = {unit for each in staged for unit in units(each, self.stage, of_others)}
        old = {unit for each in replaced for unit in units(each, self.prefix, of_others)}
        # lib64 is often a link to lib, so one folder may go by two names.
        leaving = {
            (self.prefix / unit).parent.resolve() / os.path.basename(unit): unit
            for unit in outermost((old - of_others) | new)
            if os.path.lexists(self.prefix / unit)
        }
        return sorted(leaving.values()), outermost(new)

    def commit(self) -> None:
        leaving, entering = self._plan()
        moves = [(unit, f"{WORK}/old/{number}") for number, unit in enumerate(leaving)]
        moves += [(f"{WORK}/new/{unit}", unit) for unit in entering]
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
                    # Noted first, since Ctrl-C may come between the two lines.
                    done.append((source, target))
                    source.rename(target)
        except BaseException:
            for source, target in reversed(done):
                if os.path.lexists(target):
                    target.rename(source)
            for folder in filter(Path.exists, made):
                folder.rmdir()
            self._journal.unlink()
            raise
        # Python would import an emptied folder as a package.
        for name, _ in moves:
            with contextlib.suppress(OSError):
                os.removedirs((self.prefix / name).parent)
        self._journal.unlink()

    @contextlib.contextmanager
    def begun(self) -> Iterator["Transaction"]:
        """Hold the prefix, once the work of a killed run is finished or thrown away."""
        with locks.locked(self.prefix):
            if self._journal.exists():
                self._apply(json.loads(self._journal.read_text()))
            self._discard()
            try:
                yield self
            finally:
                self._discard()

    def _discard(self) -> None:
        if not self._journal.exists():
            shutil.rmtree(self._work, ignore_errors=True)
