"""SPACK_JAX_HOME: where it is, who is at work in it, and its scratch space."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from spack_repo.jax_rocm.common import files, permissions, user_input
from spack_repo.jax_rocm.common.errors import JaxSetupError

_LOCK = ".in-use"

#: The home may be any folder of the user's, so what we empty has a name that only we would use.
_SCRATCH = ".spack-jax-scratch"


def home_folder() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    given = os.environ.get("SPACK_JAX_HOME") or os.path.join(cache, "spack-jax")
    return user_input.path(given).resolve()


@contextlib.contextmanager
def _locked(mode: int) -> Iterator[None]:
    home_folder().mkdir(parents=True, exist_ok=True)
    with open(home_folder() / _LOCK, "a+") as lock:
        fcntl.flock(lock, mode)
        yield


def clear_scratch() -> None:
    """Delete the temporary files of killed runs. No other run may be at work."""
    shutil.rmtree(home_folder() / _SCRATCH, ignore_errors=True)


@contextlib.contextmanager
def alone() -> Iterator[bool]:
    """Keep every other run out. Yields False on a file system where no lock can do that."""
    with contextlib.ExitStack() as stack:
        is_locked = True
        try:
            stack.enter_context(_locked(fcntl.LOCK_EX | fcntl.LOCK_NB))
        except BlockingIOError:
            raise JaxSetupError(
                f"another spack-jax is at work in {home_folder()}", "run this when it has ended"
            ) from None
        except OSError as error:
            if error.errno not in files.NO_LOCKS:
                raise
            is_locked = False
        yield is_locked


@contextlib.contextmanager
def in_use() -> Iterator[None]:
    """Keeps out a run that must be alone."""
    with contextlib.ExitStack() as stack:
        # A home may be read-only, or on a file system without locks.
        with contextlib.suppress(OSError), _locked(fcntl.LOCK_EX | fcntl.LOCK_NB):
            clear_scratch()
        with contextlib.suppress(OSError):
            stack.enter_context(_locked(fcntl.LOCK_SH))
        yield


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A folder that only this user can read. A node's /tmp is often too small for a wheel."""
    with in_use():
        (home_folder() / _SCRATCH).mkdir(parents=True, exist_ok=True)
        permissions.require_exec(
            home_folder(), "set SPACK_JAX_HOME to a folder on another file system"
        )
        with tempfile.TemporaryDirectory(dir=home_folder() / _SCRATCH) as folder:
            yield Path(folder)
