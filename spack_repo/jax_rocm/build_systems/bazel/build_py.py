"""Runs build.py, and logs what it says."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Dict, Iterator, Sequence

from ...common import locks
from ...common.errors import JaxSetupError, without_secrets
from .output import failure_lines, find_wheel
from .program import Bazel
from .settings import shared_folder, startup_options


class Build:
    """One run of build.py, from the folder that holds `build/`."""

    def __init__(self, folder: str, stage: str, bazel: Bazel, env: Dict[str, str]) -> None:
        self._folder, self._stage, self._bazel, self._env = Path(folder), stage, bazel, env
        self.output = Path(stage, "dist")
        self.log = Path(stage, "build-py.log")

    def _fault(self, fault: str, *details: str) -> JaxSetupError:
        return JaxSetupError(fault, *details, f"the log is {self.log}")

    def _call(self, command: Sequence[str]) -> int:
        with self.log.open("ab") as log, subprocess.Popen(
            command,
            cwd=self._folder,
            env=self._env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            log.write(os.fsencode(f"$ {' '.join(map(without_secrets, command))}\n"))
            for raw in process.stdout or ():
                # Bazel and build.py repeat their options, and a cache's URL may hold a password.
                line = os.fsencode(without_secrets(os.fsdecode(raw))) if b"@" in raw else raw
                log.write(line)
                log.flush()
                sys.stdout.write(line.decode("ascii", "replace").replace("\ufffd", "?"))
        return process.returncode

    def make_git_checkout(self) -> None:
        identity = ["-c", "user.name=Spack", "-c", "user.email=spack@localhost"]
        commit = [*identity, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "-nm", "Spack"]
        if (self._folder / ".git").exists():
            return
        if self._call(["git", "init", "--quiet"]) or self._call(["git", *commit]):
            raise self._fault("git could not make a checkout, which this build.py needs")

    @contextlib.contextmanager
    def _server(self) -> Iterator[None]:
        """Stop Bazel's server in the end, and leave a shared folder empty for the next build."""
        shared = shared_folder(self._stage)
        bazel = [self._bazel.path, *self._bazel.startup_options, *startup_options(self._stage)]
        with locks.locked(Path(shared)) if shared else contextlib.ExitStack():
            try:
                yield
            finally:
                self._call([*bazel, *(["clean", "--expunge"] if shared else ["shutdown"])])

    def run(self, python: str, arguments: Sequence[str]) -> None:
        shutil.rmtree(self.output, ignore_errors=True)
        bazel = self._bazel.path
        # build.py answers a Bazel that does not run by downloading another.
        if not os.access(bazel, os.X_OK) or self._call([bazel, "--version"]):
            raise self._fault(f"{bazel} does not run", "correct Spack's bazel package")
        start = self.log.stat().st_size
        with self._server():
            status = self._call([python, "build/build.py", *arguments])
            if status:
                lines = (f"| {line}" for line in failure_lines(self.log, start))
                raise self._fault(f"build.py failed with status {status}", *lines)
            # Some releases leave their wheels in Bazel's own folder.
            self.output.mkdir(exist_ok=True)
            for wheel in self._folder.glob("bazel-bin/jaxlib/tools/dist/*.whl"):
                if not (self.output / wheel.name).exists():
                    shutil.copyfile(wheel, self.output / wheel.name)

    def wheel(self, name: str, version: str) -> Path:
        """The wheel that the build was for."""
        return find_wheel(self.output, name, version, self.log)
