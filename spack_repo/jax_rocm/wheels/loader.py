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

from .. import _released
from ..errors import JaxSetupError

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


def is_library(path: str) -> bool:
    return bool(re.search(r"\.so(\.\d+)*$", path))


def clean_environment() -> dict[str, str]:
    """Nothing that steers the loader, but for the folder that Python needs to start."""
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    kept = [f for f in folders if f and glob.glob(os.path.join(glob.escape(f), "libpython3*"))]
    environment = {"LC_ALL": "C.UTF-8"}
    if kept:
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(kept)
    return environment


def load(
    groups: Sequence[Sequence[Path]],
    python: str = sys.executable,
    environment: Mapping[str, str] | None = None,
) -> list[Load]:
    """Load each group of libraries in a fresh process."""
    with subprocess.Popen(
        [python, "-I", "-S", Path(__file__).with_name("load_probe.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=clean_environment() if environment is None else environment,
        start_new_session=True,
    ) as probe:
        try:
            request = json.dumps([list(map(str, group)) for group in groups]).encode()
            output, errors = probe.communicate(request, TIMEOUT_SECONDS)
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
            f"check that `env -i {python} -c 'import ctypes'` works",
        )
    return loads


_released.keep(__name__)
