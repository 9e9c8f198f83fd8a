"""Asks the system's loader whether libraries load, and explains why not.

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

from .. import components, layout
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

    def explain(self) -> list[str]:
        """The cause and the cure."""
        if self.missing:
            return [
                f"missing: {components.describe(self.missing)}",
                "install it, or use a release that has it; `spack-jax versions` lists what fits",
            ]
        cause = self.error.replace(os.path.dirname(self.library) + os.sep, "")
        if self.needs_newer_system:
            return [
                cause,
                "this system's glibc or libstdc++ is older than the wheel needs",
                "use a newer system or JAX release, or build from source with build_system=bazel",
            ]
        return [cause, "use the release it was built on; `spack-jax versions` lists what fits"]

    @property
    def rocm_libraries(self) -> list[str]:
        return [path for path in self.mapped if components.rocm_owner(os.path.basename(path))]


def is_library(path: str) -> bool:
    return bool(re.search(r"\.so(\.\d+)*$", path))


def rocm_of(library: str) -> layout.Toolkit | None:
    """The ROCm that a library's file lies in, if a folder above it says."""
    for folder in Path(library).parents:
        if str(Path(library).parent) in map(
            os.path.realpath, layout.library_folders([str(folder)])
        ):
            version = layout.stated_version("rocm", str(folder))
            if version:
                return layout.Toolkit("rocm", version, (str(folder),))
    return None


def clean_environment() -> dict[str, str]:
    """Nothing that steers the loader, but for the folder that Python needs to start."""
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    kept = [f for f in folders if f and glob.glob(os.path.join(glob.escape(f), "libpython3*"))]
    return {"LC_ALL": "C.UTF-8", **({"LD_LIBRARY_PATH": os.pathsep.join(kept)} if kept else {})}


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
