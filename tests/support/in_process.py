"""Our two programs, called in this process with the same words and the same kind of result.

That saves starting Python and importing them. A test of the process itself (its signals, its
limits, its loader, a copy of the project) takes `support.spack_jax` or `support.install_wheels`.
"""

import contextlib
import json
import os
import subprocess
import tempfile
from unittest import mock

import pytest

from spack_jax import cli
from spack_repo.jax_rocm.install_wheels.cli import main as install_wheels_main
from spack_repo.jax_rocm.table import loading
from support import checked, environment


@contextlib.contextmanager
def _captured(descriptor, redirect):
    """Yield a file that gets what we write there, and what our child processes do."""
    with tempfile.TemporaryFile("w+", buffering=1, errors="replace") as file, redirect(file):
        saved = os.dup(descriptor)
        os.dup2(file.fileno(), descriptor)
        try:
            yield file
        finally:
            os.dup2(saved, descriptor)
            os.close(saved)


def _text(file):
    file.seek(0)
    return file.read()


def _forget_tables():
    """A new process would read them again, and a command may have written one."""
    for value in vars(loading).values():
        if hasattr(value, "cache_clear"):
            value.cache_clear()


def _call(main, arguments, ok=True, env=None, cwd="."):
    words = list(map(str, arguments))
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, env or environment(), clear=True))
        stack.enter_context(pytest.MonkeyPatch.context()).chdir(cwd)
        stdout = stack.enter_context(_captured(1, contextlib.redirect_stdout))
        stderr = stack.enter_context(_captured(2, contextlib.redirect_stderr))
        stack.callback(_forget_tables)
        try:
            status = main(words)
        except SystemExit as ending:  # argparse's
            status = ending.code
        done = subprocess.CompletedProcess(words, status, _text(stdout), _text(stderr))
    return checked(done, ok)


def spack_jax(*arguments, **options):
    assert arguments[0] != "spack", "Spack would take the place of this process"
    return _call(cli.main, arguments, **options)


def install_wheels(*arguments, **options):
    return _call(install_wheels_main, arguments, **options)


def verdicts(rocm, *options):
    """What `spack-jax versions` says of each JAX release, for Python 3.12 unless told."""
    done = spack_jax("versions", "--json", "--python=3.12", "--rocm", rocm, *options)
    return {entry["version"]: entry for entry in json.loads(done.stdout)["releases"]}
