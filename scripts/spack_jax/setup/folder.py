"""The folder that `spack-jax install` fills: whether it is up to date, and may be changed."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm import files
from spack_repo.jax_rocm._distributions import project_of
from spack_repo.jax_rocm.errors import JaxSetupError, progress
from spack_repo.jax_rocm.wheels._ownership import listed, lost

from .. import tools
from . import _activation, _engines, _state
from ._state import STATE as STATE
from ._state import State
from .plan import Plan


def _asked(plan: Plan, folder: Path) -> dict[str, Any]:
    rocm = [plan.rocm.version, *plan.rocm.roots] if plan.rocm else None
    return {"spec": plan.request.text, "rocm": rocm, "python": plan.python.key, "dir": str(folder)}


def _empty(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif path.name != files.LOCK:
            path.unlink()


class Folder:
    """Make it while holding the folder's lock."""

    def __init__(self, path: Path, plan: Plan) -> None:
        self.path, self._plan = path, plan
        self.venv = path / "venv"
        self._was_empty = not set(os.listdir(path)) - {files.LOCK}
        self._state = State() if self._was_empty else _state.read(path)

    @property
    def installed(self) -> list[str]:
        return list(self._state.wheels)

    def is_current(self, engine: str) -> bool:
        """Whether the same request has been met, and its files are still there."""
        state = self._state
        needed = [self.path / _activation.ACTIVATE, tools.venv_python(self.venv)]
        return (
            bool(state.receipts)
            and state.asked == _asked(self._plan, self.path)
            and engine in ("auto", state.engine)
            and all(path.exists() for path in needed)
            and not self._damaged()
        )

    def _damaged(self) -> list[str]:
        """The Spack packages of the wheels that have lost a file."""
        found = []
        for receipt in map(Path, self._state.receipts):
            dist_info = receipt.parent
            paths = [str(receipt), str(dist_info / "RECORD")]
            if not lost(paths):
                paths = listed(Path(paths[1]).read_text("utf-8", "replace"), str(dist_info.parent))
            if lost(paths):
                found.append(project_of(dist_info.name.partition("-")[0]).package)
        return found

    def _made_for_another(self, engine: str) -> str | None:
        """What would need a new venv. The old one may hold the user's own packages by now."""
        state, plugin = self._state, self._plan.plugin
        if state.asked["python"] != self._plan.python.key:
            return "another Python"
        if state.asked["dir"] != str(self.path):
            return f"another path, {state.asked['dir']}"
        if engine != state.engine:
            return f"--engine {state.engine}"
        if engine == "venv" and state.plugin and state.plugin != (plugin and plugin.name):
            return "another ROCm major"
        return None

    def fill(self, engine: str) -> None:
        plan = self._plan
        if self.installed:
            if engine == "auto":
                engine = self._state.engine
            if other := self._made_for_another(engine):
                raise JaxSetupError(
                    f"{self.path} was made for {other}", "remove it, or name another --dir"
                )
        damaged = self._damaged()
        if damaged:
            progress(f"mending {', '.join(damaged)}: some files are gone")
        _state.write(self.path, self._state)
        try:
            is_new = not self.installed
            result = _engines.carry_out(plan, engine, self.path, self.venv, is_new, damaged)
        except BaseException:
            if self._was_empty:
                _empty(self.path)
            raise
        _activation.write(self.path, self.venv, plan.variables)
        self._state = State(
            asked=_asked(plan, self.path),
            engine=result.engine,
            wheels=list(map(str, plan.releases)),
            receipts=list(map(str, result.receipts)),
        )
        _state.write(self.path, self._state)
