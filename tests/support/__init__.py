"""What the tests share. The stand-ins for ROCm, Bazel and JAX's source live here and only here."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from spack_jax import ROOT
from spack_jax.host import home
from spack_repo.jax_rocm.common import locks

HERE = Path(__file__).parent
SCRIPTS = ROOT / "scripts"
PYTHON = f"3.{sys.version_info[1]}"

#: Real wheels and what is made from them, kept between runs.
CACHE = home.home_folder() / "tests"

_TOP_FILES = ".gitignore LICENSE README.md pyproject.toml repo.yaml spack-repo-index.yaml"


def slow(*values):
    """Parameters of a case that only `scripts/test -m slow` runs."""
    return pytest.param(*values, marks=pytest.mark.slow)


def environment(**changes):
    """This environment, without what would lead to another ROCm, Python or Spack."""
    stray = (
        "ROCM_PATH",
        "LD_LIBRARY_PATH",
        "PYTHONPATH",
        "SPACK_ROOT",
        "SPACK_ENV",
        "SPACK_JAX_RELEASES",
        # `spack-jax` remembers pip's settings for as long as no variable changes.
        "PYTEST_CURRENT_TEST",
    )
    kept = {name: value for name, value in os.environ.items() if name not in stray}
    return {**kept, **{name: str(value) for name, value in changes.items()}}


def checked(done, ok):
    """`ok=False` expects a clean refusal, and `None` expects nothing."""
    done.text = done.stdout + done.stderr
    if ok is not None:
        assert done.returncode == (0 if ok else 1), done.text[-6000:]
    if ok is False:
        assert "Traceback" not in done.text, done.text
    return done


def run(*command, ok=True, env=None, **options):
    """Run a program, and check how it ends."""
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        errors="replace",
        env=environment() if env is None else env,
        timeout=1200,
        **options,
    )
    return checked(done, ok)


def spack_jax(*arguments, root=ROOT, **options):
    return run(sys.executable, root / "scripts" / "spack-jax", *arguments, **options)


def install_wheels(*arguments, python=sys.executable, **options):
    return run(python, SCRIPTS / "install_wheels.py", *arguments, **options)


def cached(name, make):
    """A folder that `make(folder)` fills once, for all workers and runs."""
    folder, ready = CACHE / name, CACHE / f"{name}.ready"
    with locks.locked(CACHE / f".{Path(name).name}"):
        if not ready.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            make(folder)
            ready.touch()
    return folder


def snapshot(folder):
    """Enough of a folder to tell whether anything in it changed."""
    return {
        str(path): path.is_dir() or (path.lstat().st_mtime_ns, path.lstat().st_size)
        for path in Path(folder).rglob("*")
    }


def copy_of_project(folder):
    """A copy whose table and docs a test may change. Its bytecode comes along, to save time."""
    for name in ("packages", "spack_repo", "scripts", "docs"):
        shutil.copytree(ROOT / name, folder / name, symlinks=True)
    for name in _TOP_FILES.split():
        shutil.copy(ROOT / name, folder)
    return folder


def commit_all(folder):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        run("git", "-C", folder, *arguments)
    return folder


def find_python(*minors):
    """A working Python of one of these minor versions, from PATH or pyenv."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    for minor in minors:
        found = [shutil.which(f"python3.{minor}"), *pyenv.glob(f"3.{minor}.*/bin/python")]
        for python in filter(None, found):
            if run(python, "-c", "import ctypes", ok=None).returncode == 0:
                return str(python)
    return None
