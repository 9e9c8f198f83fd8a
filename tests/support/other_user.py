"""A second Unix user, and a place and a Python that both users can reach."""

import contextlib
import os
import tempfile
from pathlib import Path

from support import machine, run

PYTHON = "/usr/bin/python3"
AS_OTHER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
NO_ROUTE = ["unshare", "--net"]
SCRIPTS = {"bash": "activate", "tcsh": "activate.csh", "fish": "activate.fish"}


@contextlib.contextmanager
def shared_folder():
    """For a test that is marked `root`."""
    for name in ("setpriv", "unshare", PYTHON, *SCRIPTS):
        machine.program(name)
    if os.geteuid() or run(*NO_ROUTE, *AS_OTHER, "true", ok=None).returncode:
        machine.lacks("a root who may make a net namespace and act as a second user")
    is_usable = "import ensurepip, sys; assert sys.version_info[1] > 10"
    if run(PYTHON, "-c", is_usable, ok=None).returncode:
        machine.lacks(f"a {PYTHON} that is 3.11 or newer and can make a venv")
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
