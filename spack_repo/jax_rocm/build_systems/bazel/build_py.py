"""Runs build.py, and logs what it says."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Dict, Sequence

from ...common.errors import JaxSetupError, without_secrets
from .output import failure_lines, find_wheel


class Build:
    """One run of build.py, from the folder that holds `build/`."""

    def __init__(self, folder: str, stage: str, bazel: str, env: Dict[str, str]) -> None:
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

    def run(self, python: str, arguments: Sequence[str]) -> None:
        shutil.rmtree(self.output, ignore_errors=True)
        # build.py answers a Bazel that does not run by downloading another.
        if not os.access(self._bazel, os.X_OK) or self._call([self._bazel, "--version"]):
            raise self._fault(f"{self._bazel} does not run", "correct Spack's bazel package")
        start = self.log.stat().st_size
        try:
            status = self._call([python, "build/build.py", *arguments])
            if status:
                lines = (f"| {line}" for line in failure_lines(self.log, start))
                raise self._fault(f"build.py failed with status {status}", *lines)
        finally:
            # The server is found by the options that it was started with.
            startup = [a.partition("=")[2] for a in arguments if a.startswith("--bazel_startup")]
            self._call([self._bazel, *(option.strip("'") for option in startup), "shutdown"])

    def wheel(self, name: str, version: str) -> Path:
        """The wheel that the build was for. Some releases leave it in Bazel's own folder."""
        folders = self.output, self._folder / "bazel-bin" / "jaxlib" / "tools" / "dist"
        return find_wheel(folders, name, version, self.log)
