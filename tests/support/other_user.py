"""A second Unix user, and a place and a Python that both users can reach."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support import run

PYTHON = "/usr/bin/python3"
AS_OTHER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
NO_ROUTE = ["unshare", "--net"]
SCRIPTS = {"bash": "activate", "tcsh": "activate.csh", "fish": "activate.fish"}


@contextlib.contextmanager
def shared_folder():
    lacking = [name for name in ("setpriv", "unshare", PYTHON, *SCRIPTS) if not shutil.which(name)]
    if lacking:
        pytest.skip(f"this machine lacks {', '.join(lacking)}")
    if os.geteuid() or run(*NO_ROUTE, *AS_OTHER, "true", ok=None).returncode:
        pytest.skip("only root can act as a second user")
    if run(
        PYTHON, "-c", "import ensurepip, sys; assert sys.version_info[1] > 10", ok=None
    ).returncode:
        pytest.skip(f"{PYTHON} is older than 3.11, or cannot make a venv")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()


def job(shell, *lines):
    """The output of a batch script of that user's."""
    with tempfile.TemporaryDirectory() as home:
        Path(home, "job").write_text("\n".join([*lines, ""]))
        for path in (home, Path(home, "job")):
            os.chown(path, 65534, 65534)
        env = {"PATH": "/usr/bin:/bin", "HOME": home}
        return run(*NO_ROUTE, *AS_OTHER, shell, "job", env=env, cwd=home).stdout
