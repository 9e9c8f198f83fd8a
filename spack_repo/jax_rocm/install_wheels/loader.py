"""Asks the system's loader whether libraries load.

Importing JAX proves nothing: it skips the plugin where it counts no GPU, and it swallows the
import errors of kernel modules.
"""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..common import JaxSetupError
from . import load_probe

TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Load:
    library: str
    error: str = ""
    mapped: list[str] = field(default_factory=list)

    @property
    def missing(self) -> str | None:
        match = re.match(r"([^/\s]+): cannot open shared object file", self.error)
        return match.group(1) if match else None

    @property
    def needs_newer_system(self) -> bool:
        """Some wheels use newer libstdc++ symbols than their tag, or version table, admits."""
        return bool(
            re.search(r"`(GLIBC|GLIBCXX|CXXABI)_|undefined symbol: _Z[A-Z]{0,3}St", self.error)
        )


def _serves_python(folder: str) -> bool:
    """Whether this Python has taken a library from a folder, as it may libpython and libffi."""
    mapped = load_probe.mapped()
    libraries = glob.glob(os.path.join(glob.escape(folder), "lib*.so*"))
    return any(os.path.realpath(path) in mapped for path in libraries)


def clean_environment() -> dict[str, str]:
    """Nothing that steers the loader, but for the folders that Python itself needs."""
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    kept = [folder for folder in folders if folder and _serves_python(folder)]
    environment = {"LC_ALL": "C.UTF-8"}
    if kept:
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(kept)
    return environment


def load(
    groups: Sequence[Sequence[Path]],
    environment: Mapping[str, str] | None = None,
    imports: Sequence[str] = (),
    after: Sequence[Path] = (),
    shared: Sequence[Path] = (),
) -> list[Load]:
    """Load each group of libraries in a fresh process.

    That process has first imported what it can of `imports`, and loaded `after`. A library that
    is loaded already wins over any RPATH, so this order can decide the answer. The groups may
    use the symbols of `shared` without linking them.
    """
    request = {"imports": imports, "first": after, "shared": shared, "groups": groups}
    with subprocess.Popen(
        [sys.executable, *(["-B"] if imports else ["-I", "-S"]), load_probe.__file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=clean_environment() if environment is None else environment,
        start_new_session=True,
    ) as probe:
        try:
            text = json.dumps(request, default=str)
            output, errors = probe.communicate(text.encode(), TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            output, errors = b"", f"it took over {TIMEOUT_SECONDS} seconds".encode()
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(probe.pid, signal.SIGKILL)
    loads = [Load(**json.loads(line)) for line in output.splitlines()]
    if len(loads) != len(groups):
        raise JaxSetupError(
            "the load check did not finish",
            errors.decode(errors="replace").strip()[-500:],
            f"check that `{sys.executable} -c 'import {', '.join(['ctypes', *imports])}'` works",
        )
    return loads
