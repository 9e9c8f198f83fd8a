"""Runs other programs: quietly, with their last words on failure, and stopped when we stop."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor

from spack_repo.jax_rocm.common.errors import NO_SPACE_CURE, JaxSetupError

Command = Sequence["str | os.PathLike[str]"]

_NO_SPACE = r"No space left on device|Disk quota exceeded"

#: In a worker of `_side_by_side`, `stop` is the event that ends its programs.
_thread = threading.local()


@contextlib.contextmanager
def side_by_side(workers: int) -> Iterator[ThreadPoolExecutor]:
    """A pool whose programs end at once if the block fails or is interrupted."""
    stop = threading.Event()
    with ThreadPoolExecutor(
        workers, initializer=setattr, initargs=(_thread, "stop", stop)
    ) as pool:
        try:
            yield pool
        except BaseException:
            stop.set()
            raise


def isolated(**changes: str) -> dict[str, str]:
    """This environment, without what would add packages to a Python or to Spack's view of it."""
    dropped = ("PYTHONPATH", "PYTHONHOME", "SPACK_ENV", "PIP_TARGET", "PIP_PREFIX", "PIP_USER")
    kept = {name: value for name, value in os.environ.items() if name not in dropped}
    return {**kept, **changes}


def _output(child: subprocess.Popen[str], timeout: float | None) -> tuple[str, str]:
    start, stop = time.monotonic(), getattr(_thread, "stop", threading.Event())
    try:
        while not stop.is_set():
            with contextlib.suppress(subprocess.TimeoutExpired):
                return child.communicate(timeout=0.1)
            if timeout and time.monotonic() - start > timeout:
                raise subprocess.TimeoutExpired(child.args, timeout)
        raise CancelledError
    finally:
        # As Ctrl-C would, so that it can undo what it has begun.
        child.send_signal(signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(2)
        child.kill()


def run(
    command: Command,
    fault: str,
    cure: str,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    cwd: str | None = None,
) -> str:
    """A program's output. If it fails, an error with `fault`, what it said, and `cure`."""
    try:
        with subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            env=isolated() if env is None else env,
            cwd=cwd,
        ) as child:
            output, errors = _output(child, timeout)
    except OSError as error:
        raise JaxSetupError(fault, f"cannot run {command[0]}: {error.strerror}", cure) from None
    except subprocess.TimeoutExpired:
        raise JaxSetupError(fault, f"no answer in {timeout:.0f} seconds", cure) from None
    if not child.returncode:
        return output
    if full := re.search(_NO_SPACE, errors + output):
        raise JaxSetupError(fault, f"a disk is full: {full.group()}", NO_SPACE_CURE)
    lines = (errors.strip() or output.strip()).splitlines()
    said = [line for line in lines if line.strip() and not line.startswith("WARNING")]
    raise JaxSetupError(fault, *(f"| {line}" for line in said[-15:]), cure)
