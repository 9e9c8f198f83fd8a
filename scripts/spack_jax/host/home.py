"""SPACK_JAX_HOME: where it is, who is at work in it, and its scratch space."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, locks, permissions, user_input

#: The home may be any folder of the user's, so what we empty has a name that only we would use.
_SCRATCH = ".spack-jax-scratch"


def home_folder() -> Path:
    """It is no cache, since modules need Spack's store in it."""
    data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share"
    given = os.environ.get("SPACK_JAX_HOME") or os.path.join(data, "spack-jax")
    return user_input.path(given).resolve()


def _clear_scratch() -> list[Path]:
    """Delete the folders of runs that have ended, and list the others. Each run locks its own."""
    for folder in (home_folder() / _SCRATCH).glob("tmp*"):
        with contextlib.suppress(OSError):  # it may be another user's
            if release := locks.take(folder):
                release()
                shutil.rmtree(folder)
    return list((home_folder() / _SCRATCH).glob("tmp*"))


@contextlib.contextmanager
def alone() -> Iterator[None]:
    """Keep every other run out."""
    with locks.locked(home_folder() / _SCRATCH):
        for folder in _clear_scratch():
            raise JaxSetupError(
                f"another spack-jax is at work in {folder}", "run this when it has ended"
            )
        yield


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A folder that only this user can read. A node's /tmp is often too small for a wheel."""
    top = home_folder() / _SCRATCH
    permissions.require_exec(top, "set SPACK_JAX_HOME to a folder on another file system")
    with contextlib.ExitStack() as stack:
        top.mkdir(parents=True, exist_ok=True)
        with locks.locked(top):
            _clear_scratch()
            folder = Path(tempfile.mkdtemp(dir=top))
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            stack.enter_context(locks.locked(folder))
        yield Path(stack.enter_context(tempfile.TemporaryDirectory(dir=folder)))


@contextlib.contextmanager
def in_use() -> Iterator[None]:
    """Keep out a run that must be alone. A home may be read-only."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, JaxSetupError):
            stack.enter_context(scratch())
        yield
