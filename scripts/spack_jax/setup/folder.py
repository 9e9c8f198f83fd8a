"""An install folder. A change is built beside it and checked, and only then switched to."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm import files, table
from spack_repo.jax_rocm.errors import JaxSetupError, progress
from spack_repo.jax_rocm.fit._libraries import earned_bounds
from spack_repo.jax_rocm.table import File

from .. import _home, process, tools
from . import _checkup, _contents, _engines, _place, _register, _state, _store, _switch, _venv
from ._state import STATE as STATE
from ._state import State
from .plan import Plan


def _asked(plan: Plan, folder: Path) -> dict[str, Any]:
    rocm = [plan.rocm.version, *plan.rocm.roots] if plan.rocm else None
    return {"spec": plan.request.text, "rocm": rocm, "python": plan.python.key, "dir": str(folder)}


def _is_same_jax(one: State, other: State) -> bool:
    return (one.wheels, one.asked.get("rocm")) == (other.wheels, other.asked.get("rocm"))


def _is_in_store(state: State) -> bool:
    base = Path(state.base)
    of_base = _store.receipts_in(base)
    needed = [tools.venv_python(base)]
    if state.engine == "spack":
        needed += [Path(state.entry, "spack.yaml"), Path(state.entry, "spack.lock")]
    return (
        state.format == _state.FORMAT
        and len(of_base) == len(state.dependencies)
        and all(map(Path.exists, needed))
        and all(map(_store.is_whole, [*of_base, *map(Path, state.receipts)]))
    )


class Folder:
    """Make it while holding the folder's lock. With no `dependencies`, pip chooses NumPy."""

    def __init__(self, path: Path, plan: Plan, dependencies: Sequence[File] = ()) -> None:
        self.path, self._plan = path, plan
        self.venv = path / "venv"
        self._state = _state.read(path)
        self._wanted = State(
            asked=_asked(plan, path),
            wheels=list(map(str, plan.releases)),
            python=os.path.realpath(plan.python.executable),
            variables=plan.variables,
            bounds=earned_bounds(table.load(), plan.jax.version),
            dependencies=[[file.name, file.sha256, file.size] for file in dependencies],
        )

    @property
    def installed(self) -> list[str]:
        return list(self._state.wheels)

    def _matches(self, state: State, engine: str) -> bool:
        wanted = self._wanted
        return (
            _is_same_jax(state, wanted)
            and state.asked["python"] == wanted.asked["python"]
            and engine in ("auto", state.engine)
            and wanted.dependencies in ([], state.dependencies)
        )

    def is_current(self, engine: str) -> bool:
        """Whether the same request has been met, and its files are still as they were."""
        state = self._state
        return (
            (state.asked, state.bounds) == (self._wanted.asked, self._wanted.bounds)
            and self._matches(state, engine)
            and _venv.is_whole(self.venv)
            and not _venv.in_the_way(self.venv, self._plan)
            and _is_in_store(state)
            and _contents.are_whole(self.path, state)
            and _venv.is_held(self.venv, state.sites)
        )

    def _require_same_place(self) -> None:
        """Anything else would need a new venv, and the old one holds the user's packages."""
        other = None
        if not _venv.suits(self.venv, self._plan.python):
            other = "another Python"
        elif self.installed and self._state.asked["dir"] != str(self.path):
            other = f"another path, {self._state.asked['dir']}"
        if other:
            raise JaxSetupError(
                f"{self.path} was made for {other}", "remove it, or name another --dir"
            )

    def _inherited(self) -> list[str]:
        if self._state.format == _state.FORMAT and self.installed:
            return self._state.inherited
        return _venv.put_there_by_format_1(self.venv, self._plan)

    def _ours_in_the_way(self, inherited: Sequence[str]) -> list[Path]:
        found = _venv.in_the_way(self.venv, self._plan)
        theirs = [path.stem.split("-", 1) for path in found if path.name not in inherited]
        if theirs:
            command = [str(tools.venv_python(self.venv)), "-m", "pip", "uninstall"]
            raise JaxSetupError(
                f"{self.venv} has its own {', '.join(map(' '.join, theirs))}",
                f"that would hide what {self._plan.jax} needs, which comes from the store",
                f"remove it with `{shlex.join(command + [name for name, _ in theirs])}`",
            )
        return found

    def _warn_of_own_libraries(self) -> None:
        for path in _venv.outside_of(self.venv, self._wanted.bounds):
            name, _, version = path.stem.partition("-")
            command = [str(tools.venv_python(self.venv)), "-m", "pip", "install", name]
            progress(
                f"warning: {self.venv} has its own {name} {version}, which has not passed a trial "
                f"on {self._plan.jax}; afterwards, `{shlex.join(command)}` takes one that has"
            )

    def _built(self, engine: str) -> State:
        """What the folder has or last had, if that will do. Else the store is filled or mended."""
        old = self._state
        if engine == "auto" and self.installed:
            engine = old.engine
        known = next((s for s in (old, old.before) if self._matches(s, engine)), self._wanted)
        if known.receipts and _is_in_store(known):
            return dataclasses.replace(known, asked=self._wanted.asked, bounds=self._wanted.bounds)
        wheels = [File(*each) for each in self._wanted.dependencies or known.dependencies]
        store = _place.store_without_spack(self.path, self._plan)
        if known.engine == "venv" and known.base:  # mend it where it is
            store = Path(known.base).parent
        build = _engines.carry_out(self._plan, engine, wheels, store)
        return dataclasses.replace(
            self._wanted,
            engine=build.engine,
            receipts=list(map(str, build.receipts)),
            dependencies=[[file.name, file.sha256, file.size] for file in build.dependencies],
            base=str(build.base),
            entry=str(build.entry),
        )

    def _try(self, state: State, with_the_users_packages: bool) -> str:
        """Check a state in a venv of its own, while the user's is made."""
        trial, sites = _switch.fresh(self.path, "trial"), state.sites
        if with_the_users_packages:
            sites = [*map(str, self.venv.glob("lib/python*/site-packages")), *sites]
        with process._side_by_side(1) as pool:
            making = pool.submit(_venv.make_or_mend, self.venv, self._plan.python)
            tools._venv(self._plan.python, trial, "--without-pip")
            files.write_text(tools.site_packages(trial) / _venv.POINTER, _venv.pointer(sites))
            result = _checkup.run(self._plan, trial, state.receipts)
            making.result()
        return result

    def _switch_to(self, new: State, in_the_way: Sequence[Path]) -> None:
        old = self._state
        # Both, since either may be the one in use if this run ends here.
        _register.add(self.path, [*old.uses, *new.uses])
        with _venv.switching(self.venv, new.sites):
            if in_the_way:
                _contents.write(self.path, old, new, is_first=True)
                _venv.remove(self.venv, in_the_way)
                old = new
            _contents.write(self.path, old, new, is_first=False)
            self._state = new
        _register.add(self.path, new.uses)
        for entry in _switch.own(self.path).glob("store/*"):
            if str(entry) not in new.uses:
                shutil.rmtree(entry)

    def _give_up(self, had_venv: bool) -> None:
        """After a first install that failed, remove what we made and nothing else."""
        if had_venv or _switch.current(self.path).exists():
            return
        shutil.rmtree(self.venv, ignore_errors=True)
        _contents.remove_links(self.path)
        shutil.rmtree(_switch.own(self.path))
        # Left empty, it tells the next run that the user's files came after us.
        if set(os.listdir(self.path)) - {files.LOCK}:
            _switch.own(self.path).mkdir()

    def fill(self, engine: str) -> str:
        """Returns what the first `jax.jit` and the libraries' first steps printed."""
        _place.require_usable(self.path)
        self._require_same_place()
        old, inherited, had_venv = self._state, self._inherited(), self.venv.exists()
        in_the_way = self._ours_in_the_way(inherited)
        self._warn_of_own_libraries()
        _switch.own(self.path).mkdir(exist_ok=True)
        try:
            with _home.in_use():
                new, previous = self._built(engine), old.previous
                if self.installed and not _is_same_jax(old, new):
                    previous = {**vars(old), "previous": {}}
                new = dataclasses.replace(new, inherited=inherited, previous=previous)
                result = self._try(new, with_the_users_packages=had_venv and not in_the_way)
                self._switch_to(new, in_the_way)
        except BaseException:
            with contextlib.suppress(OSError):
                self._give_up(had_venv)
            raise
        finally:
            shutil.rmtree(_switch.own(self.path) / "trial", ignore_errors=True)
        return result
