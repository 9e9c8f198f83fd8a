"""The folder that `spack-jax install` fills: a venv, `activate`, and a record of both."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm import files
from spack_repo.jax_rocm.errors import JaxSetupError, progress
from spack_repo.jax_rocm.wheels import RECEIPT

from .. import ROOT, pinned, process, tools
from . import downloads, spack_engine
from .plan import Plan

STATE = "spack-jax.json"


class Folder:
    """Make it while holding the folder's lock."""

    def __init__(self, path: Path, plan: Plan) -> None:
        self.path, self._plan = path, plan
        self.venv = path / "venv"
        self._was_empty = not set(os.listdir(path)) - {files.LOCK}
        self._state: dict[str, Any] = {}
        if not self._was_empty:
            try:
                self._state = dict(json.loads((path / STATE).read_bytes()))
            except (FileNotFoundError, ValueError, TypeError):
                raise JaxSetupError(
                    f"{path} holds files, and no readable {STATE} from `spack-jax install`",
                    "name an empty or new folder with --dir",
                ) from None
        if self._state.get("format", 1) != 1:
            raise JaxSetupError(f"a newer spack-jax made {path}", "use that, or another --dir")

    @property
    def _asked(self) -> dict[str, Any]:
        plan = self._plan
        rocm = plan.rocm and [plan.rocm.version, *plan.rocm.roots]
        return {
            "spec": plan.request.text,
            "rocm": rocm,
            "python": plan.python.key,
            "dir": str(self.path),
        }

    @property
    def installed(self) -> list[str]:
        return list(self._state.get("wheels", []))

    def is_current(self, engine: str) -> bool:
        """Whether the same request has been met, and its files are still there."""
        receipts = self._state.get("receipts", [])
        needed = [*map(Path, receipts), self.path / "activate", tools.venv_python(self.venv)]
        return (
            bool(receipts)
            and self._state.get("asked") == self._asked
            and engine in ("auto", self._state.get("engine"))
            and all(path.exists() for path in needed)
        )

    def _save(self, **changes: Any) -> None:
        self._state = {"format": 1, **self._state, **changes}
        files.write_text(self.path / STATE, json.dumps(self._state, indent=1) + "\n")

    def _refuse_rebuilding(self, engine: str) -> None:
        """The venv may hold the user's own packages by now, so it is never made anew."""
        before = self._state["asked"]
        plugins = [wheel.split()[0] for wheel in self.installed[2:3]]
        is_other_plugin = plugins not in ([], [r.name for r in self._plan.releases[2:3]])
        differences = {
            "another Python": before["python"] != self._asked["python"],
            f"another path, {before['dir']}": before["dir"] != self._asked["dir"],
            f"--engine {self._state['engine']}": engine != self._state["engine"],
            "another ROCm major": engine == "venv" and is_other_plugin,
        }
        for what in (what for what, differs in differences.items() if differs):
            raise JaxSetupError(
                f"{self.path} was made for {what}", "remove it, or name another --dir"
            )

    def _locate_spack(self, engine: str) -> pinned.Spack | None:
        try:
            return None if engine == "venv" else pinned.locate()
        except pinned.SpackUnavailable as error:
            if engine == "spack":
                raise
            cause = str(error).splitlines()[0]
            progress(f"Spack is out of reach ({cause}), so the same wheels go into a plain venv")
            return None

    def _make_venv(self) -> None:
        with process.step("installing NumPy, SciPy and the rest from wheels"):
            if not self.installed or not tools.venv_python(self.venv).exists():
                tools.make_venv(self._plan.python, self.venv)
            tools.pip(self.venv, "install", *self._plan.requirements)

    def _run_helper(self, tools_venv: Path) -> None:
        plan = self._plan
        with tempfile.TemporaryDirectory() as wheelhouse:
            for file in map(plan.file, plan.releases):
                Path(wheelhouse, file.name).symlink_to(downloads.cached(file))
            arguments = [wheelhouse, f"--prefix={self.venv}"]
            arguments += [f"--rocm={root}" for root in (plan.rocm.roots if plan.rocm else ())]
            with process.step("unpacking, binding and loading the wheels"):
                process.run(
                    [
                        tools.venv_python(tools_venv),
                        "-m",
                        "spack_repo.jax_rocm.wheels",
                        *arguments,
                    ],
                    "the wheels could not be installed",
                    "docs/troubleshooting.md has more",
                    process.isolated(PYTHONPATH=str(ROOT)),
                )

    def _install(self, engine: str) -> tuple[str, list[Path]]:
        """Returns the engine used, and the site-packages folders that hold the wheels."""
        plan, needs = self._plan, list(tools.WHEEL_TOOLS.values())
        with ThreadPoolExecutor(2) as pool:
            venv_made = pool.submit(self._make_venv)
            tools_made = pool.submit(tools.environment, plan.python, "wheel", needs)
            fetched = pool.submit(lambda: downloads.fetch(plan, tools_made.result()))
            spack = self._locate_spack(engine)
            fenced = spack_engine.fence_for(spack, plan) if spack else []
            venv_made.result()
            site = tools.site_packages(self.venv)
            if not spack:
                fetched.result()
                self._run_helper(tools_made.result())
                return "venv", [site]
            settings = spack_engine.manifest(plan, self.venv, tools_made.result(), fenced)
            prefixes = spack_engine.install(spack, settings, self.path, fetched)
        sites = [
            folder for prefix in prefixes for folder in prefix.glob("lib*/python*/site-packages")
        ]
        # Python reads a .pth file in the locale's encoding, so the paths are written in ASCII.
        line = f"import sys; sys.path.extend({ascii(list(map(str, sites)))})\n"
        files.write_text(site / "spack-jax.pth", line)
        return "spack", sites

    def _write_activate(self) -> None:
        lines = ["# Source this file to use JAX.", f". {shlex.quote(f'{self.venv}/bin/activate')}"]
        lines += [f"export {k}={shlex.quote(v)}" for k, v in self._plan.variables.items()]
        files.write_text(self.path / "activate", "\n".join(lines) + "\n")

    def fill(self, engine: str) -> None:
        if self.installed:
            engine = self._state["engine"] if engine == "auto" else engine
            self._refuse_rebuilding(engine)
        self._save()
        try:
            engine, sites = self._install(engine)
        except BaseException:
            for path in self.path.iterdir() if self._was_empty else ():
                if path.is_dir():
                    shutil.rmtree(path, ignore_errors=True)
                elif path.name != files.LOCK:
                    path.unlink()
            raise
        self._write_activate()
        self._save(
            asked=self._asked,
            engine=engine,
            wheels=list(map(str, self._plan.releases)),
            receipts=sorted(str(p) for site in sites for p in site.glob(f"*.dist-info/{RECEIPT}")),
        )
