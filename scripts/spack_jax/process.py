"""Runs other programs: quietly, with signs of life, and with their last words on failure."""

from __future__ import annotations

import contextlib
import os
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence

from spack_repo.jax_rocm.errors import JaxSetupError, progress

Command = Sequence["str | os.PathLike[str]"]

_HEARTBEAT_SECONDS = 10


@contextlib.contextmanager
def step(title: str) -> Iterator[None]:
    """Announce a step, and say now and then that it is still going."""
    done, start = threading.Event(), time.monotonic()

    def beat() -> None:
        while not done.wait(_HEARTBEAT_SECONDS):
            progress(f"  still {title} ({time.monotonic() - start:.0f} s)")

    progress(title)
    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def isolated(**changes: str) -> dict[str, str]:
    """This environment, without what would add packages to a Python or to Spack's view of it."""
    dropped = ("PYTHONPATH", "PYTHONHOME", "SPACK_ENV", "PIP_TARGET", "PIP_PREFIX", "PIP_USER")
    kept = {name: value for name, value in os.environ.items() if name not in dropped}
    return {**kept, **changes}


def run(
    command: Command,
    fault: str,
    cure: str,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> str:
    """A program's output. If it fails, an error with `fault`, what it said, and `cure`."""
    try:
        result = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            env=isolated() if env is None else env,
            timeout=timeout,
        )
    except OSError as error:
        raise JaxSetupError(fault, f"cannot run {command[0]}: {error.strerror}", cure) from None
    except subprocess.TimeoutExpired:
        raise JaxSetupError(fault, f"no answer in {timeout:.0f} seconds", cure) from None
    if result.returncode:
        lines = (result.stderr.strip() or result.stdout.strip()).splitlines()
        said = [line for line in lines if line.strip() and not line.startswith("WARNING")]
        raise JaxSetupError(fault, *(f"| {line}" for line in said[-15:]), cure)
    return result.stdout
